//! The lines that `holobiont run` writes for the report.

use holobiont_core::competition::{PolicyName, Trails};
use holobiont_core::{Colony, Message, Phase, Stop, Text, ToolCall};
use serde::{Deserialize, Serialize};

use crate::Exchange;

/// The file with a line for each task.
pub const ANSWERS: &str = "answers.jsonl";
/// The file of events.
pub const TRACE: &str = "trace.jsonl";
/// Where the report goes by default.
pub const REPORT: &str = "report.html";
/// The file of [`Call`]s, in the order in which they ended.
pub const CALLS: &str = "calls.jsonl";
/// The file of [`Moment`]s.
pub const HISTORY: &str = "history.jsonl";

/// One attempt at one call, with its prompt and its reply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// The same as in the task's line of `answers.jsonl`. It outlasts edits of the task file.
    pub fingerprint: Text,
    /// The task's id.
    pub id: Text,
    /// A stage's role, or `judge`.
    pub role: Text,
    /// Who was called.
    pub model: Text,
    /// The system prompt.
    pub system: Text,
    /// The rest of the prompt.
    pub messages: Vec<Message>,
    /// `None` if the call failed or was given up.
    pub reply: Option<Text>,
    /// The tools that the reply asks for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// Why the model stopped.
    pub stop: Option<Stop>,
    /// Why there is no reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// When it started, in milliseconds since 1970.
    pub ts: u64,
}

impl Call {
    /// The line for a call of the task with this id and fingerprint.
    pub fn new(id: Text, fingerprint: Text, exchange: Exchange) -> Self {
        let Exchange { request, result, started, .. } = exchange;
        let call = Self {
            fingerprint,
            id,
            role: request.role.clone(),
            model: request.model.clone(),
            system: request.system.clone(),
            messages: request.messages.iter().map(|turn| Message { replay: None, ..turn.clone() }).collect(),
            ts: started,
            ..Self::default()
        };
        match result {
            Some(Ok(reply)) => {
                Self { reply: Some(reply.text), tool_calls: reply.tool_calls, stop: Some(reply.stop), ..call }
            }
            Some(Err(failure)) => Self { failure: Some(failure.message), ..call },
            None => Self { failure: Some("it was given up before it answered".into()), ..call },
        }
    }
}

/// A colony after some number of tasks. It holds no text of theirs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moment {
    /// How many had ended.
    pub tasks: u64,
    /// The rule that routes.
    pub policy: PolicyName,
    /// Whether costs are dollars.
    pub priced: bool,
    /// Whether it had settled.
    pub phase: Phase,
    /// `None` while she is dead.
    pub queen: Option<Text>,
    /// To four decimals, and without those at zero.
    pub trails: Trails,
}

impl Moment {
    /// Looks at a colony.
    pub fn of(colony: &Colony, tasks: u64) -> Self {
        let (status, mut trails) = (colony.status(), colony.trails());
        let scales = [&mut trails.meta, &mut trails.app, &mut trails.agent];
        for row in scales.into_iter().flat_map(|scale| scale.values_mut()) {
            row.retain(|_, tau| *tau > 0.0);
            row.values_mut().for_each(|tau| *tau = (*tau * 1e4).round() / 1e4);
        }
        let policy = colony.config().routing.policy;
        Self { tasks, policy, priced: status.priced, phase: status.phase, queen: status.queen, trails }
    }
}
