//! A colony in a fleet. Nothing here waits for the network: a host that may is given a receipt to wait on.

use std::str::FromStr;

use holobiont_core::{Colony, Config};
use holobiont_store::{Address, Fleet, Milestone, Receipt, Replica};

use crate::{Code, Error, Result};

/// What a [`Receipt`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// The colony has the fleet's state. Tasks wait for that by themselves, but reads do not.
    Ready,
    /// The store has what the last feedback or command changed.
    Changed,
    /// The store has everything so far.
    Stored,
    /// It also has the colony's slices of budget, and its crown. The next task or change joins again.
    Left,
}

impl FromStr for Until {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "ready" => Ok(Self::Ready),
            "changed" => Ok(Self::Changed),
            "stored" => Ok(Self::Stored),
            "left" => Ok(Self::Left),
            _ => Err(Error::new(Code::Internal, format!("there is no receipt for {name:?}"))),
        }
    }
}

#[derive(Debug)]
pub(super) struct Joined {
    pub replica: Replica,
    fleet: Fleet,
    address: Address,
    /// For a forked child, which must not touch the colony: the parent's thread may have held its lock.
    config: Config,
    has_changed: bool,
    has_left: bool,
}

impl Joined {
    pub fn new(address: Address, core: Colony) -> Result<Self> {
        let (config, replica) = (core.config().clone(), Replica::new(core));
        let fleet = Fleet::join(&address, &replica)?;
        Ok(Self { replica, fleet, address, config, has_changed: false, has_left: false })
    }

    pub fn fork(&self, instance: u64) -> Result<Self> {
        Self::new(self.address.clone(), Colony::new(self.config.clone(), instance)?)
    }

    pub fn resume(&mut self) {
        if std::mem::take(&mut self.has_left) {
            self.fleet.resume();
        }
    }

    pub fn step<T>(&mut self, act: impl FnOnce(&mut Colony) -> Result<T>) -> Result<T> {
        let mut core = self.replica.lock();
        let before = core.unposted();
        let value = act(&mut core);
        self.has_changed = core.unposted() > before;
        if self.has_changed {
            self.config.models.clone_from(&core.config().models);
            drop(core);
            self.resume();
        }
        value
    }

    pub fn receipt(&mut self, until: Until) -> Option<Receipt> {
        let milestone = match until {
            _ if self.has_left => return (until == Until::Left).then(|| self.fleet.receipt(Milestone::Left)),
            Until::Ready => (!self.replica.lock().is_briefed()).then_some(Milestone::Ready),
            Until::Changed => std::mem::take(&mut self.has_changed).then_some(Milestone::Stored),
            Until::Stored => Some(Milestone::Stored),
            Until::Left => Some(Milestone::Left),
        };
        self.has_left = until == Until::Left;
        milestone.map(|milestone| self.fleet.receipt(milestone))
    }
}
