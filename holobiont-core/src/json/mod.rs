//! JSON that is kept as written, and the reading of typed values.

mod cursor;
mod read;

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::sync::Arc;
use core::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, value::RawValue};

pub use self::read::from_json;
use crate::error::{Error, Result, ensure, error};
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

/// A number with no sign, such as `7`, `07.5` or `.5`. `str::parse` would link a second parser, with 10 KB of tables.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    let digits = text.trim_start_matches('0');
    let zero =
        if text.is_empty() || digits.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "0" };
    from_json(&[zero, digits].concat(), crate::Code::InvalidValue).ok()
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
