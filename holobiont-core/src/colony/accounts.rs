//! Whose budget a call is held against, and the calls that wait for room in an account's.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Colony;
use super::job::Job;
use super::work::CallState;
use crate::budget::{Amount, Caps};
use crate::error::{Result, ensure, error};
use crate::firewall::Key;
use crate::{Error, Text, limits};

/// How long calls wait for other processes' holds while the journal shows no sign of life: three heartbeats.
const OUTBID_PATIENCE_MS: u64 = 15_000;

/// Whether a call fits a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    Now,
    /// Only if calls in flight use less than they reserved.
    Perhaps,
    Never,
}

pub(super) fn fit(caps: Caps, spent: Amount, held: Amount, next: Amount) -> Fit {
    match (caps.allow(spent + held + next), caps.allow(spent + next)) {
        (true, _) => Fit::Now,
        (false, true) => Fit::Perhaps,
        (false, false) => Fit::Never,
    }
}

/// This process's calls for one account. Those that wait do so out of their lanes, and hold up no other account.
#[derive(Debug, Default)]
struct Desk {
    in_flight: u32,
    /// By their tasks' serial numbers.
    parked: BTreeSet<(u64, Key)>,
    /// Since when they have waited for other processes.
    outbid_since: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Desks {
    by_account: BTreeMap<Text, Box<Desk>>,
    /// When parked calls next try again, in case another process has made room.
    pub retry_at: Option<u64>,
}

impl Desks {
    pub fn heard_from_others(&mut self) {
        self.by_account.values_mut().for_each(|desk| desk.outbid_since = None);
    }
}

pub(super) fn owner(account: Option<&str>) -> String {
    account.map_or("the colony's budget".into(), |account| format!("the budget of account {account:?}"))
}

impl Colony {
    pub(super) fn check_account(&self, account: &str) -> Result<()> {
        // The other accounts are not named, since the message may reach this one's user.
        let is_listed = self.config.budget_of(Some(account)).is_some();
        ensure!(is_listed, UnknownName, "`account`: {account:.64?} is not one of `accounts`");
        let has_room = self.shared.ledger.has_room_for(account);
        ensure!(has_room, LimitExceeded, "`account`: the limit is {} accounts", limits::ACCOUNTS);
        Ok(())
    }

    /// The caps of an account or, for `None`, of the colony; and what counts against them.
    pub(super) fn caps_of(&self, account: Option<&str>) -> (Caps, Amount) {
        let budget = self.config.budget_of(account).copied().unwrap_or_default();
        let caps = budget.caps();
        let spent = if caps.are_none() {
            Amount::default()
        } else {
            self.shared.ledger.spent(account, budget.per, self.clock.wall)
        };
        (caps, spent)
    }

    pub(super) fn fit_budget(&mut self, account: Option<&Text>, next: Amount) -> Fit {
        let name = account.map(|account| &**account);
        let (caps, spent) = self.caps_of(name);
        match fit(caps, spent, self.shared.ledger.held(name), next) {
            Fit::Now if self.member.is_some() => self.fit_slice(account, next),
            fit => fit,
        }
    }

    pub(super) fn exhausted(&self, account: Option<&str>, next: Amount) -> Error {
        let (caps, spent) = self.caps_of(account);
        if caps.allow(spent + next) {
            return self.slice_exhausted(account);
        }
        error!(BudgetExhausted, "{} is used up: {}", owner(account), caps.explain(spent, next))
    }

    /// The refusal of a call that has waited for other processes `since` then, once that is too long.
    pub(super) fn outbid(&self, account: Option<&str>, next: Amount, since: u64) -> Option<Error> {
        (self.clock.steady - since >= OUTBID_PATIENCE_MS).then(|| {
            let (caps, spent) = self.caps_of(account);
            let why = caps.explain(spent + self.shared.ledger.held(account), next);
            error!(BudgetExhausted, "{} is used up or held by other processes: {why}", owner(account))
        })
    }

    /// Sets aside a call that may yet fit its account's budget, unless the account has waited too long.
    pub(super) fn park(&mut self, job: &Job, key: Key, next: Amount) -> Result<()> {
        let account = job.brief.task.account.as_ref().expect("only an account's calls are parked");
        let now = self.clock.steady;
        let desk = self.desks.by_account.entry(account.clone()).or_default();
        if desk.in_flight == 0 {
            let since = *desk.outbid_since.get_or_insert(now);
            self.outbid(Some(account), next, since).map_or(Ok(()), Err)?;
        }
        self.desks.by_account.entry(account.clone()).or_default().parked.insert((job.id.serial, key));
        self.desks.retry_at.get_or_insert(now + super::clock::OUTBID_RETRY_MS);
        self.leave_lane(key).state = CallState::Parked;
        Ok(())
    }

    pub(super) fn account_launched(&mut self, account: &Text) {
        let desk = self.desks.by_account.entry(account.clone()).or_default();
        (desk.in_flight, desk.outbid_since) = (desk.in_flight + 1, None);
        self.unpark(account);
    }

    pub(super) fn account_settled(&mut self, account: &Text) {
        if let Some(desk) = self.desks.by_account.get_mut(account) {
            desk.in_flight -= 1;
        }
        self.unpark(account);
    }

    /// Lets the account's oldest parked call try again. If it starts or is refused, the next follows.
    pub(super) fn unpark(&mut self, account: &Text) {
        let Some(desk) = self.desks.by_account.get_mut(account) else { return };
        while let Some((_, key)) = desk.parked.pop_first() {
            let call = self.work.get_mut(key).and_then(|work| work.call.as_mut());
            if let Some(call) = call.filter(|call| matches!(call.state, CallState::Parked)) {
                call.state = CallState::Loose;
                return self.loose.push_back(key);
            }
        }
        if desk.in_flight == 0 {
            self.desks.by_account.remove(account);
        }
    }

    pub(super) fn retry_parked(&mut self) {
        self.desks.by_account.retain(|_, desk| desk.in_flight > 0 || !desk.parked.is_empty());
        let waiting = self.desks.by_account.iter().filter(|(_, desk)| !desk.parked.is_empty());
        let accounts: Vec<Text> = waiting.map(|(account, _)| account.clone()).collect();
        self.desks.retry_at =
            (!accounts.is_empty()).then_some(self.clock.steady + super::clock::OUTBID_RETRY_MS);
        accounts.iter().for_each(|account| self.unpark(account));
    }
}
