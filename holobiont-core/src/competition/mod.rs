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
#[cfg(feature = "alloc")]
mod sketch;
#[cfg(all(test, feature = "alloc"))]
mod tests;
#[cfg(feature = "alloc")]
mod why;

pub use adaptive::{FixedRouter, Mechanisms, Pick, Refusal};
pub use goal::Goal;

#[cfg(feature = "alloc")]
pub use {
    arm::{Arm, Shape},
    decision::{Candidate, Hindrance, LeftOut, Query, Reason, Why},
    plan::{Plan, Rung},
    policy::Trails,
    report::{Comparison, Interval, Report, TypeReport},
    router::{Choice, Recorded, Router, Shadow},
    routing::{PolicyName, Routing},
};

// The colony keeps its own tickets, and so goes beneath `choose` and `feedback`.
#[cfg(feature = "alloc")]
pub(crate) use {
    adaptive::Estimate,
    decision::{Decision, Lesson, Part, Thread, Ticket, Versus},
    policy::Learned,
    sketch::Sketch,
};
