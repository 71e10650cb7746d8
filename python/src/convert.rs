//! Text, errors and the time.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use holobiont_bindings::{Error, to_json};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
use serde::Serialize;

/// A `str`, borrowed where it can be. Half of a surrogate pair, as a cut reply may end in, is replaced.
#[derive(Default)]
pub struct Text<'a>(Cow<'a, str>);

impl<'a, 'py> FromPyObject<'a, 'py> for Text<'a> {
    type Error = PyErr;

    fn extract(value: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let mended = |_| PyResult::Ok(value.cast::<PyString>()?.to_string_lossy().into_owned().into());
        value.extract::<&str>().map(Cow::Borrowed).or_else(mended).map(Self)
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

pub trait OrRaise<T> {
    /// The value, or the exception that `holobiont.errors` has for the error's code.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|Error { code, message }| {
            Python::attach(|py| {
                let errors = py.import("holobiont.errors");
                let exception =
                    errors.and_then(|errors| errors.call_method1("for_code", (code.name(), message)));
                exception.map_or_else(|failure| failure, PyErr::from_value)
            })
        })
    }
}

/// Keyword arguments as JSON, if there are any.
pub fn encode(options: Option<&Bound<'_, PyDict>>) -> PyResult<Option<String>> {
    static ENCODE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let Some(options) = options else { return Ok(None) };
    let json = ENCODE.import(options.py(), "holobiont._json", "encode")?.call1((options,))?;
    Ok(Some(json.extract::<Text<'_>>()?.0.into_owned()))
}

/// `value` as dicts and lists.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((to_json(value),))
}

/// `value` as the class of this name in `holobiont.records`.
pub fn record<'py>(py: Python<'py>, class: &str, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    py.import("holobiont._display")?.call_method1("record", (class, plain(py, value)?))
}

/// The facade catches panics and poisons its own handles, so the lock's poison says nothing more.
pub fn lock<T>(handle: &Mutex<T>) -> MutexGuard<'_, T> {
    handle.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as u64)
}
