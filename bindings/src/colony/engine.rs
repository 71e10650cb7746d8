//! A colony with a store and one without, behind the same few calls.

use holobiont_core::{Colony, Config, Task};

#[cfg(feature = "store")]
use self::stored::Stored;
use crate::{Id, Input, Output, Result};

#[derive(Debug)]
pub(super) struct Engine {
    pub core: Colony,
    #[cfg(feature = "store")]
    stored: Option<Stored>,
}

impl Engine {
    pub fn new(core: Colony) -> Self {
        Self {
            core,
            #[cfg(feature = "store")]
            stored: None,
        }
    }

    #[cfg(feature = "store")]
    pub fn open(mut core: Colony, path: &std::path::Path) -> Result<Self> {
        Ok(Self { stored: Some(Stored::open(path, &mut core)?), core })
    }

    /// Acts on the colony once it has caught up with the store, and saves the result.
    pub fn step<T>(&mut self, act: impl FnOnce(&mut Colony) -> Result<T>) -> Result<T> {
        #[cfg(feature = "store")]
        if let Some(stored) = &mut self.stored {
            return stored.step(&mut self.core, act);
        }
        act(&mut self.core)
    }

    pub fn submit(&mut self, now: u64, task: Task) -> Result<Id> {
        let mut accepted = None;
        let result = self.step(|core| core.submit(now, task).inspect(|id| accepted = Some(*id)));
        // The caller is told that it failed, so it must not run once the disk is back.
        if let Some(id) = accepted.filter(|_| result.is_err()) {
            self.core.handle(now, Input::Cancel(id));
        }
        result
    }

    pub fn handle(&mut self, now: u64, input: Input) {
        #[cfg(feature = "store")]
        if let Some(stored) = &mut self.stored {
            return stored.inputs.push((now, input));
        }
        self.core.handle(now, input);
    }

    pub fn poll(&mut self) -> Result<Option<Output>> {
        #[cfg(feature = "store")]
        if let Some(stored) = &mut self.stored {
            if stored.outputs.is_empty() && !stored.inputs.is_empty() {
                stored.step(&mut self.core, |_| Ok(()))?;
            }
            return Ok(stored.outputs.pop_front());
        }
        Ok(self.core.poll())
    }

    /// The colony, for a host that keeps its journal.
    pub fn unstored(&mut self) -> Result<&mut Colony> {
        #[cfg(feature = "store")]
        if self.stored.is_some() {
            let message = "this colony has a `state` file, which keeps its journal";
            return Err(crate::Error::new(crate::Code::InvalidConfig, message));
        }
        Ok(&mut self.core)
    }

    pub fn disconnect(&mut self) {
        #[cfg(feature = "store")]
        if let Some(stored) = &mut self.stored {
            stored.store = None;
        }
    }

    pub fn fork(&mut self, instance: u64) -> Result<()> {
        let config = self.core.config().clone();
        #[cfg(feature = "store")]
        if let Some(stored) = &mut self.stored {
            let mut core = Colony::new(config, instance)?;
            stored.reopen(&mut core)?;
            self.core = core;
            return Ok(());
        }
        let mut core = Colony::new(Config { seed: config.seed ^ instance, ..config }, instance)?;
        core.restore(&self.core.save())?;
        self.core = core;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        #[cfg(feature = "store")]
        if let Some(stored) = &mut self.stored {
            stored.step(&mut self.core, |_| Ok(()))?;
            stored.store()?.compact(&mut self.core)?;
        }
        Ok(())
    }
}

#[cfg(feature = "store")]
mod stored {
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

        pub fn store(&mut self) -> Result<&mut Store> {
            let closed = || Error::new(Code::Storage, "it could not be opened after a fork");
            self.store.as_mut().ok_or_else(|| closed().at(self.path.display()))
        }

        pub fn step<T>(
            &mut self,
            core: &mut Colony,
            act: impl FnOnce(&mut Colony) -> Result<T>,
        ) -> Result<T> {
            let inputs = std::mem::take(&mut self.inputs);
            let (value, outputs) = self.store()?.step(core, |core| {
                inputs.into_iter().for_each(|(now, input)| core.handle(now, input));
                act(core)
            });
            self.outputs.extend(outputs?);
            value
        }
    }
}
