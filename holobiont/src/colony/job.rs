use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt};
use holobiont_core::knowledge::FunctionCall;
use holobiont_core::{Code, Error, Result, Task, Text, Tool};
use serde_json::Value;

use crate::provider::Asides;

/// Any error of a check, a tool or a function. `?` and `.into()` convert to it, from a string too.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

type Callback<In, Out> = Arc<dyn Fn(In) -> BoxFuture<'static, Result<Out, BoxError>> + Send + Sync>;

pub(super) type Handler = Callback<Value, String>;

/// The host functions that cards and workflows may name.
pub(super) type Functions = Arc<HashMap<Text, Callback<FunctionCall, String>>>;

#[derive(Clone)]
pub(super) struct Check(pub Callback<(Arc<Task>, Text), f64>);

impl Check {
    pub(super) fn new<F>(check: impl Fn(Arc<Task>, Text) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<f64, BoxError>> + Send + 'static,
    {
        Self(Arc::new(move |(task, answer)| check(task, answer).boxed()))
    }
}

/// A task with the functions that check its answer and run its tools. A [`Task`] or a string converts to one.
#[derive(Clone)]
#[must_use]
pub struct Job {
    pub(super) task: Task,
    pub(super) check: Option<Check>,
    pub(super) handlers: HashMap<Text, Handler>,
    pub(super) asides: Option<Asides>,
}

impl Job {
    /// A job with no check and no tools yet.
    pub fn new(task: impl Into<Task>) -> Self {
        Self { task: task.into(), check: None, handlers: HashMap::new(), asides: None }
    }

    /// Scores this task's answers from 0 to 1, in place of the colony's check.
    pub fn check<F>(self, check: impl Fn(Arc<Task>, Text) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<f64, BoxError>> + Send + 'static,
    {
        Self { check: Some(Check::new(check)), ..self }
    }

    /// Offers a tool, in place of any of that name. `handler` gets its arguments, always a JSON object.
    /// The model reads the result or the error.
    pub fn tool<F>(mut self, tool: Tool, handler: impl Fn(Value) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, BoxError>> + Send + 'static,
    {
        self.handlers.insert(tool.name.clone(), Arc::new(move |arguments| handler(arguments).boxed()));
        self.task.tools.retain(|listed| listed.name != tool.name);
        self.task.tools.push(tool);
        self
    }

    /// Gives `asides` what the answering call streams beside its text.
    pub(crate) fn asides(self, asides: Asides) -> Self {
        Self { asides: Some(asides), ..self }
    }

    pub(super) fn or_check(mut self, fallback: Option<&Check>) -> Self {
        self.check = self.check.or_else(|| fallback.cloned());
        self.task.check |= self.check.is_some();
        self
    }

    /// Refuses a task that promises a function which nobody gave.
    pub(super) fn validate(&self) -> Result<()> {
        let is_unhandled =
            |tool: &&Tool| !self.task.return_tool_calls && !self.handlers.contains_key(&tool.name);
        let message = match self.task.tools.iter().find(is_unhandled) {
            Some(tool) => format!("nothing is given to run the tool {:.64?}", tool.name),
            None if self.task.check && self.check.is_none() => "`check` is set, but no check is given".into(),
            None => return Ok(()),
        };
        Err(Error::new(Code::InvalidTask, message))
    }
}

impl From<Task> for Job {
    fn from(task: Task) -> Self {
        Self::new(task)
    }
}

impl From<&str> for Job {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<&String> for Job {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Job {
    fn from(text: String) -> Self {
        Self::new(Task::new(text))
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("task", &self.task).finish_non_exhaustive()
    }
}
