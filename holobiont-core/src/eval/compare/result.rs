//! What a comparison gives.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::competition::Interval;

/// Policies and fixed arms on the same tasks, and which to use. `Display` gives it as a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Evaluation {
    /// The tasks on which every compared arm has a score. All figures are means over these.
    pub tasks: usize,
    /// The other tasks.
    pub left_out: usize,
    /// How many orders of the tasks were averaged.
    pub seeds: u64,
    /// The contender that gains and savings are measured against.
    pub baseline: Text,
    /// The mean quality that may be lost to save money.
    pub tolerance: f64,
    /// The cost weight, if that was the goal.
    pub cost_weight: Option<f64>,
    /// Whether costs are tokens.
    pub by_tokens: bool,
    /// How much was recorded of each arm.
    pub coverage: Vec<Coverage>,
    /// The held-out choices of one arm, the warm policy, the cold ones, then each arm.
    pub contenders: Vec<Contender>,
    /// What to do.
    pub recommendation: Recommendation,
}

/// How much was recorded of one arm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Coverage {
    /// Its name.
    pub arm: Text,
    /// The tasks on which it has a score.
    pub scored: usize,
    /// Those that it ran and got no score on.
    pub unscored: usize,
    /// Whether it took part.
    pub compared: bool,
}

/// How a contender picks its arms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ContenderKind {
    /// One arm, chosen on other tasks: `best_fixed` for its quality, `best_value` for the goal.
    HeldOut,
    /// The default policy, after a warm start from other tasks.
    Warm,
    /// A policy that starts with no knowledge, and pays for its exploring.
    Cold,
    /// The arm of that name.
    Arm,
}

/// One way to serve the tasks. Its intervals are paired, task by task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contender {
    /// A policy's or an arm's.
    pub name: Text,
    /// How it picks its arms.
    pub kind: ContenderKind,
    /// The mean quality.
    pub quality: Interval,
    /// The mean cost of a task.
    pub cost: f64,
    /// The mean tokens of a task, if all were recorded.
    pub tokens: Option<f64>,
    /// The share of tasks that its arms left without a score.
    pub unscored: f64,
    /// Its quality less the baseline's.
    pub gain: Interval,
    /// The share of the baseline's cost that it saves, if that has one.
    pub saving: Option<Interval>,
    /// Its quality less that of the best fixed arm, or random mix of two, that costs as much.
    pub at_equal_cost: Option<Interval>,
    /// The share of tasks that it gave to each arm.
    pub shares: BTreeMap<Text, f64>,
}

/// What to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    /// Route with the default policy, warm-started from these outcomes.
    Route,
    /// Send every task to one arm.
    OneArm,
    /// Record more tasks, and change nothing until then.
    TooFewTasks,
}

/// What to do, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Recommendation {
    /// For programs.
    pub advice: Advice,
    /// The one arm to use, for good or until more is known. None if the advice is to route.
    pub arm: Option<Text>,
    /// About how many tasks in all would settle it, if there are too few and that can be told.
    pub tasks_needed: Option<u64>,
    /// For people.
    pub text: String,
}
