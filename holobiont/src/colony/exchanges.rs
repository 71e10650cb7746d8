//! What was said to models and what they answered, for those who ask to hear it.

use std::collections::HashMap;
use std::sync::Arc;

use holobiont_core::{Failure, Id, Input, Reply, Request, WorkId};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::clock;

/// One attempt at one call, with its text.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// Whose it is.
    pub task: Id,
    /// What was sent.
    pub request: Arc<Request>,
    /// What came back; `None` if the colony gave it up first.
    pub result: Option<Result<Reply, Failure>>,
    /// In milliseconds since 1970.
    pub started: u64,
}

/// A colony's calls, as they end. All of a task's are here before its outcome is given.
#[derive(Debug)]
pub struct Exchanges(pub(super) UnboundedReceiver<Exchange>);

impl Exchanges {
    /// Waits for the next call to end; `None` once the colony has shut down.
    pub async fn next(&mut self) -> Option<Exchange> {
        self.0.recv().await
    }

    /// The next call, if it has ended already.
    pub fn try_next(&mut self) -> Option<Exchange> {
        self.0.try_recv().ok()
    }
}

/// Pairs requests with their results. With no listener it keeps nothing.
#[derive(Default)]
pub(super) struct Scribe {
    pub listeners: Vec<UnboundedSender<Exchange>>,
    open: HashMap<WorkId, Exchange>,
}

impl Scribe {
    pub(super) fn open(&mut self, id: WorkId, task: Id, request: &Arc<Request>) {
        if !self.listeners.is_empty() {
            self.open
                .insert(id, Exchange { task, request: request.clone(), result: None, started: clock::now() });
        }
    }

    pub(super) fn note(&mut self, input: &Input) {
        match input {
            Input::Reply(id, reply) => self.close(*id, || Some(Ok(reply.clone()))),
            Input::Failed(id, failure) => self.close(*id, || Some(Err(failure.clone()))),
            _ => {}
        }
    }

    pub(super) fn close(&mut self, id: WorkId, result: impl FnOnce() -> Option<Result<Reply, Failure>>) {
        if let Some(open) = self.open.remove(&id) {
            let exchange = Exchange { result: result(), ..open };
            self.listeners.retain(|listener| listener.send(exchange.clone()).is_ok());
        }
    }
}
