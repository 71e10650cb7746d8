//! Swarms that miss deadlines. Slowness may be a provider's passing trouble, so it is kept apart from quality.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;

use crate::Text;

/// A swarm is avoided this long after one miss, and four times as long after each further one.
const FIRST_REST_MS: u64 = 10_000;
const LONGEST_REST_MS: u64 = 3_600_000;

#[derive(Clone, Copy, Debug)]
struct Miss {
    /// The time that was not enough.
    span: u64,
    rest: u64,
    until: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Lateness(BTreeMap<Text, Box<Miss>>);

impl Lateness {
    pub fn missed(&mut self, swarm: &Text, span: u64, now: u64) {
        let rest = match self.0.get(swarm) {
            // Tasks that were running together miss together.
            Some(earlier) if now < earlier.until => earlier.rest,
            Some(earlier) => (4 * earlier.rest).min(LONGEST_REST_MS),
            None => FIRST_REST_MS,
        };
        self.0.insert(swarm.clone(), Box::new(Miss { span, rest, until: now + rest }));
    }

    pub fn answered(&mut self, swarm: &str, took: u64) {
        if self.0.get(swarm).is_some_and(|miss| took < miss.span) {
            self.0.remove(swarm);
        }
    }

    /// Whether `swarm` has lately failed to answer in the time that is `left`.
    pub fn would_miss(&self, swarm: &str, left: u64, now: u64) -> bool {
        self.0.get(swarm).is_some_and(|miss| now < miss.until && left <= miss.span)
    }
}
