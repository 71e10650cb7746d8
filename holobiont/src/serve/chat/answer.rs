//! What both protocols' responses are made from.

use std::fmt::Display;

use holobiont_core::competition::Why;
use holobiont_core::knowledge::Grounding;
use holobiont_core::{Code, Id, Outcome, Stop, Text};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::serve::error::Refusal;

/// Fails unless the outcome is something that the protocols can give as an answer.
pub(super) fn check(outcome: &Outcome) -> Result<(), Refusal> {
    let Some(error) = &outcome.stopped else { return Ok(()) };
    match error.code {
        Code::ReplyTruncated | Code::Refused | Code::CheckFailed if outcome.answer.is_some() => Ok(()),
        _ => {
            let failure = outcome.call_log.iter().rev().find_map(|call| call.failure);
            Err(Refusal::of_task(error.clone(), failure))
        }
    }
}

/// The tokens of all the calls that were paid for.
pub(super) struct Tokens {
    pub input: u64,
    pub cached: u64,
    /// To the cache.
    pub written: u64,
    pub output: u64,
}

impl From<&Outcome> for Tokens {
    fn from(outcome: &Outcome) -> Self {
        let paid = || outcome.call_log.iter().filter(|call| !call.shared);
        let cached = paid().map(|call| call.cached_tokens).sum();
        let written = paid().map(|call| call.cache_write_tokens).sum();
        Self { input: outcome.input_tokens, cached, written, output: outcome.output_tokens }
    }
}

/// How the colony served a request.
#[derive(Serialize, JsonSchema)]
pub(super) struct Served<'a> {
    #[serde(rename = "type")]
    task_type: &'a str,
    species: &'a str,
    swarm: &'a str,
    /// The model that wrote the answer.
    model: Option<&'a str>,
    calls: u64,
    /// In dollars or, where no model has a price, in weighted tokens.
    cost: f64,
    /// Whether a provider left out tokens, which were then estimated.
    estimated: bool,
    quality: Option<f64>,
    #[serde(serialize_with = "in_words")]
    #[schemars(with = "String")]
    why: &'a Why,
    /// What cards, memory and a persona had to do with the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    knowledge: Option<&'a Grounding>,
}

impl<'a> From<&'a Outcome> for Served<'a> {
    fn from(outcome: &'a Outcome) -> Self {
        let Outcome { task_type, species, swarm, model, why, .. } = outcome;
        let Outcome { calls, cost, estimated, quality, .. } = *outcome;
        let knowledge = outcome.knowledge.as_deref();
        Self {
            knowledge,
            task_type,
            species,
            swarm,
            model: model.as_deref(),
            calls,
            cost,
            estimated,
            quality,
            why,
        }
    }
}

fn in_words<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// A task's id, in the style of a protocol.
#[derive(Clone, Copy)]
pub(super) struct Named(pub &'static str, pub Id);

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}{}", self.0, self.1))
    }
}

/// What the model's provider sent beside the text, or null.
pub(super) fn replay(outcome: &Outcome) -> Value {
    outcome.replay.as_ref().map(|replay| replay.value()).unwrap_or_default()
}

/// A stop reason, from a protocol's names for an end, a cut, tool calls and a refusal.
pub(super) fn reason(outcome: &Outcome, [end, length, tools, refusal]: [&'static str; 4]) -> &'static str {
    match outcome.finish {
        Stop::End => end,
        Stop::Length => length,
        Stop::ToolCalls => tools,
        Stop::Refusal => refusal,
    }
}

/// Writes a stream in one protocol.
pub(super) trait Events: Send {
    fn start(&mut self, out: &mut Vec<u8>);

    fn text(&mut self, text: &Text, out: &mut Vec<u8>);

    /// What a model of the same protocol streamed beside its text.
    fn aside(&mut self, aside: Value, out: &mut Vec<u8>);

    fn end(&mut self, outcome: &Outcome, out: &mut Vec<u8>);

    fn fail(&mut self, refusal: &Refusal, out: &mut Vec<u8>);
}
