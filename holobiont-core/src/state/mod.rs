//! Saved state.

pub(crate) mod frame;
