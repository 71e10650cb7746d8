//! One record of a table.

use std::fmt::Display;
use std::sync::Arc;

use holobiont_core::{Error, Result};
use serde::Deserialize;

use super::number::{self, Notation};
use super::{Place, json, names};

/// One record of a table. Fields are found by name, whatever its letter case and spacing; a field that is
/// null or empty counts as missing.
#[derive(Clone, Debug)]
pub struct Row {
    pub place: Place,
    pub syntax: Syntax,
    /// Each name with its value as it was written.
    pub fields: Vec<(Arc<str>, Box<str>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Json,
    Delimited { separator: u8 },
}

impl Row {
    /// The names of its fields, as written.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(name, _)| &**name)
    }

    /// An error that names the file and this row's line.
    pub fn error(&self, message: impl Display) -> Error {
        self.place.error(message)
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

    /// The field as a finite number. `true` is 1, `false` is 0 and `85%` is 0.85.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        self.numeral(name, false)
    }

    /// The same for a field that counts something, in which `1,200` has only one meaning.
    pub fn count(&self, name: &str) -> Result<Option<f64>> {
        self.numeral(name, true)
    }

    fn numeral(&self, name: &str, is_count: bool) -> Result<Option<f64>> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        // Spreadsheets part cells with semicolons where the comma marks fractions.
        let decimal = if self.syntax == (Syntax::Delimited { separator: b';' }) { ',' } else { '.' };
        number::parse(text.trim(), Notation { decimal, is_count })
            .map_err(|cause| self.error(format_args!("`{name}`: \"{:.40}\" {cause}", text.trim())))
    }

    /// The field as a nested value. In a CSV file the cell holds its JSON.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<Option<T>> {
        self.written(name).map(|value| self.json(name, value)).transpose()
    }

    fn written(&self, name: &str) -> Option<&str> {
        let exact = self.fields.iter().find(|(known, _)| **known == *name);
        let (_, value) = exact.or_else(|| self.fields.iter().find(|(known, _)| names::same(known, name)))?;
        let missing = value.is_empty() || self.syntax == Syntax::Json && matches!(&**value, "null" | "\"\"");
        (!missing).then_some(value)
    }

    fn json<'a, T: Deserialize<'a>>(&self, name: &str, value: &'a str) -> Result<T> {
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
