//! The native library and the command, tested as their users meet them.

mod cache;
mod cards;
mod colony;
mod command;
mod eval;
mod mock;
mod provider;
