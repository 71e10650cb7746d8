//! All that the live view shows. Names are made harmless when they are drawn.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use holobiont::trace::{Event, Kind};
use holobiont::{Budget, Id, Status, Text};

use super::Ended;
use crate::cli::terminal::label;

/// More than a tall terminal has room for.
const LATEST: usize = 100;

/// The events that [`Board::hear`] reads.
pub const KINDS: &[Kind] = &[
    Kind::MetaRouting,
    Kind::SpeciesOrchestrate,
    Kind::TaskEnd,
    Kind::QueenDeathInjected,
    Kind::SuccessionEvent,
    Kind::PhaseTransition,
    Kind::Failover,
];

pub struct Board {
    pub title: String,
    pub done: usize,
    pub total: usize,
    pub failed: usize,
    /// The sum and the count of the qualities.
    pub scores: (f64, usize),
    pub cost: f64,
    pub latest: VecDeque<Entry>,
    pub colony: Option<Glance>,
    pub running: BTreeMap<Id, Swarm>,
    pub started: Instant,
    done_at_start: usize,
}

pub enum Entry {
    Task { id: String, task_type: String, result: String, quality: Option<f64>, failed: bool },
    News(String),
}

/// The watched colony, as last seen.
pub struct Glance {
    pub status: Status,
    pub budget: Budget,
    /// Task type → species → τ.
    pub trails: BTreeMap<Text, BTreeMap<Text, f64>>,
}

pub struct Swarm {
    pub task_type: String,
    pub name: String,
    pub role: String,
    pub since: Instant,
}

impl Board {
    pub fn new(title: &str, done: usize, total: usize) -> Self {
        Self {
            title: label(title),
            done,
            total,
            failed: 0,
            scores: (0.0, 0),
            cost: 0.0,
            latest: VecDeque::new(),
            colony: None,
            running: BTreeMap::new(),
            started: Instant::now(),
            done_at_start: done,
        }
    }

    /// Gives how many have ended, and of how many.
    pub fn ended(&mut self, task: Ended<'_>) -> (usize, usize) {
        self.done += 1;
        self.failed += usize::from(task.failed);
        self.cost += task.cost;
        if let Some(quality) = task.quality {
            self.scores = (self.scores.0 + quality, self.scores.1 + 1);
        }
        let (id, task_type, result) = (label(task.id), label(task.task_type), task.result());
        self.log(Entry::Task { id, task_type, result, quality: task.quality, failed: task.failed });
        (self.done, self.total)
    }

    pub fn hear(&mut self, Event { task, kind, payload, .. }: Event) {
        let text = |pointer: &str| label(payload.pointer(pointer).and_then(|it| it.as_str()).unwrap_or(""));
        let news = match (kind, task) {
            (Kind::MetaRouting, Some(id)) => {
                let (task_type, name) = (text("/type"), text("/why/chosen"));
                self.running
                    .insert(id, Swarm { task_type, name, role: String::new(), since: Instant::now() });
                return;
            }
            (Kind::SpeciesOrchestrate, Some(id)) => {
                self.running.entry(id).and_modify(|swarm| swarm.role = text("/role"));
                return;
            }
            (Kind::TaskEnd, Some(id)) => return drop(self.running.remove(&id)),
            (Kind::QueenDeathInjected, _) => format!("{} was killed", text("/queen")),
            (Kind::SuccessionEvent, _) => format!("{} is the new queen", text("/to")),
            (Kind::PhaseTransition, _) => format!("the colony turned {}", text("/to")),
            (Kind::Failover, _) => format!("{} stood in for {}", text("/to"), text("/from")),
            _ => return,
        };
        self.log(Entry::News(news));
    }

    pub fn log(&mut self, entry: Entry) {
        self.latest.truncate(LATEST - 1);
        self.latest.push_front(entry);
    }

    /// At the pace so far, once there is one.
    pub fn time_left(&self) -> Option<Duration> {
        let (done, left) = (self.done - self.done_at_start, self.total.saturating_sub(self.done));
        (done >= 3).then(|| self.started.elapsed().mul_f64(left as f64 / done as f64))
    }
}
