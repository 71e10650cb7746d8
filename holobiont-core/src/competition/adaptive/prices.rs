//! Turns a goal into prices: the quality that is given up to save a unit of cost, or of time.
//!
//! A cost weight is a price already. The other goals are constraints on means, whose Lagrange
//! multipliers rise and fall with a running balance.

use serde::{Deserialize, Serialize};

use super::evidence::{Belief, Mean};
use super::forecast::Forecast;
use super::math::{TINY, exp, highest, ln, sqrt, square};
use crate::competition::Goal;

/// How fast the price follows the balance of quality.
const GAIN: f32 = 0.3;
/// The most quality, in whole tasks, that is ever owed.
const MOST_OWED: f32 = 80.0;
/// Giving up 1% of quality must save at least 2% of the bill.
const ELASTICITY: f32 = 0.5;
/// No task is given to an arm below this share of the best, to use up what other tasks left over.
const FLOOR: f32 = 0.75;
/// A cap stops mattering once this many of the dearest tasks have been saved up under it.
const RESERVE: f32 = 15.0;
/// How many outcomes a swarm needs before it can be the arm that others are held to.
const PROVEN: f32 = 8.0;
/// A model is tried whatever it costs while it is within this many standard deviations of the best, until
/// its quality is known to `SCOUTED_SD`.
const SCOUTING: f32 = 2.0;
const SCOUTED_SD: f32 = 0.02;
/// How many standard deviations a model's quality is raised by, beyond that of a well-known one.
const DOUBT: f32 = 0.8;
const WELL_KNOWN: f32 = 0.012;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Prices {
    pub cost: f32,
    pub time: f32,
    /// The lowest that `cost` goes under a tolerance.
    pub least: f32,
    /// Quality served beyond what the tolerance asks for.
    surplus: f32,
    /// Cost and time beyond their caps.
    overrun: [f32; 2],
    spend: Mean,
    /// The best arm over all tasks.
    champion: usize,
    /// How much better than its forecast it may be.
    doubt: f32,
}

impl Prices {
    pub fn charge(&self, arm: &Belief, forecast: &Forecast) -> f32 {
        (self.cost * forecast.cost + self.time * arm.latency.value).min(1e12)
    }

    /// The quality below which a tolerance alone does not send a task.
    pub fn floor(&self, goal: &Goal, arms: &[Belief], forecasts: &[Forecast]) -> f32 {
        let Some(tolerance) = self.champion(goal).and(goal.tolerance()) else { return -1.0 };
        let tried =
            arms.iter().zip(forecasts).filter(|(arm, _)| arm.trials >= PROVEN && !arm.profile.resting);
        FLOOR.min(1.0 - 2.0 * tolerance as f32)
            * tried.map(|(_, forecast)| forecast.quality).fold(0.0, f32::max)
    }

    /// The arm that a tolerance is measured against, unless a cap is what limits spending.
    pub fn champion(&self, goal: &Goal) -> Option<usize> {
        let uncapped = goal.mean_cost.is_none() && goal.mean_latency_ms.is_none();
        goal.tolerance().filter(|_| uncapped).map(|_| self.champion)
    }

    /// Books a task that `played` served.
    pub fn book(
        &mut self,
        goal: &Goal,
        forecasts: &[Forecast],
        played: usize,
        cost: f32,
        latency: Option<f32>,
    ) {
        self.spend.add(cost);
        if let Some((tolerance, best)) = goal.tolerance().zip(forecasts.get(self.champion)) {
            // An arm is played where its forecast is high, partly by luck, so the best is marked up.
            let doubt = if played == self.champion { 0.0 } else { self.doubt + sqrt(best.shared) };
            self.surplus += forecasts[played].quality - (1.0 - tolerance as f32) * (best.quality + doubt);
        }
        let capped = [(goal.mean_cost, Some(cost)), (goal.mean_latency_ms, latency)];
        for (overrun, (cap, spent)) in self.overrun.iter_mut().zip(capped) {
            *overrun += cap.zip(spent).map_or(0.0, |(cap, spent)| spent - narrow(cap));
        }
    }

    pub fn update(&mut self, goal: &Goal, arms: &[Belief]) {
        let present = || arms.iter().filter(|arm| !arm.profile.resting);
        let dearest = |swarms: bool| {
            let priced = present().filter(|arm| swarms || !arm.profile.swarm);
            priced.map(Belief::expected_cost).fold(0.0, f32::max)
        };
        let scale =
            Some(dearest(false)).filter(|&cost| cost > 0.0).unwrap_or_else(|| dearest(true)).max(TINY);
        self.cost = match (goal.cost_weight, goal.tolerance()) {
            (Some(weight), _) => weight.min(1e6) as f32 / goal.cost_scale.map_or(scale, narrow),
            (None, Some(tolerance)) => self.within(tolerance as f32, arms, scale),
            (None, None) => 0.0,
        };
        if let Some(cap) = goal.mean_cost {
            self.cost += under_cap(&mut self.overrun[0], narrow(cap).max(scale));
        }
        let slowest = |cap| present().map(|arm| arm.latency.value).fold(narrow(cap), f32::max);
        self.time = goal.mean_latency_ms.map_or(0.0, |cap| under_cap(&mut self.overrun[1], slowest(cap)));
    }

    fn within(&mut self, tolerance: f32, arms: &[Belief], scale: f32) -> f32 {
        let standing = |(at, arm): (usize, &Belief)| {
            let counts = !arm.profile.resting && arm.trials >= if arm.profile.swarm { PROVEN } else { 1.0 };
            counts.then(|| (at, arm.typical + benefit_of_doubt(arm)))
        };
        self.champion = highest(arms.iter().enumerate().filter_map(standing)).unwrap_or(0);
        let Some(best) = arms.get(self.champion) else { return 0.0 };
        self.doubt = benefit_of_doubt(best).max(0.0);
        let (quality, scale) = (best.typical.clamp(0.1, 1.0), scale.max(best.expected_cost()));
        let start = tolerance.max(0.01) * quality / scale;
        let most = (ELASTICITY * quality / self.spend.get().unwrap_or(scale).max(1e-6 * scale)).max(start);
        self.surplus = self.surplus.min(ln(most / start) / GAIN).max(-MOST_OWED);
        self.least = 0.5 * start;
        (start * exp(GAIN * self.surplus)).max(self.least)
    }
}

/// A dear model that is seldom tried may be the best, and the tolerance is owed to it until that is ruled
/// out. A swarm has to prove itself instead, since there are many and their trials are rationed.
fn benefit_of_doubt(arm: &Belief) -> f32 {
    let sd = sqrt((arm.noise / arm.trials.max(1.0)).min(arm.posterior().1));
    if arm.profile.swarm { -sd } else { DOUBT * (sd - WELL_KNOWN).max(0.0) }
}

/// Whether too little is known of `arm` to rule out that it is better than one of this quality.
pub(super) fn may_be_best(arm: &Belief, best: f32) -> bool {
    let (mean, variance) = arm.posterior();
    arm.noise > square(SCOUTED_SD) * arm.trials && mean + SCOUTING * sqrt(variance) > best
}

fn narrow(amount: f64) -> f32 {
    (amount as f32).clamp(TINY, 1e18)
}

/// The price that keeps a mean under its cap. `unit` is about the most that one task spends.
fn under_cap(overrun: &mut f32, unit: f32) -> f32 {
    let tasks = (*overrun / unit).clamp(-RESERVE, RESERVE);
    *overrun = tasks * unit;
    0.02 * (exp(0.4 * (tasks + RESERVE)) - 1.0) / unit
}
