//! JSON at the edge.

pub use holobiont_core::from_json;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Code, Result};

/// Any of the core's types as JSON: an outcome, a request, a choice, an event, an error.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the core's maps have only text as keys")
}

/// The value in `json`, or the default if there is none.
pub(crate) fn or_default<T: DeserializeOwned + Default>(json: Option<&str>, code: Code) -> Result<T> {
    json.filter(|json| !json.is_empty()).map_or_else(|| Ok(T::default()), |json| from_json(json, code))
}

/// [`or_default`] for a task or a reply, of which there are many: it tracks the path only once it has failed.
/// Saved state links this second reader already. For any other type it would add to the WebAssembly module.
pub(crate) fn quickly<T: DeserializeOwned + Default>(json: Option<&str>, code: Code) -> Result<T> {
    let read = json.filter(|json| !json.is_empty()).and_then(|json| serde_json::from_str(json).ok());
    read.map_or_else(|| or_default(json, code), Ok)
}
