//! Anthropic Messages, from the server's side.

mod request;
mod response;

pub(super) use request::read;
pub(super) use response::{Blocks, ID_PREFIX, whole};
