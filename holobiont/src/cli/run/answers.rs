//! `answers.jsonl`: one line for each task, and the record of which tasks are done.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use holobiont::competition::{Reason, Why};
use holobiont::core::TypedBy;
use holobiont::{CallRecord, Error, Id, Outcome, Scorer, Text};
use serde::{Deserialize, Serialize};

use super::Item;
use super::folder::{replace, unwritable};
use crate::cli::terminal;

pub const FILE: &str = holobiont::viz::files::ANSWERS;
/// Takes the answers that no longer belong in that file.
pub const SUPERSEDED: &str = "superseded.jsonl";

/// An [`Outcome`], with the task that it answers.
#[derive(Serialize, Deserialize)]
struct Line {
    id: Text,
    #[serde(rename = "type")]
    task_type: Text,
    typed_by: Option<TypedBy>,
    text: Text,
    expected: Option<Text>,
    answer: Option<Text>,
    quality: Option<f64>,
    scored_by: Option<Scorer>,
    stopped: Option<Error>,
    species: Text,
    swarm: Text,
    model: Option<Text>,
    calls: u64,
    input_tokens: u64,
    output_tokens: u64,
    cost: f64,
    estimated: bool,
    latency_ms: u64,
    judges: Vec<Option<f64>>,
    traits: Vec<Text>,
    why: Why,
    #[serde(skip_serializing_if = "Option::is_none")]
    knowledge: Option<Box<holobiont::knowledge::Grounding>>,
    call_log: Vec<CallRecord>,
    result_id: Id,
    /// Grows with each task that ends.
    order: u64,
    fingerprint: Text,
}

/// What is kept in memory of a line.
pub struct Record {
    pub id: Text,
    pub task_type: Text,
    pub species: Text,
    pub swarm: Text,
    pub quality: Option<f64>,
    pub judges: Vec<Option<f64>>,
    pub stopped: Option<Error>,
    pub has_answer: bool,
    pub tie: bool,
    pub calls: u64,
    pub cost: f64,
    /// Input and output, without the judges' and the teacher's.
    pub generation_tokens: u64,
    pub latency_ms: u64,
    order: u64,
    span: Range<u64>,
}

impl Line {
    fn new(item: &Item, outcome: Outcome, order: u64) -> Self {
        Self {
            id: item.entry.id.clone(),
            task_type: outcome.task_type,
            typed_by: outcome.typed_by,
            text: item.entry.task.text.clone(),
            expected: item.entry.task.expected.clone(),
            answer: outcome.answer,
            quality: outcome.quality,
            scored_by: outcome.scored_by,
            stopped: outcome.stopped,
            species: outcome.species,
            swarm: outcome.swarm,
            model: outcome.model,
            calls: outcome.calls,
            input_tokens: outcome.input_tokens,
            output_tokens: outcome.output_tokens,
            cost: outcome.cost,
            estimated: outcome.estimated,
            latency_ms: outcome.latency_ms,
            judges: outcome.judges,
            traits: outcome.traits,
            why: outcome.why,
            knowledge: outcome.knowledge,
            call_log: outcome.call_log,
            result_id: outcome.id,
            order,
            fingerprint: item.fingerprint.clone(),
        }
    }

    /// Writes it at `end`, and moves that on.
    fn write(self, file: &mut impl Write, end: &mut u64) -> Result<Record> {
        let mut bytes = serde_json::to_vec(&self)?;
        bytes.push(b'\n');
        file.write_all(&bytes)?;
        let span = *end..*end + bytes.len() as u64;
        *end = span.end;
        let generation =
            self.call_log.iter().filter(|call| !matches!(&*call.role, "judge" | "teacher") && !call.shared);
        Ok(Record {
            generation_tokens: generation.map(|call| call.input_tokens + call.output_tokens).sum(),
            id: self.id,
            task_type: self.task_type,
            species: self.species,
            swarm: self.swarm,
            quality: self.quality,
            judges: self.judges,
            stopped: self.stopped,
            has_answer: self.answer.is_some(),
            tie: self.why.reason == Reason::Tie,
            calls: self.calls,
            cost: self.cost,
            latency_ms: self.latency_ms,
            order: self.order,
            span,
        })
    }
}

/// Whether running the task again could not end any differently.
pub fn is_final(stopped: Option<&Error>) -> bool {
    stopped.is_none_or(|error| error.code.is_final())
}

impl Record {
    pub fn is_final(&self) -> bool {
        is_final(self.stopped.as_ref())
    }

    /// Why it failed. A flawed answer that was scored is only a poor one: its quality tells.
    pub fn failure(&self) -> Option<&Error> {
        self.stopped.as_ref().filter(|_| !(self.is_final() && self.has_answer && self.quality.is_some()))
    }
}

/// The file as an earlier life left it, sorted by what becomes of each line.
#[derive(Default)]
pub struct Earlier {
    kept: Vec<(usize, Range<u64>)>,
    superseded: Vec<Range<u64>>,
    /// How many of those are of tasks that were edited or removed.
    orphans: usize,
    failed: HashSet<usize>,
}

impl Earlier {
    pub fn read(path: &Path, items: &[Item]) -> Result<Self> {
        let mut earlier = Self::default();
        if !path.exists() {
            return Ok(earlier);
        }
        let unreadable = || format!("cannot read {}", path.display());
        let mut file = BufReader::new(File::open(path).with_context(unreadable)?);
        let mut open: HashMap<_, _> =
            items.iter().enumerate().map(|(at, item)| (&item.fingerprint, at)).collect();
        let (mut bytes, mut end) = (Vec::new(), 0);
        for number in 1.. {
            bytes.clear();
            let span = end..end + file.read_until(b'\n', &mut bytes).with_context(unreadable)? as u64;
            end = span.end;
            let line: Line = match serde_json::from_slice(&bytes) {
                Ok(line) => line,
                // The end, or a line that a crash cut short: that answer is still in the state.
                Err(_) if !bytes.ends_with(b"\n") => break,
                Err(_) if bytes.trim_ascii().is_empty() => continue,
                Err(_) => bail!(
                    "{}:{number}: this is not a line that `run` wrote; remove it, or use --fresh or another --out",
                    path.display()
                ),
            };
            match open.get(&line.fingerprint).copied() {
                // A task whose cap allowed no call at all costs nothing to try again.
                Some(index)
                    if is_final(line.stopped.as_ref()) && (line.calls > 0 || line.answer.is_some()) =>
                {
                    open.remove(&line.fingerprint);
                    earlier.kept.push((index, span));
                    continue;
                }
                Some(index) => _ = earlier.failed.insert(index),
                None => earlier.orphans += usize::from(line.answer.is_some()),
            }
            earlier.superseded.extend(line.answer.map(|_| span));
        }
        Ok(earlier)
    }

    /// The positions of the tasks whose answer stands.
    pub fn kept(&self) -> HashSet<usize> {
        self.kept.iter().map(|(index, _)| *index).collect()
    }

    pub fn keeps_any(&self) -> bool {
        !self.kept.is_empty()
    }

    pub fn is_of_other_tasks(&self) -> bool {
        self.orphans > 0 && self.kept.is_empty() && self.failed.is_empty()
    }
}

pub struct Answers {
    path: PathBuf,
    file: File,
    end: u64,
    /// By the task's position in its file.
    records: Vec<Option<Record>>,
    next_order: u64,
    failed_before: HashSet<usize>,
}

impl Answers {
    /// Leaves in the file only the final answers to `items`.
    pub fn open(folder: &Path, items: &[Item], earlier: Earlier) -> Result<Self> {
        let (path, aside) = (folder.join(FILE), folder.join(SUPERSEDED));
        let mut old = append_to(&path)?;
        if !earlier.superseded.is_empty() {
            let mut file = append_to(&aside)?;
            let copied =
                earlier.superseded.iter().try_for_each(|span| file.write_all(&read_line(&mut old, span)?));
            copied.and_then(|()| file.sync_data()).with_context(|| unwritable(&aside))?;
        }
        if earlier.orphans > 0 {
            let count = terminal::count(earlier.orphans, "answer");
            terminal::note(format_args!("Moved {count} of edited or removed tasks to {}.", aside.display()));
        }
        let (mut records, mut end) = (items.iter().map(|_| None).collect::<Vec<_>>(), 0);
        replace(&path, |file| {
            for (index, span) in &earlier.kept {
                let line = serde_json::from_slice(&read_line(&mut old, span)?)?;
                // A task with no id of its own is named by its position, which an edit may have changed.
                records[*index] =
                    Some(Line { id: items[*index].entry.id.clone(), ..line }.write(file, &mut end)?);
            }
            Ok(())
        })?;
        let next_order = records.iter().flatten().map(|record| record.order).max().unwrap_or(0) + 1;
        Ok(Self { file: append_to(&path)?, path, end, records, next_order, failed_before: earlier.failed })
    }

    pub fn append(&mut self, index: usize, item: &Item, outcome: Outcome) -> Result<&Record> {
        let written = Line::new(item, outcome, self.next_order).write(&mut self.file, &mut self.end);
        // Part of a line is of no use to a reader, and the answer is still in the state.
        let record = written.inspect_err(|_| drop(self.file.set_len(self.end)));
        self.next_order += 1;
        Ok(self.records[index].insert(record.with_context(|| unwritable(&self.path))?))
    }

    /// Puts what was appended on the disk.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().with_context(|| unwritable(&self.path))
    }

    /// Rewrites the file in the order of the tasks. Nothing can be appended afterwards.
    pub fn put_in_order(&mut self) -> Result<()> {
        let spans = || self.records.iter().flatten().map(|record| &record.span);
        if spans().is_sorted_by_key(|span| span.start) {
            return Ok(());
        }
        replace(&self.path, |file| {
            Ok(spans().try_for_each(|span| file.write_all(&read_line(&mut &self.file, span)?))?)
        })
    }

    pub fn tasks(&self) -> usize {
        self.records.len()
    }

    /// In the order in which they ended.
    pub fn records(&self) -> Vec<&Record> {
        let mut records: Vec<_> = self.records.iter().flatten().collect();
        records.sort_by_key(|record| record.order);
        records
    }

    /// The positions of the tasks that have no final answer.
    pub fn unanswered(&self) -> impl Iterator<Item = usize> {
        (0..self.records.len()).filter(|&index| !self.records[index].as_ref().is_some_and(Record::is_final))
    }

    pub fn all_final(&self) -> bool {
        self.unanswered().next().is_none()
    }

    pub fn failed_before(&self, index: usize) -> bool {
        self.failed_before.contains(&index)
    }
}

pub fn append_to(path: &Path) -> Result<File> {
    OpenOptions::new().read(true).append(true).create(true).open(path).with_context(|| unwritable(path))
}

fn read_line(file: &mut (impl Read + Seek), span: &Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (span.end - span.start) as usize];
    file.seek(SeekFrom::Start(span.start))?;
    file.read_exact(&mut bytes)?;
    if !bytes.ends_with(b"\n") {
        bytes.push(b'\n');
    }
    Ok(bytes)
}
