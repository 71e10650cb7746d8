//! The loop that owns the state machine: wait, give it all that has come in, do as it says.

use std::pin::pin;
use std::time::Duration;
use std::{iter, mem};

use holobiont_core::trace::{Event, Kinds};
use holobiont_core::{Colony as Core, Input, Output, Result};
use holobiont_store::{Fleet, Milestone, Replica, Store};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};

use super::exchanges::Exchange;
use super::host::Host;
use super::run::{Submission, Ticket};
use super::{Providers, blocking, work};
use crate::clock;

/// Commands in one step. Other processes wait for the state file while a step lasts.
const BATCH: usize = 1024;
/// A flush costs as much as several tasks do. So while more replies are on their way, a step on a state file
/// begins no sooner than this after the last, and saves all that have come by then.
const GATHERING: Duration = Duration::from_millis(5);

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
        let (mut timer, mut due, mut next_flush) = (pin!(sleep(Duration::ZERO)), None, Instant::now());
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
            if !matches!(self.state, State::File(_)) || self.only_reads() {
                let saved = self.step();
                self.act(&saved);
            } else if !self.relay_chunks() {
                self.gather(&mut commands, next_flush).await;
                let saved;
                (saved, self) = blocking(move || (self.step(), self)).await?;
                // Back on the runtime, where waking a task takes no system call.
                self.act(&saved);
                next_flush = Instant::now() + GATHERING;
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

    fn only_reads(&self) -> bool {
        self.commands.iter().all(|command| matches!(command, Command::Read(_)))
    }

    /// Takes more commands until all work has reported, somebody waits to read, or it is time.
    async fn gather(&mut self, commands: &mut UnboundedReceiver<Command>, until: Instant) {
        let (mut awaited, mut seen) = (self.host.at_work(), 0);
        while self.commands.len() < BATCH && Instant::now() < until {
            for command in &self.commands[seen..] {
                match command {
                    Command::Read(_) => return,
                    Command::Input(input) if work::ended_by(input).is_some() => {
                        awaited = awaited.saturating_sub(1)
                    }
                    _ => {}
                }
            }
            seen = self.commands.len();
            let more = commands.recv_many(&mut self.commands, BATCH - seen);
            if awaited == 0 || !matches!(timeout_at(until, more).await, Ok(1..)) {
                return;
            }
        }
    }

    /// Gives the colony its commands and takes its outputs. With a state file this is one transaction.
    fn step(&mut self) -> Result<()> {
        let only_reads = self.only_reads();
        let Self { core, state, commands, outputs, host } = self;
        let core = &mut *core.lock();
        // The outputs are taken here and not left to the store, which would keep back answers if it failed.
        let mut advance = |core: &mut Core| {
            let now = clock::now();
            core.listen_for(host.wanted_events());
            commands.drain(..).for_each(|command| host.obey(core, now, command));
            if !only_reads {
                outputs.extend(iter::from_fn(|| core.poll()));
            }
        };
        match state {
            State::File(store) if !only_reads => store.step(core, advance).1.map(drop),
            _ => {
                advance(core);
                Ok(())
            }
        }
    }

    /// Acts on a step's outputs, now that it is on disk or has failed.
    fn act(&mut self, saved: &Result<()>) {
        let Self { core, state, outputs, host, .. } = self;
        let core = &mut *core.lock();
        match saved {
            Ok(()) => outputs.drain(..).for_each(|output| host.act(output)),
            Err(error) => host.abandon(core, mem::take(outputs), error),
        }
        if let State::Fleet(fleet) = state
            && let Some(receipt) = host.take_changes()
        {
            fleet.when(Milestone::Stored, receipt);
        }
        host.acknowledge(core, saved);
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
