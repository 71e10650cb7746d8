//! Measures Holobiont on recorded data, without calling a model.

mod cache;
mod journal;
pub mod replay;

pub use holobiont_files::outcomes;

pub use self::cache::{CallCache, Counts};
pub use self::journal::Journal;
