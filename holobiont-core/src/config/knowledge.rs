use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::knowledge::{DeckSettings, MemorySettings};
use crate::{Text, limits};

/// How a colony uses its cards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Consulting {
    /// The share of lone answers that must be right: 0.9. At 0, every related card answers alone.
    pub precision: f64,
    /// Everyday phrases, each with the term that the cards use for it.
    pub synonyms: BTreeMap<Text, Text>,
    /// Phrases that earn a warning in a model's answer.
    pub risky: Vec<Text>,
    /// How many blind spots are kept: 256. At 0, none is.
    pub blind_spots: usize,
    /// The most tokens of cards that a model is shown, by estimate: 4,000.
    pub tokens: usize,
    /// What is said to a question that no card covers. Left out, a model answers it.
    pub on_miss: Option<Text>,
}

impl Default for Consulting {
    fn default() -> Self {
        let DeckSettings { precision, synonyms, risky, blind_spots } = DeckSettings::default();
        Self { precision, synonyms, risky, blind_spots, tokens: 4000, on_miss: None }
    }
}

impl Consulting {
    /// Those of the settings that a deck has.
    pub fn deck(&self) -> DeckSettings {
        let Self { precision, synonyms, risky, blind_spots, .. } = self.clone();
        DeckSettings { precision, synonyms, risky, blind_spots }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let is_said = self.on_miss.as_ref().is_none_or(|text| !text.trim().is_empty());
        ensure!(is_said, InvalidConfig, "`knowledge.on_miss` is empty; leave it out to let a model answer");
        Ok(())
    }
}

/// How a colony uses its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Recalling {
    /// The most tokens of records that a model is shown, by estimate: 500. Only anchors may exceed it.
    pub tokens: usize,
    /// The most records that are recalled for a task: 8.
    pub records: usize,
    /// Whether the text of each task that has a `user` is kept, in the context layer: false.
    pub remember: bool,
    /// The time in which an unused context record loses half of its strength: a week.
    pub half_life_ms: u64,
    /// The most unprotected context records that one user keeps: 200.
    pub context_records: usize,
}

impl Default for Recalling {
    fn default() -> Self {
        let MemorySettings { half_life_ms, context_records } = MemorySettings::default();
        Self { tokens: 500, records: 8, remember: false, half_life_ms, context_records }
    }
}

impl Recalling {
    /// Those of the settings that a memory has.
    pub(crate) fn memory(&self) -> MemorySettings {
        MemorySettings { half_life_ms: self.half_life_ms, context_records: self.context_records }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let most = limits::RECALLED;
        ensure!(self.records <= most, LimitExceeded, "`memory.records`: the limit is {most}");
        Ok(())
    }
}
