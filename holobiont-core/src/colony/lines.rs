//! The tasks that have yet to start.

use alloc::collections::BTreeMap;

use super::roster::ModelSet;
use crate::firewall::Key;

/// Tasks that need the same room wait in the same line, and hold up no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    /// The species that they name.
    pub species: Option<usize>,
    /// The models that they allow.
    pub models: ModelSet,
}

/// By line, and within it by serial number.
#[derive(Debug, Default)]
pub(super) struct Lines(BTreeMap<(Line, u64), Key>);

impl Lines {
    pub fn push(&mut self, line: Line, serial: u64, job: Key) {
        self.0.insert((line, serial), job);
    }

    pub fn remove(&mut self, line: Line, serial: u64) {
        self.0.remove(&(line, serial));
    }

    /// Takes the oldest task whose line has room.
    pub fn pop(&mut self, has_room: impl Fn(Line) -> bool) -> Option<Key> {
        let next_line =
            |&(line, _): &(Line, u64)| self.0.range((line, u64::MAX)..).next().map(|(place, _)| *place);
        let heads = core::iter::successors(self.0.keys().next().copied(), next_line);
        let oldest = heads.filter(|(line, _)| has_room(*line)).min_by_key(|(_, serial)| *serial)?;
        self.0.remove(&oldest)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
