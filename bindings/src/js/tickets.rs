//! The driver's names for its tasks: small numbers that it chooses, and may use again once a task has ended.
//!
//! An id will not do. A finished task that is given again under its key keeps its id, which may be another
//! process's, and two callers may wait for it at once. Its outputs are then for the one that came first.

use std::collections::BTreeMap;

use crate::Id;

#[derive(Debug, Default)]
pub(super) struct Tickets {
    /// By id, then in the order of issue.
    by_id: BTreeMap<(Id, u64), usize>,
    keys: Vec<Option<(Id, u64)>>,
    issued: u64,
}

impl Tickets {
    pub fn issue(&mut self, ticket: usize, id: Id) {
        self.issued += 1;
        self.keys.resize(self.keys.len().max(ticket + 1), None);
        self.keys[ticket] = Some((id, self.issued));
        self.by_id.insert((id, self.issued), ticket);
    }

    pub fn id(&self, ticket: usize) -> Option<Id> {
        self.keys.get(ticket)?.map(|(id, _)| id)
    }

    pub fn of(&self, id: Id) -> Option<usize> {
        self.by_id.range((id, 0)..).next().filter(|((next, _), _)| *next == id).map(|(_, ticket)| *ticket)
    }

    pub fn retire(&mut self, ticket: usize) {
        if let Some(key) = self.keys[ticket].take() {
            self.by_id.remove(&key);
        }
    }
}
