//! Runs the manual's Rust examples as doctests.

#[doc = include_str!("../../docs/paper.md")]
mod paper {}

#[doc = include_str!("../../docs/routing.md")]
mod routing {}
