use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Episode;
use crate::Text;

const KEPT_FOSSILS: usize = 256;

/// What is left of a swarm once its task is done and scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fossil {
    /// The task's type.
    #[serde(rename = "type")]
    pub task_type: Text,
    /// The species with its models.
    pub swarm: Text,
    /// The species alone.
    pub species: Text,
    /// How well it did.
    pub quality: f64,
    /// What its own calls cost.
    pub cost: f64,
    /// The traits that it carried.
    pub traits: Vec<Text>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Fossils {
    pub recent: VecDeque<Fossil>,
    pub count: u64,
    /// Each agent's ΣQ, by which a queen is elected.
    pub merit: BTreeMap<Text, f64>,
}

impl Fossils {
    pub fn precipitate(&mut self, episode: &Episode, quality: f64) {
        if self.recent.len() >= KEPT_FOSSILS {
            self.recent.pop_front();
        }
        let ticket = &episode.lesson.ticket;
        self.recent.push_back(Fossil {
            task_type: ticket.task_type.clone(),
            swarm: ticket.arm.clone(),
            species: episode.species.clone(),
            quality,
            cost: episode.cost,
            traits: episode.traits.names(),
        });
        self.count = self.count.saturating_add(1);
        *self.merit.entry(episode.model.clone()).or_default() += quality;
    }
}
