//! Cards and memory, on their own or as a colony's.

use std::sync::{Arc, Mutex};

use holobiont_bindings::core::knowledge::{self, Cue, FunctionResult, Note, Question};
use holobiont_bindings::{self as facade, Code, from_json, to_json};
use holobiont_driver::{SharedColony, lock, now};

use crate::colony::{Functions, run_function};
use crate::error::Result;
use crate::records::{owned, word};

/// A stage's own handle, or the colony that it is part of.
#[derive(Debug)]
enum Home<T> {
    Own(Mutex<T>),
    Colony(Arc<SharedColony>),
}

fn named(name: &str, json: &str) -> String {
    format!(r#"{{"{name}":{json}}}"#)
}

/// Where a question belongs.
#[derive(Debug, uniffi::Record)]
pub struct Route {
    /// "accept", "reject", "defer" or "blind_spot". Only "accept" lets a card act alone.
    pub state: String,
    /// The best card's id.
    pub card: Option<String>,
    /// The estimated chance that `card` is the right one.
    pub confidence: f64,
    /// The card's reply, if it answers alone.
    pub answer: Option<String>,
    /// The whole `Route`, with its grounds.
    pub json: String,
}

/// Cards that answer questions with no model call. Threads may share them.
#[derive(uniffi::Object)]
pub struct Knowledge {
    home: Home<facade::Knowledge>,
    functions: Option<Arc<dyn Functions>>,
}

impl Knowledge {
    fn own(deck: facade::Knowledge) -> Self {
        Self { home: Home::Own(deck.into()), functions: None }
    }

    pub(crate) fn of(colony: Arc<SharedColony>, functions: Option<Arc<dyn Functions>>) -> Self {
        Self { home: Home::Colony(colony), functions }
    }
}

#[uniffi::export]
impl Knowledge {
    /// `cards` is a JSON list of `Card`s, and `settings` are `DeckSettings` as JSON.
    #[uniffi::constructor(default(settings = None))]
    pub fn new(cards: &str, settings: Option<String>) -> Result<Self> {
        Ok(Self::own(facade::Knowledge::new(cards, settings.as_deref())?))
    }

    /// The deck that saved these bytes, in any language.
    #[uniffi::constructor]
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self::own(facade::Knowledge::load(&bytes)?))
    }

    /// Finds the card for a question. `options` is the rest of a `Question`, as JSON.
    #[uniffi::method(default(options = None))]
    pub fn route(&self, text: &str, options: Option<String>) -> Result<Route> {
        let rest = from_json(options.as_deref().unwrap_or("{}"), Code::InvalidValue)?;
        let command = named("route", &to_json(&Question { text: text.into(), ..rest }));
        let route: knowledge::Route = from_json(&self.command(&command)?, Code::Internal)?;
        Ok(Route {
            state: word(&to_json(&route.state)),
            card: owned(route.card.as_ref()),
            confidence: route.confidence,
            answer: owned(route.answer.as_ref()),
            json: to_json(&route),
        })
    }

    /// Runs the cards' tests, with these functions or the colony's, and returns a `DeckReport` as JSON.
    #[uniffi::method(default(functions = None))]
    pub fn check(&self, functions: Option<Arc<dyn Functions>>) -> Result<String> {
        let Some(functions) = functions.or_else(|| self.functions.clone()) else {
            return self.command(r#""check""#);
        };
        let calls: Vec<knowledge::FunctionCall> =
            from_json(&self.command(r#""function_tests""#)?, Code::Internal)?;
        let run = |call: knowledge::FunctionCall| {
            FunctionResult::new(call.clone(), run_function(Some(&*functions), call))
        };
        self.command(&named("check_given", &to_json(&calls.into_iter().map(run).collect::<Vec<_>>())))
    }

    /// Runs a `KnowledgeCommand`, such as `"blind_spots"`, and returns its result as JSON.
    pub fn command(&self, command: &str) -> Result<String> {
        Ok(match &self.home {
            Home::Own(deck) => lock(deck).command(command),
            Home::Colony(colony) => {
                colony.with(|colony, now| colony.command(now, &named("knowledge", command)))
            }
        }?)
    }

    /// The cards and all that was learned, which holds questions that were asked.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(match &self.home {
            Home::Own(deck) => lock(deck).save(),
            Home::Colony(colony) => colony.with(|colony, _| colony.save_knowledge()),
        }?)
    }
}

/// A record that was recalled.
#[derive(Debug, uniffi::Record)]
pub struct Recalled {
    /// Its id.
    pub id: String,
    /// Its words.
    pub text: String,
    /// From 0 to 1. It orders the results of one recall.
    pub score: f64,
    /// The whole `Recalled`.
    pub json: String,
}

/// Records of what was said, kept apart for each user. Threads may share it.
#[derive(Debug, uniffi::Object)]
pub struct Memory {
    home: Home<facade::Memory>,
    persona: Option<String>,
}

impl Memory {
    fn own(memory: facade::Memory) -> Self {
        Self { home: Home::Own(memory.into()), persona: None }
    }

    pub(crate) fn of(colony: Arc<SharedColony>, persona: Option<String>) -> Self {
        Self { home: Home::Colony(colony), persona }
    }
}

#[uniffi::export]
impl Memory {
    /// `settings` are `MemorySettings` as JSON.
    #[uniffi::constructor(default(settings = None))]
    pub fn new(settings: Option<String>) -> Result<Self> {
        Ok(Self::own(facade::Memory::new(settings.as_deref())?))
    }

    /// The memory that saved these bytes, in any language.
    #[uniffi::constructor]
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self::own(facade::Memory::load(&bytes)?))
    }

    /// Keeps a text, and returns its id. `options` is the rest of a `Note`, as JSON.
    #[uniffi::method(default(options = None))]
    pub fn remember(&self, text: &str, options: Option<String>) -> Result<String> {
        let rest = from_json(options.as_deref().unwrap_or("{}"), Code::InvalidValue)?;
        let command = named("remember", &to_json(&Note { text: text.into(), ..rest }));
        Ok(from_json(&self.command(&command)?, Code::Internal)?)
    }

    /// The at most `k` records that bear most on a text. `options` is the rest of a `Cue`, as JSON.
    #[uniffi::method(default(k = None, options = None))]
    pub fn recall(&self, text: &str, k: Option<u32>, options: Option<String>) -> Result<Vec<Recalled>> {
        let rest: Cue = from_json(options.as_deref().unwrap_or("{}"), Code::InvalidValue)?;
        let cue = Cue { text: text.into(), k: k.map_or(rest.k, |k| k as usize), ..rest };
        let found: Vec<knowledge::Recalled> =
            from_json(&self.command(&named("recall", &to_json(&cue)))?, Code::Internal)?;
        let records = found.iter().map(|record| Recalled {
            id: record.id.to_string(),
            text: record.text.to_string(),
            score: record.score,
            json: to_json(record),
        });
        Ok(records.collect())
    }

    /// Runs a `MemoryCommand`, such as `{"forget_user": "ana"}`, and returns its result as JSON.
    pub fn command(&self, command: &str) -> Result<String> {
        Ok(match &self.home {
            Home::Own(memory) => lock(memory).command(now(), command),
            Home::Colony(colony) => {
                let command = format!(r#"{{"persona":{},"command":{command}}}"#, to_json(&self.persona));
                colony.with(|colony, now| colony.command(now, &named("memory", &command)))
            }
        }?)
    }

    /// Every record.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(match &self.home {
            Home::Own(memory) => lock(memory).save(),
            Home::Colony(colony) => colony.with(|colony, _| colony.save_memory(self.persona.as_deref())),
        }?)
    }
}
