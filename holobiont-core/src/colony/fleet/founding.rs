//! A colony that has run alone becomes the first state of a fleet.

use alloc::vec::Vec;

use super::Edition;
use super::parts::{Cursors, Part};
use crate::Colony;
use crate::trace::Trace;

impl Colony {
    /// All that [`save`](Self::save) would keep, as the parts of a fleet that has had no queen yet.
    /// Nobody will settle its calls in flight there, so they count as all that they reserved.
    pub fn first_editions(&self) -> Vec<Edition> {
        let mut shared = self.shared.clone();
        shared.consolidate(&self.config, true, &mut Trace::default());
        self.shared.ledger.lapsed(u64::MAX).for_each(|(id, reserved)| shared.ledger.settle(id, reserved));
        shared.claims = Default::default();
        shared.founders = shared.pending.ids().map(|id| id.instance).collect();
        shared.founders.dedup();
        let print = |part: Part| part.print(&shared, &Cursors::new()).into();
        Part::ALL.map(|part| Edition { part: part as usize, version: 1, bytes: print(part) }).into()
    }
}
