//! An ordered map, kept as a list of short sorted runs.

use alloc::vec::Vec;
use core::borrow::Borrow;
use core::marker::PhantomData;
use core::{fmt, iter, mem, ops, slice};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The most entries in a run.
const RUN: usize = 64;

type Run<K, V> = Vec<(K, V)>;

/// What `BTreeMap` does, by the same names and with the same JSON.
#[derive(Clone)]
pub(crate) struct Map<K, V> {
    /// A run is empty only if it is the only one, so that a map which fills and empties allocates once.
    runs: Vec<Run<K, V>>,
    len: usize,
}

/// A run, and a place in it.
type Place = (usize, usize);

impl<K, V> Map<K, V> {
    pub const fn new() -> Self {
        Self { runs: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn clear(&mut self) {
        *self = Self::new();
    }

    pub fn first_key_value(&self) -> Option<(&K, &V)> {
        self.iter().next()
    }

    pub fn iter(&self) -> Iter<'_, K, V> {
        Iter { run: [].iter(), later: self.runs.iter() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> + Clone {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> + Clone {
        self.iter().map(|(_, value)| value)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.runs.iter_mut().flatten().map(|(key, value)| (&*key, value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.iter_mut().map(|(_, value)| value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        self.len = 0;
        self.runs.retain_mut(|run| {
            run.retain_mut(|(key, value)| keep(key, value));
            self.len += run.len();
            !run.is_empty()
        });
    }

    pub fn pop_first(&mut self) -> Option<(K, V)> {
        (self.len > 0).then(|| self.take((0, 0)))
    }

    #[inline(never)]
    fn put(&mut self, (mut run, mut at): Place, key: K, value: V) -> &mut V {
        if self.runs.get(run).is_none_or(|entries| entries.len() == RUN) {
            // Keys that come in order leave full runs behind them.
            let kept = if at == RUN && run + 1 == self.runs.len() { RUN } else { RUN / 2 };
            let later = self.runs.get_mut(run).map_or_else(Vec::new, |entries| entries.split_off(kept));
            self.runs.insert(self.runs.len().min(run + 1), later);
            if at >= kept {
                (run, at) = (run + 1, at - kept);
            }
        }
        self.len += 1;
        &mut self.runs[run].insert_mut(at, (key, value)).1
    }

    #[inline(never)]
    fn take(&mut self, (run, at): Place) -> (K, V) {
        self.len -= 1;
        let entries = &mut self.runs[run];
        let entry = entries.remove(at);
        if entries.is_empty() && self.len > 0 {
            self.runs.remove(run);
        }
        entry
    }
}

impl<K: Ord, V> Map<K, V> {
    /// Where `key` is, or else where it belongs.
    #[inline(never)]
    fn find<Q: Ord + ?Sized>(&self, key: &Q) -> Result<Place, Place>
    where
        K: Borrow<Q>,
    {
        let Some((_, later)) = self.runs.split_first() else { return Err((0, 0)) };
        let run = later.partition_point(|run| run.first().is_some_and(|(first, _)| first.borrow() <= key));
        let at = self.runs[run].binary_search_by(|(other, _)| other.borrow().cmp(key));
        at.map(|at| (run, at)).map_err(|at| (run, at))
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        let (run, at) = self.find(key).ok()?;
        Some(&self.runs.get(run)?.get(at)?.1)
    }

    pub fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let (run, at) = self.find(key).ok()?;
        Some(&mut self.runs.get_mut(run)?.get_mut(at)?.1)
    }

    pub fn contains_key<Q: Ord + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(key).is_ok()
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        Some(self.take(self.find(key).ok()?).1)
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.find(&key) {
            Ok((run, at)) => Some(mem::replace(&mut self.runs[run][at].1, value)),
            Err(place) => {
                self.put(place, key, value);
                None
            }
        }
    }

    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        Entry { map: self, key }
    }

    /// The entries from `start` on.
    pub fn iter_from(&self, start: &K) -> Iter<'_, K, V> {
        let (Ok((run, at)) | Err((run, at))) = self.find(start);
        let mut later = self.runs[run..].iter();
        Iter { run: later.next().map(|run| run[at..].iter()).unwrap_or_default(), later }
    }
}

pub(crate) struct Entry<'a, K, V> {
    map: &'a mut Map<K, V>,
    key: K,
}

impl<'a, K: Ord, V> Entry<'a, K, V> {
    pub fn or_insert_with(self, make: impl FnOnce() -> V) -> &'a mut V {
        match self.map.find(&self.key) {
            Ok((run, at)) => &mut self.map.runs[run][at].1,
            Err(place) => self.map.put(place, self.key, make()),
        }
    }

    pub fn or_insert(self, value: V) -> &'a mut V {
        self.or_insert_with(|| value)
    }

    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with(V::default)
    }
}

pub(crate) struct Iter<'a, K, V> {
    run: slice::Iter<'a, (K, V)>,
    later: slice::Iter<'a, Run<K, V>>,
}

impl<K, V> Clone for Iter<'_, K, V> {
    fn clone(&self) -> Self {
        Self { run: self.run.clone(), later: self.later.clone() }
    }
}

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<Self::Item> {
        if self.run.len() == 0 {
            self.run = self.later.next()?.iter();
        }
        self.run.next().map(|(key, value)| (key, value))
    }
}

impl<'a, K, V> IntoIterator for &'a Map<K, V> {
    type Item = (&'a K, &'a V);
    type IntoIter = Iter<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<K, V> IntoIterator for Map<K, V> {
    type Item = (K, V);
    type IntoIter = iter::Flatten<alloc::vec::IntoIter<Run<K, V>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.runs.into_iter().flatten()
    }
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<K: Ord, V> Extend<(K, V)> for Map<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Ord + Borrow<Q>, Q: Ord + ?Sized, V> ops::Index<&Q> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the key is in the map")
    }
}

impl<K: PartialEq, V: PartialEq> PartialEq for Map<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<K: Serialize, V: Serialize> Serialize for Map<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self)
    }
}

impl<'de, K: Deserialize<'de> + Ord, V: Deserialize<'de>> Deserialize<'de> for Map<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

struct Entries<K, V>(PhantomData<(K, V)>);

impl<'de, K: Deserialize<'de> + Ord, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
    type Value = Map<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key()? {
            map.insert(key, entries.next_value()?);
        }
        Ok(map)
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_does_what_the_standard_map_does() {
        let mut rng = crate::Rng::new(0);
        let (mut ours, mut theirs) = (Map::new(), BTreeMap::new());
        for step in 0..40_000 {
            // It grows and empties by turns, with keys at random or in order.
            let key = if step / 8000 % 2 == 0 { rng.below(1000) } else { step };
            match rng.below(4) + step / 4000 % 2 * 2 {
                0 | 1 => assert_eq!(ours.insert(key, step), theirs.insert(key, step)),
                2 => assert_eq!(ours.entry(key).or_default(), theirs.entry(key).or_default()),
                3 => assert_eq!(ours.remove(&key), theirs.remove(&key)),
                _ => assert_eq!(ours.pop_first(), theirs.pop_first()),
            }
            assert_eq!((ours.len(), ours.get(&key)), (theirs.len(), theirs.get(&key)));
            if step % 500 == 499 {
                ours.retain(|key, _| key % 300 > 70);
                theirs.retain(|key, _| key % 300 > 70);
                assert!(ours.iter_from(&key).eq(theirs.range(key..)));
                let json = serde_json::to_string(&theirs).unwrap();
                assert_eq!(crate::from_json(&json, crate::Code::Internal).as_ref(), Ok(&ours));
                assert_eq!(serde_json::to_string(&ours).unwrap(), json);
            }
        }
    }
}
