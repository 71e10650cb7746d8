//! Comparing policies on recorded outcomes.

use holobiont_core::eval::{self, CompareSettings, Evaluation};
use holobiont_files::outcomes;
use serde::Deserialize;
use serde_json::Value;

use crate::{Result, to_json};

/// Recorded outcomes.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "outcomes must be a list of rows or, where there are files, the path of one")]
pub enum OutcomeSource {
    /// The rows of an outcome file, in any of its layouts.
    Rows(Vec<Value>),
    /// The path of an outcome file.
    #[cfg(feature = "store")]
    File(String),
}

pub(crate) fn compare(source: &OutcomeSource, settings: &CompareSettings) -> Result<Evaluation> {
    let outcomes = match source {
        // One a line, so that an error's line is the row's number.
        OutcomeSource::Rows(rows) => {
            outcomes::parse("outcomes", &rows.iter().map(to_json).collect::<Vec<_>>().join("\n"))
        }
        #[cfg(feature = "store")]
        OutcomeSource::File(path) => outcomes::read(path.as_ref()),
    };
    eval::compare(&outcomes?, settings)
}

/// Each task of a file, after its id.
#[cfg(feature = "store")]
pub(crate) fn read_tasks(path: &str) -> Result<String> {
    let entries = holobiont_files::TaskFile::read(path)?.entries;
    Ok(to_json(&entries.iter().map(|entry| (&entry.id, &entry.task)).collect::<Vec<_>>()))
}
