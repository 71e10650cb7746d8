use alloc::string::String;
use core::fmt;

use serde::{Deserialize, Serialize};

/// The result of anything that bad input can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $number:literal $name:literal,)*) => {
        /// What kind of thing went wrong. Numbers and names are the same in every language and are never reused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        #[repr(u16)]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $variant = $number,)*
        }

        impl Code {
            /// Every code, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code's stable name.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// A setting is missing, unknown or out of range.
    InvalidConfig = 1 "invalid_config",
    /// A task cannot be run as written.
    InvalidTask = 2 "invalid_task",
    /// A species is not a valid graph of stages.
    InvalidSpecies = 3 "invalid_species",
    /// A quality, cost or embedding is not a finite number in its range.
    InvalidValue = 4 "invalid_value",
    /// A name that is not one of the models, species or arms.
    UnknownName = 5 "unknown_name",
    /// An id that was never issued.
    UnknownId = 6 "unknown_id",
    /// An id that was issued so long ago that it is no longer kept.
    ExpiredId = 7 "expired_id",
    /// Input past a stated limit of size, nesting or fan-out.
    LimitExceeded = 8 "limit_exceeded",
    /// Too many tasks are waiting already.
    QueueFull = 9 "queue_full",
    /// The colony's budget cannot pay for the next call.
    BudgetExhausted = 20 "budget_exhausted",
    /// The task reached its own cap on calls, tokens, money or tool rounds.
    TaskCapReached = 21 "task_cap_reached",
    /// The task's deadline passed.
    DeadlinePassed = 22 "deadline_passed",
    /// The caller cancelled the task.
    Cancelled = 23 "cancelled",
    /// The model failed, and neither a retry nor another model could stand in.
    ModelFailed = 30 "model_failed",
    /// The provider refused the key.
    Unauthorized = 31 "unauthorized",
    /// The account's balance or quota is used up.
    QuotaExhausted = 32 "quota_exhausted",
    /// The reply was cut by the token limit.
    ReplyTruncated = 33 "reply_truncated",
    /// The answer does not fit the task's output schema.
    SchemaMismatch = 34 "schema_mismatch",
    /// The model or its content filter declined to answer.
    Refused = 35 "refused",
    /// The host's check could not score the answer.
    CheckFailed = 36 "check_failed",
    /// A host function that a workflow needs failed.
    FunctionFailed = 37 "function_failed",
    /// Saved state is cut short, altered or not ours.
    DamagedState = 40 "damaged_state",
    /// Saved state comes from a later release.
    NewerState = 41 "newer_state",
    /// Saved state could not be read or written.
    Storage = 42 "storage",
    /// A fault in Holobiont itself.
    Internal = 99 "internal",
}

impl Code {
    /// Whether a resumable task that stopped for this reason is finished. If not, submitting it again takes it further.
    pub fn is_final(self) -> bool {
        matches!(self, Self::TaskCapReached | Self::ReplyTruncated | Self::SchemaMismatch | Self::Refused)
    }

    /// Whether a task that stopped for this reason met one of the caller's own constraints.
    pub fn is_cap(self) -> bool {
        matches!(self, Self::BudgetExhausted | Self::TaskCapReached | Self::DeadlinePassed)
    }
}

/// A stable code, and a message that names the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ErrorInfo"))]
pub struct Error {
    /// For programs.
    pub code: Code,
    /// For people.
    pub message: String,
}

impl Error {
    /// An error of kind `code`.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Says where the error was found: a field, or a file and line.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.code, alloc::format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl core::error::Error for Error {}

/// The error for a `name` that is none of the `known` ones.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known = known.collect::<alloc::vec::Vec<_>>().join(", ");
    Error::new(Code::UnknownName, alloc::format!("there is no {what} named {name:.64?}; there are: {known}"))
}

/// Builds an [`Error`] from a code's name and a format string.
macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::Error::new($crate::Code::$code, alloc::format!($($message)*))
    };
}

/// Returns an [`Error`] unless a condition holds. A comparison with NaN does not hold.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::error::error!($($error)*)),
        }
    };
}

pub(crate) use {ensure, error};
