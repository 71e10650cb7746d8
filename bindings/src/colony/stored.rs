//! A colony's state file.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use holobiont_core::Colony;
use holobiont_store::Store;

use crate::{Code, Error, Input, Output, Result};

#[derive(Debug)]
pub(super) struct Stored {
    /// Absolute, since a forked worker may have changed its directory.
    path: PathBuf,
    /// `None` between a fork and opening it again.
    pub store: Option<Store>,
    pub inputs: Vec<(u64, Input)>,
    pub outputs: VecDeque<Output>,
}

impl Stored {
    pub fn open(path: &Path, core: &mut Colony) -> Result<Self> {
        let store = Some(Store::open(path, core)?);
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Ok(Self { path, store, inputs: Vec::new(), outputs: VecDeque::new() })
    }

    pub fn reopen(&mut self, core: &mut Colony) -> Result<()> {
        // Closing the parent's connection later would drop the locks of the new one.
        self.store = None;
        *self = Self::open(&self.path, core)?;
        Ok(())
    }

    pub fn close(&mut self, core: &mut Colony) -> Result<()> {
        if !self.inputs.is_empty() {
            self.step(core, |_| Ok(()))?;
        }
        self.store()?.close(core)
    }

    fn store(&mut self) -> Result<&mut Store> {
        let closed = || Error::new(Code::Storage, "it could not be opened after a fork");
        self.store.as_mut().ok_or_else(|| closed().at(self.path.display()))
    }

    pub fn step<T>(&mut self, core: &mut Colony, act: impl FnOnce(&mut Colony) -> Result<T>) -> Result<T> {
        let inputs = std::mem::take(&mut self.inputs);
        let (value, outputs) = self.store()?.step(core, |core| {
            inputs.into_iter().for_each(|(now, input)| core.handle(now, input));
            act(core)
        });
        self.outputs.extend(outputs?);
        value
    }
}
