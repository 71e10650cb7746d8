//! Gives an answer its quality: by the host's check, the expected answer or the judges, in that order.

mod judge;
mod scoring;
mod trust;

pub(crate) use scoring::{Case, Scoring, Verdict};
pub(crate) use trust::{Audit, Seat, Trust};
