//! The rows of the task types, in bounded space, and the seeding of a new one.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::evidence::{Belief, Cell, Row};
use super::forecast::{Forecast, forecast};
use super::learner::RHO;
use super::math::sqrt;
use super::neighbourhoods::{Point, Vector, cosine};
use super::priors::Priors;
use crate::Text;
use crate::competition::sketch::words;

const MOST_TYPES: usize = 512;
/// With many arms fewer types are kept, down to `FEWEST_TYPES`.
const MOST_CELLS: usize = 1 << 17;
const FEWEST_TYPES: usize = 32;
const DONORS: usize = 3;
/// A type needs this many lessons to seed another.
const DONOR_LESSONS: f32 = 3.0;
/// Types less similar than this are unrelated.
const UNRELATED: f32 = 0.35;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct TaskType {
    pub name: Text,
    pub row: Row,
    /// Where its tasks lie, relative to all tasks.
    pub centre: Point,
    /// Whether it has been reported to favour another arm than most tasks do.
    pub apart: bool,
    /// A bit for each word of its name.
    words: u64,
    /// Rises with use and halves as the hand passes. A type is dropped at 0.
    heat: u8,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Types {
    pub list: Vec<TaskType>,
    /// Row by row, with a cell for each arm.
    pub cells: Vec<Cell>,
    positions: BTreeMap<Text, usize>,
    hand: usize,
}

/// A known type's position, and its similarity to a new one.
pub(super) type Donor = (usize, f32);

fn word_bits(name: &str) -> u64 {
    let mut bits = 0;
    words(name.as_bytes(), |hash| bits |= 1 << (hash >> 26) | 1 << (hash >> 20 & 63));
    bits
}

impl Types {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn row(&self, at: usize, arms: usize) -> &[Cell] {
        &self.cells[at * arms..][..arms]
    }

    /// The position of a type that is being taught. With no room, the coldest type gives way.
    pub fn claim(&mut self, name: &Text, arms: &mut [Belief], priors: &mut Priors) -> usize {
        let at = self.find(name).unwrap_or_else(|| {
            let at = self.vacancy(arms, priors);
            self.list[at] = TaskType { name: name.clone(), words: word_bits(name), ..TaskType::default() };
            self.positions.insert(name.clone(), at);
            at
        });
        self.list[at].heat = self.list[at].heat.saturating_add(1);
        at
    }

    fn vacancy(&mut self, arms: &mut [Belief], priors: &mut Priors) -> usize {
        if self.list.len() < (MOST_CELLS / arms.len()).clamp(FEWEST_TYPES, MOST_TYPES) {
            self.list.push(TaskType::default());
            self.cells.resize(self.list.len() * arms.len(), Cell::default());
            return self.list.len() - 1;
        }
        loop {
            self.hand = (self.hand + 1) % self.list.len();
            self.list[self.hand].heat /= 2;
            if self.list[self.hand].heat == 0 {
                break;
            }
        }
        let dropped = &mut self.list[self.hand];
        self.positions.remove(&dropped.name);
        priors.affinity_sums.replace(&mut dropped.row.sent, [0.0; 2]);
        // What it showed of each arm stays, and evaporates from here on.
        for (cell, arm) in self.cells[self.hand * arms.len()..].iter_mut().zip(arms) {
            let mut inherited = arm.inherited;
            let kept = [0, 1].map(|at| (1.0 - RHO) * inherited[at] + cell.sent[at]);
            arm.receive(&mut cell.sent, [0.0; 2]);
            arm.receive(&mut inherited, if kept[0] > 1e-3 { kept } else { [0.0; 2] });
            (arm.inherited, *cell) = (inherited, Cell::default());
        }
        self.hand
    }

    /// Gives every row a cell for a new last arm, which makes `arms`.
    pub fn add_arm(&mut self, arms: usize) {
        let row = |at| self.row(at, arms - 1).iter().copied().chain([Cell::default()]);
        self.cells = (0..self.list.len()).flat_map(row).collect();
    }

    /// Drops the cells of one of `arms`.
    pub fn remove_arm(&mut self, position: usize, arms: usize) {
        let mut columns = (0..arms).cycle();
        self.cells.retain(|_| columns.next() != Some(position));
    }

    /// The known types that are most like the one called `name`, by its tasks or by that name.
    pub fn donors(&self, name: &str, centre: Option<&Vector>) -> Vec<Donor> {
        let bits = word_bits(name);
        let similarity = |(at, known): (usize, &TaskType)| {
            let sizes = (bits.count_ones() * known.words.count_ones()).max(1);
            let by_name = (bits & known.words).count_ones() as f32 / sqrt(sizes as f32);
            // Names such as `customer-17` are all alike, so tasks count for more where there are any.
            let by_tasks = centre.zip(known.centre.get()).map(|(own, other)| cosine(own, other));
            (at, by_tasks.map_or(by_name, |by_tasks| by_tasks.max(0.5 * (by_tasks + by_name))))
        };
        let known = self.list.iter().enumerate();
        let known = known.filter(|(_, known)| known.row.lessons >= DONOR_LESSONS && *known.name != *name);
        let mut donors: Vec<Donor> = known.map(similarity).filter(|donor| donor.1 > UNRELATED).collect();
        crate::order::sort_by(&mut donors, |a, b| b.1.total_cmp(&a.1));
        donors.truncate(DONORS);
        donors
    }

    /// What `donors` suggest of each arm's quality on a type, beyond its quality on any.
    pub fn seeds(&self, donors: &[Donor], priors: &Priors, arms: &[Belief]) -> Vec<f32> {
        let weight = |donor: &Donor| (donor.1 - UNRELATED) / (1.0 - UNRELATED);
        let total = 0.25 + donors.iter().map(weight).sum::<f32>();
        let (mut seeds, mut forecasts) =
            (alloc::vec![0.0; arms.len()], alloc::vec![Forecast::default(); arms.len()]);
        for donor in donors {
            let level = forecast(priors, arms, self.row(donor.0, arms.len()), &mut forecasts);
            for ((seed, forecast), arm) in seeds.iter_mut().zip(&forecasts).zip(arms) {
                *seed +=
                    weight(donor) / total * (forecast.quality - level - arm.posterior().0).clamp(-1.0, 1.0);
            }
        }
        seeds
    }

    pub fn fits(&self, arms: usize) -> bool {
        let listed =
            |(name, &at): (&Text, &usize)| self.list.get(at).is_some_and(|known| known.name == *name);
        self.cells.len() == self.list.len() * arms
            && self.hand <= self.list.len()
            && self.positions.iter().all(listed)
            && self.list.iter().all(|known| known.centre.fits())
    }
}
