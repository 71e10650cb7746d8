//! A batch of outputs as one string, which `node/src/frame.ts` reads in the same order.
//!
//! JSON would cost more to write and to parse than a task does to run. So numbers are packed into ASCII
//! characters, texts follow their length unescaped, and a name crosses once and is then known by its slot.
//! What is rare is still JSON.

use std::sync::Arc;

use holobiont_core::competition::Why;
use holobiont_core::{CallRecord, Message, Outcome, Request, Speaker, Stop, Text};
use serde::Serialize;

use crate::{Choice, Output, to_json};

const SLOTS: usize = 256;
/// A longer name, which is a user's own system prompt, is not kept.
const LONGEST_NAME: usize = 1024;
/// A burst does not keep its memory.
const KEPT_BYTES: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Frames {
    frame: String,
    /// What the reader has in each slot. Holding a name keeps its address from being reused.
    names: Vec<Option<Text>>,
}

impl Frames {
    pub fn write(&mut self, deadline: Option<u64>, outputs: &[Output]) -> &str {
        self.begin();
        self.maybe(deadline, Self::count);
        outputs.iter().for_each(|output| self.output(output));
        &self.frame
    }

    pub fn write_choice(&mut self, choice: &Choice) -> &str {
        self.begin();
        self.count(choice.id.serial);
        self.name(&choice.arm);
        self.maybe(choice.shadow.as_ref(), Self::json);
        self.why(&choice.why);
        &self.frame
    }

    fn begin(&mut self) {
        self.names.resize(SLOTS, None);
        self.frame.clear();
        self.frame.shrink_to(KEPT_BYTES);
    }

    fn output(&mut self, output: &Output) {
        match output {
            Output::Call { id, task, request } => {
                self.counts(&[0, task.serial, id.0]);
                self.request(request);
            }
            Output::Check { id, task, answer } => {
                self.counts(&[1, task.serial, id.0]);
                self.text(answer);
            }
            Output::Tool { id, task, call } => {
                self.counts(&[2, task.serial, id.0]);
                self.json(call);
            }
            Output::Function { id, task, call } => {
                self.counts(&[9, task.serial, id.0]);
                self.text(&call.arguments);
            }
            Output::Abort(id) => self.counts(&[3, id.0]),
            Output::Chunk { task, text } => {
                self.counts(&[4, task.serial]);
                self.text(text);
            }
            Output::Discard(task) => self.counts(&[5, task.serial]),
            Output::Answered(outcome) => self.outcome(6, outcome),
            Output::Done(outcome) => self.outcome(7, outcome),
            Output::Event(event) => {
                self.count(8);
                self.json(event);
            }
        }
    }

    fn request(&mut self, request: &Request) {
        self.name(&request.model);
        self.name(&request.role);
        self.name(&request.system);
        self.list(&request.messages, Self::message);
        self.count(request.max_tokens.into());
        self.maybe(request.temperature, Self::number);
        self.count(request.seed.into());
        self.list(&request.tools, Self::json);
        self.maybe(request.output.as_ref(), Self::json);
        self.flag(request.stream);
        self.maybe(request.extras.as_ref(), Self::json);
    }

    fn message(&mut self, turn: &Message) {
        let is_plain = turn.is_plain();
        self.count(if is_plain { (turn.role == Speaker::Assistant).into() } else { 2 });
        if is_plain { self.text(&turn.content) } else { self.json(turn) }
    }

    fn outcome(&mut self, kind: u64, outcome: &Outcome) {
        self.counts(&[kind, outcome.id.serial]);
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
        self.counts(&[call.estimated, call.shadow, call.stand_in, call.shared].map(u64::from));
        self.maybe(call.failure.as_ref(), Self::word);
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
    }

    /// Six bits a character, the lowest first. The seventh says that more follow.
    fn count(&mut self, mut count: u64) {
        while count >= 64 {
            self.frame.push(char::from(count as u8 & 63 | 64));
            count >>= 6;
        }
        self.frame.push(char::from(count as u8 & 63));
    }

    fn counts(&mut self, counts: &[u64]) {
        counts.iter().for_each(|&count| self.count(count));
    }

    fn flag(&mut self, flag: bool) {
        self.count(flag.into());
    }

    fn number(&mut self, number: f64) {
        self.counts(&[number.to_bits() >> 32, number.to_bits() & u64::from(u32::MAX)]);
    }

    /// Its length is in UTF-16 units, as the reader counts.
    fn text(&mut self, text: &str) {
        let beyond_the_first_plane = || text.bytes().filter(|&byte| byte >= 0xf0).count();
        let units =
            if text.is_ascii() { text.len() } else { text.chars().count() + beyond_the_first_plane() };
        self.count(units as u64);
        self.frame.push_str(text);
    }

    /// Its slot, and its text unless the reader has that there already.
    fn name(&mut self, name: &Text) {
        if name.len() > LONGEST_NAME {
            self.count(SLOTS as u64);
            return self.text(name);
        }
        let slot = ((name.as_ptr().addr() as u32).wrapping_mul(0x9e37_79b9) >> 24) as usize % SLOTS;
        let is_known = self.names[slot].as_ref().is_some_and(|known| Arc::ptr_eq(known, name));
        self.counts(&[slot as u64, is_known.into()]);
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
