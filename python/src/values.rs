//! What is handed out on the hot path. Each converts a field only when it is read.

use std::sync::Arc;

use holobiont_bindings::core::{Message, Speaker, intuition, knowledge};
use holobiont_bindings::{self as facade, Code, from_json, to_json};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern};

use crate::convert::{OrRaise, plain, record};

/// One call for a model's callback to make.
#[pyclass(frozen, module = "holobiont")]
pub struct Request {
    request: Arc<facade::Request>,
    /// Made once, so that a callback may change the list before it passes it on.
    messages: PyOnceLock<Py<PyList>>,
}

impl From<Arc<facade::Request>> for Request {
    fn from(request: Arc<facade::Request>) -> Self {
        Self { request, messages: PyOnceLock::new() }
    }
}

#[pymethods]
impl Request {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        from_json::<Arc<_>>(json, Code::InvalidValue).map(Self::from).or_raise()
    }

    fn __getnewargs__(&self) -> (String,) {
        (to_json(&self.request),)
    }

    /// The colony's name for the model.
    #[getter]
    fn model(&self) -> &str {
        &self.request.model
    }

    /// The part that the call plays: a stage's role, or `judge`.
    #[getter]
    fn role(&self) -> &str {
        &self.request.role
    }

    /// The system prompt, which may be empty.
    #[getter]
    fn system(&self) -> &str {
        &self.request.system
    }

    /// The conversation, as dicts of `role` and `content`.
    #[getter]
    fn messages(&self, py: Python<'_>) -> PyResult<&Py<PyList>> {
        self.messages.get_or_try_init(py, || {
            let turns = self.request.messages.iter().map(|message| turn(py, message));
            Ok(PyList::new(py, turns.collect::<PyResult<Vec<_>>>()?)?.unbind())
        })
    }

    /// The longest reply. Budgets rely on the callback passing it on.
    #[getter]
    fn max_tokens(&self) -> u32 {
        self.request.max_tokens
    }

    /// `None` unless it was configured.
    #[getter]
    fn temperature(&self) -> Option<f64> {
        self.request.temperature
    }

    /// Differs between calls that should be independent draws.
    #[getter]
    fn seed(&self) -> u32 {
        self.request.seed
    }

    /// Tools that the model may ask for, as dicts of `name`, `description` and `parameters`.
    #[getter]
    fn tools<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.request.tools)
    }

    /// The JSON Schema that the reply must fit, if any.
    #[getter]
    fn output<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.request.output)
    }

    /// What the task sends untouched, if this call gives its answer.
    #[getter]
    fn extras<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.request.extras)
    }

    /// Whether a reader is waiting for the text as it comes.
    #[getter]
    fn stream(&self) -> bool {
        self.request.stream
    }

    fn __repr__(&self) -> String {
        let facade::Request { model, role, messages, max_tokens, .. } = &*self.request;
        format!("<Request model={model:?} role={role:?} messages={} max_tokens={max_tokens}>", messages.len())
    }
}

fn turn<'py>(py: Python<'py>, message: &Message) -> PyResult<Bound<'py, PyAny>> {
    if !message.is_plain() {
        return plain(py, message);
    }
    let turn = PyDict::new(py);
    let role = if message.role == Speaker::User { intern!(py, "user") } else { intern!(py, "assistant") };
    turn.set_item(intern!(py, "role"), role)?;
    turn.set_item(intern!(py, "content"), &*message.content)?;
    Ok(turn.into_any())
}

/// How a task ended. `holobiont.Result` wraps it.
#[pyclass(frozen, module = "holobiont._native")]
pub struct Outcome(pub Box<facade::Outcome>);

#[pymethods]
impl Outcome {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        from_json(json, Code::InvalidValue).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.json(),)
    }

    fn json(&self) -> String {
        to_json(&self.0)
    }

    #[getter]
    fn id(&self) -> String {
        self.0.id.to_string()
    }

    #[getter]
    fn answer(&self) -> Option<&str> {
        self.0.answer.as_deref()
    }

    #[getter]
    fn species(&self) -> &str {
        &self.0.species
    }

    #[getter]
    fn quality(&self) -> Option<f64> {
        self.0.quality
    }

    #[getter]
    fn calls(&self) -> u64 {
        self.0.calls
    }

    #[getter]
    fn cost(&self) -> f64 {
        self.0.cost
    }

    /// If it was stopped: the code, the message, and whether it has no answer for a reason other than a cap.
    #[getter]
    fn fault(&self) -> Option<(&str, &str, bool)> {
        let stopped = self.0.stopped.as_ref()?;
        Some((stopped.code.name(), &stopped.message, self.0.answer.is_none() && !stopped.code.is_cap()))
    }
}

/// A class whose listed fields are read straight from the core's value. Any other is read from the
/// generated record of the same name, which is built for the purpose.
macro_rules! quick_record {
    ($(#[$doc:meta])* $name:ident($inner:ty), |$value:ident| { $($field:ident: $kind:ty = $read:expr,)* }) => {
        $(#[$doc])*
        #[pyclass(frozen, eq, module = "holobiont")]
        #[derive(PartialEq)]
        pub struct $name(pub $inner);

        #[pymethods]
        impl $name {
            #[new]
            fn new(json: &str) -> PyResult<Self> {
                from_json(json, Code::InvalidValue).map(Self).or_raise()
            }

            fn __getnewargs__(&self) -> (String,) {
                (to_json(&self.0),)
            }

            $(
                #[getter]
                fn $field(&self) -> $kind {
                    let $value = &self.0;
                    $read
                }
            )*

            /// Its fields as plain data.
            fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                plain(py, &self.0)
            }

            fn __getattr__<'py>(&self, name: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
                // The record's own machinery is not this class's.
                if name.to_str()?.starts_with('_') {
                    return Err(PyAttributeError::new_err(name.to_string()));
                }
                record(name.py(), stringify!($name), &self.0)?.getattr(name)
            }

            fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
                let fields = [$(
                    format!("{}={}", stringify!($field), self.$field().into_bound_py_any(py)?.repr()?),
                )*];
                Ok(format!("{}({})", stringify!($name), fields.join(", ")))
            }
        }
    };
}

quick_record! {
    /// An arm to use for a task: `id`, `arm`, `why` and `shadow`.
    Choice(facade::Choice), |choice| {
        id: String = choice.id.to_string(),
        arm: &str = &choice.arm,
    }
}

quick_record! {
    /// What the network makes of a text: `label`, `confidence` and `sure`.
    Guess(intuition::Guess), |guess| {
        label: Option<&str> = guess.label.as_deref(),
        confidence: f64 = guess.confidence,
        sure: bool = guess.sure,
    }
}

quick_record! {
    /// Where a question goes: `state`, `card`, `confidence`, `answer`, `mode`, `function` and `why`.
    Route(knowledge::Route), |route| {
        state: String = to_json(&route.state).trim_matches('"').into(),
        card: Option<&str> = route.card.as_deref(),
        confidence: f64 = route.confidence,
        answer: Option<&str> = route.answer.as_deref(),
    }
}

quick_record! {
    /// A record that bears on a cue: `id`, `text`, `score`, `speaker`, `time`, `layer`, `via` and `close`.
    Recalled(knowledge::Recalled), |recalled| {
        id: &str = &recalled.id,
        text: &str = &recalled.text,
        score: f64 = recalled.score,
    }
}
