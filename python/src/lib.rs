//! `holobiont._native`: the facade's handles as Python objects. `_native.pyi` describes them, and the
//! package's Python half runs the callbacks.

mod colony;
mod conversation;
mod convert;
mod intuition;
mod knowledge;
mod router;
mod values;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::colony::{Colony, Receipt};
    #[pymodule_export]
    use crate::conversation::Conversation;
    use crate::convert::{OrRaise, Text};
    #[pymodule_export]
    use crate::intuition::{Intuition, Thought};
    #[pymodule_export]
    use crate::knowledge::{Knowledge, Memory};
    #[pymodule_export]
    use crate::router::Router;
    #[pymodule_export]
    use crate::values::{Choice, Guess, Outcome, Recalled, Request, Route};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python<'_>, command: Text<'_>) -> PyResult<String> {
        // A comparison can take seconds.
        let command: &str = &command;
        py.detach(|| holobiont_bindings::command(command)).or_raise()
    }

    #[pyfunction]
    fn save_file(py: Python<'_>, path: PathBuf, state: &[u8]) -> PyResult<()> {
        py.detach(|| holobiont_bindings::save_file(&path, state)).or_raise()
    }

    #[pyfunction]
    fn read_file(py: Python<'_>, path: PathBuf) -> PyResult<Vec<u8>> {
        py.detach(|| holobiont_bindings::read_file(&path)).or_raise()
    }
}
