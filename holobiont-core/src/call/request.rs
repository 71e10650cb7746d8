use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Extras, Message, Tool};
use crate::{Json, Text};

/// One call for the host to make.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Request {
    /// The colony's name for the model.
    pub model: Text,
    /// The part that the call plays: a stage's role, or `judge`.
    pub role: Text,
    /// The system prompt, which may be empty.
    pub system: Text,
    /// The conversation. It ends with a user's or a tool's turn.
    pub messages: Vec<Message>,
    /// The most that the reply may cost in tokens. Budgets rely on the host passing it on.
    pub max_tokens: u32,
    /// Left out unless it was configured, since many models refuse one.
    pub temperature: Option<f64>,
    /// Differs between calls that should be independent draws. Only a host that samples needs it.
    pub seed: u32,
    /// Tools that the model may ask for.
    pub tools: Vec<Tool>,
    /// The JSON Schema that the reply must fit. The system prompt states it too.
    pub output: Option<Json>,
    /// Whether a reader is waiting for the reply's text as it comes.
    pub stream: bool,
    /// The task's extras, for the call that gives the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extras: Option<Extras>,
}

impl Request {
    /// The size of all that the model will read.
    pub(crate) fn bytes(&self) -> usize {
        self.system.len()
            + self.messages.iter().map(Message::bytes).sum::<usize>()
            + self.tools.iter().map(Tool::bytes).sum::<usize>()
            + self.output.as_ref().map_or(0, |schema| schema.as_str().len())
    }
}
