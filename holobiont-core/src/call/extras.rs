//! What a request holds beyond what the colony understands. It is carried, and never read.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Message;
use crate::{Json, Text};

/// The same thing as each protocol writes it, by the names that models give as their `protocol`.
pub type Native = BTreeMap<Text, Json>;

/// Parts of a request that go to the answering call untouched, such as images or a provider's new field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Extras {
    /// By protocol, an object whose fields the host adds to the request's body.
    #[serde(skip_serializing_if = "Native::is_empty")]
    pub fields: Native,
    /// Names what must not be lost, in `fields` or in a message's `native`. With any, the task is a single
    /// call on a model whose protocol is in `fields`, or it is refused. With none, the extras are hints.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<Text>,
    /// The most input tokens that they add, for budgets. Left out, their size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

impl Extras {
    pub(crate) fn bytes(&self, messages: &[Message]) -> usize {
        let natives = messages.iter().map(|message| &message.native).chain([&self.fields]);
        natives.flatten().map(|(protocol, json)| protocol.len() + json.as_str().len()).sum()
    }

    pub(crate) fn most_tokens(&self, messages: &[Message]) -> u64 {
        self.tokens.unwrap_or_else(|| self.bytes(messages) as u64).min(u32::MAX.into())
    }
}
