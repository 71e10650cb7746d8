//! A colony's place in a fleet on Valkey or Redis.

mod address;
mod courier;
mod link;
mod logbook;

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use holobiont_core::fleet::{Envoy, Handle, Role};
use holobiont_core::{Code, Colony, Error, Result};

pub use self::address::Address;
use self::courier::{Courier, Errand};
pub use self::link::Link;
pub use self::logbook::Logbook;

/// A colony that its host shares with a [`Fleet`]'s thread.
#[derive(Clone, Debug)]
pub struct Replica(Arc<Mutex<Colony>>);

impl Replica {
    /// Wraps `colony`.
    pub fn new(colony: Colony) -> Self {
        Self(Arc::new(Mutex::new(colony)))
    }

    /// The colony. A fleet's thread never waits for the network while it has it.
    pub fn lock(&self) -> MutexGuard<'_, Colony> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Handle for Replica {
    fn with<T>(&mut self, act: impl FnOnce(&mut Colony) -> T) -> T {
        act(&mut self.lock())
    }
}

/// What can be waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    /// The colony has the fleet's state, and its first slices of budget.
    Ready,
    /// The store has all that the colony has done so far.
    Stored,
    /// It also has the colony's slices and crown. The thread rests until [`Fleet::resume`].
    Left,
}

/// The thread that goes between a colony and its fleet's store. The host drives the colony as if it had no state,
/// and no method here waits for the network.
///
/// Dropping it starts to leave the fleet. Wait for [`Milestone::Left`] before the process ends, or its last lessons
/// and its slices of budget are lost. It belongs to the process that made it: after a fork, drop it and join with a new colony.
#[derive(Debug)]
pub struct Fleet {
    /// `None` only while it is dropped.
    errands: Option<Sender<Errand>>,
    process: u32,
}

impl Fleet {
    /// Makes a new colony a replica of the fleet at `address`. Its tasks wait until it has the fleet's state.
    pub fn join(address: &Address, colony: &Replica) -> Result<Self> {
        let mut link = Link::new(address.clone());
        link.leave_config(colony.lock().config());
        Self::start(address, link, colony, Role::Worker)
    }

    /// Joins with the settings of the replica that connected last, for reports and feedback, which call no model.
    /// It waits for the store to give them. `instance` is as in [`Colony::new`].
    pub fn visit(address: &Address, instance: u64) -> Result<(Self, Replica)> {
        let mut link = Link::new(address.clone());
        let colony = Replica::new(Colony::new(link.config()?, instance)?);
        Ok((Self::start(address, link, &colony, Role::Guest)?, colony))
    }

    /// Makes all that `colony` knows and has spent the first state of the fleet at `address`, in one write.
    /// A fleet that has a state already is refused, and left as it is.
    pub fn found(address: &Address, colony: &Colony) -> Result<()> {
        let advice = "give the URL another `?name=`, and start the replicas on that";
        let refusal = || Error::new(Code::Storage, format!("{address} has a state already; {advice}"));
        Link::new(address.clone()).found(colony)?.then_some(()).ok_or_else(refusal)
    }

    fn start(address: &Address, link: Link, colony: &Replica, role: Role) -> Result<Self> {
        let envoy = Envoy::new(&mut colony.lock(), role)?;
        let (errands, inbox) = mpsc::channel();
        let courier = Courier::new(address.clone(), link, envoy, colony.clone());
        let thread = std::thread::Builder::new().name("holobiont-fleet".into());
        thread
            .spawn(move || courier.run(&inbox))
            .map_err(|cause| Error::new(Code::Storage, format!("cannot start a thread: {cause}")))?;
        Ok(Self { errands: Some(errands), process: std::process::id() })
    }

    /// Calls `tell`, on the fleet's thread, when `milestone` is reached or with the reason why it is not.
    /// A failure loses nothing: the thread goes on trying.
    pub fn when(&self, milestone: Milestone, tell: impl FnOnce(Result<()>) + Send + 'static) {
        self.send(Errand::Reach(milestone, Box::new(tell)));
    }

    /// [`when`](Self::when), for a host that waits or polls.
    pub fn receipt(&self, milestone: Milestone) -> Receipt {
        let (sender, receiver) = mpsc::channel();
        self.when(milestone, move |reached| drop(sender.send(reached)));
        Receipt(receiver)
    }

    /// Joins again after [`Milestone::Left`].
    pub fn resume(&self) {
        self.send(Errand::Resume);
    }

    /// An errand that cannot be sent is dropped, and so whoever waits for it is told.
    fn send(&self, errand: Errand) {
        if let Some(errands) = self.errands.as_ref().filter(|_| self.process == std::process::id()) {
            let _ = errands.send(errand);
        }
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        // A forked child has no thread, and the parent's may have held the channel's lock.
        if self.process != std::process::id() {
            std::mem::forget(self.errands.take());
        }
    }
}

/// The news that a [`Milestone`] is reached.
#[derive(Debug)]
#[must_use]
pub struct Receipt(Receiver<Result<()>>);

impl Receipt {
    /// Waits for it, which takes no more than a few seconds.
    pub fn wait(self) -> Result<()> {
        self.0.recv().unwrap_or_else(|_| Err(stopped()))
    }

    /// The news, once, if it has come.
    pub fn poll(&self) -> Option<Result<()>> {
        match self.0.try_recv() {
            Ok(reached) => Some(reached),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(stopped())),
        }
    }
}

fn stopped() -> Error {
    Error::new(Code::Storage, "the fleet's thread has stopped")
}
