//! Tables written as JSON: one object a line, or an array of them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use holobiont_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::row::{Row, Syntax};
use super::{Source, names};

pub(super) const BACKSLASH: &str = " (between double quotes, write a path with / or \\\\)";

pub(super) fn rows(source: &Source, header: &[&str]) -> Result<Vec<Row>> {
    let mut values = Vec::new();
    let mut stream = serde_json::Deserializer::from_str(&source.text).into_iter::<&RawValue>();
    loop {
        let rest = source.text[stream.byte_offset()..].trim_start();
        match stream.next() {
            None => break,
            Some(Ok(value)) if value.get().starts_with('[') => {
                values.extend(parse::<Vec<&RawValue>>(source, value)?)
            }
            Some(Ok(value)) => values.push(value),
            // A line that lacks its end is noticed only on the next.
            Some(Err(cause)) if rest.starts_with("{\"") && cause.line() > source.line_of(rest) => {
                return Err(source.error(source.line_of(rest), format_args!("not valid JSON: {cause}")));
            }
            Some(Err(cause)) => return Err(syntax_error(source, &cause)),
        }
    }
    if let [only] = values[..]
        && let Some(list) = wrapped(source, only, header)
    {
        values = list;
    }
    let mut known_names = BTreeSet::new();
    let rows = values.into_iter().map(|value| row(source, value, &mut known_names));
    rows.filter(|row| !row.as_ref().is_ok_and(|row| row.fields.is_empty())).collect()
}

/// The rows of a file such as `{"tasks": [...]}`.
fn wrapped<'a>(source: &Source, value: &'a RawValue, header: &[&str]) -> Option<Vec<&'a RawValue>> {
    let Fields(fields) = parse(source, value).ok()?;
    let is_row = fields.iter().any(|(name, _)| header.iter().any(|column| names::same(name, column)));
    let mut lists = fields.iter().filter(|(_, value)| value.get().starts_with('['));
    match (is_row, lists.next(), lists.next()) {
        (false, Some((_, list)), None) => parse(source, list).ok(),
        _ => None,
    }
}

fn row(source: &Source, value: &RawValue, known_names: &mut BTreeSet<Arc<str>>) -> Result<Row> {
    let line = source.line_of(value.get());
    if !value.get().starts_with('{') {
        return Err(source.error(line, "each entry must be a JSON object, such as {\"text\": \"…\"}"));
    }
    let Fields(written) = parse(source, value)?;
    let mut seen = BTreeSet::new();
    let mut fields = Vec::with_capacity(written.len());
    for (name, value) in &written {
        let name = name.trim();
        if !seen.insert(name) {
            return Err(source.error(line, format_args!("`{name:.64}` is given twice")));
        }
        let name = known_names.get(name).cloned().unwrap_or_else(|| name.into());
        known_names.insert(Arc::clone(&name));
        fields.push((name, value.get().into()));
    }
    Ok(Row { place: source.place(line), syntax: Syntax::Json, fields })
}

/// Reads `value`, which is a part of `source`.
pub(super) fn parse<'a, T: Deserialize<'a>>(source: &Source, value: &'a RawValue) -> Result<T> {
    serde_json::from_str(value.get()).map_err(|error| {
        source.error(source.line_of(value.get()), format_args!("not valid JSON: {}", cause(&error)))
    })
}

pub(super) fn syntax_error(source: &Source, error: &serde_json::Error) -> Error {
    let line = source.text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let (before, rest) = line.split_at_checked(error.column().saturating_sub(1)).unwrap_or_default();
    let hint = match rest.chars().next() {
        Some('/' | '#') => " (JSON Lines has no comments)",
        Some('}' | ']') if before.trim_end().ends_with(',') || before.trim().is_empty() => {
            " (no comma follows the last entry)"
        }
        Some('N' | 'I') if rest.starts_with("NaN") || rest.starts_with("Inf") => {
            " (JSON has no NaN or Infinity; write null)"
        }
        Some('\'' | '“') => " (JSON takes straight double quotes)",
        _ if before.ends_with('\\') => BACKSLASH,
        _ => "",
    };
    let message = format_args!("not valid JSON: {} at column {}{hint}", cause(error), error.column());
    source.error(error.line(), message)
}

/// The message without its position.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

/// An object's fields, in the order written.
pub(super) struct Fields<'a>(pub Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
