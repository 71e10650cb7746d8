//! The loop that starts tasks and writes down what becomes of them.

use std::collections::{BTreeMap, HashMap};
use std::future::{poll_fn, ready};
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use anyhow::Result;
use holobiont::{Code, Colony, Events, Exchanges, Id, Job, Outcome, Run, Task, Text};
use tokio::time::{Instant, sleep_until};

use super::answers::Answers;
use super::folder::Folder;
use super::journal::Journal;
use super::schedule::Schedule;
use super::trace::Trace;
use super::trouble::Trouble;
use super::{Item, summary};
use crate::cli::check::Check;
use crate::cli::interrupt::Interrupts;
use crate::cli::live::{Ended, Live};
use crate::cli::options::Setup;

const TICK: Duration = Duration::from_millis(250);
const SUMMARY_PAUSE: Duration = Duration::from_secs(2);
/// The summaries grow with the run. Pausing this many times as long as they took keeps their share of it constant.
const SUMMARY_PAUSE_FACTOR: u32 = 20;

pub struct Files<'a> {
    pub folder: &'a mut Folder,
    pub answers: &'a mut Answers,
    pub trace: Trace,
    pub run_id: &'a str,
}

pub struct Engine<'a> {
    setup: &'a Setup,
    colony: &'a Colony,
    items: &'a [Item],
    keys: HashMap<usize, Text>,
    schedule: Schedule,
    files: Files<'a>,
    events: Events,
    exchanges: Exchanges,
    journal: Journal,
    /// By the task's position in its file.
    running: BTreeMap<usize, Run>,
    positions: HashMap<Id, usize>,
    trouble: Trouble,
    live: Live,
    next_start: Instant,
    next_summary: Instant,
    /// The colony's count of heartbeats when it was last added to the run's.
    heartbeats: u64,
}

impl<'a> Engine<'a> {
    pub async fn new(
        setup: &'a Setup,
        colony: &'a Colony,
        items: &'a [Item],
        keys: HashMap<usize, Text>,
        schedule: Schedule,
        files: Files<'a>,
        json: bool,
    ) -> Result<Self> {
        let mut live = Live::start(files.run_id, items.len() - keys.len(), items.len(), json);
        live.watch(colony);
        Ok(Self {
            live,
            journal: Journal::open(files.folder)?,
            exchanges: colony.exchanges(),
            heartbeats: colony.status().await?.heartbeats,
            events: colony.events(),
            running: BTreeMap::new(),
            positions: HashMap::new(),
            trouble: Trouble::default(),
            next_start: Instant::now(),
            next_summary: Instant::now() + SUMMARY_PAUSE,
            setup,
            colony,
            items,
            keys,
            schedule,
            files,
        })
    }

    pub async fn run(mut self) -> Result<Trouble> {
        let mut interrupts = Interrupts::listen()?;
        loop {
            self.journal.write_moment(self.colony, self.live.count(), false).await?;
            self.start_tasks();
            let may_start = self.schedule.can_start() && !self.trouble.stops_run();
            if self.running.is_empty() && !may_start {
                break;
            }
            let tick = Instant::now() + TICK;
            tokio::select! {
                ended = any_ended(&mut self.running) => self.record(ended)?,
                () = sleep_until(if may_start { tick.min(self.next_start) } else { tick }) => {
                    self.write_events()?;
                    self.files.trace.flush()?;
                    self.journal.flush()?;
                    self.trouble.review(self.setup, false);
                }
                () = interrupts.next() => (self.trouble.interrupted, self.trouble.abandons_tasks) = (true, true),
            }
            if self.trouble.abandons_tasks {
                self.colony.cancel_all();
            }
            if Instant::now() >= self.next_summary {
                self.summarise().await?;
            }
        }
        self.summarise().await?;
        self.write_events()?;
        self.files.trace.flush()?;
        self.journal.write_moment(self.colony, self.live.count(), true).await?;
        self.journal.flush()?;
        Ok(self.trouble)
    }

    fn start_tasks(&mut self) {
        let experiment = self.setup.settings.run.experiment;
        let is_due = experiment.kill_queen_after.is_some_and(|tasks| self.live.count() >= tasks);
        if is_due && !std::mem::replace(&mut self.files.folder.manifest.queen_killed, true) {
            drop(self.colony.kill_queen());
            self.next_summary = Instant::now();
        }
        while !self.trouble.stops_run()
            && Instant::now() >= self.next_start
            && let Some(index) = self.schedule.start()
        {
            let Item { entry, scorer, .. } = &self.items[index];
            let task = Task { key: self.keys.get(&index).cloned(), ..self.setup.complete(&entry.task) };
            let job = match scorer.clone() {
                Some(score) => Job::new(task).check(move |_, answer| ready(Ok(score(&answer)))),
                None => Check::job(self.setup.check.as_ref(), entry.id.clone(), task),
            };
            self.running.insert(index, self.colony.run(job));
            self.next_start = Instant::now() + Duration::from_millis(experiment.inter_task_delay_ms.into());
        }
    }

    fn record(&mut self, ended: Vec<(usize, holobiont::Result<Outcome>)>) -> Result<()> {
        self.write_events()?;
        let mut outcomes = Vec::new();
        for (index, result) in ended {
            self.running.remove(&index).and_then(|run| self.positions.remove(&run.id()?));
            self.schedule.end(index);
            match result {
                Ok(outcome)
                    if outcome.stopped.as_ref().is_some_and(|error| error.code == Code::Cancelled) => {}
                Ok(outcome) => {
                    self.files.trace.ensure_end(&self.items[index].entry.id, &outcome)?;
                    self.trouble.observe(&outcome, self.setup);
                    outcomes.push((index, outcome));
                }
                Err(error) => self.trouble.stop(error),
            }
        }
        self.files.trace.flush()?;
        self.journal.flush()?;
        let mut safe = Vec::new();
        for (index, outcome) in outcomes {
            self.live.ended(Ended::of(&self.items[index].entry.id, &outcome));
            let record = self.files.answers.append(index, &self.items[index], outcome)?;
            safe.extend(self.keys.remove(&index).filter(|_| record.is_final()));
        }
        self.files.answers.sync()?;
        safe.into_iter().for_each(|key| drop(self.colony.release(key)));
        Ok(())
    }

    fn write_events(&mut self) -> Result<()> {
        while let Some(event) = self.events.try_next() {
            let task_id =
                event.task.and_then(|id| self.position(id)).map(|index| &*self.items[index].entry.id);
            self.files.trace.write(event, task_id)?;
        }
        while let Some(exchange) = self.exchanges.try_next() {
            if let Some(index) = self.position(exchange.task) {
                self.journal.write_call(&self.items[index], exchange)?;
            }
        }
        Ok(())
    }

    fn position(&mut self, id: Id) -> Option<usize> {
        if !self.positions.contains_key(&id) {
            self.positions.extend(self.running.iter().filter_map(|(index, run)| Some((run.id()?, *index))));
        }
        self.positions.get(&id).copied()
    }

    async fn summarise(&mut self) -> Result<()> {
        let started = Instant::now();
        let (status, mut trails) = (self.colony.status().await?, self.colony.trails().await?);
        let Files { folder, answers, run_id, .. } = &mut self.files;
        folder.manifest.heartbeats += status.heartbeats.saturating_sub(self.heartbeats);
        self.heartbeats = status.heartbeats;
        folder.save_manifest()?;
        let mut records = answers.records();
        records.retain(|record| record.is_final() && !record.species.is_empty());
        summary::keep_contenders(&mut trails, &self.setup.settings.colony, &records);
        summary::write(folder, run_id, &records, &status, &trails)?;
        self.next_summary = Instant::now() + SUMMARY_PAUSE.max(started.elapsed() * SUMMARY_PAUSE_FACTOR);
        Ok(())
    }
}

/// Waits for a task to end, and gives all that have. They stay in `running`, for their ids.
async fn any_ended(running: &mut BTreeMap<usize, Run>) -> Vec<(usize, holobiont::Result<Outcome>)> {
    poll_fn(|context| {
        let poll = |(index, run): (&usize, &mut Run)| match Pin::new(run).poll(context) {
            Poll::Ready(result) => Some((*index, result)),
            Poll::Pending => None,
        };
        let ended: Vec<_> = running.iter_mut().filter_map(poll).collect();
        if ended.is_empty() { Poll::Pending } else { Poll::Ready(ended) }
    })
    .await
}
