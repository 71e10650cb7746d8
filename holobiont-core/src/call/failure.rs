use alloc::string::String;

use serde::{Deserialize, Serialize};

use super::Usage;

/// How a call failed, which decides what the colony does next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// Too many calls. The model cools down and the call is tried again. Not billed.
    RateLimited,
    /// No connection, or a server error before any output. Tried again. Not billed.
    Unavailable,
    /// The reply broke off. Tried again, and billed.
    Interrupted,
    /// No reply in time. Tried again, and billed as if it had run to its token limit.
    Timeout,
    /// The balance or quota is used up. The model is set aside. Not billed.
    Quota,
    /// The key was refused. The model is set aside. Not billed.
    Unauthorized,
    /// The provider has no such model or address. The model is set aside. Not billed.
    NotFound,
    /// This request can never succeed on this model, for its length, say. Not billed.
    Rejected,
    /// Anything else, such as an exception in a callback. Not tried again on this model.
    #[default]
    Other,
}

/// A call that brought no reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Failure {
    /// How it failed.
    pub kind: FailureKind,
    /// The cause, for people. It must hold no key.
    pub message: String,
    /// How long the provider asked to be left alone.
    pub retry_after_ms: Option<u64>,
    /// What it used before it failed, as far as known.
    pub usage: Usage,
}

impl Failure {
    /// A failure of kind `kind`.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), ..Self::default() }
    }
}

impl FailureKind {
    /// Its name, as in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::RateLimited => "rate_limited",
            Self::Unavailable => "unavailable",
            Self::Interrupted => "interrupted",
            Self::Timeout => "timeout",
            Self::Quota => "quota",
            Self::Unauthorized => "unauthorized",
            Self::NotFound => "not_found",
            Self::Rejected => "rejected",
            Self::Other => "other",
        }
    }

    /// Whether the provider may charge for the attempt, though it did not say so.
    pub(crate) fn is_billed(self) -> bool {
        matches!(self, Self::Interrupted | Self::Timeout)
    }
}
