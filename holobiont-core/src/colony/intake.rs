//! How a task gets in.

use alloc::boxed::Box;

use super::clock::Timer;
use super::job::Job;
use super::{Colony, Output};
use crate::error::{Result, ensure};
use crate::{Id, Task};

/// Even a model that takes one call at a time has this many waiting, to take turns when it fails.
const SHORTEST_QUEUE: u32 = 12;

impl Colony {
    /// Refuses a task that [`submit`](Self::submit) would refuse for what it says, and spends nothing.
    pub fn validate(&self, task: &Task) -> Result<()> {
        task.validate()?;
        if task.budget.cost.is_some() {
            self.config.require_prices("the task's `budget.cost`")?;
        }
        for model in task.allow.iter().flatten() {
            self.config.model(model).map_err(|error| error.at("`allow`"))?;
        }
        self.candidates(task).map(drop)
    }

    /// Accepts a task. Exactly one [`Output::Done`] follows, with the id returned here.
    pub fn submit(&mut self, now: u64, task: Task) -> Result<Id> {
        self.validate(&task)?;
        let most = self.config.max_tasks;
        ensure!(
            self.by_serial.len() < most,
            QueueFull,
            "{most} tasks are running or waiting already (`max_tasks`)"
        );
        if let Some(id) = self.claim(&task)? {
            return Ok(id);
        }
        self.set_clock(now);
        self.last_task.serial += 1;
        let id = self.last_task;
        let line =
            task.species.as_ref().map_or(Ok(self.lines.len() - 1), |name| self.roster.species(name))?;
        let key = self.jobs.insert(Box::new(Job::new(id, task, line, &self.config, self.clock.steady)));
        let job = &mut self.jobs[key];
        job.key = key;
        self.timers.extend(job.deadline.map(|at| (at, Timer::Deadline(key))));
        self.by_serial.insert(id.serial, key);
        self.lines[line].insert(id.serial, key);
        self.queued += 1;
        Ok(id)
    }

    /// Takes a resumable task's key. If the task has finished before, hands over that outcome and returns its id.
    fn claim(&mut self, task: &Task) -> Result<Option<Id>> {
        let Some(key) = &task.key else { return Ok(None) };
        ensure!(!self.claimed.contains(key), InvalidTask, "a task with the key {key:?} is running already");
        match self.shared.resumable.get(key) {
            Some(earlier) => {
                // Caps may be raised between lives; anything else would make the recorded replies another task's.
                let is_same = Task { budget: task.budget, ..earlier.task.clone() } == *task;
                ensure!(
                    is_same,
                    InvalidTask,
                    "the key {key:?} belongs to a different task: release it, or use another"
                );
                if let Some(outcome) = &earlier.outcome {
                    self.outputs.push_back(Output::Done(outcome.clone().into()));
                    return Ok(Some(outcome.id));
                }
            }
            None => {
                let most = self.config.max_tasks;
                let has_room = self.shared.resumable.len() < most;
                ensure!(
                    has_room,
                    QueueFull,
                    "{most} resumable tasks are kept already (`max_tasks`): release some"
                );
            }
        }
        self.claimed.insert(key.clone());
        Ok(None)
    }

    /// Starts the oldest task whose calls would not only lengthen a queue, and tells whether there was one.
    ///
    /// A task that waits here is routed on what has been learned by the time it starts. Each line
    /// counts its own species' calls, so that a flood of one does not hold up the others.
    pub(super) fn admit(&mut self) -> bool {
        if self.queued == 0 || !self.queen.is_alive {
            return false;
        }
        let room: usize = self.lanes.iter().map(|lane| lane.gate.window().max(SHORTEST_QUEUE) as usize).sum();
        let has_room = |line: usize| {
            let is_own_line = self.config.mechanisms.bulkheads && line + 1 < self.lines.len();
            let waiting = self
                .lanes
                .iter()
                .map(|lane| if is_own_line { lane.queue.waiting_of(line) } else { lane.queue.waiting() });
            waiting.sum::<usize>() < room
        };
        let heads =
            self.lines.iter().enumerate().filter_map(|(line, tasks)| Some((tasks.first_key_value()?, line)));
        let Some(((&serial, &key), line)) = heads.filter(|(_, line)| has_room(*line)).min() else {
            return false;
        };
        self.lines[line].remove(&serial);
        self.queued -= 1;
        self.start(key);
        true
    }
}
