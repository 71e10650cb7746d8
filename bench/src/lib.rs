//! What the benchmarks share.

pub mod embeddings;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use holobiont_core::{Task, Text};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A task of an outcome file, on which every model has an outcome.
#[derive(Deserialize)]
pub struct Row {
    /// Its true type.
    #[serde(rename = "type")]
    pub task_type: Text,
    /// Empty if it was not recorded.
    pub text: Text,
    /// By model.
    pub outcomes: BTreeMap<Text, Recorded>,
}

impl Row {
    /// The task to give a colony.
    pub fn task(&self) -> Task {
        let text = if self.text.is_empty() { "(not recorded)".into() } else { self.text.clone() };
        Task::new(text).of_type(self.task_type.clone())
    }
}

/// What one model did on one task.
#[derive(Deserialize)]
pub struct Recorded {
    /// From 0 to 1.
    pub quality: f64,
    /// In the file's own unit.
    pub cost: f64,
    /// Empty if it was not recorded.
    #[serde(default)]
    pub answer: String,
}

/// The mean and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
    (mean, (variance / count).sqrt())
}

/// The rows of a gzipped JSON Lines file.
pub fn read_jsonl<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    let rows = serde_json::Deserializer::from_reader(BufReader::new(GzDecoder::new(file))).into_iter();
    rows.collect::<Result<_, _>>().with_context(|| path.display().to_string())
}
