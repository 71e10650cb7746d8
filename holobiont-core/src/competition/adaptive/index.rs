//! What an arm is worth now, plus what trying it may teach.

use super::evidence::{Belief, Cell, Row};
use super::forecast::Forecast;
use super::learner::Learner;
use super::math::{ln, sqrt, square};
use super::prices::may_be_best;

/// How many tasks are expected beyond as many again as have been seen: in all, and for sharing among types.
const HORIZON: f32 = 400.0;
const TYPE_HORIZON: f32 = 300.0;
const USUAL_RIVALS: f32 = 8.0;
const BONUS: f32 = 0.5;
const SHARED_RATE: f32 = 0.2;
const LOCAL_RATE: f32 = 0.33;
/// Added for an arm of which nothing is known: the best arm is further out than a Gaussian expects.
const NOVELTY: f32 = 0.04;
/// A low quality has more room to be wrong upwards than a high one.
const SKEW: f32 = 0.7;
/// An arm with neither a cost nor a hint is charged this share of the others' mean.
const UNPRICED: f32 = 0.5;
/// The worth of finding that an arm has improved.
const DISCOVERY: f32 = 10.0;
/// How many standard deviations count against an arm that has far more tasks out than it has proved itself on.
const EXPOSURE: f32 = 0.5;
/// Under a tolerance, a much cheaper model is tried on a type, however it did on others, by the time that the
/// type has had this many lessons × rivals². It goes on while it holds up, for up to `AUDITION_TRIALS`.
const AUDITION_LESSONS: f32 = 8.0;
const AUDITION_TRIALS: f32 = 12.0;
/// With fewer rivals than usual there is room to try each sooner and for longer. For each unit of that room
/// it is forgiven this many standard errors of bad luck and, while it needs none, leads the best by this
/// many of the best's standard deviations, which offsets the best's own bonus.
const AUDITION_LUCK: f32 = 0.2;
const AUDITION_LEAD: f32 = 0.5;
/// How steeply a quality below the goal's floor counts against an arm.
const BELOW_FLOOR: f32 = 20.0;

/// More than any difference in quality.
const UNTRIED: f32 = 10.0;

/// Which arms get a bonus.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Explore {
    None,
    /// Cascades too.
    Singles,
    All,
}

impl Learner {
    /// Fills in each forecast's `value` and `score`, which is that plus any bonus.
    pub fn rank(
        &self,
        arms: &[Belief],
        (row, cells): (&Row, &[Cell]),
        forecasts: &mut [Forecast],
        explore: Explore,
    ) {
        // The more rivals, the fewer of the tasks to come are any one's to win.
        let room = USUAL_RIVALS / self.rivals;
        let spare_room = (room - 1.0).clamp(0.0, 3.0);
        let horizon = room * SHARED_RATE * (self.lessons + HORIZON);
        let share = (row.lessons + 2.0) / (self.lessons + 6.0);
        let type_horizon = room * LOCAL_RATE * (self.lessons + TYPE_HORIZON) * share;
        let boldness = BONUS * sqrt(sqrt(room));
        let (answered, novelty) = (self.answered(), NOVELTY / self.priors.arms);
        let floor = self.prices.floor(&self.goal, arms, forecasts);
        let champion =
            self.prices.champion(&self.goal).and_then(|at| arms.get(at).zip(forecasts.get(at).copied()));
        let audition = ((1.0 + spare_room) * row.lessons / (AUDITION_LESSONS * square(self.rivals))).min(1.0);
        for ((arm, cell), forecast) in arms.iter().zip(cells).zip(forecasts) {
            let charge = self.prices.charge(arm, forecast);
            let worth = |quality: f32| quality - charge - BELOW_FLOOR * (floor - quality).max(0.0);
            forecast.value = worth(forecast.quality);
            forecast.score = forecast.value;
            // Serving a never-tried arm on its prior alone would be exploring.
            if explore == Explore::None && arm.trials == 0.0 {
                forecast.score -= UNTRIED;
            }
            let held_back = arm.profile.swarm && !arm.profile.cascade;
            if explore == Explore::None || explore == Explore::Singles && held_back {
                continue;
            }
            // Outcomes on their way will teach as much as these would, so a burst spreads out.
            let (coming, per_noise) = (arm.due * answered, 1.0 / arm.noise);
            let unanswered = 1.0 / (1.0 + coming * forecast.variance() * per_noise);
            let (shared, local) = (forecast.shared * unanswered, forecast.local * unanswered);
            let gain = |variance: f32, horizon: f32| variance * ln(1.0 + horizon * variance * per_noise);
            let bonus = sqrt(boldness * (gain(shared, horizon) + gain(local, type_horizon)));
            let bonus = bonus * (1.0 + SKEW * (0.5 - forecast.quality.clamp(0.0, 1.0))) + novelty * shared;
            let unpriced = arm.cost.count == 0.0 && arm.profile.cost_hint.is_none();
            let mut rebate = if unpriced { (1.0 - UNPRICED) * charge / (1.0 + coming) } else { 0.0 };
            let mut probe = DISCOVERY * arm.watch.hope() / (1.0 + coming);
            // A tolerance asks for the cheapest arm near the best, so both have to be looked for.
            if let Some((champion, best)) = champion.filter(|_| !arm.profile.swarm) {
                let luck = AUDITION_LUCK * spare_room * sqrt(arm.noise / cell.trials.max(1.0));
                let shortfall = best.quality - 0.05 - cell.quality;
                let holds_up = cell.trials < AUDITION_TRIALS * square(1.0 + spare_room) && shortfall <= luck;
                if may_be_best(arm, champion.posterior().0) {
                    rebate =
                        rebate.max((charge - self.prices.least * forecast.cost + sqrt(shared)) * unanswered);
                }
                if forecast.cost < 0.5 * best.cost && (cell.trials == 0.0 || holds_up) {
                    let lead = if shortfall <= 0.0 {
                        AUDITION_LEAD * spare_room * sqrt(best.variance())
                    } else {
                        0.0
                    };
                    probe += audition * (best.quality + lead - forecast.quality).max(0.0) / (1.0 + coming);
                }
            }
            let exposure = EXPOSURE * (1.0 - unanswered) * sqrt(forecast.variance());
            forecast.score = worth(forecast.quality + bonus + probe - exposure) + rebate;
        }
    }
}
