//! Cards and memory. Their Python classes inherit `route`, `remember` and `recall`.

use std::sync::Mutex;

use holobiont_bindings::{self as facade, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{OrRaise, Text, encode, lock};
use crate::values::{Recalled, Route};

#[pyclass(frozen, subclass, module = "holobiont._native")]
pub struct Knowledge(Mutex<facade::Knowledge>);

#[pyclass(frozen, subclass, module = "holobiont._native")]
pub struct Memory(Mutex<facade::Memory>);

fn with<H, T>(handle: &Mutex<H>, act: impl FnOnce(&mut H) -> Result<T>) -> PyResult<T> {
    let result = act(&mut lock(handle));
    result.or_raise()
}

#[pymethods]
impl Knowledge {
    #[new]
    #[pyo3(signature = (cards = Text::default(), settings = None, saved = None))]
    fn new(cards: Text<'_>, settings: Option<Text<'_>>, saved: Option<&[u8]>) -> PyResult<Self> {
        let deck = saved
            .map_or_else(|| facade::Knowledge::new(&cards, settings.as_deref()), facade::Knowledge::load);
        Ok(Self(Mutex::new(deck.or_raise()?)))
    }

    /// Finds the card for a question. The options are `domain`, `user` and `embedding`.
    #[pyo3(signature = (text, **options))]
    fn route(&self, text: Text<'_>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Route> {
        let options = encode(options)?;
        with(&self.0, |deck| deck.route(&text, options.as_deref())).map(Route)
    }

    /// The cards and all that was learned, which holds questions that were asked.
    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        with(&self.0, facade::Knowledge::save)
    }

    fn _command(&self, command: Text<'_>) -> PyResult<String> {
        with(&self.0, |deck| deck.command(&command))
    }
}

#[pymethods]
impl Memory {
    #[new]
    #[pyo3(signature = (settings = None, saved = None))]
    fn new(settings: Option<Text<'_>>, saved: Option<&[u8]>) -> PyResult<Self> {
        let memory = saved.map_or_else(|| facade::Memory::new(settings.as_deref()), facade::Memory::load);
        Ok(Self(Mutex::new(memory.or_raise()?)))
    }

    /// Keeps a text, and returns its id. `now` is in milliseconds since 1970; left out, it is the clock's.
    ///
    /// The options are such as `id`, `user`, `episode`, `speaker`, `layer`, `tags` and `key`.
    #[pyo3(signature = (text, *, now = None, **options))]
    fn remember(
        &self,
        text: Text<'_>,
        now: Option<u64>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<String> {
        let (now, options) = (now.unwrap_or_else(crate::convert::now), encode(options)?);
        with(&self.0, |memory| memory.remember(now, &text, options.as_deref())).map(|id| id.to_string())
    }

    /// The records that bear most on a text, best first.
    ///
    /// The options are `user`, `tokens`, `filter` and `embedding`.
    #[pyo3(signature = (text, k = None, *, now = None, **options))]
    fn recall(
        &self,
        text: Text<'_>,
        k: Option<usize>,
        now: Option<u64>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Vec<Recalled>> {
        let (now, options) = (now.unwrap_or_else(crate::convert::now), encode(options)?);
        let found = with(&self.0, |memory| memory.recall(now, &text, k, options.as_deref()))?;
        Ok(found.into_iter().map(Recalled).collect())
    }

    /// Every record.
    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        with(&self.0, facade::Memory::save)
    }

    #[pyo3(signature = (command, now = None))]
    fn _command(&self, command: Text<'_>, now: Option<u64>) -> PyResult<String> {
        with(&self.0, |memory| memory.command(now.unwrap_or_else(crate::convert::now), &command))
    }
}
