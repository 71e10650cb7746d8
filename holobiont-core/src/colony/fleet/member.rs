//! What a colony does as a replica: it hands its records to its envoy, and takes in what the queen has made of all.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use super::parts::{Batch, Part, Volume};
use super::{FleetStatus, PARTS, checked};
use crate::budget::{Entry, Grant, Wallet, Wish, coalesce};
use crate::colony::Colony;
use crate::colony::claims::Claim;
use crate::colony::shared::{Account, Record};
use crate::error::{Result, ensure, error};
use crate::experience::Episode;
use crate::firewall::Key;
use crate::pending::{Pending, unknown_id};
use crate::trace::Trace;
use crate::{Id, Text};

/// How many of its own lessons a replica learns again on top of each edition that lacks them.
const RELEARNED: usize = 512;
/// A store that has failed for this long is down, and nothing waits for it.
const DOWN_AFTER_MS: u64 = 1_000;
/// A claim that has been neither upheld nor refused by then is made again.
const CLAIM_AGAIN_MS: u64 = 2_000;

#[derive(Debug, Default)]
pub(in crate::colony) struct Member {
    pub(super) wallet: Wallet,
    pub status: FleetStatus,
    /// Until it has the fleet's state it knows neither the budget nor the cards, and starts no task.
    pub is_briefed: bool,
    pub(super) is_full: bool,
    pub(super) failing_since: Option<u64>,
    /// The last batch that its envoy took.
    seq: u64,
    /// Its records that the edition which it has of their part lacks, each with its batch.
    unfolded: [VecDeque<(u64, Record)>; PARTS],
    episodes: VecDeque<(u64, Episode)>,
    /// Other replicas' tasks that it has passed on feedback for.
    rated: Pending<Account>,
    /// Tasks that wait to hear that their keys are theirs, and when they asked.
    claiming: BTreeMap<Key, u64>,
    has_news: bool,
}

/// What a colony gives its envoy.
#[derive(Debug, Default)]
pub(super) struct Post {
    pub batch: Option<(u64, Vec<Record>)>,
    pub wishes: Vec<Wish>,
    /// Whether a task is waiting for the queen.
    pub is_urgent: bool,
}

/// What an envoy brings back.
#[derive(Debug, Default)]
pub(super) struct News {
    /// Left holding what they replaced, so that it is freed where no task waits for that.
    pub volumes: Vec<Volume<'static>>,
    pub edits: Vec<Batch<'static>>,
    pub grants: Vec<Grant>,
    /// Whether the queen or the store may have lost count of the loans.
    pub is_new_reign: bool,
}

impl Member {
    pub(super) fn is_cut_off(&self, now: u64) -> bool {
        self.failing_since.is_some_and(|since| now.abs_diff(since) >= DOWN_AFTER_MS)
    }

    /// Whether tasks wait for news, which comes without the host's knowing.
    pub fn is_awaited(&self) -> bool {
        !self.is_briefed || !self.claiming.is_empty()
    }

    pub fn remember(&mut self, episodes: &VecDeque<Episode>) {
        self.episodes.extend(episodes.iter().map(|episode| (self.seq + 1, episode.clone())));
        self.episodes.drain(..self.episodes.len().saturating_sub(RELEARNED));
    }

    pub(super) fn tell(&mut self, status: FleetStatus) {
        (self.status, self.has_news) = (status, true);
    }

    pub fn await_claim(&mut self, job: Key, now: u64) {
        self.claiming.insert(job, now);
        self.has_news = true;
    }
}

impl Colony {
    /// False for a replica that does not have its fleet's state yet.
    pub fn is_briefed(&self) -> bool {
        self.member.as_ref().is_none_or(|member| member.is_briefed)
    }

    /// How many changes its store or its [`Envoy`](super::Envoy) has yet to take.
    pub fn unposted(&self) -> usize {
        self.journal.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn member(&mut self) -> &mut Member {
        self.member.as_mut().expect("only a replica has an envoy")
    }

    pub(super) fn enrol(&mut self) -> Result<()> {
        let is_new = self.journal.is_none() && self.last_task.serial == 0;
        ensure!(
            is_new,
            InvalidConfig,
            "only a colony that has no other state and has run no task can join a fleet"
        );
        let instance = checked(self.instance());
        (self.last_task.instance, self.last_hold.instance) = (instance, instance);
        self.member = Some(Default::default());
        self.join(instance)?;
        self.announce_arms();
        Ok(())
    }

    /// The queen may have other models, and must know these to learn of them.
    pub(in crate::colony) fn announce_arms(&mut self) {
        if self.member.is_some() {
            self.commit(Record::Enlisted(self.roster.arms.clone()));
        }
    }

    /// Tells the queen of the router's last choice, which counts before its outcome is known.
    pub(in crate::colony) fn announce_choice(&mut self) {
        if self.member.is_some()
            && let Some((arm, trial_cost)) = self.shared.router.take_choice()
        {
            self.journal.get_or_insert_default().push(Record::Chose(arm, trial_cost));
        }
    }

    /// Refuses feedback that would have to be dropped.
    pub(in crate::colony) fn ensure_room(&self) -> Result<()> {
        let is_full = self.member.as_ref().is_some_and(|member| member.is_full);
        ensure!(
            !is_full,
            Storage,
            "the fleet's store has taken nothing for so long that no more can be kept for it"
        );
        Ok(())
    }

    /// Passes on feedback for another replica's task. Only the queen knows whether it counts.
    pub(in crate::colony) fn rate_abroad(
        &mut self,
        from: Option<&str>,
        id: Id,
        quality: f64,
    ) -> Result<bool> {
        let is_ours = checked(id.instance) == id.instance || self.shared.founders.contains(&id.instance);
        if !is_ours || id.serial == 0 {
            return Err(unknown_id(id));
        }
        let (from, capacity) = (from.map(Text::from), self.config.routing.max_pending);
        let is_first =
            self.member().rated.insert(id, from.clone(), capacity).is_none_or(|earlier| earlier != from);
        self.commit(Record::Rated(id, from, quality));
        Ok(is_first)
    }

    /// Takes the journal. With `must_speak` there is a batch even if that is empty.
    pub(super) fn post(&mut self, now: u64, must_speak: bool) -> Option<(u64, Vec<Record>)> {
        if must_speak {
            self.renew_claims(now);
        }
        let journal = self.journal.get_or_insert_default();
        let member = self.member.as_mut()?;
        let mut entries: Vec<Entry> = Vec::new();
        let mut records = Vec::with_capacity(journal.len());
        for record in journal.drain(..) {
            match record {
                Record::Booked(entry) => entries.push(entry),
                record if !member.is_full || record.erases() => records.push(record),
                _ => member.status.dropped_records += 1,
            }
        }
        // Sums take no more room however long they wait, so spending is never dropped.
        let sums = coalesce(entries.into_iter()).map(Record::Booked);
        if member.is_full { &mut *journal } else { &mut records }.extend(sums);
        if records.is_empty() && !must_speak {
            return None;
        }
        member.seq += 1;
        for record in records.iter().filter(|record| record.part() != Part::Archive && !record.awaits_queen())
        {
            member.unfolded[record.part() as usize].push_back((member.seq, record.clone()));
        }
        let trails = &mut member.unfolded[Part::Trails as usize];
        trails.drain(..trails.len().saturating_sub(RELEARNED));
        Some((member.seq, records))
    }

    pub(super) fn is_urgent(&mut self) -> bool {
        let member = self.member();
        !member.claiming.is_empty() || member.wallet.is_short()
    }

    pub(super) fn hear(&mut self, now: u64, news: &mut News) -> Result<()> {
        self.member().has_news = true;
        for grant in news.grants.drain(..) {
            let entry = self.member().wallet.receive(grant, now);
            self.commit(Record::Booked(entry));
        }
        if news.is_new_reign {
            let entries: Vec<_> = self.member().wallet.testify().collect();
            entries.into_iter().for_each(|entry| self.commit(Record::Booked(entry)));
        }
        let trace = core::mem::take(&mut self.trace);
        let adopted = news.volumes.iter_mut().try_for_each(|volume| self.adopt_part(volume));
        for batch in news.edits.drain(..).filter(|_| adopted.is_ok()) {
            let is_own = batch.from == self.instance();
            let records = batch.records.into_owned().into_iter();
            records.filter(|record| !is_own || record.awaits_queen()).for_each(|record| self.apply(record));
        }
        self.trace = trace;
        adopted
    }

    /// Takes the queen's word for one part, and applies again those of its own records that she had not seen.
    fn adopt_part(&mut self, volume: &mut Volume<'_>) -> Result<()> {
        let (part, instance) = (volume.body.part(), self.instance());
        volume.body.install(&mut self.shared, &self.config, &self.roster.arms, instance)?;
        let Self { member: Some(member), journal: Some(journal), shared, config, .. } = self else {
            return Ok(());
        };
        let (folded, trace) = (volume.cursors.get(&instance).copied().unwrap_or(0), &mut Trace::default());
        let unfolded = &mut member.unfolded[part as usize];
        unfolded.retain(|(seq, _)| *seq > folded);
        let unposted = journal.iter().filter(|record| record.part() == part && !record.awaits_queen());
        for record in unfolded.iter().map(|(_, record)| record).chain(unposted) {
            if !record.is_moot(shared) {
                shared.apply(record.clone(), config, trace);
            }
        }
        match part {
            Part::Trails => {
                member.episodes.retain(|(seq, _)| *seq > folded);
                shared
                    .engrams
                    .unconsolidated
                    .extend(member.episodes.iter().map(|(_, episode)| episode.clone()));
                shared.consolidate(config, false, trace);
                member.status.replicas = shared.merits.len() as u64;
                member.status.merit = shared.merits.get(&instance).copied().unwrap_or(member.status.merit);
                // The edition's random stream is the queen's.
                shared.router.reseed(self.rng.bits());
            }
            Part::Books => self.heed_budgets(),
            Part::Network | Part::Library | Part::Archive => {}
        }
        Ok(())
    }

    /// Starts or ends the tasks that waited for news, and tells whether there was any.
    pub(in crate::colony) fn act_on_news(&mut self) -> bool {
        let now = self.clock.wall;
        let Some(member) = self.member.as_mut().filter(|member| member.has_news) else { return false };
        member.has_news = false;
        if let Some(trouble) = member.status.trouble.clone().filter(|_| !member.is_briefed) {
            let waiting: Vec<Key> = self.by_serial.values().copied().collect();
            waiting.into_iter().for_each(|job| self.interrupt(job, trouble.clone()));
            return true;
        }
        let is_cut_off = member.is_cut_off(now);
        for (job, asked) in core::mem::take(&mut member.claiming) {
            self.pursue_claim(job, asked, is_cut_off);
        }
        true
    }

    /// With the store down nobody can rule on a claim, and answering goes first.
    fn pursue_claim(&mut self, job_key: Key, mut asked: u64, is_cut_off: bool) {
        let now = self.clock.wall;
        let Some(job) = self.jobs.get(job_key) else { return };
        let (id, line, task) = (job.id, job.line, &job.brief.task);
        // It loses its key if its user is forgotten meanwhile.
        let Some(key) = task.key.clone() else { return self.lines.push(line, id.serial, job_key) };
        let refusal = match self.earlier_outcome(&key, task, now) {
            Ok(None) => None,
            Ok(Some(_)) => Some(error!(
                InvalidTask,
                "another process has just finished the key {key:?}: submit it again for its outcome"
            )),
            Err(refusal) => Some(refusal),
        };
        if let Some(refusal) = refusal {
            return self.interrupt(job_key, refusal);
        }
        if is_cut_off || self.shared.claims.holder(&key, now) == Some(id) {
            return self.lines.push(line, id.serial, job_key);
        }
        if now.abs_diff(asked) >= CLAIM_AGAIN_MS {
            self.tell_claim(Claim::Made(key, id, now));
            asked = now;
        }
        self.member().claiming.insert(job_key, asked);
    }
}
