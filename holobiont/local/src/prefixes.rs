//! Recent calls' work, so that a shared system prompt or an earlier turn is read only once.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use crate::llama::Sequence;

/// Bounds all but the latest sequence together: 84 MB for SmolLM2-360M.
const OLDER_TOKENS: usize = 1024;

/// Newest first.
#[derive(Default)]
pub(crate) struct Prefixes(Mutex<VecDeque<Sequence>>);

impl Prefixes {
    /// A copy of the longest start of `tokens` that has been read already.
    pub fn longest(&self, tokens: &[u32]) -> Option<Sequence> {
        let recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let shared =
            |sequence: &Sequence| sequence.tokens().iter().zip(tokens).take_while(|(a, b)| a == b).count();
        let best = recent.iter().max_by_key(|sequence| shared(sequence))?;
        Some(best.prefix(shared(best)))
    }

    pub fn keep(&self, sequence: Sequence) {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // This also drops everything that a cancelled call left empty.
        recent.retain(|older| !sequence.tokens().starts_with(older.tokens()));
        let mut total = 0;
        recent.retain(|older| {
            total += older.tokens().len();
            total <= OLDER_TOKENS
        });
        recent.push_front(sequence);
    }
}
