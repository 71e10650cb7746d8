//! One task, as a row of the page's list and as what opens from it.

use holobiont_core::competition::Why;
use holobiont_core::{CallRecord, Error, Id, Message, Outcome, Scorer, Stop, Text, ToolCall, TypedBy};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::Call;

/// The characters of a task's text that its row shows, and that a search looks in.
const SNIPPET: usize = 120;

/// A line of `answers.jsonl`, or an [`Outcome`] without its text.
#[derive(Deserialize)]
pub(super) struct Task {
    pub id: Text,
    pub result_id: Id,
    #[serde(rename = "type")]
    pub task_type: Text,
    pub swarm: Text,
    pub quality: Option<f64>,
    pub cost: f64,
    pub calls: u64,
    pub traits: Vec<Text>,
    #[serde(default)]
    pub order: u64,
    #[serde(default)]
    pub fingerprint: Text,
    /// Whether feedback gave it its quality.
    #[serde(skip)]
    pub is_rated: bool,
    typed_by: Option<TypedBy>,
    text: Option<Text>,
    expected: Option<Text>,
    answer: Option<Text>,
    scored_by: Option<Scorer>,
    judges: Vec<Option<f64>>,
    stopped: Option<Error>,
    input_tokens: u64,
    output_tokens: u64,
    latency_ms: u64,
    why: Why,
    call_log: Vec<CallRecord>,
}

/// `[id, type, swarm, quality, cost, calls, failed, the start of the text]`
#[derive(Serialize)]
pub(super) struct Row(Text, Text, Text, Option<f32>, f32, u64, bool, String);

/// Four significant digits, which is all that the page shows.
pub(super) fn brief(number: f64) -> f32 {
    rounded(number) as f32
}

fn rounded(number: f64) -> f64 {
    let scale = 10_f64.powf(3.0 - number.abs().log10().floor());
    if scale.is_normal() { (number * scale).round() / scale } else { 0.0 }
}

impl Task {
    /// Keeps nothing that a user or a model wrote.
    pub fn of(outcome: &Outcome) -> Self {
        let mut task = Self {
            id: outcome.id.to_string().into(),
            result_id: outcome.id,
            task_type: outcome.task_type.clone(),
            swarm: outcome.swarm.clone(),
            quality: outcome.quality,
            cost: outcome.cost,
            calls: outcome.calls,
            traits: outcome.traits.clone(),
            order: 0,
            fingerprint: Text::default(),
            is_rated: false,
            typed_by: outcome.typed_by,
            text: None,
            expected: None,
            answer: None,
            scored_by: outcome.scored_by,
            judges: outcome.judges.clone(),
            stopped: outcome.stopped.clone(),
            input_tokens: outcome.input_tokens,
            output_tokens: outcome.output_tokens,
            latency_ms: outcome.latency_ms,
            why: outcome.why.clone(),
            call_log: outcome.call_log.clone(),
        };
        task.forget_text();
        task
    }

    pub fn forget_text(&mut self) {
        (self.text, self.expected, self.answer) = (None, None, None);
        // A provider's or a check's message can quote the prompt.
        self.stopped.iter_mut().for_each(|error| error.message.clear());
    }

    /// Leaves only what a collector counts.
    pub fn forget_detail(&mut self) {
        self.forget_text();
        (self.why, self.call_log, self.judges) = Default::default();
    }

    /// A flawed answer that was scored is only a poor one.
    pub fn has_failed(&self) -> bool {
        self.stopped.as_ref().is_some_and(|error| !(error.code.is_final() && self.quality.is_some()))
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn row(&self) -> Row {
        let snippet = format!("{:.SNIPPET$}", self.text.as_deref().unwrap_or(""));
        let (id, task_type, swarm) = (self.id.clone(), self.task_type.clone(), self.swarm.clone());
        let (quality, cost) = (self.quality.map(brief), brief(self.cost));
        Row(id, task_type, swarm, quality, cost, self.calls, self.has_failed(), snippet)
    }

    /// `calls` are those that were written down for it, in all the lives of its run.
    pub fn detail(&self, calls: Vec<Call>) -> Detail<'_> {
        let candidates = self.why.candidates.iter().map(|candidate| {
            let figures = [candidate.quality, candidate.uncertainty, candidate.cost, candidate.trials];
            (&*candidate.arm, figures.map(brief))
        });
        Detail {
            id: &self.id,
            task_type: &self.task_type,
            typed_by: self.typed_by,
            swarm: &self.swarm,
            text: self.text.as_deref(),
            expected: self.expected.as_deref(),
            answer: self.answer.as_deref(),
            quality: self.quality.map(brief),
            scored_by: if self.is_rated { json!("feedback") } else { json!(self.scored_by) },
            judges: &self.judges,
            stopped: self.stopped.as_ref(),
            traits: &self.traits,
            tokens: self.tokens(),
            cost: brief(self.cost),
            latency: self.latency_ms,
            reason: if self.why.chosen.is_empty() { String::new() } else { self.why.to_string() },
            probability: brief(self.why.probability),
            candidates: candidates.collect(),
            stages: stages(&self.call_log, calls),
        }
    }
}

/// `Detail` in `web/report/data.ts` describes it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Detail<'a> {
    id: &'a str,
    #[serde(rename = "type")]
    task_type: &'a str,
    typed_by: Option<TypedBy>,
    swarm: &'a str,
    text: Option<&'a str>,
    expected: Option<&'a str>,
    answer: Option<&'a str>,
    quality: Option<f32>,
    scored_by: Value,
    judges: &'a [Option<f64>],
    stopped: Option<&'a Error>,
    traits: &'a [Text],
    tokens: u64,
    cost: f32,
    latency: u64,
    reason: String,
    probability: f32,
    candidates: Vec<(&'a str, [f32; 4])>,
    stages: Vec<Vec<Node>>,
}

#[derive(Serialize)]
struct Node {
    #[serde(flatten)]
    record: CallRecord,
    said: Option<Said>,
}

/// The text of a [`Call`].
#[derive(Serialize)]
struct Said {
    system: Text,
    messages: Vec<Message>,
    reply: Option<Text>,
    tool_calls: Vec<ToolCall>,
    stop: Option<Stop>,
    failure: Option<String>,
}

impl From<Call> for Said {
    fn from(Call { system, messages, reply, tool_calls, stop, failure, .. }: Call) -> Self {
        Self { system, messages, reply, tool_calls, stop, failure }
    }
}

impl Node {
    /// Whether `next` worked beside it. A retry, a tool's next round and a cascade's next rung come after it.
    fn is_beside(&self, next: &Self) -> bool {
        let asked_for_tools = self.said.as_ref().is_some_and(|call| !call.tool_calls.is_empty());
        let (own, other) = (&self.record, &next.record);
        (&own.role, own.shadow, own.failure.is_some()) == (&other.role, other.shadow, other.failure.is_some())
            && &*own.role != "rung"
            && !asked_for_tools
    }
}

/// Gives each record its text, and groups those that ran side by side.
fn stages(log: &[CallRecord], mut calls: Vec<Call>) -> Vec<Vec<Node>> {
    // Both are in the order of ending. From the back, because an earlier life may have left calls of its own.
    let node = |record: &CallRecord| {
        let is_its_own = |call: &Call| {
            (&call.role, &call.model, call.reply.is_none())
                == (&record.role, &record.model, record.failure.is_some())
        };
        let place = calls.iter().rposition(is_its_own).filter(|_| !record.shared);
        let said = place.map(|place| calls.remove(place).into());
        Node { record: CallRecord { cost: rounded(record.cost), ..record.clone() }, said }
    };
    let mut nodes: Vec<_> = log.iter().rev().map(node).collect();
    nodes.reverse();
    nodes.sort_by_key(|node| node.record.shadow);
    let mut stages = Vec::<Vec<Node>>::new();
    for node in nodes {
        match stages.last_mut().filter(|stage| stage.iter().all(|other| other.is_beside(&node))) {
            Some(stage) => stage.push(node),
            None => stages.push(vec![node]),
        }
    }
    stages
}
