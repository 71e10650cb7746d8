//! The intuition network's handle.

use holobiont_core::Text;
use holobiont_core::intuition::{self, Answer, Forget, Guess, Query, Reflection, Settings, Thought};
use serde::Deserialize;

use crate::guard::Guard;
use crate::json::{from_json, or_default};
use crate::{Code, Result, to_json};

/// A [network](intuition::Intuition) that learns to label texts.
///
/// To consult a teacher: [`think`](Self::think); while the thought has a
/// [`question`](Thought::question), get it answered and [`hear`](Self::hear) that; then
/// [`conclude`](Self::conclude). Many thoughts may be open at once.
#[derive(Debug)]
pub struct Intuition(Guard<intuition::Intuition>);

/// What [`Intuition::command`] takes. One that names no result gives `null`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum IntuitionCommand {
    /// Gives an `IntuitionStatus`.
    Status,
    /// Gives the labels, oldest first.
    Labels,
    /// Gives the `IntuitionSettings`.
    Settings,
    /// Replaces the settings.
    Configure(Settings),
    /// Moves what was learned of late to the slow layer.
    Consolidate,
    /// Makes all that is known permanent.
    Freeze,
    /// Gives the number of lessons that it erased.
    Forget(Forget),
    /// Gives the type that emerges for an unlabelled text, or `null`.
    Group {
        /// The text.
        text: Text,
        /// The host's embedding of it.
        embedding: Option<Vec<f32>>,
    },
}

impl Intuition {
    /// A network that knows nothing yet. `settings` are `IntuitionSettings` as JSON.
    pub fn new(settings: Option<&str>) -> Result<Self> {
        Guard::new(|| intuition::Intuition::new(or_default(settings, Code::InvalidConfig)?)).map(Self)
    }

    /// The network that [`save`](Self::save) gave these bytes.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        Guard::new(|| intuition::Intuition::load(bytes)).map(Self)
    }

    /// Learns one example.
    pub fn teach(&mut self, text: &str, label: &str, embedding: Option<&[f32]>) -> Result<()> {
        self.0.with(|net| net.teach(Query { text, embedding, context: None }, label))
    }

    /// The label that it would give.
    pub fn guess(&mut self, text: &str, embedding: Option<&[f32]>) -> Result<Guess> {
        self.0.with(|net| net.guess(Query { text, embedding, context: None }))
    }

    /// Begins to label a text, asking a teacher at most `depth` times.
    pub fn think(&mut self, query: Query<'_>, depth: u32) -> Result<Thought> {
        self.0.with(|net| net.think(query, depth))
    }

    /// Takes the teacher's `Answer` to the thought's question, as JSON.
    pub fn hear(&mut self, thought: &mut Thought, answer: &str) -> Result<()> {
        self.0.with(|net| {
            from_json::<Answer>(answer, Code::InvalidValue).map(|answer| net.hear(thought, answer))
        })
    }

    /// Learns from a thought, and tells how it ended.
    pub fn conclude(&mut self, thought: Thought) -> Result<Reflection> {
        self.0.with(|net| net.conclude(thought))
    }

    /// Runs an [`IntuitionCommand`], given as JSON, and returns its result as JSON.
    pub fn command(&mut self, command: &str) -> Result<String> {
        self.0.with(|net| {
            Ok(match from_json(command, Code::InvalidValue)? {
                IntuitionCommand::Status => to_json(&net.status()),
                IntuitionCommand::Labels => to_json(&net.labels()),
                IntuitionCommand::Settings => to_json(net.settings()),
                IntuitionCommand::Configure(settings) => to_json(&net.configure(settings)?),
                IntuitionCommand::Consolidate => to_json(&net.consolidate()),
                IntuitionCommand::Freeze => to_json(&net.freeze()?),
                IntuitionCommand::Forget(what) => to_json(&net.forget(what)?),
                IntuitionCommand::Group { text, embedding } => to_json(&net.group(Query {
                    text: &text,
                    embedding: embedding.as_deref(),
                    context: None,
                })?),
            })
        })
    }

    /// All of its state, which holds the texts that it was taught.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.with(|net| Ok(net.save()))
    }
}
