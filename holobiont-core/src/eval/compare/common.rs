//! The part of the outcomes on which a comparison is paired: tasks that every arm has a score on.

use alloc::vec;
use alloc::vec::Vec;

use super::{CompareSettings, Coverage};
use crate::error::{ensure, unknown};
use crate::eval::{Outcome, Outcomes, Task};
use crate::{Result, Text};

pub(super) struct Common {
    /// Every task has every arm's outcome, at the arm's position and with a cost.
    pub data: Outcomes,
    pub baseline: Option<usize>,
    /// For each arm of `data`, the share of the tasks that it ran on which it got no score.
    pub unscored: Vec<f64>,
    /// For each arm of `data`, its mean cost.
    pub costs: Vec<f64>,
    /// Of every recorded arm.
    pub coverage: Vec<Coverage>,
    pub has_costs: bool,
    pub has_tokens: bool,
}

impl Common {
    pub fn of(recorded: &Outcomes, settings: &CompareSettings) -> Result<Self> {
        let mut coverage = coverage(recorded);
        let named = settings.baseline.as_deref().map(|name| position(&recorded.arms, name, "`baseline`"));
        let named = named.transpose()?;
        let mut kept: Vec<usize> = match &settings.arms {
            Some(names) => {
                names.iter().map(|name| position(&recorded.arms, name, "`arms`")).collect::<Result<_>>()?
            }
            // An arm that was barely recorded would take most tasks away from all the others.
            None => {
                let most = coverage.iter().map(|arm| arm.scored).max().unwrap_or(0);
                (0..coverage.len()).filter(|&arm| 2 * coverage[arm].scored >= most).collect()
            }
        };
        kept.extend(named);
        kept.sort_unstable();
        kept.dedup();
        kept.iter().for_each(|&arm| coverage[arm].compared = true);
        ensure!(
            kept.len() >= 2,
            InvalidValue,
            "a comparison needs two arms that were scored on most of the same tasks, and there is {}",
            if kept.is_empty() { "none" } else { "one" }
        );

        let complete = |task: &Task| {
            let outcomes = kept.iter().enumerate().map(|(at, &arm)| {
                let Outcome { quality, cost, tokens, .. } = *task.outcome(arm)?;
                let cost = if settings.by_tokens { tokens } else { cost };
                Some((at, Outcome { quality, cost, tokens, answer: None }))
            });
            let (task_type, text, embedding) = (task.task_type, task.text.clone(), task.embedding.clone());
            Some(Task {
                task_type,
                text,
                embedding,
                outcomes: outcomes.collect::<Option<_>>()?,
                ..Task::default()
            })
        };
        let mut data = Outcomes {
            arms: kept.iter().map(|&arm| recorded.arms[arm].clone()).collect(),
            types: recorded.types.clone(),
            tasks: recorded.tasks.iter().filter_map(complete).collect(),
        };
        ensure!(
            data.tasks.len() >= 2,
            InvalidValue,
            "a comparison needs at least 2 tasks on which all {} arms have a score, and has {}: rows of one task \
             need the same `id`, and `arms` can name fewer arms",
            kept.len(),
            data.tasks.len()
        );
        let has_costs = fill_costs(&mut data, settings)?;
        let share = |arm: &Coverage| arm.unscored as f64 / (arm.scored + arm.unscored) as f64;
        Ok(Self {
            baseline: named.and_then(|arm| kept.binary_search(&arm).ok()),
            unscored: kept.iter().map(|&arm| share(&coverage[arm])).collect(),
            has_tokens: data.tasks.iter().flat_map(|task| &task.outcomes).all(|its| its.1.tokens.is_some()),
            costs: data.mean_costs().into_iter().flatten().collect(),
            data,
            coverage,
            has_costs,
        })
    }

    pub fn outcome(&self, task: usize, arm: usize) -> &Outcome {
        &self.data.tasks[task].outcomes[arm].1
    }
}

fn coverage(recorded: &Outcomes) -> Vec<Coverage> {
    let mut counts = vec![(0, 0); recorded.arms.len()];
    for task in &recorded.tasks {
        task.outcomes.iter().for_each(|&(arm, _)| counts[arm].0 += 1);
        task.unscored.iter().for_each(|&arm| counts[arm].1 += 1);
    }
    let line = |(arm, (scored, unscored)): (&Text, _)| Coverage {
        arm: arm.clone(),
        scored,
        unscored,
        compared: false,
    };
    recorded.arms.iter().zip(counts).map(line).collect()
}

fn position(arms: &[Text], name: &str, setting: &str) -> Result<usize> {
    let found = arms.iter().position(|arm| arm.to_lowercase() == name.trim().to_lowercase());
    found.ok_or_else(|| unknown("arm", name, arms.iter().map(|arm| &**arm)).at(setting))
}

/// Gives an outcome with no cost its arm's mean. Tells whether costs are known.
fn fill_costs(data: &mut Outcomes, settings: &CompareSettings) -> Result<bool> {
    let usual = data.mean_costs();
    let are_needed =
        settings.by_tokens || usual.iter().any(Option::is_some) || settings.cost_weight > Some(0.0);
    let what = if settings.by_tokens { "tokens" } else { "cost (0 if it is free)" };
    for (arm, cost) in data.arms.iter().zip(&usual) {
        ensure!(cost.is_some() || !are_needed, InvalidValue, "{arm:?} has no recorded {what}");
    }
    for (arm, outcome) in data.tasks.iter_mut().flat_map(|task| &mut task.outcomes) {
        outcome.cost = outcome.cost.or(usual[*arm]).or(Some(0.0));
    }
    Ok(usual.iter().any(|cost| *cost > Some(0.0)))
}
