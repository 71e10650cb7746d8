//! A colony with no store, with a state file or in a fleet, behind the same few calls.

use holobiont_core::{Colony, Config, Task};

#[cfg(feature = "store")]
use super::{joined::Joined, stored::Stored};
use crate::{Id, Input, Output, Result};

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one for each handle")]
pub(super) enum Engine {
    Alone(Colony),
    #[cfg(feature = "store")]
    Stored(Colony, Stored),
    #[cfg(feature = "store")]
    Joined(Joined),
}

impl Engine {
    #[cfg(feature = "store")]
    pub fn open(mut core: Colony, state: &std::path::Path) -> Result<Self> {
        match holobiont_store::Address::of(state)? {
            Some(address) => Joined::new(address, core).map(Self::Joined),
            None => Stored::open(state, &mut core).map(|stored| Self::Stored(core, stored)),
        }
    }

    /// Acts on the colony as it is.
    pub fn core<T>(&mut self, act: impl FnOnce(&mut Colony) -> T) -> T {
        match self {
            Self::Alone(core) => act(core),
            #[cfg(feature = "store")]
            Self::Stored(core, _) => act(core),
            #[cfg(feature = "store")]
            Self::Joined(joined) => act(&mut joined.replica.lock()),
        }
    }

    /// Acts on the colony once it has caught up with its file, and saves the result.
    pub fn step<T>(&mut self, act: impl FnOnce(&mut Colony) -> Result<T>) -> Result<T> {
        match self {
            Self::Alone(core) => act(core),
            #[cfg(feature = "store")]
            Self::Stored(core, stored) => stored.step(core, act),
            #[cfg(feature = "store")]
            Self::Joined(joined) => joined.step(act),
        }
    }

    pub fn submit(&mut self, now: u64, task: Task) -> Result<Id> {
        #[cfg(feature = "store")]
        if let Self::Joined(joined) = self {
            joined.resume();
            return self.core(|core| core.submit(now, task));
        }
        let mut accepted = None;
        let result = self.step(|core| core.submit(now, task).inspect(|id| accepted = Some(*id)));
        // The caller is told that it failed, so it must not run once the disk is back.
        if let Some(id) = accepted.filter(|_| result.is_err()) {
            self.core(|core| core.handle(now, Input::Cancel(id)));
        }
        result
    }

    pub fn handle(&mut self, now: u64, input: Input) {
        #[cfg(feature = "store")]
        if let Self::Stored(_, stored) = self {
            return stored.inputs.push((now, input));
        }
        self.core(|core| core.handle(now, input));
    }

    pub fn poll(&mut self) -> Result<Option<Output>> {
        #[cfg(feature = "store")]
        if let Self::Stored(core, stored) = self {
            if stored.outputs.is_empty() && !stored.inputs.is_empty() {
                stored.step(core, |_| Ok(()))?;
            }
            return Ok(stored.outputs.pop_front());
        }
        Ok(self.core(Colony::poll))
    }

    /// The colony, for a host that keeps its journal.
    pub fn unstored(&mut self) -> Result<&mut Colony> {
        match self {
            Self::Alone(core) => Ok(core),
            #[cfg(feature = "store")]
            _ => Err(crate::Error::new(
                crate::Code::InvalidConfig,
                "this colony has a `state`, which keeps its journal",
            )),
        }
    }

    pub fn disconnect(&mut self) {
        #[cfg(feature = "store")]
        if let Self::Stored(_, stored) = self {
            stored.store = None;
        }
    }

    pub fn fork(&mut self, instance: u64) -> Result<()> {
        match self {
            Self::Alone(parent) => {
                let config = parent.config().clone();
                let mut core = Colony::new(Config { seed: config.seed ^ instance, ..config }, instance)?;
                core.restore(&parent.save())?;
                *parent = core;
            }
            #[cfg(feature = "store")]
            Self::Stored(parent, stored) => {
                let mut core = Colony::new(parent.config().clone(), instance)?;
                stored.reopen(&mut core)?;
                *parent = core;
            }
            #[cfg(feature = "store")]
            Self::Joined(joined) => *joined = joined.fork(instance)?,
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        match self {
            Self::Alone(_) => Ok(()),
            #[cfg(feature = "store")]
            Self::Stored(core, stored) => stored.close(core),
            #[cfg(feature = "store")]
            Self::Joined(joined) => {
                joined.receipt(super::Until::Left).map_or(Ok(()), |receipt| receipt.wait())
            }
        }
    }
}
