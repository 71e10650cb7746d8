//! The intuition network. `holobiont.Intuition` inherits `teach` and `guess`.

use std::sync::{Arc, Mutex};

use holobiont_bindings::core::intuition::{self, Query};
use holobiont_bindings::{self as facade, Code, Error, Result, to_json};
use pyo3::prelude::*;

use crate::convert::{OrRaise, Text, lock};
use crate::values::{Guess, Request};

#[pyclass(frozen, subclass, module = "holobiont._native")]
pub struct Intuition(Mutex<facade::Intuition>);

/// A text that waits for its teacher. It is empty once concluded.
#[pyclass(module = "holobiont._native")]
pub struct Thought(Option<intuition::Thought>);

#[pymethods]
impl Thought {
    fn question(&self) -> Option<Request> {
        Some(Arc::new(self.0.as_ref()?.question()?.request.clone()).into())
    }
}

impl Intuition {
    fn with<T>(&self, act: impl FnOnce(&mut facade::Intuition) -> Result<T>) -> PyResult<T> {
        let result = act(&mut lock(&self.0));
        result.or_raise()
    }
}

fn concluded() -> Error {
    Error::new(Code::Internal, "the thought has been concluded")
}

#[pymethods]
impl Intuition {
    #[new]
    #[pyo3(signature = (settings = None, saved = None))]
    fn new(settings: Option<Text<'_>>, saved: Option<&[u8]>) -> PyResult<Self> {
        let net = saved.map_or_else(|| facade::Intuition::new(settings.as_deref()), facade::Intuition::load);
        Ok(Self(Mutex::new(net.or_raise()?)))
    }

    /// Learns that a text has this label.
    #[pyo3(signature = (text, label, embedding = None))]
    fn teach(&self, text: Text<'_>, label: Text<'_>, embedding: Option<Vec<f32>>) -> PyResult<()> {
        self.with(|net| net.teach(&text, &label, embedding.as_deref()))
    }

    /// The label that it would give a text, how confident it is, and whether that can be relied on.
    #[pyo3(signature = (text, embedding = None))]
    fn guess(&self, text: Text<'_>, embedding: Option<Vec<f32>>) -> PyResult<Guess> {
        self.with(|net| net.guess(&text, embedding.as_deref())).map(Guess)
    }

    /// All of its state, which holds the texts that it was taught.
    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.with(facade::Intuition::save)
    }

    fn _think(
        &self,
        text: Text<'_>,
        embedding: Option<Vec<f32>>,
        context: Option<Text<'_>>,
        depth: u32,
    ) -> PyResult<Thought> {
        let query = Query { text: &text, embedding: embedding.as_deref(), context: context.as_deref() };
        self.with(|net| net.think(query, depth)).map(|thought| Thought(Some(thought)))
    }

    fn _hear(&self, thought: &mut Thought, answer: Text<'_>) -> PyResult<()> {
        self.with(|net| net.hear(thought.0.as_mut().ok_or_else(concluded)?, &answer))
    }

    fn _conclude(&self, thought: &mut Thought) -> PyResult<String> {
        self.with(|net| net.conclude(thought.0.take().ok_or_else(concluded)?)).map(|end| to_json(&end))
    }

    fn _command(&self, command: Text<'_>) -> PyResult<String> {
        self.with(|net| net.command(&command))
    }
}
