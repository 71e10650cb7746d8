//! Baselines that keep a count and a sum for each arm.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use libm::{log, sqrt};

use super::Replay;
use super::player::{Player, Turn};
use super::world::Payoff;
use crate::{Result, Rng};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    EpsilonGreedy,
    Ucb1,
    Thompson { kept: f64 },
    StrongestTrail,
    Roulette,
}

/// Under the paper's rules, `sum` is the trail.
#[derive(Clone, Copy)]
struct Entry {
    count: f64,
    sum: f64,
}

pub(super) struct Tabular<'a> {
    replay: &'a Replay<'a>,
    rule: Rule,
    by_type: bool,
    tables: Vec<Vec<Entry>>,
    /// The tasks whose arm was drawn from equally strong trails.
    tied: BTreeSet<usize>,
}

impl<'a> Tabular<'a> {
    pub fn new(replay: &'a Replay<'a>, rule: Rule, by_type: bool) -> Self {
        let sum = if matches!(rule, Rule::StrongestTrail | Rule::Roulette) { 0.1 } else { 0.0 };
        let table = vec![Entry { count: 0.0, sum }; replay.data.arms.len()];
        let tables = vec![table; if by_type { replay.data.types.len() } else { 1 }];
        Self { replay, rule, by_type, tables, tied: BTreeSet::new() }
    }

    fn table_of(&self, task: usize) -> usize {
        if self.by_type { self.replay.data.tasks[task].task_type } else { 0 }
    }
}

impl Player for Tabular<'_> {
    fn choose(&mut self, turn: &Turn<'_>, rng: &mut Rng) -> Result<usize> {
        let table = &self.tables[self.table_of(turn.task)];
        let optimistic = |arm: usize, spread: f64| match table[arm] {
            Entry { count: 0.0, .. } => f64::INFINITY,
            Entry { count, sum } => sum / count + sqrt(spread / count),
        };
        Ok(match self.rule {
            Rule::EpsilonGreedy if turn.arms().all(|arm| table[arm].count > 0.0) && rng.unit() < 0.1 => {
                turn.best(rng, |_, _| 0.0)
            }
            Rule::EpsilonGreedy => turn.best(rng, |arm, _| optimistic(arm, 0.0)),
            Rule::Ucb1 => {
                let spread = 2.0 * log(table.iter().map(|entry| entry.count).sum::<f64>().max(1.0));
                turn.best(rng, |arm, _| optimistic(arm, spread))
            }
            Rule::Thompson { .. } => turn.best(rng, |arm, rng| {
                let Entry { count, sum } = table[arm];
                gamma(1.0 + sum, rng) / gamma(1.0 + (count - sum).max(0.0), rng)
            }),
            Rule::StrongestTrail => {
                let best = turn.best(rng, |arm, _| table[arm].sum);
                if turn.arms().any(|arm| arm != best && table[arm].sum == table[best].sum) {
                    self.tied.insert(turn.task);
                }
                best
            }
            // The first of exponential clocks to ring is drawn in proportion to its rate.
            Rule::Roulette => {
                turn.best(rng, |arm, rng| table[arm].sum / (f64::EPSILON - log(1.0 - rng.unit())))
            }
        })
    }

    fn learn(&mut self, task: usize, arm: usize, payoff: Payoff) -> Result<()> {
        let (kept, gain) = match self.rule {
            Rule::StrongestTrail | Rule::Roulette => {
                (0.9, payoff.reward.clamp(0.0, 1.0) * if self.tied.remove(&task) { 0.15 } else { 0.3 })
            }
            Rule::Thompson { kept } => (kept, self.replay.unit_reward(payoff)),
            _ => (1.0, self.replay.unit_reward(payoff)),
        };
        let table = self.table_of(task);
        let table = &mut self.tables[table];
        for entry in table.iter_mut() {
            *entry = Entry { count: entry.count * kept, sum: entry.sum * kept };
        }
        table[arm] = Entry { count: table[arm].count + 1.0, sum: table[arm].sum + gain };
        Ok(())
    }
}

/// A draw from Gamma(`shape` ≥ 1), by Marsaglia and Tsang's method. A ratio of two ranks as a Beta draw does.
fn gamma(shape: f64, rng: &mut Rng) -> f64 {
    let d = shape - 1.0 / 3.0;
    loop {
        let (x, y) = (2.0 * rng.unit() - 1.0, 2.0 * rng.unit() - 1.0);
        let radius = x * x + y * y;
        if radius >= 1.0 || radius == 0.0 {
            continue;
        }
        let normal = x * sqrt(-2.0 * log(radius) / radius);
        let (root, square) = (1.0 + normal / sqrt(9.0 * d), normal * normal);
        let (v, u) = (root * root * root, rng.unit());
        let squeezed = u < 1.0 - 0.0331 * square * square;
        if v > 0.0 && (squeezed || log(u) < 0.5 * square + d * (1.0 - v + log(v))) {
            return d * v;
        }
    }
}
