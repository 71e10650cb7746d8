//! A task on its way through the colony.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::consulting::Consultation;
use super::lines::Line;
use super::typing::Pondering;
use crate::budget::{Amount, Caps};
use crate::competition::{Ticket, Why};
use crate::experience::{Entrant, TraitSet};
use crate::firewall::Key;
use crate::species::{Answer, Blueprint, Genome, Protein, Setting};
use crate::step::{Fact, Purpose, Step};
use crate::verdict::{Scoring, Seat, Verdict};
use crate::{CallRecord, Config, Id, Task, TaskBudget, Text, TypedBy};

/// All that chance and learning decide about a task, which they do once, when it starts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spawned {
    /// The swarm whose answer is served, and then the shadow if there is one.
    pub swarms: Vec<Hatchling>,
    pub why: Why,
    pub typed_by: Option<TypedBy>,
    pub nonce: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hatchling {
    pub ticket: Ticket,
    pub blueprint: Blueprint,
    pub traits: TraitSet,
    pub entrant: Option<Entrant>,
    pub panel: Vec<Seat>,
    pub fingerprint: Option<u32>,
}

/// How a step ended, and what was paid for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Note {
    pub fact: Fact,
    pub record: Option<CallRecord>,
}

/// One swarm's run.
#[derive(Debug)]
pub(super) struct Attempt {
    pub species: usize,
    pub genome: Arc<Genome>,
    pub protein: Protein,
    pub progress: Progress,
    pub answer: Option<Answer>,
    pub started: u64,
    pub latency_ms: u64,
    /// Whether a call went to another model than the blueprint's.
    pub had_stand_in: bool,
}

#[derive(Debug)]
pub(super) enum Progress {
    Answering,
    Scoring(Scoring),
    Scored(Verdict),
}

impl Attempt {
    pub fn verdict(&self) -> Option<&Verdict> {
        match &self.progress {
            Progress::Scored(verdict) => Some(verdict),
            Progress::Answering | Progress::Scoring(_) => None,
        }
    }
}

/// What stays the same from a task's start to its end.
#[derive(Debug)]
pub(super) struct Brief {
    pub task: Task,
    /// The task with its cards, memories and persona, if it has any.
    pub briefed: Option<Box<Task>>,
    pub spawned: Spawned,
    pub caps: Caps,
    pub tool_rounds: u16,
    pub pass_mark: f64,
}

impl Brief {
    /// The task as models see it.
    pub fn shown(&self) -> &Task {
        self.briefed.as_deref().unwrap_or(&self.task)
    }

    /// The setting of the served swarm (0) or of the shadow (1).
    pub fn setting<'a>(&'a self, swarm: usize, genome: &'a Genome) -> Setting<'a> {
        Setting {
            task: self.shown(),
            genome,
            blueprint: &self.spawned.swarms[swarm].blueprint,
            pass_mark: self.pass_mark,
            tool_rounds: self.tool_rounds,
            stream: self.task.stream && swarm == 0,
        }
    }
}

#[derive(Debug)]
pub(super) struct Job {
    pub id: Id,
    /// Its own place in the colony's pool.
    pub key: Key,
    pub brief: Brief,
    pub submitted: u64,
    pub deadline: Option<u64>,
    /// The line in which it waits to start.
    pub line: Line,
    pub consultation: Option<Box<Consultation>>,
    /// Its user was forgotten while it ran, so it must leave no text behind.
    #[cfg_attr(not(feature = "text"), expect(dead_code))]
    pub is_forgotten: bool,
    /// Set while it waits for the teacher.
    pub pondering: Option<Pondering>,
    /// The type that intuition gave it.
    pub named: Option<(Text, TypedBy)>,
    /// One for each of the spawned swarms that has begun. The last is the one at work.
    pub attempts: Vec<Attempt>,
    /// What an earlier life of this task found out.
    pub notes: BTreeMap<Step, Note>,
    /// The calls, checks and tools that it waits for.
    pub open: Vec<Key>,
    pub spent: Amount,
    pub held: Amount,
    pub log: Vec<CallRecord>,
    /// Whether the reader has been given text of the answering call.
    pub has_streamed: bool,
    /// What the answering call had streamed when it broke off, and its model.
    pub torn: Option<(Text, Text)>,
    pub is_announced: bool,
    pub is_ready: bool,
}

impl Job {
    pub fn new(id: Id, task: Task, line: Line, budget: TaskBudget, config: &Config, now: u64) -> Self {
        let brief = Brief {
            task,
            briefed: None,
            spawned: Spawned::default(),
            caps: Caps::new(budget.calls, budget.tokens, budget.cost),
            tool_rounds: budget.tool_rounds.unwrap_or(u16::MAX),
            pass_mark: config.pass_mark,
        };
        Self {
            id,
            key: 0,
            brief,
            submitted: now,
            deadline: budget.deadline_ms.map(|span| now.saturating_add(span)),
            line,
            consultation: None,
            is_forgotten: false,
            pondering: None,
            named: None,
            attempts: Vec::new(),
            notes: BTreeMap::new(),
            open: Vec::new(),
            spent: Amount::default(),
            held: Amount::default(),
            log: Vec::new(),
            has_streamed: false,
            torn: None,
            is_announced: false,
            is_ready: false,
        }
    }

    pub fn attempt(&mut self) -> &mut Attempt {
        self.attempts.last_mut().expect("a task with work to do has started")
    }

    pub fn absorb(&mut self, step: Step, fact: Fact, record: Option<CallRecord>) {
        let swarm = usize::from(step.shadow);
        let stood_in = record.as_ref().is_some_and(|record| record.stand_in);
        self.log.extend(record);
        let Some(attempt) = self.attempts.get_mut(swarm) else { return };
        attempt.had_stand_in |= stood_in;
        match (&mut attempt.progress, step.purpose) {
            (
                Progress::Answering,
                Purpose::Draft | Purpose::DraftCheck | Purpose::Tool | Purpose::Function,
            ) => {
                attempt.protein.absorb(self.brief.setting(swarm, &attempt.genome), step, fact);
            }
            (Progress::Scoring(scoring), _) => {
                scoring.absorb(step, fact, attempt.answer.as_ref().map_or("", |answer| &answer.text));
            }
            _ => {}
        }
    }
}
