//! The labels' scores, and the softmax over them.

use alloc::vec::Vec;

/// The stored value of a score of 1.
pub(super) const POINT: f32 = 256.0;
/// A score this far below the highest has no chance worth counting.
const HOPELESS: i16 = 7 * POINT as i16;
const LANES: usize = 16;

/// A score for each label, and [`i16::MIN`] up to a whole number of blocks.
pub(super) struct Scores(pub Vec<i16>);

impl Scores {
    pub fn highest(&self) -> i16 {
        highest(&self.0)
    }

    /// The softmax's denominator, as a peak and the sum of exp(score − peak), with one `extra` score.
    pub fn total(&self, extra: i16) -> (i16, f32) {
        let peak = self.highest().max(extra);
        let mut sums = [0.0; LANES];
        for (_, block) in self.blocks_above(peak.saturating_sub(HOPELESS)) {
            sums = core::array::from_fn(|lane| sums[lane] + odds(block[lane], peak));
        }
        (peak, odds(extra, peak) + sums.iter().sum::<f32>())
    }

    /// The labels that score more than `bar`, in order.
    pub fn above(&self, bar: i16) -> impl Iterator<Item = (u16, i16)> {
        let labels = self.blocks_above(bar).flat_map(|(first, block)| (first..).zip(*block));
        labels.filter(move |&(_, score)| score > bar)
    }

    /// Most labels are far behind, and a block of them is passed over in a few instructions.
    fn blocks_above(&self, bar: i16) -> impl Iterator<Item = (u16, &[i16; LANES])> {
        let blocks = (0..).step_by(LANES).zip(self.0.as_chunks::<LANES>().0);
        blocks.filter(move |(_, block)| highest(*block) > bar)
    }
}

fn highest(scores: &[i16]) -> i16 {
    scores.iter().fold(i16::MIN, |highest, &score| highest.max(score))
}

/// exp(score − peak) to within 0.5%: a cubic for its 32nd root, squared five times. Unlike `expf`, it vectorises.
pub(super) fn odds(score: i16, peak: i16) -> f32 {
    let behind = peak.saturating_sub(score).min(HOPELESS);
    let x = f32::from(behind) / (32.0 * POINT);
    let power = (0..5).fold(1.0 - x * (1.0 - x * (0.5 - x * (1.0 / 6.0))), |power, _| power * power);
    if behind < HOPELESS { power } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odds_follow_the_exponential() {
        for behind in 0..HOPELESS {
            let exact = libm::expf(-f32::from(behind) / POINT);
            assert!((odds(-behind, 0) / exact - 1.0).abs() < 0.005, "{behind}");
        }
        assert_eq!(odds(i16::MIN, i16::MAX), 0.0);
    }
}
