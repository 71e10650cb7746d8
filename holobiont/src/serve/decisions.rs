//! Why each request went where it did: the latest in memory and, if asked for, all in a file. Never any text.

use std::collections::VecDeque;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use holobiont_core::competition::Why;
use holobiont_core::{CallRecord, Code, Error, Id, Outcome, Result, Scorer, Text, TypedBy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::body;

const IN_MEMORY: usize = 2048;
/// A file of this size is set aside under another name, in place of the one before it.
const FILE_BYTES: u64 = 64 << 20;
const WRITE_EVERY: Duration = Duration::from_millis(50);
/// How many may wait for the disk. No request does: any more are left out of the file.
const UNWRITTEN: usize = 16_384;

/// How one request was served.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Decision {
    /// First, so that a line of the file can be recognised without being parsed.
    pub id: Id,
    /// When it ended, in milliseconds since 1970.
    pub at: u64,
    /// The name of the key.
    pub account: Option<Text>,
    #[serde(rename = "type")]
    pub task_type: Text,
    pub typed_by: Option<TypedBy>,
    pub species: Text,
    pub swarm: Text,
    pub model: Option<Text>,
    /// The card that answered, declined or was shown first.
    pub card: Option<Text>,
    pub stopped: Option<Code>,
    /// Before any feedback.
    pub quality: Option<f64>,
    pub scored_by: Option<Scorer>,
    pub cost: f64,
    pub latency_ms: u64,
    pub call_log: Vec<CallRecord>,
    pub why: Why,
}

impl Decision {
    pub fn new(outcome: Outcome, account: Option<Text>) -> Self {
        Self {
            id: outcome.id,
            at: crate::clock::now(),
            account,
            task_type: outcome.task_type,
            typed_by: outcome.typed_by,
            species: outcome.species,
            swarm: outcome.swarm,
            model: outcome.model,
            card: outcome.knowledge.and_then(|grounding| grounding.card),
            // A message may quote the answer.
            stopped: outcome.stopped.map(|error| error.code),
            quality: outcome.quality,
            scored_by: outcome.scored_by,
            cost: outcome.cost,
            latency_ms: outcome.latency_ms,
            call_log: outcome.call_log,
            why: outcome.why,
        }
    }
}

#[derive(Default)]
struct Recent {
    decisions: VecDeque<Arc<Decision>>,
    writer: Option<(SyncSender<Arc<Decision>>, JoinHandle<()>)>,
}

pub(super) struct Decisions {
    recent: Mutex<Recent>,
    /// Searched by one request at a time.
    file: Option<Arc<tokio::sync::Mutex<PathBuf>>>,
}

impl Decisions {
    pub fn open(path: Option<PathBuf>) -> Result<Self> {
        let mut recent = Recent::default();
        if let Some(path) = path.clone() {
            let failed = |cause: io::Error| Error::new(Code::Storage, cause.to_string()).at(path.display());
            append_to(&path).map_err(failed)?;
            let ((sender, receiver), own) = (mpsc::sync_channel(UNWRITTEN), path.clone());
            let writer =
                thread::Builder::new().name("decisions".into()).spawn(move || write_all(&own, &receiver));
            recent.writer = Some((sender, writer.map_err(failed)?));
        }
        Ok(Self { recent: recent.into(), file: path.map(|path| Arc::new(path.into())) })
    }

    pub fn add(&self, decision: Decision) {
        let (decision, mut recent) = (Arc::new(decision), self.recent());
        if let Some((sender, _)) = &recent.writer {
            let _ = sender.try_send(decision.clone());
        }
        if recent.decisions.len() == IN_MEMORY {
            recent.decisions.pop_front();
        }
        recent.decisions.push_back(decision);
    }

    pub fn latest(&self, most: usize, keep: impl Fn(&Decision) -> bool) -> Vec<Arc<Decision>> {
        self.recent().decisions.iter().rev().filter(|decision| keep(decision)).take(most).cloned().collect()
    }

    pub async fn find(&self, id: Id) -> Option<Arc<Decision>> {
        if let Some(found) = self.latest(1, |decision| decision.id == id).pop() {
            return Some(found);
        }
        let path = self.file.clone()?.lock_owned().await;
        let search = move || search(&path, id).or_else(|| search(&older(&path), id));
        tokio::task::spawn_blocking(search).await.ok()?.map(Arc::new)
    }

    /// Waits until the file has everything.
    pub fn close(&self) {
        let writer = self.recent().writer.take();
        if let Some((sender, writer)) = writer {
            drop(sender);
            let _ = writer.join();
        }
    }

    fn recent(&self) -> MutexGuard<'_, Recent> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn older(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

fn append_to(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

/// The file is opened for each batch and written in one piece, so several servers can share it.
fn write_all(path: &Path, decisions: &Receiver<Arc<Decision>>) {
    let mut has_failed = false;
    while let Ok(first) = decisions.recv() {
        thread::sleep(WRITE_EVERY);
        let mut lines = Vec::new();
        for decision in std::iter::once(first).chain(decisions.try_iter().take(UNWRITTEN)) {
            body::write(&mut lines, &decision);
            lines.push(b'\n');
        }
        if fs::metadata(path).is_ok_and(|file| file.len() > FILE_BYTES) {
            let _ = fs::rename(path, older(path));
        }
        let written = append_to(path).and_then(|mut file| file.write_all(&lines));
        if let Some(cause) = written.as_ref().err().filter(|_| !has_failed) {
            let _ = writeln!(io::stderr(), "warning: cannot write to {}: {cause}", path.display());
        }
        has_failed = written.is_err();
    }
}

fn search(path: &Path, id: Id) -> Option<Decision> {
    let start = format!("{{\"id\":\"{id}\"");
    let mut lines = BufReader::new(File::open(path).ok()?).split(b'\n').map_while(io::Result::ok);
    lines.find_map(|line| line.starts_with(start.as_bytes()).then(|| serde_json::from_slice(&line).ok())?)
}
