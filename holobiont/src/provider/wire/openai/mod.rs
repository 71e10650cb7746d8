//! OpenAI chat completions, and the servers that follow them.

mod reply;
mod request;

pub(super) use reply::Completion;
pub(super) use request::fill;
