//! A request's task, from its start to its entry in the books, whether or not the client stays.

use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use holobiont_core::{Id, Outcome, Result, Text};

use super::threads::Thread;
use crate::serve::App;
use crate::serve::body::Room;
use crate::serve::decisions::Decision;
use crate::serve::spans::Opening;
use crate::{Piece, Run};

/// What must be known of a request when its task ends.
pub(super) struct Entry {
    pub app: Arc<App>,
    pub account: Option<Text>,
    pub started: Instant,
    pub thread: Thread,
    pub span: Option<Box<Opening>>,
    pub _room: Room,
}

impl Entry {
    fn close(self, outcome: Outcome) {
        let app = &self.app;
        app.metrics.ended(&outcome, self.account.as_ref(), self.started.elapsed().as_secs_f64());
        if let Some((spans, opening)) = app.spans.as_ref().zip(self.span) {
            spans.end(*opening, &outcome);
        }
        app.dashboard.record(&outcome);
        app.decisions.add(Decision::new(outcome, self.account));
    }
}

/// Dropping it before its answer is complete cancels the task.
pub(super) struct Errand {
    open: Option<(Run, Entry)>,
    is_early: bool,
    is_answered: bool,
}

impl Errand {
    pub fn new(run: Run, entry: Entry, is_early: bool) -> Self {
        Self { open: Some((run, entry)), is_early, is_answered: false }
    }

    pub fn id(&self) -> Option<Id> {
        self.open.as_ref()?.0.id()
    }

    /// The next piece. After the last, call [`finish`](Self::finish) with its outcome.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<Piece>> {
        let Some((run, _)) = &mut self.open else { return Poll::Pending };
        let piece = ready!(run.poll_until(context, self.is_early));
        if piece.is_err() {
            self.open = None;
        }
        Poll::Ready(piece)
    }

    pub fn finish(&mut self, outcome: Outcome) {
        self.is_answered = true;
        self.open.iter().for_each(|(_, entry)| entry.app.threads.note(entry.thread, &outcome));
        if let Some((_, entry)) = self.open.take_if(|(run, _)| run.has_ended()) {
            entry.close(outcome);
        }
    }
}

impl Drop for Errand {
    fn drop(&mut self) {
        let Some((run, entry)) = self.open.take() else { return };
        if !self.is_answered {
            run.cancel();
        }
        // What a cancelled task spent, and what judges go on to spend, still counts.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async { run.await.map(|outcome| entry.close(outcome)) });
        }
    }
}
