//! Sorting for what is short or rare. The standard sort is 5 KB of code for each type and comparison that
//! it is used with, and collecting a `BTreeMap` sorts too. Every page that loads the colony would download those.
//!
//! For the same reason, maps from a name to a struct keep it in a `Box`: they then share one tree's code.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Ordering;

/// A stable sort, which all callers share.
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.is_sorted_by(|a, b| compare(a, b).is_le()) {
        return;
    }
    let mut sources = positions(items.len(), &|a, b| compare(&items[a], &items[b]));
    for start in 0..items.len() {
        let mut at = start;
        while sources[at] != start && sources[at] != at {
            let source = core::mem::replace(&mut sources[at], at);
            items.swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
}

#[cfg(feature = "knowledge")]
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

fn positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// The map that `collect` would give.
pub(crate) fn map<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, V> {
    let mut map = BTreeMap::new();
    map.extend(entries);
    map
}

/// The set that `collect` would give.
#[cfg(feature = "knowledge")]
pub(crate) fn set<K: Ord>(keys: impl IntoIterator<Item = K>) -> alloc::collections::BTreeSet<K> {
    let mut set = alloc::collections::BTreeSet::new();
    set.extend(keys);
    set
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sorts_as_the_standard_library_does() {
        let mut rng = crate::Rng::new(0);
        for length in 0..200 {
            let mut ours: Vec<_> = (0..length).map(|at| (rng.below(20), at)).collect();
            let mut theirs = ours.clone();
            sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
            theirs.sort_by_key(|item| item.0);
            assert_eq!(ours, theirs);
        }
    }
}
