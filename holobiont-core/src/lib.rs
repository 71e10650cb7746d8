//! Holobiont's core: every decision, and no I/O.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

pub mod competition;
pub mod pheromone;
#[cfg(doctest)]
mod manual;
mod rng;

pub use rng::Rng;

#[cfg(feature = "alloc")]
mod answer;
#[cfg(feature = "alloc")]
mod budget;
#[cfg(feature = "alloc")]
mod colony;
#[cfg(feature = "alloc")]
mod config;
#[cfg(feature = "alloc")]
mod experience;
#[cfg(feature = "alloc")]
mod firewall;
#[cfg(feature = "alloc")]
mod queen;
#[cfg(feature = "alloc")]
mod species;
#[cfg(feature = "alloc")]
mod step;
#[cfg(feature = "alloc")]
mod task;
#[cfg(feature = "alloc")]
mod verdict;
#[cfg(feature = "alloc")]
mod call;
#[cfg(feature = "alloc")]
mod error;
#[cfg(feature = "alloc")]
mod id;
#[cfg(feature = "alloc")]
mod json;
#[cfg(feature = "knowledge")]
pub mod knowledge;
#[cfg(feature = "alloc")]
pub mod limits;
#[cfg(feature = "alloc")]
mod pending;
#[cfg(feature = "alloc")]
mod state;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "intuition")]
pub mod intuition;
#[cfg(feature = "alloc")]
pub mod trace;

#[cfg(feature = "alloc")]
pub use {
    call::{Failure, FailureKind, Message, Reply, Request, Speaker, Stop, Tool, ToolCall, Usage},
    error::{Code, Error, Result},
    id::Id,
    json::Json,
    budget::Spend,
    colony::{Colony, Host, Input, ModelStatus, Output, Status, WorkId},
    config::{Budget, Config, Judges, Mechanisms, Model, Period, Recognition, TaskBudget},
    experience::{Fossil, Phase},
    species::{Mode, Species, Stage, StopIf},
    state::frame::verify_state,
    task::{CallRecord, Outcome, Scorer, Task, TypedBy},
};

#[cfg(feature = "knowledge")]
pub use knowledge::{Knowledge, Memory};
#[cfg(feature = "intuition")]
pub use intuition::Intuition;

/// Immutable text that is cheap to clone: names, prompts and replies are shared, never copied.
#[cfg(feature = "alloc")]
pub type Text = alloc::sync::Arc<str>;
