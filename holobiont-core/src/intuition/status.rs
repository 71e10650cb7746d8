//! What can be seen of a network from outside.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Intuition;
use super::lessons::{Layer, Source};
use crate::Text;

/// What an [`Intuition`] holds and how it has fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "IntuitionStatus"))]
pub struct Status {
    /// The labels, oldest first, each with its number of stored lessons.
    pub labels: Vec<Count>,
    /// The types that have emerged, each with the number of texts that it has drawn.
    pub types: Vec<Count>,
    /// The stored lessons, each of which is a memory neuron.
    pub lessons: u64,
    /// The input neurons.
    pub inputs: u64,
    /// What was learned since the last consolidation.
    pub fast: LayerStatus,
    /// What was consolidated.
    pub slow: LayerStatus,
    /// What was frozen.
    pub frozen: LayerStatus,
    /// The memory in use, which stays under [`Settings::memory_mb`](super::Settings::memory_mb).
    pub bytes: u64,
    /// The least confidence that is sure. None until the gate has seen enough to open.
    pub threshold: Option<f64>,
    /// The share of the teacher's labels that seem right.
    pub teacher_reliability: f64,
    /// How contemplations have ended.
    pub tally: Tally,
}

/// A name and how often it occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Count {
    /// A label or a type.
    pub name: Text,
    /// Its lessons or texts.
    pub count: u64,
}

/// The size of a layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LayerStatus {
    /// Its stored lessons.
    pub lessons: u64,
    /// Its weights that are not zero.
    pub synapses: u64,
}

/// Contemplations by their [`Verdict`](super::Verdict).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tally {
    /// Answered without the teacher.
    pub alone: u64,
    /// The teacher gave the network's label.
    pub agreed: u64,
    /// The teacher gave another label, or said that none fits.
    pub disagreed: u64,
    /// The network was unsure and no teacher answered.
    pub unsure: u64,
}

impl Intuition {
    /// The labels that have been taught, oldest first.
    pub fn labels(&self) -> &[Text] {
        &self.network.labels
    }

    /// Counts what the network holds. It reads every synapse.
    pub fn status(&self) -> Status {
        let network = &self.network;
        let taught = || network.lessons.all.iter().filter(|lesson| lesson.source != Source::Name);
        let mut labels: Vec<_> =
            network.labels.iter().map(|name| Count { name: name.clone(), count: 0 }).collect();
        for lesson in taught().filter(|lesson| !lesson.overruled) {
            labels[usize::from(lesson.label)].count += 1;
        }
        let layer = |layer: Layer| LayerStatus {
            lessons: taught().filter(|lesson| lesson.layer == layer).count() as u64,
            synapses: network.layers[layer as usize].parts().iter().map(|part| part.count() as u64).sum(),
        };
        Status {
            labels,
            types: self.types.counts(),
            lessons: taught().count() as u64,
            inputs: network.lessons.inputs.len() as u64,
            fast: layer(Layer::Fast),
            slow: layer(Layer::Slow),
            frozen: layer(Layer::Frozen),
            bytes: self.bytes() as u64,
            threshold: self.gate().threshold(),
            teacher_reliability: self.gate().reliability(),
            tally: self.tally,
        }
    }
}
