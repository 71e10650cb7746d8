//! The memory neurons: what a text evokes, how that settles, and the timing rule that wires them.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Settler;
use super::cue::{Cue, round};
use super::lessons::{Layer, Source};
use super::network::{Network, square};
use super::synapses::UNIT;
use crate::{Rng, Text};

/// The memory neurons that a text drives.
const EVOKED: usize = 24;
/// How many synapses from inputs to memory neurons are read in the search for them, rarest input first.
const SEARCH: usize = 4096;
const WINNERS: usize = 12;
const ROUNDS: usize = 15;
const TRIALS: usize = 5;
/// The evoked neurons that start a trial.
const STARTERS: usize = 3;
/// The weight of the text, which stays applied: left to run free, a settle drifts off the subject.
const INPUT: f32 = 2.0;
const POTENTIATION: f32 = 0.1;
const DEPRESSION: f32 = 1.05 * POTENTIATION;
const SIMILAR: usize = 5;

/// How the memory neurons settled on a text, over five trials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Signals {
    /// The label whose winners were the most active. None if the text evoked nothing.
    pub dominant: Option<Text>,
    /// That label's share of the activity, in 0..1.
    pub concentration: f64,
    /// The entropy of the labels' shares: 0 when one has all, 1 when every winner has another.
    pub competition: f64,
    /// The share of trials that ended with the dominant label ahead.
    pub stability: f64,
    /// The cosine between the text and the closest lesson, in 0..1.
    pub familiarity: f64,
}

/// A past lesson that a text brings to mind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Similar {
    /// What is kept of its text.
    pub text: Text,
    /// Its label.
    pub label: Text,
    /// Its mean activation once settled, in 0..1.
    pub activation: f64,
}

impl Network {
    pub fn recall(&self, cue: &Cue) -> (Signals, Vec<Similar>) {
        let (inputs, novel) = self.lessons.recognise(&cue.keys);
        let evoked = self.evoke(&inputs, novel, None);
        let Some(&(_, familiarity)) = evoked.first() else { return Default::default() };

        let mut activations = BTreeMap::new();
        let mut leaders = Vec::new();
        for winners in self.trials(&evoked, Rng::new(cue.identity)) {
            leaders.extend(strongest(&self.shares(winners.iter().copied())));
            for (neuron, activation) in winners {
                *activations.entry(neuron).or_insert(0.0) += activation / TRIALS as f32;
            }
        }
        let mut settled: Vec<(u32, f32)> = activations.into_iter().collect();
        let shares = self.shares(settled.iter().copied());
        let dominant = strongest(&shares);
        let entropy: f32 = shares.values().map(|&share| share * libm::logf(1.0 / share.max(1e-9))).sum();
        let agreeing = leaders.iter().filter(|&&leader| Some(leader) == dominant).count();
        let signals = Signals {
            dominant: dominant.map(|label| self.labels[usize::from(label)].clone()),
            concentration: dominant.map_or(0.0, |label| shares[&label].min(1.0).into()),
            competition: (entropy / libm::logf(settled.len().max(2) as f32)).clamp(0.0, 1.0).into(),
            stability: agreeing as f64 / TRIALS as f64,
            familiarity: familiarity.min(1.0).into(),
        };

        keep_strongest(&mut settled, SIMILAR);
        let similar = settled.into_iter().map(|(neuron, activation)| {
            let lesson = &self.lessons.all[neuron as usize];
            let label = self.labels[usize::from(lesson.label)].clone();
            Similar { text: lesson.text.clone(), label, activation: activation.min(1.0).into() }
        });
        (signals, similar.collect())
    }

    /// The timing rule. First a lesson's text fires the neurons that it evokes; then its label fires
    /// its own neuron and those of the evoked that share the label. A synapse from an earlier spike to
    /// a later one grows, and one from a later spike to an earlier one shrinks.
    pub fn associate(&mut self, at: usize) {
        let lesson = &self.lessons.all[at];
        if lesson.source == Source::Name {
            return;
        }
        let mut before = self.evoke(&lesson.inputs, 0.0, Some(at));
        before.truncate(WINNERS / 2);
        let fires_again = |neuron: u32| self.lessons.all[neuron as usize].label == lesson.label;
        let (mut after, silenced): (Vec<_>, Vec<_>) = before.iter().partition(|spike| fires_again(spike.0));
        after.push((at as u32, 1.0));

        let lateral = &mut self.layers[Layer::Fast as usize].lateral;
        for (sources, targets, rate) in [(&before, &after, POTENTIATION), (&after, &silenced, -DEPRESSION)] {
            for &(source, first) in sources {
                let others = targets.iter().filter(|spike| spike.0 != source);
                lateral.add(
                    source,
                    others.map(|&(to, second)| (to as u16, round(UNIT * rate * first * second))),
                );
            }
        }
    }

    /// The memory neurons closest to these inputs, with their cosines, closest first.
    fn evoke(&self, inputs: &[u32], novel: f32, except: Option<usize>) -> Vec<(u32, f32)> {
        let lessons = &self.lessons;
        let energy = |input: u32| square(lessons.activity(input));
        let mut rarest = inputs.to_vec();
        rarest.sort_by_key(|&input| lessons.holders[input as usize].len());
        let (mut overlaps, mut touched, mut budget) =
            (alloc::vec![0.0; lessons.all.len()], Vec::new(), SEARCH);
        for input in rarest {
            let (holders, energy) = (&lessons.holders[input as usize], energy(input));
            for &holder in holders.iter().rev().take(budget) {
                if overlaps[usize::from(holder)] == 0.0 {
                    touched.push(u32::from(holder));
                }
                overlaps[usize::from(holder)] += energy;
            }
            budget = budget.saturating_sub(holders.len());
        }
        touched.retain(|&neuron| self.can_fire(neuron) && Some(neuron as usize) != except);
        let length = |neuron: u32| libm::sqrtf(lessons.all[neuron as usize].inputs.len() as f32);
        let mut evoked: Vec<_> = touched.iter().map(|&at| (at, overlaps[at as usize] / length(at))).collect();
        keep_strongest(&mut evoked, EVOKED);

        let mut active = alloc::vec![0u64; lessons.inputs.len().div_ceil(64)];
        inputs.iter().for_each(|&input| active[input as usize / 64] |= 1 << (input % 64));
        let own = novel + inputs.iter().map(|&input| energy(input)).sum::<f32>();
        for (neuron, cosine) in &mut evoked {
            let (mut shared, mut theirs) = (0.0, 0.0);
            for &input in &lessons.all[*neuron as usize].inputs {
                theirs += energy(input);
                shared += energy(input) * (active[input as usize / 64] >> (input % 64) & 1) as f32;
            }
            *cosine = shared / libm::sqrtf(own * theirs);
        }
        keep_strongest(&mut evoked, EVOKED);
        evoked
    }

    fn can_fire(&self, neuron: u32) -> bool {
        let lesson = &self.lessons.all[neuron as usize];
        lesson.source != Source::Name && !lesson.overruled
    }

    /// The winners of each trial, which starts from a few of the evoked neurons and runs until they repeat.
    fn trials(&self, evoked: &[(u32, f32)], mut rng: Rng) -> impl Iterator<Item = Vec<(u32, f32)>> {
        let drive = |cosine: f32| INPUT * square(cosine / evoked[0].1);
        let input: Vec<_> = evoked.iter().map(|&(neuron, cosine)| (neuron, drive(cosine))).collect();
        let edges = |neuron: u32| {
            let synapses = self.layers.iter().flat_map(move |layer| layer.lateral.leaving(neuron));
            synapses
                .map(|(to, weight)| (u32::from(to), f32::from(weight) / UNIT))
                .filter(|edge| self.can_fire(edge.0))
        };
        let mut settler = Settler::new(self.lessons.all.len());
        (0..TRIALS).map(move |_| {
            let mut winners =
                (0..STARTERS).map(|_| (input[rng.below(input.len().min(WINNERS))].0, 1.0)).collect();
            (0..ROUNDS).find(|_| settler.round(&mut winners, WINNERS, &input, edges));
            winners
        })
    }

    /// Each label's share of the energy of these neurons.
    fn shares(&self, neurons: impl Iterator<Item = (u32, f32)> + Clone) -> BTreeMap<u16, f32> {
        let total: f32 = neurons.clone().map(|(_, activation)| square(activation)).sum();
        let mut shares = BTreeMap::new();
        for (neuron, activation) in neurons {
            *shares.entry(self.lessons.all[neuron as usize].label).or_insert(0.0) +=
                square(activation) / total;
        }
        shares
    }
}

fn strongest(shares: &BTreeMap<u16, f32>) -> Option<u16> {
    shares.iter().reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|(&label, _)| label)
}

/// Leaves the `count` strongest, strongest first.
fn keep_strongest(neurons: &mut Vec<(u32, f32)>, count: usize) {
    let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if neurons.len() > count {
        neurons.select_nth_unstable_by(count, order);
        neurons.truncate(count);
    }
    neurons.sort_unstable_by(order);
}
