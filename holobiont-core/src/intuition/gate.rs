//! Decides how much evidence is enough to answer alone.
//!
//! Every lesson is first a test: the network guesses, and the gate notes the evidence and whether the
//! guess agreed with the label. To those tests it fits
//!
//! P(agree) = reliability × σ(slope × level + offset),
//!
//! where the level is the square root of the evidence. Disagreement that fades as the evidence grows is
//! the network's; disagreement that stays is the teacher's. The threshold is the lowest level above which
//! recent traffic would be answered with the requested precision, after a margin for what is not yet known.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

const BINS: usize = 64;
const BIN_WIDTH: f64 = 0.1;
/// Roughly how many tests, and how many texts, are remembered.
const TEST_MEMORY: f64 = 800.0;
const TRAFFIC_MEMORY: f64 = 1000.0;

/// The share of the disagreement that seems to be the teacher's that is charged to the network all the same.
const BLAME: f64 = 0.12;
/// The weight of errors that sure guesses made beyond what the curve expects.
const HEED: f64 = 0.75;

const REFIT_EVERY: u64 = 8;
/// A teacher is never thought worse than this. Beyond it, disagreement shuts the gate.
const LEAST_RELIABILITY: f64 = 0.75;
/// The log-likelihood by which a fallible teacher must explain the tests better than a perfect one.
const DOUBT: f64 = 3.0;

/// How a guess compared with the label that followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    Agreed,
    Disagreed,
    /// The text belongs to no label that was known, which cannot be put down to the teacher.
    Foreign,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Bin {
    traffic: f64,
    agreed: f64,
    disagreed: f64,
    foreign: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Curve {
    slope: f64,
    offset: f64,
    reliability: f64,
}

impl Curve {
    const PRIOR: Self = Self { slope: 2.5, offset: -3.0, reliability: 1.0 };
    /// The precisions of the prior's slope and offset.
    const FIRMNESS: [f64; 2] = [1.0, 0.5];

    fn right(&self, level: f64) -> f64 {
        (1.0 / (1.0 + libm::exp(-self.slope * level - self.offset))).clamp(1e-12, 1.0 - 1e-12)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Gate {
    bins: Vec<Bin>,
    curve: Curve,
    /// The least level that is sure. None while the gate is shut.
    threshold: Option<f64>,
    /// The texts seen, tested or not.
    seen: u64,
}

impl Default for Gate {
    fn default() -> Self {
        Self { bins: alloc::vec![Bin::default(); BINS], curve: Curve::PRIOR, threshold: None, seen: 0 }
    }
}

fn level(evidence: f32) -> f64 {
    libm::sqrt(evidence.into())
}

fn middle(bin: usize) -> f64 {
    (bin as f64 + 0.5) * BIN_WIDTH
}

impl Gate {
    /// The estimated probability that a guess with this evidence is right.
    pub fn confidence(&self, evidence: f32) -> f64 {
        self.curve.right(level(evidence))
    }

    pub fn is_sure(&self, evidence: f32) -> bool {
        self.threshold.is_some_and(|threshold| level(evidence) >= threshold)
    }

    /// The least confidence that is sure.
    pub fn threshold(&self) -> Option<f64> {
        self.threshold.map(|level| self.curve.right(level))
    }

    pub fn reliability(&self) -> f64 {
        self.curve.reliability
    }

    pub fn note(&mut self, evidence: f32, test: Option<Test>, precision: f64) {
        let fading = if test.is_some() { 1.0 - 1.0 / TEST_MEMORY } else { 1.0 };
        for bin in &mut self.bins {
            bin.traffic *= 1.0 - 1.0 / TRAFFIC_MEMORY;
            [&mut bin.agreed, &mut bin.disagreed, &mut bin.foreign]
                .into_iter()
                .for_each(|count| *count *= fading);
        }
        let bin = &mut self.bins[((level(evidence) / BIN_WIDTH) as usize).min(BINS - 1)];
        bin.traffic += 1.0;
        match test {
            Some(Test::Agreed) => bin.agreed += 1.0,
            Some(Test::Disagreed) => bin.disagreed += 1.0,
            Some(Test::Foreign) => bin.foreign += 1.0,
            None => {}
        }
        self.seen = self.seen.wrapping_add(1);
        if self.seen.is_multiple_of(REFIT_EVERY) {
            self.calibrate(precision);
        }
    }

    pub fn calibrate(&mut self, precision: f64) {
        let (mut curve, mut best) = self.fit(Curve::PRIOR);
        let perfect = (curve, best);
        let mut trial = curve;
        best += DOUBT;
        while trial.reliability > LEAST_RELIABILITY {
            let likelihood;
            (trial, likelihood) = self.fit(Curve { reliability: trial.reliability - 1.0 / 64.0, ..trial });
            if likelihood > best {
                (curve, best) = (trial, likelihood);
            } else if likelihood < perfect.1 {
                break;
            }
        }
        self.curve = curve;
        self.threshold = self.lowest_safe_level(1.0 - precision);
    }

    /// Fisher scoring of the slope and offset from `curve`. Also gives the log-posterior.
    fn fit(&self, mut curve: Curve) -> (Curve, f64) {
        let mut posterior = 0.0;
        for _ in 0..20 {
            let [firm_slope, firm_offset] = Curve::FIRMNESS;
            let away = [curve.slope - Curve::PRIOR.slope, curve.offset - Curve::PRIOR.offset];
            let mut gradient = [-firm_slope * away[0], -firm_offset * away[1]];
            let mut information = [firm_slope, 0.0, firm_offset];
            posterior = (gradient[0] * away[0] + gradient[1] * away[1]) / 2.0;
            for (at, bin) in self.bins.iter().enumerate().filter(|(_, bin)| bin.traffic > 0.0) {
                let (x, right) = (middle(at), curve.right(middle(at)));
                let agree = curve.reliability * right;
                let blame = (1.0 - right) / (1.0 - agree);
                let pull = bin.agreed * (1.0 - right) - bin.disagreed * agree * blame - bin.foreign * right;
                let weight = (bin.agreed + bin.disagreed + bin.foreign) * agree * (1.0 - right) * blame;
                gradient = [gradient[0] + pull * x, gradient[1] + pull];
                information =
                    [information[0] + weight * x * x, information[1] + weight * x, information[2] + weight];
                posterior += bin.agreed * libm::log(agree)
                    + bin.disagreed * libm::log(1.0 - agree)
                    + bin.foreign * libm::log(1.0 - right);
            }
            let [xx, x, one] = information;
            let determinant = xx * one - x * x;
            let step = [one * gradient[0] - x * gradient[1], xx * gradient[1] - x * gradient[0]];
            let size = step[0].abs().max(step[1].abs()) / determinant;
            if size < 0.01 {
                break;
            }
            curve.slope = (curve.slope + step[0] / determinant / size.max(1.0)).max(0.1);
            curve.offset += step[1] / determinant / size.max(1.0);
        }
        (curve, posterior)
    }

    fn lowest_safe_level(&self, allowed: f64) -> Option<f64> {
        let tests: f64 = self.bins.iter().map(|bin| bin.agreed + bin.disagreed + bin.foreign).sum();
        // Standard errors of safety: more in a short stream, where luck has had no time to even out.
        let caution = (30.0 / libm::sqrt(self.seen as f64)).clamp(0.3, 1.2);
        let (mut found, mut expected) = (0.0, 0.0);
        let (mut traffic, mut errors, mut tested, mut lowest) = (0.0, 0.0, 0.0, None);
        for (at, bin) in self.bins.iter().enumerate().rev().filter(|(_, bin)| bin.traffic > 0.0) {
            let wrong = 1.0 - self.curve.right(middle(at));
            if wrong > 0.5 {
                break;
            }
            traffic += bin.traffic;
            errors += bin.traffic * (wrong + BLAME * (1.0 - self.curve.reliability));
            tested += bin.agreed + bin.disagreed + bin.foreign;
            let count = bin.agreed + bin.disagreed + bin.foreign;
            found += bin.disagreed + bin.foreign;
            expected += count * (1.0 - self.curve.reliability * (1.0 - wrong));
            // The curve is fitted mostly to unsure guesses. If the tests up here belie it, they count.
            let rate = errors / traffic + HEED * (found - expected).max(0.0) / (tested + 1.0 / allowed);
            let support = tested + 0.25 * (tests - tested);
            if rate + caution * libm::sqrt(allowed * (1.0 - allowed) / support) <= allowed
                && tests * allowed >= 1.0
            {
                lowest = Some(at as f64 * BIN_WIDTH);
            }
        }
        lowest
    }

    /// Whether a gate that was just read is one that this code could have written.
    pub fn is_sound(&self) -> bool {
        let counts = self.bins.iter().flat_map(|bin| [bin.traffic, bin.agreed, bin.disagreed, bin.foreign]);
        let Curve { slope, offset, reliability } = self.curve;
        self.bins.len() == BINS
            && counts.into_iter().all(|count| (0.0..1e6).contains(&count))
            && (0.0..1e3).contains(&slope)
            && offset.abs() < 1e3
            && (0.5..=1.0).contains(&reliability)
    }
}
