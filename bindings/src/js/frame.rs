//! A batch of outputs as an array of figures and one string, which `node/src/frame.ts` reads in the same order.
//!
//! JSON would cost more to write and to parse than a task does to run. So a text is only its length among the
//! figures and its place in the string, and a name crosses once and is then known by its slot. What is rare is
//! still JSON. The first figure is the number of figures.

use std::sync::Arc;

use holobiont_core::competition::Why;
use holobiont_core::{CallRecord, Message, Outcome, Request, Speaker, Stop, Text, ToolCall};
use serde::Serialize;

use super::tickets::Tickets;
use crate::{Choice, Error, Output, to_json};

const SLOTS: usize = 256;
/// A longer name, which is a user's own system prompt, is not kept.
const LONGEST_NAME: usize = 1024;
/// A burst leaves in many frames. Small ones stay in the cache, and a slice of one pins little.
const FULL_BYTES: usize = 24 << 10;
const FULL_FIGURES: usize = 192;
/// One huge output does not keep its memory.
const KEPT_BYTES: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Frames {
    figures: Vec<f64>,
    texts: String,
    /// What the reader has in each slot. Holding a name keeps its address from being reused.
    names: Vec<Option<Text>>,
}

impl Frames {
    pub fn is_full(&self) -> bool {
        self.figures.len() > FULL_FIGURES || self.texts.len() > FULL_BYTES
    }

    /// Gives the colony's next deadline. A full frame has none, and so tells its reader to ask for another.
    pub fn end_batch(&mut self, deadline: Option<u64>) {
        if !self.is_full() {
            self.count(11);
            self.maybe(deadline, Self::count);
        }
    }

    /// Gives the texts, and copies as many of the figures as fit.
    pub fn finish(&mut self, into: &mut [f64]) -> &str {
        self.figures[0] = self.figures.len() as f64;
        self.copy_figures(into);
        &self.texts
    }

    pub fn copy_figures(&self, into: &mut [f64]) {
        let count = self.figures.len().min(into.len());
        into[..count].copy_from_slice(&self.figures[..count]);
    }

    pub fn write_choice(&mut self, choice: &Choice) {
        self.begin();
        self.count(choice.id.serial);
        self.name(&choice.arm);
        self.maybe(choice.shadow.as_ref(), Self::json);
        self.why(&choice.why);
    }

    pub fn begin(&mut self) {
        self.names.resize(SLOTS, None);
        self.texts.clear();
        self.texts.shrink_to(KEPT_BYTES);
        self.figures.clear();
        self.figures.shrink_to(KEPT_BYTES / 8);
        self.count(0);
    }

    pub fn refusal(&mut self, ticket: usize, error: &Error) {
        self.counts(&[10, ticket as u64]);
        self.text(&super::thrown(error));
    }

    /// It leaves out what concerns a task that has no ticket, which is one that the driver was told had failed.
    pub fn output(&mut self, output: &Output, tickets: &mut Tickets, instance: u64) {
        let (kind, task) = match output {
            Output::Abort(id) => return self.counts(&[3, id.0]),
            Output::Event(event) => {
                self.count(8);
                return self.json(event);
            }
            Output::Call { task, .. } => (0, *task),
            Output::Check { task, .. } => (1, *task),
            Output::Tool { task, .. } => (2, *task),
            Output::Chunk { task, .. } => (4, *task),
            Output::Discard(task) => (5, *task),
            Output::Answered(outcome) => (6, outcome.id),
            Output::Done(outcome) => (7, outcome.id),
            Output::Function { task, .. } => (9, *task),
        };
        let Some(ticket) = tickets.of(task) else { return };
        self.counts(&[kind, ticket as u64]);
        match output {
            Output::Call { id, request, .. } => {
                self.count(id.0);
                self.request(request);
            }
            Output::Check { id, answer: text, .. }
            | Output::Function { id, call: ToolCall { arguments: text, .. }, .. } => {
                self.count(id.0);
                self.text(text);
            }
            Output::Tool { id, call, .. } => {
                self.count(id.0);
                self.json(call);
            }
            Output::Chunk { text, .. } => self.text(text),
            Output::Answered(outcome) => self.outcome(outcome, instance),
            Output::Done(outcome) => {
                self.outcome(outcome, instance);
                tickets.retire(ticket);
            }
            Output::Abort(_) | Output::Discard(_) | Output::Event(_) => {}
        }
    }

    fn request(&mut self, request: &Request) {
        let Request { temperature, tools, output, stream, extras, .. } = request;
        self.flags([temperature.is_some(), !tools.is_empty(), output.is_some(), *stream, extras.is_some()]);
        self.name(&request.model);
        self.name(&request.role);
        self.name(&request.system);
        self.list(&request.messages, Self::message);
        self.count(request.max_tokens.into());
        temperature.iter().for_each(|temperature| self.number(*temperature));
        self.count(request.seed.into());
        if !tools.is_empty() {
            self.json(tools);
        }
        output.iter().for_each(|output| self.json(output));
        extras.iter().for_each(|extras| self.json(extras));
    }

    fn message(&mut self, turn: &Message) {
        let is_plain = turn.is_plain();
        self.count(if is_plain { (turn.role == Speaker::Assistant).into() } else { 2 });
        if is_plain { self.text(&turn.content) } else { self.json(turn) }
    }

    fn outcome(&mut self, outcome: &Outcome, instance: u64) {
        self.maybe(Some(&outcome.id).filter(|id| id.instance != instance), Self::json);
        if outcome.id.instance == instance {
            self.count(outcome.id.serial);
        }
        self.text(&outcome.task_type);
        self.maybe(outcome.typed_by.as_ref(), Self::word);
        self.maybe(outcome.answer.as_deref(), Self::text);
        self.list(&outcome.tool_calls, Self::json);
        self.maybe(outcome.replay.as_ref(), Self::json);
        self.maybe(Some(&outcome.finish).filter(|stop| **stop != Stop::End), Self::word);
        self.maybe(outcome.stopped.as_ref(), Self::json);
        self.maybe(outcome.lost.as_ref(), Self::json);
        self.name(&outcome.species);
        self.name(&outcome.swarm);
        self.maybe(outcome.model.as_ref(), Self::name);
        self.maybe(outcome.quality, Self::number);
        self.maybe(outcome.scored_by.as_ref(), Self::word);
        self.list(&outcome.judges, |frames, score| frames.maybe(*score, Self::number));
        self.list(&outcome.traits, Self::name);
        self.counts(&[outcome.calls, outcome.input_tokens, outcome.output_tokens]);
        self.number(outcome.cost);
        self.flag(outcome.estimated);
        self.count(outcome.latency_ms);
        self.list(&outcome.call_log, Self::call_record);
        self.why(&outcome.why);
        #[cfg(feature = "knowledge")]
        self.maybe(outcome.knowledge.as_ref(), Self::json);
        #[cfg(not(feature = "knowledge"))]
        self.flag(false);
    }

    fn call_record(&mut self, call: &CallRecord) {
        self.flags([call.estimated, call.shadow, call.stand_in, call.shared, call.failure.is_some()]);
        self.name(&call.role);
        self.name(&call.model);
        self.counts(&[
            call.input_tokens,
            call.cached_tokens,
            call.output_tokens,
            call.start_ms,
            call.latency_ms,
        ]);
        self.number(call.cost);
        call.failure.iter().for_each(|failure| self.word(failure));
    }

    fn why(&mut self, why: &Why) {
        self.name(&why.chosen);
        self.word(&why.reason);
        self.number(why.probability);
        self.list(&why.candidates, |frames, arm| {
            frames.name(&arm.arm);
            for figure in [arm.quality, arm.uncertainty, arm.cost, arm.trials, arm.score] {
                frames.number(figure);
            }
        });
        self.list(&why.left_out, Self::json);
    }

    fn count(&mut self, count: u64) {
        self.number(count as f64);
    }

    fn counts(&mut self, counts: &[u64]) {
        counts.iter().for_each(|&count| self.count(count));
    }

    fn flag(&mut self, flag: bool) {
        self.count(flag.into());
    }

    /// As the bits of one figure, the first lowest.
    fn flags<const N: usize>(&mut self, flags: [bool; N]) {
        self.count(flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag)));
    }

    fn number(&mut self, number: f64) {
        self.figures.push(number);
    }

    /// Its length is in UTF-16 units, as the reader counts.
    fn text(&mut self, text: &str) {
        let beyond_the_first_plane = || text.bytes().filter(|&byte| byte >= 0xf0).count();
        let units =
            if text.is_ascii() { text.len() } else { text.chars().count() + beyond_the_first_plane() };
        self.count(units as u64);
        self.texts.push_str(text);
    }

    /// Its slot, and its text unless the reader has that there already.
    fn name(&mut self, name: &Text) {
        if name.len() > LONGEST_NAME {
            self.count(2 * SLOTS as u64);
            return self.text(name);
        }
        let slot = ((name.as_ptr().addr() as u32).wrapping_mul(0x9e37_79b9) >> 24) as usize % SLOTS;
        let is_known = self.names[slot].as_ref().is_some_and(|known| Arc::ptr_eq(known, name));
        self.count(2 * slot as u64 + u64::from(is_known));
        if !is_known {
            self.names[slot] = Some(name.clone());
            self.text(name);
        }
    }

    /// A variant of an enum, by its name.
    fn word(&mut self, variant: &impl Serialize) {
        self.text(to_json(variant).trim_matches('"'));
    }

    fn json(&mut self, value: &impl Serialize) {
        self.text(&to_json(value));
    }

    fn maybe<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.count(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }
}
