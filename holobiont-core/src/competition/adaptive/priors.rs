//! Empirical Bayes: what to expect of an arm, and how much arms, types and outcomes vary.

use serde::{Deserialize, Serialize};

use super::evidence::{Belief, Mean};
use super::math::{TINY, ln, square};

const BASE: f32 = 0.55;
const BASE_SD: f32 = 0.18;
/// The quality expected from multiplying the cost by e.
const COST_SLOPE: f32 = 0.025;
const COST_SLOPE_SD: f32 = 0.023;
/// The same for the number of parameters, within a family.
const SIZE_SLOPE: f32 = 0.07;
const ARM_SD: f32 = 0.145;
/// Arms are never taken to be so alike that an untried one is not worth a look.
const LEAST_ARM_SD: f32 = 0.09;
const AFFINITY_SD: f32 = 0.06;
pub(super) const DIFFICULTY_SD: f32 = 0.11;
/// How many well-measured arms, and cells, the starting spreads count as.
const ARM_SD_WEIGHT: f32 = 4.0;
const AFFINITY_SD_WEIGHT: f32 = 2.0;
/// How far the noise follows p(1 − p). In full, a few early failures would look too certain.
const BERNOULLI_SHARE: f32 = 0.35;
/// How far the variance between types does.
const BOUNDED_SHARE: f32 = 0.8;

/// The sums of a weighted moment estimate of a variance between true means: one step of Fisher scoring.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spread {
    pub excess: f64,
    pub weight: f64,
}

impl Spread {
    /// What a `gap` adds to the sums, if its variance is `variance`, of which `between` is the unknown.
    pub fn term(gap: f32, variance: f32, between: f32) -> [f32; 2] {
        let weight = square(1.0 / variance);
        [weight * (square(gap) - variance + between), weight]
    }

    pub fn replace(&mut self, last: &mut [f32; 2], terms: [f32; 2]) {
        self.excess += f64::from(terms[0]) - f64::from(last[0]);
        self.weight += f64::from(terms[1]) - f64::from(last[1]);
        *last = terms;
    }

    fn estimate(self, current: f32, prior_sd: f32, prior_count: f32) -> f32 {
        let prior_weight = prior_count / square(0.5 * (square(prior_sd) + current));
        (self.excess as f32 + prior_weight * square(prior_sd)) / (self.weight.max(0.0) as f32 + prior_weight)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Priors {
    /// The variance between arms.
    pub arms: f32,
    /// The variance of a middling arm's quality between types, their difficulty aside.
    pub affinity: f32,
    pub affinity_sums: Spread,
    /// Sums whose ratio is the noise, relative to that of a pass or fail.
    dispersion: [f32; 2],
    /// The variance of the logarithm of one cost.
    pub cost_noise: Mean,
}

impl Default for Priors {
    fn default() -> Self {
        Self {
            arms: square(ARM_SD),
            affinity: square(AFFINITY_SD),
            affinity_sums: Spread::default(),
            dispersion: [0.0; 2],
            cost_noise: Mean { count: 2.0, value: 0.25 },
        }
    }
}

/// 1 at a quality of a half, and falling as 4p(1 − p) does in this `share`.
fn taper(quality: f32, share: f32) -> f32 {
    1.0 - share * square(2.0 * quality.clamp(0.02, 0.98) - 1.0)
}

fn noise_shape(quality: f32) -> f32 {
    0.25 * taper(quality, BERNOULLI_SHARE)
}

impl Priors {
    /// The variance of one outcome whose mean is `quality`.
    pub fn noise(&self, quality: f32) -> f32 {
        ((self.dispersion[0] + 0.64) / (self.dispersion[1] + 0.8)).clamp(0.01, 1.0) * noise_shape(quality)
    }

    /// Learns the noise from how far an outcome fell from a `forecast` that had this `variance`.
    pub fn saw(&mut self, quality: f32, forecast: f32, variance: f32) {
        let noise = self.noise(forecast);
        let weight = square(noise / (noise + variance));
        let terms = [square(quality - forecast) - variance, noise_shape(forecast)];
        self.dispersion = [0, 1].map(|at| 0.999 * self.dispersion[at] + weight * terms[at]);
    }

    pub fn fit_affinity(&mut self) {
        let estimate = self.affinity_sums.estimate(self.affinity, AFFINITY_SD, AFFINITY_SD_WEIGHT);
        self.affinity += 0.3 * (estimate.clamp(0.0002, 0.1) - self.affinity);
    }

    /// Equation 4 for arms: gives each a prior from all the others, its cost, its size and, with `kinship`, its kin.
    pub fn fit_arms(&mut self, arms: &mut [Belief], kinship: bool) {
        let centre = guess_costs(arms);
        let line = Line::fit(arms, self.arms, centre);
        let mut spread = Spread::default();
        for arm in arms.iter_mut() {
            // Until the last step, `prior` is a variance and a mean.
            arm.prior = [self.arms, line.at(arm)];
            if let Some((mean, variance)) = arm.observed() {
                let [excess, weight] = Spread::term(mean - arm.prior[1], variance + self.arms, self.arms);
                spread.replace(&mut [0.0; 2], [excess + weight * line.variance, weight]);
            }
        }
        for kind in [0, 1].into_iter().filter(|_| kinship) {
            self.share_among_kin(arms, kind);
        }
        let singles = arms.iter().filter(|arm| !arm.profile.swarm && arm.trials > 0.0);
        let best_single = singles.map(|arm| arm.typical).fold(0.0, f32::max);
        for arm in arms {
            let [variance, mut mean] = arm.prior;
            mean += arm.profile.kin.iter().filter(|_| kinship).map(|kin| kin.effect).sum::<f32>();
            if arm.profile.cascade {
                mean = mean.max(best_single);
            }
            arm.prior = [1.0 / variance, mean / variance];
            let quality = arm.posterior().0;
            (arm.noise, arm.room) = (self.noise(quality), taper(quality, BOUNDED_SHARE));
        }
        let estimate = spread.estimate(self.arms, ARM_SD, ARM_SD_WEIGHT);
        self.arms += 0.5 * (estimate.clamp(square(LEAST_ARM_SD), 0.12) - self.arms);
    }

    fn share_among_kin(&self, arms: &mut [Belief], kind: usize) {
        let message = |arm: &Belief| {
            let (own, other) = (arm.profile.kin[kind], arm.profile.kin[1 - kind]);
            let Some((mean, variance)) = arm.observed() else { return [0.0; 2] };
            let weight = 1.0 / (variance + self.arms * (1.0 - own.share - other.share));
            [weight, weight * (mean - arm.prior[1] - other.effect)]
        };
        arms.iter_mut().for_each(|arm| arm.pool = [0.0; 2]);
        for at in 0..arms.len() {
            let kin = arms[at].profile.kin[kind];
            if kin.share > 0.0 {
                let (sent, pool) = (message(&arms[at]), &mut arms[kin.group].pool);
                *pool = [pool[0] + sent[0], pool[1] + sent[1]];
            }
        }
        for at in 0..arms.len() {
            let kin = arms[at].profile.kin[kind];
            if kin.share > 0.0 {
                let (own, pool, shared) = (message(&arms[at]), arms[kin.group].pool, self.arms * kin.share);
                let variance = shared / (1.0 + shared * (pool[0] - own[0]).max(0.0));
                arms[at].profile.kin[kind].effect = variance * (pool[1] - own[1]);
                arms[at].prior[0] += variance - shared;
            }
        }
    }
}

/// Sets every arm's `cost_guess`, and returns the mean logarithm of the costs that are known or hinted.
fn guess_costs(arms: &mut [Belief]) -> f32 {
    let (mut reported, mut per_hint, mut logarithm) = (Mean::default(), Mean::default(), Mean::default());
    for (cost, hint) in arms.iter().filter_map(|arm| Some((arm.cost.get()?, arm.profile.cost_hint))) {
        reported.add(cost);
        hint.filter(|&hint| hint > TINY).into_iter().for_each(|hint| per_hint.add(cost / hint));
    }
    for arm in arms {
        let hinted = arm.profile.cost_hint.map(|hint| (hint * per_hint.get().unwrap_or(1.0)).min(1e15));
        arm.cost_guess = hinted.unwrap_or(reported.value);
        log_cost(arm).filter(|_| !arm.profile.swarm).into_iter().for_each(|cost| logarithm.add(cost));
    }
    logarithm.value
}

fn log_cost(arm: &Belief) -> Option<f32> {
    let known = arm.cost.count > 0.0 || arm.profile.cost_hint.is_some();
    Some(arm.expected_cost()).filter(|&cost| known && cost > TINY).map(ln)
}

/// The Bayesian regression of arms' qualities on the logarithm of their costs.
struct Line {
    centre: f32,
    base: f32,
    slope: f32,
    /// Of `base`.
    variance: f32,
}

impl Line {
    fn fit(arms: &[Belief], between: f32, centre: f32) -> Self {
        let (mut w, mut wxx) = (1.0 / square(BASE_SD), 1.0 / square(COST_SLOPE_SD));
        let (mut wx, mut wy, mut wxy) = (0.0, w * BASE, wxx * COST_SLOPE);
        for (arm, (y, variance)) in arms.iter().filter_map(|arm| Some((arm, arm.observed()?))) {
            let (weight, x) = (1.0 / (variance + between), Self::dearness(arm, centre));
            let y = y - SIZE_SLOPE * arm.profile.size;
            (w, wx, wxx) = (w + weight, wx + weight * x, wxx + weight * x * x);
            (wy, wxy) = (wy + weight * y, wxy + weight * x * y);
        }
        let determinant = w * wxx - wx * wx;
        let (base, slope) = ((wy * wxx - wx * wxy) / determinant, (w * wxy - wx * wy) / determinant);
        Self { centre, base, slope, variance: 1.0 / w }
    }

    fn dearness(arm: &Belief, centre: f32) -> f32 {
        log_cost(arm).map_or(0.0, |cost| (cost - centre).clamp(-4.0, 4.0))
    }

    fn at(&self, arm: &Belief) -> f32 {
        self.base + self.slope * Self::dearness(arm, self.centre) + SIZE_SLOPE * arm.profile.size
    }
}
