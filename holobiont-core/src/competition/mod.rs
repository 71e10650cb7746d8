//! Picks a swarm for each task, and learns from how it went.

mod adaptive;
#[cfg(feature = "alloc")]
mod arm;
#[cfg(feature = "alloc")]
mod baseline;
#[cfg(feature = "alloc")]
mod conversation;
#[cfg(feature = "alloc")]
mod decision;
mod goal;
#[cfg(feature = "alloc")]
mod paper;
#[cfg(feature = "alloc")]
mod plan;
#[cfg(feature = "alloc")]
mod policy;
#[cfg(feature = "alloc")]
mod recent;
#[cfg(feature = "alloc")]
mod report;
#[cfg(feature = "alloc")]
mod router;
#[cfg(feature = "alloc")]
mod routing;
mod sketch;
#[cfg(feature = "alloc")]
mod why;

pub use adaptive::{Estimate, FixedRouter, Mechanisms, Pick, Refusal};
pub use goal::Goal;
pub use sketch::Sketch;

#[cfg(feature = "alloc")]
pub use {
    arm::{Arm, Shape},
    decision::{Candidate, Decision, Lesson, Part, Query, Reason, Thread, Ticket, Versus, Why},
    plan::{Plan, Rung},
    policy::{Learned, Trails},
    report::{Comparison, Interval, Report, TypeReport},
    router::{Choice, Recorded, Router, Shadow},
    routing::{PolicyName, Routing},
};
