//! The outcomes that a replay serves, before and after its scenario's change.

use alloc::vec;
use alloc::vec::Vec;

use crate::eval::Outcomes;

named! {
    /// What happens during a pass over the tasks.
    Scenario, "scenario" {
        /// Every task once.
        Full = "full",
        /// Half way, the best and the worst arm exchange quality and cost.
        Drift = "drift",
        /// The first 200 tasks.
        Short = "short",
        /// Half way, the worst arm starts to do as well as the better of the best two on each task.
        Improve = "improve",
        /// The exchange of `drift`, on a share of tasks that grows from none to all.
        Slow = "slow",
        /// Feedback comes 100 tasks late.
        Delayed = "delayed",
        /// One task in ten gets feedback.
        Sparse = "sparse",
    }
}

/// One arm's outcome on one task.
#[derive(Clone, Copy, Debug)]
pub(in crate::eval) struct Payoff {
    pub quality: f64,
    pub cost: f64,
    pub reward: f64,
}

/// Every arm's outcome on every task, with the rankings that hindsight gives.
#[derive(Clone)]
pub(super) struct World {
    tasks: Vec<Vec<(usize, Payoff)>>,
    /// The arms by mean reward, best first.
    ranking: Vec<usize>,
    /// For each task, its type's best arm.
    pub reference: Vec<usize>,
    /// For each task, the best arm of the whole file.
    pub best_single: Vec<usize>,
}

impl World {
    /// `price` is the reward that one unit of cost takes away. A missing cost counts as its arm's mean.
    pub fn recorded(data: &Outcomes, price: f64) -> Self {
        let usual = data.mean_costs();
        let tasks = data.tasks.iter().map(|task| {
            let payoffs = task.outcomes.iter().map(|(arm, outcome)| {
                let (quality, cost) = (outcome.quality, outcome.cost.or(usual[*arm]).unwrap_or(0.0));
                (*arm, Payoff { quality, cost, reward: quality - price * cost })
            });
            payoffs.collect()
        });
        Self::ranked(data, tasks.collect())
    }

    /// The world after `scenario`'s change, if it has one.
    pub fn changed(&self, data: &Outcomes, scenario: Scenario) -> Option<Self> {
        let (&[best, second, ..], &[.., worst]) = (&self.ranking[..], &self.ranking[..]) else { return None };
        let exchanged = |(arm, payoff): (usize, Payoff)| match arm {
            _ if arm == best => (worst, payoff),
            _ if arm == worst => (best, payoff),
            _ => (arm, payoff),
        };
        let improved = |task: usize, (arm, old): (usize, Payoff)| {
            let rivals = [best, second].into_iter().filter_map(|rival| self.payoff(task, rival));
            let quality = rivals.map(|rival| rival.quality).reduce(f64::max).filter(|_| arm == worst);
            let quality = quality.unwrap_or(old.quality);
            (arm, Payoff { quality, reward: old.reward + quality - old.quality, ..old })
        };
        let change: &dyn Fn(usize, (usize, Payoff)) -> (usize, Payoff) = match scenario {
            Scenario::Drift | Scenario::Slow => &|_, entry| exchanged(entry),
            Scenario::Improve => &improved,
            _ => return None,
        };
        let task = |task| self.payoffs(task).iter().map(|&entry| change(task, entry)).collect();
        Some(Self::ranked(data, (0..self.tasks.len()).map(task).collect()))
    }

    fn ranked(data: &Outcomes, tasks: Vec<Vec<(usize, Payoff)>>) -> Self {
        let mut by_type = vec![Vec::new(); data.types.len()];
        (0..tasks.len()).for_each(|task| by_type[data.tasks[task].task_type].push(task));
        let means = |members: &[usize]| {
            let mut sums = vec![(0.0, 0.0_f64); data.arms.len()];
            for &(arm, payoff) in members.iter().flat_map(|&task| &tasks[task]) {
                sums[arm] = (sums[arm].0 + payoff.reward, sums[arm].1 + 1.0);
            }
            sums.into_iter().map(|(sum, count)| sum / count.max(1.0)).collect::<Vec<f64>>()
        };
        let best = |task: usize, means: &[f64]| {
            let arms = tasks[task].iter().map(|&(arm, _)| arm);
            arms.rev().max_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or(0)
        };
        let mut reference = vec![0; tasks.len()];
        for members in &by_type {
            let means = means(members);
            members.iter().for_each(|&task| reference[task] = best(task, &means));
        }
        let overall = means(&by_type.concat());
        let best_single = (0..tasks.len()).map(|task| best(task, &overall)).collect();
        let mut ranking: Vec<usize> = (0..data.arms.len()).collect();
        crate::order::sort_by(&mut ranking, |&a, &b| overall[b].total_cmp(&overall[a]));
        Self { tasks, ranking, reference, best_single }
    }

    pub fn payoffs(&self, task: usize) -> &[(usize, Payoff)] {
        &self.tasks[task]
    }

    pub fn payoff(&self, task: usize, arm: usize) -> Option<Payoff> {
        self.tasks[task].iter().find(|entry| entry.0 == arm).map(|entry| entry.1)
    }
}

/// The order in which `seed` serves `count` tasks: Fisher–Yates from the end, driven by SplitMix64.
pub fn shuffled(count: usize, seed: u64) -> Vec<usize> {
    let (mut order, mut state): (Vec<usize>, u64) = ((0..count).collect(), seed);
    for last in (1..count).rev() {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        order.swap(last, ((bits ^ (bits >> 31)) % (last as u64 + 1)) as usize);
    }
    order
}
