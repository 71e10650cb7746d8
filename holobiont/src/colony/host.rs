//! All that surrounds the state machine: who waits for what, and what is running for them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use holobiont_core::trace::{Event, Kinds};
use holobiont_core::{Code, Colony as Core, Error, Id, Input, Output, Result, Task, Text};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::Providers;
use super::driver::{Command, Inbox, Read, Receipt};
use super::exchanges::Scribe;
use super::job::{Check, Functions, Handler};
use super::run::{Submission, Update};
use super::work::Work;
use crate::clock;
use crate::provider::Asides;

#[derive(Default)]
pub(super) struct Host {
    providers: Providers,
    functions: Functions,
    /// By id and then by arrival: a finished task's key can be asked for twice in one step, under one id.
    callers: BTreeMap<(Id, u64), Caller>,
    arrivals: u64,
    work: Work,
    listeners: Vec<(Kinds, UnboundedSender<Event>)>,
    scribe: Scribe,
    reads: Vec<Read>,
    receipts: Vec<Receipt>,
    /// Those of the receipts that are for something which has to be stored.
    changes: Vec<Receipt>,
    /// Those who wait for the shutdown.
    closers: Vec<oneshot::Sender<Result<()>>>,
    /// How the shutdown went.
    closed: Option<Result<()>>,
}

struct Caller {
    updates: UnboundedSender<Update>,
    check: Option<(Check, Arc<Task>)>,
    handlers: HashMap<Text, Handler>,
    asides: Option<Asides>,
    /// The driver holds no other, so that it ends with its last task and its last handle.
    inbox: Inbox,
}

impl Host {
    pub(super) fn new(providers: Providers, functions: Functions) -> Self {
        Self { providers, functions, ..Self::default() }
    }

    pub(super) fn wanted_events(&self) -> Kinds {
        self.listeners.iter().fold(Kinds::default(), |all, (kinds, _)| all.union(*kinds))
    }

    /// How many calls, checks and tools are running.
    pub(super) fn at_work(&self) -> usize {
        self.work.count()
    }

    /// One receipt for all who wait until their changes are stored, for a store that says so after the step.
    pub(super) fn take_changes(&mut self) -> Option<Receipt> {
        let changes = Some(std::mem::take(&mut self.changes)).filter(|changes| !changes.is_empty())?;
        Some(Box::new(move |saved| changes.into_iter().for_each(|receipt| receipt(saved.clone()))))
    }

    /// Answers those who waited for the step to end.
    pub(super) fn acknowledge(&mut self, core: &mut Core, saved: &Result<()>) {
        self.changes.drain(..).chain(self.receipts.drain(..)).for_each(|receipt| receipt(saved.clone()));
        self.reads.drain(..).for_each(|read| read(core));
    }

    /// Whether a shutdown is wanted and the last task has ended.
    pub(super) fn may_close(&self) -> bool {
        !self.closers.is_empty() && self.callers.is_empty()
    }

    pub(super) fn close(&mut self, saved: Result<()>) {
        self.listeners.clear();
        self.scribe.listeners.clear();
        let closed = self.closed.get_or_insert(saved);
        self.closers.drain(..).for_each(|closer| drop(closer.send(closed.clone())));
    }

    pub(super) fn obey(&mut self, core: &mut Core, now: u64, command: Command) {
        match command {
            Command::Submit(submission) => self.submit(core, now, *submission),
            Command::Input(input) => {
                self.work.note(&input);
                self.scribe.note(&input);
                core.handle(now, input);
            }
            Command::Cancel(ticket) => {
                ticket.get().into_iter().for_each(|id| core.handle(now, Input::Cancel(*id)))
            }
            Command::CancelAll => self.cancel_all(core, now),
            Command::Change(change) => {
                let before = core.unposted();
                let open = if self.closed.is_some() {
                    Err(shut_down())
                } else {
                    Ok((&mut *core, &mut self.providers))
                };
                let receipt = change(open);
                if core.unposted() > before { &mut self.changes } else { &mut self.receipts }.push(receipt);
            }
            Command::Read(read) => self.reads.push(read),
            Command::Listen(..) | Command::Overhear(_) if self.closed.is_some() => {}
            Command::Listen(kinds, listener) => {
                self.listeners.push((kinds, listener));
                core.listen_for(self.wanted_events());
            }
            Command::Overhear(listener) => self.scribe.listeners.push(listener),
            Command::Shutdown(closer) => self.closers.push(closer),
        }
    }

    fn submit(&mut self, core: &mut Core, now: u64, Submission { job, ticket, updates, inbox }: Submission) {
        let is_open = self.closers.is_empty() && self.closed.is_none();
        let valid = if is_open { job.validate() } else { Err(shut_down()) };
        let check = job.check.map(|check| (check, Arc::new(job.task.clone())));
        match valid.and_then(|()| core.submit(now, job.task)) {
            Ok(id) => {
                ticket.get_or_init(|| id);
                self.arrivals += 1;
                self.callers.insert(
                    (id, self.arrivals),
                    Caller { updates, check, handlers: job.handlers, asides: job.asides, inbox },
                );
            }
            Err(error) => drop(updates.send(Update::Ended(Err(error)))),
        }
    }

    fn cancel_all(&self, core: &mut Core, now: u64) {
        self.callers.keys().for_each(|(id, _)| core.handle(now, Input::Cancel(*id)));
    }

    pub(super) fn act(&mut self, output: Output) {
        let task = match &output {
            Output::Event(event) => {
                return self.listeners.retain(|(kinds, listener)| {
                    !kinds.contains(event.kind) || listener.send(event.clone()).is_ok()
                });
            }
            Output::Abort(id) => {
                self.scribe.close(*id, || None);
                return self.work.abort(*id);
            }
            Output::Call { task, .. } | Output::Check { task, .. } | Output::Tool { task, .. } => *task,
            Output::Function { task, .. } | Output::Chunk { task, .. } | Output::Discard(task) => *task,
            Output::Answered(outcome) | Output::Done(outcome) => outcome.id,
        };
        let Some((&key, caller)) = self.callers.range((task, 0)..=(task, u64::MAX)).next() else { return };
        // A caller that has stopped listening has cancelled, or wants no news.
        let tell = |update| drop(caller.updates.send(update));
        match output {
            Output::Call { id, request, .. } => {
                self.scribe.open(id, task, &request);
                let provider = self.providers.get(&request.model).cloned();
                self.work.call(id, &caller.inbox, provider, request, caller.asides.clone());
            }
            Output::Check { id, answer, .. } => {
                self.work.check(id, &caller.inbox, caller.check.clone(), answer)
            }
            Output::Tool { id, call, .. } => {
                self.work.tool(id, &caller.inbox, caller.handlers.get(&call.name).cloned(), call);
            }
            Output::Function { id, call, .. } => {
                self.work.function(id, &caller.inbox, self.functions.clone(), call)
            }
            Output::Chunk { text, .. } => tell(Update::Text(text)),
            Output::Discard(_) => tell(Update::Discard),
            Output::Answered(outcome) => tell(Update::Answered(outcome)),
            Output::Done(outcome) => {
                tell(Update::Ended(Ok(outcome)));
                self.callers.remove(&key);
            }
            Output::Event(_) | Output::Abort(_) => {}
        }
    }

    /// After a step that could not be saved: starts nothing, hands over what is finished, and ends every
    /// other task with `error`. The store keeps the changes, and writes them with the next step that it can.
    pub(super) fn abandon(&mut self, core: &mut Core, outputs: Vec<Output>, error: &Error) {
        let now = clock::now();
        for output in outputs {
            match output {
                Output::Call { id, .. } => core.handle(now, Input::Withdrawn(id)),
                Output::Check { .. } | Output::Tool { .. } | Output::Function { .. } => {}
                news => self.act(news),
            }
        }
        self.cancel_all(core, now);
        while let Some(mut output) = core.poll() {
            if let Output::Done(outcome) = &mut output {
                outcome.stopped = Some(error.clone());
            }
            self.act(output);
        }
    }
}

fn shut_down() -> Error {
    Error::new(Code::Cancelled, "the colony has been shut down")
}
