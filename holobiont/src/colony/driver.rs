//! The loop that owns the state machine: wait, give it all that has come in, do as it says.

use std::pin::pin;
use std::time::Duration;
use std::{iter, mem};

use holobiont_core::trace::{Event, Kinds};
use holobiont_core::{Colony as Core, Input, Output, Result};
use holobiont_store::{Fleet, Milestone, Replica, Store};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::exchanges::Exchange;
use super::host::Host;
use super::run::{Submission, Ticket};
use super::{Providers, blocking};
use crate::clock;

/// Commands in one step. Other processes wait for the state file while a step lasts.
const BATCH: usize = 1024;

pub(super) type Inbox = UnboundedSender<Command>;

pub(super) type Read = Box<dyn FnOnce(&mut Core) + Send>;
/// Is given the colony, or why it may not be changed.
type Change = Box<dyn FnOnce(Result<(&mut Core, &mut Providers)>) -> Receipt + Send>;
/// Is told whether a change was saved.
pub(super) type Receipt = Box<dyn FnOnce(Result<()>) + Send>;

pub(super) enum Command {
    Submit(Box<Submission>),
    Input(Input),
    Cancel(Ticket),
    CancelAll,
    Change(Change),
    Read(Read),
    Listen(Kinds, UnboundedSender<Event>),
    Overhear(UnboundedSender<Exchange>),
    Shutdown(oneshot::Sender<Result<()>>),
}

/// Where the colony's state is kept.
#[derive(Default)]
pub(super) enum State {
    #[default]
    Memory,
    File(Box<Store>),
    Fleet(Fleet),
}

pub(super) struct Driver {
    core: Replica,
    state: State,
    commands: Vec<Command>,
    outputs: Vec<Output>,
    host: Host,
}

impl Driver {
    pub(super) fn spawn(core: Replica, state: State, host: Host) -> Inbox {
        let (inbox, commands) = mpsc::unbounded_channel();
        let driver = Box::new(Self { core, state, commands: Vec::new(), outputs: Vec::new(), host });
        tokio::spawn(driver.run(commands));
        inbox
    }

    async fn run(mut self: Box<Self>, mut commands: UnboundedReceiver<Command>) -> Result<()> {
        let (mut timer, mut due) = (pin!(sleep(Duration::ZERO)), None);
        loop {
            tokio::select! {
                biased;
                () = &mut timer, if due.is_some() => {
                    self.commands.push(Command::Input(Input::Tick));
                    due = None;
                }
                received = commands.recv_many(&mut self.commands, BATCH) => if received == 0 {
                    return blocking(move || drop(self.close())).await;
                }
            }
            if !matches!(self.state, State::File(_)) {
                self = self.step();
            } else if !self.relay_chunks() {
                self = blocking(move || self.step()).await?;
            }
            if self.host.may_close() {
                self = blocking(move || self.close()).await?;
            }
            let deadline = self.core.lock().deadline();
            // A timer that is early costs one idle tick, which is less than setting it at every step.
            if let Some(deadline) = deadline.filter(|deadline| due.is_none_or(|due| *deadline < due)) {
                timer
                    .as_mut()
                    .reset(Instant::now() + Duration::from_millis(deadline.saturating_sub(clock::now())));
                due = Some(deadline);
            }
        }
    }

    /// A stream's pieces are not saved, so they need not wait for the file. Tells whether there was nothing else.
    fn relay_chunks(&mut self) -> bool {
        if !self.commands.iter().all(|command| matches!(command, Command::Input(Input::Chunk(..)))) {
            return false;
        }
        let (core, now) = (&mut *self.core.lock(), clock::now());
        self.commands.drain(..).for_each(|command| self.host.obey(core, now, command));
        iter::from_fn(|| core.poll_chunk()).for_each(|chunk| self.host.act(chunk));
        if core.unposted() > 0 {
            self.commands.push(Command::Input(Input::Tick));
        }
        self.commands.is_empty()
    }

    /// With a state file this is one transaction, and nothing is acted on until it is on disk.
    fn step(mut self: Box<Self>) -> Box<Self> {
        let Self { core, state, commands, outputs, host } = &mut *self;
        let mut guard = core.lock();
        let core = &mut *guard;
        let only_reads = commands.iter().all(|command| matches!(command, Command::Read(_)));
        // The outputs are taken here and not left to the store, which would keep back answers if it failed.
        let mut advance = |core: &mut Core| {
            let now = clock::now();
            core.listen_for(host.wanted_events());
            commands.drain(..).for_each(|command| host.obey(core, now, command));
            if !only_reads {
                outputs.extend(iter::from_fn(|| core.poll()));
            }
        };
        let saved = match state {
            State::File(store) if !only_reads => store.step(core, advance).1.map(drop),
            _ => {
                advance(core);
                Ok(())
            }
        };
        match &saved {
            Ok(()) => outputs.drain(..).for_each(|output| host.act(output)),
            Err(error) => host.abandon(core, mem::take(outputs), error),
        }
        if let State::Fleet(fleet) = state
            && let Some(receipt) = host.take_changes()
        {
            fleet.when(Milestone::Stored, receipt);
        }
        host.acknowledge(core, &saved);
        drop(guard);
        self
    }

    fn close(mut self: Box<Self>) -> Box<Self> {
        let saved = match mem::take(&mut self.state) {
            State::Memory => Ok(()),
            State::File(mut store) => store.compact(&mut self.core.lock()),
            State::Fleet(fleet) => fleet.receipt(Milestone::Left).wait(),
        };
        self.host.close(saved);
        self
    }
}
