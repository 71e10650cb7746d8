//! What finished tasks leave behind, beside the router's trails.

mod engrams;
mod fossils;
mod lineage;
mod phase;
mod traits;

use serde::{Deserialize, Serialize};

pub(crate) use engrams::Engrams;
pub use fossils::Fossil;
pub(crate) use fossils::Fossils;
pub(crate) use lineage::{Entrant, Lineages};
pub(crate) use phase::Monitor;
pub use phase::Phase;
pub(crate) use traits::{TraitSet, Traits, Troubles};

use crate::Text;
use crate::competition::Lesson;

/// One run of one swarm, as far as it is learned from. It holds no text of the task or the answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Episode {
    pub lesson: Lesson,
    pub species: Text,
    /// The model that wrote the answer.
    pub model: Text,
    /// What the swarm's own calls cost, also where the lesson is a later one on quality alone.
    pub cost: f64,
    /// The stages that a mutation may touch: none, unless the species is a graph.
    #[serde(skip_serializing_if = "is_default")]
    pub mutable_stages: u8,
    #[serde(skip_serializing_if = "is_default")]
    pub entrant: Option<Entrant>,
    #[serde(skip_serializing_if = "is_default")]
    pub traits: TraitSet,
    #[serde(skip_serializing_if = "is_default")]
    pub troubles: Troubles,
    /// A hash of the task, if the swarm, or one of its rungs, may give the same answer to it again.
    #[serde(skip_serializing_if = "is_default")]
    pub fingerprint: Option<u32>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
