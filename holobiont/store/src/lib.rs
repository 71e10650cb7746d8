//! Where a colony's state lives between runs.
//!
//! - [`save_file`] and [`read_file`] keep one snapshot in a plain file.
//! - A [`Store`] keeps a colony's journal in SQLite as it works, so that it survives `kill -9` and several
//!   processes share what they learn and one budget.
//! - A [`Fleet`] makes colonies on any number of machines one, through Valkey or Redis.
//!
//! None ever writes over state that is damaged, from a later release, or not Holobiont's.

mod database;
mod file;
mod fleet;
mod presence;
mod store;

pub use file::{read_file, save_file};
pub use fleet::{Address, Fleet, Link, Logbook, Milestone, Receipt, Replica};
pub use store::Store;

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A random instance id, which tells one colony's tasks from all others' in a shared state. A JavaScript number holds it.
pub fn new_instance() -> u64 {
    // A forked child inherits the hasher's keys.
    RandomState::new().hash_one((std::process::id(), SystemTime::now())) >> 11
}

/// The file that SQLite keeps beside a database, such as its `-wal`.
fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
