//! What one contender got on each task.

use alloc::vec;
use alloc::vec::Vec;

use super::Split;
use super::common::Common;
use super::fixed::Means;
use super::stats::Series;
use crate::Result;
use crate::competition::Interval;
use crate::eval::{Policy, Replay};

pub(super) struct Track {
    pub quality: Series,
    pub cost: Series,
    /// The mean for a task.
    pub tokens: f64,
    /// The share of the tasks that went to each arm.
    pub shares: Vec<f64>,
}

impl Track {
    /// Sends each fold to the arm that `choose` picks from the other folds' means.
    pub fn held_out(common: &Common, splits: &[Split], choose: &dyn Fn(&Means) -> usize) -> Self {
        let draft = Draft::mixing(common, splits, |_, means| [(choose(means), 1.0)]);
        draft.finish(|values| Series::fitted(values, splits))
    }

    /// The best fixed mix of arms that spends what this did, seed by seed.
    pub fn at_equal_cost(&self, common: &Common, splits: &[Split]) -> Self {
        // It varies between seeds because this does, which the pairing cancels. That is no variance of a fit.
        Draft::mixing(common, splits, |seed, means| means.best_mix(self.cost.by_seed[seed]))
            .finish(Series::of)
    }

    pub fn cold(common: &Common, replay: &Replay<'_>, policy: Policy, splits: &[Split]) -> Result<Self> {
        let mut track = Draft::new(common, splits);
        for (seed, split) in splits.iter().enumerate() {
            replay.cold(policy, &split.order, seed as u64, &mut |task, arm| {
                track.add(common, seed, task, arm, 1.0)
            })?;
        }
        Ok(track.finish(Series::of))
    }

    pub fn warm(common: &Common, replay: &Replay<'_>, splits: &[Split]) -> Result<Self> {
        let mut track = Draft::new(common, splits);
        for (seed, split) in splits.iter().enumerate() {
            for fold in 0..split.means.len() {
                let (known, stream) = (split.outside(fold), (seed * super::FOLDS + fold) as u64);
                replay.warm(&known, split.fold(fold), stream, &mut |task, arm| {
                    track.add(common, seed, task, arm, 1.0)
                })?;
            }
        }
        Ok(track.finish(|values| Series::fitted(values, splits)))
    }

    /// Whether the two made the same choices.
    fn is_like(&self, other: &Self) -> bool {
        self.shares == other.shares && self.quality.by_task == other.quality.by_task
    }

    pub fn quality(&self) -> Interval {
        self.quality.interval([0.0, 1.0])
    }

    /// The share of tasks that it can be expected to leave without a score.
    pub fn unscored(&self, common: &Common) -> f64 {
        self.shares.iter().zip(&common.unscored).map(|(share, rate)| share * rate).sum()
    }

    pub fn gain_over(&self, other: &Self) -> Interval {
        self.reward_over(other, 0.0)
    }

    /// The paired difference in quality − `price` × cost. Two that made the same choices differ by nothing.
    pub fn reward_over(&self, other: &Self, price: f64) -> Interval {
        if self.is_like(other) {
            return Interval::default();
        }
        let extra_cost = self.cost.less(1.0, &other.cost);
        let paid = price * extra_cost.mean();
        self.quality.less(1.0, &other.quality).less(price, &extra_cost).interval([-1.0 - paid, 1.0 - paid])
    }

    /// The share of `other`'s cost that it saves. `None` if that is free.
    pub fn saving_over(&self, other: &Self) -> Option<Interval> {
        let Interval { estimate, low, high } = self.cost.ratio(&other.cost)?;
        if self.is_like(other) {
            return Some(Interval::default());
        }
        Some(Interval { estimate: 1.0 - estimate, low: 1.0 - high, high: 1.0 - low })
    }
}

/// A track as it is played. Quality and cost are by seed, then by task.
struct Draft {
    quality: Vec<Vec<f64>>,
    cost: Vec<Vec<f64>>,
    tokens: f64,
    turns: Vec<f64>,
}

impl Draft {
    fn new(common: &Common, splits: &[Split]) -> Self {
        let zeros = vec![vec![0.0; common.data.tasks.len()]; splits.len()];
        Self { quality: zeros.clone(), cost: zeros, tokens: 0.0, turns: vec![0.0; common.data.arms.len()] }
    }

    /// Sends each fold to the arms that `mix` picks, given the seed and the other folds' means.
    fn mixing<const N: usize>(
        common: &Common,
        splits: &[Split],
        mix: impl Fn(usize, &Means) -> [(usize, f64); N],
    ) -> Self {
        let mut draft = Self::new(common, splits);
        for (seed, split) in splits.iter().enumerate() {
            for (fold, means) in split.means.iter().enumerate() {
                for (arm, share) in mix(seed, means) {
                    split.fold(fold).iter().for_each(|&task| draft.add(common, seed, task, arm, share));
                }
            }
        }
        draft
    }

    fn add(&mut self, common: &Common, seed: usize, task: usize, arm: usize, share: f64) {
        let outcome = common.outcome(task, arm);
        self.quality[seed][task] += share * outcome.quality;
        self.cost[seed][task] += share * outcome.cost.unwrap_or(0.0);
        self.tokens += share * outcome.tokens.unwrap_or(0.0);
        self.turns[arm] += share;
    }

    fn finish(self, series: impl Fn(&[Vec<f64>]) -> Series) -> Track {
        let all = self.quality.len() as f64 * self.quality[0].len() as f64;
        Track {
            quality: series(&self.quality),
            cost: series(&self.cost),
            tokens: self.tokens / all,
            shares: self.turns.iter().map(|turns| turns / all).collect(),
        }
    }
}
