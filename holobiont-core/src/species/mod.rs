//! A species makes a task's calls.
//!
//! A [`Species`] is data. Checked and compiled, it is a genome, which nothing learned can alter. Each
//! task gets a blueprint (the genome with its models, traits and mutations) and runs it as a protein.

mod blueprint;
mod definition;
mod draft;
mod errand;
mod genome;
mod protein;
mod tool_loop;

pub(crate) use blueprint::Blueprint;
pub use definition::{Mode, Species, Stage, StageKind, StopIf};
pub(crate) use genome::{Gene, Genome};
pub(crate) use protein::{Answer, Protein, Setting};
