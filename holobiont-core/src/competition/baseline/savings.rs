//! What the baseline would have cost and scored on the tasks that it did not answer.
//!
//! Those tasks are audited at a constant rate, so the audits are a random sample of them.

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::competition::report::{Comparison, Interval};
use crate::tally::Tally;

/// The running sums behind a [`Comparison`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Savings {
    /// The costs of the tasks that the baseline answered.
    pub by_baseline: Tally,
    /// The costs of the tasks that another arm answered.
    pub by_others: Tally,
    /// How many qualities came in for each of those two, for hosts that report no costs.
    pub scored: [f64; 2],
    /// The costs of shadow runs.
    pub shadow: Tally,
    /// Over the tasks of others, the sum of the baseline's mean cost on each one's type at the time.
    pub predicted: f64,
    /// The baseline's real cost minus that prediction, in audits.
    pub surprise: Tally,
    /// The same, over all of the baseline's runs.
    pub any_surprise: Tally,
    /// The least and the most that the served answer gained on the baseline's, in audits. They differ
    /// where only agreement is known.
    pub gain: [Tally; 2],
}

/// Half the width of a 95% interval for the mean of `sample`, which is taken to hold two more values
/// that lie `prior` from the mean in the square: a few values can be alike by luck.
fn margin(sample: &Tally, prior: f64) -> f64 {
    let count = sample.count + 1.0;
    // Close to Student's quantile, and wider for the skew of costs.
    (2.0 + 6.0 / count) * libm::sqrt(sample.spread() + 2.0 * prior) / count
}

impl Savings {
    /// What the baseline alone would have cost so far.
    pub fn baseline_cost(&self) -> f64 {
        (self.by_baseline.sum + self.predicted + self.by_others.count * self.surprise.shrunk(0.0, 1.0))
            .max(0.0)
    }

    pub fn comparison(&self, baseline: Text) -> Comparison {
        let others = self.by_others.count.max(self.scored[1]);
        let tasks = others + self.by_baseline.count.max(self.scored[0]);
        let share = others / tasks.max(1.0);
        let [least, most] = self.gain.map(|gain| (gain.shrunk(0.0, 1.0), margin(&gain, 0.5)));
        Comparison {
            baseline,
            tasks: tasks as u64,
            taken_over: others as u64,
            shadow_runs: self.shadow.count as u64,
            shadow_cost: self.shadow.sum,
            baseline_cost: self.baseline_cost(),
            saving: self.saving(),
            quality: Interval {
                estimate: share * (least.0 + most.0) / 2.0,
                low: share * (least.0 - least.1).max(-1.0),
                high: share * (most.0 + most.1).min(1.0),
            },
        }
    }

    fn saving(&self) -> Option<Interval> {
        let (would, spent) =
            (self.baseline_cost(), self.by_baseline.sum + self.by_others.sum + self.shadow.sum);
        if self.any_surprise.count < 1.0 || would <= 0.0 {
            return None;
        }
        // Audits that happen to miss the dear tasks understate the spread too, so all runs set its floor.
        let variance = self.any_surprise.squares / self.any_surprise.count;
        let missed = (variance * self.surprise.count - self.surprise.spread()).max(0.0);
        let doubt = self.by_others.count * margin(&self.surprise, variance + missed / 2.0);
        // Costs are positive and skewed to the right, so the interval is symmetric in their logarithm.
        let factor = libm::exp(libm::asinh(doubt / would));
        let saving = |would: f64| 1.0 - spent / would;
        Some(Interval { estimate: saving(would), low: saving(would / factor), high: saving(would * factor) })
    }
}
