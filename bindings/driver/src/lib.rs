//! What the facade leaves to its host, for hosts with threads and no event loop: a lock, a clock,
//! and a loop that runs a task to its end. The C and uniffi bindings share it, and their tests test it.

#![forbid(unsafe_code)]

mod colony;
mod post;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

pub use colony::{SharedColony, fault};
use holobiont_bindings::core::intuition::{Answer, Query, Question, Reflection};
use holobiont_bindings::{Intuition, Result, to_json};

/// Milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// Locks a handle. The facade keeps its own record of a panic, so the lock's is ignored.
pub fn lock<T>(handle: &Mutex<T>) -> MutexGuard<'_, T> {
    handle.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Labels a text, asking `teacher` at most `depth` times. The network is not locked while it answers.
pub fn contemplate(
    net: &Mutex<Intuition>,
    text: &str,
    depth: u32,
    mut teacher: impl FnMut(&Question) -> Answer,
) -> Result<Reflection> {
    let mut thought = lock(net).think(Query { text, embedding: None, context: None }, depth)?;
    while let Some(question) = thought.question() {
        let answer = to_json(&teacher(question));
        lock(net).hear(&mut thought, &answer)?;
    }
    lock(net).conclude(thought)
}
