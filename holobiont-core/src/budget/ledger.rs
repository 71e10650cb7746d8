//! The colony's account, shared by all its processes.

use alloc::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Amount;
use crate::{Id, Period};

const DAY_MS: u64 = 86_400_000;
/// Enough for this month and those on either side, should the clock be set back or forward.
const DAYS_KEPT: usize = 128;

/// What one call in flight may yet cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub amount: Amount,
    /// It counts toward the day on which it was made, whenever it settles.
    pub made_at: u64,
    /// By then its process has settled it, or has died.
    pub lapses_at: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    total: Amount,
    by_day: BTreeMap<u64, Amount>,
    holds: BTreeMap<Id, Hold>,
    held: Amount,
}

impl Ledger {
    pub fn reserve(&mut self, id: Id, hold: Hold) {
        self.held += hold.amount;
        if let Some(earlier) = self.holds.insert(id, hold) {
            self.close(earlier, earlier.amount);
        }
    }

    pub fn settle(&mut self, id: Id, used: Amount) {
        if let Some(hold) = self.holds.remove(&id) {
            self.close(hold, used);
        }
    }

    fn close(&mut self, hold: Hold, used: Amount) {
        let day = hold.made_at / DAY_MS;
        self.held -= hold.amount;
        self.total += used;
        *self.by_day.entry(day).or_default() += used;
        if self.by_day.len() > DAYS_KEPT
            && let Some(&farthest) = self.by_day.keys().max_by_key(|other| other.abs_diff(day))
        {
            self.by_day.remove(&farthest);
        }
    }

    /// The holds of processes that died. Nobody knows what their calls cost, so they are charged in full.
    pub fn lapsed(&self, now: u64) -> impl Iterator<Item = (Id, Amount)> {
        let lapsed = self.holds.iter().filter(move |(_, hold)| hold.lapses_at < now);
        lapsed.map(|(id, hold)| (*id, hold.amount))
    }

    /// What is reserved and not yet settled.
    pub fn held(&self) -> Amount {
        self.held
    }

    /// What was settled in the period that holds `now`.
    pub fn spent(&self, per: Period, now: u64) -> Amount {
        let today = now / DAY_MS;
        let days = match per {
            Period::Total => return self.total,
            Period::Day => today..=today,
            Period::Month => month_of(today),
        };
        self.by_day.range(days).fold(Amount::default(), |sum, (_, amount)| sum + *amount)
    }
}

fn month_of(day: u64) -> core::ops::RangeInclusive<u64> {
    // A clock that is out of the calendar's range is broken: count everything against the budget.
    let Some(date) = i32::try_from(day).ok().and_then(NaiveDate::from_epoch_days) else {
        return 0..=u64::MAX;
    };
    let first = day - u64::from(date.day0());
    first..=first + u64::from(date.num_days_in_month()) - 1
}
