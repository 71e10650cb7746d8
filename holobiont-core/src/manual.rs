//! Runs the manual's Rust examples as doctests.

#[doc = include_str!("../../docs/paper.md")]
mod paper {}

#[doc = include_str!("../../docs/routing.md")]
mod routing {}

#[doc = include_str!("../../docs/architecture.md")]
mod architecture {}

#[doc = include_str!("../../docs/reliability.md")]
mod reliability {}

#[doc = include_str!("../../docs/tasks.md")]
mod tasks {}

#[cfg(feature = "knowledge")]
#[doc = include_str!("../../docs/cards.md")]
mod cards {}

#[cfg(feature = "knowledge")]
#[doc = include_str!("../../docs/memory.md")]
mod memory {}

#[cfg(feature = "intuition")]
#[doc = include_str!("../../docs/intuition.md")]
mod intuition {}
