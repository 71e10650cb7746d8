//! The router on its own: choices with ids, and feedback on them.

use serde::{Deserialize, Serialize};

use super::Router;
use super::learn::validate_outcome;
use crate::competition::{Lesson, Part, Query, Ticket, Versus, Why};
use crate::error::{Result, ensure};
use crate::trace::Trace;
use crate::{Id, Text};

/// An arm to use for a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Choice {
    /// What to give feedback on.
    pub id: Id,
    /// The arm's name.
    pub arm: Text,
    /// With a baseline, on a sample of tasks: another arm to run on the same task.
    pub shadow: Option<Shadow>,
    /// The grounds.
    pub why: Why,
}

/// A run whose answer nobody is given. Score it as you score the choice, or by
/// [`agreement`](Router::agreement).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Shadow {
    /// What to give feedback on.
    pub id: Id,
    /// The arm's name.
    pub arm: Text,
}

/// A choice that has had no feedback yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Waiting {
    ticket: Ticket,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pair: Option<Pair>,
}

/// The other run on the same task. Feedback on the two may come in either order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pair {
    Waiting(Id),
    Served(f64),
    Shadow(f64, alloc::boxed::Box<Ticket>),
}

impl Router {
    /// Chooses an arm for a task.
    pub fn choose(&mut self, query: &Query<'_>) -> Result<Choice> {
        let decision = self.decide(query, &mut Trace::default())?;
        let (id, arm, capacity) = (self.next_id(), decision.ticket.arm.clone(), self.routing.max_pending);
        let shadow = decision.shadow.map(|shadow| (self.next_id(), shadow.ticket));
        let pair = shadow.as_ref().map(|(id, _)| Pair::Waiting(*id));
        self.pending.insert(id, Waiting { ticket: decision.ticket, pair }, capacity);
        let shadow = shadow.map(|(own, ticket)| {
            let shadow = Shadow { id: own, arm: ticket.arm.clone() };
            self.pending.insert(own, Waiting { ticket, pair: Some(Pair::Waiting(id)) }, capacity.max(2));
            shadow
        });
        Ok(Choice { id, arm, shadow, why: decision.why })
    }

    fn next_id(&mut self) -> Id {
        self.serial = self.serial.wrapping_add(1);
        Id { instance: self.instance, serial: self.serial }
    }

    /// Reports how a choice or a shadow run went: a quality in `0..=1`, and its cost and time if known.
    ///
    /// Returns `false`, and changes nothing, if that id has had its feedback. An id that was never
    /// issued and one that has expired are distinct errors.
    pub fn feedback(
        &mut self,
        id: Id,
        quality: f64,
        cost: Option<f64>,
        latency_ms: Option<f64>,
    ) -> Result<bool> {
        validate_outcome(Some(quality), cost, latency_ms)?;
        let Some(Waiting { ticket, pair }) = self.pending.take(id)? else { return Ok(false) };
        let mut lesson = Lesson { ticket, quality: Some(quality), cost, latency_ms, ..Lesson::default() };
        let mut trace = Trace::default();
        if let Some(Pair::Served(served)) = pair {
            lesson.versus = Some(Versus::Scored(served));
        }
        self.learn(&lesson, &mut trace)?;
        match pair {
            Some(Pair::Waiting(other)) => {
                if let Ok(Some(waiting)) = self.pending.get(other) {
                    let pair = match lesson.ticket.part {
                        Some(Part::Shadow { .. }) => Pair::Shadow(quality, lesson.ticket.into()),
                        _ => Pair::Served(quality),
                    };
                    self.pending.insert(
                        other,
                        Waiting { ticket: waiting.ticket.clone(), pair: Some(pair) },
                        usize::MAX,
                    );
                }
            }
            Some(Pair::Shadow(its_quality, shadow)) => {
                if let Some(part) = &shadow.part {
                    self.against_baseline(part, |baseline, terms| {
                        baseline.compare(
                            &shadow,
                            its_quality.clamp(0.0, 1.0),
                            Versus::Scored(quality),
                            terms,
                            &mut trace,
                        );
                    });
                }
            }
            _ => {}
        }
        Ok(true)
    }

    /// Reports a shadow run that cannot be scored, by how far its answer agrees with the one that
    /// was served, from 0 to 1. Every disagreement counts against the challenger.
    pub fn agreement(&mut self, id: Id, agreement: f64, cost: Option<f64>) -> Result<bool> {
        validate_outcome(Some(agreement), cost, None)?;
        let is_shadow = |waiting: &Waiting| matches!(waiting.ticket.part, Some(Part::Shadow { .. }));
        ensure!(
            self.pending.get(id)?.is_none_or(is_shadow),
            InvalidValue,
            "id {id} is not that of a shadow run"
        );
        let Some(Waiting { ticket, .. }) = self.pending.take(id)? else { return Ok(false) };
        let lesson = Lesson {
            ticket,
            quality: Some(agreement),
            cost,
            versus: Some(Versus::Agreement),
            ..Lesson::default()
        };
        self.learn(&lesson, &mut Trace::default()).map(|_| true)
    }

    /// Reports what a choice cost when its quality will never be known, so that the report and the
    /// budget for shadow runs count it.
    pub fn unscored(&mut self, id: Id, cost: f64, latency_ms: Option<f64>) -> Result<bool> {
        validate_outcome(None, Some(cost), latency_ms)?;
        let Some(Waiting { ticket, .. }) = self.pending.take(id)? else { return Ok(false) };
        let lesson = Lesson { ticket, cost: Some(cost), latency_ms, ..Lesson::default() };
        self.learn(&lesson, &mut Trace::default()).map(|_| true)
    }
}
