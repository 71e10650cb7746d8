//! JSON at the edge.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Deserializer;

use crate::{Code, Error, Result};

/// Parses `json`. An error has the code `code` and names the path of the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &str, code: Code) -> Result<T> {
    let mut reader = Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut reader)
        .map_err(|cause| refusal(code, &cause.path().to_string(), cause.inner()))?;
    reader.end().map_err(|cause| refusal(code, ".", &cause))?;
    Ok(value)
}

fn refusal(code: Code, path: &str, cause: &serde_json::Error) -> Error {
    let mut message = cause.to_string();
    // A binding wrote the JSON from its user's values, so a position in it would only confuse.
    if let Some(position) = message.rfind(" at line ").filter(|_| cause.is_data()) {
        message.truncate(position);
    }
    match path {
        "." | "?" => Error::new(code, message),
        path => Error::new(code, message).at(format_args!("`{path}`")),
    }
}

/// Any of the core's types as JSON: an outcome, a request, a choice, an event, an error.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the core's maps have only text as keys")
}

/// The value in `json`, or the default if there is none.
pub(crate) fn or_default<T: DeserializeOwned + Default>(json: Option<&str>, code: Code) -> Result<T> {
    json.filter(|json| !json.is_empty()).map_or_else(|| Ok(T::default()), |json| from_json(json, code))
}
