//! How context fades, and how it becomes knowledge.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Layer, Record, shelf::Shelf};
use crate::{
    error::{Result, ensure},
    knowledge::{input::check_size, postings::Slot},
    limits,
};

/// A context record starts with a strength of 0.5 plus its importance, and is gone below this.
const FADED: f64 = 0.1;
/// The merit at which context becomes knowledge. All-new words of middling importance take two uses.
const PROMOTED: f64 = 0.75;

/// The settings of a [`Memory`](super::Memory).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// The time in which an unused context record loses half of its strength: a week.
    pub half_life_ms: u64,
    /// The most unprotected context records that one user keeps: 200. The longest unused go first.
    pub context_records: usize,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self { half_life_ms: 7 * 24 * 60 * 60 * 1000, context_records: 200 }
    }
}

impl MemorySettings {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.half_life_ms > 0, InvalidConfig, "half_life_ms must be above 0");
        ensure!(self.context_records > 0, InvalidConfig, "context_records must be above 0");
        check_size("the context layer", self.context_records, "records", limits::CONTEXT_RECORDS)
    }

    /// The share of its strength that a record still has. A clock that goes back ages nothing.
    pub(super) fn retention(&self, record: &Record, now: u64) -> f64 {
        if record.layer != Layer::Context || record.protected {
            return 1.0;
        }
        libm::exp2(-(now.saturating_sub(record.last_used) as f64) / self.half_life_ms as f64)
    }

    pub(super) fn has_faded(&self, record: &Record, now: u64) -> bool {
        (0.5 + record.importance) * self.retention(record, now) < FADED
    }
}

impl Shelf {
    /// Counts a use: the record is fresh again, and may be promoted.
    pub fn reinforce(&mut self, slot: Slot, now: u64) {
        self.edit(slot, |record| {
            record.last_used = record.last_used.max(now);
            record.uses = record.uses.saturating_add(1);
            let merit =
                0.3 * f64::from(record.novelty) + 0.4 * record.importance + 0.15 * f64::from(record.uses);
            if record.layer == Layer::Context && merit >= PROMOTED {
                record.layer = Layer::Knowledge;
            }
        });
    }

    /// Erases the context that has faded, and the longest unused beyond the limit. Returns the count.
    pub fn sweep(&mut self, settings: &MemorySettings, now: u64) -> usize {
        let (mut gone, mut kept): (Vec<Slot>, Vec<Slot>) =
            self.fading.iter().partition(|&&slot| settings.has_faded(self.record(slot), now));
        let excess = kept.len().saturating_sub(settings.context_records);
        if excess > 0 {
            // The newest stays, even if the clock went back.
            kept.pop();
            kept.select_nth_unstable_by_key(excess - 1, |&slot| (self.record(slot).last_used, slot));
            gone.extend(&kept[..excess]);
        }
        gone.iter().for_each(|&slot| self.erase(slot));
        self.compact();
        gone.len()
    }
}
