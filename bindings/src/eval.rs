//! Comparing policies on recorded outcomes.

use holobiont_core::eval::{self, CompareSettings, Evaluation};
use holobiont_files::{TaskFile, outcomes};
use serde::Deserialize;
use serde_json::Value;

use crate::{Result, to_json};

/// Tasks or outcomes.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a list of rows or, where there are files, the path of one")]
pub enum TableSource {
    /// The rows that a file would have.
    Rows(Vec<Value>),
    /// The path of a file.
    #[cfg(feature = "store")]
    File(String),
}

/// One row a line, so that an error's line is the row's number.
fn lines(rows: &[Value]) -> String {
    rows.iter().map(to_json).collect::<Vec<_>>().join("\n")
}

pub(crate) fn compare(source: &TableSource, settings: &CompareSettings) -> Result<Evaluation> {
    let outcomes = match source {
        TableSource::Rows(rows) => outcomes::parse("outcomes", &lines(rows)),
        #[cfg(feature = "store")]
        TableSource::File(path) => outcomes::read(path.as_ref()),
    };
    eval::compare(&outcomes?, settings)
}

/// Each task after its id.
pub(crate) fn read_tasks(source: &TableSource) -> Result<String> {
    let file = match source {
        TableSource::Rows(rows) => TaskFile::parse("tasks", &lines(rows)),
        #[cfg(feature = "store")]
        TableSource::File(path) => TaskFile::read(path),
    };
    Ok(to_json(&file?.entries.iter().map(|entry| (&entry.id, &entry.task)).collect::<Vec<_>>()))
}
