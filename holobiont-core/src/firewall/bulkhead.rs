//! The calls that wait for one model, in a compartment for each species.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::Key;
use crate::step::Step;

/// A call's place in line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// While a model is failing, calls take turns at trying it, so that none uses up its attempts.
    pub failures: u8,
    /// The task's serial number: tasks finish before others begin.
    pub task: u64,
    pub step: Step,
    pub call: Key,
}

#[derive(Debug, Default)]
struct Compartment {
    /// In order. Calls nearly always join and leave at one end or the other.
    waiting: VecDeque<Place>,
    in_flight: usize,
}

/// A species' quota is an even share of the model's window. What others leave unused it may take.
#[derive(Debug, Default)]
pub(crate) struct Bulkheads {
    by_species: Vec<Compartment>,
    waiting: usize,
}

/// The call to start next.
pub(crate) struct Next {
    pub call: Key,
    /// A species that has an older call waiting, but holds more of the window already.
    pub held_back: Option<usize>,
}

impl Bulkheads {
    pub fn push(&mut self, species: usize, place: Place) {
        if self.by_species.len() <= species {
            self.by_species.resize_with(species + 1, Compartment::default);
        }
        let line = &mut self.by_species[species].waiting;
        if line.back().is_none_or(|last| *last < place) {
            line.push_back(place);
        } else {
            line.insert(line.partition_point(|other| *other < place), place);
        }
        self.waiting += 1;
    }

    pub fn remove(&mut self, species: usize, place: Place) {
        let line = &mut self.by_species[species].waiting;
        let left = line.pop_front_if(|first| first.call == place.call);
        let left = left.or_else(|| line.remove(line.binary_search(&place).ok()?));
        self.waiting -= usize::from(left.is_some());
    }

    pub fn started(&mut self, species: usize) {
        self.by_species[species].in_flight += 1;
    }

    pub fn ended(&mut self, species: usize) {
        self.by_species[species].in_flight -= 1;
    }

    /// Without `quotas`, simply the oldest.
    pub fn next(&self, quotas: bool) -> Option<Next> {
        let compartments = self.by_species.iter().enumerate();
        if let Some(alone) = self.by_species.iter().find(|own| own.waiting.len() == self.waiting) {
            return Some(Next { call: alone.waiting.front()?.call, held_back: None });
        }
        let heads =
            compartments.filter_map(|(species, own)| Some((own.in_flight, *own.waiting.front()?, species)));
        let oldest = heads.clone().min_by_key(|(_, place, _)| *place)?;
        let chosen = if quotas { heads.min()? } else { oldest };
        Some(Next { call: chosen.1.call, held_back: (chosen != oldest).then_some(oldest.2) })
    }

    /// Empties every compartment.
    pub fn drain(&mut self) -> impl Iterator<Item = Key> {
        self.waiting = 0;
        self.by_species.iter_mut().flat_map(|own| core::mem::take(&mut own.waiting)).map(|place| place.call)
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    pub fn waiting_of(&self, species: usize) -> usize {
        self.by_species.get(species).map_or(0, |own| own.waiting.len())
    }
}
