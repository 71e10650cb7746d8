//! Cards as the rows of a table, or as a tree of JSON, YAML or TOML.

use std::sync::Arc;

use holobiont_core::Result;
use serde_json::Value as Json;

use super::Reader;
use super::record::{self, Field, Record};
use crate::row::{Row, Syntax};
use crate::tree::{Node, Value};
use crate::{Source, names};

pub(super) fn read(source: &Source, reader: &mut Reader) -> Result<()> {
    let is_tree = match source.extension.as_str() {
        "yaml" | "yml" | "toml" => true,
        "csv" | "tsv" | "jsonl" | "ndjson" => false,
        _ => {
            source.text.trim_start().starts_with('{')
                && serde_json::from_str::<serde::de::IgnoredAny>(&source.text).is_ok()
        }
    };
    if is_tree {
        let root = Node::parse(source)?;
        return if source.stem().eq_ignore_ascii_case("synonyms") {
            synonyms(root.get("synonyms").unwrap_or(&root), reader)
        } else {
            tree(&root, reader)
        };
    }
    crate::rows_of(source, &Field::all_names())?
        .into_iter()
        .try_for_each(|row| reader.record(of_row(row)?, true))
}

fn of_row(row: Row) -> Result<Record> {
    let field = |(name, written): &(Arc<str>, Box<str>)| {
        let value = match row.syntax {
            Syntax::Delimited { .. } => match record::typed(unguarded(written)) {
                // An answer may itself be JSON.
                Json::Array(_) | Json::Object(_) if is_prose(name) => unguarded(written).into(),
                value => value,
            },
            // A number stays as it was written.
            Syntax::Json
                if written.starts_with(|c: char| c.is_ascii_digit()) && Field::named(name).is_some() =>
            {
                (**written).into()
            }
            Syntax::Json => serde_json::from_str(written).map_err(|cause| row.error(cause))?,
        };
        Ok((str::to_owned(name), value))
    };
    let fields = row.fields.iter().map(field).collect::<Result<_>>()?;
    Ok(Record { place: row.place, fields })
}

fn is_prose(name: &str) -> bool {
    matches!(Field::named(name), Some(Field::Answer | Field::Body))
}

/// What a spreadsheet would take for the start of a formula.
pub(super) const FORMULA: [char; 4] = ['=', '+', '-', '@'];

/// Without the apostrophe that keeps a spreadsheet from running the cell.
fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA)).unwrap_or(cell)
}

pub(super) fn of_node(node: &Node) -> Result<Record> {
    let Value::Table(fields) = &node.value else {
        return Err(node.error("each card must be a table of fields, such as `question` and `answer`"));
    };
    let fields = fields.iter().map(|(name, value)| (name.clone(), value.to_json())).collect();
    Ok(Record { place: node.place.clone(), fields })
}

/// A list of cards, one card, a list under a name of any kind, cards by id, or answers by question.
fn tree(node: &Node, reader: &mut Reader) -> Result<()> {
    let fields = match &node.value {
        Value::List(items) => return items.iter().try_for_each(|item| reader.record(of_node(item)?, true)),
        Value::Scalar(Json::Null) => return Ok(()),
        Value::Scalar(_) => return Err(node.error("expected a list of cards")),
        Value::Table(fields) => fields,
    };
    let is_list = |node: &Node| match &node.value {
        Value::List(items) => items.iter().all(|item| matches!(item.value, Value::Table(_))),
        _ => false,
    };
    let says = |(name, value): &(String, Node)| {
        matches!(
            Field::named(name),
            Some(Field::Answer | Field::Body | Field::Function | Field::When | Field::Mode)
        ) && !is_list(value)
    };
    if fields.iter().any(says) {
        return reader.record(of_node(node)?, false);
    }
    let has_list = fields.iter().any(|(name, value)| is_list(value) || names::same(name, "cards"));
    for (name, value) in fields.iter().filter(|(name, _)| !name.starts_with(['$', '_'])) {
        match &value.value {
            _ if names::same(name, "synonyms") => synonyms(value, reader)?,
            _ if is_list(value) || names::same(name, "cards") => tree(value, reader)?,
            // Such as the title and version of the whole file.
            _ if has_list => {}
            Value::Table(_) => {
                let mut record = of_node(value)?;
                if !record.has(Field::Id) {
                    record.fields.push(("id".into(), (&**name).into()));
                }
                reader.record(record, false)?;
            }
            _ => {
                let fields =
                    vec![("question".into(), vec![&**name].into()), ("answer".into(), value.to_json())];
                reader.record(Record { place: value.place.clone(), fields }, true)?;
            }
        }
    }
    Ok(())
}

/// Rows, or a table in which a phrase has its term and a term has a list of phrases.
pub(super) fn synonyms(node: &Node, reader: &mut Reader) -> Result<()> {
    let Value::Table(entries) = &node.value else { return tree(node, reader) };
    for (name, value) in entries {
        let (term, phrases) = match (value.to_json(), Json::from(&**name)) {
            (list @ Json::Array(_), term) => (term, list),
            (Json::String(term), phrase) if !term.contains(Field::Synonyms.separators()) => {
                (term.into(), vec![phrase].into())
            }
            (phrases, term) => (term, phrases),
        };
        let fields = vec![("term".into(), term), ("synonyms".into(), phrases)];
        reader.record(Record { place: value.place.clone(), fields }, false)?;
    }
    Ok(())
}
