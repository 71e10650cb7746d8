//! The core's tests, in one binary.

#[cfg(feature = "eval")]
mod compare;
#[cfg(feature = "intuition")]
mod intuition;
#[cfg(feature = "knowledge")]
mod knowledge;
mod pheromone;
