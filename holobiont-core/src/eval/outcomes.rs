//! The table of what each arm did on each task.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::Text;
use crate::competition::Recorded;

/// What one arm did on one task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// In `0..=1`.
    pub quality: f64,
    /// What it cost, if that was recorded.
    pub cost: Option<f64>,
    /// Its input and output tokens, if they were recorded.
    pub tokens: Option<f64>,
    /// The answer, if that was recorded.
    pub answer: Option<Text>,
}

/// A task with what was recorded of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// Its id, or else its line.
    pub id: String,
    /// Its position in [`Outcomes::types`].
    pub task_type: usize,
    /// Empty if it was not kept.
    pub text: Text,
    /// The host's embedding of the text.
    pub embedding: Option<Vec<f32>>,
    /// Each arm that ran it, by its position in [`Outcomes::arms`], in that order.
    pub outcomes: Vec<(usize, Outcome)>,
    /// The arms that ran it and got no score, as when a call or a check failed.
    pub unscored: Vec<usize>,
}

impl Task {
    /// What `arm` did, if it ran.
    pub fn outcome(&self, arm: usize) -> Option<&Outcome> {
        let at = self.outcomes.binary_search_by_key(&arm, |(arm, _)| *arm).ok()?;
        Some(&self.outcomes[at].1)
    }
}

/// Recorded outcomes of arms on tasks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcomes {
    /// The arms' names, in order of first appearance.
    pub arms: Vec<Text>,
    /// The task types, in order of first appearance.
    pub types: Vec<Text>,
    /// In the file's order.
    pub tasks: Vec<Task>,
}

impl Outcomes {
    /// Every outcome, in the form that a warm start takes.
    pub fn recorded(&self) -> Vec<Recorded> {
        self.tasks.iter().flat_map(|task| self.recorded_of(task)).collect()
    }

    pub(super) fn recorded_of(&self, task: &Task) -> impl Iterator<Item = Recorded> {
        task.outcomes.iter().map(|(arm, outcome)| Recorded {
            task_type: self.types[task.task_type].clone(),
            text: task.text.clone(),
            arm: self.arms[*arm].clone(),
            quality: outcome.quality,
            cost: outcome.cost,
        })
    }

    /// Each arm's mean cost, if any cost of it was recorded.
    pub fn mean_costs(&self) -> Vec<Option<f64>> {
        let mut sums = vec![(0.0, 0.0); self.arms.len()];
        for (arm, outcome) in self.tasks.iter().flat_map(|task| &task.outcomes) {
            if let Some(cost) = outcome.cost {
                sums[*arm] = (sums[*arm].0 + cost, sums[*arm].1 + 1.0);
            }
        }
        sums.into_iter().map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect()
    }
}
