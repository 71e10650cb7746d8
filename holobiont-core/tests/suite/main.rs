//! The core's tests, in one binary.

#[cfg(feature = "knowledge")]
mod knowledge;
#[cfg(feature = "intuition")]
mod intuition;
mod pheromone;
mod routing;
