//! LinUCB: a ridge regression for each arm on a constant, the type and hashed words.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::Replay;
use super::player::{Player, Turn};
use super::world::Payoff;
use crate::eval::Task;
use crate::{Code, Error, Result, Rng};

const BUCKETS: usize = 32;
const WORDS: usize = 32;
/// The most numbers in all arms' matrices: 400 MB.
const MAX_ENTRIES: usize = 50_000_000;

/// A task's features that are not zero: the constant, the type, then the words.
pub(super) type Features = Vec<(usize, f64)>;

pub(super) fn features(task: &Task, types: usize) -> Features {
    let text = task.text.to_lowercase();
    let mut words = Vec::new();
    for word in text.split(|letter: char| !letter.is_ascii_alphanumeric()) {
        if words.len() < WORDS && !word.is_empty() && !words.contains(&word) {
            words.push(word);
        }
    }
    let mut buckets = [0.0; BUCKETS];
    for word in &words {
        let hash = crate::crc::hash(word.as_bytes());
        let sign = if hash >> 31 == 1 { 1.0 } else { -1.0 };
        buckets[hash as usize % BUCKETS] += sign / libm::sqrt(words.len() as f64);
    }
    let words = (1 + types..).zip(buckets).filter(|&(_, value)| value != 0.0);
    [(0, 1.0), (1 + task.task_type, 1.0)].into_iter().chain(words).collect()
}

#[derive(Clone)]
struct Ridge {
    inverse: Vec<f64>,
    weights: Vec<f64>,
}

pub(super) struct LinUcb<'a> {
    replay: &'a Replay<'a>,
    alpha: f64,
    reads_text: bool,
    width: usize,
    arms: Vec<Ridge>,
}

impl<'a> LinUcb<'a> {
    pub fn new(replay: &'a Replay<'a>, alpha: f64, reads_text: bool) -> Result<Self> {
        let (types, arms) = (replay.data.types.len(), replay.data.arms.len());
        let reads_text = reads_text && replay.data.tasks.iter().any(|task| !task.text.is_empty());
        let width = 1 + types + if reads_text { BUCKETS } else { 0 };
        if width.saturating_mul(width).saturating_mul(arms) > MAX_ENTRIES {
            let message =
                format!("{types} types and {arms} arms are too many for LinUCB: name other policies");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let inverse = (0..width * width).map(|at| f64::from(at % (width + 1) == 0)).collect();
        let arms = vec![Ridge { inverse, weights: vec![0.0; width] }; arms];
        Ok(Self { replay, alpha, reads_text, width, arms })
    }

    fn features(&self, task: usize) -> &'a [(usize, f64)] {
        let all = &self.replay.features()[task];
        if self.reads_text { all } else { &all[..2] }
    }
}

fn dot(features: &[(usize, f64)], dense: &[f64]) -> f64 {
    features.iter().map(|&(at, value)| value * dense[at]).sum()
}

impl Player for LinUcb<'_> {
    fn choose(&mut self, turn: &Turn<'_>, rng: &mut Rng) -> Result<usize> {
        let features = self.features(turn.task);
        Ok(turn.best(rng, |arm, _| {
            let Ridge { inverse, weights } = &self.arms[arm];
            // The matrix is symmetric, so half of it is enough.
            let term = |(before, &(at, value)): (usize, &(usize, f64))| {
                let row = &inverse[at * self.width..];
                value * (2.0 * dot(&features[..before], row) + value * row[at])
            };
            let variance: f64 = features.iter().enumerate().map(term).sum();
            dot(features, weights) + self.alpha * libm::sqrt(variance.max(0.0))
        }))
    }

    fn learn(&mut self, task: usize, arm: usize, payoff: Payoff) -> Result<()> {
        let features = self.features(task);
        let Ridge { inverse, weights } = &mut self.arms[arm];
        let gain: Vec<f64> = inverse.chunks(self.width).map(|row| dot(features, row)).collect();
        let scale = 1.0 / (1.0 + dot(features, &gain));
        let error = self.replay.unit_reward(payoff) - dot(features, weights);
        for ((row, weight), own) in inverse.chunks_mut(self.width).zip(weights).zip(&gain) {
            let step = own * scale;
            *weight += step * error;
            row.iter_mut().zip(&gain).for_each(|(entry, other)| *entry -= step * other);
        }
        Ok(())
    }
}
