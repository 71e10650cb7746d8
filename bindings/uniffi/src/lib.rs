//! Holobiont for Kotlin and Swift. `docs/mobile.md` is the manual.

#![allow(clippy::result_large_err, clippy::large_enum_variant, reason = "uniffi passes errors by value")]

mod colony;
mod error;
mod intuition;
mod knowledge;
mod records;
mod router;

use std::path::Path;

pub use error::HolobiontError;
use error::Result;

uniffi::setup_scaffolding!("holobiont");

/// Runs a `Command` that needs no object, such as `"version"` (with its quotes), and returns its result as
/// JSON.
#[uniffi::export]
pub fn command(json: &str) -> Result<String> {
    Ok(holobiont_bindings::command(json)?)
}

/// Writes saved state to a file: atomically, and never over a damaged, foreign or newer one.
#[uniffi::export]
pub fn write_file(path: &str, bytes: Vec<u8>) -> Result<()> {
    Ok(holobiont_bindings::save_file(Path::new(path), &bytes)?)
}

/// Reads a file of saved state, from any language, for a `load`.
#[uniffi::export]
pub fn read_file(path: &str) -> Result<Vec<u8>> {
    Ok(holobiont_bindings::read_file(Path::new(path))?)
}
