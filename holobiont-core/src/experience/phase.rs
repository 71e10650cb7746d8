//! The drift monitor, and the phase that follows from it.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::competition::Ticket;
use crate::trace::{Kind, Trace, json};

/// Scored tasks with no drift after which the colony has settled.
const SETTLED_AFTER: u32 = 30;
/// Tasks whose mean features are held against the long run.
const BLOCK: u32 = 64;
const LOWEST_SIMILARITY: f32 = 0.7;
/// How much of the long-run mean each block replaces.
const LONG_RUN_RATE: f32 = 0.2;
/// The first features are the task's type, hashed, and the rest its sketch.
const TYPE_FEATURES: usize = 32;

/// Whether the colony is finding its way or has found it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// At the start and after drift: every answer that can be judged is, and nothing mutates.
    #[default]
    Nomadic,
    /// Settled: judges are asked only when a verdict could change a decision, and swarms may mutate.
    Statary,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Monitor {
    pub phase: Phase,
    calm: u32,
    in_block: u32,
    recent: Vec<f32>,
    long_run: Vec<f32>,
}

impl Monitor {
    pub fn saw_task(&mut self, ticket: &Ticket, trace: &mut Trace) {
        let direction = ticket.sketch.direction();
        self.recent.resize(TYPE_FEATURES + direction.len(), 0.0);
        let (types, sketch) = self.recent.split_at_mut(TYPE_FEATURES);
        types[crate::crc::hash(ticket.task_type.as_bytes()) as usize % TYPE_FEATURES] += 1.0 / BLOCK as f32;
        sketch.iter_mut().zip(direction).for_each(|(mean, value)| *mean += value / BLOCK as f32);
        self.in_block = self.in_block.saturating_add(1);
        if self.in_block >= BLOCK {
            self.close_block(trace);
        }
    }

    fn close_block(&mut self, trace: &mut Trace) {
        let mut rate = 1.0;
        if self.long_run.len() == self.recent.len() {
            let (recent, long_run) =
                (self.recent.split_at(TYPE_FEATURES), self.long_run.split_at(TYPE_FEATURES));
            let similarity = cosine(recent.0, long_run.0).min(cosine(recent.1, long_run.1));
            let drift = similarity < LOWEST_SIMILARITY;
            trace.emit(Kind::DriftCheck, || json!({"of": "tasks", "similarity": similarity, "drift": drift}));
            if drift {
                self.unsettle(trace);
            } else {
                rate = LONG_RUN_RATE;
            }
        }
        self.long_run.resize(self.recent.len(), 0.0);
        for (long_run, recent) in self.long_run.iter_mut().zip(&mut self.recent) {
            *long_run += rate * (core::mem::take(recent) - *long_run);
        }
        self.in_block = 0;
    }

    pub fn saw_score(&mut self, trace: &mut Trace) {
        self.calm = self.calm.saturating_add(1);
        if self.calm >= SETTLED_AFTER {
            self.turn(Phase::Statary, trace);
        }
    }

    pub fn unsettle(&mut self, trace: &mut Trace) {
        self.calm = 0;
        self.turn(Phase::Nomadic, trace);
    }

    fn turn(&mut self, to: Phase, trace: &mut Trace) {
        let from = core::mem::replace(&mut self.phase, to);
        if from != to {
            trace.emit(Kind::PhaseTransition, || json!({"from": from, "to": to}));
        }
    }
}

/// The mean of very diverse tasks is mostly sampling noise, whose direction is arbitrary. A shared
/// component a few times that size keeps two such means from seeming to differ.
fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| 4.0 / BLOCK as f32 + a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / libm::sqrtf(dot(a, a) * dot(b, b))
}
