//! The interface that every policy shares.

use alloc::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Arm, Lesson, Query, Ticket, Why};
use crate::trace::Trace;
use crate::{Result, Rng, Text};

/// A rule for choosing among arms. The router owns the list of arms and checks all input first.
pub(crate) trait Policy {
    /// The last of `arms` is new.
    fn arm_added(&mut self, arms: &[Arm]);

    /// The arm at `position` is gone, and those after it have moved down.
    fn arm_removed(&mut self, position: usize, arms: &[Arm]);

    /// The arm at `position` is absent for now, or is back. While absent it is never eligible.
    fn arm_resting(&mut self, _position: usize, _resting: bool) {}

    /// Picks an eligible arm, of which there is at least one, and returns its position.
    /// `ticket` comes with the type and the sketch; the policy fills in the rest.
    fn choose(&mut self, contest: Contest<'_>, ticket: &mut Ticket) -> (usize, Why);

    /// Learns from an outcome of the arm at `position`, which another process may have chosen.
    fn learn(&mut self, arms: &[Arm], position: usize, lesson: &Lesson, trace: &mut Trace) -> Learned;

    /// The trails at the three scales.
    fn trails(&self, arms: &[Arm]) -> Trails;

    /// Refuses loaded state that does not fit `arms` or itself, so that nothing later can panic on it.
    fn validate(&self, arms: &[Arm]) -> Result<()>;
}

/// What a policy is lent for one choice.
pub(crate) struct Contest<'a> {
    pub arms: &'a [Arm],
    pub query: &'a Query<'a>,
    /// False once the router is frozen.
    pub explore: bool,
    pub rng: &'a mut Rng,
    pub trace: &'a mut Trace,
}

/// What a lesson brought about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Learned {
    /// The change test found that an arm no longer behaves as it did.
    pub drift: bool,
}

/// The three τ matrices, each as row → column → strength.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trails {
    /// Task type → species.
    pub meta: BTreeMap<Text, BTreeMap<Text, f64>>,
    /// Neighbourhood of tasks → swarm.
    pub app: BTreeMap<Text, BTreeMap<Text, f64>>,
    /// Role in a species → model.
    pub agent: BTreeMap<Text, BTreeMap<Text, f64>>,
}
