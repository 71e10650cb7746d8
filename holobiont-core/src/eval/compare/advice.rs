//! From intervals to a decision.
//!
//! Only two contenders can be recommended over the baseline, and both were named before any outcome was
//! seen. Each must prove itself at the near end of its 95% intervals, so the two chances of a false proof
//! come to 5% together, however many arms there are.

use super::common::Common;
use super::track::Track;
use crate::competition::Interval;

/// A difference in cost below this share is not worth a change.
const SLIGHT_SAVING: f64 = 0.05;
/// The same for quality, as a share of the tolerance.
const SLIGHT_GAIN: f64 = 0.2;
/// No more than this many times the tasks at hand are ever asked for.
const MOST_GROWTH: f64 = 1000.0;

pub(super) enum Finding {
    Route,
    /// Change to the best-value arm.
    Switch,
    Keep,
    /// Whether routing, and not one arm, is the contender that may yet prove itself; and on how many tasks.
    Promising {
        routing: bool,
        tasks: Option<u64>,
    },
    /// The intervals are too wide to rule anything out, and nothing stands out.
    Unclear,
}

pub(super) struct Judge {
    pub tolerance: f64,
    /// What a unit of cost is worth in quality, if the goal is a cost weight.
    pub price: Option<f64>,
}

/// A challenger against an incumbent.
struct Gap {
    /// In quality or, under a cost weight, in reward.
    gain: Interval,
    saving: Interval,
    /// What it loses if the tasks that only it left without a score were failures.
    doubt: f64,
}

impl Judge {
    /// `one_arm` is left out if it is the baseline's own arm.
    pub fn find(
        &self,
        common: &Common,
        baseline: &Track,
        one_arm: Option<&Track>,
        routing: &Track,
    ) -> Finding {
        let gap = |challenger: &Track, incumbent: &Track| {
            // Against a free incumbent, any cost is an increase without bound.
            let unbounded = if challenger.cost.mean() > 0.0 { -f64::MAX } else { 0.0 };
            let unbounded = Interval { estimate: unbounded, low: unbounded, high: unbounded };
            Gap {
                gain: challenger.reward_over(incumbent, self.price.unwrap_or(0.0)),
                saving: challenger.saving_over(incumbent).unwrap_or(unbounded),
                doubt: (challenger.unscored(common) - incumbent.unscored(common)).max(0.0)
                    * challenger.quality.mean(),
            }
        };
        let (routed, fixed) = (gap(routing, baseline), one_arm.map(|track| gap(track, baseline)));
        let proved_arm = one_arm.filter(|_| fixed.as_ref().is_some_and(|gap| self.is_proved(gap, 1.0)));
        if self.is_proved(&routed, 1.0)
            && proved_arm.is_none_or(|arm| self.is_proved(&gap(routing, arm), 1.0))
        {
            return Finding::Route;
        }
        if proved_arm.is_some() {
            return Finding::Switch;
        }
        let gaps = || fixed.iter().map(|gap| (false, gap)).chain([(true, &routed)]);
        let promising = gaps().filter(|(_, gap)| self.is_proved(gap, 0.0));
        let needs =
            promising.map(|(routing, gap)| (routing, self.tasks_to_prove(gap, common.data.tasks.len())));
        if let Some((routing, tasks)) = needs.min_by_key(|(_, tasks)| tasks.unwrap_or(u64::MAX)) {
            return Finding::Promising { routing, tasks };
        }
        let is_settled = |gap: &Gap| {
            !self.is_worth(gap.gain.high, gap.saving.high)
                || gap.gain.high - gap.gain.estimate <= self.tolerance
        };
        if gaps().all(|(_, gap)| is_settled(gap)) { Finding::Keep } else { Finding::Unclear }
    }

    /// Whether a change is worth making: cheaper and about as good, better and no dearer, or so much
    /// better that the incumbent is outside the tolerance.
    fn is_worth(&self, gain: f64, saving: f64) -> bool {
        match self.price {
            Some(_) => gain > 0.0,
            None => {
                (gain >= -self.tolerance && saving >= SLIGHT_SAVING)
                    || (gain > SLIGHT_GAIN * self.tolerance && saving >= -SLIGHT_SAVING)
                    || gain > self.tolerance
            }
        }
    }

    /// Whether it is worth it at the low ends of its intervals, shrunk to `width` of what they are.
    fn is_proved(&self, gap: &Gap, width: f64) -> bool {
        let low = |Interval { estimate, low, .. }| estimate - width * (estimate - low);
        self.is_worth(low(gap.gain) - gap.doubt, low(gap.saving))
    }

    /// How many tasks would prove it, if the estimates stay as they are. It has two significant digits.
    fn tasks_to_prove(&self, gap: &Gap, tasks: usize) -> Option<u64> {
        let growths = core::iter::successors(Some(1.1), |growth| Some(growth * 1.1));
        let mut growths = growths.take_while(|&growth| growth <= MOST_GROWTH);
        let growth = growths.find(|&growth| self.is_proved(gap, 1.0 / libm::sqrt(growth)))?;
        let needed = libm::ceil(growth * tasks as f64) as u64;
        Some(needed.next_multiple_of(10_u64.pow(needed.ilog10().saturating_sub(1))))
    }
}
