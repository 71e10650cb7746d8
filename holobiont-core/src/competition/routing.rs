use serde::{Deserialize, Serialize};

use super::{Goal, Mechanisms};
use crate::Text;
use crate::error::{Result, ensure, error};
use crate::pheromone::{Exponents, MAX_TAU, reward, within};

/// The rule by which arms are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PolicyName {
    /// Trails that know their uncertainty and their cost, and that notice change.
    #[default]
    Adaptive,
    /// The paper's algorithm 1. It keeps the first species that scores at all, so it is for research.
    Paper,
}

/// How a [`Router`](super::Router) chooses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    /// The rule.
    pub policy: PolicyName,
    /// See [`Goal::cost_weight`].
    pub cost_weight: Option<f64>,
    /// See [`Goal::cost_scale`].
    pub cost_scale: Option<f64>,
    /// See [`Goal::within`].
    pub within: Option<f64>,
    /// See [`Goal::mean_cost`].
    pub mean_cost: Option<f64>,
    /// See [`Goal::mean_latency_ms`].
    pub mean_latency_ms: Option<f64>,
    /// Parts of the adaptive policy that can be turned off, to measure what each is worth.
    pub mechanisms: Mechanisms,
    /// What answers today: an arm's name, or a model's, meaning its single-call arm.
    pub baseline: Option<Text>,
    /// With a baseline, whether it answers every type until a challenger has proved itself on it.
    /// If not, the policy chooses freely and the baseline only serves the report.
    pub shadow: bool,
    /// How much mean quality a challenger may lose against the baseline and still take over.
    pub tolerance: f64,
    /// What shadow runs may cost, as a share of what the baseline alone would have.
    pub shadow_share: f64,
    /// How many of the newest ids take feedback.
    pub max_pending: usize,
    /// Under `paper`, the share of the meta scale's trails that evaporates at each task.
    pub rho: f64,
    /// Under `paper`, the weight of the trail in equation 2.
    pub alpha: f64,
    /// Under `paper`, the weight of the niche in equation 2.
    pub beta: f64,
    /// Under `paper`, a species' first trail in its niche.
    #[serde(alias = "initialTau")]
    pub initial_tau: f64,
    /// Under `paper`, every other first trail.
    #[serde(alias = "nonNicheTau")]
    pub non_niche_tau: f64,
    /// Under `paper`, the deposit for a quality of 1.
    #[serde(alias = "tauDeltaFactor")]
    pub tau_delta_factor: f64,
    /// Under `paper`, whether to leave out the app and agent scales.
    #[serde(alias = "metaOnly")]
    pub meta_only: bool,
}

impl Default for Routing {
    fn default() -> Self {
        Self {
            policy: PolicyName::Adaptive,
            cost_weight: None,
            cost_scale: None,
            within: None,
            mean_cost: None,
            mean_latency_ms: None,
            mechanisms: Mechanisms::default(),
            baseline: None,
            shadow: true,
            tolerance: 0.05,
            shadow_share: 0.1,
            max_pending: 100_000,
            rho: 0.1,
            alpha: 1.0,
            beta: 2.0,
            initial_tau: 0.3,
            non_niche_tau: 0.1,
            tau_delta_factor: 0.3,
            meta_only: false,
        }
    }
}

impl From<Goal> for Routing {
    fn from(goal: Goal) -> Self {
        let Goal { cost_weight, cost_scale, within, mean_cost, mean_latency_ms } = goal;
        Self { cost_weight, cost_scale, within, mean_cost, mean_latency_ms, ..Self::default() }
    }
}

impl Routing {
    /// The paper's rule, with the paper's settings.
    pub fn paper() -> Self {
        Self { policy: PolicyName::Paper, ..Self::default() }
    }

    /// The goal that the settings state.
    pub(crate) fn goal(&self) -> Goal {
        let Self { cost_weight, cost_scale, within, mean_cost, mean_latency_ms, .. } = *self;
        Goal { cost_weight, cost_scale, within, mean_cost, mean_latency_ms }
    }

    /// The name of a setting that is an amount of money, if one is set.
    pub(crate) fn money_goal(&self) -> Option<&'static str> {
        self.mean_cost.map(|_| "mean_cost").or(self.cost_scale.map(|_| "cost_scale"))
    }

    /// Refuses a setting that is out of range, and names it.
    pub(crate) fn validate(&self) -> Result<()> {
        self.goal().validate()?;
        let Self { tolerance, .. } = *self;
        ensure!(
            tolerance > 0.0 && tolerance < 1.0,
            InvalidConfig,
            "`tolerance` must be above 0 and below 1, not {tolerance}"
        );
        ensure!(self.max_pending > 0, InvalidConfig, "`max_pending` must be at least 1");
        within("shadow_share", self.shadow_share, 1.0)
            .and(within("rho", self.rho, 1.0))
            .and(within("initial_tau", self.initial_tau, MAX_TAU))
            .and(within("non_niche_tau", self.non_niche_tau, MAX_TAU))
            .and(reward(1.0, false, self.tau_delta_factor))
            .and(Exponents::new(self.alpha, self.beta))
            .map(drop)
            .map_err(|fault| error!(InvalidConfig, "{fault}"))
    }
}
