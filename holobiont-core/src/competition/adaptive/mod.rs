//! The default policy.

#[cfg(feature = "alloc")]
mod policy;
mod settings;

#[cfg(feature = "alloc")]
pub(crate) use policy::Adaptive;
pub use settings::{Estimate, Mechanisms};
