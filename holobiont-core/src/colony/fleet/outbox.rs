//! A replica's batches: those that the store lacks, and those that it might yet lose.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;

/// With more than this unsent, new lessons are dropped. It is those of some 40,000 tasks.
const UNSENT_BYTES: usize = 32 << 20;
/// Stored batches are kept for a few of the queen's checkpoints, within a size.
const KEPT_MS: u64 = 180_000;
const KEPT_BYTES: usize = 16 << 20;
/// A backlog goes in pieces, so that no visit holds up the store.
const VISIT_BYTES: usize = 1 << 20;
const VISIT_BATCHES: usize = 512;

#[derive(Debug)]
struct Sealed {
    seq: u64,
    /// When it was made or, once it is, stored.
    at: u64,
    bytes: Arc<[u8]>,
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    kept: VecDeque<Sealed>,
    kept_bytes: usize,
    unsent: VecDeque<Sealed>,
    pub unsent_bytes: usize,
    /// The last batch that the store said it has.
    pub stored: u64,
}

impl Outbox {
    pub fn push(&mut self, seq: u64, bytes: Vec<u8>, now: u64) {
        self.unsent_bytes += bytes.len();
        self.unsent.push_back(Sealed { seq, at: now, bytes: bytes.into() });
    }

    pub fn is_full(&self) -> bool {
        self.unsent_bytes >= UNSENT_BYTES
    }

    pub fn is_sent(&self) -> bool {
        self.unsent.is_empty()
    }

    pub fn next(&self) -> Vec<(u64, Arc<[u8]>)> {
        let mut bytes = 0;
        let fits = |batch: &&Sealed| {
            bytes += batch.bytes.len();
            bytes - batch.bytes.len() < VISIT_BYTES
        };
        self.unsent
            .iter()
            .take(VISIT_BATCHES)
            .take_while(fits)
            .map(|batch| (batch.seq, batch.bytes.clone()))
            .collect()
    }

    /// For a replica that has left: should it come back, the queen may have forgotten what she had of it.
    pub fn forget_stored(&mut self) {
        (self.kept, self.kept_bytes, self.stored) = Default::default();
    }

    /// Takes the store's word on what it has, and tells whether it has lost any.
    pub fn confirm(&mut self, stored: u64, now: u64) -> bool {
        while let Some(batch) = self.kept.pop_back_if(|batch| batch.seq > stored) {
            self.kept_bytes -= batch.bytes.len();
            self.unsent_bytes += batch.bytes.len();
            self.unsent.push_front(batch);
        }
        while let Some(batch) = self.unsent.pop_front_if(|batch| batch.seq <= stored) {
            self.unsent_bytes -= batch.bytes.len();
            self.kept_bytes += batch.bytes.len();
            self.kept.push_back(Sealed { at: now, ..batch });
        }
        while let Some(batch) =
            self.kept.pop_front_if(|batch| now.abs_diff(batch.at) > KEPT_MS || self.kept_bytes > KEPT_BYTES)
        {
            self.kept_bytes -= batch.bytes.len();
        }
        stored < core::mem::replace(&mut self.stored, stored)
    }
}
