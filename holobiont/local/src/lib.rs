//! Small language models that run inside the process, on the CPU.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use holobiont_local::{LocalModel, Request};
//!
//! let model = LocalModel::named("smollm2-135m")?;
//! let reply = model.generate(&Request::user("What is the capital of France?"), |piece| {
//!     print!("{piece}");
//!     ControlFlow::Continue(())
//! })?;
//! assert!(reply.text.contains("Paris"));
//! # Ok::<(), holobiont_local::Error>(())
//! ```
//!
//! Every call blocks, so an async program makes it from a blocking thread.

mod catalog;
mod chat;
mod chatml;
mod engine;
mod error;
mod folder;
mod hub;
mod llama;
mod model;
mod prefixes;
mod sampler;
#[cfg(feature = "test-support")]
pub mod test_support;
mod turn;

pub use catalog::DEFAULT_MODELS;
pub use chat::{Message, Reply, Request, Role, Stop};
pub use error::Error;
pub use hub::Hub;
pub use model::LocalModel;
