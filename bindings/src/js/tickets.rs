//! The driver's names for its tasks: small numbers that it chooses, and may use again once a task has ended.
//!
//! An id will not do. A finished task that is given again under its key keeps its id, which may be another
//! process's, and two callers may wait for it at once.

use std::collections::BTreeSet;

use crate::Id;

#[derive(Debug, Default)]
pub(super) struct Tickets {
    by_id: BTreeSet<(Id, usize)>,
    ids: Vec<Option<Id>>,
}

impl Tickets {
    pub fn issue(&mut self, ticket: usize, id: Id) {
        self.ids.resize(self.ids.len().max(ticket + 1), None);
        self.ids[ticket] = Some(id);
        self.by_id.insert((id, ticket));
    }

    pub fn id(&self, ticket: usize) -> Option<Id> {
        *self.ids.get(ticket)?
    }

    pub fn of(&self, id: Id) -> Option<usize> {
        self.by_id.range((id, 0)..).next().filter(|(next, _)| *next == id).map(|(_, ticket)| *ticket)
    }

    pub fn retire(&mut self, ticket: usize) {
        if let Some(id) = self.ids[ticket].take() {
            self.by_id.remove(&(id, ticket));
        }
    }
}
