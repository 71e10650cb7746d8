//! Cascades and votes learn whom to ask, and when to stop.

mod steps;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

pub use self::steps::{Plan, Rung};
use super::{Arm, Estimate, Goal, Lesson, Shape, Ticket};
use crate::{Rng, Text};

/// What a plan has to work with.
pub(super) struct Brief {
    /// The models that may be asked, each with what the policy expects of one call to it.
    pub singles: Vec<(Text, Estimate)>,
    /// Present if the task has a check.
    pub pass_mark: Option<f64>,
    pub goal: Goal,
    /// The quality that the goal gives up to save a unit of cost.
    pub price: f64,
    pub explore: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Planner {}

impl Planner {
    pub fn plan(&self, arm: &Arm, brief: &Brief, _: &mut Ticket, _: &mut Rng) -> Plan {
        if let Shape::Vote(most) = arm.shape {
            let model = arm.models.last().unwrap_or(&arm.name);
            return Plan { models: alloc::vec![model.clone(); most.into()], quorum: 2, ..Plan::default() };
        }
        let _ = (brief.goal, brief.price, brief.explore);
        let mut singles = brief.singles.clone();
        singles.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        let models = singles.into_iter().map(|(model, _)| model).collect();
        Plan { models, quorum: 2, pass_mark: brief.pass_mark, trust: Vec::new() }
    }

    pub fn learn(&mut self, _: &[Arm], _: usize, _: &Lesson) {}

    pub fn keep_only(&mut self, _: &[Arm]) {}
}
