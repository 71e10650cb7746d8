use serde::{Deserialize, Serialize};

/// Switches for measuring what each part of the default policy is worth. All are on by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PolicyMechanisms"))]
#[serde(default, deny_unknown_fields)]
pub struct Mechanisms {
    /// Equation 3: what an arm shows is credited to its model and its species.
    pub upward: bool,
    /// Equation 4: what is known of an arm in general is its prior on each type.
    pub downward: bool,
    /// Equation 1: old evidence fades, so that an idle arm is tried again.
    pub evaporation: bool,
    /// An arm whose outcomes change is learned afresh.
    pub change_detection: bool,
    /// Tasks with a similar text or embedding share evidence.
    pub neighbourhoods: bool,
    /// A new type is seeded from the most similar known ones.
    pub cold_start: bool,
    /// A swarm that costs more and adds nothing is benched.
    pub parasitism: bool,
    /// Each type keeps trails of its own.
    pub neutralism: bool,
}

impl Default for Mechanisms {
    fn default() -> Self {
        Self {
            upward: true,
            downward: true,
            evaporation: true,
            change_detection: true,
            neighbourhoods: true,
            cold_start: true,
            parasitism: true,
            neutralism: true,
        }
    }
}

/// What is expected of one arm on one task.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    /// The mean quality.
    pub quality: f64,
    /// The standard deviation of that mean, not of one outcome.
    pub sd: f64,
    /// The mean cost: a guess until `priced`.
    pub cost: f64,
    /// Whether a cost of this arm has been reported.
    pub priced: bool,
    /// The mean time to an answer, or 0 if none has been reported.
    pub latency_ms: f64,
    /// How many scored outcomes on this type still count.
    pub trials: f64,
    /// How many scored outcomes on all types still count.
    pub total_trials: f64,
}
