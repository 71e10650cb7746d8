//! The stages that stand alone, behind one method: a text and JSON go in, and JSON comes out.

use std::collections::BTreeMap;

use holobiont_core::intuition::{Query, Thought};
use serde::Deserialize;

use crate::json::or_default;
use crate::{Code, Error, Intuition, Knowledge, Memory, Result, to_json};

/// An [`Intuition`] with its open thoughts, a [`Knowledge`] or a [`Memory`].
#[derive(Debug)]
#[expect(missing_docs, reason = "each is the handle of its name")]
pub enum Stage {
    Intuition(Box<Intuition>, BTreeMap<u64, Thought>),
    Knowledge(Box<Knowledge>),
    Memory(Box<Memory>),
}

/// What an intuition is given beside a text.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Details {
    label: String,
    embedding: Option<Vec<f32>>,
    context: Option<String>,
    depth: u32,
    /// The host's number for a thought.
    thought: u64,
}

impl Stage {
    /// The stage called `kind`: as it was `saved`, or else new. Only knowledge has `cards`.
    pub fn new(kind: &str, settings: &str, cards: &str, saved: Option<&[u8]>) -> Result<Self> {
        let settings = Some(settings);
        Ok(match (kind, saved) {
            ("intuition", None) => Self::Intuition(Intuition::new(settings)?.into(), BTreeMap::new()),
            ("intuition", Some(saved)) => Self::Intuition(Intuition::load(saved)?.into(), BTreeMap::new()),
            ("knowledge", None) => Self::Knowledge(Knowledge::new(cards, settings)?.into()),
            ("knowledge", Some(saved)) => Self::Knowledge(Knowledge::load(saved)?.into()),
            ("memory", None) => Self::Memory(Memory::new(settings)?.into()),
            ("memory", Some(saved)) => Self::Memory(Memory::load(saved)?.into()),
            _ => return Err(unknown(kind)),
        })
    }

    /// Calls the handle's `method`. A command, or a teacher's answer, is given as the `text`.
    pub fn call(&mut self, now: f64, method: &str, text: &str, details: &str) -> Result<String> {
        let (now, details) = (now as u64, Some(details));
        Ok(match (self, method) {
            (Self::Intuition(net, _), "command") => net.command(text)?,
            (Self::Intuition(net, thoughts), _) => {
                intuit(net, thoughts, method, text, or_default(details, Code::InvalidValue)?)?
            }
            (Self::Knowledge(deck), "command") => deck.command(text)?,
            (Self::Knowledge(deck), "route") => to_json(&deck.route(text, details)?),
            (Self::Memory(memory), "command") => memory.command(now, text)?,
            (Self::Memory(memory), "remember") => to_json(&memory.remember(now, text, details)?),
            (Self::Memory(memory), "recall") => to_json(&memory.recall(now, text, None, details)?),
            _ => return Err(unknown(method)),
        })
    }

    /// All of its state.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        match self {
            Self::Intuition(net, _) => net.save(),
            Self::Knowledge(deck) => deck.save(),
            Self::Memory(memory) => memory.save(),
        }
    }
}

/// `think` and `hear` give the next question, or `null`. `conclude` or `drop` ends a thought.
fn intuit(
    net: &mut Intuition,
    thoughts: &mut BTreeMap<u64, Thought>,
    method: &str,
    text: &str,
    details: Details,
) -> Result<String> {
    let embedding = details.embedding.as_deref();
    let thought = match (method, thoughts.remove(&details.thought)) {
        ("teach", _) => return Ok(to_json(&net.teach(text, &details.label, embedding)?)),
        ("guess", _) => return Ok(to_json(&net.guess(text, embedding)?)),
        ("conclude", Some(thought)) => return Ok(to_json(&net.conclude(thought)?)),
        ("drop", _) => return Ok(to_json(&())),
        ("think", _) => {
            net.think(Query { text, embedding, context: details.context.as_deref() }, details.depth)?
        }
        ("hear", Some(mut thought)) => {
            if let Err(error) = net.hear(&mut thought, text) {
                net.hear(&mut thought, &format!(r#"{{"failed":{}}}"#, to_json(&error.message)))?;
            }
            thought
        }
        _ => return Err(unknown(method)),
    };
    let question = to_json(&thought.question().map(|question| (&question.text, &question.request)));
    thoughts.insert(details.thought, thought);
    Ok(question)
}

fn unknown(name: &str) -> Error {
    Error::new(Code::Internal, format!("the driver asked for {name:?}, which is not there"))
}
