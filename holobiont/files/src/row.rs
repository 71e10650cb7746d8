use std::fmt::Display;
use std::sync::Arc;

use holobiont_core::{Code, Error, Result};
use serde::de::DeserializeOwned;

use super::{json, names};

/// One record of a table. Fields are found by name, whatever its letter case and spacing; a field that is
/// null or empty counts as missing.
#[derive(Clone, Debug)]
pub struct Row {
    pub(super) file: Arc<str>,
    pub(super) line: usize,
    pub(super) syntax: Syntax,
    /// Each name with its value as it was written.
    pub(super) fields: Vec<(Arc<str>, Box<str>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Syntax {
    Json,
    Delimited { separator: u8 },
}

impl Row {
    /// The line on which it begins, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The names of its fields, as written.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(name, _)| &**name)
    }

    /// An error that names the file and this row's line.
    pub fn error(&self, message: impl Display) -> Error {
        Error::new(Code::InvalidValue, format!("{}:{}: {message}", self.file, self.line))
    }

    /// The field as text. A number or a boolean is given as it was written.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        match self.written(name) {
            Some(value) if self.syntax == Syntax::Json && value.starts_with(['{', '[']) => {
                Err(self.error(format_args!("`{name}` must be text, not a list or an object")))
            }
            _ => self.text_or_json(name),
        }
    }

    /// The field as text; a list or an object is given as its JSON.
    pub fn text_or_json(&self, name: &str) -> Result<Option<String>> {
        let text = match self.written(name) {
            Some(value) if self.syntax == Syntax::Json && value.starts_with('"') => self.json(name, value)?,
            Some(value) => value.to_owned(),
            None => return Ok(None),
        };
        Ok(Some(text).filter(|text| !text.trim().is_empty()))
    }

    /// The field as a finite number. `true` is 1 and `false` is 0.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        let text = text.trim();
        let number = match text.split_once(',') {
            // Only a file with semicolons shows by itself that a comma is no separator of thousands.
            Some((whole, part)) if part.len() == 3 && whole != "0" && !self.has_decimal_commas() => {
                let advice = "could mean thousands or a fraction; write it without a comma";
                return Err(self.error(format_args!("`{name}`: {text:.40?} {advice}")));
            }
            Some((whole, part)) => format!("{whole}.{part}").parse().ok(),
            None if text.eq_ignore_ascii_case("true") => Some(1.0),
            None if text.eq_ignore_ascii_case("false") => Some(0.0),
            None => text.parse().ok(),
        };
        match number {
            Some(number) if f64::is_finite(number) => Ok(Some(number)),
            _ => Err(self.error(format_args!("`{name}` must be a number, not \"{:.40}\"", text))),
        }
    }

    /// The field as a nested value. In a CSV file the cell holds its JSON.
    pub fn parse<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.written(name).map(|value| self.json(name, value)).transpose()
    }

    fn has_decimal_commas(&self) -> bool {
        self.syntax == Syntax::Delimited { separator: b';' }
    }

    fn written(&self, name: &str) -> Option<&str> {
        let exact = self.fields.iter().find(|(known, _)| **known == *name);
        let (_, value) = exact.or_else(|| self.fields.iter().find(|(known, _)| names::same(known, name)))?;
        let missing = value.is_empty() || self.syntax == Syntax::Json && matches!(&**value, "null" | "\"\"");
        (!missing).then_some(value)
    }

    fn json<T: DeserializeOwned>(&self, name: &str, value: &str) -> Result<T> {
        serde_json::from_str(value).map_err(|cause| {
            // Tracking the path is slow, so it is done only to explain a failure.
            let tracked =
                serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(value));
            let path = tracked.err().map(|error| error.path().to_string()).unwrap_or_default();
            let path = path.trim_matches(['.', '?']);
            let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
            let lead = if cause.is_data() { "" } else { "not valid JSON: " };
            self.error(format_args!("`{name}{dot}{path}`: {lead}{:.300}", json::cause(&cause)))
        })
    }
}
