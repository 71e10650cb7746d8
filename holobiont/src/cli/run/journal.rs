//! The files that only `holobiont viz` reads: each call's text, and the trails as they grew.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use holobiont::viz::files::{CALLS, Call, HISTORY, Moment};
use holobiont::{Colony, Exchange};
use serde::Serialize;

use super::Item;
use super::answers::append_to;
use super::folder::{Folder, unwritable};

/// The trails are written each time the run has grown by this part of itself: 430 times in 100,000 tasks.
const GROWTH: usize = 50;

pub struct Journal {
    calls: Lines,
    history: Lines,
    /// How many tasks had ended at the latest moment.
    latest: Option<usize>,
}

impl Journal {
    pub fn open(folder: &Folder) -> Result<Self> {
        let (calls, history) = (Lines::open(folder.file(CALLS))?, Lines::open(folder.file(HISTORY))?);
        Ok(Self { calls, history, latest: None })
    }

    pub fn write_call(&mut self, item: &Item, exchange: Exchange) -> Result<()> {
        self.calls.write(&Call::new(item.entry.id.clone(), item.fingerprint.clone(), exchange))
    }

    /// Writes the trails after `tasks` tasks, if that is due or the run is over.
    pub async fn write_moment(&mut self, colony: &Colony, tasks: usize, is_last: bool) -> Result<()> {
        if self.latest.is_some_and(|latest| tasks <= latest + if is_last { 0 } else { latest / GROWTH }) {
            return Ok(());
        }
        self.latest = Some(tasks);
        self.history.write(&colony.inspect(move |core| Moment::of(core, tasks as u64)).await?)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.calls.flush().and_then(|()| self.history.flush())
    }
}

struct Lines {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Lines {
    /// Ends a line that a crash cut short, so that it does not take the next with it.
    fn open(path: PathBuf) -> Result<Self> {
        let (mut file, mut last) = (append_to(&path)?, [b'\n']);
        if file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)).is_ok() && last != *b"\n" {
            file.write_all(b"\n").with_context(|| unwritable(&path))?;
        }
        Ok(Self { path, file: BufWriter::new(file) })
    }

    fn write(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.file.write_all(&line).with_context(|| unwritable(&self.path))
    }

    fn flush(&mut self) -> Result<()> {
        self.file.flush().with_context(|| unwritable(&self.path))
    }
}
