//! A fleet's budgets, as the queen lends them out in slices.
//!
//! What is left of a cap is the cap, less what is spent, less what is lent and not yet accounted for. A slice
//! is never taken back from a replica that has gone silent, since nobody knows how much of it was spent.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::ledger::{DAY_MS, days_of};
use super::{Amount, Caps, Ledger};
use crate::{Period, Text};

/// The replicas together hold at most one part in this many of what is left, beyond their calls in flight.
const SHARES: u64 = 4;
/// By then no call of a past month is in flight.
const DAYS_KEPT: u64 = 64;

/// One budget in one period.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Purse {
    /// `None` for the colony's own.
    pub account: Option<Text>,
    per: Period,
    first_day: u64,
}

impl Purse {
    pub fn new(account: Option<&Text>, per: Period, now: u64) -> Self {
        Self { account: account.cloned(), per, first_day: *days_of(per, now).start() }
    }

    pub fn holds(&self, now: u64) -> bool {
        *days_of(self.per, now).start() == self.first_day
    }
}

/// A change to the books. Each counts once, except `Drawn`, which may be said any number of times.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// By an account, on a day.
    Spent(Option<Text>, u64, Amount),
    /// This much of a slice is accounted for: spent, or given back.
    Released(Purse, Amount),
    /// At least this much has ever been lent.
    Drawn(Purse, Amount),
}

/// One entry for each account, day and purse.
pub(crate) fn coalesce(entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
    let (mut spent, mut books) = (BTreeMap::<_, Amount>::new(), Books::default());
    for entry in entries {
        match entry {
            Entry::Spent(account, day, amount) => *spent.entry((account, day)).or_default() += amount,
            entry => books.enter(entry, &mut Ledger::default()),
        }
    }
    let loans = books.0.into_iter().flat_map(|(purse, Loans { drawn, released })| {
        let drawn = (!drawn.is_zero()).then(|| Entry::Drawn(purse.clone(), drawn));
        drawn.into_iter().chain((!released.is_zero()).then_some(Entry::Released(purse, released)))
    });
    spent.into_iter().map(|((account, day), amount)| Entry::Spent(account, day, amount)).chain(loans)
}

/// What a replica asks of one purse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wish {
    pub purse: Purse,
    pub caps: Caps,
    pub has: Amount,
    pub wants: Amount,
    /// A call that is waiting. It is served even beyond the replica's share.
    pub needs: Amount,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub purse: Purse,
    pub amount: Amount,
    /// All that has been lent, this included. Its holder repeats that to a queen who may have lost count.
    pub drawn: Amount,
}

/// Both only grow.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Loans {
    drawn: Amount,
    released: Amount,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Purse, Loans)>", into = "Vec<(Purse, Loans)>")]
pub(crate) struct Books(BTreeMap<Purse, Loans>);

impl From<Vec<(Purse, Loans)>> for Books {
    fn from(rows: Vec<(Purse, Loans)>) -> Self {
        Self(rows.into_iter().collect())
    }
}

impl From<Books> for Vec<(Purse, Loans)> {
    fn from(books: Books) -> Self {
        books.0.into_iter().collect()
    }
}

impl Books {
    pub fn enter(&mut self, entry: Entry, ledger: &mut Ledger) {
        match entry {
            Entry::Spent(account, day, amount) => ledger.charge(account.as_ref(), day, amount),
            Entry::Released(purse, amount) => self.0.entry(purse).or_default().released += amount,
            Entry::Drawn(purse, total) => {
                let loans = self.0.entry(purse).or_default();
                loans.drawn = loans.drawn.most(total);
            }
        }
    }

    /// What replicas hold.
    pub fn lent(&self, purse: &Purse) -> Amount {
        self.0.get(purse).map(|loans| loans.drawn - loans.released).unwrap_or_default()
    }

    fn left(&self, purse: &Purse, caps: Caps, ledger: &Ledger) -> Amount {
        let spent = ledger.spent(purse.account.as_deref(), purse.per, purse.first_day.saturating_mul(DAY_MS));
        caps.room(spent + self.lent(purse))
    }

    /// The most that one of so many `replicas`, which `has` this much, should keep at hand.
    pub fn share(&self, purse: &Purse, caps: Caps, ledger: &Ledger, has: Amount, replicas: u64) -> Amount {
        (self.left(purse, caps, ledger) + has).divided(SHARES * replicas.max(1))
    }

    pub fn lend(&mut self, wish: Wish, ledger: &Ledger, replicas: u64) -> Grant {
        let Wish { purse, caps, has, wants, needs } = wish;
        let left = self.left(&purse, caps, ledger);
        let ahead = wants.least(self.share(&purse, caps, ledger, has, replicas)) - has;
        let amount = if left.covers(needs - has) { ahead.most(needs - has) } else { ahead }.least(left);
        let loans = self.0.entry(purse.clone()).or_default();
        loans.drawn += amount;
        Grant { purse, amount, drawn: loans.drawn }
    }

    pub fn close_past_periods(&mut self, now: u64) {
        let is_past = |purse: &Purse| {
            purse.per != Period::Total && purse.first_day < (now / DAY_MS).saturating_sub(DAYS_KEPT)
        };
        self.0.retain(|purse, _| !is_past(purse));
    }
}
