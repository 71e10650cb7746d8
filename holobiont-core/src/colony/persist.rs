//! Snapshots and the journal.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::budgets::{Budgets, keep_unless_stated};
use super::shared::{Record, Shared};
use super::{Colony, consulting};
use crate::queen::Queen;
use crate::state::frame::{self, Content};
use crate::{Config, Id, Result, Rng, Task};

/// It is written from a borrowed `Shared`. With a `Cow`, reading would link the code that clones one.
#[derive(Serialize, Deserialize)]
struct Snapshot<S = Shared> {
    shared: S,
    /// Those in force for the process that saved it.
    budgets: Budgets,
    queen: Queen,
    rng: Rng,
    last_task: Id,
    last_hold: Id,
}

impl Colony {
    /// All that the colony has learned and spent, the ids that wait for feedback, its cards, memories
    /// and personas, and the tasks that have a [`key`](Task::key).
    pub fn save(&self) -> Vec<u8> {
        let Self { shared, config, queen, rng, last_task, last_hold, .. } = self;
        let snapshot = Snapshot {
            shared,
            budgets: Budgets::of(config),
            queen: queen.clone(),
            rng: rng.clone(),
            last_task: *last_task,
            last_hold: *last_hold,
        };
        frame::seal(Content::Colony, &snapshot)
    }

    /// The colony that [`save`](Self::save) gave these bytes, under today's `config`. It goes on to make
    /// the choices that it would have made.
    ///
    /// Forgetting to repeat a setting must not lift a cap or drop a baseline. So where `config` states no
    /// `budget`, `accounts`, `task_budget` or `routing`, the saved one holds.
    pub fn load(mut config: Config, instance: u64, bytes: &[u8]) -> Result<Self> {
        let snapshot: Snapshot = frame::open(Content::Colony, bytes)?;
        Budgets::of(&config).or(&snapshot.budgets).put_in(&mut config);
        keep_unless_stated(&mut config.routing, snapshot.shared.router.routing());
        let mut colony = Self::new(config, instance)?;
        (colony.queen, colony.rng) = (snapshot.queen.clone(), snapshot.rng.clone());
        colony.adopt(snapshot)?;
        colony.declare()?;
        // Whoever was running them is this colony's own past.
        colony.shared.claims = Default::default();
        Ok(colony)
    }

    /// Replaces the shared state by what another process saved. Running tasks go on, and records that
    /// the host has not taken yet still count.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.adopt(frame::open(Content::Colony, snapshot)?)?;
        // The snapshot's random stream is the other process's.
        self.shared.router.reseed(self.rng.bits());
        self.replay(self.journal.clone().unwrap_or_default());
        Ok(())
    }

    fn adopt(&mut self, snapshot: Snapshot) -> Result<()> {
        let mut shared = snapshot.shared;
        shared.router.reopen(self.config.routing.clone(), self.last_task.instance)?;
        shared.router.set_arms(self.roster.arms.clone())?;
        shared.typist.configure(&self.config)?;
        shared.budgets = shared.budgets.over(&snapshot.budgets);
        self.shared = shared;
        self.reopen_library();
        self.heed_budgets();
        for (own, saved) in
            [(&mut self.last_task, snapshot.last_task), (&mut self.last_hold, snapshot.last_hold)]
        {
            if own.instance == saved.instance {
                own.serial = own.serial.max(saved.serial.min(u64::MAX / 2));
            }
        }
        self.replay(Vec::new());
        Ok(())
    }

    /// Starts the journal, as one of the processes that share a store. Each gives a different `replica`
    /// number, so that they do not explore in step.
    ///
    /// From now on the host takes the journal after draining [`poll`](Self::poll), and stores it before
    /// it acts on those outputs. If it also [`merge`](Self::merge)s the others' batches first, in the
    /// same transaction, all processes keep to one budget. One that states none keeps to the last that was stated.
    ///
    /// It fails if the config's cards do not fit the saved ones, by having embeddings of another length.
    pub fn join(&mut self, replica: u64) -> Result<()> {
        self.journal.get_or_insert_default();
        self.rng = self.rng.fork(replica);
        self.shared.router.reseed(replica);
        self.state_budgets();
        self.declare_to_all()
    }

    /// Whether the journal that has yet to be taken erases lessons or memories. Their text is in earlier batches
    /// and snapshots, so the host should then store a new snapshot in place of those.
    pub fn journal_erases(&self) -> bool {
        self.journal.iter().flatten().any(Record::erases)
    }

    /// Whether the journal that has yet to be taken must survive a power cut before the host acts. It need not if
    /// it only counts spending that no process has a cap on: the task's end will take that along.
    pub fn journal_must_last(&self) -> bool {
        let only_counts =
            |record: &Record| matches!(record, Record::Reserved(..) | Record::Settled(..) | Record::Alive);
        let records = self.journal.as_deref().unwrap_or_default();
        !records.iter().all(only_counts) || !records.is_empty() && self.shared.budgets.has_cap()
    }

    /// The next output, if it is a piece of a stream. Unlike [`poll`](Self::poll) it decides nothing, so a host
    /// need not catch up with its store first.
    pub fn poll_chunk(&mut self) -> Option<super::Output> {
        self.outputs.pop_front_if(|output| matches!(output, super::Output::Chunk { .. }))
    }

    /// All that has changed since the last batch, if anything has.
    pub fn take_journal(&mut self) -> Option<Vec<u8>> {
        let records = self.journal.as_mut().filter(|records| !records.is_empty())?;
        Some(frame::seal(Content::Journal, &core::mem::take(records)))
    }

    /// Takes in a batch that this colony's state does not hold yet: each once, in the store's order.
    pub fn merge(&mut self, batch: &[u8]) -> Result<()> {
        let records: Vec<Record> = frame::open(Content::Journal, batch)?;
        self.outbid_since = None;
        self.desks.heard_from_others();
        let has_config = records.iter().any(consulting::declares);
        self.replay(records);
        if has_config {
            self.declare_again();
        }
        Ok(())
    }

    /// Applies records whose events are in another trace already.
    fn replay(&mut self, records: Vec<Record>) {
        let trace = core::mem::take(&mut self.trace);
        self.consolidate_episodes();
        records.into_iter().for_each(|record| self.apply(record));
        self.trace = trace;
    }

    /// The tasks that are saved under a key, finished or not. Submit one again to go on with it.
    pub fn resumable(&self) -> impl Iterator<Item = &Task> {
        self.shared.resumable.values().map(|resumable| &resumable.task)
    }

    /// Forgets the text, replies and outcome that are saved under `key`.
    pub fn release(&mut self, key: &str) {
        if self.shared.resumable.contains_key(key) {
            self.commit(Record::Released(key.into()));
        }
    }
}
