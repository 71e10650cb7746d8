//! Makes a report from a run's folder.
//!
//! The charts' data comes first in the page and the tasks' calls last, packed in small blocks. So the charts
//! show before a large file has loaded, and opening a task unpacks one block.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use holobiont_core::trace::Kind;
use holobiont_core::{Id, Text};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::collector::{Collector, KINDS};
use super::files::{ANSWERS, CALLS, Call, HISTORY, Moment, TRACE};
use super::page;
use super::task::{Answer, Row, Task};

/// Of JSON, which a browser unpacks in a few milliseconds.
const BLOCK_BYTES: usize = 256 << 10;

/// What went into a report.
#[derive(Debug)]
pub struct Written {
    /// How many tasks.
    pub tasks: u64,
    /// The files that the folder lacks. The report does without what they hold.
    pub missing: Vec<&'static str>,
}

/// A task, with the block that has its calls and its place in that.
struct Listed {
    task: Task,
    order: u64,
    row: (Row, usize, usize),
}

/// Writes the report of the run in `folder`, which may still be going. Without `text`, it holds no task,
/// prompt or reply.
pub fn write_report(folder: &Path, title: &str, text: bool, out: &mut impl Write) -> Result<Written> {
    let Some(answers) = Lines::open(folder, ANSWERS)? else {
        bail!("{} has no {ANSWERS}, so it is not the folder of a run", folder.display());
    };
    let mut missing = Vec::new();
    let mut open =
        |name| Lines::open(folder, name).inspect(|lines| missing.extend(lines.is_none().then_some(name)));
    let calls = if text { open(CALLS)? } else { None };
    let (trace, history) = (open(TRACE)?, open(HISTORY)?);

    let mut blocks = BufWriter::new(tempfile::tempfile().context("cannot make a temporary file")?);
    let mut listed = pack_tasks(answers, calls.map(Calls::index).transpose()?, text, &mut blocks)?;
    listed.sort_by_key(|listed| listed.order);
    let collector = collect(&listed, trace, history)?;

    out.write_all(page::head(&page::policy(page::REPORT_SCRIPT, "'none'")).as_bytes())?;
    page::write_packed(out, "report", &serde_json::to_vec(&(title, collector.report()))?)?;
    writeln!(out, "<script>{}</script>", page::REPORT_SCRIPT)?;
    let rows: Vec<_> = listed.iter().map(|listed| &listed.row).collect();
    page::write_packed(out, "rows", &serde_json::to_vec(&rows)?)?;
    let mut blocks = blocks.into_inner()?;
    blocks.rewind()?;
    io::copy(&mut blocks, out)?;
    Ok(Written { tasks: collector.tasks(), missing })
}

fn pack_tasks(
    mut answers: Lines,
    mut calls: Option<Calls>,
    text: bool,
    out: &mut impl Write,
) -> Result<Vec<Listed>> {
    let (mut listed, mut json, mut block, mut slot) = (Vec::new(), Vec::new(), 0, 0);
    let mut pack = |json: &mut Vec<u8>, block: usize| {
        json.push(b']');
        page::write_packed(out, &format!("block-{block}"), &std::mem::take(json))
    };
    while answers.advance()? {
        let mut answer: Answer = match serde_json::from_slice(&answers.line) {
            Ok(answer) => answer,
            // The run is writing this line, or died while it did.
            Err(cause) if cause.is_eof() && !answers.line.ends_with(b"\n") => break,
            Err(cause) => bail!(
                "{}:{}: this is not a line that `run` wrote: {cause}",
                answers.path.display(),
                answers.number
            ),
        };
        if !text {
            answer.forget_text();
        }
        let said = calls.as_mut().map(|calls| calls.of(&answer.fingerprint)).transpose()?;
        json.push(if slot == 0 { b'[' } else { b',' });
        let task = answer.task();
        let row = (task.row(answer.id.clone(), answer.text.as_deref().unwrap_or("")), block, slot);
        listed.push(Listed { task, order: answer.order, row });
        serde_json::to_writer(&mut json, &answer.detail(said.unwrap_or_default()))?;
        slot += 1;
        if json.len() >= BLOCK_BYTES {
            pack(&mut json, block)?;
            (block, slot) = (block + 1, 0);
        }
    }
    if slot > 0 {
        pack(&mut json, block)?;
    }
    Ok(listed)
}

/// Plays the run back: tasks, events and moments, in the order in which they came.
fn collect(listed: &[Listed], trace: Option<Lines>, mut history: Option<Lines>) -> Result<Collector> {
    #[derive(Deserialize)]
    struct Event<'a> {
        kind: Kind,
        #[serde(borrow)]
        payload: &'a RawValue,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct End {
        result_id: Id,
    }

    let mut collector = Collector::default();
    commonest(listed, |task| &task.task_type).into_iter().for_each(|name| collector.expect_type(name));
    commonest(listed, |task| &task.swarm).into_iter().for_each(|name| collector.expect_swarm(name));
    let mut next_moment = || history.as_mut().map_or(Ok(None), Lines::next_readable::<Moment>);
    let mut moment = next_moment()?;
    let mut advance = |collector: &mut Collector, task: Option<&Listed>| -> Result<()> {
        task.inspect(|listed| _ = collector.count(&listed.task));
        // A moment can be past the end, if tasks were removed from the file since.
        while let Some(due) =
            moment.take_if(|moment| moment.tasks.min(listed.len() as u64) <= collector.tasks())
        {
            collector.see(due);
            moment = next_moment()?;
        }
        Ok(())
    };
    advance(&mut collector, None)?;
    let (mut tasks, mut unended): (_, HashSet<_>) =
        (listed.iter(), listed.iter().map(|listed| listed.task.id).collect());
    if let Some(mut trace) = trace {
        while trace.advance()? {
            let Ok(Event { kind, payload }) = serde_json::from_slice(&trace.line) else { continue };
            if KINDS.contains(&kind) {
                collector.hear(kind, serde_json::from_str(payload.get()).unwrap_or_default());
            } else if kind == Kind::TaskEnd
                && serde_json::from_str(payload.get()).is_ok_and(|end: End| unended.remove(&end.result_id))
            {
                advance(&mut collector, tasks.next())?;
            }
        }
    }
    tasks.try_for_each(|listed| advance(&mut collector, Some(listed)))?;
    Ok(collector)
}

fn commonest(listed: &[Listed], name: impl Fn(&Task) -> &Text) -> Vec<&Text> {
    let mut counts = HashMap::<_, usize>::new();
    listed.iter().for_each(|listed| *counts.entry(name(&listed.task)).or_default() += 1);
    let mut names: Vec<_> = counts.keys().copied().collect();
    names.sort_by_key(|name| (Reverse(counts[name]), *name));
    names
}

/// A file, read one line at a time.
struct Lines {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
    number: u64,
    /// Where the line ends in the file.
    end: u64,
}

impl Lines {
    fn open(folder: &Path, name: &str) -> Result<Option<Self>> {
        let path = folder.join(name);
        let file = match File::open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => BufReader::with_capacity(1 << 16, file.with_context(|| unreadable(&path))?),
        };
        Ok(Some(Self { path, file, line: Vec::new(), number: 0, end: 0 }))
    }

    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            let length =
                self.file.read_until(b'\n', &mut self.line).with_context(|| unreadable(&self.path))?;
            (self.number, self.end) = (self.number + 1, self.end + length as u64);
            if length == 0 || !self.line.trim_ascii().is_empty() {
                return Ok(length > 0);
            }
        }
    }

    /// Passes over any line that a crash cut short.
    fn next_readable<T: for<'a> Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        while self.advance()? {
            if let Ok(value) = serde_json::from_slice(&self.line) {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Finds a task's calls in their file, so that only one task's text is in memory at a time.
struct Calls {
    path: PathBuf,
    file: File,
    /// By fingerprint: where each line ends, and its length.
    spans: HashMap<Text, Vec<(u64, usize)>>,
}

impl Calls {
    fn index(mut lines: Lines) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            fingerprint: Text,
        }
        let mut spans = HashMap::<_, Vec<_>>::new();
        while let Some(Head { fingerprint }) = lines.next_readable()? {
            spans.entry(fingerprint).or_default().push((lines.end, lines.line.len()));
        }
        Ok(Self { path: lines.path, file: lines.file.into_inner(), spans })
    }

    fn of(&mut self, fingerprint: &str) -> Result<Vec<Call>> {
        let mut calls = Vec::new();
        for (end, length) in self.spans.remove(fingerprint).unwrap_or_default() {
            let (start, mut line) = (SeekFrom::Start(end - length as u64), vec![0; length]);
            let read = self.file.seek(start).and_then(|_| self.file.read_exact(&mut line));
            read.with_context(|| unreadable(&self.path))?;
            calls.extend(serde_json::from_slice(&line).ok());
        }
        Ok(calls)
    }
}
