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
    if let Some((found, expected)) = message.rsplit_once(", expected ")
        && let Some(found) = found.strip_prefix("invalid type: ").or(found.strip_prefix("invalid value: "))
    {
        message = format!("expected {}; found {}", in_words(expected), in_words(found));
    }
    match path {
        "." | "?" => Error::new(code, message),
        path => Error::new(code, message).at(format_args!("`{path}`")),
    }
}

/// What those who do not write Rust call a type.
fn in_words(rust: &str) -> &str {
    match rust {
        "f32" | "f64" => "a number",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number from 0",
        "sequence" | "a sequence" => "a list",
        "map" | "a map" => "an object",
        _ if rust.starts_with("struct ") => "an object",
        _ => rust,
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
