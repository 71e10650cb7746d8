//! A call's way out: into its model's lane, past the gate and the budgets, to the host.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::accounts::{Fit, fit};
use super::job::Job;
use super::shared::Record;
use super::timers::Timer;
use super::work::{Call, CallState, Flight, Work};
use super::{Colony, Output, WorkId};
use crate::budget::{Amount, Hold};
use crate::error::error;
use crate::firewall::{Key, Place};
use crate::step::{Length, Purpose, Recourse, Step, Terms};
use crate::trace::{Kind, json};
use crate::{Model, Request, Task, Text};

/// What a deterministic model is sampled at when a stage needs independent draws from it.
const SAMPLING_TEMPERATURE: f64 = 0.7;
/// How long after its time-out a hold is taken to be that of a dead process.
const HOLD_GRACE_MS: u64 = 60_000;
/// Keeps the sum of a time-out and any time within range.
const LONGEST_TIMEOUT_MS: u64 = 1 << 40;

/// Sets what depends on the model that takes the request.
pub(super) fn tailor(request: &mut Request, terms: Terms, task: &Task, model: &Model, seed: u32) {
    request.max_tokens = match terms.length {
        Length::Exactly(limit) => limit,
        Length::AtLeast(limit) => limit.max(model.max_tokens),
    };
    let asked =
        task.temperature.filter(|_| !matches!(&*request.role, "judge" | "teacher")).or(model.temperature);
    request.temperature =
        if terms.resample && asked == Some(0.0) { Some(SAMPLING_TEMPERATURE) } else { asked };
    request.seed = if request.temperature == Some(0.0) { 0 } else { seed };
}

impl Colony {
    pub(super) fn order_call(&mut self, job: &mut Job, step: Step, mut request: Arc<Request>, terms: Terms) {
        if let Ok(model) = self.config.model(&request.model) {
            let drawn = self.rng.bits();
            let bits = job.brief.task.key.as_ref().map_or(drawn, |key| step.seed(self.config.seed, key));
            // Some servers take only 31 bits.
            let seed = (bits >> 33) as u32;
            tailor(Arc::make_mut(&mut request), terms, &job.brief.task, &self.config.models[model], seed);
        }
        // The teacher is asked before there is a species, and waits with the single calls.
        let species = job.attempts.last().map_or(0, |attempt| attempt.species);
        if step.purpose == Purpose::Draft && (step.index, step.round) == (0, 0) {
            self.trace.emit(Kind::SpeciesOrchestrate, || {
                json!({"species": self.roster.genomes[species].name, "role": request.role, "model": request.model, "shadow": step.shadow})
            });
        }
        let call = Box::new(Call {
            request,
            terms: if step.shadow { Terms { recourse: Recourse::Drop, ..terms } } else { terms },
            species,
            state: CallState::Loose,
            failures: 0,
            abandoned: Vec::new(),
            leads: None,
            followers: Vec::new(),
        });
        self.open_call(job, step, call);
    }

    pub(super) fn open_call(&mut self, job: &mut Job, step: Step, call: Box<Call>) {
        let key = self.work.insert(Work { job: job.key, step, is_with_host: false, call: Some(call) });
        job.open.push(key);
        self.loose.push_back(key);
    }

    pub(super) fn call(&mut self, key: Key) -> &mut Call {
        self.work[key].call.as_mut().expect("only calls take lanes")
    }

    /// Puts a loose call in its model's lane, unless it has a better place to go.
    pub(super) fn place(&mut self, job: &mut Job, key: Key) {
        if matches!(self.call(key).state, CallState::Served(_)) {
            return self.served(job, key);
        }
        let lane = match self.config.model(&self.work[key].request().model) {
            Ok(model) => self.lane_of[model],
            Err(error) => return self.give_up(job, key, error),
        };
        let (now, Self { lanes, .. }) = (self.clock.steady, &*self);
        if let Some(error) = lanes[lane].health.down(now) {
            return self.give_up(job, key, error.clone());
        }
        let opens_too_late = job.deadline.is_some_and(|deadline| deadline <= lanes[lane].gate.opens_at());
        if (opens_too_late || lanes[lane].is_avoided(now)) && self.evade(job, key) {
            return;
        }
        if !self.follow(key, job.brief.task.account.as_ref()) {
            let (step, is_failing) = (self.work[key].step, self.lanes[lane].health.bad_rounds() > 0);
            let call = self.call(key);
            let failures = if is_failing { call.failures } else { 0 };
            let (place, species) = (Place { failures, task: job.id.serial, step, call: key }, call.species);
            call.state = CallState::Waiting { lane, place };
            self.lanes[lane].queue.push(species, place);
        }
    }

    /// Has every call that waits for a model look for its place again.
    pub(super) fn reconsider(&mut self, lane: usize) {
        for key in self.lanes[lane].queue.drain().collect::<Vec<_>>() {
            self.call(key).state = CallState::Loose;
            self.loose.push_back(key);
        }
    }

    /// Commensalism: joins an identical deterministic call, or else lets later ones join this.
    /// Accounts share no calls: one would pay for the other, and could tell what it asks.
    fn follow(&mut self, key: Key, account: Option<&Text>) -> bool {
        let request = self.work[key].request();
        let may_share =
            self.config.mechanisms.commensalism && request.temperature == Some(0.0) && !request.stream;
        if !may_share || self.work[key].call.as_ref().is_some_and(|call| call.leads.is_some()) {
            return false;
        }
        let mut hasher = crate::crc::hasher();
        let turns = request.messages.iter().map(|message| &message.content);
        [&request.model, &request.system]
            .into_iter()
            .chain(turns)
            .for_each(|text| hasher.update(text.as_bytes()));
        let hash = (account.cloned(), hasher.finalize());
        let leader = *self.leaders.entry(hash.clone()).or_insert(key);
        if leader == key {
            self.call(key).leads = Some(hash);
            return false;
        }
        let is_identical = self.work[leader].request() == request;
        if is_identical {
            self.call(leader).followers.push(key);
            self.call(key).state = CallState::Following;
        }
        is_identical
    }

    /// Deals with one call at the head of a lane, and tells whether there was one that could be dealt with.
    pub(super) fn dispatch(&mut self) -> bool {
        let (mechanisms, now) = (self.config.mechanisms, self.clock.steady);
        let outbid_since = self.outbid_since.take();
        for lane in 0..self.lanes.len() {
            let (gate, queue) = (&self.lanes[lane].gate, &self.lanes[lane].queue);
            if queue.waiting() == 0 || gate.next_opening(mechanisms.backpressure).is_none_or(|at| at > now) {
                continue;
            }
            let next = queue.next(mechanisms.bulkheads).expect("a call is waiting");
            let mut is_dealt_with = false;
            self.for_work(next.call, |colony, job| {
                is_dealt_with = colony.try_to_start(job, next.call, lane, outbid_since)
            });
            if is_dealt_with {
                if let Some(species) = next.held_back {
                    let (species, model) = (&self.roster.genomes[species].name, &self.lanes[lane].model.name);
                    self.trace.emit(
                        Kind::Ecology,
                        || json!({"pattern": "amensalism", "species": species, "model": model}),
                    );
                }
                return true;
            }
        }
        false
    }

    fn try_to_start(&mut self, job: &mut Job, key: Key, lane: usize, outbid_since: Option<u64>) -> bool {
        let most = self.lanes[lane].most(self.work[key].request());
        let account = job.brief.task.account.clone();
        let of_task = fit(job.brief.caps, job.spent, job.held, most);
        let of_account = account.as_ref().map_or(Fit::Now, |account| self.fit_budget(Some(account), most));
        let refusal = match (of_task, of_account, self.fit_budget(None, most)) {
            (Fit::Never, ..) => error!(
                TaskCapReached,
                "the task reached its cap: {}",
                job.brief.caps.explain(job.spent, most)
            ),
            (_, Fit::Never, _) => self.exhausted(account.as_deref(), most),
            (.., Fit::Never) => self.exhausted(None, most),
            (Fit::Perhaps, ..) => {
                self.leave_lane(key).state = CallState::Starved;
                return true;
            }
            (_, Fit::Perhaps, _) => match self.park(job, key, most) {
                Ok(()) => return true,
                Err(refusal) => refusal,
            },
            (.., Fit::Now) => {
                self.launch(job, key, lane, most);
                return true;
            }
            (.., Fit::Perhaps) => {
                if self.lanes.iter().any(|lane| lane.gate.in_flight() > 0) {
                    // A new slice may come before any of them ends.
                    self.outbid_since = self.member.as_ref().map(|_| self.clock.steady);
                    return false;
                }
                let since = *self.outbid_since.insert(outbid_since.unwrap_or(self.clock.steady));
                let Some(refusal) = self.outbid(None, most, since) else { return false };
                refusal
            }
        };
        self.fail(job, key, refusal);
        account.iter().for_each(|account| self.unpark(account));
        true
    }

    pub(super) fn leave_lane(&mut self, key: Key) -> &mut Call {
        let call = self.work[key].call.as_mut().expect("only calls take lanes");
        if let CallState::Waiting { lane, place } = call.state {
            self.lanes[lane].queue.remove(call.species, place);
            call.state = CallState::Loose;
        }
        call
    }

    fn launch(&mut self, job: &mut Job, key: Key, lane: usize, held: Amount) {
        let (now, timeout) = (self.clock.steady, self.lanes[lane].model.timeout_ms.min(LONGEST_TIMEOUT_MS));
        self.last_hold.serial += 1;
        let (hold, made_at) = (self.last_hold, self.clock.wall);
        let (account, lapses_at) = (job.brief.task.account.clone(), made_at + timeout + HOLD_GRACE_MS);
        account.iter().for_each(|account| self.account_launched(account));
        let reservation = Hold { amount: held, made_at, lapses_at, account };
        if self.member.is_some() {
            self.reserve_slice(hold, reservation);
        } else {
            self.commit(Record::Reserved(hold, reservation));
        }
        job.held += held;
        let permit = self.lanes[lane].gate.start(now);
        let call = self.leave_lane(key);
        call.state = CallState::Flying(Flight { lane, permit, hold, held, streamed: String::new() });
        let (request, species) = (call.request.clone(), call.species);
        self.lanes[lane].queue.started(species);
        self.work[key].is_with_host = true;
        self.timers.set(now + timeout, Timer::Expiry(key));
        job.has_streamed &= !request.stream;
        self.outputs.push_back(Output::Call { id: WorkId(key), task: job.id, request });
    }
}
