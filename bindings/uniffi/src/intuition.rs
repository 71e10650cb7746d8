//! Intuition, on its own.

use std::sync::{Arc, Mutex};

use holobiont_bindings::core::intuition::Answer;
use holobiont_bindings::{self as facade, to_json};
use holobiont_driver::{contemplate, lock};

use crate::colony::{Provider, call};
use crate::error::Result;
use crate::records::owned;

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
