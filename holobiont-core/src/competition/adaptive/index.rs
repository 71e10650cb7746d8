//! What an arm is worth now, plus what trying it may teach.

use super::evidence::{Belief, Cell, Row};
use super::forecast::Forecast;
use super::learner::Learner;
use super::math::{ln, sqrt, square};

/// How many tasks are expected beyond as many again as have been seen: in all, and for sharing among types.
const HORIZON: f32 = 400.0;
const TYPE_HORIZON: f32 = 300.0;
const BONUS: f32 = 0.5;
const SHARED_RATE: f32 = 0.2;
const LOCAL_RATE: f32 = 0.33;
/// Added for an arm of which nothing is known: the best arm is further out than a Gaussian expects.
const NOVELTY: f32 = 0.04;
/// A low quality has more room to be wrong upwards than a high one.
const SKEW: f32 = 0.7;
/// The standard deviation of an arm's cost on a type where it is untried, as a share of that cost.
const COST_DOUBT: f32 = 0.2;
/// An arm with neither a cost nor a hint is charged this share of the others' mean.
const UNPRICED: f32 = 0.5;
/// The worth of finding that an arm has improved.
const DISCOVERY: f32 = 10.0;
/// How steeply a quality below the goal's floor counts against an arm.
const BELOW_FLOOR: f32 = 20.0;

impl Learner {
    /// Fills in each forecast's `value` and `score`. Without `explore` they are the same.
    pub fn rank(
        &self,
        arms: &[Belief],
        (row, cells): (&Row, &[Cell]),
        forecasts: &mut [Forecast],
        explore: bool,
    ) {
        let horizon = SHARED_RATE * (self.lessons + HORIZON);
        let type_horizon =
            LOCAL_RATE * (self.lessons + TYPE_HORIZON) * (row.lessons + 2.0) / (self.lessons + 6.0);
        let (answered, novelty) = (self.answered(), NOVELTY / self.priors.arms);
        let floor = self.prices.floor(&self.goal, arms, forecasts);
        for ((arm, cell), forecast) in arms.iter().zip(cells).zip(forecasts) {
            let charge = self.prices.charge(arm, forecast);
            let worth = |quality: f32| quality - charge - BELOW_FLOOR * (floor - quality).max(0.0);
            forecast.value = worth(forecast.quality);
            forecast.score = forecast.value;
            if !explore {
                continue;
            }
            // Outcomes on their way will teach as much as these would, so a burst spreads out.
            let (coming, per_noise) = (arm.waiting * answered, 1.0 / arm.noise);
            let unanswered = 1.0 / (1.0 + coming * forecast.variance() * per_noise);
            let cost_doubt = square(COST_DOUBT * charge.min(1.0)) / (1.0 + 4.0 * cell.cost.count);
            let (shared, local) = (forecast.shared * unanswered, forecast.local * unanswered + cost_doubt);
            let gain = |variance: f32, horizon: f32| variance * ln(1.0 + horizon * variance * per_noise);
            let bonus = sqrt(BONUS * (gain(shared, horizon) + gain(local, type_horizon)));
            let bonus = bonus * (1.0 + SKEW * (0.5 - forecast.quality.clamp(0.0, 1.0))) + novelty * shared;
            let unpriced = arm.cost.count == 0.0 && arm.profile.cost_hint.is_none();
            let rebate = if unpriced { (1.0 - UNPRICED) * charge / (1.0 + coming) } else { 0.0 };
            let probe = DISCOVERY * arm.watch.hope() / (1.0 + coming);
            forecast.score = worth(forecast.quality + bonus + probe) + rebate;
        }
    }
}
