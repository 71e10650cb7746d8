//! The direct path from inputs to labels, and its contrastive rule.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::cue::{self, Cue, round};
use super::lessons::{Layer, Lesson, Lessons, Source};
use super::odds::{POINT, Scores, odds};
use super::synapses::{BLOCK, Synapses, UNIT};
use crate::text::{self, Class};
use crate::{Rng, Text};

/// The stored value of an activity of 1.
const FULL: f32 = 65536.0 * POINT / UNIT;
const RATE: f32 = 4.0;
/// The lead over every rival at which a lesson stops changing weights.
const MARGIN: i16 = 10 * POINT as i16;
/// The score of "none of these", a rival that is always there, so that even a lone label is learned.
const NOTHING: i16 = -5 * POINT as i16;
/// Smaller errors change no weight, which keeps the rows sparse.
const LEAST_ERROR: f32 = 0.05;
/// Stored lessons rehearsed after each new one. This is what prevents forgetting.
const REHEARSALS: usize = 48;
/// The share of its features that a lesson keeps in rehearsal, so that no single one is relied on.
const KEPT: f32 = 0.4;
/// The share of another lesson's features that is mixed in, so that stray words mislead less.
const STRAY: f32 = 0.04;
/// The share of rehearsals that leave out the embedding, so that a text without one is still known.
const TEXT_ONLY: f64 = 0.15;
const EMBEDDING_KEPT: f32 = 0.6;
/// The length of an embedding's activities, where a text's have 1.
const EMBEDDING_GAIN: f32 = 1.3;

/// One layer's share of every weight.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Weights {
    /// From input neurons to labels.
    pub text: Synapses,
    /// From the numbers of an embedding to labels.
    pub embedding: Synapses,
    /// Between memory neurons.
    pub lateral: Synapses,
}

impl Weights {
    pub fn parts(&self) -> [&Synapses; 3] {
        [&self.text, &self.embedding, &self.lateral]
    }
}

/// The neurons that are on, with their activities.
#[derive(Default)]
struct Pattern {
    text: Vec<(u32, i16)>,
    embedding: Vec<(u32, i16)>,
}

/// What the direct path makes of a cue.
#[derive(Clone, Copy)]
pub(super) struct Opinion {
    pub label: u16,
    /// Grows with the label's score, its lead over all rivals and the share of the cue that is known.
    pub evidence: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub labels: Vec<Text>,
    pub lessons: Lessons,
    /// By [`Layer`]. A synapse's weight is the sum of the three.
    pub layers: [Weights; 3],
    pub rng: Rng,
}

impl Network {
    pub fn new(rng: Rng) -> Self {
        Self { labels: Vec::new(), lessons: Lessons::default(), layers: Default::default(), rng }
    }

    pub fn bytes(&self) -> usize {
        let weights: usize = self.layers.iter().flat_map(Weights::parts).map(Synapses::bytes).sum();
        weights + self.lessons.bytes() + self.labels.iter().map(|label| 64 + label.len()).sum::<usize>()
    }

    pub fn label(&self, name: &str) -> Option<u16> {
        self.labels.iter().position(|label| **label == *name).map(|at| at as u16)
    }

    /// None if nothing in the cue speaks for any label.
    pub fn opinion(&self, cue: &Cue) -> Option<Opinion> {
        let (known, novel) = self.lessons.recognise(&cue.keys);
        let (text, familiar) = self.text_pattern(&known, novel);
        let embedding = self.embedding_pattern(&cue.embedding, (0..cue.embedding.len() as u32).collect());
        let familiar = if embedding.is_empty() { familiar } else { (1.0 + familiar) / 2.0 };
        let mut scores = self.scores(&Pattern { text, embedding });

        let (label, best) = scores.above(scores.highest().max(1) - 1).next()?;
        scores.0[usize::from(label)] = 0;
        let (peak, total) = scores.total(NOTHING);
        let (best, peak) = (f32::from(best) / POINT, f32::from(peak) / POINT);
        let lead = softplus(best - peak - libm::logf(total));
        Some(Opinion { label, evidence: libm::sqrtf(lead * libm::sqrtf(lead * best * familiar)) })
    }

    /// The number of a label, which is added if it is new. A name with a word in it is the first lesson.
    pub fn admit_label(&mut self, name: &str) -> u16 {
        if let Some(label) = self.label(name) {
            return label;
        }
        let (label, text) = (self.labels.len() as u16, Text::from(name));
        self.labels.push(text.clone());
        let tells = |token: text::Token| {
            token.class == Class::Glyph || (token.class == Class::Word && token.text.len() > 2)
        };
        if text::tokens(name).any(tells) {
            let (keys, identity) = cue::encode(&name.replace(['_', '-'], " "));
            let lesson = Lesson::new(name.replace(['_', '-'], " ").into(), identity, label, Source::Name);
            self.store(lesson, &keys);
        }
        label
    }

    /// Recruits a memory neuron for the lesson, and learns it.
    pub fn store(&mut self, lesson: Lesson, keys: &[u32]) {
        self.lessons.push(lesson, keys);
        let newest = self.lessons.all.len() - 1;
        self.associate(newest);
        self.study(newest);
    }

    /// Learns a stored lesson as it stands, then rehearses others.
    pub fn study(&mut self, at: usize) {
        let Lesson { inputs, embedding, label, .. } = &self.lessons.all[at];
        let text = self.text_pattern(inputs, 0.0).0;
        let embedding = self.embedding_pattern(embedding, (0..embedding.len() as u32).collect());
        self.contrast(&Pattern { text, embedding }, *label, RATE);
        for _ in 0..REHEARSALS {
            let at = self.rng.below(self.lessons.all.len());
            self.rehearse(at, 1.0);
        }
    }

    /// Learns a damaged copy of a stored lesson, at `pace` times the usual rate.
    pub fn rehearse(&mut self, at: usize, pace: f32) {
        let (lessons, rng) = (&self.lessons.all, &mut self.rng);
        let (lesson, other) = (&lessons[at], &lessons[rng.below(lessons.len())]);
        if lesson.overruled {
            return;
        }
        let mut inputs = sample(lesson.inputs.iter().copied(), KEPT, rng);
        let strays = (STRAY * lesson.inputs.len() as f32) as usize;
        inputs.extend((0..strays).map(|_| other.inputs[rng.below(other.inputs.len())]));
        let numbers = if rng.unit() < TEXT_ONLY { 0 } else { lesson.embedding.len() as u32 };
        let numbers = sample(0..numbers, EMBEDDING_KEPT, rng);
        let text = self.text_pattern(&inputs, 0.0).0;
        let embedding = self.embedding_pattern(&lesson.embedding, numbers);
        self.contrast(&Pattern { text, embedding }, lesson.label, pace * RATE);
    }

    /// Weight change = rate × input activity × (label activity with the answer imposed − running free).
    fn contrast(&mut self, pattern: &Pattern, answer: u16, rate: f32) {
        let mut free = self.scores(pattern);
        let own = free.0[usize::from(answer)].saturating_sub(MARGIN);
        free.0[usize::from(answer)] = own;
        let (peak, total) = free.total(NOTHING);
        let bar = peak.saturating_add(round(POINT * libm::logf(LEAST_ERROR * total)));
        let rivals = free.above(bar).filter(|&(label, _)| label != answer);
        let mut errors: Vec<_> = rivals.map(|(label, score)| (label, -odds(score, peak) / total)).collect();
        errors
            .extend(Some((answer, 1.0 - odds(own, peak) / total)).filter(|(_, error)| *error > LEAST_ERROR));
        if errors.is_empty() {
            return;
        }
        let fast = &mut self.layers[Layer::Fast as usize];
        for (synapses, active) in [(&mut fast.text, &pattern.text), (&mut fast.embedding, &pattern.embedding)]
        {
            for &(source, activity) in active {
                let step = rate * UNIT / FULL * f32::from(activity);
                synapses.add(source, errors.iter().map(|&(label, error)| (label, round(step * error))));
            }
        }
    }

    fn scores(&self, pattern: &Pattern) -> Scores {
        let mut sums = alloc::vec![0; self.labels.len().next_multiple_of(BLOCK)];
        for layer in &self.layers {
            layer.text.drive(&pattern.text, &mut sums);
            layer.embedding.drive(&pattern.embedding, &mut sums);
        }
        sums[self.labels.len()..].fill(i16::MIN);
        Scores(sums)
    }

    /// Scales the inputs to unit length together with `novel`, the energy of features that have no
    /// neuron. Also gives the share of the energy that is known.
    fn text_pattern(&self, inputs: &[u32], novel: f32) -> (Vec<(u32, i16)>, f32) {
        let activities: Vec<f32> = inputs.iter().map(|&input| self.lessons.activity(input)).collect();
        let known: f32 = activities.iter().copied().map(square).sum();
        let energy = (known + novel).max(f32::MIN_POSITIVE);
        let scale = FULL / libm::sqrtf(energy);
        let pattern =
            inputs.iter().zip(activities).map(|(&input, activity)| (input, (scale * activity) as i16));
        (pattern.collect(), known / energy)
    }

    /// Some models put all texts in one narrow cone, so the mean embedding is taken away first.
    fn embedding_pattern(&self, embedding: &[i8], numbers: Vec<u32>) -> Vec<(u32, i16)> {
        let (sum, count) = &self.lessons.embedding_sum;
        if sum.len() != embedding.len() {
            return Vec::new();
        }
        let share = 1.0 / (*count).max(1) as f32;
        let centred = |at: u32| f32::from(embedding[at as usize]) - share * sum[at as usize] as f32;
        let energy: f32 = numbers.iter().map(|&at| square(centred(at))).sum();
        let scale = EMBEDDING_GAIN * FULL / libm::sqrtf(energy.max(1.0));
        numbers.into_iter().map(|at| (at, round(scale * centred(at)))).collect()
    }
}

/// Each of `items` with probability `share`.
fn sample(items: impl ExactSizeIterator<Item = u32>, share: f32, rng: &mut Rng) -> Vec<u32> {
    let (mut kept, mut count, mut dice) = (alloc::vec![0; items.len()], 0, 0);
    for (at, item) in items.enumerate() {
        dice = if at % 8 == 0 { rng.bits() } else { dice >> 8 };
        // Writing every item and counting only some avoids a branch that cannot be predicted.
        kept[count] = item;
        count += usize::from((dice as u8) < (share * 256.0) as u8);
    }
    kept.truncate(count);
    kept
}

fn softplus(x: f32) -> f32 {
    x.max(0.0) + libm::log1pf(libm::expf(-x.abs()))
}

pub(super) fn square(x: f32) -> f32 {
    x * x
}
