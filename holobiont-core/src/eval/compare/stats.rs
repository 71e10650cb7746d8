//! 95% intervals that allow for which tasks were drawn, and for the seeds.

use alloc::vec;
use alloc::vec::Vec;

use libm::{exp, sqrt};

use crate::competition::Interval;

/// The mean by which the first quality of each pair exceeds the second. It needs two pairs.
pub fn paired_gain(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Interval> {
    let by_task: Vec<f64> = pairs.into_iter().map(|(first, second)| first - second).collect();
    (by_task.len() >= 2).then(|| Series { by_task, by_seed: Vec::new() }.interval([-1.0, 1.0]))
}

/// A figure of each task under each seed, of which only the two sets of means are kept.
#[derive(PartialEq)]
pub(super) struct Series {
    pub by_task: Vec<f64>,
    pub by_seed: Vec<f64>,
}

impl Series {
    pub fn zero(tasks: usize, seeds: usize) -> Self {
        Self { by_task: vec![0.0; tasks], by_seed: vec![0.0; seeds] }
    }

    pub fn add(&mut self, task: usize, seed: usize, value: f64) {
        self.by_task[task] += value;
        self.by_seed[seed] += value;
    }

    /// Turns the sums that were added into means.
    pub fn settle(&mut self) {
        let (tasks, seeds) = (self.by_task.len() as f64, self.by_seed.len() as f64);
        self.by_task.iter_mut().for_each(|sum| *sum /= seeds);
        self.by_seed.iter_mut().for_each(|sum| *sum /= tasks);
    }

    /// This less `factor` × `other`, task by task and seed by seed.
    pub fn less(&self, factor: f64, other: &Self) -> Self {
        let less = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - factor * b).collect();
        Self { by_task: less(&self.by_task, &other.by_task), by_seed: less(&self.by_seed, &other.by_seed) }
    }

    pub fn mean(&self) -> f64 {
        self.by_task.iter().sum::<f64>() / self.by_task.len() as f64
    }

    /// Half the width of the mean's interval. The `unseen` values count as tasks, for the spread alone.
    fn margin(&self, unseen: &[f64]) -> f64 {
        let mean = self.mean();
        let squared = |values: &[f64], extra: &[f64]| {
            let squares: f64 = values.iter().chain(extra).map(|value| (value - mean) * (value - mean)).sum();
            let (count, t) = (values.len() as f64, student(values.len() - 1));
            t * t * squares / (count - 1.0) / count
        };
        let of_seeds = if self.by_seed.len() > 1 { squared(&self.by_seed, &[]) } else { 0.0 };
        sqrt(squared(&self.by_task, unseen) + of_seeds)
    }

    /// The mean of values that lie between `bounds`.
    ///
    /// Twenty tasks on which two arms never differ do not show that they never will. So the spread counts
    /// one more task at each bound, as Bonett and Price's interval for paired proportions does.
    pub fn interval(&self, bounds: [f64; 2]) -> Interval {
        let (estimate, margin) = (self.mean(), self.margin(&bounds));
        Interval {
            estimate,
            low: (estimate - margin).max(bounds[0].min(estimate)),
            high: (estimate + margin).min(bounds[1].max(estimate)),
        }
    }

    /// The ratio of the two means, by the delta method on its logarithm. `None` if `other`'s is zero.
    pub fn ratio(&self, other: &Self) -> Option<Interval> {
        let mean = self.mean();
        let estimate = (other.mean() > 0.0).then(|| mean / other.mean())?;
        let margin = if mean > 0.0 { self.less(estimate, other).margin(&[]) / mean } else { 0.0 };
        let factor = exp(margin.min(20.0));
        Some(Interval { estimate, low: estimate / factor, high: estimate * factor })
    }
}

/// The 97.5th percentile of Student's t. From 4 degrees of freedom on, its expansion is within 0.5%.
fn student(degrees: usize) -> f64 {
    let inverse = 1.0 / degrees as f64;
    match degrees {
        1 => 12.706,
        2 => 4.303,
        3 => 3.182,
        _ => 1.959_964 + inverse * (2.372_27 + inverse * (2.822_50 + inverse * 2.555_85)),
    }
}
