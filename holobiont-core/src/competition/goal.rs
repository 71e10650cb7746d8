//! What the user wants of the trade between quality, cost and time.

use serde::{Deserialize, Serialize};

/// How quality is traded against cost and time. With nothing set, the goal is the cheapest mix of arms
/// whose mean quality is within [`Goal::DEFAULT_WITHIN`] of the best.
///
/// `cost_weight` and `within` exclude each other. The two caps go with either; alone, they ask for the
/// best quality that they allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Goal {
    /// Maximises quality − `cost_weight` × cost ÷ `cost_scale`. At 0, only quality counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_weight: Option<f64>,
    /// The cost at which `cost_weight` applies in full. Left out, it is the mean cost of the dearest
    /// single-call arm, so that listing a seven-call species does not make every model look cheap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_scale: Option<f64>,
    /// The share of the best arm's mean quality that may be given up to save money: 0.05 is 5%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<f64>,
    /// A cap on the mean cost of a task, over many tasks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_cost: Option<f64>,
    /// A cap on the mean time to an answer, over many tasks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_latency_ms: Option<f64>,
}

impl Goal {
    /// The share of quality that the default goal may give up.
    pub const DEFAULT_WITHIN: f64 = 0.04;

    /// Maximises quality − `cost_weight` × cost ÷ the dearest arm's mean cost.
    pub fn weighted(cost_weight: f64) -> Self {
        Self { cost_weight: Some(cost_weight), ..Self::default() }
    }

    /// The cheapest mix of arms that gives up no more than `share` of the best arm's quality.
    pub fn within(share: f64) -> Self {
        Self { within: Some(share), ..Self::default() }
    }

    /// The share of quality that may be given up, if that is the kind of goal.
    pub(crate) fn tolerance(&self) -> Option<f64> {
        let unstated = self.cost_weight.or(self.mean_cost).or(self.mean_latency_ms).is_none();
        self.within.or(unstated.then_some(Self::DEFAULT_WITHIN))
    }

    /// What is wrong with the goal, if anything.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let bad =
            |value: Option<f64>, good: fn(f64) -> bool| value.is_some_and(|v| !(v.is_finite() && good(v)));
        let faults = [
            (bad(self.cost_weight, |v| v >= 0.0), "`cost_weight` must be a finite number, 0 or more"),
            (bad(self.cost_scale, |v| v > 0.0), "`cost_scale` must be a finite number above 0"),
            (bad(self.within, |v| (0.0..1.0).contains(&v)), "`within` must be from 0 to below 1: 0.05 is 5%"),
            (bad(self.mean_cost, |v| v > 0.0), "`mean_cost` must be a finite number above 0"),
            (bad(self.mean_latency_ms, |v| v > 0.0), "`mean_latency_ms` must be a finite number above 0"),
            (
                self.cost_weight.is_some() && self.within.is_some(),
                "`cost_weight` and `within` are two ways to trade quality for cost: set one",
            ),
            (self.cost_scale.is_some() && self.cost_weight.is_none(), "`cost_scale` needs a `cost_weight`"),
        ];
        faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
    }

    /// Refuses a goal that has a [`fault`](Self::fault).
    #[cfg(feature = "alloc")]
    pub(crate) fn validate(&self) -> crate::Result<()> {
        self.fault().map_or(Ok(()), |fault| Err(crate::Error::new(crate::Code::InvalidConfig, fault)))
    }
}
