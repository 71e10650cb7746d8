//! A batch of outputs as one string: a JSON list of rows, a NUL, and the texts that the rows point into.
//!
//! Prompts and answers are thus neither escaped nor parsed, and one that several calls share crosses
//! once. `node/src/frame.ts` reads it.

use std::sync::Arc;

use holobiont_core::{Outcome, Request, Speaker, Text};
use serde::Serialize;

use crate::Output;

/// How many of the latest texts are looked through for a repeat: those of one stage.
const RECENT: usize = 8;

/// Where a text starts and ends, in UTF-16 units.
type Span = (usize, usize);

#[derive(Default)]
struct Frame<'a> {
    rows: Vec<u8>,
    texts: Vec<(&'a Text, Span)>,
    bytes: usize,
}

pub(super) fn write(deadline: Option<u64>, outputs: &[Output]) -> String {
    let mut frame = Frame { rows: Vec::with_capacity(1024), ..Frame::default() };
    frame.put(b'[', &deadline);
    outputs.iter().for_each(|output| frame.output(output));
    let mut whole = String::from_utf8(frame.rows).expect("JSON is text");
    whole.reserve(frame.bytes + 2);
    whole.push_str("]\0");
    whole.extend(frame.texts.iter().map(|(text, _)| &***text));
    whole
}

impl<'a> Frame<'a> {
    fn output(&mut self, output: &'a Output) {
        match output {
            Output::Call { id, task, request } => self.call(id.0, task.serial, request),
            Output::Check { id, task, answer } => {
                let answer = self.span(answer);
                self.row(&(1, task.serial, id, answer));
            }
            Output::Tool { id, task, call } => self.row(&(2, task.serial, id, call)),
            Output::Abort(id) => self.row(&(3, id)),
            Output::Chunk { task, text } => self.row(&(4, task.serial, text)),
            Output::Discard(task) => self.row(&(5, task.serial)),
            Output::Answered(outcome) => self.outcome(6, outcome),
            Output::Done(outcome) => self.outcome(7, outcome),
            Output::Event(event) => self.row(&(8, event)),
        }
    }

    /// Most calls are one user's turn. Any other crosses whole.
    fn call(&mut self, id: u64, task: u64, request: &'a Request) {
        let Request { model, role, system, messages, max_tokens, temperature, seed, tools, output, stream } =
            request;
        match &messages[..] {
            [turn] if turn.role == Speaker::User && tools.is_empty() && output.is_none() => {
                let (system, prompt) = (self.span(system), self.span(&turn.content));
                self.row(&(0, task, id, model, role, system, prompt, max_tokens, temperature, seed, stream));
            }
            _ => self.row(&(9, task, id, request)),
        }
    }

    /// Without the names of its fields, which would cost more to write and read than the task did to run.
    fn outcome(&mut self, kind: u8, outcome: &'a Outcome) {
        let Outcome { id, task_type, stopped, species, swarm, model, why, .. } = outcome;
        let answer = outcome.answer.as_ref().map(|answer| self.span(answer));
        let verdict = (outcome.quality, outcome.scored_by, &outcome.judges, &outcome.traits);
        let spend = (outcome.calls, outcome.input_tokens, outcome.output_tokens, outcome.cost);
        let calls = outcome.call_log.iter().map(|call| {
            let flags = [call.estimated, call.shadow, call.stand_in, call.shared].map(u8::from);
            let flags = flags[0] | flags[1] << 1 | flags[2] << 2 | flags[3] << 3;
            let (input, cached, output) = (call.input_tokens, call.cached_tokens, call.output_tokens);
            (&call.role, &call.model, input, cached, output, call.cost, call.latency_ms, flags, call.failure)
        });
        let candidates = (why.candidates.iter())
            .map(|arm| (&arm.arm, arm.quality, arm.uncertainty, arm.cost, arm.trials, arm.score));
        let why = (&why.chosen, why.reason, why.probability, candidates.collect::<Vec<_>>());
        let (estimated, latency, calls) = (outcome.estimated, outcome.latency_ms, calls.collect::<Vec<_>>());
        let fields = (
            id, task_type, answer, stopped, species, swarm, model, verdict, spend, estimated, latency, calls,
            why,
        );
        self.row(&(kind, id.serial, fields));
    }

    fn span(&mut self, text: &'a Text) -> Span {
        let mut recent = self.texts.iter().rev().take(RECENT);
        if let Some((_, span)) = recent.find(|(known, _)| Arc::ptr_eq(known, text)) {
            return *span;
        }
        let start = self.texts.last().map_or(0, |(_, (_, end))| *end);
        let units = if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        self.bytes += text.len();
        self.texts.push((text, (start, start + units)));
        (start, start + units)
    }

    fn row(&mut self, row: &impl Serialize) {
        self.put(b',', row);
    }

    fn put(&mut self, before: u8, value: &impl Serialize) {
        self.rows.push(before);
        serde_json::to_writer(&mut self.rows, value).expect("the core's maps have only text as keys");
    }
}
