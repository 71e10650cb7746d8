//! The stored lessons, and the input neurons that they bring into being.
//!
//! An input neuron lives only as long as a stored lesson has its feature. Dropping lessons therefore
//! bounds everything else, and leaves none of their words behind.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::checkpoint::packed;
use super::cue;
use super::table::Table;
use crate::Text;

/// The three layers, from the most lasting to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Layer {
    Frozen,
    Slow,
    Fast,
}

/// Where a lesson came from, in ascending rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Source {
    /// The label's own name, read as a text.
    Name,
    Teacher,
    User,
}

/// A labelled text. It is also a memory neuron, tuned to its inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lesson {
    pub text: Text,
    pub identity: u64,
    pub label: u16,
    pub source: Source,
    pub layer: Layer,
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "packed")]
    pub embedding: Vec<i8>,
    #[serde(skip)]
    pub inputs: Vec<u32>,
    /// Whether a lesson in a later layer has given this text another label.
    #[serde(skip)]
    pub overruled: bool,
}

impl Lesson {
    pub fn new(text: Text, identity: u64, label: u16, source: Source) -> Self {
        let (embedding, inputs) = (Vec::new(), Vec::new());
        Self { text, identity, label, source, layer: Layer::Fast, embedding, inputs, overruled: false }
    }

    pub fn bytes(&self) -> usize {
        200 + self.text.len() + self.embedding.len() + 7 * self.inputs.len()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    pub key: u32,
    /// ln(1 + the number of lessons that have it).
    commonness: f32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lessons {
    /// Oldest first, so that the layers follow each other.
    pub all: Vec<Lesson>,
    pub inputs: Vec<Input>,
    /// For each input, the lessons that have it.
    pub holders: Vec<Vec<u16>>,
    by_key: Table,
    by_identity: BTreeMap<u64, u16>,
    /// 1 + ln(1 + the number of lessons): the rarity of a feature that none has.
    novelty: f32,
    /// The sum of the stored embeddings, and their number.
    pub embedding_sum: (Vec<i32>, u32),
    lesson_bytes: usize,
}

impl Lessons {
    /// The same on every target, because it decides when lessons are dropped.
    pub fn bytes(&self) -> usize {
        self.lesson_bytes + 88 * self.inputs.len() + 4 * self.embedding_sum.0.len()
    }

    pub fn input(&self, key: u32) -> Option<u32> {
        self.by_key.get(key)
    }

    /// The latest lesson on a text.
    pub fn on(&self, identity: u64) -> Option<usize> {
        self.by_identity.get(&identity).map(|&at| at.into())
    }

    /// How strongly an input fires: the rarer, the more.
    pub fn activity(&self, input: u32) -> f32 {
        let Input { key, commonness } = self.inputs[input as usize];
        cue::gain(key) * (self.novelty - commonness)
    }

    /// The inputs that these keys have, and the energy with which the other keys would fire.
    pub fn recognise(&self, keys: &[u32]) -> (Vec<u32>, f32) {
        self.by_key.warm(keys);
        let (mut known, mut novel) = (Vec::with_capacity(keys.len()), 0.0);
        for &key in keys {
            match self.input(key) {
                Some(input) => known.push(input),
                None => novel += cue::gain(key) * cue::gain(key),
            }
        }
        (known, novel * self.novelty * self.novelty)
    }

    pub fn push(&mut self, mut lesson: Lesson, keys: &[u32]) {
        let number = self.all.len() as u16;
        lesson.inputs = keys.iter().map(|&key| self.recruit(key, number)).collect();
        lesson.overruled = false;
        if lesson.source != Source::Name
            && let Some(earlier) = self.by_identity.insert(lesson.identity, number)
        {
            self.all[usize::from(earlier)].overruled = true;
        }
        if !lesson.embedding.is_empty() {
            let (sum, count) = &mut self.embedding_sum;
            sum.resize(lesson.embedding.len(), 0);
            sum.iter_mut().zip(&lesson.embedding).for_each(|(sum, &value)| *sum += i32::from(value));
            *count += 1;
        }
        self.lesson_bytes += lesson.bytes();
        self.all.push(lesson);
        self.novelty = 1.0 + libm::logf(1.0 + self.all.len() as f32);
    }

    fn recruit(&mut self, key: u32, lesson: u16) -> u32 {
        let input = self.input(key).unwrap_or_else(|| {
            let input = self.inputs.len() as u32;
            self.by_key.insert(key, input);
            self.inputs.push(Input { key, commonness: 0.0 });
            self.holders.push(Vec::new());
            input
        });
        let holders = &mut self.holders[input as usize];
        holders.push(lesson);
        self.inputs[input as usize].commonness = libm::logf(1.0 + holders.len() as f32);
        input
    }
}
