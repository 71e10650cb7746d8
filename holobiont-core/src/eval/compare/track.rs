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

#[derive(PartialEq)]
pub(super) struct Track {
    pub quality: Series,
    pub cost: Series,
    /// The mean for a task.
    pub tokens: f64,
    /// The share of the tasks that went to each arm.
    pub shares: Vec<f64>,
}

impl Track {
    /// Sends each fold to the arms that `mix` picks, given the seed and the other folds' means.
    pub fn mixing<const N: usize>(
        common: &Common,
        splits: &[Split],
        mix: impl Fn(usize, &Means) -> [(usize, f64); N],
    ) -> Self {
        let mut track = Self::empty(common, splits);
        for (seed, split) in splits.iter().enumerate() {
            for (fold, means) in split.means.iter().enumerate() {
                for (arm, share) in mix(seed, means) {
                    split.fold(fold).iter().for_each(|&task| track.add(common, seed, task, arm, share));
                }
            }
        }
        track.settled()
    }

    pub fn cold(common: &Common, replay: &Replay<'_>, policy: Policy, splits: &[Split]) -> Result<Self> {
        let mut track = Self::empty(common, splits);
        for (seed, split) in splits.iter().enumerate() {
            replay.cold(policy, &split.order, seed as u64, &mut |task, arm| {
                track.add(common, seed, task, arm, 1.0)
            })?;
        }
        Ok(track.settled())
    }

    pub fn warm(common: &Common, replay: &Replay<'_>, splits: &[Split]) -> Result<Self> {
        let mut track = Self::empty(common, splits);
        for (seed, split) in splits.iter().enumerate() {
            for fold in 0..split.means.len() {
                let (known, stream) = (split.outside(fold), (seed * super::FOLDS + fold) as u64);
                replay.warm(&known, split.fold(fold), stream, &mut |task, arm| {
                    track.add(common, seed, task, arm, 1.0)
                })?;
            }
        }
        Ok(track.settled())
    }

    fn empty(common: &Common, splits: &[Split]) -> Self {
        let series = || Series::zero(common.data.tasks.len(), splits.len());
        Self { quality: series(), cost: series(), tokens: 0.0, shares: vec![0.0; common.data.arms.len()] }
    }

    fn add(&mut self, common: &Common, seed: usize, task: usize, arm: usize, share: f64) {
        let outcome = common.outcome(task, arm);
        self.quality.add(task, seed, share * outcome.quality);
        self.cost.add(task, seed, share * outcome.cost.unwrap_or(0.0));
        self.tokens += share * outcome.tokens.unwrap_or(0.0);
        self.shares[arm] += share;
    }

    fn settled(mut self) -> Self {
        let turns = self.quality.by_task.len() as f64 * self.quality.by_seed.len() as f64;
        self.quality.settle();
        self.cost.settle();
        self.tokens /= turns;
        self.shares.iter_mut().for_each(|count| *count /= turns);
        self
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
        if self == other {
            return Interval::default();
        }
        let extra_cost = self.cost.less(1.0, &other.cost);
        let paid = price * extra_cost.mean();
        self.quality.less(1.0, &other.quality).less(price, &extra_cost).interval([-1.0 - paid, 1.0 - paid])
    }

    /// The share of `other`'s cost that it saves. `None` if that is free.
    pub fn saving_over(&self, other: &Self) -> Option<Interval> {
        let Interval { estimate, low, high } = self.cost.ratio(&other.cost)?;
        Some(Interval { estimate: 1.0 - estimate, low: 1.0 - high, high: 1.0 - low })
    }
}
