//! Anthropic Messages.

mod reply;
mod request;

pub(super) use reply::Message;
pub(super) use request::fill;
