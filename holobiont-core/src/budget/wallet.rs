//! The slices of budget that one replica of a fleet holds. A call is reserved from them without asking anyone.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::books::{Books, Entry, Grant, Purse, Wish};
use super::ledger::DAY_MS;
use super::{Amount, Caps, Hold, Ledger};
use crate::Id;

/// A replica keeps what it spent in this span and the one before, to last through an outage.
const SPAN_MS: u64 = 30_000;
/// And at least this many calls, for a burst that comes without warning.
const CALLS_AHEAD: u64 = 32;
/// A slice that nothing has touched for so long can spare what is over its share.
const IDLE_MS: u64 = 1_000;
/// And after so long all of it, unless it is one that the replica always holds.
const UNUSED_MS: u64 = 600_000;
/// The rest between two wishes for one purse, if the first brought nothing.
const REFUSED_MS: u64 = 250;

#[derive(Debug, Default)]
struct Slice {
    caps: Caps,
    free: Amount,
    held: Amount,
    /// The dearest call that it has been asked for.
    call: Amount,
    /// In the span that began at `span_began`, and in the one before.
    spent: [Amount; 2],
    span_began: u64,
    touched: u64,
    /// A call that does not fit, and when it last tried.
    need: Option<(Amount, u64)>,
    /// Since when no call has fitted.
    short_since: Option<u64>,
    refused: Option<u64>,
    is_standing: bool,
    drawn: Amount,
}

/// Why a call does not fit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shortage {
    pub lasted_ms: u64,
    /// Whether this replica's own calls may yet leave enough.
    pub has_calls_in_flight: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Wallet {
    slices: BTreeMap<Purse, Slice>,
    holds: BTreeMap<Id, (Hold, Vec<(Purse, Amount)>)>,
}

impl Wallet {
    fn slice(&mut self, purse: Purse, caps: Caps, call: Amount, now: u64) -> &mut Slice {
        let slice = self.slices.entry(purse).or_insert_with(|| Slice { touched: now, ..Slice::default() });
        (slice.caps, slice.call) = (caps, slice.call.most(caps.mask(call)));
        slice
    }

    /// Keeps a slice of `purse` ready while its period lasts, for calls that reserve about `call`.
    pub fn keep_ready(&mut self, purse: Purse, caps: Caps, call: Amount, now: u64) {
        self.slice(purse, caps, call, now).is_standing = true;
    }

    /// Whether `next` fits. If not, more is asked for.
    pub fn fit(&mut self, purse: Purse, caps: Caps, next: Amount, now: u64) -> Result<(), Shortage> {
        let (slice, next) = (self.slice(purse, caps, next, now), caps.mask(next));
        if slice.free.covers(next) {
            (slice.need, slice.short_since) = (None, None);
            return Ok(());
        }
        slice.need = Some((next, now));
        let since = *slice.short_since.get_or_insert(now);
        Err(Shortage { lasted_ms: now.saturating_sub(since), has_calls_in_flight: !slice.held.is_zero() })
    }

    /// Takes a call that fits from each of `purses`.
    pub fn reserve(&mut self, id: Id, hold: Hold, purses: impl Iterator<Item = Purse>) {
        let take = |purse: Purse| {
            let slice = self.slices.get_mut(&purse)?;
            let amount = slice.caps.mask(hold.amount);
            (slice.free, slice.held, slice.touched) =
                (slice.free - amount, slice.held + amount, hold.made_at);
            Some((purse, amount))
        };
        let taken = purses.filter_map(take).collect();
        self.holds.insert(id, (hold, taken));
    }

    pub fn settle(&mut self, id: Id, used: Amount) -> Vec<Entry> {
        let Some((hold, taken)) = self.holds.remove(&id) else { return Vec::new() };
        let mut entries = alloc::vec![Entry::Spent(hold.account, hold.made_at / DAY_MS, used)];
        for (purse, amount) in taken {
            let slice = self.slices.entry(purse.clone()).or_default();
            let paid = slice.caps.mask(used).least(slice.free + amount);
            (slice.free, slice.held) = (slice.free + amount - paid, slice.held - amount);
            slice.spent[0] += paid;
            entries.push(Entry::Released(purse, paid));
        }
        entries
    }

    pub fn receive(&mut self, grant: Grant, now: u64) -> Entry {
        let slice = self.slices.entry(grant.purse.clone()).or_default();
        (slice.free, slice.drawn) = (slice.free + grant.amount, slice.drawn.most(grant.drawn));
        if grant.amount.is_zero() {
            slice.refused = Some(now);
        } else {
            (slice.touched, slice.short_since) = (now, None);
        }
        Entry::Drawn(grant.purse, grant.drawn)
    }

    /// What it knows to have been lent, for a queen who may not.
    pub fn testify(&self) -> impl Iterator<Item = Entry> {
        self.slices.iter().map(|(purse, slice)| Entry::Drawn(purse.clone(), slice.drawn))
    }

    pub fn is_short(&self) -> bool {
        self.slices.values().any(|slice| slice.need.is_some() && slice.refused.is_none())
    }

    /// Gives back what it can spare, and lists what it lacks. Call `keep_ready` again before the next review.
    pub fn review(
        &mut self,
        books: &Books,
        ledger: &Ledger,
        replicas: u64,
        now: u64,
    ) -> (Vec<Entry>, Vec<Wish>) {
        let (mut spared, mut wishes) = (Vec::new(), Vec::new());
        self.slices.retain(|purse, slice| {
            slice.age(now);
            let idle_ms = now.abs_diff(slice.touched);
            let is_wanted = core::mem::take(&mut slice.is_standing)
                || (purse.holds(now) && (idle_ms < UNUSED_MS || slice.need.is_some()));
            let wants = if is_wanted { slice.target() } else { Amount::default() };
            let fair = wants.least(books.share(purse, slice.caps, ledger, slice.free, replicas));
            let needs = slice.need.map(|(call, _)| call).unwrap_or_default();
            // The margins on both sides keep a slice from going back and forth.
            if (idle_ms >= IDLE_MS || !is_wanted) && !fair.times(2).covers(slice.free) {
                let spare = slice.free - fair;
                slice.free -= spare;
                spared.push(Entry::Released(purse.clone(), spare));
            }
            if slice.refused.is_none() && !slice.free.covers(needs.most(fair.divided(2))) {
                wishes.push(Wish { purse: purse.clone(), caps: slice.caps, has: slice.free, wants, needs });
            }
            is_wanted || !slice.held.is_zero()
        });
        (spared, wishes)
    }

    /// Gives back all that no call holds.
    pub fn empty(&mut self) -> Vec<Entry> {
        let full = self.slices.iter_mut().filter(|(_, slice)| !slice.free.is_zero());
        full.map(|(purse, slice)| Entry::Released(purse.clone(), core::mem::take(&mut slice.free))).collect()
    }
}

impl Slice {
    fn age(&mut self, now: u64) {
        if now.abs_diff(self.span_began) >= SPAN_MS {
            (self.spent, self.span_began) = ([Amount::default(), self.spent[0]], now);
        }
        self.need.take_if(|(_, tried)| now.abs_diff(*tried) >= IDLE_MS);
        self.refused.take_if(|at| now.abs_diff(*at) >= REFUSED_MS);
    }

    /// With as much free as is in flight, the calls at once can double with each grant.
    fn target(&self) -> Amount {
        self.spent[0] + self.spent[1] + self.held.times(2) + self.call.times(CALLS_AHEAD)
    }
}
