use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::ToolCall;
use crate::{Json, Text};

/// Why a model stopped writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It was done, or gave a reason that is not known here.
    #[default]
    End,
    /// It reached the token limit.
    Length,
    /// It wants tools run.
    ToolCalls,
    /// It declined, or a content filter stopped it.
    Refusal,
}

/// The tokens that a provider counted. What it leaves out is estimated, and marked so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Usage {
    /// All input, including what was read from or written to a cache.
    pub input_tokens: Option<u64>,
    /// All output, including reasoning.
    pub output_tokens: Option<u64>,
    /// The part of the input that was read from a cache.
    pub cached_tokens: u64,
    /// The part of the input that was written to a cache.
    pub cache_write_tokens: u64,
}

impl Usage {
    /// Usage with no cache.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens: Some(input_tokens), output_tokens: Some(output_tokens), ..Self::default() }
    }
}

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    /// The whole text. After a stream it may be left empty, and is then what was streamed.
    pub text: Text,
    /// The tools that it asks for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// Why it stopped.
    pub stop: Stop,
    /// What it used.
    pub usage: Usage,
    /// What the call really cost, if the host knows better than the model's prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Whatever the provider needs sent back with this turn, such as thinking blocks. It is not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<Json>,
    /// The model as the provider names it in a whole reply, which is often a dated snapshot. It is not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Text>,
}

impl Reply {
    /// The same reply with its token counts.
    #[must_use]
    pub fn with_usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { usage: Usage::new(input_tokens, output_tokens), ..self }
    }

    pub(crate) fn bytes(&self) -> usize {
        let replay = self.replay.as_ref().map_or(0, |replay| replay.as_str().len());
        self.text.len() + replay + self.tool_calls.iter().map(ToolCall::bytes).sum::<usize>()
    }
}

impl From<Text> for Reply {
    fn from(text: Text) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Text::from(text).into()
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Text::from(text).into()
    }
}
