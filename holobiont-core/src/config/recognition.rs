use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::Text;

/// How a task that names no type gets one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Recognition {
    /// The model that is asked for a type when the network is unsure. The tasks that it labels are kept
    /// as lessons, and so go into saved state. With no teacher, types emerge from the tasks themselves.
    pub teacher: Option<Text>,
    /// The types that the teacher may choose from. If there are none, it coins its own.
    pub labels: Vec<Text>,
    /// What those types mean, for the teacher to read.
    pub instructions: Text,
    /// The share of the network's lone answers that must be right: 0.95.
    pub precision: Option<f64>,
    /// The most types that may emerge: 64.
    pub max_types: Option<u32>,
    /// The cap on the network's memory, in MiB: 128.
    pub memory_mb: Option<u32>,
}
