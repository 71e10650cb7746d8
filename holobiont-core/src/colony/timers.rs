//! The times by which tasks and their work must have ended.

use alloc::collections::BinaryHeap;
use core::cmp::Reverse;

use crate::firewall::Key;

/// So few are not worth a pass over them.
const FEW: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Timer {
    Deadline(Key),
    Expiry(Key),
}

/// Nearly all are outlived, so none is taken out singly. Keys are never reused, and a stale one fires at nothing.
#[derive(Debug, Default)]
pub(super) struct Timers {
    soonest_first: BinaryHeap<Reverse<(u64, Timer)>>,
    /// How many the last weeding left.
    kept: usize,
}

impl Timers {
    pub fn set(&mut self, at: u64, timer: Timer) {
        self.soonest_first.push(Reverse((at, timer)));
    }

    pub fn next(&self) -> Option<u64> {
        self.soonest_first.peek().map(|Reverse((at, _))| *at)
    }

    pub fn pop_due(&mut self, now: u64) -> Option<Timer> {
        self.next().filter(|&at| at <= now)?;
        self.soonest_first.pop().map(|Reverse((_, timer))| timer)
    }

    /// Drops the stale ones, once their number has doubled.
    pub fn weed(&mut self, is_live: impl Fn(Timer) -> bool) {
        if self.soonest_first.len() > 2 * self.kept + FEW {
            self.soonest_first.retain(|Reverse((_, timer))| is_live(*timer));
            self.kept = self.soonest_first.len();
        }
    }
}
