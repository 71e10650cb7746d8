//! What someone without a router would choose, from each arm's means.

use alloc::vec;
use alloc::vec::Vec;

use super::common::Common;

/// Sums of the same costs in another order differ by less than this share.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy)]
struct Point {
    quality: f64,
    cost: f64,
}

/// Each arm's mean quality on some tasks, with its mean cost on all, so that a mix costs what it is meant to.
pub(super) struct Means {
    arms: Vec<Point>,
    /// The arms that no mix of others beats, from the cheapest to the strongest.
    frontier: Vec<usize>,
}

impl Means {
    pub fn of(common: &Common, tasks: impl IntoIterator<Item = usize>) -> Self {
        let (mut sums, mut count) = (vec![0.0; common.costs.len()], 0.0);
        for task in tasks {
            count += 1.0;
            common.data.tasks[task].outcomes.iter().for_each(|(arm, outcome)| sums[*arm] += outcome.quality);
        }
        let point = |(sum, &cost): (f64, &f64)| Point { quality: sum / count, cost };
        let arms: Vec<Point> = sums.into_iter().zip(&common.costs).map(point).collect();
        Self { frontier: upper_hull(&arms), arms }
    }

    /// Of equally good arms, the cheapest.
    pub fn strongest(&self) -> usize {
        self.frontier[self.frontier.len() - 1]
    }

    pub fn cheapest_within(&self, loss: f64) -> usize {
        let floor = self.arms[self.strongest()].quality - loss;
        let good = by_cost(&self.arms).into_iter().find(|&arm| self.arms[arm].quality >= floor);
        good.unwrap_or(self.strongest())
    }

    pub fn most_rewarding(&self, price: f64) -> usize {
        let reward = |arm: usize| self.arms[arm].quality - price * self.arms[arm].cost;
        let best = self.frontier.iter().copied().rev().max_by(|&a, &b| reward(a).total_cmp(&reward(b)));
        best.unwrap_or(self.strongest())
    }

    /// The two arms and their shares that give the most quality for a mean cost of at most `budget`.
    pub fn best_mix(&self, budget: f64) -> [(usize, f64); 2] {
        let cost = |arm: usize| self.arms[arm].cost;
        let affordable = self.frontier.partition_point(|&arm| cost(arm) <= budget * (1.0 + ROUNDING));
        let cheap = self.frontier[affordable.saturating_sub(1)];
        let dear = self.frontier.get(affordable).copied().unwrap_or(cheap);
        let share = if dear == cheap || budget <= cost(cheap) * (1.0 + ROUNDING) {
            0.0
        } else {
            (budget - cost(cheap)) / (cost(dear) - cost(cheap))
        };
        [(cheap, 1.0 - share), (dear, share)]
    }
}

fn by_cost(arms: &[Point]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..arms.len()).collect();
    crate::order::sort_by(&mut order, |&a, &b| {
        arms[a].cost.total_cmp(&arms[b].cost).then(arms[b].quality.total_cmp(&arms[a].quality))
    });
    order
}

fn upper_hull(arms: &[Point]) -> Vec<usize> {
    let slope =
        |from: usize, to: usize| (arms[to].quality - arms[from].quality) / (arms[to].cost - arms[from].cost);
    let mut hull: Vec<usize> = Vec::new();
    for arm in by_cost(arms) {
        if hull.last().is_some_and(|&last| arms[arm].quality <= arms[last].quality) {
            continue;
        }
        while let [.., before, last] = hull[..]
            && slope(before, last) <= slope(last, arm)
        {
            hull.pop();
        }
        hull.push(arm);
    }
    hull
}
