//! Calls, checks and tools, each on a tokio task of its own.

use std::any::Any;
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use holobiont_core::knowledge::FunctionCall;
use holobiont_core::{Failure, FailureKind, Input, Request, Task, Text, ToolCall, WorkId};
use tokio::task::AbortHandle;

use super::driver::{Command, Inbox};
use super::job::{Check, Functions, Handler};
use crate::Provider;
use crate::provider::{Asides, Chunks};

/// The work in flight. Dropping it aborts all.
#[derive(Default)]
pub(super) struct Work(HashMap<WorkId, AbortHandle>);

impl Work {
    pub(super) fn call(
        &mut self,
        id: WorkId,
        inbox: &Inbox,
        provider: Option<Provider>,
        request: Arc<Request>,
        asides: Option<Asides>,
    ) {
        let chunks = match request.stream.then(|| inbox.clone()) {
            Some(inbox) => {
                Chunks::new(move |text| drop(inbox.send(Command::Input(Input::Chunk(id, text.into())))))
                    .with_asides(asides)
            }
            None => Chunks::default(),
        };
        self.spawn(id, inbox, async move {
            let Some(provider) = provider else {
                return Input::Failed(id, Failure::new(FailureKind::NotFound, "it has no provider"));
            };
            match guarded(provider.stream(request, chunks)).await {
                Ok(Ok(reply)) => Input::Reply(id, reply),
                Ok(Err(failure)) => Input::Failed(id, failure),
                Err(panic) => Input::Failed(id, Failure::new(FailureKind::Other, panic)),
            }
        });
    }

    pub(super) fn check(
        &mut self,
        id: WorkId,
        inbox: &Inbox,
        check: Option<(Check, Arc<Task>)>,
        answer: Text,
    ) {
        self.spawn(id, inbox, async move {
            let score = guarded(async {
                let (Check(check), task) = check.ok_or("there is no check")?;
                check((task, answer)).await.map_err(|error| error.to_string())
            });
            Input::Checked(id, score.await.flatten())
        });
    }

    pub(super) fn tool(&mut self, id: WorkId, inbox: &Inbox, handler: Option<Handler>, call: ToolCall) {
        self.spawn(id, inbox, async move {
            let result = guarded(async {
                let handler = handler.ok_or("there is no such tool")?;
                let arguments = serde_json::from_str(&call.arguments).map_err(|error| error.to_string())?;
                handler(arguments).await.map_err(|error| error.to_string())
            });
            Input::ToolResult(id, result.await.flatten().map(Text::from).map_err(Text::from))
        });
    }

    pub(super) fn function(&mut self, id: WorkId, inbox: &Inbox, functions: Functions, call: ToolCall) {
        self.spawn(id, inbox, async move {
            let call = serde_json::from_str(&call.arguments).expect("the core wrote a `FunctionCall`");
            Input::ToolResult(id, run_function(&functions, call).await.map(Text::from).map_err(Text::from))
        });
    }

    pub(super) fn abort(&mut self, id: WorkId) {
        if let Some(handle) = self.0.remove(&id) {
            handle.abort();
        }
    }

    /// Forgets the work that `input` ends.
    pub(super) fn note(&mut self, input: &Input) {
        ended_by(input).and_then(|id| self.0.remove(&id));
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    fn spawn(&mut self, id: WorkId, inbox: &Inbox, work: impl Future<Output = Input> + Send + 'static) {
        let inbox = inbox.clone();
        let task = tokio::spawn(work.map(move |input| drop(inbox.send(Command::Input(input)))));
        self.0.insert(id, task.abort_handle());
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.0.values().for_each(AbortHandle::abort);
    }
}

/// The work that `input` is the end of.
pub(super) fn ended_by(input: &Input) -> Option<WorkId> {
    match input {
        Input::Reply(id, _) | Input::Failed(id, _) | Input::Checked(id, _) | Input::ToolResult(id, _) => {
            Some(*id)
        }
        _ => None,
    }
}

pub(super) async fn run_function(functions: &Functions, call: FunctionCall) -> Result<String, String> {
    let function =
        functions.get(&call.name).ok_or_else(|| format!("there is no function named {:?}", call.name))?;
    guarded(async { function(call).await.map_err(|error| error.to_string()) }).await.flatten()
}

/// Turns a panic in the user's code into a message.
fn guarded<T>(work: impl Future<Output = T>) -> impl Future<Output = Result<T, String>> {
    AssertUnwindSafe(work).catch_unwind().map(|result| result.map_err(|payload| describe(&*payload)))
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    message.map_or("it panicked".into(), |message| format!("it panicked: {message}"))
}
