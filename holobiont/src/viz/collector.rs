//! Sums up tasks, events and trails as they come. Its size is bounded, and it keeps no text of a task.

use std::collections::{BTreeMap, HashMap, VecDeque};

use holobiont_core::competition::PolicyName;
use holobiont_core::trace::Kind;
use holobiont_core::{Phase, Text};
use serde::Serialize;
use serde_json::{Value, json};

use super::bins::{Bin, Bins, Tally, TrailHistory};
use super::files::Moment;
use super::task::Task;

const TYPES: usize = 300;
const SWARMS: usize = 48;
/// The first types have a history of their own, and the rest share one. As many rows of each scale have.
const CHARTED: usize = 24;
/// A type's winner answered most of its later half, or of this many if that is more.
const RECENT: usize = 500;
const LOGGED: usize = 200;
const TRAITS: usize = 16;
const OTHERS: &str = "(others)";

/// The events that [`Collector::hear`] reads. All are rare.
pub(super) const KINDS: &[Kind] = &[
    Kind::PhaseTransition,
    Kind::QueenDeathInjected,
    Kind::SuccessionEvent,
    Kind::DriftCheck,
    Kind::Mutation,
    Kind::Takeover,
    Kind::Ecology,
    Kind::FirewallBackpressure,
    Kind::Failover,
];

/// Numbers the first `MOST` names. All later ones share the next number.
#[derive(Default)]
struct Names<const MOST: usize> {
    numbers: HashMap<Text, usize>,
    list: Vec<Text>,
}

impl<const MOST: usize> Names<MOST> {
    fn number(&mut self, name: &Text) -> usize {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        if self.list.len() < MOST {
            self.numbers.insert(name.clone(), self.list.len());
            self.list.push(name.clone());
        } else if self.list.len() == MOST {
            self.list.push(OTHERS.into());
        }
        self.list.len() - 1
    }
}

#[derive(Default)]
struct OfType {
    swarms: BTreeMap<usize, Tally>,
    recent: VecDeque<usize>,
}

impl OfType {
    /// Of equally frequent swarms, it is the one that came last.
    fn winner(&self) -> Option<usize> {
        let tasks: u64 = self.swarms.values().map(|tally| tally.tasks).sum();
        let mut counts = BTreeMap::<usize, (usize, usize)>::new();
        for (place, swarm) in self.recent.iter().enumerate().rev().take(tasks.div_ceil(2) as usize) {
            counts.entry(*swarm).or_insert((0, place)).0 += 1;
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(swarm, _)| swarm)
    }
}

#[derive(Serialize)]
struct Logged {
    /// How many tasks had ended.
    at: u64,
    kind: Kind,
    payload: Value,
}

#[derive(Default)]
pub(super) struct Collector {
    total: Tally,
    failed: u64,
    calls: u64,
    tokens: u64,
    types: Names<TYPES>,
    swarms: Names<SWARMS>,
    traits: Names<TRAITS>,
    of_types: Vec<OfType>,
    bins: Bins,
    /// The rows of the app and the agent scale that have a history.
    rows: [Names<CHARTED>; 2],
    log: VecDeque<Logged>,
    /// From how many tasks on each queen reigned; `None` is an interregnum.
    reigns: VecDeque<(u64, Option<Text>)>,
    phase: Phase,
    policy: Option<PolicyName>,
    priced: Option<bool>,
}

/// Where a task was counted.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub number: u64,
    task_type: usize,
    swarm: usize,
}

/// What the page draws; `Report` in `web/report/data.ts` describes it.
#[derive(Serialize)]
pub(super) struct Report<'a> {
    policy: Option<PolicyName>,
    priced: Option<bool>,
    total: Tally,
    failed: u64,
    calls: u64,
    tokens: u64,
    swarms: &'a [Text],
    types: Vec<Value>,
    charted: usize,
    width: u64,
    bins: &'a [Bin],
    trails: TrailHistory<'a>,
    log: &'a VecDeque<Logged>,
    reigns: &'a VecDeque<(u64, Option<Text>)>,
}

impl Collector {
    pub fn tasks(&self) -> u64 {
        self.total.tasks
    }

    /// Puts a type next in line for a history of its own.
    pub fn expect_type(&mut self, name: &Text) {
        self.types.number(name);
    }

    pub fn expect_swarm(&mut self, name: &Text) {
        self.swarms.number(name);
    }

    pub fn count(&mut self, task: &Task) -> Place {
        let (task_type, swarm) = (self.types.number(&task.task_type), self.swarms.number(&task.swarm));
        let place = Place { number: self.tasks(), task_type, swarm };
        self.of_types.resize_with(self.types.list.len(), OfType::default);
        self.tallies(place).into_iter().for_each(|tally| tally.count(task.cost));
        if let Some(quality) = task.quality {
            self.score(place, None, quality);
        }
        self.calls = self.calls.saturating_add(task.calls);
        self.tokens = self.tokens.saturating_add(task.tokens);
        let recent = &mut self.of_types[task_type].recent;
        push_bounded(recent, swarm, RECENT);
        let bin = self.bins.of(place.number);
        bin.nomadic += u64::from(self.phase == Phase::Nomadic);
        for name in &task.traits {
            let number = self.traits.number(name);
            *bin.traits.entry(self.traits.list[number].clone()).or_default() += 1;
        }
        if task.failed {
            self.failed += 1;
            self.mark("failed tasks");
        }
        place
    }

    /// Gives a counted task its quality, in place of any that it had.
    pub fn score(&mut self, place: Place, old: Option<f64>, new: f64) {
        self.tallies(place).into_iter().for_each(|tally| tally.score(old, new));
    }

    fn tallies(&mut self, Place { number, task_type, swarm }: Place) -> [&mut Tally; 3] {
        [
            &mut self.total,
            self.of_types[task_type].swarms.entry(swarm).or_default(),
            self.bins.of(number).cells.entry((task_type.min(CHARTED), swarm)).or_default(),
        ]
    }

    pub fn hear(&mut self, kind: Kind, payload: Value) {
        match kind {
            Kind::PhaseTransition => {
                self.phase = serde_json::from_value(payload["to"].clone()).unwrap_or(self.phase);
            }
            Kind::QueenDeathInjected => self.crown(None),
            Kind::SuccessionEvent => self.crown(payload["to"].as_str().map(Text::from)),
            Kind::DriftCheck if payload["drift"] == true => self.mark("drift"),
            Kind::Mutation => self.mark("mutation"),
            Kind::Takeover => self.mark("takeover"),
            // These can come with every task, and would crowd the others out of the log.
            Kind::FirewallBackpressure => return self.mark("backpressure"),
            Kind::Failover => return self.mark("failover"),
            Kind::Ecology => return self.mark(payload["pattern"].as_str().unwrap_or("ecology")),
            _ => return,
        }
        let at = self.tasks();
        push_bounded(&mut self.log, Logged { at, kind, payload }, LOGGED);
    }

    fn mark(&mut self, name: &str) {
        *self.bins.of(self.tasks().saturating_sub(1)).marks.entry(name.into()).or_default() += 1;
    }

    fn crown(&mut self, queen: Option<Text>) {
        if self.reigns.back().is_none_or(|(_, last)| *last != queen) {
            let at = self.tasks();
            push_bounded(&mut self.reigns, (at, queen), LOGGED);
        }
    }

    /// Takes the colony as it is after the tasks counted so far.
    pub fn see(&mut self, Moment { policy, priced, phase, queen, mut trails, .. }: Moment) {
        (self.policy, self.priced) = (Some(policy), Some(priced));
        // From then on the events tell, and more exactly.
        if self.reigns.is_empty() {
            self.phase = phase;
            self.crown(queen);
        }
        trails.meta.retain(|name, _| self.types.numbers.get(name).is_some_and(|number| *number < CHARTED));
        for (rows, scale) in self.rows.iter_mut().zip([&mut trails.app, &mut trails.agent]) {
            // Neighbourhoods are numbered, and 9 comes before 10.
            let mut names: Vec<_> = scale.keys().filter(|name| !scale[*name].is_empty()).collect();
            names.sort_by_key(|name| name.parse::<u64>().ok());
            names.into_iter().for_each(|name| _ = rows.number(name));
            scale.retain(|name, _| rows.numbers.contains_key(name));
        }
        self.bins.set_trails(self.tasks(), trails);
    }

    pub fn report(&self) -> Report<'_> {
        let describe = |(name, of_type): (&Text, &OfType)| json!({"name": name, "winner": of_type.winner(), "swarms": Vec::from_iter(&of_type.swarms)});
        Report {
            policy: self.policy,
            priced: self.priced,
            total: self.total,
            failed: self.failed,
            calls: self.calls,
            tokens: self.tokens,
            swarms: &self.swarms.list,
            types: self.types.list.iter().zip(&self.of_types).map(describe).collect(),
            charted: CHARTED,
            width: self.bins.width(),
            bins: &self.bins.list,
            trails: self.bins.trails(),
            log: &self.log,
            reigns: &self.reigns,
        }
    }
}

fn push_bounded<T>(latest: &mut VecDeque<T>, item: T, most: usize) {
    if latest.len() == most {
        latest.pop_front();
    }
    latest.push_back(item);
}
