//! OpenAI chat completions, from the server's side.

mod request;
mod response;

pub(super) use request::read;
pub(super) use response::{Chunks, ID_PREFIX, whole};
