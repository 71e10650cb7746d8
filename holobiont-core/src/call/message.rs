use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{Json, Native, Text};

/// Who wrote a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    /// The person or program that set the task.
    #[default]
    User,
    /// A model.
    Assistant,
    /// A tool, answering one of the assistant's calls.
    Tool,
}

/// One turn of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Message {
    /// Who wrote it.
    pub role: Speaker,
    /// What it says.
    #[serde(default)]
    pub content: Text,
    /// The tools that an assistant asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The call that a tool answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<Text>,
    /// Whether the tool failed, so that `content` is its error.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub is_error: bool,
    /// The [`Reply::replay`](super::Reply::replay) of an assistant's turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Json>,
    /// By protocol, what a host sends in place of the fields above: the turn with its images, say.
    /// The task needs `extras` for it.
    #[serde(default, skip_serializing_if = "Native::is_empty")]
    pub native: Native,
}

impl Message {
    /// A user's turn.
    pub fn user(content: impl Into<Text>) -> Self {
        Self {
            role: Speaker::User,
            content: content.into(),
            tool_calls: Vec::new(),
            tool_call_id: None,
            is_error: false,
            replay: None,
            native: Native::new(),
        }
    }

    /// A model's turn.
    pub fn assistant(content: impl Into<Text>) -> Self {
        Self { role: Speaker::Assistant, ..Self::user(content) }
    }

    /// Whether it is a user's or a model's words, and nothing else.
    pub fn is_plain(&self) -> bool {
        let Self { role, content: _, tool_calls, tool_call_id, is_error, replay, native } = self;
        let has_more = tool_call_id.is_some() || *is_error || replay.is_some() || !native.is_empty();
        *role != Speaker::Tool && tool_calls.is_empty() && !has_more
    }

    pub(crate) fn bytes(&self) -> usize {
        let replay = self.replay.as_ref().map_or(0, |replay| replay.as_str().len());
        let id = self.tool_call_id.as_ref().map_or(0, |id| id.len());
        self.content.len() + replay + id + self.tool_calls.iter().map(ToolCall::bytes).sum::<usize>()
    }
}

/// A function that the host runs when a model asks for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// The name by which the model calls it.
    pub name: Text,
    /// What it does, for the model to read.
    #[serde(default)]
    pub description: Text,
    /// The JSON Schema of its arguments. Left out, it takes none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Json>,
}

impl Tool {
    pub(crate) fn bytes(&self) -> usize {
        let parameters = self.parameters.as_ref().map_or(0, |schema| schema.as_str().len());
        self.name.len() + self.description.len() + parameters
    }
}

/// A model's request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ToolCall {
    /// The provider's id, which the result must name.
    pub id: Text,
    /// The tool.
    pub name: Text,
    /// The arguments as the model wrote them. A host is only ever asked to run a call whose
    /// arguments are a JSON object; an empty string becomes `{}`.
    pub arguments: Text,
}

impl ToolCall {
    pub(crate) fn bytes(&self) -> usize {
        self.id.len() + self.name.len() + self.arguments.len()
    }
}
