//! A task's messages, read from their dicts without passing through JSON.

use std::sync::Mutex;

use holobiont_bindings::Turns;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::convert::{Text, lock};

/// It is made on the caller's thread, so that the caller may change the list while the task waits.
#[pyclass(frozen, module = "holobiont._native")]
pub struct Conversation(Mutex<Turns>);

#[pymethods]
impl Conversation {
    /// `other` is given each turn that is more than a user's or a model's words, with its place.
    /// It returns the turn's JSON, or `None` to leave it out.
    #[new]
    fn new(messages: &Bound<'_, PyList>, other: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut turns = Turns::default();
        for (place, turn) in messages.iter().enumerate() {
            if add_words(&mut turns, &turn).is_none() {
                match other.call1((turn, place))?.extract::<Option<Text<'_>>>()? {
                    Some(json) => turns.other(&json),
                    None => turns.leave_out(),
                }
            }
        }
        Ok(Self(Mutex::new(turns)))
    }
}

impl Conversation {
    pub fn take(&self) -> Turns {
        std::mem::take(&mut lock(&self.0))
    }
}

fn add_words(turns: &mut Turns, turn: &Bound<'_, PyAny>) -> Option<()> {
    let (py, turn) = (turn.py(), turn.cast_exact::<PyDict>().ok().filter(|turn| turn.len() == 2)?);
    let [role, content] = [intern!(py, "role"), intern!(py, "content")].map(|key| turn.get_item(key).ok()?);
    let (role, content) = (role?, content?);
    match (role.extract::<&str>().ok()?, content.extract::<&str>().ok()?) {
        ("user", words) => turns.user(words),
        ("assistant", words) => turns.assistant(words),
        _ => return None,
    }
    Some(())
}
