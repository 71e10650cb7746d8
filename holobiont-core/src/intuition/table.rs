//! Tables of keys that are hashes already. Looking keys up is a large part of a guess, and with a plain
//! array the place of every key is known in advance, so the processor can fetch them side by side.

use alloc::vec::Vec;

/// No key is 0.
const FREE: u32 = 0;

fn home(key: u32, places: usize) -> usize {
    (key >> 3) as usize & (places - 1)
}

/// Maps keys to numbers, by linear probing. At least half of it is free.
#[derive(Clone, Debug)]
pub(super) struct Table {
    places: Vec<(u32, u32)>,
    count: usize,
}

impl Default for Table {
    fn default() -> Self {
        Self { places: alloc::vec![(FREE, 0)], count: 0 }
    }
}

impl Table {
    /// Brings the places of these keys into the cache.
    pub fn warm(&self, keys: &[u32]) {
        core::hint::black_box(
            keys.iter().fold(0, |all, &key| all ^ self.places[home(key, self.places.len())].0),
        );
    }

    pub fn get(&self, key: u32) -> Option<u32> {
        let (found, number) = self.places[self.place(key)];
        (found == key).then_some(number)
    }

    pub fn insert(&mut self, key: u32, number: u32) {
        self.count += 1;
        if 2 * self.count > self.places.len() {
            let larger = alloc::vec![(FREE, 0); 2 * self.places.len()];
            for entry in
                core::mem::replace(&mut self.places, larger).into_iter().filter(|entry| entry.0 != FREE)
            {
                let at = self.place(entry.0);
                self.places[at] = entry;
            }
        }
        let at = self.place(key);
        self.places[at] = (key, number);
    }

    fn place(&self, key: u32) -> usize {
        let mut at = home(key, self.places.len());
        while self.places[at].0 != key && self.places[at].0 != FREE {
            at = (at + 1) & (self.places.len() - 1);
        }
        at
    }
}

/// Keeps the first of each key, several times quicker than sorting would.
pub(super) fn deduplicate(keys: &mut Vec<u32>) {
    let mut seen = alloc::vec![FREE; (4 * keys.len()).next_power_of_two()];
    let (places, mut kept) = (seen.len(), 0);
    for next in 0..keys.len() {
        let key = keys[next];
        let mut at = home(key, places);
        // One test in place of two, since only a collision is rare enough to be predicted.
        while seen[at].min(seen[at] ^ key) != FREE {
            at = (at + 1) & (places - 1);
        }
        keys[kept] = key;
        kept += usize::from(seen[at] == FREE);
        seen[at] = key;
    }
    keys.truncate(kept);
}
