//! The colony's handle. `holobiont._driver` calls it, always under one lock of its own.

use std::path::PathBuf;
use std::sync::Mutex;

use holobiont_bindings::{self as facade, Input, Output, Result, WorkId, new_instance};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::conversation::Conversation;
use crate::convert::{OrRaise, Text, lock, now, plain};
use crate::values::{Outcome, Request};

#[pyclass(frozen, module = "holobiont._native")]
pub struct Colony {
    colony: Mutex<facade::Colony>,
    is_stored: bool,
}

#[pyclass(frozen, module = "holobiont._native")]
pub struct Receipt(Mutex<Option<facade::Receipt>>);

#[pymethods]
impl Receipt {
    fn wait(&self, py: Python<'_>) -> PyResult<()> {
        let receipt = lock(&self.0).take();
        py.detach(|| receipt.map_or(Ok(()), facade::Receipt::wait)).or_raise()
    }
}

impl Colony {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        act: impl FnOnce(&mut facade::Colony) -> Result<T> + Send,
    ) -> PyResult<T> {
        let act = || act(&mut lock(&self.colony));
        // Letting other threads run costs more than a step that does not wait for the disk.
        if self.is_stored { py.detach(act) } else { act() }.or_raise()
    }

    fn handle(&self, py: Python<'_>, input: Input) -> PyResult<()> {
        self.with(py, |colony| colony.handle(now(), input))
    }
}

#[pymethods]
impl Colony {
    #[new]
    fn new(py: Python<'_>, config: Text<'_>, saved: Option<&[u8]>, state: Option<PathBuf>) -> PyResult<Self> {
        let colony = match (saved, &state) {
            (Some(saved), _) => facade::Colony::load(&config, new_instance(), saved),
            (_, Some(path)) => py.detach(|| facade::Colony::open(&config, new_instance(), path)),
            _ => facade::Colony::new(&config, new_instance()),
        };
        let mut colony = colony.or_raise()?;
        Ok(Self { is_stored: state.is_some() && !colony.is_in_fleet(), colony: Mutex::new(colony) })
    }

    fn receipt(&self, py: Python<'_>, until: &str) -> PyResult<Option<Receipt>> {
        let receipt = self.with(py, |colony| colony.receipt(until.parse()?))?;
        Ok(receipt.map(|receipt| Receipt(Mutex::new(Some(receipt)))))
    }

    fn submit(
        &self,
        py: Python<'_>,
        text: Text<'_>,
        options: Option<Text<'_>>,
        turns: Option<&Conversation>,
    ) -> PyResult<String> {
        let turns = turns.map(Conversation::take).unwrap_or_default();
        self.with(py, |colony| {
            colony.converse(now(), turns, &text, options.as_deref()).map(|id| id.to_string())
        })
    }

    #[pyo3(signature = (work, text, details = None))]
    fn reply(&self, py: Python<'_>, work: u64, text: Text<'_>, details: Option<Text<'_>>) -> PyResult<()> {
        self.with(py, |colony| colony.reply(now(), WorkId(work), &text, details.as_deref()))
    }

    fn fail(&self, py: Python<'_>, work: u64, report: Text<'_>) -> PyResult<()> {
        self.with(py, |colony| colony.fail(now(), WorkId(work), &report))
    }

    fn chunk(&self, py: Python<'_>, work: u64, text: Text<'_>) -> PyResult<()> {
        self.handle(py, Input::Chunk(WorkId(work), (*text).into()))
    }

    fn checked(&self, py: Python<'_>, work: u64, quality: f64, error: Option<Text<'_>>) -> PyResult<()> {
        self.handle(py, Input::Checked(WorkId(work), error.map_or(Ok(quality), |error| Err((*error).into()))))
    }

    fn tool_result(&self, py: Python<'_>, work: u64, text: Text<'_>, is_error: bool) -> PyResult<()> {
        let text = (*text).into();
        self.handle(py, Input::ToolResult(WorkId(work), if is_error { Err(text) } else { Ok(text) }))
    }

    fn cancel(&self, py: Python<'_>, task: &str) -> PyResult<()> {
        self.handle(py, Input::Cancel(task.parse().or_raise()?))
    }

    fn tick(&self, py: Python<'_>) -> PyResult<()> {
        self.handle(py, Input::Tick)
    }

    /// The next output as its kind, task, work and value. The kinds' numbers are named in `_driver.py`.
    fn poll<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let Some(output) = self.with(py, facade::Colony::poll)? else { return Ok(None) };
        let tuple = match output {
            Output::Call { id, task, request } => {
                (0, task.to_string(), id.0, Request::from(request)).into_pyobject(py)
            }
            Output::Check { id, task, answer } => (1, task.to_string(), id.0, &*answer).into_pyobject(py),
            Output::Tool { id, task, call } => {
                (2, task.to_string(), id.0, (&*call.name, &*call.arguments)).into_pyobject(py)
            }
            Output::Done(outcome) => (4, outcome.id.to_string(), 0, Outcome(outcome)).into_pyobject(py),
            Output::Answered(outcome) => (5, outcome.id.to_string(), 0, Outcome(outcome)).into_pyobject(py),
            Output::Chunk { task, text } => (6, task.to_string(), 0, &*text).into_pyobject(py),
            Output::Discard(task) => (7, task.to_string(), 0, py.None()).into_pyobject(py),
            Output::Abort(id) => (8, "", id.0, py.None()).into_pyobject(py),
            Output::Event(event) => (9, "", 0, plain(py, &event)?).into_pyobject(py),
            Output::Function { id, task, call } => {
                (3, task.to_string(), id.0, &*call.arguments).into_pyobject(py)
            }
        };
        tuple.map(Some)
    }

    /// When to tick, in seconds as `time.time` counts them. Infinite while there is no task.
    fn deadline(&self) -> f64 {
        lock(&self.colony).deadline().map_or(f64::INFINITY, |ms| ms as f64 / 1000.0)
    }

    fn feedback(&self, py: Python<'_>, id: Text<'_>, quality: f64) -> PyResult<bool> {
        self.with(py, |colony| colony.feedback(now(), &id, quality))
    }

    fn command(&self, py: Python<'_>, command: Text<'_>) -> PyResult<String> {
        self.with(py, |colony| colony.command(now(), &command))
    }

    fn save(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, facade::Colony::save)
    }

    fn save_knowledge(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, facade::Colony::save_knowledge)
    }

    fn save_memory(&self, py: Python<'_>, persona: Option<&str>) -> PyResult<Vec<u8>> {
        self.with(py, |colony| colony.save_memory(persona))
    }

    fn disconnect(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, facade::Colony::disconnect)
    }

    fn fork(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |colony| colony.fork(new_instance()))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, facade::Colony::flush)
    }
}
