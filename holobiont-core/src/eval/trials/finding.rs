//! What a recording writes down.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{CallRecord, Error, Outcome, Speaker, Task, Text};

/// What came of a trial. It counts the swarm's own answered calls: no judge's, and no failed attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// `None` after a [`failure`](Self::failure), which says nothing of the swarm.
    pub quality: Option<f64>,
    /// In dollars or, where no model has a price, in weighted tokens.
    pub cost: f64,
    /// How many were answered.
    pub calls: usize,
    /// Sent in those calls.
    pub input_tokens: u64,
    /// Written in them.
    pub output_tokens: u64,
    /// The swarm's answer.
    pub answer: Option<Text>,
    /// Why it lost a call, or else why it stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Error>,
}

impl Finding {
    /// Of a task that [`trial`](super::trial) made.
    pub fn of(outcome: &Outcome) -> Self {
        let is_own = |call: &&CallRecord| call.failure.is_none() && &*call.role != "judge";
        let calls = || outcome.call_log.iter().filter(is_own);
        let lost = outcome.lost.clone().filter(|loss| !loss.code.is_final());
        let finding = Self {
            quality: outcome.quality,
            cost: calls().fold(0.0, |sum, call| sum + call.cost),
            calls: calls().count(),
            input_tokens: calls().map(|call| call.input_tokens).sum(),
            output_tokens: calls().map(|call| call.output_tokens).sum(),
            answer: outcome.answer.clone(),
            stopped: lost.or(outcome.stopped.clone()),
        };
        Self { quality: finding.quality.filter(|_| finding.failure().is_none()), ..finding }
    }

    /// What kept the swarm from running as designed. A cut or refused answer is only a poor one.
    pub fn failure(&self) -> Option<&Error> {
        self.stopped.as_ref().filter(|error| !error.code.is_final())
    }
}

/// A line of an outcome file: all that a router is told of a task, and what each swarm made of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// The task's.
    pub id: Text,
    /// `general` for a task that has none.
    #[serde(rename = "type")]
    pub task_type: Text,
    /// Its text or, of a conversation, the last question.
    pub text: Text,
    /// The task's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedding: Option<Vec<f32>>,
    /// By swarm.
    pub outcomes: BTreeMap<Text, Finding>,
}

impl Row {
    /// With no outcomes yet.
    pub fn new(id: Text, task: &Task) -> Self {
        let asked = task.messages.iter().rfind(|turn| turn.role == Speaker::User);
        Self {
            id,
            task_type: task.task_type.clone().unwrap_or_else(|| "general".into()),
            text: asked.filter(|_| task.text.is_empty()).map_or(&task.text, |turn| &turn.content).clone(),
            embedding: task.embedding.clone(),
            outcomes: BTreeMap::new(),
        }
    }
}
