//! Intuition, cards and memory, each on its own.

use std::sync::{Arc, Mutex};

use holobiont_bindings::core::intuition::Answer;
use holobiont_bindings::{self as facade, to_json};
use holobiont_driver::{contemplate, lock, now};

use crate::colony::{Provider, call};
use crate::error::Result;
use crate::records::{owned, word};

/// The label that a network would give.
#[derive(Debug, uniffi::Record)]
pub struct Guess {
    /// None if nothing that it has learned bears on the text.
    pub label: Option<String>,
    /// The estimated probability that the label is right.
    pub confidence: f64,
    /// Whether guesses like this one have proved right often enough.
    pub sure: bool,
}

/// The label that a network and its teacher settled on.
#[derive(Debug, uniffi::Record)]
pub struct Reflection {
    /// None if no label fits.
    pub label: Option<String>,
    /// The whole `Reflection`, with each round and any failure of the teacher.
    pub json: String,
}

/// Learns to label texts. Threads may share it.
#[derive(Debug, uniffi::Object)]
pub struct Intuition(Mutex<facade::Intuition>);

#[uniffi::export]
impl Intuition {
    /// `settings` are `IntuitionSettings` as JSON.
    #[uniffi::constructor(default(settings = None))]
    pub fn new(settings: Option<String>) -> Result<Self> {
        Ok(Self(Mutex::new(facade::Intuition::new(settings.as_deref())?)))
    }

    /// The network that saved these bytes, in any language.
    #[uniffi::constructor]
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(Mutex::new(facade::Intuition::load(&bytes)?)))
    }

    /// Learns one example.
    #[uniffi::method(default(embedding = None))]
    pub fn teach(&self, text: &str, label: &str, embedding: Option<Vec<f32>>) -> Result<()> {
        Ok(lock(&self.0).teach(text, label, embedding.as_deref())?)
    }

    /// The label that it would give.
    #[uniffi::method(default(embedding = None))]
    pub fn guess(&self, text: &str, embedding: Option<Vec<f32>>) -> Result<Guess> {
        let guess = lock(&self.0).guess(text, embedding.as_deref())?;
        Ok(Guess { label: owned(guess.label.as_ref()), confidence: guess.confidence, sure: guess.sure })
    }

    /// Labels a text and learns from it, asking a model at most `depth` times, on this thread.
    #[uniffi::method(default(depth = 1))]
    pub fn contemplate(&self, text: &str, teacher: Arc<dyn Provider>, depth: u32) -> Result<Reflection> {
        let reflection = contemplate(&self.0, text, depth, |question| {
            call(&*teacher, &question.request)
                .map_or_else(|failure| Answer::Failed(failure.message), Answer::Reply)
        })?;
        Ok(Reflection { label: owned(reflection.label.as_ref()), json: to_json(&reflection) })
    }

    /// Runs an `IntuitionCommand`, such as `"status"`, and returns its result as JSON.
    pub fn command(&self, command: &str) -> Result<String> {
        Ok(lock(&self.0).command(command)?)
    }

    /// All of its state, which holds the texts that it was taught.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(lock(&self.0).save()?)
    }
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
#[derive(Debug, uniffi::Object)]
pub struct Knowledge(Mutex<facade::Knowledge>);

#[uniffi::export]
impl Knowledge {
    /// `cards` is a JSON list of `Card`s, and `settings` are `DeckSettings` as JSON.
    #[uniffi::constructor(default(settings = None))]
    pub fn new(cards: &str, settings: Option<String>) -> Result<Self> {
        Ok(Self(Mutex::new(facade::Knowledge::new(cards, settings.as_deref())?)))
    }

    /// The deck that saved these bytes, in any language.
    #[uniffi::constructor]
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(Mutex::new(facade::Knowledge::load(&bytes)?)))
    }

    /// Finds the card for a question. `options` is the rest of a `Question`, as JSON.
    #[uniffi::method(default(options = None))]
    pub fn route(&self, text: &str, options: Option<String>) -> Result<Route> {
        let route = lock(&self.0).route(text, options.as_deref())?;
        Ok(Route {
            state: word(&to_json(&route.state)),
            card: owned(route.card.as_ref()),
            confidence: route.confidence,
            answer: owned(route.answer.as_ref()),
            json: to_json(&route),
        })
    }

    /// Runs a `KnowledgeCommand`, such as `"blind_spots"`, and returns its result as JSON.
    pub fn command(&self, command: &str) -> Result<String> {
        Ok(lock(&self.0).command(command)?)
    }

    /// The cards and all that was learned, which holds questions that were asked.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(lock(&self.0).save()?)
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
pub struct Memory(Mutex<facade::Memory>);

#[uniffi::export]
impl Memory {
    /// `settings` are `MemorySettings` as JSON.
    #[uniffi::constructor(default(settings = None))]
    pub fn new(settings: Option<String>) -> Result<Self> {
        Ok(Self(Mutex::new(facade::Memory::new(settings.as_deref())?)))
    }

    /// The memory that saved these bytes, in any language.
    #[uniffi::constructor]
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(Mutex::new(facade::Memory::load(&bytes)?)))
    }

    /// Keeps a text, and returns its id. `options` is the rest of a `Note`, as JSON.
    #[uniffi::method(default(options = None))]
    pub fn remember(&self, text: &str, options: Option<String>) -> Result<String> {
        Ok(lock(&self.0).remember(now(), text, options.as_deref())?.to_string())
    }

    /// The at most `k` records that bear most on a text. `options` is the rest of a `Cue`, as JSON.
    #[uniffi::method(default(k = None, options = None))]
    pub fn recall(&self, text: &str, k: Option<u32>, options: Option<String>) -> Result<Vec<Recalled>> {
        let found = lock(&self.0).recall(now(), text, k.map(|k| k as usize), options.as_deref())?;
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
        Ok(lock(&self.0).command(now(), command)?)
    }

    /// Every record.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(lock(&self.0).save()?)
    }
}
