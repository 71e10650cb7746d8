//! `trace.jsonl`, in the paper's form.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use holobiont::trace::{Event, Kind};
use holobiont::{Config, Id, Outcome, Species, Text};
use serde::Serialize;
use serde_json::{Value, json};

use super::answers::append_to;
use super::folder::{Folder, unwritable};
use super::summary::species_id;

pub const FILE: &str = holobiont::viz::files::TRACE;
const RESULT_ID: &str = "resultId";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    seq: u64,
    ts: u64,
    run_id: &'a str,
    task_id: Option<&'a str>,
    kind: Kind,
    payload: Value,
}

pub struct Trace {
    path: PathBuf,
    file: BufWriter<File>,
    run_id: String,
    next_seq: u64,
    species: HashSet<Text>,
    /// The results whose end is in the file.
    ended: HashSet<Id>,
}

impl Trace {
    /// Goes on after the last whole line.
    pub fn open(folder: &Folder, run_id: &str, config: &Config) -> Result<Self> {
        let path = folder.file(FILE);
        let file = append_to(&path)?;
        let (next_seq, ended) = mend(&file).with_context(|| unwritable(&path))?;
        let species =
            Species::built_in().iter().chain(&config.species).map(|species| species.name.clone()).collect();
        Ok(Self { path, file: BufWriter::new(file), run_id: run_id.to_owned(), next_seq, species, ended })
    }

    pub fn write(&mut self, event: Event, task_id: Option<&str>) -> Result<()> {
        let Event { ts, kind, mut payload, task, .. } = event;
        self.name_species(&mut payload);
        // The key says nothing that `taskId` does not.
        if let (Kind::TaskStart, Some(fields)) = (kind, payload.as_object_mut()) {
            fields.remove("key");
        }
        if let (Kind::TaskEnd, Some(id)) = (kind, task) {
            payload[RESULT_ID] = json!(id);
            self.ended.insert(id);
        }
        let mut line = serde_json::to_vec(&Line {
            seq: self.next_seq,
            ts,
            run_id: &self.run_id,
            task_id,
            kind,
            payload,
        })?;
        line.push(b'\n');
        self.next_seq += 1;
        self.file.write_all(&line).with_context(|| unwritable(&self.path))
    }

    /// Makes up for the end of a task that was saved just before a crash, and never traced.
    pub fn ensure_end(&mut self, task_id: &str, outcome: &Outcome) -> Result<()> {
        if !self.ended.contains(&outcome.id) {
            let Outcome { task_type, species, swarm, quality, calls, cost, latency_ms, stopped, .. } =
                outcome;
            let (tokens, stopped) =
                (outcome.input_tokens + outcome.output_tokens, stopped.as_ref().map(|error| error.code));
            let payload = json!({
                "type": task_type, "species": species, "swarm": swarm, "quality": quality, "calls": calls,
                "tokens": tokens, "cost": cost, "latencyMs": latency_ms, "stopped": stopped, "recovered": true,
            });
            let ts = crate::cli::now();
            self.write(
                Event { seq: 0, ts, task: Some(outcome.id), kind: Kind::TaskEnd, payload },
                Some(task_id),
            )?;
        }
        self.ended.remove(&outcome.id);
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().with_context(|| unwritable(&self.path))
    }

    fn name_species(&self, payload: &mut Value) {
        match payload {
            Value::Array(items) => items.iter_mut().for_each(|item| self.name_species(item)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    match (key.as_str(), value) {
                        ("species", Value::String(name)) if !name.is_empty() => *name = species_id(name),
                        ("tau" | "bias", Value::Object(row)) => {
                            let rename = |name: String| {
                                if self.species.contains(&*name) { species_id(&name) } else { name }
                            };
                            *row = std::mem::take(row)
                                .into_iter()
                                .map(|(name, cell)| (rename(name), cell))
                                .collect();
                        }
                        (_, value) => self.name_species(value),
                    }
                }
            }
            _ => {}
        }
    }
}

/// Cuts off a torn last line. Returns the number of lines, and the results whose end they hold.
fn mend(file: &File) -> io::Result<(u64, HashSet<Id>)> {
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let (mut lines, mut length, mut ended) = (0, 0, HashSet::new());
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        (lines, length) = (lines + 1, length + line.len() as u64);
        if str::from_utf8(&line).is_ok_and(|line| line.contains(RESULT_ID)) {
            let event: Value = serde_json::from_slice(&line).unwrap_or_default();
            ended.extend(event["payload"][RESULT_ID].as_str().and_then(|id| id.parse::<Id>().ok()));
        }
        line.clear();
    }
    file.set_len(length)?;
    Ok((lines, ended))
}
