//! What comes back from the host, and what it cost.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;

use super::job::Job;
use super::shared::Record;
use super::work::{Call, CallState, Flight, Work, most_input};
use super::{Colony, Output, WorkId};
use crate::budget::{Amount, estimate_tokens};
use crate::error::error;
use crate::firewall::Key;
use crate::step::{Fact, Purpose, Step};
use crate::trace::{Kind, json};
use crate::{CallRecord, Failure, FailureKind, Reply, Request, Text, Usage, limits};

/// No real call comes near these, and sums of them stay finite.
const MOST_TOKENS: u64 = u32::MAX as u64;
const MOST_COST: f64 = 1e12;

/// A call that has left the pool after its flight.
pub(super) struct Landed {
    pub step: Step,
    pub call: Box<Call>,
    pub flight: Flight,
}

/// What is known of the price of an attempt.
pub(super) struct Bill {
    pub usage: Usage,
    pub cost: Option<f64>,
    /// The output to assume if the provider did not say.
    pub likely_output: u64,
    pub failure: Option<FailureKind>,
}

impl Colony {
    /// Takes a piece of work out of the pool, of its lane and of its task's books.
    pub(super) fn close(&mut self, job: &mut Job, key: Key) -> Work {
        if self.work[key].call.is_some() {
            self.leave_lane(key);
        }
        let mut work = self.work.remove(key).expect("it was just there");
        job.open.retain(|open| *open != key);
        if let Some(hash) = work.call.as_mut().and_then(|call| call.leads.take()) {
            self.leaders.remove(&hash);
        }
        work
    }

    /// Closes a call, if the host has it.
    pub(super) fn land(&mut self, job: &mut Job, key: Key) -> Option<Landed> {
        let call = self.work[key].call.as_mut().filter(|call| matches!(call.state, CallState::Flying(_)))?;
        let CallState::Flying(flight) = core::mem::replace(&mut call.state, CallState::Loose) else {
            return None;
        };
        let Work { step, call, .. } = self.close(job, key);
        let call = call?;
        self.lanes[flight.lane].queue.ended(call.species);
        Some(Landed { step, call, flight })
    }

    /// Turns a reservation into what was really used.
    pub(super) fn settle(&mut self, job: &mut Job, landed: &Landed, bill: Bill) -> CallRecord {
        let Landed { step, call, flight } = landed;
        let (lane, usage) = (&mut self.lanes[flight.lane], bill.usage);
        let is_billed = bill.failure.is_none_or(FailureKind::is_billed) || usage != Usage::default();
        let assumed = |tokens: u64| if is_billed { tokens } else { 0 };
        let input_tokens = usage
            .input_tokens
            .unwrap_or_else(|| assumed(estimate_tokens(call.request.bytes())))
            .min(MOST_TOKENS);
        let output_tokens = usage.output_tokens.unwrap_or(assumed(bill.likely_output)).min(MOST_TOKENS);
        let cached_tokens = usage.cached_tokens.min(input_tokens);
        let written = usage.cache_write_tokens.min(input_tokens - cached_tokens);
        let stated_cost = bill.cost.filter(|cost| (0.0..=MOST_COST).contains(cost));
        let is_counted = usage.input_tokens.and(usage.output_tokens).is_some();
        let record = CallRecord {
            role: call.request.role.clone(),
            model: call.request.model.clone(),
            input_tokens,
            cached_tokens,
            cache_write_tokens: written,
            output_tokens,
            cost: stated_cost.unwrap_or_else(|| {
                lane.tariff.cost(input_tokens, cached_tokens, written, output_tokens).min(MOST_COST)
            }),
            estimated: is_billed && (!is_counted || (lane.tariff.is_borrowed && stated_cost.is_none())),
            start_ms: flight.permit.started - job.submitted,
            latency_ms: self.clock.steady - flight.permit.started,
            shadow: step.shadow,
            stand_in: !call.abandoned.is_empty(),
            shared: false,
            failure: bill.failure,
        };
        if input_tokens + u64::from(call.request.max_tokens) > flight.held.tokens {
            lane.hidden_tokens =
                input_tokens.saturating_sub(most_input(&call.request)).max(lane.hidden_tokens);
        }
        let was_made = is_billed || bill.failure == Some(FailureKind::Other);
        let used = if was_made { lane.tariff.charge(&record) } else { Amount::default() };
        self.release_hold(job, flight, used);
        self.trace.emit(Kind::CallEnd, || json!(record));
        record
    }

    /// Frees a reservation, and with it the task's calls that did not fit beside it.
    pub(super) fn release_hold(&mut self, job: &mut Job, flight: &Flight, used: Amount) {
        if self.member.is_some() {
            self.settle_slice(flight.hold, used);
        } else {
            self.commit(Record::Settled(flight.hold, used));
        }
        job.brief.task.account.iter().for_each(|account| self.account_settled(account));
        job.held -= flight.held;
        job.spent += used;
        for &key in &job.open {
            if let Some(call) =
                self.work[key].call.as_mut().filter(|call| matches!(call.state, CallState::Starved))
            {
                call.state = CallState::Loose;
                self.loose.push_back(key);
            }
        }
    }

    pub(super) fn replied(&mut self, job: &mut Job, key: Key, mut reply: Box<Reply>) {
        let Some(mut landed) = self.land(job, key) else { return };
        if reply.text.is_empty() && !landed.flight.streamed.is_empty() {
            reply.text = landed.flight.streamed.as_str().into();
        }
        if landed.call.request.stream {
            self.finish_stream(job, &landed.flight.streamed);
        }
        // Some servers report zeros where they have not counted.
        if reply.usage == Usage::new(0, 0) {
            reply.usage = Usage::default();
        }
        let likely_output =
            estimate_tokens(reply.bytes()).clamp(1, landed.call.request.max_tokens.max(1).into());
        let record = self.settle(
            job,
            &landed,
            Bill { usage: reply.usage, cost: reply.cost, likely_output, failure: None },
        );
        if self.lanes[landed.flight.lane].health.replied() {
            self.reconsider(landed.flight.lane);
        }
        let lane = &mut self.lanes[landed.flight.lane];
        if lane.gate.replied(self.clock.steady, landed.flight.permit, record.output_tokens) {
            self.trace.emit(
                Kind::FirewallBackpressure,
                || json!({"model": record.model, "cause": "load", "window": lane.gate.window()}),
            );
        }
        let fact = if reply.bytes() > limits::REPLY_BYTES || reply.tool_calls.len() > limits::TOOL_CALLS {
            self.release_followers(&mut landed.call, None);
            let (bytes, calls) = (limits::REPLY_BYTES, limits::TOOL_CALLS);
            Fact::Failed(error!(
                LimitExceeded,
                "the reply of {:?} passes the limit of {bytes} bytes or {calls} tool calls", record.model
            ))
        } else {
            self.release_followers(&mut landed.call, Some((&reply, &record)));
            Fact::Replied { reply, model: record.model.clone(), cost: record.cost }
        };
        self.deliver(job, landed.step, fact, Some(record));
    }

    /// Gives the calls that waited for this one its reply or, if it has none, lets them go their own way.
    pub(super) fn release_followers(&mut self, leader: &mut Call, reply: Option<(&Reply, &CallRecord)>) {
        for key in leader.followers.drain(..) {
            if let Some(follower) = self.work.get_mut(key).and_then(|work| work.call.as_mut()) {
                let served = reply.map(|(reply, record)| Box::new((Box::new(reply.clone()), record.clone())));
                follower.state = served.map_or(CallState::Loose, CallState::Served);
                self.loose.push_back(key);
            }
        }
    }

    /// Ends a call that another has paid for. Its swarm is still charged with the cost, or sharing would flatter it.
    pub(super) fn served(&mut self, job: &mut Job, key: Key) {
        let Work { step, call, .. } = self.close(job, key);
        let Some(Call { state: CallState::Served(served), abandoned, .. }) = call.map(|call| *call) else {
            return;
        };
        let (reply, record) = *served;
        let record =
            CallRecord { shared: true, shadow: step.shadow, stand_in: !abandoned.is_empty(), ..record };
        self.trace.emit(
            Kind::Ecology,
            || json!({"pattern": "commensalism", "model": record.model, "saved": record.cost}),
        );
        self.deliver(
            job,
            step,
            Fact::Replied { reply, model: record.model.clone(), cost: record.cost },
            Some(record),
        );
    }

    pub(super) fn streamed(&mut self, job: &mut Job, key: Key, text: Text) {
        let Some(Call { request, state: CallState::Flying(flight), .. }) = self.work[key].call.as_deref_mut()
        else {
            return;
        };
        if flight.streamed.len() + text.len() > limits::REPLY_BYTES {
            let error = error!(
                LimitExceeded,
                "the stream of {:?} passes the limit of {} bytes",
                request.model,
                limits::REPLY_BYTES
            );
            return self.fail(job, key, error);
        }
        if flight.streamed.is_empty() && !text.is_empty() {
            self.lanes[flight.lane].gate.accepted(flight.permit);
        }
        flight.streamed.push_str(&text);
        let text = if request.stream { job.voice_chunk(&flight.streamed, text) } else { return };
        if !text.is_empty() {
            job.has_streamed = true;
            self.outputs.push_back(Output::Chunk { task: job.id, text });
        }
    }

    pub(super) fn checked(&mut self, job: &mut Job, key: Key, result: Result<f64, String>) {
        if !matches!(self.work[key].step.purpose, Purpose::Check | Purpose::DraftCheck) {
            return;
        }
        let fact = match result {
            Ok(quality) if (0.0..=1.0).contains(&quality) => Fact::Checked(quality),
            Ok(quality) => Fact::Failed(error!(
                CheckFailed,
                "the check gave {quality}, which is not a number from 0 to 1"
            )),
            Err(cause) => Fact::Failed(error!(CheckFailed, "the check failed: {cause:.2000}")),
        };
        let step = self.close(job, key).step;
        self.deliver(job, step, fact, None);
    }

    pub(super) fn tool_ran(&mut self, job: &mut Job, key: Key, result: Result<Text, Text>) {
        if !matches!(self.work[key].step.purpose, Purpose::Tool | Purpose::Function) {
            return;
        }
        let is_error = result.is_err();
        let (Ok(content) | Err(content)) = result;
        let fact = if content.len() <= limits::REPLY_BYTES {
            Fact::ToolRan { content, is_error }
        } else {
            let content =
                alloc::format!("The result passes the limit of {} bytes.", limits::REPLY_BYTES).into();
            Fact::ToolRan { content, is_error: true }
        };
        let step = self.close(job, key).step;
        self.deliver(job, step, fact, None);
    }

    /// Gives up a piece of work wherever it is, and returns its step.
    pub(super) fn abort(&mut self, job: &mut Job, key: Key) -> Step {
        if self.work[key].is_with_host {
            self.outputs.push_back(Output::Abort(WorkId(key)));
        }
        let Some(mut landed) = self.land(job, key) else {
            let mut work = self.close(job, key);
            work.call.iter_mut().for_each(|call| self.release_followers(call, None));
            return work.step;
        };
        let lane = &mut self.lanes[landed.flight.lane];
        if lane.queue.waiting() > 0 {
            lane.gate.abandon(self.clock.steady);
        } else {
            lane.gate.release();
        }
        self.write_off(job, &mut landed, &Failure::new(FailureKind::Interrupted, ""), true);
        landed.step
    }

    pub(super) fn abort_all(&mut self, job: &mut Job) {
        while let Some(&key) = job.open.last() {
            self.abort(job, key);
        }
    }

    /// Settles an attempt that brought no reply. One that was left running (`is_unwatched`) may be billed in full.
    pub(super) fn write_off(
        &mut self,
        job: &mut Job,
        landed: &mut Landed,
        failure: &Failure,
        is_unwatched: bool,
    ) {
        let (request, streamed): (&Arc<Request>, _) = (&landed.call.request, &landed.flight.streamed);
        let limit = u64::from(request.max_tokens);
        let likely_output = if is_unwatched && streamed.is_empty() {
            limit
        } else {
            estimate_tokens(streamed.len()).min(limit)
        };
        if request.stream && job.has_streamed && !streamed.is_empty() {
            job.torn = Some((streamed.as_str().into(), request.model.clone()));
        }
        // Whatever a provider calls it, a failure after some output is a reply that broke off.
        let kind = if streamed.is_empty() || failure.kind.is_billed() {
            failure.kind
        } else {
            FailureKind::Interrupted
        };
        let record = self.settle(
            job,
            landed,
            Bill { usage: failure.usage, cost: None, likely_output, failure: Some(kind) },
        );
        job.log.push(record);
        self.release_followers(&mut landed.call, None);
    }
}
