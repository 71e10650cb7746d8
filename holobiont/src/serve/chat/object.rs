//! A JSON object from which the known fields are taken one by one, so that the unknown ones are what is left.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::serve::error::Refusal;

/// Far more than any request has, and few enough to search one by one.
const MOST_FIELDS: usize = 256;

/// Its values are still the client's own bytes. A field that is null is as good as absent.
#[derive(Default)]
pub(super) struct Object<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self, Refusal> {
        serde_json::from_str(json).map_err(|cause| Refusal::invalid(format!("{:.300}", cause.to_string())))
    }

    pub fn raw(&mut self, name: &str) -> Option<&'a RawValue> {
        self.0.extract_if(.., |(key, _)| key == name).last().map(|(_, value)| value)
    }

    pub fn take<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>, Refusal> {
        self.raw(name).map(|raw| read(name, raw)).transpose()
    }

    pub fn need<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T, Refusal> {
        self.take(name)?.ok_or_else(|| Refusal::field(name, "it is missing"))
    }

    /// Drops the fields that say only what would hold without them, given as their names and JSON.
    pub fn drop_defaults(&mut self, defaults: &[(&str, &str)]) {
        self.0.retain(|(name, value)| {
            let written = value.get().strip_suffix(".0").unwrap_or(value.get());
            let compact = || written.bytes().filter(|byte| !byte.is_ascii_whitespace() || is_string(value));
            !defaults.iter().any(|(known, default)| known == name && compact().eq(default.bytes()))
        });
    }

    /// The name of a field that has not been taken.
    pub fn unknown(&self) -> Option<&str> {
        self.0.first().map(|(name, _)| &**name)
    }

    pub fn rest(self) -> impl Iterator<Item = (Cow<'a, str>, &'a RawValue)> {
        self.0.into_iter()
    }
}

/// The value of the field `name`.
pub(super) fn read<'a, T: Deserialize<'a>>(name: &str, raw: &'a RawValue) -> Result<T, Refusal> {
    serde_json::from_str(raw.get()).map_err(|cause| {
        // Lines and columns count from the field's start, and would mislead.
        let cause = cause.to_string();
        Refusal::field(name, cause.rsplit_once(" at line ").map_or(&*cause, |(problem, _)| problem))
    })
}

pub(super) fn is_string(raw: &RawValue) -> bool {
    raw.get().starts_with('"')
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub(super) struct Word<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;

        impl<'de> Visitor<'de> for Fields {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
                let mut fields = Vec::new();
                while let Some((Word(name), value)) = map.next_entry::<Word, &RawValue>()? {
                    if fields.len() == MOST_FIELDS {
                        return Err(serde::de::Error::custom(format!(
                            "it has more than {MOST_FIELDS} fields"
                        )));
                    }
                    fields.extend((value.get() != "null").then_some((name, value)));
                }
                Ok(Object(fields))
            }
        }

        deserializer.deserialize_map(Fields)
    }
}
