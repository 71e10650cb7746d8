//! What the colony and each of its accounts have spent, in all processes.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::ops::RangeInclusive;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Amount;
use crate::{Id, Period, Text};

pub(crate) const DAY_MS: u64 = 86_400_000;
/// Enough for this month and those on either side, should the clock be set back or forward.
const DAYS_KEPT: usize = 128;

/// What one call in flight may yet cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub amount: Amount,
    /// It counts toward the day on which it was made, whenever it settles.
    pub made_at: u64,
    /// By then its process has settled it, or has died.
    pub lapses_at: u64,
    /// Who pays, beside the colony.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Text>,
}

/// The spending of the colony, or of one account.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Page {
    total: Amount,
    by_day: BTreeMap<u64, Amount>,
    held: Amount,
}

/// Wherever it takes an account, `None` is the colony as a whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    colony: Page,
    accounts: BTreeMap<Text, Box<Page>>,
    holds: BTreeMap<Id, Hold>,
}

impl Ledger {
    pub fn reserve(&mut self, id: Id, hold: Hold) {
        self.write(hold.account.as_ref(), |page| page.held += hold.amount);
        if let Some(earlier) = self.holds.insert(id, hold) {
            self.close(&earlier, earlier.amount);
        }
    }

    pub fn settle(&mut self, id: Id, used: Amount) {
        if let Some(hold) = self.holds.remove(&id) {
            self.close(&hold, used);
        }
    }

    fn close(&mut self, hold: &Hold, used: Amount) {
        self.write(hold.account.as_ref(), |page| page.held -= hold.amount);
        self.charge(hold.account.as_ref(), hold.made_at / DAY_MS, used);
    }

    pub fn charge(&mut self, account: Option<&Text>, day: u64, used: Amount) {
        self.write(account, |page| {
            page.total += used;
            *page.by_day.entry(day).or_default() += used;
            if page.by_day.len() > DAYS_KEPT
                && let Some(&farthest) = page.by_day.keys().max_by_key(|other| other.abs_diff(day))
            {
                page.by_day.remove(&farthest);
            }
        });
    }

    /// Whatever an account spends, the colony spends too.
    fn write(&mut self, account: Option<&Text>, change: impl Fn(&mut Page)) {
        change(&mut self.colony);
        if let Some(account) = account {
            change(self.accounts.entry(account.clone()).or_default());
        }
    }

    fn page(&self, account: Option<&str>) -> Option<&Page> {
        account.map_or(Some(&self.colony), |account| self.accounts.get(account).map(Box::as_ref))
    }

    /// The accounts that have ever made a call.
    pub fn accounts(&self) -> impl Iterator<Item = &Text> {
        self.accounts.keys()
    }

    pub fn has_room_for(&self, account: &str) -> bool {
        self.accounts.len() < crate::limits::ACCOUNTS || self.accounts.contains_key(account)
    }

    /// The holds of processes that died. Nobody knows what their calls cost, so they are charged in full.
    pub fn lapsed(&self, now: u64) -> impl Iterator<Item = (Id, Amount)> {
        let lapsed = self.holds.iter().filter(move |(_, hold)| hold.lapses_at < now);
        lapsed.map(|(id, hold)| (*id, hold.amount))
    }

    /// What is reserved and not yet settled.
    pub fn held(&self, account: Option<&str>) -> Amount {
        self.page(account).map(|page| page.held).unwrap_or_default()
    }

    /// What was settled in the period that holds `now`.
    pub fn spent(&self, account: Option<&str>, per: Period, now: u64) -> Amount {
        let Some(page) = self.page(account) else { return Amount::default() };
        if per == Period::Total {
            return page.total;
        }
        page.by_day.range(days_of(per, now)).fold(Amount::default(), |sum, (_, amount)| sum + *amount)
    }
}

/// The days of the period that holds `now`.
pub(crate) fn days_of(per: Period, now: u64) -> RangeInclusive<u64> {
    let day = now / DAY_MS;
    let date = || i32::try_from(day).ok().and_then(NaiveDate::from_epoch_days);
    match per {
        Period::Day => day..=day,
        Period::Month if let Some(date) = date() => {
            let first = day - u64::from(date.day0());
            first..=first + u64::from(date.num_days_in_month()) - 1
        }
        // A clock that is out of the calendar's range is broken: count everything against the budget.
        Period::Month | Period::Total => 0..=u64::MAX,
    }
}
