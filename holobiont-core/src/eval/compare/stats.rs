//! 95% intervals that allow for which tasks were scored, which were learned from, and the seeds.

use alloc::vec::Vec;

use libm::{exp, sqrt};

use super::{FOLDS, Split};
use crate::competition::Interval;

/// The mean by which the first quality of each pair exceeds the second. It needs two pairs.
pub fn paired_gain(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Interval> {
    let by_task: Vec<f64> = pairs.into_iter().map(|(first, second)| first - second).collect();
    (by_task.len() >= 2).then(|| Series { by_task, by_seed: Vec::new(), learning: 0.0 }.interval([-1.0, 1.0]))
}

/// A figure of each task under each seed, of which only the two sets of means are kept.
pub(super) struct Series {
    pub by_task: Vec<f64>,
    pub by_seed: Vec<f64>,
    /// The variance of the mean that comes from which tasks were learned from.
    learning: f64,
}

impl Series {
    /// `values` has a row for each seed, with a value for each task.
    pub fn of(values: &[Vec<f64>]) -> Self {
        let (tasks, seeds) = (values[0].len(), values.len() as f64);
        Self {
            by_task: (0..tasks).map(|task| values.iter().map(|row| row[task]).sum::<f64>() / seeds).collect(),
            by_seed: values.iter().map(|row| row.iter().sum::<f64>() / tasks as f64).collect(),
            learning: 0.0,
        }
    }

    /// The same, where each fold was served by a fit to the other folds.
    ///
    /// Tasks that one fit served err together, by as much as that fit differs from the usual one. So the
    /// covariance between them is the variance between fits, which the jackknife scales up to that between samples.
    pub fn fitted(values: &[Vec<f64>], splits: &[Split]) -> Self {
        let series = Self::of(values);
        let (mut products, mut pairs) = (0.0, 0.0_f64);
        for (row, split) in values.iter().zip(splits) {
            for fold in (0..split.means.len()).map(|fold| split.fold(fold)) {
                let errors = || fold.iter().map(|&task| row[task] - series.by_task[task]);
                let sum: f64 = errors().sum();
                products += sum * sum - errors().map(|error| error * error).sum::<f64>();
                pairs += fold.len() as f64 * (fold.len() - 1) as f64;
            }
        }
        let seeds = values.len() as f64;
        let between_fits = (products / pairs.max(1.0)).max(0.0) * seeds / (seeds - 1.0);
        Self { learning: (FOLDS - 1) as f64 * between_fits, ..series }
    }

    /// This less `factor` × `other`, task by task and seed by seed.
    pub fn less(&self, factor: f64, other: &Self) -> Self {
        let less = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - factor * b).collect();
        Self {
            by_task: less(&self.by_task, &other.by_task),
            by_seed: less(&self.by_seed, &other.by_seed),
            learning: self.learning + factor * factor * other.learning,
        }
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
        let t = student(FOLDS * self.by_seed.len().max(1) - 1);
        sqrt(squared(&self.by_task, unseen) + of_seeds + t * t * self.learning)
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
