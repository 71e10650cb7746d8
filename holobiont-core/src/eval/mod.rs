//! Measures routing on recorded outcomes, without calling a model.
//!
//! A [`Replay`] scores one policy. [`compare`] sets policies and fixed arms side by side, and recommends one.

/// An enum whose values go by the same names in JSON and on a command line.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$doc:meta])* $value:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[$meta])*
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $value,)*
        }

        impl $name {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$value,)*];

            /// What users call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $text,)*
                }
            }
        }

        impl core::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(name: &str) -> crate::Result<Self> {
                let found = Self::ALL.iter().find(|value| value.name().eq_ignore_ascii_case(name.trim()));
                let known = Self::ALL.iter().map(|value| value.name());
                found.copied().ok_or_else(|| crate::error::unknown($what, name, known))
            }
        }
    };
}

mod compare;
mod outcomes;
mod replay;
mod trials;

pub use compare::{
    Advice, CompareSettings, Contender, ContenderKind, Coverage, Evaluation, Recommendation, compare,
    paired_gain,
};
pub use outcomes::{Outcome, Outcomes, Task};
pub use replay::{Policy, Replay, Scenario, Score, shuffled};
pub use trials::{Ceiling, Finding, Row, calls_model, prepare_trials, trial};
