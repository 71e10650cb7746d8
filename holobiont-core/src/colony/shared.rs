//! The state that all of a colony's processes share. It changes only by [`Record`]s, so the same
//! records in the same order leave every process knowing the same.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::budgets::Budgets;
use super::claims::{Claim, Claims};
use super::consulting::{self, Entry, Library};
use super::fleet::{Early, Roll};
use super::job::{Note, Spawned};
use super::typing::{self, Insight, Typist};
use crate::budget::{self, Amount, Books, Hold, Ledger};
use crate::competition::{Arm, Lesson, Router};
use crate::experience::{Engrams, Episode, Fossils, Lineages, Monitor, Phase, Traits, Troubles};
use crate::pending::{Pending, unknown_id};
use crate::step::Step;
use crate::trace::{Kind, Trace, json};
use crate::verdict::{Audit, Trust};
use crate::{Config, Id, Outcome, Result, Task, Text};

/// Whose task it was.
pub(super) type Account = Option<Text>;

/// One change, and one entry of the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Reserved(Id, Hold),
    Settled(Id, Amount),
    /// A process that holds reservations is still there to settle them.
    Alive,
    /// A caller has a task's answer, and may rate it before the task ends.
    Answered(Id, Account),
    /// A task ended. Without an episode it takes feedback and teaches nothing.
    Ended(Id, Account, Option<Box<Episode>>),
    Feedback(Id, f64),
    /// From a shadow run or a warm start.
    Taught(Box<Lesson>),
    Audited(Text, Audit),
    Frozen(bool),
    /// Holds text if it is a lesson.
    Intuited(Box<Insight>),
    /// Holds the text of cards, memories and questions.
    Known(Box<Entry>),
    /// The life of a task with a key. These records hold its text.
    Opened(Text, Box<Resumable>),
    Noted(Text, Step, Box<Note>),
    Closed(Text, Box<Outcome>),
    Released(Text),
    Claim(Claim),
    Budgeted(Box<Budgets>),
    /// Only a fleet has those that follow. This takes the place of `Reserved` and `Settled`.
    Booked(budget::Entry),
    /// Feedback for another replica's task, and the account that it is held to.
    Rated(Id, Account, f64),
    /// The router chose an arm, at this cost to the swarms' allowance.
    Chose(Text, f32),
    /// A replica's arms.
    Enlisted(Vec<Arm>),
}

impl Record {
    /// Whether it erases text that earlier records and snapshots hold.
    pub fn erases(&self) -> bool {
        match self {
            Self::Intuited(insight) => typing::erases(insight),
            Self::Known(entry) => consulting::erases(entry),
            _ => false,
        }
    }
}

/// All that is needed to go on with a task, or to hand over its outcome again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Resumable {
    pub task: Task,
    pub spawned: Spawned,
    pub notes: Vec<(Step, Note)>,
    pub outcome: Option<Outcome>,
}

/// A task that may yet get feedback.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Awaiting {
    /// With its feedback, if that has come early.
    Running(Option<f64>),
    Ended(Option<Box<Episode>>),
    Rated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Shared {
    pub router: Router,
    pub ledger: Ledger,
    pub pending: Pending<(Account, Awaiting)>,
    pub engrams: Engrams,
    pub fossils: Fossils,
    pub lineages: Lineages,
    pub traits: Traits,
    pub monitor: Monitor,
    pub trust: Trust,
    pub typist: Typist,
    #[serde(default)]
    pub library: Library,
    pub resumable: BTreeMap<Text, Box<Resumable>>,
    #[serde(default)]
    pub claims: Claims,
    /// The last that any process stated.
    #[serde(default)]
    pub budgets: Budgets,
    /// Only a fleet has those that follow, and it publishes them in its own way.
    #[serde(skip)]
    pub books: Books,
    /// The ΣQ of each live replica.
    #[serde(skip)]
    pub merits: BTreeMap<u64, f64>,
    #[serde(skip)]
    pub early: Early,
    #[serde(skip)]
    pub roll: Roll,
    /// The processes of the state that it was founded on, whose ids still take feedback.
    #[serde(skip)]
    pub founders: Vec<u64>,
}

impl Shared {
    pub fn new(router: Router) -> Self {
        Self {
            router,
            ledger: Ledger::default(),
            pending: Pending::default(),
            engrams: Engrams::default(),
            fossils: Fossils::default(),
            lineages: Lineages::default(),
            traits: Traits::default(),
            monitor: Monitor::default(),
            trust: Trust::default(),
            typist: Typist::default(),
            library: Library::default(),
            resumable: BTreeMap::new(),
            claims: Claims::default(),
            budgets: Budgets::default(),
            books: Books::default(),
            merits: BTreeMap::new(),
            early: Early::default(),
            roll: Roll::new(),
            founders: Vec::new(),
        }
    }

    /// Whether the task has yet to get feedback. `from` is the account that asks, unless any may.
    pub fn takes_feedback(&self, id: Id, from: Option<&str>) -> Result<bool> {
        let is_theirs = |(account, _): &&(Account, Awaiting)| from.is_none() || account.as_deref() == from;
        let (_, awaiting) = self.pending.get(id)?.filter(is_theirs).ok_or_else(|| unknown_id(id))?;
        Ok(matches!(awaiting, Awaiting::Running(None) | Awaiting::Ended(_)))
    }

    pub fn apply(&mut self, record: Record, config: &Config, trace: &mut Trace) {
        match record {
            Record::Reserved(id, hold) => self.ledger.reserve(id, hold),
            Record::Settled(id, used) => self.ledger.settle(id, used),
            Record::Alive | Record::Rated(..) => {}
            Record::Answered(id, account) => {
                drop(self.pending.insert(id, (account, Awaiting::Running(None)), config.routing.max_pending))
            }
            Record::Ended(id, account, episode) => {
                self.engrams.unconsolidated.extend(episode.as_deref().cloned());
                let earlier =
                    self.pending.insert(id, (account, Awaiting::Ended(episode)), config.routing.max_pending);
                if let Some((_, Awaiting::Running(Some(quality)))) = earlier {
                    self.apply(Record::Feedback(id, quality), config, trace);
                }
            }
            Record::Feedback(id, quality) => {
                self.library.rate(id, quality >= config.pass_mark);
                let Some((_, awaiting)) = self.pending.get_mut(id) else { return };
                match core::mem::replace(awaiting, Awaiting::Rated) {
                    Awaiting::Running(early) => *awaiting = Awaiting::Running(early.or(Some(quality))),
                    Awaiting::Ended(Some(episode)) => {
                        self.engrams.unconsolidated.push_back(rescored(*episode, quality, config));
                    }
                    Awaiting::Ended(None) | Awaiting::Rated => {}
                }
            }
            // A lesson is checked before it is recorded, and a refused one changes nothing.
            Record::Taught(lesson) => drop(self.router.learn(&lesson, trace)),
            Record::Audited(judge, audit) => self.trust.record(&judge, audit),
            Record::Frozen(frozen) => self.router.freeze(frozen),
            Record::Intuited(insight) => drop(self.typist.apply(*insight, config)),
            Record::Known(entry) => {
                // In a fleet its author may not have heard of all the user's tasks.
                if let Some(user) = consulting::forgotten_user(&entry) {
                    self.resumable.retain(|_, kept| kept.task.user.as_ref() != Some(user));
                }
                let _ = self.library.apply(*entry);
            }
            Record::Opened(key, resumable) => drop(self.resumable.insert(key, resumable)),
            Record::Noted(key, step, note) => {
                if let Some(resumable) = self.resumable.get_mut(&key) {
                    resumable.notes.push((step, *note));
                }
            }
            Record::Closed(key, outcome) => {
                if let Some(resumable) = self.resumable.get_mut(&key) {
                    // Under higher caps the task would go on from its notes.
                    resumable.notes.retain(|_| outcome.was_capped());
                    resumable.outcome = Some(*outcome);
                }
            }
            Record::Released(key) => drop(self.resumable.remove(&key)),
            Record::Claim(claim) => self.claims.apply(claim),
            Record::Budgeted(stated) => self.budgets = stated.over(&self.budgets),
            Record::Booked(entry) => self.books.enter(entry, &mut self.ledger),
            Record::Chose(arm, trial_cost) => self.router.note_choice(&arm, trial_cost),
            Record::Enlisted(arms) => drop(self.router.make_known(arms)),
        }
    }

    /// The queen's work: moves episodes from the fast store into the trails and all else that is slow.
    /// A replica of a fleet does so for now, until its queen has, and may not mutate.
    pub fn consolidate(&mut self, config: &Config, may_mutate: bool, trace: &mut Trace) {
        while let Some(episode) = self.engrams.unconsolidated.pop_front() {
            let Ok(learned) = self.router.learn(&episode.lesson, trace) else { continue };
            let (lesson, mechanisms) = (&episode.lesson, config.mechanisms);
            if mechanisms.drift_monitor && lesson.cost.is_some() {
                self.monitor.saw_task(&lesson.ticket, trace);
            }
            if mechanisms.drift_monitor && learned.drift {
                trace.emit(
                    Kind::DriftCheck,
                    || json!({"of": "outcomes", "swarm": lesson.ticket.arm, "drift": true}),
                );
                self.monitor.unsettle(trace);
            }
            if mechanisms.traits {
                self.traits.observe(&lesson.ticket.task_type, episode.troubles);
            }
            if let Some(quality) = lesson.quality {
                self.fossilise(&episode, quality, config, may_mutate, trace);
            }
        }
    }

    fn fossilise(
        &mut self,
        episode: &Episode,
        quality: f64,
        config: &Config,
        may_mutate: bool,
        trace: &mut Trace,
    ) {
        if let Some(fingerprint) = episode.fingerprint {
            self.engrams.note(fingerprint, &episode.lesson, quality, config.pass_mark);
        }
        if episode.lesson.replaces.is_some() {
            return;
        }
        self.monitor.saw_score(trace);
        self.fossils.precipitate(episode, quality);
        trace.emit(Kind::FossilRecord, || json!(self.fossils.recent.back()));
        if may_mutate && episode.mutable_stages > 0 && config.mechanisms.mutation {
            self.lineages.observe(episode, quality, self.monitor.phase == Phase::Statary, trace);
        }
    }
}

/// The episode again, with only what feedback adds to it.
fn rescored(episode: Episode, quality: f64, config: &Config) -> Episode {
    let replaces = episode.lesson.quality;
    let was_wrong = replaces.is_none().then_some(quality < config.pass_mark);
    Episode {
        lesson: Lesson { quality: Some(quality), replaces, cost: None, latency_ms: None, ..episode.lesson },
        troubles: Troubles { was_wrong, ..Troubles::default() },
        ..episode
    }
}
