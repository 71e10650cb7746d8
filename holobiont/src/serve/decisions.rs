//! Why each request went where it did: the latest in memory and, if asked for, more on a shelf. Never any text.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use holobiont_core::competition::Why;
use holobiont_core::{CallRecord, Code, Error, Id, Outcome, Result, Scorer, Text, TypedBy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shelf::{OpenShelf, Shelf};

const IN_MEMORY: usize = 2048;
const WRITE_EVERY: Duration = Duration::from_millis(50);
/// How many may wait for the shelf. No request does: any more are left off it.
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
    shelf: Option<Arc<tokio::sync::Mutex<OpenShelf>>>,
}

impl Decisions {
    pub fn open(shelf: Option<Shelf>) -> Result<Self> {
        let Some(shelf) = shelf else { return Ok(Self { recent: Mutex::default(), shelf: None }) };
        let ((sender, receiver), own) = (mpsc::sync_channel(UNWRITTEN), shelf.clone().open()?);
        let writer = thread::Builder::new().name("decisions".into()).spawn(move || write_all(own, &receiver));
        let writer =
            writer.map_err(|cause| Error::new(Code::Storage, format!("cannot start a thread: {cause}")))?;
        let recent = Recent { writer: Some((sender, writer)), ..Recent::default() };
        Ok(Self { recent: recent.into(), shelf: Some(Arc::new(shelf.open()?.into())) })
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

    pub async fn find(&self, id: Id) -> Result<Option<Arc<Decision>>> {
        let found = self.latest(1, |decision| decision.id == id).pop();
        let Some(shelf) = self.shelf.clone().filter(|_| found.is_none()) else { return Ok(found) };
        let mut shelf = shelf.lock_owned().await;
        let found = tokio::task::spawn_blocking(move || shelf.find(id)).await;
        Ok(found.unwrap_or(Ok(None))?.map(Arc::new))
    }

    /// Waits until the shelf has everything.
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

fn write_all(mut shelf: OpenShelf, decisions: &Receiver<Arc<Decision>>) {
    let mut has_failed = false;
    while let Ok(first) = decisions.recv() {
        thread::sleep(WRITE_EVERY);
        let batch: Vec<_> = std::iter::once(first).chain(decisions.try_iter().take(UNWRITTEN)).collect();
        // A store may have closed a connection that lay idle.
        let kept = shelf.keep(&batch).or_else(|_| shelf.keep(&batch));
        if let Some(cause) = kept.as_ref().err().filter(|_| !has_failed) {
            let _ = writeln!(io::stderr(), "warning: decisions are kept only in memory: {cause}");
        }
        has_failed = kept.is_err();
    }
}
