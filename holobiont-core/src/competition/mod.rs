//! Picks a swarm for each task, and learns from how it went.

mod adaptive;
#[cfg(feature = "alloc")]
mod arm;
#[cfg(feature = "alloc")]
mod decision;
#[cfg(feature = "alloc")]
mod policy;
mod goal;
mod sketch;

pub use adaptive::{Estimate, Mechanisms};
pub use goal::Goal;
pub use sketch::Sketch;

#[cfg(feature = "alloc")]
pub use {
    arm::{Arm, Shape},
    decision::{Candidate, Decision, Lesson, Plan, Query, Reason, Rung, Ticket, Versus, Why},
    policy::{Learned, Trails},
};
