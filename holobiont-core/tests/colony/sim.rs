//! A host whose models are scripts and whose clock jumps to the next thing that happens.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use holobiont_core::trace::{Event, Kind};
use holobiont_core::*;
use serde_json::Value;

/// Noon on 15 January 2027.
pub const START: u64 = 1_800_014_400_000;
pub const DAY: u64 = 86_400_000;

/// What a model does, and how many milliseconds into the call.
#[derive(Clone, Default)]
pub struct Script(pub Vec<(u64, Act)>);

#[derive(Clone)]
pub enum Act {
    Chunk(&'static str),
    Reply(Reply),
    Fail(Failure),
}

impl Script {
    pub fn then(mut self, at: u64, act: Act) -> Self {
        self.0.push((at, act));
        self
    }

    /// The same, ending after `ms`.
    pub fn taking(mut self, ms: u64) -> Self {
        self.0.last_mut().unwrap().0 = ms;
        self
    }
}

pub fn hang() -> Script {
    Script::default()
}

/// A reply after 100 ms, of 10 tokens in and 5 out.
pub fn say(text: impl AsRef<str>) -> Script {
    reply(Reply::from(text.as_ref()).with_usage(10, 5))
}

pub fn reply(reply: Reply) -> Script {
    hang().then(100, Act::Reply(reply))
}

pub fn fail(kind: FailureKind) -> Script {
    hang().then(10, Act::Fail(Failure::new(kind, "scripted failure")))
}

pub fn throttle(retry_after_ms: Option<u64>) -> Script {
    hang().then(
        10,
        Act::Fail(Failure { retry_after_ms, ..Failure::new(FailureKind::RateLimited, "slow down") }),
    )
}

/// A call as a model sees it.
#[derive(Clone)]
pub struct Seen {
    pub request: Arc<Request>,
    /// Since the start.
    pub at: u64,
    /// Other calls that are in flight.
    pub beside: usize,
}

impl Seen {
    pub fn prompt(&self) -> &str {
        &self.request.messages.last().unwrap().content
    }

    pub fn is(&self, model_or_role: &str) -> bool {
        *self.request.model == *model_or_role || *self.request.role == *model_or_role
    }
}

type Check = dyn FnMut(&str) -> Result<f64, String>;

pub struct Sim {
    pub colony: Colony,
    /// Since the start.
    pub elapsed: u64,
    /// How far the host's clock is off.
    pub skew: i64,
    pub model: Box<dyn FnMut(&Seen) -> Script>,
    pub check: Box<Check>,
    pub function: Box<dyn FnMut(Value) -> Result<String, String>>,
    pub calls: Vec<Seen>,
    pub tools_run: Vec<ToolCall>,
    pub in_flight: BTreeSet<WorkId>,
    pub aborted: usize,
    pub events: Vec<Event>,
    /// What each task's reader holds.
    pub streams: BTreeMap<Id, String>,
    pub announced: BTreeMap<Id, (u64, Outcome)>,
    pub outcomes: BTreeMap<Id, Outcome>,
    pub ended_at: BTreeMap<Id, u64>,
    pub agenda: BTreeMap<(u64, u64), Input>,
    scheduled: u64,
}

pub fn config(models: &[&str]) -> Config {
    Config::new(models.iter().map(|name| Model::new(*name)))
}

/// A config as users write it.
pub fn parse(config: Value) -> Config {
    serde_json::from_value(config).unwrap()
}

pub fn solo(text: &str) -> Task {
    Task::new(text).by("solo")
}

pub fn code(outcome: &Outcome) -> Option<Code> {
    outcome.stopped.as_ref().map(|error| error.code)
}

impl Sim {
    pub fn new(config: Config, model: impl FnMut(&Seen) -> Script + 'static) -> Self {
        Self::of(Colony::new(config, 1).unwrap(), model)
    }

    pub fn of(mut colony: Colony, model: impl FnMut(&Seen) -> Script + 'static) -> Self {
        colony.listen(true);
        Self {
            colony,
            elapsed: 0,
            skew: 0,
            model: Box::new(model),
            check: Box::new(|answer| Ok(f64::from(answer == "right"))),
            function: Box::new(|_| Err("there is no such function".into())),
            calls: Vec::new(),
            tools_run: Vec::new(),
            in_flight: BTreeSet::new(),
            aborted: 0,
            events: Vec::new(),
            streams: BTreeMap::new(),
            announced: BTreeMap::new(),
            outcomes: BTreeMap::new(),
            ended_at: BTreeMap::new(),
            agenda: BTreeMap::new(),
            scheduled: 0,
        }
    }

    pub fn now(&self) -> u64 {
        (START + self.elapsed).saturating_add_signed(self.skew)
    }

    pub fn submit(&mut self, task: impl Into<Task>) -> Id {
        let id = self.colony.submit(self.now(), task.into()).unwrap();
        self.drain();
        id
    }

    pub fn run(&mut self, task: impl Into<Task>) -> Outcome {
        let id = self.submit(task);
        while !self.outcomes.contains_key(&id) {
            assert!(self.step(u64::MAX), "the task is stuck");
        }
        self.outcomes[&id].clone()
    }

    /// Submits all at once, and gives their outcomes in that order.
    pub fn run_all(&mut self, tasks: impl IntoIterator<Item = Task>) -> Vec<Outcome> {
        let ids: Vec<_> = tasks.into_iter().map(|task| self.submit(task)).collect();
        self.finish();
        ids.iter().map(|id| self.outcomes[id].clone()).collect()
    }

    pub fn finish(&mut self) {
        while self.step(u64::MAX) {}
    }

    pub fn pass(&mut self, ms: u64) {
        let until = self.elapsed + ms;
        while self.step(until) {}
        self.elapsed = until;
    }

    pub fn tell(&mut self, input: Input) {
        if let Input::Reply(id, _) | Input::Failed(id, _) = &input {
            self.in_flight.remove(id);
        }
        self.colony.handle(self.now(), input);
        self.drain();
    }

    /// Does the next thing, unless there is none up to `until`.
    pub fn step(&mut self, until: u64) -> bool {
        let due = self.agenda.first_key_value().map(|((at, _), _)| *at);
        let tick = self.colony.deadline().map(|at| self.elapsed + at.saturating_sub(self.now()));
        let Some(next) = due.into_iter().chain(tick).min().filter(|next| *next <= until) else {
            return false;
        };
        self.elapsed = self.elapsed.max(next);
        let input = if due == Some(next) { self.agenda.pop_first().unwrap().1 } else { Input::Tick };
        self.tell(input);
        true
    }

    fn schedule(&mut self, after: u64, input: Input) {
        self.scheduled += 1;
        self.agenda.insert((self.elapsed + after, self.scheduled), input);
    }

    pub fn drain(&mut self) {
        while let Some(output) = self.colony.poll() {
            match output {
                Output::Call { id, task, request } => {
                    assert!(!self.outcomes.contains_key(&task), "a call for a task that has ended");
                    self.call(id, request);
                }
                Output::Check { id, answer, .. } => {
                    let result = (self.check)(&answer);
                    self.schedule(1, Input::Checked(id, result));
                }
                Output::Tool { id, call, .. } => {
                    self.schedule(1, Input::ToolResult(id, Ok(format!("{} ran", call.name).into())));
                    self.tools_run.push(call);
                }
                Output::Function { id, call, .. } => {
                    let result = (self.function)(serde_json::from_str(&call.arguments).unwrap());
                    self.schedule(1, Input::ToolResult(id, result.map(Text::from).map_err(Text::from)));
                }
                Output::Abort(id) => self.aborted += usize::from(self.in_flight.remove(&id)),
                Output::Chunk { task, text } => self.streams.entry(task).or_default().push_str(&text),
                Output::Discard(task) => drop(self.streams.remove(&task)),
                Output::Answered(outcome) => {
                    drop(self.announced.insert(outcome.id, (self.elapsed, *outcome)))
                }
                Output::Done(outcome) => {
                    assert!(
                        outcome.answer.is_some() || outcome.stopped.is_some(),
                        "neither answer nor reason"
                    );
                    self.ended_at.insert(outcome.id, self.elapsed);
                    assert!(self.outcomes.insert(outcome.id, *outcome).is_none(), "a task ended twice");
                }
                Output::Event(event) => self.events.push(event),
            }
        }
    }

    fn call(&mut self, id: WorkId, request: Arc<Request>) {
        let seen = Seen { request, at: self.elapsed, beside: self.in_flight.len() };
        assert!(self.in_flight.insert(id), "an id was used twice");
        for (after, act) in (self.model)(&seen).0 {
            let input = match act {
                Act::Chunk(text) => Input::Chunk(id, text.into()),
                Act::Reply(reply) => Input::Reply(id, reply),
                Act::Fail(failure) => Input::Failed(id, failure),
            };
            self.schedule(after, input);
        }
        self.calls.push(seen);
    }

    pub fn count(&self, model_or_role: &str) -> usize {
        self.calls.iter().filter(|call| call.is(model_or_role)).count()
    }

    pub fn payloads(&self, kind: Kind) -> Vec<&Value> {
        self.events.iter().filter(|event| event.kind == kind).map(|event| &event.payload).collect()
    }

    pub fn saw_pattern(&self, pattern: &str) -> bool {
        self.payloads(Kind::Ecology).iter().any(|payload| payload["pattern"] == pattern)
    }
}

/// The results with a mechanism on, and with it off.
pub fn with_and_without<T>(
    mechanism: fn(&mut Mechanisms) -> &mut bool,
    config: Config,
    run: impl Fn(Config) -> T,
) -> (T, T) {
    let mut without = config.clone();
    *mechanism(&mut without.mechanisms) = false;
    (run(config), run(without))
}

pub fn mean_quality(outcomes: &[Outcome]) -> f64 {
    outcomes.iter().map(|outcome| outcome.quality.unwrap()).sum::<f64>() / outcomes.len() as f64
}

pub fn checked(task: Task) -> Task {
    Task { check: true, ..task }
}
