//! What is done about a failed call: try again, try another model, or give up.

use alloc::format;
use alloc::sync::Arc;

use super::dispatch::tailor;
use super::job::Job;
use super::progress::HOST_TIMEOUT_MS;
use super::replies::Landed;
use super::work::{Call, CallState, Lane};
use super::{Colony, Output, WorkId};
use crate::budget::Amount;
use crate::error::error;
use crate::firewall::{Key, Permit, Setback, describe};
use crate::step::{Fact, Purpose, Recourse};
use crate::trace::{Kind, json};
use crate::{Error, Failure, FailureKind, Model};

/// Attempts on one model. A 429 is free and says nothing against the call, so it is borne more often.
const ATTEMPTS: u8 = 3;
const THROTTLED_ATTEMPTS: u8 = 12;

impl Colony {
    pub(super) fn failed(&mut self, job: &mut Job, key: Key, failure: Failure) {
        let Some(mut landed) = self.land(job, key) else { return };
        self.write_off(job, &mut landed, &failure, failure.kind == FailureKind::Timeout);
        let Landed { step, mut call, flight } = landed;
        let attempts = match failure.kind {
            FailureKind::RateLimited => THROTTLED_ATTEMPTS,
            FailureKind::Unavailable | FailureKind::Interrupted | FailureKind::Timeout => ATTEMPTS,
            _ => 1,
        };
        self.note_failure(flight.lane, flight.permit, &failure, attempts > 1);
        let error = describe(&call.request.model, &failure);
        if call.request.stream && job.has_streamed {
            if !job.brief.task.restart_stream {
                return self.deliver(job, step, Fact::Failed(error), None);
            }
            (job.has_streamed, job.torn) = (false, None);
            self.outputs.push_back(Output::Discard(job.id));
        }
        call.failures += 1;
        let tries_again = call.failures < attempts && self.config.mechanisms.retries;
        // It comes back under a new id, so that a late reply to this attempt is not taken for the next one's.
        self.open_call(job, step, call);
        if let Some(&key) = job.open.last().filter(|_| !tries_again) {
            self.give_up(job, key, error);
        }
    }

    pub(super) fn withdrawn(&mut self, job: &mut Job, key: Key) {
        let Some(Landed { step, mut call, flight }) = self.land(job, key) else { return };
        self.lanes[flight.lane].gate.release();
        self.release_hold(job, &flight, Amount::default());
        self.release_followers(&mut call, None);
        self.open_call(job, step, call);
    }

    fn note_failure(&mut self, lane: usize, permit: Permit, failure: &Failure, may_pass: bool) {
        let now = self.clock.steady;
        let Lane { model, gate, health, .. } = &mut self.lanes[lane];
        let pause = if may_pass && self.config.mechanisms.backpressure {
            let setback = Setback {
                throttled: failure.kind == FailureKind::RateLimited,
                retry_after_ms: failure.retry_after_ms,
                bad_rounds: health.bad_rounds(),
                jitter: self.rng.unit(),
            };
            gate.pushed_back(now, permit, setback)
        } else {
            gate.release();
            None
        };
        health.failed(now, permit.started, &model.name, failure, pause);
        if pause.is_some() {
            self.trace.emit(Kind::FirewallBackpressure, || {
                json!({"model": model.name, "cause": failure.kind, "window": gate.window(), "coolDownMs": pause})
            });
        }
        if pause.is_some() || self.lanes[lane].is_avoided(now) {
            self.reconsider(lane);
        }
    }

    /// The host has had a piece of work for too long.
    pub(super) fn expired(&mut self, job: &mut Job, key: Key) {
        let work = &self.work[key];
        if let Some(Call { state: CallState::Flying(flight), .. }) = work.call.as_deref() {
            let waited = self.lanes[flight.lane].model.timeout_ms;
            self.outputs.push_back(Output::Abort(WorkId(key)));
            return self.failed(
                job,
                key,
                Failure::new(FailureKind::Timeout, format!("no reply within {waited} ms (`timeout_ms`)")),
            );
        }
        let what = match work.step.purpose {
            Purpose::Tool => "tool",
            Purpose::Function => "function",
            _ => "check",
        };
        self.fail(
            job,
            key,
            error!(CheckFailed, "the {what} did not end within {} minutes", HOST_TIMEOUT_MS / 60_000),
        );
    }

    /// Ends a piece of work with an error.
    pub(super) fn fail(&mut self, job: &mut Job, key: Key, error: Error) {
        let step = self.abort(job, key);
        self.deliver(job, step, Fact::Failed(error), None);
    }

    /// Moves a loose call to another model or, with none left, fails it.
    pub(super) fn give_up(&mut self, job: &mut Job, key: Key, error: Error) {
        let may_move = matches!(self.call(key).terms.recourse, Recourse::StandIn | Recourse::LastRung);
        match may_move.then(|| self.stand_in(job, key, true)).flatten() {
            Some(model) => self.fail_over(job, key, &model),
            None => self.fail(job, key, error),
        }
    }

    /// Spares a loose call the wait for a model that is in trouble, and tells whether it could.
    pub(super) fn evade(&mut self, job: &mut Job, key: Key) -> bool {
        match (self.call(key).terms.recourse, self.stand_in(job, key, false)) {
            (Recourse::StandIn | Recourse::LastRung, Some(model)) => self.fail_over(job, key, &model),
            (Recourse::NextRung, Some(_)) | (Recourse::Drop, _) => {
                let model = &self.work[key].request().model;
                let error =
                    error!(ModelFailed, "model {model:?} is failing or rate limited, and was passed over");
                self.fail(job, key, error);
            }
            _ => return false,
        }
        true
    }

    /// The best model to take a call in place of its own. As a `last_resort`, one that is being avoided will do.
    fn stand_in(&self, job: &Job, key: Key, last_resort: bool) -> Option<Model> {
        let call = self.work[key].call.as_deref().filter(|_| self.config.mechanisms.failover)?;
        let (now, is_rung) =
            (self.clock.steady, matches!(call.terms.recourse, Recourse::NextRung | Recourse::LastRung));
        let may_stand_in = |lane: &&Lane| {
            let name = &lane.model.name;
            let is_spent =
                is_rung && job.log.iter().any(|paid| paid.model == *name && paid.failure.is_none());
            let is_new = *name != call.request.model && !call.abandoned.contains(name) && !is_spent;
            let is_well = if last_resort { lane.health.down(now).is_none() } else { !lane.is_avoided(now) };
            lane.model.answers && job.brief.task.suits(&lane.model) && is_new && is_well
        };
        // The router listed its favourites first; the rest keep the config's order.
        let favourites = &job.brief.spawned.why.candidates;
        let rank = |lane: &&Lane| {
            (
                lane.is_avoided(now),
                favourites.iter().position(|rival| rival.arm == lane.model.name).unwrap_or(usize::MAX),
            )
        };
        let listed = self.lane_of.iter().map(|&lane| &self.lanes[lane]);
        listed.filter(may_stand_in).min_by_key(rank).map(|lane| lane.model.clone())
    }

    fn fail_over(&mut self, job: &mut Job, key: Key, model: &Model) {
        let work = self.close(job, key);
        let Some(mut call) = work.call else { return };
        self.release_followers(&mut call, None);
        let request = Arc::make_mut(&mut call.request);
        self.trace
            .emit(Kind::Failover, || json!({"from": request.model, "to": model.name, "role": request.role}));
        call.abandoned.push(core::mem::replace(&mut request.model, model.name.clone()));
        tailor(request, call.terms, &job.brief.task, model, request.seed);
        (call.failures, call.state) = (0, CallState::Loose);
        self.open_call(job, work.step, call);
    }
}
