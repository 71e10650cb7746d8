//! Fills any `Deserialize` type from a tree. Keys and choices match in any spelling (`max_tokens`,
//! `maxTokens`), a number may stand in quotes, and an unknown key gets a suggestion.

use std::fmt::{self, Display};

use holobiont_core::{Error, Result};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Unexpected, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::Value as Scalar;

use super::{Node, Value};
use crate::names;

impl Node {
    /// Reads the value into any type. An error names the file, the line and the key.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        self.read_beside(&[])
    }

    /// Reads one table into two structs. The keys in `apart` go to neither, and are the caller's to read.
    pub fn read_split<A: DeserializeOwned, B: DeserializeOwned>(&self, apart: &[&str]) -> Result<(A, B)> {
        Ok((
            self.read_beside(&[apart, keys::<B>()].concat())?,
            self.read_beside(&[apart, keys::<A>()].concat())?,
        ))
    }

    /// Reads a table into a struct, passing over the keys in `others`.
    pub fn read_beside<T: DeserializeOwned>(&self, others: &[&str]) -> Result<T> {
        T::deserialize(Reader { node: self, others }).map_err(|fault| fault.at(self))
    }
}

/// The keys that the struct `T` takes.
fn keys<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Probe<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = Fault;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
            Err(Fault::Here(String::new()))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            keys: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Fault> {
            *self.0 = keys;
            self.deserialize_any(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut keys: &[&str] = &[];
    let _ = T::deserialize(Probe(&mut keys));
    keys
}

/// An error, which takes the place of the innermost value that it passes.
#[derive(Debug)]
enum Fault {
    Here(String),
    Placed(Error),
}

impl Fault {
    fn at(self, node: &Node) -> Error {
        match self {
            Self::Here(message) => node.error(message),
            Self::Placed(error) => error,
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Here(message) => message.fmt(f),
            Self::Placed(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::Here(message.to_string())
    }

    fn invalid_type(found: Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number, 0 or more and not too large",
            "f32" | "f64" => "a number",
            "a boolean" => "true or false",
            "a string" | "path string" => "text",
            "a sequence" => "a list",
            other if other == "a map" || other.starts_with("struct ") => "a table",
            other => other,
        };
        let found = match found {
            Unexpected::Str(_) => "text".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a table".to_owned(),
            Unexpected::Unit => "null".to_owned(),
            other => other.to_string(),
        };
        Self::Here(format!("expected {expected}; found {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(_: &str, choices: &'static [&'static str]) -> Self {
        Self::Here(format!("expected one of: {}", choices.join(", ")))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::Here(format!("`{key:.64}`: {}", unknown_key(key, known)))
    }
}

fn unknown_key(key: &str, known: &[&str]) -> String {
    if let Some(meant) = names::closest(key, known.iter().copied()) {
        return format!("unknown key; did you mean `{meant}`?");
    }
    let mut known: Vec<_> = known.iter().copied().filter(|key| !key.contains(char::is_uppercase)).collect();
    known.sort_unstable();
    known.dedup();
    format!("unknown key; the keys here are: {}", known.join(", "))
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    others: &'a [&'a str],
}

impl<'a> Reader<'a> {
    fn of(node: &'a Node) -> Self {
        Self { node, others: &[] }
    }

    fn placed<T>(self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.map_err(|fault| Fault::Placed(fault.at(self.node)))
    }

    /// A number or a boolean, with or without quotes.
    fn unquoted(self) -> Option<Scalar> {
        match &self.node.value {
            Value::Scalar(Scalar::String(text)) => text.trim().to_lowercase().parse().ok(),
            Value::Scalar(value) => Some(value.clone()),
            _ => None,
        }
    }

    fn scalar<'de, V: Visitor<'de>>(self, value: &Scalar, visitor: V) -> Result<V::Value, Fault> {
        self.placed(match (value, value.as_u64(), value.as_i64(), value.as_f64()) {
            (_, Some(number), ..) => visitor.visit_u64(number),
            (_, _, Some(number), _) => visitor.visit_i64(number),
            (.., Some(number)) => visitor.visit_f64(number),
            (Scalar::Bool(value), ..) => visitor.visit_bool(*value),
            (Scalar::String(text), ..) => visitor.visit_str(text),
            _ => visitor.visit_unit(),
        })
    }
}

impl<'a> IntoDeserializer<'_, Fault> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! read_as {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.placed(match &self.node.value {
            Value::Scalar(value) => self.scalar(value, visitor),
            Value::List(items) => SeqDeserializer::new(items.iter().map(Self::of)).deserialize_any(visitor),
            Value::Table(fields) => visitor
                .visit_map(MapDeserializer::new(fields.iter().map(|(key, node)| (&**key, Self::of(node))))),
        })
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.unquoted() {
            Some(value) => self.scalar(&value, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.unquoted().filter(Scalar::is_f64).and_then(|value| value.as_f64()) {
            Some(number) if number as u64 as f64 == number => self.placed(visitor.visit_u64(number as u64)),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.node.value {
            Value::Scalar(Scalar::Number(number)) => self.placed(visitor.visit_string(number.to_string())),
            _ => self.deserialize_any(visitor),
        }
    }

    read_as!(deserialize_f64: deserialize_f32 deserialize_bool);
    read_as!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32);
    read_as!(deserialize_str: deserialize_string);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.placed(if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if !name.starts_with("$serde_json") {
            return self.placed(visitor.visit_newtype_struct(self));
        }
        // Raw JSON, such as a schema, can come from serde_json alone.
        let raw = serde_json::to_vec(self.node).and_then(|text| {
            serde_json::Deserializer::from_reader(&*text).deserialize_newtype_struct(name, visitor)
        });
        self.placed(raw.map_err(de::Error::custom))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let fields = match &self.node.value {
            Value::Table(fields) => fields,
            Value::List(_) => return self.placed(Err(de::Error::invalid_type(Unexpected::Seq, &visitor))),
            Value::Scalar(value) => return self.scalar(value, visitor),
        };
        let mut entries: Vec<(&str, Self)> = Vec::new();
        let mut seen = Vec::new();
        // JSON has no comments, so people write them as keys.
        for (key, node) in fields.iter().filter(|(key, _)| !key.starts_with(['$', '_', '/'])) {
            let Some(name) = self.others.iter().chain(known).find(|name| names::same(name, key)) else {
                return Err(Fault::Placed(node.error(unknown_key(key, &[known, self.others].concat()))));
            };
            if seen.contains(name) {
                return Err(Fault::Placed(node.error("this key is given twice")));
            }
            seen.push(name);
            if !self.others.contains(name) && !node.is_null() {
                entries.push((name, Self::of(node)));
            }
        }
        self.placed(visitor.visit_map(MapDeserializer::new(entries.into_iter())))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let choice =
            |name| choices.iter().copied().find(|choice| names::same(choice, name)).unwrap_or_default();
        self.placed(match &self.node.value {
            Value::Table(fields) if fields.len() == 1 => {
                let entry = fields.iter().map(|(key, node)| (choice(key), Self::of(node)));
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entry)))
            }
            _ => visitor.visit_enum(choice(self.node.as_str().unwrap_or_default()).into_deserializer()),
        })
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 char bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}
