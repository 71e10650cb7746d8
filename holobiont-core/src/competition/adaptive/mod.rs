//! The default policy: trails that know their uncertainty and their cost, and that notice change.
//! `docs/method.md` derives it.
//!
//! The modules up to `fixed` work on slices and need no allocator. The rest add what needs names and
//! growing storage: free-form types, texts, and swarms.

mod change;
mod evidence;
mod forecast;
mod index;
mod learner;
mod math;
mod prices;
mod priors;
mod settings;

mod fixed;

#[cfg(feature = "alloc")]
mod explain;
#[cfg(feature = "alloc")]
mod kin;
#[cfg(feature = "alloc")]
mod neighbourhoods;
#[cfg(feature = "alloc")]
mod policy;
#[cfg(feature = "alloc")]
mod swarms;
#[cfg(feature = "alloc")]
mod types;

pub use fixed::{FixedRouter, Pick, Refusal};
pub use settings::Mechanisms;
#[cfg(feature = "alloc")]
pub(crate) use {policy::Adaptive, settings::Estimate};
