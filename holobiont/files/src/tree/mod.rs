//! Settings files: JSON, TOML or YAML as one ordered tree, in which every value knows its line.
//!
//! Such a file may hold a key, so no error from here quotes a value or a line of it.

mod reader;
mod yaml;

use std::fmt::Display;
use std::path::Path;

use holobiont_core::{Code, Error, Result, limits};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Place, Source, json, names};

/// The largest settings file that is read.
const SETTINGS_BYTES: usize = 4 << 20;

/// A value and its place in a file.
#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) place: Place,
    /// Such as `models.small.max_tokens`; empty at the top.
    path: String,
    /// What was written.
    pub value: Value,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug)]
pub enum Value {
    /// Text, a number, a boolean or null.
    Scalar(serde_json::Value),
    /// A list.
    List(Vec<Node>),
    /// Keys and their values, in the order written.
    Table(Vec<(String, Node)>),
}

impl Node {
    /// Reads a settings file.
    pub fn from_file(path: &Path) -> Result<Self> {
        Source::read(path, SETTINGS_BYTES).and_then(|source| Self::parse(&source)).map_err(as_config_error)
    }

    /// Parses a text as its extension says or, with none that is known, as it looks.
    pub(crate) fn parse(source: &Source) -> Result<Self> {
        if source.text.trim().is_empty() {
            return Ok(Self::empty(source));
        }
        let is_json = match source.extension.as_str() {
            "yaml" | "yml" => return Self::from_yaml(source, &source.text),
            "json" => true,
            "toml" => false,
            _ => source.text.trim_start().starts_with('{'),
        };
        if is_json {
            let root = serde_json::from_str(&source.text).map_err(|cause| json::syntax_error(source, &cause));
            root.and_then(|root| Self::from_json(source, root, String::new(), 0))
        } else {
            let root = DeTable::parse(&source.text).map_err(|cause| toml_error(source, &cause));
            root.and_then(|root| {
                Self::from_toml(source, Spanned::new(0..0, DeValue::Table(root.into_inner())), String::new())
            })
        }
    }

    fn from_json(source: &Source, raw: &RawValue, path: String, depth: usize) -> Result<Self> {
        let line = source.line_of(raw.get());
        if depth > limits::NESTING {
            return Err(source.error(line, format_args!("nested more than {} levels deep", limits::NESTING)));
        }
        let child = |raw, path| Self::from_json(source, raw, path, depth + 1);
        let value = if raw.get().starts_with('{') {
            let fields = json::parse::<json::Fields>(source, raw)?.0.into_iter();
            let fields = fields.map(|(key, raw)| child(raw, join(&path, &key)).map(|node| (key, node)));
            Value::Table(fields.collect::<Result<_>>()?)
        } else if raw.get().starts_with('[') {
            let items = json::parse::<Vec<&RawValue>>(source, raw)?.into_iter().enumerate();
            Value::List(items.map(|(at, raw)| child(raw, format!("{path}[{at}]"))).collect::<Result<_>>()?)
        } else {
            Value::Scalar(json::parse(source, raw)?)
        };
        Ok(Self { place: source.place(line), path, value })
    }

    fn from_toml(source: &Source, written: Spanned<DeValue>, path: String) -> Result<Self> {
        let line = source.line_at(written.span().start);
        let number = |number: Option<serde_json::Number>| match number {
            Some(number) => Ok(Value::Scalar(number.into())),
            None => Err(source.error(line, format_args!("`{path}` must be a finite number"))),
        };
        let value = match written.into_inner() {
            DeValue::Table(table) => {
                let mut fields: Vec<_> = table.into_iter().collect();
                fields.sort_by_key(|(key, _)| key.span().start);
                let fields = fields.into_iter().map(|(key, value)| {
                    let key = key.into_inner().into_owned();
                    Self::from_toml(source, value, join(&path, &key)).map(|node| (key, node))
                });
                Value::Table(fields.collect::<Result<_>>()?)
            }
            DeValue::Array(items) => {
                let items = items.into_iter().enumerate();
                let items = items.map(|(at, item)| Self::from_toml(source, item, format!("{path}[{at}]")));
                Value::List(items.collect::<Result<_>>()?)
            }
            DeValue::Integer(value) => {
                let value = i128::from_str_radix(value.as_str(), value.radix()).ok();
                number(value.and_then(serde_json::Number::from_i128))?
            }
            DeValue::Float(value) => {
                number(value.as_str().parse().ok().and_then(serde_json::Number::from_f64))?
            }
            DeValue::String(text) => Value::Scalar(text.into()),
            DeValue::Boolean(value) => Value::Scalar(value.into()),
            DeValue::Datetime(date) => Value::Scalar(date.to_string().into()),
        };
        Ok(Self { place: source.place(line), path, value })
    }

    /// The value under `key`, however that is spelt, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Table(fields) = &self.value else { return None };
        fields.iter().find(|(name, node)| names::same(name, key) && !node.is_null()).map(|(_, node)| node)
    }

    /// The text, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Scalar(value) = &self.value { value.as_str() } else { None }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("its keys are text")
    }

    pub(crate) fn empty(source: &Source) -> Self {
        Self { place: source.place(1), path: String::new(), value: Value::Table(Vec::new()) }
    }

    /// Gives a table's `key` a text if it has no value, and tells whether it did.
    pub(crate) fn set_default(&mut self, key: &str, text: &str) -> bool {
        let value = Value::Scalar(text.into());
        let node = Self { place: self.place.clone(), path: join(&self.path, key), value };
        let is_missing = self.get(key).is_none();
        if let (true, Value::Table(fields)) = (is_missing, &mut self.value) {
            fields.retain(|(name, _)| !names::same(name, key));
            fields.push((key.to_owned(), node));
        }
        is_missing
    }

    fn is_null(&self) -> bool {
        matches!(self.value, Value::Scalar(serde_json::Value::Null))
    }

    /// An error that names this value's file, line and path.
    pub fn error(&self, message: impl Display) -> Error {
        let path = if self.path.is_empty() { String::new() } else { format!("`{}`: ", self.path) };
        Error::new(Code::InvalidConfig, format!("{}: {path}{message}", self.place))
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Scalar(value) => value.serialize(serializer),
            Value::List(items) => serializer.collect_seq(items),
            Value::Table(fields) => serializer.collect_map(fields.iter().map(|(key, node)| (key, node))),
        }
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { format!("{key:.64}") } else { format!("{path}.{key:.64}") }
}

fn toml_error(source: &Source, cause: &toml::de::Error) -> Error {
    let line = source.line_at(cause.span().unwrap_or_default().start);
    let written = source.text.lines().nth(line - 1).unwrap_or_default();
    let has_decimal_comma =
        written.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']));
    let hint = if written.contains(['\u{a0}', '“', '”', '‘', '’']) {
        " (this line has a no-break space or curly quotes, as text copied from a page does)"
    } else if written.contains('\\') {
        json::BACKSLASH
    } else if has_decimal_comma || written.contains(['$', '%']) {
        " (write a number plainly, such as 1200 or 0.05)"
    } else {
        ""
    };
    source.error(line, format_args!("not valid TOML: {}{hint}", cause.message()))
}

fn as_config_error(error: Error) -> Error {
    if error.code == Code::InvalidValue { Error::new(Code::InvalidConfig, error.message) } else { error }
}
