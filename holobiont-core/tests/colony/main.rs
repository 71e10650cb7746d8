//! The colony, driven through its public interface by scripted models on a virtual clock.

mod accounts;
mod budgets;
mod chaos;
mod experience;
mod firewalls;
mod fleet;
#[cfg(all(feature = "knowledge", feature = "intuition"))]
mod knowledge;
#[cfg(all(feature = "knowledge", feature = "intuition"))]
mod personas;
mod queen;
mod rate_limits;
mod routing;
mod sim;
mod species;
mod state;
mod tasks;
#[cfg(feature = "intuition")]
mod typing;
mod verdicts;
#[cfg(all(feature = "knowledge", feature = "intuition"))]
mod workflows;
