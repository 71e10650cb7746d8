use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

/// A slot in the low bits and its generation above, 53 bits in all so that JavaScript can hold it.
/// Its driver finds open work by the slot.
pub(crate) type Key = u64;

const SLOT_BITS: u32 = 28;
const LAST_GENERATION: Key = (1 << (53 - SLOT_BITS)) - 1;

/// Storage whose slots are reused and whose keys are not.
#[derive(Debug)]
pub(crate) struct Pool<T> {
    slots: Vec<(Key, Option<T>)>,
    vacant: Vec<usize>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), vacant: Vec::new() }
    }
}

fn slot_of(key: Key) -> usize {
    (key & ((1 << SLOT_BITS) - 1)) as usize
}

impl<T> Pool<T> {
    pub fn insert(&mut self, value: T) -> Key {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push((self.slots.len() as Key, None));
            self.slots.len() - 1
        });
        let (key, place) = &mut self.slots[slot];
        *key += 1 << SLOT_BITS;
        *place = Some(value);
        *key
    }

    pub fn remove(&mut self, key: Key) -> Option<T> {
        let value = self.place(key)?.take()?;
        if key >> SLOT_BITS < LAST_GENERATION {
            self.vacant.push(slot_of(key));
        }
        Some(value)
    }

    /// Takes a value out for a while, keeping its key for [`Pool::give_back`].
    pub fn lend(&mut self, key: Key) -> Option<T> {
        self.place(key)?.take()
    }

    pub fn give_back(&mut self, key: Key, value: T) {
        *self.place(key).expect("a lent slot keeps its key") = Some(value);
    }

    pub fn get(&self, key: Key) -> Option<&T> {
        self.slots.get(slot_of(key)).filter(|(current, _)| *current == key)?.1.as_ref()
    }

    pub fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.place(key)?.as_mut()
    }

    fn place(&mut self, key: Key) -> Option<&mut Option<T>> {
        self.slots.get_mut(slot_of(key)).filter(|(current, _)| *current == key).map(|(_, place)| place)
    }
}

impl<T> Index<Key> for Pool<T> {
    type Output = T;

    fn index(&self, key: Key) -> &T {
        self.get(key).expect("the key is of a live entry")
    }
}

impl<T> IndexMut<Key> for Pool<T> {
    fn index_mut(&mut self, key: Key) -> &mut T {
        self.get_mut(key).expect("the key is of a live entry")
    }
}
