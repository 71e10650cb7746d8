//! The calls, checks and tool runs that tasks wait for, and the lanes that calls take to their models.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::budget::{Amount, Tariff, most_input_tokens};
use crate::firewall::{Bulkheads, Gate, Health, Key, Permit, Place};
use crate::step::{Step, Terms};
use crate::{CallRecord, Id, Model, Reply, Request, Text};

#[derive(Debug)]
pub(super) struct Work {
    pub job: Key,
    pub step: Step,
    pub is_with_host: bool,
    /// `None` for a check or a tool.
    pub call: Option<Box<Call>>,
}

impl Work {
    pub fn request(&self) -> &Request {
        &self.call.as_ref().expect("only calls take lanes").request
    }
}

#[derive(Debug)]
pub(super) struct Call {
    pub request: Arc<Request>,
    pub terms: Terms,
    pub species: usize,
    pub state: CallState,
    /// Failed attempts on the present model.
    pub failures: u8,
    /// Models that it has given up on.
    pub abandoned: Vec<Text>,
    /// Set while identical calls may join it, to the account and hash by which they find it.
    pub leads: Option<(Option<Text>, u32)>,
    pub followers: Vec<Key>,
}

#[derive(Debug)]
pub(super) enum CallState {
    /// On its way to a lane.
    Loose,
    Waiting {
        lane: usize,
        place: Place,
    },
    /// It fits its task's caps only if the task's other calls use less than they reserved.
    Starved,
    /// It waits for room in its account's budget.
    Parked,
    /// It waits for an identical call.
    Following,
    /// That call has been answered.
    Served(Box<(Box<Reply>, CallRecord)>),
    Flying(Flight),
}

#[derive(Debug)]
pub(super) struct Flight {
    pub lane: usize,
    pub permit: Permit,
    pub hold: Id,
    pub held: Amount,
    pub streamed: String,
}

/// All that this process knows of the way to one model.
#[derive(Debug)]
pub(super) struct Lane {
    pub model: Model,
    pub tariff: Tariff,
    /// False once the model has been removed; its calls in flight still end here.
    pub is_listed: bool,
    pub gate: Gate,
    pub health: Health,
    pub queue: Bulkheads,
    /// Input that the provider has been seen to add of its own, beyond the usual.
    pub hidden_tokens: u64,
}

impl Lane {
    pub fn new(model: Model, tariff: Tariff) -> Self {
        let gate = Gate::new(model.concurrency);
        Self {
            model,
            tariff,
            is_listed: true,
            gate,
            health: Health::default(),
            queue: Bulkheads::default(),
            hidden_tokens: 0,
        }
    }

    pub fn is_avoided(&self, now: u64) -> bool {
        self.health.is_avoided(now, self.gate.in_flight() > 0)
    }

    /// The most that `request` can use.
    pub fn most(&self, request: &Request) -> Amount {
        self.tariff.most(most_input(request) + self.hidden_tokens, request.max_tokens)
    }
}

pub(super) fn most_input(request: &Request) -> u64 {
    most_input_tokens(
        request.bytes(),
        request.messages.len(),
        !request.tools.is_empty() || request.output.is_some(),
    ) + request.extras.as_ref().map_or(0, |extras| extras.most_tokens(&request.messages))
}
