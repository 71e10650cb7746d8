//! The core's tests, in one binary.

mod pheromone;
mod routing;
