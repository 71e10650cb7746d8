//! When the queen publishes each part. The larger a part or the fleet, the more rarely: what replicas read in a
//! second is bounded, whatever the traffic.

use alloc::vec::Vec;

use super::parts::Part;
use super::{Edition, LEASE_MS, LOG_BYTES, PARTS};

/// Of one part, the most that the store sends to all replicas in a millisecond.
const FLEET_BYTES_PER_MS: u64 = 32 << 10;
/// The log is trimmed when it outgrows both this and the parts, so checkpoints cost no more than what led to them.
const LOG_FLOOR: u64 = 4 << 20;
/// A slow machine prints this much in a millisecond. Her lease must outlast a checkpoint.
const PRINTED_PER_MS: u64 = 4 << 10;
/// Erasures that follow each other share a checkpoint.
const ERASURE_MS: u64 = 250;

impl Part {
    /// The least time between two editions, and the most that one replica reads in a millisecond.
    fn pace(self) -> (u64, u64) {
        match self {
            Self::Trails => (100, 2 << 10),
            Self::Books | Self::Network => (250, 512),
            Self::Library => (1_000, 256),
            Self::Archive => (60_000, 256),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Issue {
    has_changed: bool,
    printed_at: u64,
    bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    #[default]
    None,
    /// Text that is to be forgotten is still in the store.
    Soon,
    Now,
}

#[derive(Debug, Default)]
pub(super) struct Press {
    /// The term, and then a count.
    pub version: u64,
    issues: [Issue; PARTS],
    checkpoint: Urgency,
}

impl Press {
    pub fn inherit(&mut self, edition: &Edition) {
        self.version = self.version.max(edition.version);
        self.issues[edition.part].bytes = edition.bytes.len() as u64;
    }

    pub fn begin(&mut self, term: u64) {
        self.version = self.version.max(term << 32);
        Part::ALL.into_iter().for_each(|part| self.touch(part));
        self.hurry();
    }

    pub fn touch(&mut self, part: Part) {
        self.issues[part as usize].has_changed = true;
    }

    pub fn hurry(&mut self) {
        self.checkpoint = Urgency::Now;
    }

    pub fn erase(&mut self) {
        self.checkpoint = self.checkpoint.max(Urgency::Soon);
    }

    fn bytes(&self) -> u64 {
        self.issues.iter().map(|issue| issue.bytes).sum()
    }

    pub fn lease_ms(&self) -> u64 {
        LEASE_MS + self.bytes() / PRINTED_PER_MS
    }

    /// Whether she has read so much that she must publish, though the log is still ahead of her.
    pub fn is_overdue(&self, log_bytes: u64) -> bool {
        log_bytes >= self.bytes() + LOG_BYTES / 2
    }

    /// The archive goes out with every part that has changed, since the log is then trimmed.
    pub fn due(&self, now: u64, replicas: u64, log_bytes: u64) -> Vec<Part> {
        let since = |part: Part| now.abs_diff(self.issues[part as usize].printed_at);
        let has_changed = |part: Part| self.issues[part as usize].has_changed;
        let is_due = |part: Part| {
            let ((least_ms, per_ms), bytes) = (part.pace(), self.issues[part as usize].bytes);
            let readers = if part == Part::Archive { 1 } else { replicas };
            has_changed(part)
                && since(part) >= least_ms.max(bytes / per_ms).max(bytes * readers / FLEET_BYTES_PER_MS)
        };
        let is_checkpoint = match self.checkpoint {
            Urgency::Now => true,
            Urgency::Soon if since(Part::Archive) >= ERASURE_MS + self.bytes() / PRINTED_PER_MS => true,
            _ => is_due(Part::Archive) || log_bytes >= self.bytes().max(LOG_FLOOR),
        };
        let is_wanted = |&part: &Part| {
            if is_checkpoint { part == Part::Archive || has_changed(part) } else { is_due(part) }
        };
        Part::ALL.into_iter().filter(is_wanted).collect()
    }

    pub fn publish(&mut self, part: Part, bytes: Vec<u8>, now: u64) -> Edition {
        self.version += 1;
        self.issues[part as usize] = Issue { has_changed: false, printed_at: now, bytes: bytes.len() as u64 };
        if part == Part::Archive {
            self.checkpoint = Urgency::None;
        }
        Edition { part: part as usize, version: self.version, bytes: bytes.into() }
    }
}
