//! Shiryaev's test: the odds that an arm has changed, in each of a few ways.
//!
//! Odds grow by a small hazard and are multiplied by each outcome's likelihood ratio. The odds of a
//! change for the better also grow while an arm is idle, which is what brings it another trial.

use serde::{Deserialize, Serialize};

use super::math::exp;

/// The chance of a change at one task.
pub(super) const HAZARD: f32 = 3e-6;
/// The same for some idle arm to have improved. It sets the regret that is paid for watching them.
pub(super) const IDLE_HAZARD: f32 = 3e-6;
pub(super) const ALARM: f32 = 30.0;
/// The odds of a change in one arm, once another has been seen.
pub(super) const SUSPICION: f32 = 0.06;
/// The falls in quality that are watched for, in standard deviations of an outcome.
const FALLS: [f32; 2] = [0.35, 1.0];
const COST_SHIFT: f32 = 2.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Watch {
    pub risen: f32,
    pub fallen: [f32; 2],
    dearer: f32,
    cheaper: f32,
    /// The clock when its quality last changed.
    pub changed_at: u64,
    /// How many decisions from before then may still report.
    pub stale: f32,
}

/// The likelihood ratio of a standardised outcome `z`, if the mean has moved by `shift`.
pub(super) fn likelihood(shift: f32, z: f32) -> f32 {
    exp(shift * (z - 0.5 * shift))
}

impl Watch {
    /// Weighs a standardised quality. `rise` is the shift that would make the arm the best.
    pub fn saw_quality(&mut self, z: f32, rise: f32) {
        self.risen = (self.risen * likelihood(rise, z)).max(1e-12);
        self.fallen = [0, 1].map(|at| (self.fallen[at] + HAZARD) * likelihood(-FALLS[at], z));
    }

    /// Withdraws the suspicion that a quality raised, now that it has been corrected by `difference`.
    pub fn corrected(&mut self, difference: f32) {
        if difference < 0.0 {
            self.risen *= exp(6.0 * difference);
        } else {
            self.fallen = self.fallen.map(|odds| odds * exp(-6.0 * difference));
        }
    }

    pub fn has_fallen(&self) -> bool {
        self.fallen[0] + self.fallen[1] > ALARM
    }

    /// Weighs a standardised logarithm of a cost, and tells whether the arm's cost has changed.
    pub fn saw_cost(&mut self, z: f32) -> bool {
        self.dearer = (self.dearer + HAZARD) * likelihood(COST_SHIFT, z);
        self.cheaper = (self.cheaper + 0.1 * HAZARD) * likelihood(-COST_SHIFT, z);
        let changed = self.dearer + self.cheaper > 10.0 * ALARM;
        if changed {
            // A new cost may well mean a new model behind the name.
            let fallen = self.fallen.map(|odds| odds.max(1.0));
            *self = Self { risen: self.risen + SUSPICION, fallen, dearer: 0.0, cheaper: 0.0, ..*self };
        }
        changed
    }

    /// The probability that it has become better or cheaper than it is believed to be.
    pub fn hope(&self) -> f32 {
        let odds = self.risen + self.cheaper;
        odds / (1.0 + odds)
    }

    /// Starts again at `now`, with `waiting` decisions yet to report on the arm as it was.
    pub fn restart(&mut self, now: u64, waiting: f32) {
        *self = Self { risen: 0.0, fallen: [0.0; 2], changed_at: now, stale: waiting, ..*self };
    }

    /// Whether the decision at `tick` came before the last change.
    pub fn predates(&self, tick: u64) -> bool {
        (1..=self.changed_at).contains(&tick)
    }
}
