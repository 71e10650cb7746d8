use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Estimate, Mechanisms};
use crate::competition::policy::{Contest, Policy};
use crate::competition::{Arm, Candidate, Goal, Learned, Lesson, Reason, Ticket, Trails, Why};
use crate::error::ensure;
use crate::trace::Trace;
use crate::{Result, Text};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Tally {
    scored: f64,
    quality: f64,
    priced: f64,
    cost: f64,
}

/// Optimism over each type's means, shrunk to the arm's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Adaptive {
    goal: Goal,
    mechanisms: Mechanisms,
    tick: u64,
    arms: Vec<Tally>,
    types: BTreeMap<Text, Vec<Tally>>,
}

impl Adaptive {
    pub fn new(goal: &Goal) -> Self {
        Self { goal: *goal, ..Self::default() }
    }

    pub fn set_goal(&mut self, goal: &Goal) {
        self.goal = *goal;
    }

    pub fn set_mechanisms(&mut self, mechanisms: Mechanisms) {
        self.mechanisms = mechanisms;
    }

    pub fn price(&self) -> f64 {
        let dearest = self.arms.iter().map(|arm| arm.cost / arm.priced.max(1.0)).fold(1e-12, f64::max);
        self.goal.cost_weight.unwrap_or(0.1) / self.goal.cost_scale.unwrap_or(dearest)
    }

    pub fn estimates(&self, ticket: &Ticket) -> Vec<Estimate> {
        let row = self.types.get(&ticket.task_type);
        let estimate = |(at, arm): (usize, &Tally)| {
            let cell = row.map_or_else(Tally::default, |row| row[at]);
            let weight = (arm.scored - cell.scored).min(20.0) + 2.0;
            let prior = (arm.quality - cell.quality + 1.0) / (arm.scored - cell.scored + 2.0);
            Estimate {
                quality: (prior * weight + cell.quality) / (weight + cell.scored),
                sd: 0.5 / libm::sqrt(weight + cell.scored),
                cost: arm.cost / arm.priced.max(1.0),
                priced: arm.priced > 0.0,
                latency_ms: 0.0,
                trials: cell.scored,
                total_trials: arm.scored,
            }
        };
        self.arms.iter().enumerate().map(estimate).collect()
    }
}

impl Policy for Adaptive {
    fn arm_added(&mut self, _: &[Arm]) {
        self.types.values_mut().chain([&mut self.arms]).for_each(|row| row.push(Tally::default()));
    }

    fn arm_removed(&mut self, position: usize, _: &[Arm]) {
        for row in self.types.values_mut().chain([&mut self.arms]) {
            row.remove(position);
        }
    }

    fn choose(&mut self, contest: Contest<'_>, ticket: &mut Ticket) -> (usize, Why) {
        self.tick += 1;
        ticket.tick = self.tick;
        let (price, optimism) = (self.price(), if contest.explore { 1.5 } else { 0.0 });
        let estimates = self.estimates(ticket);
        let score =
            |at: usize| estimates[at].quality + optimism * estimates[at].sd - price * estimates[at].cost;
        let eligible = (0..self.arms.len()).filter(|&at| contest.query.eligible.is_none_or(|mask| mask[at]));
        let best = eligible.rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(0);
        let (Estimate { quality, sd, cost, trials, .. }, arm) = (estimates[best], &contest.arms[best].name);
        let candidate =
            Candidate { arm: arm.clone(), score: score(best), quality, uncertainty: sd, cost, trials };
        ticket.arm = arm.clone();
        let candidates = alloc::vec![candidate];
        (best, Why { chosen: arm.clone(), reason: Reason::Best, probability: 1.0, candidates })
    }

    fn learn(&mut self, arms: &[Arm], position: usize, lesson: &Lesson, _: &mut Trace) -> Learned {
        let row = self.types.entry(lesson.ticket.task_type.clone());
        let row = row.or_insert_with(|| alloc::vec![Tally::default(); arms.len()]);
        for tally in [&mut row[position], &mut self.arms[position]] {
            if let Some(quality) = lesson.quality {
                tally.scored += f64::from(lesson.replaces.is_none());
                tally.quality += quality - lesson.replaces.unwrap_or(0.0);
            }
            if let Some(cost) = lesson.cost {
                tally.priced += 1.0;
                tally.cost += cost;
            }
        }
        Learned::default()
    }

    fn trails(&self, _: &[Arm]) -> Trails {
        Trails::default()
    }

    fn validate(&self, arms: &[Arm]) -> Result<()> {
        let fits = self.types.values().chain([&self.arms]).all(|row| row.len() == arms.len());
        ensure!(fits, DamagedState, "the policy's trails do not fit its arms");
        Ok(())
    }
}
