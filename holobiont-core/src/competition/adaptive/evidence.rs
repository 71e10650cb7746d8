//! What is kept of outcomes: a cell for each type and arm, a row for each type, a belief for each arm.

use serde::{Deserialize, Serialize};

use super::change::Watch;

/// A mean over about the latest `Mean::MEMORY` values.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "[f32; 2]", into = "[f32; 2]")]
pub(super) struct Mean {
    pub count: f32,
    pub value: f32,
}

impl Mean {
    const MEMORY: f32 = 300.0;

    pub fn add(&mut self, value: f32) {
        self.count = (self.count + 1.0).min(Self::MEMORY);
        self.value += (value - self.value) / self.count;
    }

    pub fn get(self) -> Option<f32> {
        (self.count > 0.0).then_some(self.value)
    }
}

impl From<[f32; 2]> for Mean {
    fn from([count, value]: [f32; 2]) -> Self {
        Self { count, value }
    }
}

impl From<Mean> for [f32; 2] {
    fn from(mean: Mean) -> Self {
        [mean.count, mean.value]
    }
}

/// One arm on one type.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "[f32; 7]", into = "[f32; 7]")]
pub(super) struct Cell {
    /// Scored outcomes, less what has evaporated.
    pub trials: f32,
    /// Their mean quality.
    pub quality: f32,
    /// The affinity expected before any outcome, from similar types.
    pub seed: f32,
    /// What it last told its arm: a precision, and that times a quality.
    pub sent: [f32; 2],
    pub cost: Mean,
}

impl Cell {
    pub fn add(&mut self, quality: f32, weight: f32) {
        self.trials += weight;
        self.quality += (quality - self.quality) * weight / self.trials;
    }

    /// Equation 1. A last trace goes at once, since arithmetic on ever smaller numbers is slow.
    pub fn evaporate(&mut self, rho: f32) {
        self.trials = if self.trials > 1e-3 { self.trials * (1.0 - rho) } else { 0.0 };
    }
}

impl From<[f32; 7]> for Cell {
    fn from([trials, quality, seed, precision, weighted, count, value]: [f32; 7]) -> Self {
        Self { trials, quality, seed, sent: [precision, weighted], cost: Mean { count, value } }
    }
}

impl From<Cell> for [f32; 7] {
    fn from(Cell { trials, quality, seed, sent, cost }: Cell) -> Self {
        [trials, quality, seed, sent[0], sent[1], cost.count, cost.value]
    }
}

/// One type.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Row {
    /// Scored outcomes.
    pub lessons: f32,
    /// Its share of [`Spread`](super::priors::Spread)'s sums.
    pub sent: [f32; 2],
    /// The odds that this type alone has changed for the worse.
    pub fallen: f32,
}

/// Arms that are expected to be alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Kin {
    /// The position of the group's first arm.
    pub group: usize,
    /// The part of the variance between arms that the group has in common; 0 for no group.
    pub share: f32,
    /// What the others in the group suggest of this arm's quality.
    pub effect: f32,
}

/// What is fixed about an arm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Profile {
    /// By model or family, and by species.
    pub kin: [Kin; 2],
    /// The host's guess at its cost, in any unit.
    pub cost_hint: Option<f32>,
    /// The logarithm of its model's size, less the mean of that in the model's family; 0 if its name gives none.
    pub size: f32,
    /// Whether it makes more than a model's bare call.
    pub swarm: bool,
    /// Whether it may call any model.
    pub cascade: bool,
    pub resting: bool,
}

/// One arm on all types.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Belief {
    pub profile: Profile,
    /// The sum of what its cells sent. It is added to and taken from without end, hence the width.
    pub received: [f64; 2],
    /// The part of `received` from types that are no longer kept.
    pub inherited: [f32; 2],
    /// A precision, and that times a quality.
    pub prior: [f32; 2],
    /// The variance of one outcome.
    pub noise: f32,
    /// How much of the usual variance between types it has room for: less as its quality nears 0 or 1.
    pub room: f32,
    /// Scored outcomes since it last changed.
    pub trials: f32,
    pub cost: Mean,
    /// Its cost as guessed from the other arms', until one is reported.
    pub cost_guess: f32,
    pub latency: Mean,
    /// Its forecast quality, averaged over recent tasks.
    pub typical: f32,
    /// Decisions whose quality has not come, the older ones counting less.
    pub waiting: f32,
    /// The same, without those that are overdue by the delays that feedback has lately had.
    pub due: f32,
    pub watch: Watch,
    /// The sums of the group that it is first in, while priors are fitted.
    #[serde(skip)]
    pub pool: [f32; 2],
}

impl Belief {
    /// The mean and variance of its quality, leaving out what one cell sent.
    pub fn without(&self, sent: [f32; 2]) -> (f32, f32) {
        let precision = (self.received[0] - f64::from(sent[0])) as f32;
        let weighted = (self.received[1] - f64::from(sent[1])) as f32;
        let variance = 1.0 / (self.prior[0] + precision.max(0.0));
        (variance * (self.prior[1] + weighted), variance)
    }

    /// The mean and variance of its quality on a type of middling difficulty.
    pub fn posterior(&self) -> (f32, f32) {
        self.without([0.0; 2])
    }

    /// The same from its own outcomes alone, if it has any.
    pub fn observed(&self) -> Option<(f32, f32)> {
        let [precision, weighted] = self.received.map(|sum| sum as f32);
        (precision > 1e-2).then(|| (weighted / precision, 1.0 / precision))
    }

    /// Equation 3: replaces what a cell last sent.
    pub fn receive(&mut self, last: &mut [f32; 2], message: [f32; 2]) {
        for ((sum, old), new) in self.received.iter_mut().zip(*last).zip(message) {
            *sum += f64::from(new) - f64::from(old);
        }
        *last = message;
    }

    pub fn expected_cost(&self) -> f32 {
        self.cost.get().unwrap_or(self.cost_guess)
    }
}
