//! What a user may set.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::{Text, limits};

/// How an [`Intuition`](super::Intuition) behaves. Every field has a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "IntuitionSettings"))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Equal seeds and equal lessons give equal answers.
    pub seed: u64,
    /// The share of sure guesses that must be right: 0.95. At 1, only a text that was taught is sure.
    pub precision: f64,
    /// The share of sure guesses that go to the teacher all the same, to keep the gate honest: 0.02.
    /// It starts ten times as high, and falls to this over the first 2,500 lone answers.
    pub audit: f64,
    /// The cap on memory, in MiB: 128. Near it, weak synapses and the oldest lessons of the largest labels go.
    pub memory_mb: u32,
    /// The most types that may emerge from unlabelled texts: 64.
    pub max_types: u32,
    /// The labels that an LLM may choose from, besides those taught. If there are none, it may coin its own.
    pub labels: Vec<Text>,
    /// What the labels mean, for an LLM to read.
    pub instructions: Text,
}

impl Default for Settings {
    fn default() -> Self {
        let (labels, instructions) = Default::default();
        Self { seed: 0, precision: 0.95, audit: 0.02, memory_mb: 128, max_types: 64, labels, instructions }
    }
}

impl Settings {
    /// Names the first setting that is out of range.
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { precision, audit, memory_mb, max_types, .. } = self;
        ensure!(
            (0.5..=1.0).contains(precision),
            InvalidConfig,
            "precision must be from 0.5 to 1, not {precision}"
        );
        ensure!((0.0..=1.0).contains(audit), InvalidConfig, "audit must be from 0 to 1, not {audit}");
        ensure!(
            (1..=2048).contains(memory_mb),
            InvalidConfig,
            "memory_mb must be from 1 to 2048, not {memory_mb}"
        );
        ensure!(*max_types <= 256, InvalidConfig, "max_types must be at most 256, not {max_types}");
        let (most, bytes) = (limits::LABELS, limits::PROMPT_BYTES);
        ensure!(self.labels.len() <= most, LimitExceeded, "there may be at most {most} labels");
        ensure!(
            self.instructions.len() <= bytes,
            LimitExceeded,
            "instructions may have at most {bytes} bytes"
        );
        self.labels
            .iter()
            .try_for_each(|label| check_label(label).map(drop).map_err(|error| error.at("labels")))
    }

    pub(super) fn memory_bytes(&self) -> usize {
        (self.memory_mb as usize) << 20
    }
}

/// The label without the spaces around it.
pub(super) fn check_label(label: &str) -> Result<&str> {
    let (label, most) = (label.trim(), limits::NAME_BYTES);
    ensure!(!label.is_empty(), InvalidValue, "a label cannot be empty");
    ensure!(label.len() <= most, LimitExceeded, "the label {label:.32}… is longer than {most} bytes");
    ensure!(!label.contains(char::is_control), InvalidValue, "the label {label:?} must be one line of text");
    Ok(label)
}
