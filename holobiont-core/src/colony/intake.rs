//! How a task gets in.

use alloc::boxed::Box;

use super::claims::Claim;
use super::field::Field;
use super::job::Job;
use super::lines::Line;
use super::timers::Timer;
use super::{Colony, Output};
use crate::error::{Result, ensure};
use crate::firewall::Key;
use crate::trace::{Kind, json};
use crate::{Id, Outcome, Task, TaskBudget};

/// Even a model that takes one call at a time has this many waiting, to take turns when it fails.
const SHORTEST_QUEUE: u32 = 12;

impl Colony {
    /// Refuses a task that [`submit`](Self::submit) would refuse for what it says, and spends nothing.
    pub fn validate(&self, task: &Task) -> Result<()> {
        self.examine(task).map(drop)
    }

    fn examine(&self, task: &Task) -> Result<Field> {
        task.validate()?;
        // A replica that is yet to be briefed may not know the persona. The task finds out when it starts.
        if self.is_briefed() {
            self.validate_persona(task)?;
        }
        self.objection.clone().map_or(Ok(()), Err)?;
        if task.budget.cost.is_some() {
            self.config.require_prices("the task's `budget.cost`")?;
        }
        if let Some(account) = &task.account {
            self.check_account(account)?;
        }
        for model in task.allow.iter().flatten() {
            self.config.model(model).map_err(|error| error.at("`allow`"))?;
        }
        self.field(task)
    }

    /// Accepts a task. Exactly one [`Output::Done`] follows, with the id returned here.
    pub fn submit(&mut self, now: u64, task: Task) -> Result<Id> {
        let field = self.examine(&task)?;
        let most = self.config.max_tasks;
        ensure!(
            self.by_serial.len() < most,
            QueueFull,
            "{most} tasks are running or waiting already (`max_tasks`)"
        );
        if let Some(id) = self.claim(&task, now)? {
            return Ok(id);
        }
        self.set_clock(now);
        self.last_task.serial += 1;
        let id = self.last_task;
        let line = Line { species: field.species, models: field.models & self.roster.answering };
        let line = if self.needs_no_model(&task) { Line { species: None, models: 0 } } else { line };
        let budget = task.budget.or(self.config.task_budget).or(self.default_caps(&task));
        let key =
            self.jobs.insert(Box::new(Job::new(id, task, line, budget, &self.config, self.clock.steady)));
        let job = &mut self.jobs[key];
        job.key = key;
        if let Some(at) = job.deadline {
            self.timers.set(at, Timer::Deadline(key));
        }
        self.by_serial.insert(id.serial, key);
        let task_key = job.brief.task.key.clone();
        match self.member.as_mut().filter(|_| task_key.is_some()) {
            Some(member) => member.await_claim(key, self.clock.wall),
            None => self.lines.push(line, id.serial, key),
        }
        task_key.into_iter().for_each(|task_key| self.tell_claim(Claim::Made(task_key, id, self.clock.wall)));
        Ok(id)
    }

    /// The default caps are there to stop runaways, so they always leave room for two calls on any model.
    fn default_caps(&self, task: &Task) -> TaskBudget {
        let calls = (0..self.config.models.len()).map(self.most_for_one_call(task));
        let (tokens, cost) =
            calls.fold((0, 0.0), |(tokens, cost), call| (call.tokens.max(tokens), call.dollars().max(cost)));
        let usual = TaskBudget::DEFAULT;
        TaskBudget {
            tokens: usual.tokens.max(Some(2 * tokens)),
            cost: usual.cost.map(|usual| usual.max(2.0 * cost)),
            ..usual
        }
    }

    /// Takes a resumable task's key. If the task has finished before, hands over that outcome and returns its id.
    fn claim(&mut self, task: &Task, now: u64) -> Result<Option<Id>> {
        let Some(key) = &task.key else { return Ok(None) };
        ensure!(!self.claimed.contains(key), InvalidTask, "a task with the key {key:?} is running already");
        if let Some(outcome) = self.earlier_outcome(key, task, now)?.cloned() {
            let (id, streamed) = (outcome.id, outcome.answer.clone().filter(|_| task.stream));
            self.outputs.extend(streamed.map(|text| Output::Chunk { task: id, text }));
            self.outputs.push_back(Output::Done(outcome.into()));
            return Ok(Some(id));
        }
        let (kept, most) = (&self.shared.resumable, self.config.max_tasks);
        let has_room = kept.len() < most || kept.contains_key(key);
        ensure!(has_room, QueueFull, "{most} resumable tasks are kept already (`max_tasks`): release some");
        self.claimed.insert(key.clone());
        Ok(None)
    }

    /// The task's outcome, if it has finished before. It is an error if the key is not free for this task.
    pub(super) fn earlier_outcome(&self, key: &str, task: &Task, now: u64) -> Result<Option<&Outcome>> {
        let is_free = self.shared.claims.holder(key, now).is_none_or(|id| id.instance == self.instance());
        ensure!(
            is_free,
            InvalidTask,
            "a task with the key {key:?} is running already in another process; if that has died, the key is free within 20 seconds"
        );
        let Some(earlier) = self.shared.resumable.get(key) else { return Ok(None) };
        // Caps may be raised between lives; anything else would make the recorded replies another task's.
        let is_same = Task { budget: task.budget, ..earlier.task.clone() } == *task;
        ensure!(
            is_same,
            InvalidTask,
            "the key {key:?} belongs to a different task: release it, or use another"
        );
        let may_go_further = |outcome: &Outcome| outcome.was_capped() && task.budget != earlier.task.budget;
        Ok(earlier.outcome.as_ref().filter(|outcome| !may_go_further(outcome)))
    }

    /// Starts the oldest task whose calls would not only lengthen a queue, and tells whether there was one.
    ///
    /// A task that waits here is routed on what has been learned by the time it starts.
    pub(super) fn admit(&mut self) -> bool {
        if !self.queen.is_alive || !self.is_briefed() {
            return false;
        }
        let Self { lines, lanes, lane_of, config, .. } = self;
        let has_room = |line: Line| {
            let species = line.species.filter(|_| config.mechanisms.bulkheads);
            let allowed = lane_of.iter().enumerate().filter(|(model, _)| line.models >> model & 1 == 1);
            let (waiting, room) =
                allowed.map(|(_, &lane)| &lanes[lane]).fold((0, 0), |(waiting, room), lane| {
                    let own = species.map_or(lane.queue.waiting(), |species| lane.queue.waiting_of(species));
                    (waiting + own, room + lane.gate.window().max(SHORTEST_QUEUE) as usize)
                });
            // With its models removed, a task starts so that it can be told.
            waiting < room.max(1)
        };
        lines.pop(has_room).map(|key| self.start(key)).is_some()
    }

    /// Takes it to the cards, then to intuition, then to [`progress`](Self::progress), which spawns its swarm.
    fn start(&mut self, key: Key) {
        let mut job = self.jobs.lend(key).expect("a queued task is in the pool");
        self.trace.task = Some(job.id);
        self.trace
            .emit(Kind::TaskStart, || json!({"type": job.brief.task.type_name(), "key": job.brief.task.key}));
        self.trace.emit(Kind::Phase, || json!({"phase": self.shared.monitor.phase}));
        match self.consult(&mut job) {
            Err(error) => self.end(job, Some(error)),
            Ok(()) if job.is_with_card() => self.progress_card(job),
            Ok(()) => self.go_to_species(job),
        }
    }

    pub(super) fn go_to_species(&mut self, mut job: Box<Job>) {
        let (key, task) = (job.key, &job.brief.task);
        if task.stated_type().is_none()
            && self.config.mechanisms.intuition
            && self.earlier_life(task).is_none()
        {
            self.recognise(&mut job);
        }
        let is_typed = job.pondering.is_none();
        self.jobs.give_back(key, job);
        if is_typed {
            self.progress(key);
        }
    }
}
