//! Sequential tests on a challenger's quality minus the baseline's.

use serde::{Deserialize, Serialize};

use crate::tally::Tally;

/// The chance that any challenger outside the tolerance ever takes over a given type.
const ERROR: f64 = 0.05;
/// How many comparisons steer the bets and the choice of challenger.
const MEMORY: f64 = 400.0;
/// The most comparisons that other types lend to this one.
const LENT: f64 = 10.0;

/// One challenger's record against the baseline, on one type or on all.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Trial {
    pub difference: Tally,
    pub cost: Tally,
    /// The logarithm of a gambler's wealth who bets that the challenger is within the tolerance.
    evidence: f64,
    demotions: f64,
}

impl Trial {
    /// The mean difference and the variance of one, leaning on the record over all types.
    pub fn belief(&self, pooled: &Self) -> (f64, f64) {
        let (own, pooled) = (&self.difference, &pooled.difference);
        let (prior, weight) = (pooled.shrunk(0.0, 2.0), pooled.count.min(LENT) + 2.0);
        let prior_variance = (pooled.spread() + 0.25) / (pooled.count + 1.0);
        (own.shrunk(prior, weight), (own.spread() + prior_variance * weight) / (own.count + weight))
    }

    /// The standard deviation of the mean in [`belief`](Self::belief).
    pub fn doubt(&self, pooled: &Self) -> f64 {
        libm::sqrt(
            self.belief(pooled).1.max(0.02)
                / (self.difference.count + pooled.difference.count.min(LENT) + 1.0),
        )
    }

    /// Stakes a share of the wealth on `difference + tolerance`, by Kelly's rule.
    ///
    /// The stake is fixed before the outcome is seen. Outside the tolerance the game is therefore not
    /// in the gambler's favour, and by Ville's inequality the wealth ever reaches 1/ε with a chance
    /// of at most ε, however often it is looked at.
    pub fn bet(&mut self, difference: f64, pooled: &Self, tolerance: f64) {
        let (mean, variance) = self.belief(pooled);
        let edge = mean + tolerance;
        let stake = (edge / (variance + edge * edge)).min(0.8 / (1.0 - tolerance)).max(0.0);
        self.evidence += libm::log1p(stake * (difference + tolerance));
        self.note(difference);
    }

    pub fn note(&mut self, difference: f64) {
        self.difference.add_fading(difference, MEMORY);
    }

    pub fn note_cost(&mut self, cost: f64) {
        self.cost.add_fading(cost, MEMORY);
    }

    /// The error is split among the `challengers`, and halves with each demotion.
    pub fn proven(&self, challengers: usize) -> bool {
        self.evidence >= libm::log(challengers as f64 / ERROR) + self.demotions * core::f64::consts::LN_2
    }

    /// Starts again: what was seen no longer describes the challenger.
    pub fn demote(&mut self) {
        *self = Self { cost: self.cost, demotions: self.demotions + 1.0, ..Self::default() };
    }
}

/// A CUSUM test that a champion has fallen out of the tolerance.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Alarm(f64);

impl Alarm {
    /// A false alarm costs only savings, so it rings on far less evidence than a takeover needs.
    const LEVEL: f64 = 3.5;

    pub fn rings(&mut self, difference: f64, tolerance: f64) -> bool {
        self.0 = (self.0 + libm::log1p(-0.5 * (difference + tolerance))).max(0.0);
        self.0 >= Self::LEVEL
    }
}
