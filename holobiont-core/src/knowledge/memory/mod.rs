//! Memory. The `store` keeps a `shelf` for each user; `write`, `recall` and `lifetime` work on one shelf.

mod lifetime;
mod recall;
mod record;
mod shelf;
mod store;
mod terms;
mod write;

pub use lifetime::MemorySettings;
pub use record::{Cue, Filter, Layer, Link, Note, Recalled, Record, Via};
pub use store::Memory;
