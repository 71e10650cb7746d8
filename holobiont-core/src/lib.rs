//! Holobiont's core: every decision, and no I/O.
//!
//! ```
//! use holobiont_core::{Colony, Config, Model, Request};
//!
//! let mut colony = Colony::new(Config::new([Model::new("m")]), 1)?;
//! let result = colony.run("Why is the sky blue?", |_: &Request| Ok("Scattering.".into()))?;
//! assert_eq!(result.answer.as_deref(), Some("Scattering."));
//! # Ok::<(), holobiont_core::Error>(())
//! ```
//!
//! # Where to start
//!
//! | to | use |
//! |---|---|
//! | run tasks, and wait for each | [`Colony::run`], with a [`Config`], a [`Task`] and its [`Outcome`] |
//! | write a host that runs many at once | [`Colony::submit`], [`Colony::poll`] for each [`Output`], [`Colony::handle`] for each [`Input`], and [`Colony::deadline`] |
//! | answer a call | [`Request`], and then [`Reply`] or [`Failure`] |
//! | define a strategy | [`Species`] |
//! | see what happened | [`Colony::status`], [`Colony::report`], [`trace`] |
//! | keep state | [`Colony::save`]; between processes, [`Colony::take_journal`] and [`Colony::merge`]; between machines, [`fleet`] |
//! | use one part alone | [`competition::Router`], [`intuition::Intuition`], [`knowledge::Knowledge`], [`knowledge::Memory`] |
//! | measure routing on recorded outcomes | [`eval`] |
//!
//! Every failure is an [`Error`] with a stable [`Code`], and [`limits`] lists the sizes that are refused.
//!
//! # A task's way
//!
//! Only the colony knows the order of the stages. Each is a module, which is public if it also stands alone.
//!
//! | stage | module | does |
//! |---|---|---|
//! | knowledge | [`knowledge`] | answers from a card, or adds cards, memories and a persona to the task |
//! | intuition | [`intuition`] | names the type of an untyped task |
//! | competition | [`competition`], on [`pheromone`] | picks a swarm, and learns |
//! | species | `species` | makes the calls, within `budget` and behind `firewall` |
//! | verdict | `verdict` | scores the answer |
//! | experience | `experience` | keeps traits, fossils and mutants, under the `queen` |
//!
//! # Features
//!
//! `knowledge`, `intuition` and `eval` each add the module of their name, and `schema` derives JSON Schemas.
//! Without `alloc` the crate needs no allocator, and has [`pheromone`] and [`competition::FixedRouter`].

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
#![warn(unnameable_types)]

#[cfg(feature = "alloc")]
extern crate alloc;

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
mod crc;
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
mod trial;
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
    json::{Json, from_json},
    species::{Mode, Species, Stage, StageKind, StopIf},
    state::frame::verify_state,
    task::{CallRecord, Outcome, Scorer, Task, TypedBy},
};

#[cfg(feature = "knowledge")]
pub use config::{Consulting, Recalling};

/// Immutable text that is cheap to clone: names, prompts and replies are shared, never copied.
#[cfg(feature = "alloc")]
pub type Text = alloc::sync::Arc<str>;
