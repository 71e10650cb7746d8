//! A colony that threads share.

use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use holobiont_bindings::{Colony, Error, Id, Input, Outcome, Output, Receipt, Result, Until, new_instance};

use crate::post::Post;
use crate::{lock, now};

/// A colony with its lock and clock. A task's outputs go to the thread that [`run`](Self::run)s it or, if it
/// was [`submit`](Self::submit)ted, to whoever [`poll`](Self::poll)s. No lock is held while a host works.
#[derive(Debug)]
pub struct SharedColony {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug)]
struct State {
    colony: Colony,
    post: Post,
    /// The store refused the last step, and holds its outputs back until a tick tries again.
    unsaved: bool,
    /// Runs that wait for a change. Waking none would still be a system call.
    sleepers: usize,
}

/// The error that an outcome is, if it has no answer and did not meet one of the caller's own caps.
pub fn fault(outcome: &Outcome) -> Option<&Error> {
    outcome.stopped.as_ref().filter(|error| outcome.answer.is_none() && !error.code.is_cap())
}

impl SharedColony {
    /// A colony from a `Config` as JSON, with its state in the SQLite file or the fleet that `state` names, if any.
    pub fn new(config: &str, state: Option<&str>) -> Result<Self> {
        let mut colony = match state {
            Some(path) => Colony::open(config, new_instance(), Path::new(path)),
            None => Colony::new(config, new_instance()),
        }?;
        colony.receipt(Until::Ready)?.map_or(Ok(()), Receipt::wait)?;
        Ok(Self::share(colony))
    }

    /// The colony that saved these bytes, under today's `config`.
    pub fn load(config: &str, bytes: &[u8]) -> Result<Self> {
        Colony::load(config, new_instance(), bytes).map(Self::share)
    }

    fn share(colony: Colony) -> Self {
        Self {
            state: Mutex::new(State { colony, post: Post::default(), unsaved: false, sleepers: 0 }),
            changed: Condvar::new(),
        }
    }

    /// Acts on the colony, given the time, and delivers the outputs that follow. In a fleet it then waits,
    /// without the lock, until the store has what feedback or a command changed.
    pub fn with<T>(&self, act: impl FnOnce(&mut Colony, u64) -> Result<T>) -> Result<T> {
        let mut state = lock(&self.state);
        let result = act(&mut state.colony, now());
        // The act itself took place. Runs hear of a failure to save it at once, and a poller at its next poll.
        self.drain(&mut state).ok();
        let receipt = state.colony.receipt(Until::Changed);
        drop(state);
        let value = result?;
        receipt?.map_or(Ok(()), Receipt::wait).map(|()| value)
    }

    /// Takes in a chunk, a score, a tool's result or a cancellation.
    pub fn handle(&self, input: Input) -> Result<()> {
        self.with(|colony, now| colony.handle(now, input))
    }

    /// Accepts a task whose outputs are for [`poll`](Self::poll).
    pub fn submit(&self, text: &str, options: Option<&str>) -> Result<Id> {
        self.accept(text, options, Post::open_submitted)
    }

    /// The next output of a submitted task, or the next event.
    pub fn poll(&self) -> Result<Option<Output>> {
        let mut state = lock(&self.state);
        if state.post.polled.is_empty() {
            self.tick(&mut state)?;
        }
        Ok(state.post.polled.pop_front())
    }

    /// How long a poller may wait before it polls again. `None` while the colony is idle.
    pub fn timeout_ms(&self) -> Option<u64> {
        let mut state = lock(&self.state);
        if state.post.polled.is_empty() && !state.unsaved { state.timeout_ms() } else { Some(0) }
    }

    /// Runs a task to its end, and gives `host` each output before the last, on this thread. The host
    /// answers through [`with`](Self::with), at once or later from any thread. Its error ends the run.
    pub fn run(
        &self,
        text: &str,
        options: Option<&str>,
        mut host: impl FnMut(Output) -> Result<()>,
    ) -> Result<Outcome> {
        let task = self.accept(text, options, Post::open_run)?;
        let mut follow = || loop {
            match self.next(task)? {
                Output::Done(outcome) => return Ok(*outcome),
                output => host(output)?,
            }
        };
        let result = follow();
        lock(&self.state).post.close_run(task);
        // The first error is the one to report.
        result.inspect_err(|_| drop(self.handle(Input::Cancel(task))))
    }

    fn accept(&self, text: &str, options: Option<&str>, open: fn(&mut Post, Id)) -> Result<Id> {
        let mut state = lock(&self.state);
        let task = state.colony.submit(now(), text, options)?;
        open(&mut state.post, task);
        self.drain(&mut state).ok();
        Ok(task)
    }

    fn next(&self, task: Id) -> Result<Output> {
        let mut state = lock(&self.state);
        loop {
            if let Some(output) = state.post.take(task)? {
                return Ok(output);
            }
            match state.timeout_ms() {
                Some(0) => self.tick(&mut state)?,
                // A check or a tool may have no time limit.
                wait => {
                    let wait = wait.map_or(Duration::MAX, Duration::from_millis);
                    state.sleepers += 1;
                    state = self.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
                    state.sleepers -= 1;
                }
            }
        }
    }

    fn tick(&self, state: &mut State) -> Result<()> {
        if state.timeout_ms() == Some(0) || state.unsaved {
            state.colony.handle(now(), Input::Tick)?;
        }
        self.drain(state)
    }

    fn drain(&self, state: &mut State) -> Result<()> {
        if state.sleepers > 0 {
            self.changed.notify_all();
        }
        state.unsaved = true;
        while let Some(output) = state.colony.poll().inspect_err(|error| state.post.fail_runs(error))? {
            state.post.deliver(output);
        }
        state.unsaved = false;
        Ok(())
    }
}

impl State {
    fn timeout_ms(&mut self) -> Option<u64> {
        self.colony.deadline().map(|deadline| deadline.saturating_sub(now()))
    }
}

impl Drop for SharedColony {
    fn drop(&mut self) {
        // Whoever needs to know of a failure flushes first.
        lock(&self.state).colony.flush().ok();
    }
}
