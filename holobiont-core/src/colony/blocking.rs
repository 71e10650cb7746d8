//! One task at a time, on the caller's thread. It is also the shortest example of a driver.

use alloc::string::String;

use super::{Colony, Input, Output};
use crate::error::{Result, ensure, error};
use crate::trace::Event;
use crate::{Failure, Outcome, Period, Reply, Request, Task, Text, ToolCall};

/// With no clock, each task counts as this long, so that a model which was set aside comes back.
const ASSUMED_TASK_MS: u64 = 1_000;

/// What [`Colony::run`] needs done. Any `FnMut(&Request) -> Result<Reply, Failure>` is one.
pub trait Host {
    /// Calls a model, once.
    fn call(&mut self, request: &Request) -> Result<Reply, Failure>;

    /// Scores an answer to a task that has `check` set.
    fn check(&mut self, _answer: &str) -> Result<f64, String> {
        Err("the host has no check".into())
    }

    /// Runs one of the task's tools.
    fn tool(&mut self, _call: &ToolCall) -> Result<Text, Text> {
        Err("The tool is not available.".into())
    }

    /// Runs a function that a card or a workflow names. The arguments are a `FunctionCall`.
    fn function(&mut self, _call: &ToolCall) -> Result<Text, Text> {
        Err("the host has no functions".into())
    }

    /// Receives the trace, if the colony [`listen`](Colony::listen)s.
    fn event(&mut self, _event: Event) {}

    /// Milliseconds since 1970. With no clock, cool-downs are skipped, and nothing times out.
    fn now(&mut self) -> Option<u64> {
        None
    }

    /// Waits out a cool-down. A host with a clock must do so for real.
    fn sleep(&mut self, _ms: u64) {}
}

impl<F: FnMut(&Request) -> Result<Reply, Failure>> Host for F {
    fn call(&mut self, request: &Request) -> Result<Reply, Failure> {
        self(request)
    }
}

impl Colony {
    /// Runs a task to its end, judges included, making one call at a time.
    ///
    /// It is an error only if the task is refused. One that was stopped has an outcome that says why.
    pub fn run(
        &mut self,
        task: impl Into<Task>,
        mut call: impl FnMut(&Request) -> Result<Reply, Failure>,
    ) -> Result<Outcome> {
        self.run_on(task, &mut call)
    }

    /// [`run`](Self::run) with a host that can also check answers, run tools and tell the time.
    pub fn run_on(&mut self, task: impl Into<Task>, host: &mut impl Host) -> Result<Outcome> {
        ensure!(
            self.by_serial.is_empty(),
            InvalidTask,
            "`run` cannot be used while submitted tasks are unfinished"
        );
        let clock = host.now();
        ensure!(
            clock.is_some() || self.config.budget.per == Period::Total,
            InvalidConfig,
            "a budget per day or month needs a clock: use `run_on` with a host that has `now`"
        );
        let mut now = clock.unwrap_or(self.clock.wall + ASSUMED_TASK_MS);
        let id = self.submit(now, task.into())?;
        loop {
            let input = match self.poll() {
                Some(Output::Done(outcome)) if outcome.id == id => return Ok(*outcome),
                Some(Output::Call { id, request, .. }) => match host.call(&request) {
                    Ok(reply) => Input::Reply(id, reply),
                    Err(failure) => Input::Failed(id, failure),
                },
                Some(Output::Check { id, answer, .. }) => Input::Checked(id, host.check(&answer)),
                Some(Output::Tool { id, call, .. }) => Input::ToolResult(id, host.tool(&call)),
                Some(Output::Function { id, call, .. }) => Input::ToolResult(id, host.function(&call)),
                Some(Output::Event(event)) => {
                    host.event(event);
                    continue;
                }
                Some(_) => continue,
                None => {
                    let wake = self.deadline().ok_or_else(|| error!(Internal, "a task was lost"))?;
                    host.sleep(wake.saturating_sub(now));
                    now = wake;
                    Input::Tick
                }
            };
            now = host.now().unwrap_or(now);
            self.handle(now, input);
        }
    }
}
