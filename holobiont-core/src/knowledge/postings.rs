//! The inverted index under both cards and memory.

use alloc::vec::Vec;
use core::hash::{BuildHasherDefault, Hasher};

use smallvec::SmallVec;

/// A map whose keys are hashes already. No result may depend on its order.
pub(super) type ByHash<V> = hashbrown::HashMap<u64, V, BuildHasherDefault<Spread>>;

#[derive(Clone, Copy, Default)]
pub(super) struct Spread(u64);

impl Hasher for Spread {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(self.0 ^ u64::from(byte)));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The place of a card or record. Later ones have higher slots.
pub(super) type Slot = u32;

/// For each feature, the slots that have it, in order, each with a `V`.
#[derive(Clone, Debug)]
pub(super) struct Postings<V>(ByHash<SmallVec<[(Slot, V); 2]>>);

impl<V> Default for Postings<V> {
    fn default() -> Self {
        Self(ByHash::default())
    }
}

impl<V> Postings<V> {
    pub fn get(&self, feature: u64) -> &[(Slot, V)] {
        self.0.get(&feature).map_or(&[], |list| list)
    }

    pub fn set(&mut self, feature: u64, slot: Slot, value: V) {
        let list = self.0.entry(feature).or_default();
        if list.last().is_none_or(|last| last.0 < slot) {
            return list.push((slot, value));
        }
        match list.binary_search_by_key(&slot, |posting| posting.0) {
            Ok(at) => list[at].1 = value,
            Err(at) => list.insert(at, (slot, value)),
        }
    }

    pub fn unset(&mut self, feature: u64, slot: Slot) {
        let Some(list) = self.0.get_mut(&feature) else { return };
        if let Ok(at) = list.binary_search_by_key(&slot, |posting| posting.0) {
            list.remove(at);
        }
        if list.is_empty() {
            self.0.remove(&feature);
        }
    }
}

/// Lists longer than this are searched only for a question's own rare words. Its other features would
/// bring in much of a large index, and they still count when the best few are scored in full.
pub(super) const SHORT_LIST: usize = 256;

/// Some lists of postings, each with a weight.
pub(super) type Lists<'a, V> = Vec<(&'a [(Slot, V)], f32)>;

/// Adds up `weight × worth(value)` for each slot in the lists, and hands each sum to `found`.
///
/// It goes from the newest slots to the oldest, a window at a time. So the sums stay in the cache, and the
/// time follows the length of the lists, whatever the size of the index.
pub(super) fn accumulate<V: Copy>(
    mut lists: Lists<V>,
    worth: impl Fn(V) -> f32,
    mut found: impl FnMut(Slot, f32),
) {
    const WINDOW: usize = 512;
    let mut sums = [0.0; WINDOW];
    let mut touched = [0u64; WINDOW / 64];
    while let Some(newest) = lists.iter().filter_map(|(list, _)| Some(list.last()?.0)).max() {
        let start = newest - newest % WINDOW as Slot;
        for (list, weight) in &mut lists {
            while let [rest @ .., (slot, value)] = *list
                && *slot >= start
            {
                let at = *slot as usize % WINDOW;
                sums[at] += *weight * worth(*value);
                touched[at / 64] |= 1 << (at % 64);
                *list = rest;
            }
        }
        for (block, bits) in touched.iter_mut().enumerate().rev() {
            while let Some(bit) = bits.checked_ilog2() {
                *bits ^= 1 << bit;
                let at = block * 64 + bit as usize;
                found(start + at as Slot, core::mem::take(&mut sums[at]));
            }
        }
    }
}

/// The slots with the highest scores so far, best first. Of equals, the first offered wins.
pub(super) struct Best {
    room: usize,
    kept: Vec<(Slot, f32)>,
}

impl Best {
    pub fn new(room: usize) -> Self {
        Self { room, kept: Vec::with_capacity(room) }
    }

    /// `allowed` is asked only about a slot that scores well enough.
    #[inline]
    pub fn offer(&mut self, slot: Slot, score: f32, allowed: impl FnOnce() -> bool) {
        let bar = self.kept.get(self.room - 1).map_or(0.0, |worst| worst.1);
        if score > bar && allowed() {
            self.kept.truncate(self.room - 1);
            let at = self.kept.partition_point(|kept| kept.1 >= score);
            self.kept.insert(at, (slot, score));
        }
    }

    pub fn slots(self) -> impl Iterator<Item = Slot> {
        self.kept.into_iter().map(|(slot, _)| slot)
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::*;
    use crate::Rng;

    #[test]
    fn sums_equal_those_of_a_plain_map() {
        let mut rng = Rng::new(1);
        let (mut postings, mut plain) = (Postings::default(), BTreeMap::new());
        for _ in 0..5000 {
            let (feature, slot, value) = (rng.below(4) as u64, rng.below(3000) as Slot, rng.below(9) as f32);
            if rng.below(4) == 0 {
                postings.unset(feature, slot);
                plain.remove(&(feature, slot));
            } else {
                postings.set(feature, slot, value);
                plain.insert((feature, slot), value);
            }
        }
        let (mut expected, mut sums) = (BTreeMap::new(), BTreeMap::new());
        for ((_, slot), value) in plain {
            *expected.entry(slot).or_default() += 2.0 * value;
        }
        let lists = (0..5).map(|feature| (postings.get(feature), 2.0)).collect();
        accumulate(lists, |value| value, |slot, sum| assert_eq!(sums.insert(slot, sum), None));
        assert_eq!(sums, expected);
    }
}
