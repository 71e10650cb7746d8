//! What keeps one model's or one species' trouble from spreading.

mod bulkhead;
mod gate;
mod health;
mod lateness;
mod limit;
mod pool;

pub(crate) use bulkhead::{Bulkheads, Place};
pub(crate) use gate::{Gate, Permit, Setback};
pub(crate) use health::{Health, describe};
pub(crate) use lateness::Lateness;
pub(crate) use pool::{Key, Pool};
