use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::borrow::Borrow;
use core::mem;

use serde::{Deserialize, Serialize};

/// A map that keeps at least the `N` keys written last, and at most twice as many.
///
/// Writes go to a young generation. When that is full it replaces the old one, so there is no order
/// of use to maintain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Recent<K: Ord, V, const N: usize> {
    young: BTreeMap<K, Box<V>>,
    old: BTreeMap<K, Box<V>>,
}

impl<K: Ord, V, const N: usize> Default for Recent<K, V, N> {
    fn default() -> Self {
        Self { young: BTreeMap::new(), old: BTreeMap::new() }
    }
}

impl<K: Ord + Clone, V, const N: usize> Recent<K, V, N> {
    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.young.get(key).or_else(|| self.old.get(key)).map(Box::as_ref)
    }

    /// The value of `key`, which is now among the most recent.
    pub fn touch(&mut self, key: &K) -> &mut V
    where
        V: Default,
    {
        let mut kept = None;
        if self.young.len() >= N && !self.young.contains_key(key) {
            kept = self.old.remove(key);
            self.old = mem::take(&mut self.young);
        }
        self.young
            .entry(key.clone())
            .or_insert_with(|| kept.or_else(|| self.old.remove(key)).unwrap_or_default())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.old.iter().chain(&self.young).map(|(key, value)| (key, &**value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.old.values_mut().chain(self.young.values_mut()).map(Box::as_mut)
    }
}
