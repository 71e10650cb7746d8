//! The colony, and the callbacks that it calls.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use holobiont_bindings::core::{self, Failure, FailureKind, Task};
use holobiont_bindings::{Code, Error, FailureReport, HttpResponse, Input, Output, from_json, to_json};
use holobiont_driver::{SharedColony, fault, now};

use crate::error::{CallError, HolobiontError, Result};
use crate::knowledge::{Knowledge, Memory};
use crate::records::{FunctionCall, Outcome, Reply, Request};

/// Your models. Each call has a thread of its own and may block it.
#[uniffi::export(foreign)]
pub trait Provider: Send + Sync {
    /// Calls the model that the request names, once. The colony decides whether to try again.
    fn call(&self, request: Request) -> Result<Reply, CallError>;
}

/// Your test of an answer.
#[uniffi::export(foreign)]
pub trait Check: Send + Sync {
    /// Returns a quality from 0 to 1.
    fn score(&self, answer: String) -> Result<f64, CallError>;
}

/// Runs the tools that a task lists.
#[uniffi::export(foreign)]
pub trait Tools: Send + Sync {
    /// Takes the arguments as JSON. The model reads the result, or the error.
    fn run(&self, name: String, arguments: String) -> Result<String, CallError>;
}

/// Runs the functions that cards and workflows name.
#[uniffi::export(foreign)]
pub trait Functions: Send + Sync {
    /// Returns the answer. An empty one leaves the task to a model.
    fn run(&self, call: FunctionCall) -> Result<String, CallError>;
}

pub fn run_function(
    functions: Option<&dyn Functions>,
    call: core::knowledge::FunctionCall,
) -> Result<String, String> {
    let functions = functions.ok_or("no `functions` were given")?;
    foreign(|| functions.run(call.into())).map_err(|error| error.to_string())
}

/// Runs tasks on your models, and learns which model and species suit each kind. Threads may share it.
#[derive(uniffi::Object)]
pub struct Colony {
    shared: Arc<SharedColony>,
    provider: Arc<dyn Provider>,
    functions: Option<Arc<dyn Functions>>,
}

#[uniffi::export]
impl Colony {
    /// `config` is a `Config` as JSON. `state` is a SQLite file that keeps what it learns and spends.
    #[uniffi::constructor(default(state = None, functions = None))]
    pub fn new(
        config: &str,
        provider: Arc<dyn Provider>,
        state: Option<String>,
        functions: Option<Arc<dyn Functions>>,
    ) -> Result<Self> {
        Ok(Self { shared: Arc::new(SharedColony::new(config, state.as_deref())?), provider, functions })
    }

    /// The colony that saved these bytes, in any language, under today's `config`.
    #[uniffi::constructor(default(functions = None))]
    pub fn load(
        bytes: Vec<u8>,
        config: &str,
        provider: Arc<dyn Provider>,
        functions: Option<Arc<dyn Functions>>,
    ) -> Result<Self> {
        Ok(Self { shared: Arc::new(SharedColony::load(config, &bytes)?), provider, functions })
    }

    /// Runs a task, and blocks until it ends. `options` is the rest of a `Task`, as JSON.
    #[uniffi::method(default(r#type = None, expected = None, options = None, check = None, tools = None))]
    pub fn run(
        &self,
        text: &str,
        r#type: Option<String>,
        expected: Option<String>,
        options: Option<String>,
        check: Option<Arc<dyn Check>>,
        tools: Option<Arc<dyn Tools>>,
    ) -> Result<Outcome> {
        let mut task: Task = from_json(options.as_deref().unwrap_or("{}"), Code::InvalidTask)?;
        task.task_type = r#type.map(Into::into).or(task.task_type);
        task.expected = expected.map(Into::into).or(task.expected);
        task.check = check.is_some();
        if !task.tools.is_empty() && tools.is_none() {
            return Err(Error::new(
                Code::InvalidTask,
                "the task lists tools, so `tools` must be given to run them",
            )
            .into());
        }
        let outcome =
            self.shared.run(text, Some(&to_json(&task)), |output| match (output, &check, &tools) {
                (Output::Call { id, request, .. }, ..) => {
                    let provider = self.provider.clone();
                    self.start(move || match call(&*provider, &request) {
                        Ok(reply) => Input::Reply(id, reply),
                        Err(failure) => Input::Failed(id, failure),
                    })
                }
                (Output::Check { id, answer, .. }, Some(check), _) => {
                    let check = check.clone();
                    self.start(move || {
                        Input::Checked(
                            id,
                            foreign(|| check.score(answer.to_string())).map_err(|error| error.to_string()),
                        )
                    })
                }
                (Output::Tool { id, call, .. }, _, Some(tools)) => {
                    let tools = tools.clone();
                    self.start(move || {
                        let result = foreign(|| tools.run(call.name.to_string(), call.arguments.to_string()));
                        Input::ToolResult(
                            id,
                            result.map(Into::into).map_err(|error| error.to_string().into()),
                        )
                    })
                }
                (Output::Function { id, call, .. }, ..) => {
                    let (functions, call) =
                        (self.functions.clone(), from_json(&call.arguments, Code::Internal)?);
                    self.start(move || {
                        Input::ToolResult(
                            id,
                            run_function(functions.as_deref(), call).map(Into::into).map_err(Into::into),
                        )
                    })
                }
                _ => Ok(()),
            })?;
        match fault(&outcome) {
            None => Ok((&outcome).into()),
            Some(error) => {
                let (code, reason) = (error.code.name().into(), error.message.clone());
                Err(HolobiontError::Unanswered { code, reason, outcome: (&outcome).into() })
            }
        }
    }

    /// Scores a finished task from 0 to 1, now or days later. Returns false for a repeat.
    pub fn feedback(&self, id: &str, quality: f64) -> Result<bool> {
        Ok(self.shared.with(|colony, now| colony.feedback(now, id, quality))?)
    }

    /// The cards that tasks are routed to before any model is called.
    pub fn knowledge(&self) -> Knowledge {
        Knowledge::of(self.shared.clone(), self.functions.clone())
    }

    /// The memory of a persona or, with none, of tasks that have none.
    #[uniffi::method(default(persona = None))]
    pub fn memory(&self, persona: Option<String>) -> Memory {
        Memory::of(self.shared.clone(), persona)
    }

    /// Erases all that is kept of a user, and returns how many things that was.
    pub fn forget_user(&self, user: &str) -> Result<u64> {
        Ok(from_json(&self.command(&format!(r#"{{"forget_user":{}}}"#, to_json(&user)))?, Code::Internal)?)
    }

    /// Runs a `ColonyCommand`, such as `"status"` or `{"freeze": true}`, and returns its result as JSON.
    pub fn command(&self, command: &str) -> Result<String> {
        Ok(self.shared.with(|colony, now| colony.command(now, command))?)
    }

    /// The trace since the last time, as `Event`s in JSON, after the command `{"listen": true}`.
    pub fn events(&self) -> Result<Vec<String>> {
        let mut events = Vec::new();
        while let Some(Output::Event(event)) = self.shared.poll()? {
            events.push(to_json(&event));
        }
        Ok(events)
    }

    /// All that it has learned and spent.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(self.shared.with(|colony, _| colony.save())?)
    }
}

impl Colony {
    /// On a thread of its own, so that a stage's calls run together and one that hangs can time out.
    fn start(&self, work: impl FnOnce() -> Input + Send + 'static) -> core::Result<()> {
        let shared = Arc::downgrade(&self.shared);
        let answer = move || {
            let input = work();
            // The run hears of a failure from the colony.
            shared.upgrade().map(|shared| shared.handle(input))
        };
        let refused = |cause| Error::new(Code::LimitExceeded, format!("no thread could be started: {cause}"));
        thread::Builder::new().spawn(answer).map(drop).map_err(refused)
    }
}

/// uniffi panics if it cannot read what a callback gave.
fn foreign<T>(callback: impl FnOnce() -> Result<T, CallError>) -> Result<T, CallError> {
    let unread = |_| Err(CallError::Other { reason: "the callback's result could not be read".into() });
    catch_unwind(AssertUnwindSafe(callback)).unwrap_or_else(unread)
}

pub fn call(provider: &dyn Provider, request: &core::Request) -> Result<core::Reply, Failure> {
    match foreign(|| provider.call(request.into())) {
        Ok(reply) => {
            core::Reply::try_from(reply).map_err(|error| Failure::new(FailureKind::Other, error.message))
        }
        Err(CallError::Http { status, body, retry_after_ms }) => {
            let http = Some(HttpResponse { status, body, ..HttpResponse::default() });
            Err(FailureReport { http, retry_after_ms, ..FailureReport::default() }.classify(now()))
        }
        Err(CallError::Unavailable { reason }) => Err(Failure::new(FailureKind::Unavailable, reason)),
        Err(CallError::Other { reason }) => Err(Failure::new(FailureKind::Other, reason)),
    }
}
