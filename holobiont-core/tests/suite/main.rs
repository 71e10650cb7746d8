//! The core's tests, in one binary.

#[cfg(feature = "intuition")]
mod compare;
mod intuition;
#[cfg(feature = "knowledge")]
mod knowledge;
mod pheromone;
mod routing;
