//! Reads the files that people write: tasks, cards, personas, recorded outcomes and settings.
//!
//! Every error names the file and the line.

#![forbid(unsafe_code)]

mod cards;
mod delimited;
mod front_matter;
mod json;
mod names;
mod number;
pub mod outcomes;
mod personas;
mod row;
mod tasks;
mod text;
pub mod tree;

use std::path::Path;

use holobiont_core::Result;

pub use cards::{CardFiles, Format, growth_file, read_growth, write_growth};
pub use names::closest;
pub use personas::personas;
pub use tasks::{Entry, TaskFile};

use row::Row;
use text::{FILE_BYTES, Place, Source};

/// Reads a table: JSON Lines, a JSON array of objects, or CSV separated by commas, semicolons, tabs or bars.
/// It may be gzipped, and UTF-8 or UTF-16. Empty rows are left out.
///
/// `header` names columns by which the header row of a CSV file is told from any titles above it.
fn rows(path: &Path, header: &[&str]) -> Result<Vec<Row>> {
    rows_of(&Source::read(path, FILE_BYTES)?, header)
}

fn rows_of(source: &Source, header: &[&str]) -> Result<Vec<Row>> {
    let is_json = match source.extension.as_str() {
        "json" | "jsonl" | "ndjson" => true,
        "csv" | "tsv" => false,
        _ => source.text.trim_start().starts_with(['{', '[']),
    };
    if source.text.trim().is_empty() {
        Ok(Vec::new())
    } else if is_json {
        json::rows(source, header)
    } else {
        delimited::rows(source, header)
    }
}
