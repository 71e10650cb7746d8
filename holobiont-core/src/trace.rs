//! Events that tell what the colony did. They hold no text of a task or a reply.

use alloc::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Id;

/// What an [`Event`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "EventKind"))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A task left the queue.
    TaskStart,
    /// A task has its result.
    TaskEnd,
    /// A task was routed to the cards.
    Knowledge,
    /// An untyped task was given a type.
    Intuition,
    /// The competition has a winner.
    MetaRouting,
    /// A species put its signal on the pheromone bus.
    SignalDeposit,
    /// A row of τ evaporated and took a deposit.
    Eq1Evaporation,
    /// Deposits flowed up a scale.
    Eq3Aggregation,
    /// A parent's trail biased its children.
    Eq4Bias,
    /// A species began a stage.
    SpeciesOrchestrate,
    /// A model call ended, with its tokens and cost.
    CallEnd,
    /// A judge gave a verdict, or none that could be read.
    JudgeScore,
    /// A judge was tried on a planted wrong answer.
    JudgeAudit,
    /// Feedback on an earlier task was counted.
    Feedback,
    /// The host killed the queen.
    QueenDeathInjected,
    /// A new queen took over.
    SuccessionEvent,
    /// Traits joined a task's system prompt.
    TraitActivation,
    /// A model's window or cool-down changed.
    FirewallBackpressure,
    /// A call moved to another model.
    Failover,
    /// The drift monitor looked at recent tasks or outcomes.
    DriftCheck,
    /// An episode entered the fast store.
    EngramWrite,
    /// A swarm died and left a fossil.
    FossilRecord,
    /// The phase in which a task started.
    Phase,
    /// The colony turned nomadic or statary.
    PhaseTransition,
    /// A new task type was seeded from similar ones.
    ColdStart,
    /// A mutant was born or discarded.
    Mutation,
    /// A challenger took over a type from the baseline, or lost it again.
    Takeover,
    /// One of the seven ecological patterns took effect; the payload's `pattern` names it.
    Ecology,
}

/// A set of [`Kind`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    /// Every kind.
    pub const ALL: Self = Self(u64::MAX);

    /// Just these.
    pub fn of(kinds: &[Kind]) -> Self {
        Self(kinds.iter().fold(0, |bits, &kind| bits | 1 << kind as u32))
    }

    /// Those in either.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `kind` is among them.
    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }
}

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// Counts from 0 without gaps.
    pub seq: u64,
    /// The host's time, in milliseconds.
    pub ts: u64,
    /// The task that it belongs to, if any.
    pub task: Option<Id>,
    /// What happened.
    pub kind: Kind,
    /// The particulars: an object whose fields depend on the kind.
    pub payload: Value,
}

/// Where events wait for the host. No payload is built for a kind that is not wanted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    wanted: Kinds,
    next_seq: u64,
    pub(crate) now: u64,
    pub(crate) task: Option<Id>,
    events: VecDeque<Event>,
}

impl Trace {
    /// Starts or stops collecting events.
    pub fn listen(&mut self, on: bool) {
        self.listen_for(if on { Kinds::ALL } else { Kinds::default() });
    }

    /// Collects only events of these kinds.
    pub fn listen_for(&mut self, kinds: Kinds) {
        self.wanted = kinds;
    }

    /// The oldest event not yet taken.
    pub fn pop(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub(crate) fn emit(&mut self, kind: Kind, payload: impl FnOnce() -> Value) {
        if self.wanted.contains(kind) {
            self.push(kind, payload());
        }
    }

    #[cold]
    fn push(&mut self, kind: Kind, payload: Value) {
        let (seq, ts, task) = (self.next_seq, self.now, self.task);
        self.next_seq += 1;
        self.events.push_back(Event { seq, ts, task, kind, payload });
    }
}

/// A payload, written as for `serde_json::json!`. That one would repeat the building of a map at every event.
macro_rules! json {
    ({$($name:literal: $value:expr),* $(,)?}) => {
        $crate::trace::object(&[$(($name, &$value)),*])
    };
    ($value:expr) => {
        $crate::trace::Field::value(&$value)
    };
}

pub(crate) use json;

pub(crate) trait Field {
    fn value(&self) -> Value;
}

impl<T: Serialize> Field for T {
    fn value(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

#[inline(never)]
pub(crate) fn object(fields: &[(&str, &dyn Field)]) -> Value {
    let mut object = serde_json::Map::new();
    for &(name, field) in fields {
        object.insert(name.into(), field.value());
    }
    Value::Object(object)
}
