//! A fleet's thread: it makes the envoy's rounds, and tells those who wait how they went.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, UNIX_EPOCH};

use holobiont_core::fleet::Envoy;
use holobiont_core::{Code, Error, Result};

use super::{Address, Link, Milestone, Replica};

/// How long a milestone may take while the store answers. It outlasts a succession.
const PATIENCE: Duration = Duration::from_secs(10);
/// Those who come to wait within this time share a round.
const GATHER: Duration = Duration::from_millis(2);

type Tell = Box<dyn FnOnce(Result<()>) + Send>;

pub(super) enum Errand {
    Reach(Milestone, Tell),
    Resume,
}

struct Waiter {
    milestone: Milestone,
    tell: Tell,
    since: Instant,
}

pub(super) struct Courier {
    address: Address,
    link: Link,
    envoy: Envoy,
    colony: Replica,
    waiters: Vec<Waiter>,
    is_leaving: bool,
    /// When the host dropped its `Fleet`.
    abandoned: Option<Instant>,
}

impl Courier {
    pub fn new(address: Address, link: Link, envoy: Envoy, colony: Replica) -> Self {
        Self { address, link, envoy, colony, waiters: Vec::new(), is_leaving: false, abandoned: None }
    }

    pub fn run(mut self, inbox: &Receiver<Errand>) {
        loop {
            let (started, dropped) = (Instant::now(), self.envoy.status().dropped_records);
            let mut pause = Duration::MAX;
            if !self.envoy.has_left() {
                let now = UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64);
                pause = Duration::from_millis(self.envoy.round(now, &mut self.link, &mut self.colony));
            }
            self.tell_waiters(self.envoy.status().dropped_records > dropped);
            match self.abandoned {
                Some(since) if self.envoy.has_left() || since.elapsed() >= PATIENCE => return,
                Some(_) => std::thread::sleep(pause),
                None => match inbox.recv_timeout(if self.envoy.has_left() { Duration::MAX } else { pause }) {
                    Ok(errand) => {
                        std::thread::sleep(GATHER.saturating_sub(started.elapsed()));
                        std::iter::once(errand)
                            .chain(inbox.try_iter())
                            .for_each(|errand| self.accept(errand));
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => {
                        self.abandoned = Some(Instant::now());
                        self.set_leaving(true);
                    }
                },
            }
        }
    }

    fn accept(&mut self, errand: Errand) {
        match errand {
            Errand::Resume => self.set_leaving(false),
            Errand::Reach(milestone, tell) => {
                if milestone == Milestone::Left {
                    self.set_leaving(true);
                }
                self.waiters.push(Waiter { milestone, tell, since: Instant::now() });
            }
        }
    }

    fn set_leaving(&mut self, is_leaving: bool) {
        if std::mem::replace(&mut self.is_leaving, is_leaving) != is_leaving {
            self.envoy.set_leaving(is_leaving);
        }
    }

    fn tell_waiters(&mut self, has_dropped: bool) {
        let failure = |why: &str| Some(Err(Error::new(Code::Storage, format!("{} {why}", self.address))));
        let (envoy, is_leaving) = (&self.envoy, self.is_leaving);
        let news = |waiter: &Waiter| {
            let is_late = waiter.since.elapsed() >= PATIENCE;
            let is_reached = match waiter.milestone {
                // Without its slices it can start all the same, and its calls wait for them.
                Milestone::Ready => envoy.is_ready() || envoy.is_briefed() && (is_late || is_leaving),
                Milestone::Stored => envoy.is_stored(),
                Milestone::Left => envoy.has_left() || !is_leaving && envoy.is_stored(),
            };
            match &envoy.status().trouble {
                _ if has_dropped && waiter.milestone != Milestone::Ready => {
                    failure("is so far behind that changes were dropped")
                }
                _ if is_reached => Some(Ok(())),
                Some(trouble) if trouble.code == Code::Storage => Some(Err(trouble.clone())),
                Some(trouble) => Some(Err(trouble.clone().at(&self.address))),
                None if envoy.has_left() => failure("was left before it had answered"),
                None if is_late => failure("has no queen, or one who cannot keep up"),
                None => None,
            }
        };
        for waiter in std::mem::take(&mut self.waiters) {
            match news(&waiter) {
                Some(news) => (waiter.tell)(news),
                None => self.waiters.push(waiter),
            }
        }
    }
}
