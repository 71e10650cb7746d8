//! A replica's calls are reserved from the slices of budget that it holds.

use alloc::vec::Vec;

use crate::budget::{Amount, Caps, Hold, Purse, Wish};
use crate::colony::Colony;
use crate::colony::accounts::{Fit, owner};
use crate::colony::shared::Record;
use crate::config::ANY_ACCOUNT;
use crate::error::error;
use crate::{Error, Id, Task, Text};

/// How long calls wait for a slice. It outlasts a succession.
const PATIENCE_MS: u64 = 10_000;
/// The next day's or month's slice is fetched this long before it is needed.
const AHEAD_MS: u64 = 60_000;
/// A replica holds a slice ready for each listed account, if there are no more than this.
const STANDING_ACCOUNTS: usize = 256;

impl Colony {
    /// The purse of a budget that has a cap.
    fn purse(&self, account: Option<&Text>, now: u64) -> Option<(Purse, Caps)> {
        let budget = self.config.budget_of(account.map(|account| &**account))?;
        (!budget.caps().are_none()).then(|| (Purse::new(account, budget.per, now), budget.caps()))
    }

    /// Whether a call that the budget has room for, as far as this replica knows, fits its slice.
    pub(in crate::colony) fn fit_slice(&mut self, account: Option<&Text>, next: Amount) -> Fit {
        let now = self.clock.wall;
        let Some((purse, caps)) = self.purse(account, now) else { return Fit::Now };
        let member = self.member();
        match member.wallet.fit(purse, caps, next, now) {
            Ok(()) => Fit::Now,
            Err(shortage) if shortage.has_calls_in_flight => Fit::Perhaps,
            Err(shortage) if shortage.lasted_ms < PATIENCE_MS && !member.is_cut_off(now) => Fit::Perhaps,
            Err(_) => Fit::Never,
        }
    }

    pub(in crate::colony) fn slice_exhausted(&self, account: Option<&str>) -> Error {
        match self.member.as_ref().and_then(|member| member.status.trouble.as_ref()) {
            Some(trouble) => {
                error!(
                    BudgetExhausted,
                    "this replica's slice of {} is used up, and it can get no more: {trouble}",
                    owner(account)
                )
            }
            None => error!(BudgetExhausted, "{} is used up, or held by other replicas", owner(account)),
        }
    }

    pub(in crate::colony) fn reserve_slice(&mut self, id: Id, hold: Hold) {
        let of_account = hold.account.as_ref().and_then(|account| self.purse(Some(account), hold.made_at));
        let purses = self.purse(None, hold.made_at).into_iter().chain(of_account);
        self.member().wallet.reserve(id, hold, purses.map(|(purse, _)| purse));
    }

    pub(in crate::colony) fn settle_slice(&mut self, id: Id, used: Amount) {
        self.member()
            .wallet
            .settle(id, used)
            .into_iter()
            .for_each(|entry| self.commit(Record::Booked(entry)));
    }

    /// What all replicas hold of a budget.
    pub(in crate::colony) fn lent(&self, account: Option<&Text>) -> Amount {
        self.purse(account, self.clock.wall)
            .map(|(purse, _)| self.shared.books.lent(&purse))
            .unwrap_or_default()
    }

    /// Gives back what it can spare, and lists what it should have before the next call comes.
    pub(super) fn review_wallet(&mut self, now: u64) -> Vec<Wish> {
        let listed = self.config.accounts.keys().filter(|name| ***name != *ANY_ACCOUNT);
        let listed =
            listed.take(if self.config.accounts.len() <= STANDING_ACCOUNTS { usize::MAX } else { 0 });
        let accounts = core::iter::once(None).chain(listed.map(Some));
        let purses = accounts.flat_map(|account| [now, now + AHEAD_MS].map(|at| self.purse(account, at)));
        let purses: Vec<_> = purses.flatten().collect();
        let calls = (0..self.config.models.len()).map(self.most_for_one_call(&Task::default()));
        let call = calls.fold(Amount::default(), Amount::most);

        let Self { member: Some(member), shared, .. } = self else { return Vec::new() };
        purses.into_iter().for_each(|(purse, caps)| member.wallet.keep_ready(purse, caps, call, now));
        let (spared, wishes) =
            member.wallet.review(&shared.books, &shared.ledger, member.status.replicas, now);
        spared.into_iter().for_each(|entry| self.commit(Record::Booked(entry)));
        wishes
    }

    pub(super) fn empty_wallet(&mut self) {
        self.member().wallet.empty().into_iter().for_each(|entry| self.commit(Record::Booked(entry)));
    }
}
