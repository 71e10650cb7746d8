//! Trails, signals and the equations that move them. Nothing here needs an allocator.
//!
//! The paper's algorithm 1 is [`Bus::compete`], then [`reward`] and [`Matrix::reinforce`]:
//!
//! ```
//! use holobiont_core::Rng;
//! use holobiont_core::pheromone::{Bus, Exponents, Fixed, Matrix, reward};
//!
//! let mut trails = Matrix::<Fixed<3>>::new(3, 0.1)?;
//! let code = trails.push_row(&[0.3, 0.1, 0.1])?;
//! let mut bus = Bus::<Fixed<3>>::new(0.1)?;
//!
//! let winner = bus.compete(trails.row(code)?, &[1.0, 0.5, 0.5], Exponents::default(), &mut Rng::new(0))?;
//! trails.reinforce(code, winner.column, reward(0.8, winner.tie(), 0.3)?)?;
//! assert!((trails.row(code)?[0] - 0.51).abs() < 1e-12);
//! # Ok::<(), holobiont_core::pheromone::Fault>(())
//! ```

mod bus;
mod equations;
mod matrix;
mod scales;
mod storage;

pub use bus::{Bus, Winner, reward};
pub(crate) use equations::within;
pub use equations::{Exponents, Fault, MAX_TAU, activation, downward, probabilities, update, upward};
pub use matrix::Matrix;
pub use scales::{Cell, Scales};
pub use storage::{Fixed, Storage};
