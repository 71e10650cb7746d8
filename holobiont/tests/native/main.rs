//! The native library and the command, tested as their users meet them.

mod colony;
mod mock;
mod provider;
