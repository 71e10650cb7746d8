//! Logistic regression with a prior on the weights and an offset for each group.

use alloc::{collections::BTreeMap, vec, vec::Vec};

/// The variance of the belief in each prior weight.
const WEIGHT_VARIANCE: f64 = 25.0;
/// The variance between the offsets of groups.
const OFFSET_VARIANCE: f64 = 0.5;
const ROUNDS: usize = 24;
/// Newton's method overshoots where outcomes are nearly certain, so its steps are shortened and capped.
const DAMPING: f64 = 0.8;
const LONGEST_STEP: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Trial<const N: usize> {
    pub signals: [f64; N],
    pub group: u32,
    pub right: bool,
}

pub(super) struct Fitted<const N: usize> {
    pub weights: [f64; N],
    pub offsets: BTreeMap<u32, f64>,
    /// Each trial's chance of being right, without its own pull on its group's offset.
    pub chances: Vec<f64>,
}

pub(super) fn chance(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

pub(super) fn log_odds<const N: usize>(signals: &[f64; N], weights: &[f64; N]) -> f64 {
    signals.iter().zip(weights).map(|(signal, weight)| signal * weight).sum()
}

/// The trials must be ordered by group.
pub(super) fn fit<const N: usize>(trials: &[Trial<N>], prior: [f64; N]) -> Fitted<N> {
    let groups: Vec<_> = trials.chunk_by(|one, next| one.group == next.group).collect();
    let (mut weights, mut offsets) = (prior, vec![0.0; groups.len()]);
    for _ in 0..ROUNDS {
        let mut slope: [f64; N] = core::array::from_fn(|at| (prior[at] - weights[at]) / WEIGHT_VARIANCE);
        let mut curve = [[0.0; N]; N];
        (0..N).for_each(|at| curve[at][at] = 1.0 / WEIGHT_VARIANCE);
        for (group, offset) in groups.iter().zip(&mut offsets) {
            let (own_slope, own_curve) = offset_derivatives(group, &weights, *offset);
            *offset += DAMPING * (own_slope / own_curve).clamp(-1.0, 1.0);
            for trial in *group {
                let (miss, spread) = trial.residual(&weights, *offset);
                for ((slope, row), signal) in slope.iter_mut().zip(&mut curve).zip(trial.signals) {
                    *slope += miss * signal;
                    row.iter_mut()
                        .zip(trial.signals)
                        .for_each(|(cell, other)| *cell += spread * signal * other);
                }
            }
        }
        let step = solve(curve, slope);
        let longest = step.iter().fold(LONGEST_STEP, |longest, part| longest.max(part.abs()));
        weights
            .iter_mut()
            .zip(step)
            .for_each(|(weight, part)| *weight += DAMPING * part * LONGEST_STEP / longest);
    }
    let chances = groups.iter().zip(&offsets).flat_map(|(group, &offset)| {
        let (_, curve) = offset_derivatives(group, &weights, offset);
        group.iter().map(move |trial| {
            let (miss, spread) = trial.residual(&weights, offset);
            chance(log_odds(&trial.signals, &weights) + offset - miss / (curve - spread))
        })
    });
    let chances = chances.collect();
    Fitted { weights, offsets: groups.iter().map(|group| group[0].group).zip(offsets).collect(), chances }
}

impl<const N: usize> Trial<N> {
    /// The outcome less its chance, and the outcome's variance.
    fn residual(&self, weights: &[f64; N], offset: f64) -> (f64, f64) {
        let chance = chance(log_odds(&self.signals, weights) + offset);
        (f64::from(u8::from(self.right)) - chance, chance * (1.0 - chance))
    }
}

fn offset_derivatives<const N: usize>(group: &[Trial<N>], weights: &[f64; N], offset: f64) -> (f64, f64) {
    let residuals = group.iter().map(|trial| trial.residual(weights, offset));
    let prior = (-offset / OFFSET_VARIANCE, 1.0 / OFFSET_VARIANCE);
    residuals.fold(prior, |(slope, curve), (miss, spread)| (slope + miss, curve + spread))
}

/// Gauss–Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut right: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        for row in (0..N).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = core::array::from_fn(|column| matrix[row][column] - factor * matrix[pivot][column]);
            right[row] -= factor * right[pivot];
        }
    }
    core::array::from_fn(|at| right[at] / matrix[at][at])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn weights_and_offsets_are_recovered_from_a_wrong_prior() {
        let mut rng = Rng::new(3);
        let trials = (0..4000).map(|at| {
            let (signal, group) = (rng.unit(), at / 400);
            let truth = -2.0 + 5.0 * signal - if group == 0 { 2.0 } else { 0.0 };
            Trial { signals: [1.0, signal], group, right: rng.unit() < chance(truth) }
        });
        let fitted = fit(&trials.collect::<Vec<_>>(), [6.0, -6.0]);
        assert!((fitted.weights[1] - 5.0).abs() < 0.4, "{:?}", fitted.weights);
        assert!((fitted.offsets[&1] - fitted.offsets[&0] - 2.0).abs() < 0.5, "{:?}", fitted.offsets);
    }
}
