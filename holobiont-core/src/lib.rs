//! Holobiont's core: every decision, and no I/O.
//!
//! A [`Colony`] takes a [`Task`] through these stages, each a module that does not know its neighbours:
//!
//! | stage | module | does |
//! |---|---|---|
//! | knowledge | [`knowledge`] | answers from a card, or adds cards, memories and a persona to the task |
//! | intuition | [`intuition`] | names the type of an untyped task |
//! | competition | [`competition`], on [`pheromone`] | picks a swarm, and learns; its router also stands alone |
//! | species | `species` | makes the calls, within `budget` and behind `firewall` |
//! | verdict | `verdict` | scores the answer |
//! | experience | `experience` | keeps traits, fossils and mutants, under the `queen` |
//!
//! Cards, memory and intuition also stand alone.
//!
//! [`eval`] measures routing on recorded outcomes.
//!
//! Without the `alloc` feature the crate needs no allocator, and has [`pheromone`] and
//! [`competition::FixedRouter`].

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

pub mod competition;
#[cfg(doctest)]
mod manual;
pub mod pheromone;
mod rng;

pub use rng::Rng;

#[cfg(feature = "alloc")]
mod answer;
#[cfg(feature = "alloc")]
mod budget;
#[cfg(feature = "alloc")]
mod call;
#[cfg(feature = "alloc")]
mod colony;
#[cfg(feature = "alloc")]
mod config;
#[cfg(feature = "alloc")]
mod error;
#[cfg(feature = "eval")]
pub mod eval;
#[cfg(feature = "alloc")]
mod experience;
#[cfg(feature = "alloc")]
mod firewall;
#[cfg(feature = "alloc")]
mod id;
#[cfg(feature = "intuition")]
pub mod intuition;
#[cfg(feature = "alloc")]
mod json;
#[cfg(feature = "knowledge")]
pub mod knowledge;
#[cfg(feature = "alloc")]
pub mod limits;
#[cfg(feature = "alloc")]
mod order;
#[cfg(feature = "alloc")]
mod pending;
#[cfg(feature = "alloc")]
mod queen;
#[cfg(feature = "alloc")]
mod species;
#[cfg(feature = "alloc")]
mod state;
#[cfg(feature = "alloc")]
mod step;
#[cfg(feature = "alloc")]
mod tally;
#[cfg(feature = "alloc")]
mod task;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "alloc")]
pub mod trace;
#[cfg(feature = "alloc")]
mod verdict;

#[cfg(feature = "alloc")]
pub use {
    budget::Spend,
    call::{
        Extras, Failure, FailureKind, Message, Native, Reply, Request, Speaker, Stop, Tool, ToolCall, Usage,
    },
    colony::{AccountStatus, Colony, Host, Input, ModelStatus, Output, Status, WorkId, fleet},
    config::{Budget, Config, Judges, Mechanisms, Model, Period, Recognition, TaskBudget},
    error::{Code, Error, Result},
    experience::{Fossil, Phase},
    id::Id,
    json::Json,
    species::{Mode, Species, Stage, StageKind, StopIf},
    state::frame::verify_state,
    task::{CallRecord, Outcome, Scorer, Task, TypedBy},
};

#[cfg(feature = "intuition")]
pub use intuition::Intuition;
#[cfg(feature = "knowledge")]
pub use {
    config::{Consulting, Recalling},
    knowledge::{Knowledge, Memory},
};

/// Immutable text that is cheap to clone: names, prompts and replies are shared, never copied.
#[cfg(feature = "alloc")]
pub type Text = alloc::sync::Arc<str>;
