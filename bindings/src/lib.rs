//! The one facade that Python, Node, WASM, C and uniffi share. It converts and carries; every decision is
//! [the core's](holobiont_core).
//!
//! - **A handle** ([`Colony`], [`Router`], `Intuition`, `Knowledge`, `Memory`) is opaque and `Send`. The host supplies the lock, the time and a
//!   random instance id.
//! - **The hot path** has typed methods. Prompts and replies cross as plain strings, and what is seldom
//!   given crosses beside them as optional JSON.
//! - **Everything else** is a `command`: JSON in, JSON out. A command is `"name"` or `{"name": argument}`,
//!   so a new feature reaches every language by one match arm. Those that need no handle are [`command`]s.
//! - **An error** has a stable [`Code`], and a message that starts with the path of the field at fault.
//! - **A panic** becomes [`Code::Internal`] and poisons only its handle. In wasm it traps instead.

#![forbid(unsafe_code)]

mod colony;
#[cfg(feature = "eval")]
mod eval;
mod failure;
#[cfg(feature = "store")]
mod files;
mod guard;
#[cfg(feature = "intuition")]
mod intuition;
#[cfg(feature = "js")]
pub mod js;
mod json;
#[cfg(feature = "knowledge")]
mod knowledge;
mod library;
#[cfg(feature = "knowledge")]
mod memory;
mod router;
#[cfg(feature = "schema")]
mod schema;

pub use colony::{Colony, ColonyCommand, Turns};
#[cfg(feature = "eval")]
pub use eval::TableSource;
pub use failure::{FailureReport, HttpResponse};
#[cfg(feature = "store")]
pub use files::{read_file, save_file};
pub use holobiont_core::competition::Choice;
pub use holobiont_core::{self as core, Code, Error, Id, Input, Outcome, Output, Request, Result, WorkId};
#[cfg(feature = "intuition")]
pub use intuition::{Intuition, IntuitionCommand};
pub use json::{from_json, to_json};
#[cfg(feature = "knowledge")]
pub use knowledge::{Knowledge, KnowledgeCommand};
pub use library::{Command, command};
#[cfg(feature = "knowledge")]
pub use memory::{Memory, MemoryCommand};
pub use router::{ArmSpec, ChoiceOptions, Router, RouterCommand};
#[cfg(feature = "schema")]
pub use schema::schema;
#[cfg(feature = "store")]
pub use {colony::Until, holobiont_store::Receipt, holobiont_store::new_instance};
