//! Errors in both directions.

use std::fmt;

use holobiont_bindings::{Code, Error};

use crate::records::Outcome;

pub type Result<T, E = HolobiontError> = std::result::Result<T, E>;

/// What went wrong. `code` is the stable name that it has in every language, and `reason` is for people.
#[derive(Debug, uniffi::Error)]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum HolobiontError {
    /// An argument was refused, and nothing has changed.
    Invalid { code: String, reason: String },
    /// A task ran and got no answer. `outcome` has what it spent.
    Unanswered { code: String, reason: String, outcome: Outcome },
    /// Saved state is damaged or too new, or could not be read or written.
    State { code: String, reason: String },
    /// A fault in Holobiont itself. The object can no longer be used.
    Fault { code: String, reason: String },
}

impl From<Error> for HolobiontError {
    fn from(error: Error) -> Self {
        let (code, reason) = (error.code.name().into(), error.message);
        match error.code {
            Code::DamagedState | Code::NewerState | Code::Storage => Self::State { code, reason },
            Code::Internal => Self::Fault { code, reason },
            _ => Self::Invalid { code, reason },
        }
    }
}

impl fmt::Display for HolobiontError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Invalid { reason, .. }
        | Self::Unanswered { reason, .. }
        | Self::State { reason, .. }
        | Self::Fault { reason, .. }) = self;
        f.write_str(reason)
    }
}

/// What a callback throws. Any other exception counts as `Other`.
#[derive(Debug, uniffi::Error)]
pub enum CallError {
    /// The provider's error response, from which the colony tells whether and when to try again.
    Http { status: u16, body: String, retry_after_ms: Option<u64> },
    /// The provider could not be reached. The call is tried again.
    Unavailable { reason: String },
    /// Any other failure.
    Other { reason: String },
}

impl From<uniffi::UnexpectedUniFFICallbackError> for CallError {
    fn from(error: uniffi::UnexpectedUniFFICallbackError) -> Self {
        Self::Other { reason: error.reason }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http { status, body, .. } => write!(f, "HTTP {status}: {body}"),
            Self::Unavailable { reason } | Self::Other { reason } => f.write_str(reason),
        }
    }
}
