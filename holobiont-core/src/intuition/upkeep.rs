//! Moving weights between layers, erasing, and keeping within the memory cap.

use alloc::vec::Vec;
use core::mem;

use serde::{Deserialize, Serialize};

use super::Intuition;
use super::cue::Cue;
use super::lessons::{Layer, Lesson, Source};
use super::network::{Network, Weights};
use super::synapses::UNIT;
use crate::Text;
use crate::error::{Result, ensure};

/// Memory neurons are numbered in 16 bits, and a lesson may bring its label's name along.
pub(super) const MAX_LESSONS: usize = u16::MAX as usize - 2;
/// A weaker synapse to a label is pruned by consolidation and when memory is short.
const FAINT: u16 = (0.05 * UNIT) as u16;
/// The pace of each pass over the lessons during consolidation. Slowing down lets the weights come to rest.
const SLEEP: [f32; 4] = [1.0, 0.6, 0.3, 0.15];

/// What [`Intuition::forget`] erases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Forget {
    /// The lessons on these texts, in any layer.
    Texts(Vec<Text>),
    /// A label and all its lessons, in any layer.
    Label(Text),
    /// All that was learned since the last consolidation.
    Fast,
    /// All but the frozen layer.
    Unfrozen,
    /// The types that have emerged.
    Types,
    /// All but the settings.
    Everything,
}

impl Intuition {
    /// Rehearses every stored lesson, then folds the fast layer into the slow one.
    pub fn consolidate(&mut self) {
        self.network.retain(|_, lesson| !lesson.overruled || lesson.layer == Layer::Frozen);
        for pace in SLEEP {
            for _ in 0..self.network.lessons.all.len() {
                let at = self.network.rng.below(self.network.lessons.all.len());
                self.network.rehearse(at, pace);
            }
        }
        self.network.fold_into(Layer::Slow);
        self.network.prune(Layer::Slow);
        self.gates[Layer::Slow as usize] = self.gate().clone();
        self.fit_memory();
    }

    /// Folds all that was learned into the frozen layer, which later lessons never change.
    /// Fails if that would leave less than a quarter of the memory to learn in.
    pub fn freeze(&mut self) -> Result<()> {
        let (used, cap) = (self.bytes(), self.settings.memory_bytes());
        ensure!(
            used <= cap / 4 * 3,
            LimitExceeded,
            "freezing {used} bytes leaves no room to learn: raise memory_mb"
        );
        self.network.fold_into(Layer::Frozen);
        self.gates = [self.gate().clone(), self.gate().clone(), self.gate().clone()];
        Ok(())
    }

    /// Erases lessons and every trace of them in the weights, and says how many there were.
    ///
    /// A layer that held an erased text or label is learned afresh from its other lessons, and so are the
    /// layers above it. That takes as long as teaching them did, so erase many texts in one call.
    pub fn forget(&mut self, what: Forget) -> Result<u64> {
        let taught =
            |net: &Self| net.network.lessons.all.iter().filter(|it| it.source != Source::Name).count();
        let before = taught(self);
        match what {
            Forget::Texts(texts) => {
                let identities = texts.iter().map(|text| Ok(Cue::new(text, None)?.identity));
                let identities = identities.collect::<Result<alloc::collections::BTreeSet<_>>>()?;
                self.forget_identities(&identities);
            }
            Forget::Label(name) => {
                self.settings.labels.retain(|label| label.trim() != name.trim());
                let label = self.network.label(name.trim());
                self.erase(|lesson| Some(lesson.label) == label);
            }
            Forget::Fast => self.discard(Layer::Fast, Layer::Slow),
            Forget::Unfrozen => self.discard(Layer::Slow, Layer::Frozen),
            Forget::Types => self.types.clear(),
            Forget::Everything => *self = Self::empty(self.settings.clone()),
        }
        let erased = before - taught(self);
        self.fit_memory();
        Ok(erased as u64)
    }

    /// Names the lessons whose text passes a test.
    #[cfg(feature = "knowledge")]
    pub(crate) fn identities(&self, holds: impl Fn(&str) -> bool) -> impl Iterator<Item = u64> {
        let lessons = self.network.lessons.all.iter();
        lessons.filter(move |it| it.source != Source::Name && holds(&it.text)).map(|lesson| lesson.identity)
    }

    pub(crate) fn forget_identities(&mut self, identities: &alloc::collections::BTreeSet<u64>) {
        self.erase(|lesson| lesson.source != Source::Name && identities.contains(&lesson.identity));
    }

    fn discard(&mut self, first: Layer, below: Layer) {
        self.network.strip(first);
        let gate = self.gates[below as usize].clone();
        self.gates[first as usize..].fill(gate);
    }

    fn erase(&mut self, doomed: impl Fn(&Lesson) -> bool) {
        let network = &mut self.network;
        let held = network.lessons.all.iter().find(|lesson| doomed(lesson)).map(|lesson| lesson.layer);
        // A dropped lesson may be among the doomed, and nothing says which layers it shaped.
        let Some(first) = mem::take(&mut self.has_dropped).then_some(Layer::Frozen).or(held) else { return };
        let spared =
            |lesson: &&Lesson| lesson.layer >= first && lesson.source != Source::Name && !doomed(lesson);
        let spared: Vec<_> = (network.lessons.all.iter().filter(spared))
            .map(|lesson| (network.labels[usize::from(lesson.label)].clone(), lesson.clone()))
            .collect();
        let inputs = network.lessons.inputs.clone();
        network.strip(first);
        let mut spared = spared.into_iter().peekable();
        for layer in [Layer::Frozen, Layer::Slow, Layer::Fast].into_iter().filter(|&layer| layer >= first) {
            while let Some((name, lesson)) = spared.next_if(|(_, lesson)| lesson.layer == layer) {
                let keys: Vec<u32> = lesson.inputs.iter().map(|&input| inputs[input as usize].key).collect();
                let label = network.admit_label(&name);
                network.store(Lesson { label, ..lesson }, &keys);
            }
            network.fold_into(layer);
        }
        if network.labels.is_empty() {
            self.gates = Default::default();
        }
    }

    /// A label that a correction left without lessons, such as a mistyped one, goes.
    pub(super) fn retire_if_unused(&mut self, label: u16) {
        if !self
            .network
            .lessons
            .all
            .iter()
            .any(|lesson| lesson.label == label && lesson.source != Source::Name)
        {
            self.network.retain(|_, _| true);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.network.bytes() + self.types.bytes()
    }

    /// Frees an eighth at a time, so that the work of renumbering is spread over many lessons.
    pub(super) fn fit_memory(&mut self) {
        let cap = self.settings.memory_bytes();
        let is_over = |net: &Self, eighths: usize| {
            net.bytes() > cap / 8 * eighths || net.network.lessons.all.len() > MAX_LESSONS * eighths / 8
        };
        if is_over(self, 8) {
            self.network.prune(Layer::Slow);
            self.network.prune(Layer::Fast);
            while is_over(self, 7) && !self.network.lessons.all.is_empty() {
                self.network.drop_lessons();
                self.has_dropped = true;
            }
        }
    }
}

impl Network {
    /// Adds the layers above `layer` to it, and hands it their lessons.
    fn fold_into(&mut self, layer: Layer) {
        for above in layer as usize + 1..self.layers.len() {
            let Weights { text, embedding, lateral } = mem::take(&mut self.layers[above]);
            let weights = &mut self.layers[layer as usize];
            weights.text.absorb(text);
            weights.embedding.absorb(embedding);
            weights.lateral.absorb(lateral);
        }
        self.lessons.all.iter_mut().for_each(|lesson| lesson.layer = lesson.layer.min(layer));
    }

    /// Removes the layer `first` and those above it, with their lessons.
    fn strip(&mut self, first: Layer) {
        self.layers[first as usize..].fill_with(Weights::default);
        self.retain(|_, lesson| lesson.layer < first);
    }

    fn prune(&mut self, layer: Layer) {
        self.layers[layer as usize]
            .text
            .move_targets(|label, weight| (weight.unsigned_abs() >= FAINT).then_some(label));
    }

    /// Drops an eighth of the lessons that are not frozen: those with the most successors under their
    /// label, so that a rare label keeps its few. A user's lesson counts as four times as recent.
    fn drop_lessons(&mut self) {
        let taught =
            || self.lessons.all.iter().enumerate().filter(|(_, lesson)| lesson.source != Source::Name);
        let only_frozen = taught().all(|(_, lesson)| lesson.layer == Layer::Frozen);
        let mut successors = alloc::vec![0; self.labels.len()];
        let mut ranked = Vec::new();
        for (at, lesson) in taught().rev().filter(|(_, lesson)| only_frozen || lesson.layer != Layer::Frozen)
        {
            let age = &mut successors[usize::from(lesson.label)];
            *age += 1;
            ranked
                .push((core::cmp::Reverse(if lesson.source == Source::User { *age } else { 4 * *age }), at));
        }
        crate::order::sort_by(&mut ranked, Ord::cmp);
        let mut dropped = alloc::vec![false; self.lessons.all.len()];
        for &(_, at) in &ranked[..ranked.len().div_ceil(8)] {
            dropped[at] = true;
        }
        self.retain(|at, _| !dropped[at]);
    }

    /// Keeps some lessons, and only the labels, inputs and synapses that those need.
    fn retain(&mut self, keep: impl Fn(usize, &Lesson) -> bool) {
        let mut kept: Vec<bool> = self.lessons.all.iter().enumerate().map(|(at, it)| keep(at, it)).collect();
        let mut used = alloc::vec![false; self.labels.len()];
        for (lesson, &kept) in self.lessons.all.iter().zip(&kept) {
            used[usize::from(lesson.label)] |= kept && lesson.source != Source::Name;
        }
        kept.iter_mut()
            .zip(&self.lessons.all)
            .for_each(|(kept, lesson)| *kept &= used[usize::from(lesson.label)]);
        if !kept.contains(&false) && !used.contains(&false) {
            return;
        }

        let (labels, neurons) = (renumber(&used), renumber(&kept));
        let mut used = used.into_iter();
        self.labels.retain(|_| used.next() == Some(true));
        let (lessons, inputs) = {
            let old = mem::take(&mut self.lessons);
            (old.all, old.inputs)
        };
        for (lesson, _) in lessons.into_iter().zip(kept).filter(|(_, kept)| *kept) {
            let keys: Vec<u32> = lesson.inputs.iter().map(|&input| inputs[input as usize].key).collect();
            let label = labels[usize::from(lesson.label)].expect("a kept lesson keeps its label");
            self.lessons.push(Lesson { label, ..lesson }, &keys);
        }
        let numbers = self.lessons.embedding_sum.0.len();
        for Weights { text, embedding, lateral } in &mut self.layers {
            text.move_sources(|input| self.lessons.input(inputs[input].key));
            text.move_targets(|label, _| labels[usize::from(label)]);
            embedding.move_sources(|number| (number < numbers).then_some(number as u32));
            embedding.move_targets(|label, _| labels[usize::from(label)]);
            lateral.move_sources(|neuron| neurons[neuron].map(u32::from));
            lateral.move_targets(|neuron, _| neurons[usize::from(neuron)]);
        }
    }
}

/// The new number of each item that is kept.
fn renumber(kept: &[bool]) -> Vec<Option<u16>> {
    let mut numbers = 0..=u16::MAX;
    kept.iter().map(|&kept| if kept { numbers.next() } else { None }).collect()
}
