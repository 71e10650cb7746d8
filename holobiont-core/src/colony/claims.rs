//! Which process is running the task of each key, so that no two do.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Colony;
use super::shared::Record;
use crate::{Id, Text};

/// A process that has shown no sign of life for four heartbeats has lost its keys.
const LAPSE_MS: u64 = 20_000;

/// Times are the wall clock's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Claim {
    /// It has no effect while another process holds the key.
    Made(Text, Id, u64),
    Dropped(Text, Id),
    /// An instance is still there.
    Renewed(u64, u64),
    /// An instance is known to be dead.
    Voided(u64),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Claims {
    tasks: BTreeMap<Text, Id>,
    /// When each instance's claims lapse.
    until: BTreeMap<u64, u64>,
}

impl Claims {
    /// The task that runs under `key`.
    pub fn holder(&self, key: &str, now: u64) -> Option<Id> {
        self.tasks
            .get(key)
            .copied()
            .filter(|id| self.until.get(&id.instance).is_some_and(|&until| now < until))
    }

    pub fn apply(&mut self, claim: Claim) {
        match claim {
            Claim::Made(key, id, now) => {
                if self.holder(&key, now).is_none_or(|holder| holder.instance == id.instance) {
                    self.tasks.insert(key, id);
                    self.until.insert(id.instance, now.saturating_add(LAPSE_MS));
                }
            }
            Claim::Dropped(key, id) => {
                if self.tasks.get(&key) == Some(&id) {
                    self.tasks.remove(&key);
                }
                if self.tasks.is_empty() {
                    self.until.clear();
                }
            }
            Claim::Renewed(instance, now) => {
                self.until.insert(instance, now.saturating_add(LAPSE_MS));
                self.keep(|_, until| now < until);
            }
            Claim::Voided(instance) => self.keep(|other, _| other != instance),
        }
    }

    fn keep(&mut self, lives: impl Fn(u64, u64) -> bool) {
        self.until.retain(|&instance, &mut until| lives(instance, until));
        self.tasks.retain(|_, id| self.until.contains_key(&id.instance));
    }
}

impl Colony {
    /// The instance id that is in its ids.
    pub fn instance(&self) -> u64 {
        self.last_task.instance
    }

    /// Whether it is running a task that has a [`key`](crate::Task::key).
    pub fn holds_keys(&self) -> bool {
        !self.claimed.is_empty()
    }

    /// For a store that can tell whether the process of an [`instance`](Self::instance) is alive. The keys
    /// of the dead are free at once, and not only after 20 seconds of silence; the living keep theirs.
    pub fn review_claims(&mut self, mut is_alive: impl FnMut(u64) -> bool) {
        let (own, mut dead) = (self.instance(), Vec::new());
        for (&instance, until) in
            self.shared.claims.until.iter_mut().filter(|(instance, _)| **instance != own)
        {
            if is_alive(instance) {
                *until = u64::MAX;
            } else {
                dead.push(instance);
            }
        }
        dead.into_iter().for_each(|instance| self.tell_claim(Claim::Voided(instance)));
    }

    /// A colony that shares its state with nobody has nobody to tell.
    pub(super) fn tell_claim(&mut self, claim: Claim) {
        if self.journal.is_some() {
            self.commit(Record::Claim(claim));
        }
    }

    pub(super) fn renew_claims(&mut self, now: u64) {
        if self.holds_keys() {
            self.tell_claim(Claim::Renewed(self.instance(), now));
        }
    }
}
