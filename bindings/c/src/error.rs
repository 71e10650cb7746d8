//! Errors and panics become a code and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use holobiont_bindings::{Code, Error, Result};

/// `HOLOBIONT_OK` or an error. The numbers are the same in every language, and are never reused.
pub type HolobiontCode = i32;

/// Success.
pub const HOLOBIONT_OK: HolobiontCode = 0;
/// A setting is missing, unknown or out of range.
pub const HOLOBIONT_INVALID_CONFIG: HolobiontCode = 1;
/// A task cannot be run as written.
pub const HOLOBIONT_INVALID_TASK: HolobiontCode = 2;
/// A species is not a valid graph of stages.
pub const HOLOBIONT_INVALID_SPECIES: HolobiontCode = 3;
/// A quality, cost or embedding is not a finite number in its range.
pub const HOLOBIONT_INVALID_VALUE: HolobiontCode = 4;
/// A name that is not one of the models, species or arms.
pub const HOLOBIONT_UNKNOWN_NAME: HolobiontCode = 5;
/// An id that was never issued.
pub const HOLOBIONT_UNKNOWN_ID: HolobiontCode = 6;
/// An id that was issued so long ago that it is no longer kept.
pub const HOLOBIONT_EXPIRED_ID: HolobiontCode = 7;
/// Input past a stated limit of size, nesting or fan-out.
pub const HOLOBIONT_LIMIT_EXCEEDED: HolobiontCode = 8;
/// Too many tasks are waiting already.
pub const HOLOBIONT_QUEUE_FULL: HolobiontCode = 9;
/// The colony's budget cannot pay for the next call.
pub const HOLOBIONT_BUDGET_EXHAUSTED: HolobiontCode = 20;
/// The task reached its own cap on calls, tokens, money or tool rounds.
pub const HOLOBIONT_TASK_CAP_REACHED: HolobiontCode = 21;
/// The task's deadline passed.
pub const HOLOBIONT_DEADLINE_PASSED: HolobiontCode = 22;
/// The caller cancelled the task.
pub const HOLOBIONT_CANCELLED: HolobiontCode = 23;
/// The model failed, and neither a retry nor another model could stand in.
pub const HOLOBIONT_MODEL_FAILED: HolobiontCode = 30;
/// The provider refused the key.
pub const HOLOBIONT_UNAUTHORIZED: HolobiontCode = 31;
/// The account's balance or quota is used up.
pub const HOLOBIONT_QUOTA_EXHAUSTED: HolobiontCode = 32;
/// The reply was cut by the token limit.
pub const HOLOBIONT_REPLY_TRUNCATED: HolobiontCode = 33;
/// The answer does not fit the task's output schema.
pub const HOLOBIONT_SCHEMA_MISMATCH: HolobiontCode = 34;
/// The model or its content filter declined to answer.
pub const HOLOBIONT_REFUSED: HolobiontCode = 35;
/// The host's check could not score the answer.
pub const HOLOBIONT_CHECK_FAILED: HolobiontCode = 36;
/// A host function that a workflow needs failed.
pub const HOLOBIONT_FUNCTION_FAILED: HolobiontCode = 37;
/// Saved state is cut short, altered or not ours.
pub const HOLOBIONT_DAMAGED_STATE: HolobiontCode = 40;
/// Saved state comes from a later release.
pub const HOLOBIONT_NEWER_STATE: HolobiontCode = 41;
/// Saved state could not be read or written.
pub const HOLOBIONT_STORAGE: HolobiontCode = 42;
/// A fault in Holobiont itself.
pub const HOLOBIONT_INTERNAL: HolobiontCode = 99;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last error. It is borrowed until the thread next calls the library.
#[unsafe(no_mangle)]
pub extern "C" fn holobiont_last_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(crate) fn invalid(argument: &str, fault: &str) -> Error {
    Error::new(Code::InvalidValue, format!("`{argument}` {fault}"))
}

/// The error that a callback's code stands for.
pub(crate) fn passed_on(code: HolobiontCode) -> Error {
    let known = Code::ALL.iter().copied().find(|known| *known as HolobiontCode == code);
    let last =
        MESSAGE.try_with(|message| message.borrow().to_string_lossy().into_owned()).unwrap_or_default();
    let message = if last.is_empty() { format!("the callback returned {code}") } else { last };
    Error::new(known.unwrap_or(Code::Cancelled), message)
}

pub(crate) fn set_message(message: &str) {
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is exiting has nowhere to keep it.
    MESSAGE.try_with(|last| last.replace(message)).ok();
}

/// The body of every function that can fail. No panic gets past it.
pub(crate) fn attempt(act: impl FnOnce() -> Result<()>) -> HolobiontCode {
    let panicked = |_| Err(Error::new(Code::Internal, "a fault in Holobiont itself, please report it"));
    match catch_unwind(AssertUnwindSafe(act)).unwrap_or_else(panicked) {
        Ok(()) => HOLOBIONT_OK,
        Err(error) => {
            set_message(&error.message);
            error.code as HolobiontCode
        }
    }
}
