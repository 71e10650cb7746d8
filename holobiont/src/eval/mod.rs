//! The files of a measurement: recorded outcomes, and calls that are saved so that none is paid for twice.

mod cache;
mod journal;

pub use holobiont_files::outcomes;

pub use self::cache::{CallCache, Counts};
pub use self::journal::Journal;
