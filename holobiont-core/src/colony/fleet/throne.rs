//! The queen's work: she folds the log into a state of her own, and lends out the budget.
//!
//! That state is apart from her replica's colony, which follows her editions like any other. So no task waits
//! for her, and losing the crown undoes nothing.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::parts::{Answer, Batch, Cursors, Part, Petition, open, seal};
use super::press::Press;
use super::{Crown, Decree, Docket, Edition, PARTS, Store, Succession};
use crate::budget::Entry;
use crate::colony::shared::{Account, Record, Shared};
use crate::competition::{Arm, Router};
use crate::pending::Pending;
use crate::trace::Trace;
use crate::{Config, Id, Result};

/// A queen who was not handed the crown lends nothing for this long, while replicas report what they hold.
const GRACE_MS: u64 = 1_000;
/// She goes to the store no more often than this, however often her replica does.
const COURT_MS: u64 = 20;
/// A replica that has missed three heartbeats is not counted.
const SILENT_MS: u64 = 15_000;
/// How long she remembers a replica that has left, and one that has only gone silent.
const LEFT_MS: u64 = 600_000;
const FORGOTTEN_MS: u64 = 86_400_000;
/// How many accounts may rate a task that she has not heard of. At most one of them is right.
const EARLY_RATINGS: usize = 8;

/// Feedback that came before its task.
pub(in crate::colony) type Early = Pending<Vec<(Account, f64)>>;
/// By replica.
pub(in crate::colony) type Roll = BTreeMap<u64, Standing>;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::colony) struct Standing {
    merit: f64,
    heard_at: u64,
    has_left: bool,
}

#[derive(Debug)]
pub(super) struct Throne {
    instance: u64,
    config: Config,
    shared: Shared,
    cursors: [Cursors; PARTS],
    press: Press,
    pub term: u64,
    beat: u64,
    /// False once she cannot be sure what the store has of her decrees.
    pub is_seated: bool,
    /// Whether the log holds entries that she has not read.
    pub is_behind: bool,
    /// She publishes nothing until she has read the log that she found.
    has_caught_up: bool,
    /// When her grace began, until it is over.
    grace: Option<u64>,
    /// Whether her books hold every loan.
    is_sure: bool,
    held_court_at: u64,
    /// The entries of the log that she has read, and their bytes.
    read: (u64, u64),
    /// For the next decree.
    edits: Vec<Vec<u8>>,
    loans: Vec<Record>,
    answers: Vec<(u64, Arc<[u8]>)>,
    /// The last answer to each replica and its serial, to give again should it be lost.
    given: BTreeMap<u64, (u64, Arc<[u8]>)>,
}

impl Throne {
    pub fn new<'a>(
        config: Config,
        arms: Vec<Arm>,
        instance: u64,
        editions: impl Iterator<Item = &'a Edition>,
    ) -> Result<Self> {
        let mut shared =
            Shared::new(Router::new(arms.clone(), config.routing.clone(), config.seed, instance)?);
        let (mut cursors, mut press) = (<[Cursors; PARTS]>::default(), Press::default());
        for edition in editions {
            let mut volume = Part::ALL[edition.part].read(&edition.bytes)?;
            volume.body.install(&mut shared, &config, &arms, instance)?;
            cursors[edition.part] = volume.cursors.into_owned();
            press.inherit(edition);
        }
        for (&replica, &merit) in &shared.merits {
            shared.roll.entry(replica).or_default().merit = merit;
        }
        Ok(Self {
            instance,
            config,
            shared,
            cursors,
            press,
            term: 0,
            beat: 0,
            is_seated: false,
            is_behind: true,
            has_caught_up: false,
            grace: None,
            is_sure: false,
            held_court_at: 0,
            read: (0, 0),
            edits: Vec::new(),
            loans: Vec::new(),
            answers: Vec::new(),
            given: BTreeMap::new(),
        })
    }

    /// That of her latest edition.
    pub fn version(&self) -> u64 {
        self.press.version
    }

    /// Starts again from the log's first entry, passing over what she has, and then publishes everything.
    pub fn seat(&mut self, now: u64, term: u64, crown: Crown) {
        self.is_sure &= self.term == term;
        self.grace = (!(self.is_sure || crown.is_handed_over && crown.beat == 0)).then_some(now);
        (self.term, self.beat, self.read) = (term, crown.beat, (0, 0));
        (self.is_seated, self.is_behind, self.has_caught_up) = (true, true, false);
        (self.edits, self.loans, self.answers) = Default::default();
        self.press.begin(term);
        // Their silence so far may have been the store's.
        for replica in self.shared.merits.keys() {
            self.shared.roll.entry(*replica).or_default().heard_at = now;
        }
    }

    /// Reads what has come and answers it. Tells whether she has given up the crown.
    pub fn hold_court(&mut self, now: u64, store: &mut impl Store, is_abdicating: bool) -> Result<bool> {
        if now.abs_diff(self.held_court_at) < COURT_MS && !self.is_behind && !is_abdicating {
            return Ok(false);
        }
        self.held_court_at = now;
        self.grace.take_if(|since| now.abs_diff(*since) >= GRACE_MS);
        self.sit(now, store, false)?;
        let is_last = is_abdicating && self.has_caught_up;
        let has_more_to_say = !self.answers.is_empty() || !self.edits.is_empty() || self.is_due(now);
        if self.is_seated && (is_last || has_more_to_say) {
            self.sit(now, store, is_last)?;
        }
        Ok(is_last && self.is_seated)
    }

    fn is_due(&self, now: u64) -> bool {
        self.has_caught_up && !self.press.due(now, self.shared.merits.len() as u64, self.read.1).is_empty()
    }

    fn sit(&mut self, now: u64, store: &mut impl Store, is_last: bool) -> Result<()> {
        let decree = self.decree(now, is_last);
        self.is_seated = false;
        let Some(docket) = store.rule(&decree)? else { return Ok(()) };
        (self.is_seated, self.beat) = (true, self.beat + 1);
        if decree.trim.is_some() {
            self.read = (0, 0);
        }
        if !is_last {
            self.hear(now, docket);
        }
        Ok(())
    }

    fn decree(&mut self, now: u64, is_last: bool) -> Decree {
        if is_last {
            self.press.hurry();
        }
        let replicas = self.shared.merits.len() as u64;
        let due = if self.has_caught_up { self.press.due(now, replicas, self.read.1) } else { Vec::new() };
        let is_checkpoint = due.contains(&Part::Archive);
        let gone = if is_checkpoint { self.tidy(now) } else { Vec::new() };
        let print = |&part: &Part| {
            self.press.publish(part, part.print(&self.shared, &self.cursors[part as usize]), now)
        };
        let editions = due.iter().map(print).collect();
        let (clears_edits, edits) = (due.contains(&Part::Library), core::mem::take(&mut self.edits));
        let loans = core::mem::take(&mut self.loans);
        let heir = self.shared.merits.iter().filter(|(replica, _)| **replica != self.instance);
        Decree {
            queen: self.instance,
            term: self.term,
            beat: self.beat,
            editions,
            clears_edits,
            edits: if clears_edits { Vec::new() } else { edits },
            entry: (!loans.is_empty())
                .then(|| seal(&Batch { from: self.instance, seq: 0, records: loans.into(), farewell: None })),
            answers: core::mem::take(&mut self.answers),
            gone,
            read: self.read.0,
            trim: is_checkpoint.then_some(self.read.1),
            succession: match is_last {
                true => heir
                    .max_by(|a, b| a.1.total_cmp(b.1))
                    .map_or(Succession::Anyone, |(heir, _)| Succession::Heir(*heir)),
                false => Succession::Stay(self.press.lease_ms()),
            },
        }
    }

    fn hear(&mut self, now: u64, docket: Docket) {
        for entry in docket.entries {
            self.read = (self.read.0 + 1, self.read.1 + entry.len() as u64);
            // One batch that cannot be read must not stop the fleet.
            if let Ok(batch) = open(&entry) {
                self.fold(now, batch);
            }
        }
        self.is_behind = docket.has_more;
        self.has_caught_up |= !docket.has_more || self.press.is_overdue(self.read.1);
        self.count_replicas(now);
        // Until she has read all that was there when her grace ended, a loan may be missing from the books.
        self.is_sure |= self.grace.is_none() && !docket.has_more;
        if self.is_sure {
            for (replica, petition) in docket.wishes {
                open(&petition).into_iter().for_each(|petition| self.lend(replica, petition));
            }
        }
    }

    /// Applies each record whose part does not hold this batch yet.
    fn fold(&mut self, now: u64, Batch { from, seq, records, farewell }: Batch<'_>) {
        let is_new = self.cursors.each_mut().map(|cursors| {
            let cursor = cursors.entry(from).or_default();
            seq == 0 || core::mem::replace(cursor, seq.max(*cursor)) < seq
        });
        if seq > 0 && is_new[Part::Archive as usize] {
            let standing = self.shared.roll.entry(from).or_default();
            (standing.heard_at, standing.has_left) = (now, farewell.is_some());
            farewell.into_iter().for_each(|answered| self.take_back(from, answered));
        }
        let mut edits = Vec::new();
        for record in records.into_owned() {
            let part = record.part();
            // A batch that was sent again may hold text that has since been forgotten.
            if record.erases() || !is_new[part as usize] && matches!(part, Part::Network | Part::Library) {
                self.press.erase();
            }
            if is_new[part as usize] && !record.is_moot(&self.shared) {
                self.press.touch(part);
                edits.extend(record.is_edit().then(|| record.clone()));
                self.apply(record, is_new[Part::Trails as usize]);
            }
        }
        if !edits.is_empty() && self.has_caught_up {
            self.edits.push(seal(&Batch { from, seq, records: Cow::Owned(edits), farewell: None }));
        }
    }

    fn apply(&mut self, record: Record, teaches: bool) {
        let task = match record {
            Record::Rated(id, from, quality) => return self.rate(id, from, quality, teaches),
            Record::Answered(id, _) | Record::Ended(id, ..) | Record::Feedback(id, _) => Some(id),
            _ => None,
        };
        if matches!(record, Record::Feedback(id, _) if self.shared.library.awaits(id)) {
            self.press.touch(Part::Library);
        }
        let trace = &mut Trace::default();
        self.shared.apply(record, &self.config, trace);
        let Some(id) = task else { return };
        if teaches && !self.shared.engrams.unconsolidated.is_empty() {
            let lessons = self.shared.engrams.unconsolidated.iter().map(|episode| &episode.lesson);
            let gained: f64 =
                lessons.filter_map(|lesson| Some(lesson.quality? - lesson.replaces.unwrap_or(0.0))).sum();
            if let Some(standing) = self.shared.roll.get_mut(&id.instance) {
                standing.merit += gained;
            }
            self.shared.consolidate(&self.config, true, trace);
            self.press.touch(Part::Trails);
        }
        self.shared.engrams.unconsolidated.clear();
        let early = self.shared.early.get_mut(id).map(core::mem::take);
        early.into_iter().flatten().for_each(|(from, quality)| self.rate(id, from, quality, teaches));
    }

    /// Feedback that was given at another replica than the task's. It may have overtaken the task.
    fn rate(&mut self, id: Id, from: Account, quality: f64, teaches: bool) {
        if self.shared.pending.get(id).is_err() {
            let mut ratings = self.shared.early.get_mut(id).map(core::mem::take).unwrap_or_default();
            if ratings.len() < EARLY_RATINGS && ratings.iter().all(|(earlier, _)| *earlier != from) {
                ratings.push((from, quality));
            }
            self.shared.early.insert(id, ratings, self.config.routing.max_pending);
        } else if self.shared.takes_feedback(id, from.as_deref()) == Ok(true) {
            self.apply(Record::Feedback(id, quality), teaches);
        }
    }

    fn lend(&mut self, replica: u64, Petition { serial, wishes }: Petition) {
        if self.given.get(&replica).is_none_or(|(given, _)| *given < serial) {
            let has_left = self.shared.roll.get(&replica).is_some_and(|standing| standing.has_left);
            let Shared { books, ledger, merits, .. } = &mut self.shared;
            let wishes = wishes.into_iter().filter(|_| !has_left);
            let grants: Vec<_> = wishes.map(|wish| books.lend(wish, ledger, merits.len() as u64)).collect();
            for grant in grants.iter().filter(|grant| !grant.amount.is_zero()) {
                self.loans.push(Record::Booked(Entry::Drawn(grant.purse.clone(), grant.drawn)));
                self.press.touch(Part::Books);
            }
            self.given.insert(replica, (serial, seal(&Answer { serial, grants }).into()));
        }
        self.answers.push((replica, self.given[&replica].1.clone()));
    }

    /// Cancels a loan that crossed its borrower's farewell.
    fn take_back(&mut self, replica: u64, answered: u64) {
        let Some((serial, bytes)) = self.given.get_mut(&replica).filter(|(serial, _)| *serial > answered)
        else {
            return;
        };
        let void = seal(&Answer { serial: *serial, grants: Vec::new() }).into();
        for grant in
            open(&core::mem::replace(bytes, void)).into_iter().flat_map(|answer: Answer| answer.grants)
        {
            self.shared.books.enter(Entry::Released(grant.purse, grant.amount), &mut self.shared.ledger);
            self.press.touch(Part::Books);
        }
    }

    fn count_replicas(&mut self, now: u64) {
        let is_live = |standing: &Standing| !standing.has_left && now.abs_diff(standing.heard_at) < SILENT_MS;
        let live = self.shared.roll.iter().filter(|(_, standing)| is_live(standing));
        let merits: BTreeMap<_, _> = live.map(|(replica, standing)| (*replica, standing.merit)).collect();
        if merits != self.shared.merits {
            self.shared.merits = merits;
            self.press.touch(Part::Trails);
        }
    }

    /// Forgets periods and replicas that are long gone, and returns those replicas.
    fn tidy(&mut self, now: u64) -> Vec<u64> {
        self.shared.books.close_past_periods(now);
        let is_gone = |(_, standing): &(&u64, &Standing)| {
            now.saturating_sub(standing.heard_at) >= if standing.has_left { LEFT_MS } else { FORGOTTEN_MS }
        };
        let gone: Vec<u64> = self.shared.roll.iter().filter(is_gone).map(|(replica, _)| *replica).collect();
        self.shared.roll.retain(|replica, _| gone.binary_search(replica).is_err());
        self.given.retain(|replica, _| self.shared.roll.contains_key(replica));
        for cursors in &mut self.cursors {
            cursors.retain(|replica, _| gone.binary_search(replica).is_err());
        }
        gone
    }
}
