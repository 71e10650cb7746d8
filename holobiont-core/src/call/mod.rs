//! What passes between the colony and a model.

mod extras;
mod failure;
mod http;
mod message;
mod reply;
mod request;

pub use extras::{Extras, Native};
pub use failure::{Failure, FailureKind};
pub use message::{Message, Speaker, Tool, ToolCall};
pub use reply::{Reply, Stop, Usage};
pub use request::Request;
