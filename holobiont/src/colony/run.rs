//! The caller's end of a task.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use futures_util::Stream;
use holobiont_core::{Id, Outcome, Result, Text};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::driver::{Command, Inbox};
use super::{Job, gone};

/// Holds a task's id from when the colony accepts it.
pub(super) type Ticket = Arc<OnceLock<Id>>;

/// A task on its way to the driver.
pub(super) struct Submission {
    pub job: Job,
    pub ticket: Ticket,
    pub updates: UnboundedSender<Update>,
    pub inbox: Inbox,
}

#[derive(Debug)]
pub(super) enum Update {
    Text(Text),
    Discard,
    Answered(Box<Outcome>),
    Ended(Result<Box<Outcome>>),
}

/// A running task, and the future of its outcome. Dropping it cancels the task and aborts its calls.
///
/// It fails only if the task was refused. A task that was accepted has an [`Outcome`] with what it
/// spent, whose [`stopped`](Outcome::stopped) says if anything went wrong.
#[derive(Debug)]
#[must_use = "dropping it cancels the task"]
pub struct Run {
    inbox: Inbox,
    ticket: Ticket,
    updates: UnboundedReceiver<Update>,
    early: Option<Box<Outcome>>,
    /// The end, between its arrival and its being asked for.
    end: Option<Result<Box<Outcome>>>,
    cancels_on_drop: bool,
}

impl Run {
    pub(super) fn start(inbox: &Inbox, job: Job) -> Self {
        let (ticket, (sender, updates)) = (Ticket::default(), mpsc::unbounded_channel());
        let submission = Submission { job, ticket: ticket.clone(), updates: sender, inbox: inbox.clone() };
        let _ = inbox.send(Command::Submit(submission.into()));
        Self { inbox: inbox.clone(), ticket, updates, early: None, end: None, cancels_on_drop: true }
    }

    /// The task's id, once the colony has accepted it: always before its first event.
    pub fn id(&self) -> Option<Id> {
        self.ticket.get().copied()
    }

    /// The outcome as it stands once the answer is final, which is before any judges or shadow run
    /// have ended. Await the run, or [`detach`](Self::detach) it, to let the colony learn from those.
    pub async fn answer(&mut self) -> Result<Outcome> {
        loop {
            match (&self.end, &self.early) {
                (Some(end), _) => return end.clone().map(|outcome| *outcome),
                (None, Some(early)) => return Ok(Outcome::clone(early)),
                (None, None) => drop(poll_fn(|context| self.poll_update(context)).await),
            }
        }
    }

    /// Ends the task at once. The run still gives its outcome, with the best answer so far and the spend.
    pub fn cancel(&self) {
        let _ = self.inbox.send(Command::Cancel(self.ticket.clone()));
    }

    /// Lets the task go on to its end with nobody waiting for it.
    pub fn detach(mut self) {
        self.cancels_on_drop = false;
    }

    /// Takes one update. It keeps an outcome, and gives anything else.
    fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Option<Piece>> {
        match ready!(self.updates.poll_recv(context)).unwrap_or_else(|| Update::Ended(Err(gone()))) {
            Update::Text(text) => return Poll::Ready(Some(Piece::Text(text))),
            Update::Discard => return Poll::Ready(Some(Piece::Discard)),
            Update::Answered(outcome) => self.early = Some(outcome),
            Update::Ended(end) => (self.end, self.cancels_on_drop) = (Some(end), false),
        }
        Poll::Ready(None)
    }

    /// Whether the task's end has arrived.
    pub(crate) fn has_ended(&self) -> bool {
        !self.cancels_on_drop
    }

    fn poll_piece(&mut self, context: &mut Context<'_>) -> Poll<Result<Piece>> {
        self.poll_until(context, false)
    }

    /// The next piece. With `is_early`, the outcome as it stands once the answer is final counts as the end.
    pub(crate) fn poll_until(&mut self, context: &mut Context<'_>, is_early: bool) -> Poll<Result<Piece>> {
        loop {
            if let Some(outcome) = self.early.take_if(|_| is_early) {
                return Poll::Ready(Ok(Piece::Done(outcome)));
            }
            if let Some(end) = self.end.take() {
                return Poll::Ready(end.map(Piece::Done));
            }
            if let Some(piece) = ready!(self.poll_update(context)) {
                return Poll::Ready(Ok(piece));
            }
        }
    }
}

impl Future for Run {
    type Output = Result<Outcome>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        loop {
            if let Piece::Done(outcome) = ready!(self.poll_piece(context))? {
                return Poll::Ready(Ok(*outcome));
            }
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if self.cancels_on_drop {
            self.cancel();
        }
    }
}

/// A part of a streamed task.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// More of the answer.
    Text(Text),
    /// The stream broke and starts again: drop the text so far. Only for a task with `restart_stream`.
    Discard,
    /// The end.
    Done(Box<Outcome>),
}

/// An answer as it comes. Its last item is [`Piece::Done`], or the error that refused the task.
/// Dropping it cancels the task.
#[derive(Debug)]
#[must_use = "dropping it cancels the task"]
pub struct Answer {
    run: Run,
    has_ended: bool,
}

impl Answer {
    /// Waits for the next piece.
    pub async fn next(&mut self) -> Option<Result<Piece>> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }

    /// Ends the task at once. The stream still ends with its outcome.
    pub fn cancel(&self) {
        self.run.cancel();
    }
}

impl From<Run> for Answer {
    fn from(run: Run) -> Self {
        Self { run, has_ended: false }
    }
}

impl Stream for Answer {
    type Item = Result<Piece>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let piece = ready!(self.run.poll_piece(context));
        self.has_ended = matches!(piece, Ok(Piece::Done(_)) | Err(_));
        Poll::Ready(Some(piece))
    }
}
