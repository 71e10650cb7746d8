//! A history of any length in bounded space: equal stretches of tasks, which merge in pairs as it grows.

use std::collections::BTreeMap;

use holobiont_core::Text;
use holobiont_core::competition::Trails;
use serde::{Serialize, Serializer};

use super::task::brief;

/// Even, and about as many points as a chart can show.
const MOST_BINS: usize = 200;

/// Sums over some tasks. It is written as `[tasks, scored, quality, squares, cost]`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub tasks: u64,
    scored: u64,
    quality: f64,
    squares: f64,
    cost: f64,
}

impl Tally {
    pub fn count(&mut self, cost: f64) {
        self.tasks += 1;
        self.cost += cost;
    }

    /// Gives a counted task its quality, in place of any that it had.
    pub fn score(&mut self, old: Option<f64>, new: f64) {
        self.scored += u64::from(old.is_none());
        self.quality += new - old.unwrap_or(0.0);
        self.squares += new.powi(2) - old.unwrap_or(0.0).powi(2);
    }

    fn add(&mut self, other: Self) {
        self.tasks += other.tasks;
        self.scored += other.scored;
        self.quality += other.quality;
        self.squares += other.squares;
        self.cost += other.cost;
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.tasks, self.scored, self.quality as f32, self.squares as f32, self.cost as f32)
            .serialize(serializer)
    }
}

#[derive(Default, Serialize)]
pub(super) struct Bin {
    /// By the numbers of a type and a swarm.
    #[serde(serialize_with = "as_list")]
    pub cells: BTreeMap<(usize, usize), Tally>,
    /// Tasks that ended in the nomadic phase.
    pub nomadic: u64,
    /// How many tasks had each trait.
    pub traits: BTreeMap<Text, u64>,
    /// How often each other thing happened.
    pub marks: BTreeMap<Text, u64>,
    /// The latest trails seen in it, and after how many tasks.
    #[serde(skip)]
    trails: Option<(u64, Trails)>,
}

fn as_list<S: Serializer>(cells: &BTreeMap<(usize, usize), Tally>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(cells.iter().map(|((task_type, swarm), tally)| (task_type, swarm, tally)))
}

impl Bin {
    fn absorb(mut self, later: Self) -> Self {
        later.cells.into_iter().for_each(|(key, tally)| self.cells.entry(key).or_default().add(tally));
        for (counts, more) in [(&mut self.traits, later.traits), (&mut self.marks, later.marks)] {
            more.into_iter().for_each(|(name, count)| *counts.entry(name).or_default() += count);
        }
        Self { nomadic: self.nomadic + later.nomadic, trails: later.trails.or(self.trails), ..self }
    }
}

#[derive(Default)]
pub(super) struct Bins {
    pub list: Vec<Bin>,
    /// A bin spans two to this power of tasks.
    halvings: u32,
    /// The trails before the first task.
    first_trails: Option<Trails>,
}

/// Row → column → τ at each of some moments.
type Series<'a> = BTreeMap<&'a str, BTreeMap<&'a str, Vec<Option<f32>>>>;

#[derive(Default, Serialize)]
pub(super) struct TrailHistory<'a> {
    at: Vec<u64>,
    meta: Series<'a>,
    app: Series<'a>,
    agent: Series<'a>,
}

impl Bins {
    pub fn width(&self) -> u64 {
        1 << self.halvings
    }

    /// The bin of the task with this number, which counts from 0.
    pub fn of(&mut self, number: u64) -> &mut Bin {
        while number / self.width() >= MOST_BINS as u64 {
            let mut bins = std::mem::take(&mut self.list).into_iter();
            while let Some(first) = bins.next() {
                self.list.push(first.absorb(bins.next().unwrap_or_default()));
            }
            self.halvings += 1;
        }
        let place = (number / self.width()) as usize;
        self.list.resize_with(self.list.len().max(place + 1), Bin::default);
        &mut self.list[place]
    }

    pub fn set_trails(&mut self, tasks: u64, trails: Trails) {
        match tasks.checked_sub(1) {
            Some(last) => self.of(last).trails = Some((tasks, trails)),
            None => self.first_trails = Some(trails),
        }
    }

    pub fn trails(&self) -> TrailHistory<'_> {
        let later = self.list.iter().filter_map(|bin| bin.trails.as_ref()).map(|(at, trails)| (*at, trails));
        let moments: Vec<_> = self.first_trails.iter().map(|trails| (0, trails)).chain(later).collect();
        let mut history = TrailHistory::default();
        for (place, &(at, trails)) in moments.iter().enumerate() {
            history.at.push(at);
            let TrailHistory { meta, app, agent, .. } = &mut history;
            for (series, scale) in [(meta, &trails.meta), (app, &trails.app), (agent, &trails.agent)] {
                for (row, column, tau) in scale
                    .iter()
                    .flat_map(|(row, cells)| cells.iter().map(move |(column, tau)| (row, column, tau)))
                {
                    let line = series.entry(row).or_default().entry(column);
                    line.or_insert_with(|| vec![None; moments.len()])[place] = Some(brief(*tau));
                }
            }
        }
        history
    }
}
