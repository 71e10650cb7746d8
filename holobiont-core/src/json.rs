//! JSON that is kept as written, and the reading of typed values.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::ToString;
use alloc::sync::Arc;
use core::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, value::RawValue};

use crate::error::{Code, Error, Result, ensure, error};
use crate::limits;

/// Valid JSON, kept as it was written: models fill in a schema's fields in the order given.
///
/// It serialises as the JSON itself, not as a string.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "Value", inline))]
pub struct Json(Arc<RawValue>);

impl Json {
    /// The JSON text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// The parsed value.
    pub fn value(&self) -> Value {
        serde_json::from_str(self.as_str()).expect("it was parsed when it was made")
    }

    fn checked(raw: Box<RawValue>) -> Result<Self> {
        let value = serde_json::from_str(raw.get()).map_err(not_json)?;
        ensure!(
            depth(&value) <= limits::NESTING,
            LimitExceeded,
            "JSON is nested more than {} levels deep",
            limits::NESTING
        );
        Ok(Self(raw.into()))
    }
}

fn not_json(cause: serde_json::Error) -> Error {
    error!(InvalidValue, "not valid JSON: {cause}")
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::checked(serde_json::from_str(text).map_err(not_json)?)
    }
}

impl TryFrom<&Value> for Json {
    type Error = Error;

    fn try_from(value: &Value) -> Result<Self> {
        value.to_string().parse()
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::checked(Box::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// Parses `json`. An error has the code `code` and names the path of the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &str, code: Code) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_str(json);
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
