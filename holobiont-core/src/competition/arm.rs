use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::Text;

/// How an arm spends its calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// One call.
    #[default]
    Single,
    /// A graph of this many calls.
    Graph(u16),
    /// Samples its model until answers agree, at most this many times.
    Vote(u16),
    /// Climbs from cheap models to dear ones.
    Cascade,
}

/// Something to choose. To a colony it is a swarm: a species with its models.
///
/// Arms that share a model or a species share evidence. Bare names that begin with the same word share a prior,
/// in which a larger size, such as `70b` beside `8b`, counts in an arm's favour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Arm {
    /// Unique among the arms; what was learned is kept under it.
    pub name: Text,
    /// The strategy that it follows.
    pub species: Option<Text>,
    /// The models that it calls, the one that gives the answer last. A cascade lists none: it may
    /// call the model of any eligible single-call arm.
    pub models: Vec<Text>,
    /// How it spends its calls.
    pub shape: Shape,
    /// A guess at one task's cost, in the unit of the lessons, used until real costs are in.
    pub cost_hint: Option<f64>,
    /// The task types that its species was made for.
    pub niche: Vec<Text>,
    /// The roles in its species: the rows of the agent scale.
    pub roles: Vec<Text>,
}

impl Arm {
    /// Its model, if it makes one call.
    pub(crate) fn single_call(&self) -> Option<&Text> {
        self.only_model().filter(|_| self.shape == Shape::Single)
    }

    /// The model that it calls, if it never calls another. A bare name stands for a model.
    pub(crate) fn only_model(&self) -> Option<&Text> {
        let first = self.models.first().unwrap_or(&self.name);
        (self.shape != Shape::Cascade && self.models.iter().all(|model| model == first)).then_some(first)
    }
}

impl From<&str> for Arm {
    fn from(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
