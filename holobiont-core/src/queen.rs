//! The queen spawns swarms and consolidates what they learn. While there is none, both wait.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::pheromone::update;

const BEAT_MS: u64 = 5_000;
/// `queen.alive` halves with each missed beat, and so falls under the threshold at the fourth.
const RHO: f64 = 0.5;
const INTERREGNUM_BELOW: f64 = 0.1;
const FOUNDER: &str = "queen";
/// Reigns when no agent can.
pub(crate) const EMERITUS: &str = "queen-emeritus";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Queen {
    /// She who reigns, or last did.
    pub name: Text,
    pub is_alive: bool,
    /// The concentration of `queen.alive`.
    signal: f64,
    /// Counts down only while the colony has work.
    beat_in: u64,
    pub heartbeats: u64,
    pub successions: u64,
}

impl Default for Queen {
    fn default() -> Self {
        Self {
            name: FOUNDER.into(),
            is_alive: true,
            signal: 1.0,
            beat_in: BEAT_MS,
            heartbeats: 0,
            successions: 0,
        }
    }
}

impl Queen {
    /// Milliseconds of work until the next beat.
    pub fn beat_in(&self) -> u64 {
        self.beat_in.clamp(1, BEAT_MS)
    }

    /// Lets working time pass, and tells whether the colony now knows that it has no queen.
    /// However long the step, it holds one beat at most: a suspended process misses none.
    pub fn elapse(&mut self, ms: u64) -> bool {
        if ms < self.beat_in() {
            self.beat_in = self.beat_in() - ms;
            return false;
        }
        self.beat_in = BEAT_MS;
        self.heartbeats = self.heartbeats.saturating_add(self.is_alive.into());
        self.signal = if self.is_alive { 1.0 } else { update(self.signal.min(1.0), RHO, 0.0) };
        self.signal < INTERREGNUM_BELOW
    }

    /// Crowns the candidate with the highest ΣQ, other than the dead queen herself, and returns that ΣQ.
    pub fn succeed<'a>(&mut self, candidates: impl Iterator<Item = (&'a Text, f64)>) -> Option<f64> {
        let heir = candidates.filter(|(name, _)| **name != self.name).max_by(|a, b| a.1.total_cmp(&b.1));
        self.name = heir.map_or_else(|| EMERITUS.into(), |(name, _)| name.clone());
        (self.is_alive, self.signal) = (true, 1.0);
        self.successions = self.successions.saturating_add(1);
        heir.map(|(_, merit)| merit)
    }
}
