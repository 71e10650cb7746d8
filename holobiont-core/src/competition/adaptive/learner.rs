//! One lesson's way through the evidence.

use serde::{Deserialize, Serialize};

use super::Mechanisms;
use super::change::{ALARM, HAZARD, IDLE_HAZARD, SUSPICION, likelihood};
use super::evidence::{Belief, Cell, Mean, Row};
use super::forecast::{Forecast, forecast, send};
use super::math::{TINY, exp, ln, sqrt, square};
use super::prices::Prices;
use super::priors::{DIFFICULTY_SD, Priors};
use crate::competition::Goal;

/// The share of a type's evidence that evaporates at each of its lessons.
pub(super) const RHO: f32 = 1e-4;
/// After about this many decisions, feedback is no longer waited for.
const PATIENCE: f32 = 200.0;
/// No more feedback is due than the decisions made in this many of its delays.
const DELAYS: f32 = 2.0;
/// Priors are fitted at every lesson while there are few, and then at one in `REFIT_EVERY`.
const EARLY_LESSONS: f32 = 300.0;
const REFIT_EVERY: u64 = 24;
/// What an arm that has risen starts again with, and the most that a changed type keeps of another arm.
const FRESH_TRIALS: f32 = 4.0;

/// The state that does not grow with arms or types.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Learner {
    pub goal: Goal,
    pub mechanisms: Mechanisms,
    pub priors: Priors,
    pub prices: Prices,
    /// Counts decisions.
    pub tick: u64,
    /// Counts scored outcomes, up to where adding one is lost in rounding.
    pub lessons: f32,
    /// Counts lessons of any kind.
    pub updates: u64,
    /// How many single-call arms share the tasks to come, at least 2.
    pub rivals: f32,
    /// Recent decisions, and how many have been scored.
    traffic: [f32; 2],
    /// The most decisions that have lately been made between one and its feedback.
    delay: f32,
}

/// The storage that a tier lends for a lesson.
pub(super) struct Tables<'a> {
    pub arms: &'a mut [Belief],
    /// Row by row, with a cell for each arm.
    pub cells: &'a mut [Cell],
    /// The lesson's type, and its position.
    pub row: (&'a mut Row, usize),
    /// Left holding the forecasts from before the lesson.
    pub forecasts: &'a mut [Forecast],
}

impl Tables<'_> {
    fn span(&self) -> core::ops::Range<usize> {
        self.row.1 * self.arms.len()..(self.row.1 + 1) * self.arms.len()
    }

    fn cell(&mut self, arm: usize) -> &mut Cell {
        &mut self.cells[self.row.1 * self.arms.len() + arm]
    }

    fn column(&mut self, arm: usize) -> impl Iterator<Item = &mut Cell> {
        self.cells.iter_mut().skip(arm).step_by(self.arms.len())
    }
}

/// A lesson in numbers, all of them in range.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Observation {
    pub arm: usize,
    /// 0 if no policy made the decision.
    pub tick: u64,
    pub quality: Option<f32>,
    pub replaces: Option<f32>,
    pub cost: Option<f32>,
    pub latency: Option<f32>,
    /// What the task's neighbourhood was expected to add to the quality.
    pub offset: f32,
}

/// What the change test found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    Cost,
    Rise,
    Fall,
    FallOnType,
}

impl Learner {
    pub fn new(goal: Goal) -> Self {
        Self { goal, ..Self::default() }
    }

    /// Follows a change of mechanisms or arms.
    pub fn refresh(&mut self, arms: &mut [Belief]) {
        arms.iter_mut().for_each(|arm| arm.profile.kin.iter_mut().for_each(|kin| kin.effect = 0.0));
        let rivals = arms.iter().filter(|arm| !arm.profile.swarm && !arm.profile.resting);
        self.rivals = rivals.count().max(2) as f32;
        // On a copy, since the spreads move only with evidence.
        { self.priors }.fit_arms(arms, self.mechanisms.upward);
        for arm in arms.iter_mut().filter(|arm| arm.typical == 0.0 && self.lessons > 0.0) {
            arm.typical = arm.posterior().0;
        }
        self.prices.update(&self.goal, arms);
    }

    /// The share of decisions that get a quality.
    pub fn answered(&self) -> f32 {
        ((self.traffic[1] + 20.0) / (self.traffic[0] + 20.0)).min(1.0)
    }

    /// Notes that `chosen` was given a task, and returns the decision's tick.
    pub fn decided(&mut self, arms: &mut [Belief], chosen: usize) -> u64 {
        for arm in arms.iter_mut() {
            let fade = |count: f32| if count > 0.01 { count * (1.0 - 1.0 / PATIENCE) } else { 0.0 };
            [arm.waiting, arm.due] = [arm.waiting, arm.due].map(fade);
        }
        arms[chosen].waiting += 1.0;
        arms[chosen].due += 1.0;
        self.traffic = [0.999 * self.traffic[0] + 1.0, 0.999 * self.traffic[1]];
        self.tick = self.tick.saturating_add(1);
        self.tick
    }

    pub fn learn(&mut self, tables: &mut Tables<'_>, seen: &Observation) -> Option<Change> {
        let (span, played) = (tables.span(), seen.arm);
        forecast(&self.priors, tables.arms, &tables.cells[span.clone()], tables.forecasts);
        let unknown = tables.arms[played].trials < 4.0 && seen.quality.is_some()
            || tables.arms[played].cost.count == 0.0 && seen.cost.is_some();
        let stale = self.settle(tables.arms, seen);
        let mut change = seen.cost.filter(|_| !stale).and_then(|cost| self.learn_cost(tables, played, cost));
        if let Some(latency) = seen.latency {
            tables.arms[played].latency.add(latency);
        }
        if let Some(cost) = seen.cost.filter(|_| seen.tick > 0) {
            self.prices.book(&self.goal, tables.forecasts, played, cost, seen.latency);
        }
        if let Some(quality) = seen.quality.filter(|_| !stale) {
            match (seen.replaces, tables.cell(played)) {
                (None, _) => change = self.learn_quality(tables, seen, quality).or(change),
                (Some(old), cell) => {
                    cell.quality = (cell.quality + (quality - old) / cell.trials.max(1.0)).clamp(0.0, 1.0);
                    tables.arms[played].watch.corrected(quality - old);
                }
            }
            if self.mechanisms.downward {
                let row = (&mut *tables.row.0, &mut tables.cells[span]);
                send(&mut self.priors, tables.arms, row, tables.forecasts, played);
            } else {
                self.priors.affinity = self.priors.arms;
            }
        }
        self.updates = self.updates.wrapping_add(1);
        let early = self.lessons < EARLY_LESSONS && seen.quality.is_some();
        let due = early || self.updates.is_multiple_of(REFIT_EVERY);
        if due || unknown || change.is_some() {
            self.priors.fit_arms(tables.arms, self.mechanisms.upward);
        }
        if due || unknown || change.is_some() || self.goal.mean_cost.or(self.goal.mean_latency_ms).is_some() {
            self.prices.update(&self.goal, tables.arms);
        }
        change
    }

    /// Stops waiting for a decision, and tells whether it is of the arm as it was before a change.
    fn settle(&mut self, arms: &mut [Belief], seen: &Observation) -> bool {
        let arm = &mut arms[seen.arm];
        if seen.replaces.is_some() {
            return arm.watch.predates(seen.tick);
        }
        // Another process's clock may be behind for good, so only as many are dropped as were waiting.
        let stale = arm.watch.predates(seen.tick) && arm.watch.stale > 0.5;
        if seen.quality.is_some() && (1..=self.tick).contains(&seen.tick) {
            let age = (self.tick - seen.tick) as f32;
            let weight = if age == 0.0 { 1.0 } else { exp(-age / PATIENCE) };
            [arm.waiting, arm.due] = [arm.waiting, arm.due].map(|count| (count - weight).max(0.0));
            arm.watch.stale -= f32::from(stale);
            self.traffic[1] += 1.0;
            self.delay = age.max(0.9 * self.delay);
            let (due, most) = (arms.iter().map(|arm| arm.due).sum::<f32>(), DELAYS * self.delay);
            if due > most {
                arms.iter_mut().for_each(|arm| arm.due *= most / due);
            }
        }
        stale
    }

    fn learn_cost(&mut self, tables: &mut Tables<'_>, played: usize, cost: f32) -> Option<Change> {
        let (expected, on_type) = (tables.forecasts[played].cost, tables.cell(played).cost.count);
        let (arm, noise) = (&mut tables.arms[played], &mut self.priors.cost_noise);
        let mut changed = false;
        if self.mechanisms.change_detection && arm.cost.count >= 2.0 {
            let surprise = ln(((cost + 0.05 * expected + TINY) / (1.05 * expected + TINY)).min(1e6));
            let variance = noise.value * (1.0 + 1.0 / arm.cost.count) + 0.01 + 0.2 / (1.0 + square(on_type));
            noise.add(square(surprise).min(16.0 * variance) + 1e-6);
            // A cascade's or a vote's cost jumps with the number of calls.
            changed = !arm.profile.swarm && arm.watch.saw_cost((surprise / sqrt(variance)).clamp(-3.0, 3.0));
        }
        if changed {
            (arm.cost, arm.latency) = Default::default();
            tables.column(played).for_each(|cell| cell.cost = Mean::default());
        }
        tables.arms[played].cost.add(cost);
        tables.cell(played).cost.add(cost);
        changed.then_some(Change::Cost)
    }

    fn learn_quality(&mut self, tables: &mut Tables<'_>, seen: &Observation, quality: f32) -> Option<Change> {
        let expected = tables.forecasts[seen.arm];
        let doubt = expected.variance() + square(DIFFICULTY_SD) / (1.0 + 0.06 * tables.row.0.lessons);
        self.priors.saw(quality, expected.quality, doubt);
        (self.lessons, tables.row.0.lessons) = (self.lessons + 1.0, tables.row.0.lessons + 1.0);

        let (rho, hazard) = match self.mechanisms.evaporation {
            true => (RHO, IDLE_HAZARD / tables.arms.len() as f32),
            false => (0.0, 0.0),
        };
        let (span, recency) = (tables.span(), (4.0 / (self.lessons + 3.0)).max(0.005));
        let mut best = f32::MIN;
        for ((arm, cell), forecast) in
            tables.arms.iter_mut().zip(&mut tables.cells[span]).zip(&*tables.forecasts)
        {
            cell.evaporate(rho);
            arm.typical += recency * (forecast.quality - arm.typical);
            if !arm.profile.resting {
                arm.watch.risen += hazard;
                best = best.max(forecast.quality - self.prices.charge(arm, forecast));
            }
        }

        let sd = sqrt(self.priors.noise(expected.quality) + doubt);
        let z = ((quality - expected.quality - seen.offset) / sd).clamp(-2.5, 2.5);
        let behind = best - expected.quality + self.prices.charge(&tables.arms[seen.arm], &expected);
        let rise = (behind / sd + 0.3).clamp(0.3, 1.5);
        let change = self.test(tables, seen.arm, z, rise);
        if change == Some(Change::Rise) {
            tables.cell(seen.arm).add((expected.quality + rise * sd).clamp(0.0, 1.0), FRESH_TRIALS);
        }
        tables.cell(seen.arm).add(quality, 1.0);
        tables.arms[seen.arm].trials += 1.0;
        change
    }

    /// Runs the change tests, and forgets what they find to be out of date.
    fn test(&mut self, tables: &mut Tables<'_>, played: usize, z: f32, rise: f32) -> Option<Change> {
        let (watch, row) = (&mut tables.arms[played].watch, &mut *tables.row.0);
        watch.saw_quality(z, rise);
        row.fallen = (row.fallen + 0.1 * HAZARD) * likelihood(-1.0, z);
        let change = match () {
            () if watch.has_fallen() => Change::Fall,
            () if watch.risen > ALARM => Change::Rise,
            () if row.fallen > ALARM => Change::FallOnType,
            () => return None,
        };
        row.fallen = 0.0;
        if !self.mechanisms.change_detection {
            watch.restart(0, 0.0);
            return None;
        }
        if change == Change::FallOnType {
            watch.fallen = [0.0; 2];
            let span = tables.span();
            tables.cells[span].iter_mut().for_each(|cell| cell.trials = cell.trials.min(FRESH_TRIALS));
            tables.cell(played).trials = 0.0;
        } else {
            tables.column(played).for_each(|cell| *cell = Cell { cost: cell.cost, ..Cell::default() });
            if change == Change::Fall {
                tables.arms.iter_mut().for_each(|arm| arm.watch.risen += SUSPICION);
            }
            let arm = &mut tables.arms[played];
            (arm.received, arm.inherited, arm.trials) = Default::default();
            arm.watch.restart(self.tick, arm.waiting);
        }
        forecast(&self.priors, tables.arms, &tables.cells[tables.span()], tables.forecasts);
        Some(change)
    }
}
