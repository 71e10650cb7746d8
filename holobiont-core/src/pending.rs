//! Decisions that wait for feedback, in bounded space.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Id;
use crate::error::{Result, error};

/// How many instances are remembered once their ids have expired, to tell expired from unknown.
const EXPIRED_INSTANCES: usize = 1024;

/// The newest decisions by id. One that got its feedback keeps its place, empty, so that a repeat
/// is recognised and counts once.
#[derive(Clone, Debug)]
pub(crate) struct Pending<T> {
    oldest_first: VecDeque<(Id, Option<T>)>,
    /// How many came before each, of which `dropped` have expired.
    numbers: BTreeMap<Id, u64>,
    dropped: u64,
    /// The highest expired id of each instance, the most recently expired last.
    expired: VecDeque<Id>,
}

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self { oldest_first: VecDeque::new(), numbers: BTreeMap::new(), dropped: 0, expired: VecDeque::new() }
    }
}

impl<T> Pending<T> {
    /// Keeps `value` until `capacity` newer ones have come. Returns the value that it replaces.
    pub fn insert(&mut self, id: Id, value: T, capacity: usize) -> Option<T> {
        if let Some(at) = self.position(id) {
            return self.oldest_first[at].1.replace(value);
        }
        while self.oldest_first.len() >= capacity.max(1)
            && let Some((oldest, _)) = self.oldest_first.pop_front()
        {
            self.numbers.remove(&oldest);
            self.dropped += 1;
            self.mark_expired(oldest);
        }
        self.push(id, Some(value));
        None
    }

    fn push(&mut self, id: Id, value: Option<T>) {
        self.numbers.insert(id, self.dropped + self.oldest_first.len() as u64);
        self.oldest_first.push_back((id, value));
    }

    fn position(&self, id: Id) -> Option<usize> {
        self.numbers.get(&id).map(|number| (number - self.dropped) as usize)
    }

    /// The value of `id`, or `None` once it has been taken.
    pub fn get(&self, id: Id) -> Result<Option<&T>> {
        let at = self.position(id).ok_or_else(|| self.missing(id))?;
        Ok(self.oldest_first[at].1.as_ref())
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.numbers.keys().copied()
    }

    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let at = self.position(id)?;
        self.oldest_first[at].1.as_mut()
    }

    /// The value of `id` the first time, and `None` after that.
    pub fn take(&mut self, id: Id) -> Result<Option<T>> {
        let at = self.position(id).ok_or_else(|| self.missing(id))?;
        Ok(self.oldest_first[at].1.take())
    }

    fn missing(&self, id: Id) -> crate::Error {
        let covers = |last: &Id| last.instance == id.instance && (1..=last.serial).contains(&id.serial);
        if self.expired.iter().any(covers) {
            let kept = self.numbers.len();
            error!(ExpiredId, "id {id} has expired: only the newest {kept} take feedback (`max_pending`)")
        } else {
            unknown_id(id)
        }
    }

    fn mark_expired(&mut self, mut id: Id) {
        let known = self.expired.iter().rposition(|last| last.instance == id.instance);
        if let Some(last) = known.and_then(|at| self.expired.remove(at)) {
            id = id.max(last);
        } else if self.expired.len() >= EXPIRED_INSTANCES {
            self.expired.pop_front();
        }
        self.expired.push_back(id);
    }
}

pub(crate) fn unknown_id(id: Id) -> crate::Error {
    error!(UnknownId, "id {id} is unknown: no result or choice has that id")
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    entries: Vec<(Id, T)>,
    expired: VecDeque<Id>,
}

impl<T: Serialize> Serialize for Pending<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = self.oldest_first.iter().map(|(id, value)| (*id, value)).collect();
        Stored { entries, expired: self.expired.clone() }.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Pending<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { entries, expired } = Stored::<Option<T>>::deserialize(deserializer)?;
        let mut pending = Self { expired, ..Self::default() };
        for (id, value) in entries {
            if pending.position(id).is_none() {
                pending.push(id, value);
            }
        }
        Ok(pending)
    }
}
