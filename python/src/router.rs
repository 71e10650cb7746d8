//! The router. `holobiont.Router` inherits `choose` and `feedback`, so that they pass through no Python code.

use std::sync::Mutex;

use holobiont_bindings::{self as facade, Result, new_instance};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{OrRaise, Text, encode, lock};
use crate::values::Choice;

#[pyclass(frozen, subclass, module = "holobiont._native")]
pub struct Router(Mutex<(facade::Router, u32)>);

impl Router {
    /// The interpreter's lock is held throughout, so a fork never finds ours taken.
    fn with<T>(&self, act: impl FnOnce(&mut facade::Router) -> Result<T>) -> PyResult<T> {
        let own = |(router, process): &mut (facade::Router, u32)| {
            let current = std::process::id();
            if std::mem::replace(process, current) != current {
                router.fork(new_instance())?;
            }
            act(router)
        };
        let result = own(&mut lock(&self.0));
        result.or_raise()
    }
}

#[pymethods]
impl Router {
    #[new]
    #[pyo3(signature = (arms = Text::default(), routing = None, seed = 0, saved = None))]
    fn new(arms: Text<'_>, routing: Option<Text<'_>>, seed: u64, saved: Option<&[u8]>) -> PyResult<Self> {
        let router = match saved {
            Some(saved) => facade::Router::load(new_instance(), saved),
            None => facade::Router::new(&arms, routing.as_deref(), seed, new_instance()),
        };
        Ok(Self(Mutex::new((router.or_raise()?, std::process::id()))))
    }

    /// Chooses an arm for a task. The text is sketched, never kept.
    ///
    /// The options are `embedding`, `conversation`, `allow` and `unrepeatable`.
    #[pyo3(signature = (r#type = None, text = None, **options))]
    fn choose(
        &self,
        r#type: Option<Text<'_>>,
        text: Option<Text<'_>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Choice> {
        let options = encode(options)?;
        let (task_type, text) = (r#type.unwrap_or_default(), text.unwrap_or_default());
        self.with(|router| router.choose(&task_type, &text, options.as_deref())).map(Choice)
    }

    /// Reports how a choice went: a quality from 0 to 1, and its cost and time if known.
    ///
    /// Returns `False`, and changes nothing, if that id has had its feedback.
    #[pyo3(signature = (id, quality, cost = None, latency_ms = None))]
    fn feedback(
        &self,
        id: Text<'_>,
        quality: f64,
        cost: Option<f64>,
        latency_ms: Option<f64>,
    ) -> PyResult<bool> {
        self.with(|router| router.feedback(&id, quality, cost, latency_ms))
    }

    /// All of its state, the ids that wait for feedback included.
    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.with(facade::Router::save)
    }

    fn _command(&self, command: Text<'_>) -> PyResult<String> {
        self.with(|router| router.command(&command))
    }
}
