//! From lessons to what is known.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{MAX_COST, Router, decide};
use crate::competition::baseline::{Baseline, Terms};
use crate::competition::policy::Policy;
use crate::competition::{Learned, Lesson, Part, PolicyName, Shape, Ticket, Versus};
use crate::error::{Result, ensure, unknown};
use crate::trace::Trace;
use crate::{Text, limits};

/// An outcome from a log, to start from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Recorded {
    /// The kind of task. Empty means `general`.
    #[serde(rename = "type", default)]
    pub task_type: Text,
    /// The task's text, if it was kept.
    #[serde(default)]
    pub text: Text,
    /// The arm that answered. In a colony, a model's name is that of its single-call arm.
    pub arm: Text,
    /// In `0..=1`.
    pub quality: f64,
    /// What it cost.
    #[serde(default)]
    pub cost: Option<f64>,
}

fn in_range(name: &str, value: Option<f64>, max: f64) -> Result<()> {
    let value = value.unwrap_or(0.0);
    ensure!(
        (0.0..=max).contains(&value),
        InvalidValue,
        "`{name}` must be a number from 0 to {max}, not {value}"
    );
    Ok(())
}

pub(super) fn validate_outcome(
    quality: Option<f64>,
    cost: Option<f64>,
    latency_ms: Option<f64>,
) -> Result<()> {
    in_range("quality", quality, 1.0)?;
    in_range("cost", cost, MAX_COST)?;
    in_range("latency_ms", latency_ms, MAX_COST)
}

fn validate(lesson: &Lesson) -> Result<()> {
    validate_outcome(lesson.quality, lesson.cost, lesson.latency_ms)?;
    in_range("replaces", lesson.replaces, 1.0)?;
    if let Some(Versus::Scored(quality)) = lesson.versus {
        in_range("versus", Some(quality), 1.0)?;
    }
    let (type_bytes, rungs) = (lesson.ticket.task_type.len(), lesson.rungs.len());
    ensure!(type_bytes <= limits::NAME_BYTES, LimitExceeded, "a lesson's type is {type_bytes} bytes long");
    ensure!(rungs <= limits::MODELS, LimitExceeded, "a lesson has {rungs} rungs");
    lesson.rungs.iter().try_for_each(|rung| validate_outcome(rung.checked, Some(rung.cost), None))
}

impl Router {
    /// Learns from the outcome of a decision, which another process may have made. A lesson for an
    /// arm that is gone teaches nothing. A refused one changes nothing.
    pub(crate) fn learn(&mut self, lesson: &Lesson, trace: &mut Trace) -> Result<Learned> {
        validate(lesson)?;
        let ticket = &lesson.ticket;
        let Some(slot) = self.slot(&ticket.arm) else { return Ok(Learned::default()) };
        if let Some(thread) = ticket.conversation {
            self.pins.pin(thread, &self.known[slot]);
        }
        if let Some(part) = &ticket.part {
            self.against_baseline(part, |baseline, terms| baseline.learn(lesson, part, terms, trace));
        }
        if matches!(ticket.part, None | Some(Part::Served { .. })) {
            self.ledger.add(lesson);
        }
        Ok(match lesson.versus {
            // Agreeing with the baseline is not being right.
            Some(Versus::Agreement) => {
                self.teach(slot, &Lesson { quality: None, replaces: None, ..lesson.clone() }, trace)
            }
            _ => self.teach(slot, lesson, trace),
        })
    }

    /// The policy's last choice, once, for [`note_choice`](Self::note_choice).
    pub(crate) fn take_choice(&mut self) -> Option<(Text, f32)> {
        let (slot, trial_cost) = self.adaptive.choice.take()?;
        Some((self.known.get(slot)?.name.clone(), trial_cost))
    }

    /// Books another router's choice as if it were its own.
    pub(crate) fn note_choice(&mut self, arm: &str, trial_cost: f32) {
        if let Some(slot) = self.slot(arm).filter(|_| trial_cost.is_finite()) {
            self.adaptive.chose(slot, trial_cost);
        }
    }

    /// Runs `update`, unless the decision was made under another baseline.
    pub(super) fn against_baseline(&mut self, part: &Part, update: impl FnOnce(&mut Baseline, Terms<'_>)) {
        if let Part::Served { baseline } | Part::Shadow { baseline, .. } = part
            && let Some(state) = self.baseline.as_mut().filter(|state| state.arm == *baseline)
        {
            let (price, challengers) = (self.adaptive.price(), self.arms.len().max(2) - 1);
            update(state, Terms { routing: &self.routing, price, challengers });
        }
    }

    fn teach(&mut self, slot: usize, lesson: &Lesson, trace: &mut Trace) -> Learned {
        self.has_signal |= lesson.quality.is_some();
        if self.known.iter().any(|arm| matches!(arm.shape, Shape::Cascade | Shape::Vote(_))) {
            self.planner.learn(&self.known, slot, lesson);
        }
        if self.routing.policy == PolicyName::Paper {
            return self.paper.learn(&self.known, slot, lesson, trace);
        }
        let mut learned = self.adaptive.learn(&self.known, slot, lesson, trace);
        if let Some((single, lesson)) = self.first_rung(lesson) {
            learned.drift |= self.adaptive.learn(&self.known, single, &lesson, trace).drift;
        }
        learned
    }

    /// The first rung is asked whatever the task, so it is a fair trial of that model's single-call
    /// arm. Later rungs see only the tasks that were too hard for it.
    fn first_rung(&self, lesson: &Lesson) -> Option<(usize, Lesson)> {
        let rung = lesson.rungs.first()?;
        let (quality, replaces, cost) = match lesson.cost {
            Some(_) => (rung.checked, None, Some(rung.cost)),
            // Feedback on the answer corrects the check's word on the rung that gave it.
            None if rung.given => (Some(lesson.quality?), Some(rung.checked?), None),
            None => return None,
        };
        let slot = self.known.iter().position(|arm| arm.single_call() == Some(&rung.model))?;
        // It has no tick: the policy did not choose it, and must not book it as a second task served.
        let Ticket { task_type, sketch, pass_mark, .. } = lesson.ticket.clone();
        let ticket =
            Ticket { arm: self.known[slot].name.clone(), task_type, sketch, pass_mark, ..Ticket::default() };
        Some((slot, Lesson { ticket, quality, replaces, cost, ..Lesson::default() }))
    }

    /// Learns from outcomes that were recorded earlier. If one is refused, none is learned.
    /// They teach the policy, and do not count in the report.
    pub fn warm_start(&mut self, outcomes: &[Recorded]) -> Result<()> {
        let mut trace = Trace::default();
        self.lessons(outcomes)?.iter().try_for_each(|lesson| self.learn(lesson, &mut trace).map(drop))
    }

    /// The lessons that [`warm_start`](Self::warm_start) would learn, for a host that keeps a journal.
    pub(crate) fn lessons(&self, outcomes: &[Recorded]) -> Result<Vec<Lesson>> {
        let lesson = |outcome: &Recorded| {
            let Recorded { arm, quality, cost, .. } = outcome.clone();
            validate_outcome(Some(quality), cost, None)?;
            if !self.arms.iter().any(|known| known.name == arm) {
                return Err(unknown("arm", &arm, self.arms.iter().map(|arm| &*arm.name)));
            }
            let (task_type, sketch) =
                (decide::task_type(&outcome.task_type)?, decide::sketch(&outcome.text, None)?);
            let ticket = Ticket { task_type, arm, sketch, part: Some(Part::Recorded), ..Ticket::default() };
            Ok(Lesson { ticket, quality: Some(quality), cost, ..Lesson::default() })
        };
        let numbered =
            |(at, outcome)| lesson(outcome).map_err(|error| error.at(format_args!("outcome {}", at + 1)));
        outcomes.iter().enumerate().map(numbered).collect()
    }
}
