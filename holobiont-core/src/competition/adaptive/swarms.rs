//! Keeps trials of dear species within a share of spend, and benches those that add nothing.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::evidence::{Belief, Row};
use super::forecast::Forecast;
use super::index::Explore;
use super::learner::Learner;
use super::math::{highest, sqrt};
use crate::competition::{Arm, Query};

/// The share of spend that goes to trials of swarms at first. It halves by 3,000 lessons.
const TRIAL_SHARE: f32 = 0.15;
/// Single calls fall short on a type when, after this many lessons, the best is below `GOOD_ENOUGH`.
const SINGLES_FIRST: f32 = 8.0;
const GOOD_ENOUGH: f32 = 0.88;
/// How many outcomes a swarm needs to be chosen on its merits.
const TRIED: f32 = 3.0;
/// How many outcomes it needs to be benched.
const JUDGED: f32 = 20.0;
/// How many lessons pass between two trials of a benched swarm.
const PROBE_EVERY: f32 = 500.0;
/// What a swarm must add to its model's quality.
const MARGIN: f32 = 0.02;
/// A checked cascade is still learning its order at first, so its early outcomes understate it.
const GRACE: f32 = 0.2;
const GRACE_TRIALS: f32 = 150.0;
const NICHE_BONUS: f32 = 0.03;
/// Puts an arm behind all others, yet leaves it to be chosen if it alone is eligible.
const SET_ASIDE: f32 = 1e3;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Standing {
    /// The single-call arm of the model that gives its answer.
    pub host: Option<usize>,
    /// While it is benched, the count of lessons at its last outcome.
    pub benched: Option<f32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Swarms {
    pub standings: Vec<Standing>,
    /// What trials may still cost.
    pub allowance: f32,
}

/// What a choice among swarms depends on.
pub(super) struct Field<'a> {
    pub learner: &'a Learner,
    pub arms: &'a [Arm],
    pub beliefs: &'a [Belief],
    pub row: &'a Row,
    pub query: &'a Query<'a>,
    pub explore: Explore,
}

impl Swarms {
    pub fn find_hosts(&mut self, arms: &[Arm]) {
        let singles = arms.iter().enumerate().filter_map(|(at, arm)| Some((arm.single_call()?, at)));
        let singles = crate::order::map(singles);
        for (arm, standing) in arms.iter().zip(&mut self.standings) {
            let model = arm.models.last().filter(|_| arm.single_call().is_none());
            standing.host = model.and_then(|model| singles.get(model).copied());
        }
    }

    /// Takes away the swarms' bonuses, and gives one its bonus back if a trial is due and can be paid for.
    /// Returns the cost of that trial.
    pub fn restrain(&self, field: &Field<'_>, forecasts: &mut [Forecast]) -> f32 {
        let Field { learner, arms, beliefs, row, query, explore } = *field;
        let open = || (0..arms.len()).filter(|&at| query.allows(at));
        let singles = open().filter(|&at| !beliefs[at].profile.swarm);
        let Some(best_single) = singles.map(|at| forecasts[at].quality).reduce(f32::max) else { return 0.0 };
        let fall_short = row.lessons >= SINGLES_FIRST && best_single < GOOD_ENOUGH;
        let trying = explore == Explore::All && fall_short && self.allowance > 0.0;
        // A tolerance is relative to the best arm, so a swarm is tried for its quality, almost whatever it costs.
        let only_tolerance = learner.goal.tolerance().is_some() && learner.goal.mean_cost.is_none();
        let rebate = if only_tolerance { learner.prices.cost - 0.5 * learner.prices.least } else { 0.0 };
        let mut trial: Option<(usize, f32)> = None;
        for at in open().filter(|&at| beliefs[at].profile.swarm) {
            let (belief, forecast, benched) = (&beliefs[at], &mut forecasts[at], self.standings[at].benched);
            if belief.profile.cascade && query.checked {
                let trials = belief.trials + belief.due * learner.answered();
                let grace = f32::from(trials < TRIED) + GRACE * (1.0 - trials / GRACE_TRIALS).max(0.0);
                forecast.score += if explore == Explore::None { 0.0 } else { grace };
                continue;
            }
            if trying && benched.is_none_or(|since| learner.lessons - since >= PROBE_EVERY) {
                let in_niche = arms[at].niche.iter().any(|niche| **niche == *query.task_type);
                let score = forecast.score + rebate * forecast.cost + NICHE_BONUS * f32::from(in_niche);
                trial = trial.filter(|best| best.1 >= score).or(Some((at, score)));
            }
            forecast.score = match benched {
                _ if belief.trials < TRIED => forecast.value - SET_ASIDE,
                // It can still win a type on which it is clearly the best.
                Some(_) => forecast.value - MARGIN - 2.0 * sqrt(forecast.variance()),
                None => forecast.value,
            };
        }
        let Some((at, score)) = trial.filter(|&(at, _)| forecasts[at].cost <= self.allowance) else {
            return 0.0;
        };
        let leader = highest(open().map(|at| (at, forecasts[at].score))).unwrap_or(at);
        let to_beat = forecasts[leader].score + rebate * forecasts[leader].cost;
        if leader == at || score <= to_beat {
            return 0.0;
        }
        forecasts[at].score = forecasts[leader].score + (score - to_beat).max(1e-3);
        forecasts[at].cost
    }

    /// Sets a share of a task's cost aside for trials.
    pub fn spent(&mut self, cost: f32, lessons: f32, beliefs: &[Belief]) {
        let dearest = beliefs.iter().map(Belief::expected_cost).fold(0.0, f32::max);
        let share = TRIAL_SHARE / sqrt(1.0 + lessons / 1000.0);
        // Never quite zero, so that swarms are tried where nothing has a cost.
        self.allowance = (self.allowance + share * cost).min(8.0 * dearest).max(f32::MIN_POSITIVE);
    }

    /// Judges a swarm after an outcome. Tells whether it is now benched, if that has changed.
    pub fn judge(&mut self, at: usize, beliefs: &[Belief], lessons: f32) -> Option<bool> {
        let standing = &mut self.standings[at];
        let (swarm, host) = (&beliefs[at], &beliefs[standing.host?]);
        let idle = swarm.posterior().0 < host.posterior().0 + MARGIN;
        let known = swarm.trials >= JUDGED && host.trials >= TRIED;
        let parasite = known && idle && swarm.expected_cost() > 1.2 * host.expected_cost();
        let was = core::mem::replace(&mut standing.benched, parasite.then_some(lessons)).is_some();
        (was != parasite).then_some(parasite)
    }
}
