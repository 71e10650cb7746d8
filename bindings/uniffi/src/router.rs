//! The router.

use std::sync::Mutex;

use holobiont_bindings::{new_instance, to_json};
use holobiont_driver::lock;

use crate::error::Result;
use crate::records::word;

/// A router's choice.
#[derive(Debug, uniffi::Record)]
pub struct Choice {
    /// What `feedback` takes.
    pub id: String,
    /// The arm's name.
    pub arm: String,
    /// The main ground, such as "best" or "exploring".
    pub reason: String,
    /// The probability with which it was chosen.
    pub probability: f64,
    /// The whole `Choice`, with its candidates and any shadow run.
    pub json: String,
}

/// The learning on its own: choose an arm, then tell how it went. Threads may share it.
#[derive(Debug, uniffi::Object)]
pub struct Router(Mutex<holobiont_bindings::Router>);

#[uniffi::export]
impl Router {
    /// `routing` is a `Routing` as JSON.
    #[uniffi::constructor(default(routing = None, seed = 0))]
    pub fn new(arms: Vec<String>, routing: Option<String>, seed: u64) -> Result<Self> {
        let router =
            holobiont_bindings::Router::new(&to_json(&arms), routing.as_deref(), seed, new_instance())?;
        Ok(Self(Mutex::new(router)))
    }

    /// The router that saved these bytes, in any language.
    #[uniffi::constructor]
    pub fn load(bytes: Vec<u8>) -> Result<Self> {
        Ok(Self(Mutex::new(holobiont_bindings::Router::load(new_instance(), &bytes)?)))
    }

    /// Chooses an arm. `options` are `ChoiceOptions` as JSON.
    #[uniffi::method(default(r#type = "", text = "", options = None))]
    pub fn choose(&self, r#type: String, text: String, options: Option<String>) -> Result<Choice> {
        let choice = lock(&self.0).choose(&r#type, &text, options.as_deref())?;
        Ok(Choice {
            id: choice.id.to_string(),
            arm: choice.arm.to_string(),
            reason: word(&to_json(&choice.why.reason)),
            probability: choice.why.probability,
            json: to_json(&choice),
        })
    }

    /// Tells how a choice went, with a quality from 0 to 1. Returns false for a repeat.
    #[uniffi::method(default(cost = None, latency_ms = None))]
    pub fn feedback(
        &self,
        id: &str,
        quality: f64,
        cost: Option<f64>,
        latency_ms: Option<f64>,
    ) -> Result<bool> {
        Ok(lock(&self.0).feedback(id, quality, cost, latency_ms)?)
    }

    /// Runs a `RouterCommand`, such as `"report"`, and returns its result as JSON.
    pub fn command(&self, command: &str) -> Result<String> {
        Ok(lock(&self.0).command(command)?)
    }

    /// All of its state, the ids that wait for feedback included.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(lock(&self.0).save()?)
    }
}
