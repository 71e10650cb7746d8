//! One task: what is counted and listed of it, and what opens from the list.

use holobiont_core::competition::Why;
use holobiont_core::knowledge::Grounding;
use holobiont_core::{CallRecord, Error, Id, Message, Outcome, Scorer, Stop, Text, ToolCall, TypedBy};
use serde::{Deserialize, Serialize};

use super::files::Call;

/// The characters of a task's text that its row shows, and that a search looks in.
const SNIPPET: usize = 120;

/// What a collector counts of a task. It holds no text.
pub(super) struct Task {
    pub id: Id,
    pub task_type: Text,
    pub swarm: Text,
    pub quality: Option<f64>,
    pub cost: f64,
    pub calls: u64,
    pub tokens: u64,
    pub traits: Vec<Text>,
    pub failed: bool,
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

/// A flawed answer that was scored is only a poor one.
fn has_failed(stopped: Option<&Error>, quality: Option<f64>) -> bool {
    stopped.is_some_and(|error| !(error.code.is_final() && quality.is_some()))
}

impl Task {
    pub fn of(outcome: &Outcome) -> Self {
        Self {
            id: outcome.id,
            task_type: outcome.task_type.clone(),
            swarm: outcome.swarm.clone(),
            quality: outcome.quality,
            cost: outcome.cost,
            calls: outcome.calls,
            tokens: outcome.input_tokens.saturating_add(outcome.output_tokens),
            traits: outcome.traits.clone(),
            failed: has_failed(outcome.stopped.as_ref(), outcome.quality),
        }
    }

    pub fn row(&self, id: Text, text: &str) -> Row {
        let (task_type, swarm, snippet) =
            (self.task_type.clone(), self.swarm.clone(), format!("{text:.SNIPPET$}"));
        Row(id, task_type, swarm, self.quality.map(brief), brief(self.cost), self.calls, self.failed, snippet)
    }
}

/// A line of `answers.jsonl`. What it writes of itself is the most of `Detail` in `web/report/data.ts`.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub id: Text,
    #[serde(rename = "type")]
    task_type: Text,
    typed_by: Option<TypedBy>,
    swarm: Text,
    pub text: Option<Text>,
    expected: Option<Text>,
    answer: Option<Text>,
    quality: Option<f64>,
    scored_by: Option<Scorer>,
    judges: Vec<Option<f64>>,
    stopped: Option<Error>,
    traits: Vec<Text>,
    cost: f64,
    latency_ms: u64,
    why: Why,
    #[serde(skip_serializing_if = "Option::is_none")]
    knowledge: Option<Grounding>,
    #[serde(skip_serializing)]
    call_log: Vec<CallRecord>,
    #[serde(skip_serializing)]
    calls: u64,
    #[serde(skip_serializing)]
    input_tokens: u64,
    #[serde(skip_serializing)]
    output_tokens: u64,
    #[serde(skip_serializing)]
    result_id: Id,
    #[serde(skip_serializing)]
    pub order: u64,
    #[serde(skip_serializing)]
    pub fingerprint: Text,
}

#[derive(Serialize)]
pub(super) struct Detail {
    #[serde(flatten)]
    answer: Answer,
    explanation: String,
    call_log: Vec<Node>,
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

impl Answer {
    pub fn forget_text(&mut self) {
        (self.text, self.expected, self.answer) = (None, None, None);
        // A provider's or a check's message can quote the prompt.
        self.stopped.iter_mut().for_each(|error| error.message.clear());
        // A warning can quote the answer.
        self.knowledge.iter_mut().for_each(|knowledge| knowledge.warnings.clear());
    }

    pub fn task(&self) -> Task {
        Task {
            id: self.result_id,
            task_type: self.task_type.clone(),
            swarm: self.swarm.clone(),
            quality: self.quality,
            cost: self.cost,
            calls: self.calls,
            tokens: self.input_tokens.saturating_add(self.output_tokens),
            traits: self.traits.clone(),
            failed: has_failed(self.stopped.as_ref(), self.quality),
        }
    }

    /// `calls` are those that were written down for it, in all the lives of its run.
    pub fn detail(mut self, mut calls: Vec<Call>) -> Detail {
        let explanation = self.why.to_string();
        // The page does not show the grounds of a card's route, which hold words of the question.
        self.knowledge.iter_mut().for_each(|knowledge| knowledge.why = None);
        // Digits that nobody sees would be most of the packed file.
        self.cost = rounded(self.cost);
        for it in &mut self.why.candidates {
            let figures = [&mut it.score, &mut it.quality, &mut it.uncertainty, &mut it.cost, &mut it.trials];
            figures.into_iter().for_each(|figure| *figure = rounded(*figure));
        }
        let node = |record: CallRecord| {
            let is_its_own = |call: &Call| {
                (&call.role, &call.model, call.reply.is_none())
                    == (&record.role, &record.model, record.failure.is_some())
            };
            let place = calls.iter().rposition(is_its_own).filter(|_| !record.shared);
            let said = place.map(|place| calls.remove(place).into());
            Node { record: CallRecord { cost: rounded(record.cost), ..record }, said }
        };
        // Both are in the order of ending. From the back, because an earlier life may have left calls of its own.
        let mut call_log: Vec<_> = self.call_log.drain(..).rev().map(node).collect();
        call_log.reverse();
        Detail { answer: self, explanation, call_log }
    }
}
