use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::competition::Why;
use crate::{Code, Error, FailureKind, Id, Json, Stop, Text, ToolCall};

/// What gave an untyped task its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TypedBy {
    /// The network, from its lessons.
    Network,
    /// The teacher model.
    Teacher,
    /// Its likeness to other unlabelled tasks.
    Emergence,
}

/// What gave an answer its quality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Scorer {
    /// The host's check.
    Check,
    /// The task's expected answer.
    Expected,
    /// The median of the judges.
    Judges,
    /// The output schema, which can only fail an answer.
    Schema,
    /// Agreement with the baseline, in a shadow run.
    Agreement,
}

/// One attempt at one call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CallRecord {
    /// A stage's role, or `judge`.
    pub role: Text,
    /// Who was called.
    pub model: Text,
    /// All input, cached or not.
    pub input_tokens: u64,
    /// The part of the input that came from the provider's cache.
    pub cached_tokens: u64,
    /// The part that was written to that cache, for a server to pass on. It is not saved.
    #[serde(skip)]
    pub cache_write_tokens: u64,
    /// All output.
    pub output_tokens: u64,
    /// In dollars or, where no model has a price, in weighted tokens.
    pub cost: f64,
    /// Whether the tokens or the price had to be estimated.
    pub estimated: bool,
    /// From when the task was submitted to the request.
    pub start_ms: u64,
    /// From the request to its end.
    pub latency_ms: u64,
    /// Whether it belongs to a challenger's shadow run.
    pub shadow: bool,
    /// Whether this model stood in for one that failed.
    pub stand_in: bool,
    /// Whether an identical call of another task paid for it, so that it is not in the totals.
    pub shared: bool,
    /// How it failed, if it did.
    pub failure: Option<FailureKind>,
}

/// How a task ended. Every task that was accepted gets exactly one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Outcome {
    /// What [`Colony::feedback`](crate::Colony::feedback) takes.
    pub id: Id,
    /// The task's type.
    #[serde(rename = "type")]
    pub task_type: Text,
    /// What gave it that type, if the caller named none and it is not `general`.
    pub typed_by: Option<TypedBy>,
    /// The answer or, if the task was stopped, the best so far. `None` only with `stopped`.
    pub answer: Option<Text>,
    /// The tools that the model asks the caller to run, for a task with `return_tool_calls`.
    #[serde(default)]
    pub tool_calls: Vec<ToolCall>,
    /// What to send back as the `replay` of this turn, if the conversation goes on.
    #[serde(default)]
    pub replay: Option<Json>,
    /// Why the model that wrote the answer stopped.
    #[serde(default)]
    pub finish: Stop,
    /// Why the answer is missing, unfinished or unscored.
    pub stopped: Option<Error>,
    /// Why one of the species' calls came to nothing, if the species went on without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost: Option<Error>,
    /// The species that ran. Empty if the task never started.
    pub species: Text,
    /// The species with its models: the router's arm.
    pub swarm: Text,
    /// The model that wrote the answer.
    pub model: Option<Text>,
    /// In `0..=1`; `None` if nothing could score it.
    pub quality: Option<f64>,
    /// What scored it.
    pub scored_by: Option<Scorer>,
    /// Each judge's score; `None` for one that failed or could not be read.
    pub judges: Vec<Option<f64>>,
    /// The traits that were in its system prompts.
    pub traits: Vec<Text>,
    /// Calls paid for: drafts, judges and shadow runs included, attempts that a provider turned away not.
    pub calls: u64,
    /// Over all those calls.
    pub input_tokens: u64,
    /// Over all those calls.
    pub output_tokens: u64,
    /// Over all those calls: in dollars or, where no model has a price, in weighted tokens.
    pub cost: f64,
    /// Whether any of that had to be estimated.
    pub estimated: bool,
    /// From the task's start to its answer.
    pub latency_ms: u64,
    /// Every attempt, in the order in which they ended.
    pub call_log: Vec<CallRecord>,
    /// Why this swarm ran.
    pub why: Why,
    /// What cards, memory and a persona had to do with it. `None` if there were none to consult.
    #[cfg(feature = "knowledge")]
    pub knowledge: Option<alloc::boxed::Box<crate::knowledge::Grounding>>,
}

impl Outcome {
    pub(crate) fn was_capped(&self) -> bool {
        self.stopped.as_ref().is_some_and(|error| error.code == Code::TaskCapReached)
    }
}
