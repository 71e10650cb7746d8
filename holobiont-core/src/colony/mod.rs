//! The state machine that takes each task through the pipeline. Only this module knows the order.
//!
//! | a task is | in |
//! |---|---|
//! | checked, queued and admitted | `intake` |
//! | answered by a card, or briefed | `consulting` |
//! | given a type, if it has none | `typing` |
//! | given a swarm | `field`, `spawn` |
//! | answered and scored | `progress` |
//! | learned from | `ending` |
//!
//! Its calls go out through `dispatch`, and come back through `replies` or `recovery`.

mod accounts;
mod blocking;
mod budgets;
mod claims;
mod clock;
#[cfg_attr(not(feature = "knowledge"), path = "consulting/absent.rs")]
mod consulting;
mod dispatch;
mod ending;
mod field;
pub mod fleet;
mod intake;
mod io;
mod job;
mod lines;
mod persist;
mod progress;
mod recovery;
mod replies;
mod roster;
mod shared;
mod spawn;
mod status;
mod timers;
#[cfg_attr(not(feature = "intuition"), path = "typing/absent.rs")]
mod typing;
mod work;

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;

use self::accounts::Desks;
pub use self::blocking::Host;
use self::budgets::Budgets;
use self::clock::Clock;
use self::consulting::Declared;
use self::fleet::Member;
pub use self::io::{Input, Output, WorkId};
use self::job::Job;
use self::lines::Lines;
use self::roster::Roster;
use self::shared::{Record, Shared};
pub use self::status::{AccountStatus, ModelStatus, Status};
use self::timers::Timers;
use self::work::{Lane, Work};
use crate::competition::{Recorded, Router};
use crate::error::{Result, ensure, error};
use crate::firewall::{Key, Lateness, Pool};
use crate::queen::Queen;
use crate::species::Protein;
use crate::step::{Need, Step};
use crate::trace::{Kind, Trace, json};
use crate::{Config, Error, Id, Model, Rng, Text};

/// Routes tasks to swarms, runs them, scores the answers and learns. It does no I/O itself.
///
/// [`run`](Self::run) is the short way in. A host that makes calls side by side drives it instead:
///
/// 1. Tell it something: [`submit`](Self::submit) a task, or [`handle`](Self::handle) an [`Input`].
/// 2. [`poll`](Self::poll) until there is no more, and do as each [`Output`] says.
/// 3. Wait for the next thing to happen, but no longer than [`deadline`](Self::deadline).
///
/// `now` is the host's time in milliseconds since 1970. It may jump either way. The same seed and
/// inputs give the same outputs, on every target.
#[derive(Debug)]
pub struct Colony {
    config: Config,
    roster: Roster,
    shared: Shared,
    declared: Declared,
    /// Records that the host has yet to take; `None` until it asks for a journal.
    journal: Option<Vec<Record>>,
    /// Set if it is a replica of a fleet.
    member: Option<Box<Member>>,
    /// The budgets that it was given. Where it was given none, `config` has the saved one.
    stated: Budgets,
    /// Why it cannot keep to a saved budget, and so takes no task.
    objection: Option<Error>,
    queen: Queen,
    rng: Rng,
    clock: Clock,
    timers: Timers,
    trace: Trace,
    outputs: VecDeque<Output>,

    last_task: Id,
    jobs: Pool<Box<Job>>,
    by_serial: BTreeMap<u64, Key>,
    /// The keys of resumable tasks that this process is working on.
    claimed: BTreeSet<Text>,
    lines: Lines,
    lateness: Lateness,
    /// Tasks that have news to act on.
    ready: VecDeque<Key>,

    work: Pool<Work>,
    /// Calls on their way to a lane.
    loose: VecDeque<Key>,
    lanes: Vec<Lane>,
    /// Each of the config's models' position in `lanes`.
    lane_of: Vec<usize>,
    /// Deterministic calls that identical ones may join, by account and a hash of the request.
    leaders: BTreeMap<(Option<Text>, u32), Key>,
    last_hold: Id,
    /// Since when calls have waited for other processes to settle theirs.
    outbid_since: Option<u64>,
    desks: Desks,

    spare_proteins: Vec<Protein>,
    needs: Vec<(Step, Need)>,
    eligible: Vec<bool>,
}

impl Colony {
    /// A colony that knows nothing yet. `instance` goes into its ids, so give each colony a random one.
    pub fn new(mut config: Config, instance: u64) -> Result<Self> {
        let roster = Roster::new(&config)?;
        let router = Router::new(roster.arms.clone(), config.routing.clone(), config.seed, instance);
        let mut colony = Self {
            shared: Shared::new(router.map_err(|error| error.at("`routing`"))?),
            declared: Declared::of(&mut config),
            journal: None,
            member: None,
            stated: Budgets::of(&config),
            objection: None,
            queen: Queen::default(),
            rng: Rng::new(config.seed).fork(1),
            clock: Clock::default(),
            timers: Timers::default(),
            trace: Trace::default(),
            outputs: VecDeque::new(),
            last_task: Id { instance, serial: 0 },
            jobs: Pool::default(),
            by_serial: BTreeMap::new(),
            claimed: BTreeSet::new(),
            lines: Lines::default(),
            lateness: Lateness::default(),
            ready: VecDeque::new(),
            work: Pool::default(),
            loose: VecDeque::new(),
            lanes: Vec::new(),
            lane_of: Vec::new(),
            leaders: BTreeMap::new(),
            last_hold: Id { instance, serial: 0 },
            outbid_since: None,
            desks: Desks::default(),
            spare_proteins: Vec::new(),
            needs: Vec::new(),
            eligible: Vec::new(),
            config,
            roster,
        };
        colony.shared.typist.configure(&colony.config)?;
        colony.declare()?;
        colony.open_lanes();
        Ok(colony)
    }

    /// Takes in something that happened. Input that comes late or twice is ignored.
    pub fn handle(&mut self, now: u64, input: Input) {
        // The input goes before the timers: a reply that waited out a suspension is still a reply.
        self.set_clock(now);
        match input {
            Input::Reply(id, reply) => {
                let reply = Box::new(reply);
                self.for_work(id.0, |colony, job| colony.replied(job, id.0, reply))
            }
            Input::Chunk(id, text) => self.for_work(id.0, |colony, job| colony.streamed(job, id.0, text)),
            Input::Failed(id, failure) => {
                self.for_work(id.0, |colony, job| colony.failed(job, id.0, failure))
            }
            Input::Withdrawn(id) => self.for_work(id.0, |colony, job| colony.withdrawn(job, id.0)),
            Input::Checked(id, result) => {
                self.for_work(id.0, |colony, job| colony.checked(job, id.0, result))
            }
            Input::ToolResult(id, result) => {
                self.for_work(id.0, |colony, job| colony.tool_ran(job, id.0, result))
            }
            Input::Cancel(id) => {
                if let Some(key) = self.running(id) {
                    self.interrupt(key, error!(Cancelled, "the task was cancelled"));
                }
            }
            Input::Tick => {}
        }
    }

    /// The next thing for the host to do or to know, until there is none.
    pub fn poll(&mut self) -> Option<Output> {
        loop {
            if let Some(output) = self.trace.pop().map(Output::Event).or_else(|| self.outputs.pop_front()) {
                return Some(output);
            }
            if let Some(key) = self.ready.pop_front() {
                self.progress(key);
            } else if let Some(key) = self.loose.pop_front() {
                self.for_work(key, |colony, job| colony.place(job, key));
            } else if !(self.fire_timer() || self.act_on_news() || self.dispatch() || self.admit()) {
                return None;
            }
        }
    }

    /// Scores a finished task, now or days later. It replaces any score that the task had.
    ///
    /// Returns `false`, and changes nothing, if the task has had feedback already.
    pub fn feedback(&mut self, now: u64, id: Id, quality: f64) -> Result<bool> {
        self.rate(now, None, id, quality)
    }

    /// [`feedback`](Self::feedback) that counts only if the task was `account`'s. Any other id is unknown to it.
    pub fn feedback_from(&mut self, now: u64, account: &str, id: Id, quality: f64) -> Result<bool> {
        self.rate(now, Some(account), id, quality)
    }

    fn rate(&mut self, now: u64, from: Option<&str>, id: Id, quality: f64) -> Result<bool> {
        ensure!(
            (0.0..=1.0).contains(&quality),
            InvalidValue,
            "`quality` must be a number from 0 to 1, not {quality}"
        );
        self.set_clock(now);
        self.ensure_room()?;
        if self.member.is_some() && id.instance != self.instance() {
            return self.rate_abroad(from, id, quality);
        }
        if let Some(key) = self.running(id) {
            self.await_feedback(id, self.jobs[key].brief.task.account.clone());
        }
        let is_first = self.shared.takes_feedback(id, from)?;
        if is_first {
            self.trace.task = Some(id);
            self.trace.emit(Kind::Feedback, || json!({"quality": quality}));
        }
        // In a fleet the first may not have reached the store, and this one's caller waits until it has.
        if is_first || self.member.is_some() {
            self.commit(Record::Feedback(id, quality));
        }
        Ok(is_first)
    }

    /// Learns from outcomes that were recorded earlier. If one is refused, none is learned.
    pub fn warm_start(&mut self, outcomes: &[Recorded]) -> Result<()> {
        self.trace.task = None;
        for lesson in self.shared.router.lessons(outcomes)? {
            self.commit(Record::Taught(lesson.into()));
        }
        Ok(())
    }

    /// Stops or resumes exploring, shadow runs and the trials of mutants. Learning goes on.
    pub fn freeze(&mut self, frozen: bool) {
        self.commit(Record::Frozen(frozen));
    }

    /// Makes these the models. What was learned of one is kept under its name, even while it is left out.
    /// Calls in flight finish, and those that wait for a model that is gone move to another.
    pub fn set_models(&mut self, models: Vec<Model>) -> Result<()> {
        let config = Config { models, ..self.config.clone() };
        let roster = Roster::new(&config)?;
        self.shared.router.set_arms(roster.arms.clone())?;
        (self.config, self.roster, self.objection) = (config, roster, None);
        self.announce_arms();
        self.open_lanes();
        Ok(())
    }

    /// Stops the queen's heartbeat, to study succession. Running tasks go on; new ones wait for an heir.
    pub fn kill_queen(&mut self, now: u64) {
        self.set_clock(now);
        self.queen.is_alive = false;
        self.trace.emit(Kind::QueenDeathInjected, || json!({"queen": self.queen.name}));
    }

    /// Turns [`Output::Event`] on or off. While it is off, tracing costs nothing.
    pub fn listen(&mut self, on: bool) {
        self.trace.listen(on);
    }

    /// Turns [`Output::Event`] on for these kinds alone. The others cost nothing.
    pub fn listen_for(&mut self, kinds: crate::trace::Kinds) {
        self.trace.listen_for(kinds);
    }

    fn open_lanes(&mut self) {
        for lane in &mut self.lanes {
            lane.is_listed = self.config.models.iter().any(|model| model.name == lane.model.name);
        }
        self.lane_of.clear();
        for (model, &tariff) in self.config.models.iter().zip(&self.roster.tariffs) {
            let is_spare =
                |lane: &Lane| !lane.is_listed && lane.gate.in_flight() == 0 && lane.queue.waiting() == 0;
            let position =
                if let Some(known) = self.lanes.iter().position(|lane| lane.model.name == model.name) {
                    let lane = &mut self.lanes[known];
                    lane.gate.set_concurrency(model.concurrency);
                    (lane.model, lane.tariff) = (model.clone(), tariff);
                    known
                } else if let Some(spare) = self.lanes.iter().position(is_spare) {
                    self.lanes[spare] = Lane::new(model.clone(), tariff);
                    spare
                } else {
                    self.lanes.push(Lane::new(model.clone(), tariff));
                    self.lanes.len() - 1
                };
            self.lane_of.push(position);
        }
        (0..self.lanes.len()).for_each(|lane| self.reconsider(lane));
    }

    fn running(&self, id: Id) -> Option<Key> {
        self.by_serial.get(&id.serial).copied().filter(|_| id.instance == self.last_task.instance)
    }

    /// Acts on a piece of work, if it is still wanted, with its task in hand.
    fn for_work(&mut self, work: Key, act: impl FnOnce(&mut Self, &mut Job)) {
        let Some(key) = self.work.get(work).map(|work| work.job) else { return };
        let mut job = self.jobs.lend(key).expect("work ends with its task");
        self.trace.task = Some(job.id);
        act(self, &mut job);
        self.jobs.give_back(key, job);
    }

    fn commit(&mut self, record: Record) {
        if let Some(journal) = &mut self.journal {
            journal.push(record.clone());
        }
        if self.member.is_some() && record.awaits_queen() {
            return;
        }
        self.apply(record);
    }

    fn apply(&mut self, record: Record) {
        let is_budget = matches!(record, Record::Budgeted(_));
        self.shared.apply(record, &self.config, &mut self.trace);
        if is_budget {
            self.heed_budgets();
        }
        self.consolidate_episodes();
    }

    fn consolidate_episodes(&mut self) {
        if self.queen.is_alive && !self.shared.engrams.unconsolidated.is_empty() {
            if let Some(member) = &mut self.member {
                member.remember(&self.shared.engrams.unconsolidated);
            }
            self.shared.consolidate(&self.config, self.member.is_none(), &mut self.trace);
        }
    }

    /// Lets any process take feedback on a task that has not ended yet.
    fn await_feedback(&mut self, id: Id, account: Option<Text>) {
        if self.shared.pending.get(id).is_err() {
            self.commit(Record::Answered(id, account));
        }
    }
}
