//! A replica's rounds with the store.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::member::{News, Post};
use super::outbox::Outbox;
use super::parts::{Answer, Batch, Part, Petition, open, seal};
use super::throne::Throne;
use super::{Briefing, Crown, ELECTION_MS, Edition, FleetStatus, PARTS, Store, Visit};
use crate::{Code, Colony, Result};

/// The pause between rounds, which grows with the fleet so that the store sees about 2,000 visits a second.
const PAUSE_MS: u64 = 100;
const REPLICAS_PER_MS: u64 = 2;
/// The pause while a task waits for the queen, or a backlog for its turn.
const HURRIED_MS: u64 = 20;
const RETRY_MS: u64 = 200;
/// A replica with nothing to say sends an empty batch this often, so that the queen counts it.
const HEARTBEAT_MS: u64 = 5_000;
/// What a bid gains, beyond any ΣQ, from knowing the state that a store has lost; and from having been its queen.
const WITNESS: f64 = 1e12;
const WIDOW: f64 = 1e13;

/// Lends an [`Envoy`] its colony. Tasks wait meanwhile, so the envoy parses, folds and prints without it.
pub trait Handle {
    /// Runs `act` on the colony.
    fn with<T>(&mut self, act: impl FnOnce(&mut Colony) -> T) -> T;
}

impl Handle for Colony {
    fn with<T>(&mut self, act: impl FnOnce(&mut Colony) -> T) -> T {
        act(self)
    }
}

/// What a replica is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tasks.
    Worker,
    /// Reports and feedback. It borrows no budget.
    Guest,
}

/// Carries one replica's records to the store and the fleet's state back, and reigns when it is that replica's turn.
///
/// The host calls [`round`](Self::round) again and again, on a thread or at moments where it may wait for the store.
#[derive(Debug)]
pub struct Envoy {
    instance: u64,
    role: Role,
    outbox: Outbox,
    spoke_at: Option<u64>,
    /// The editions that the colony has. If the store loses its own, a new queen starts from these.
    copies: [Option<Edition>; PARTS],
    edits_read: u64,
    petition: Option<Arc<[u8]>>,
    /// The last petition that was answered.
    answered: u64,
    term: u64,
    throne: Option<Box<Throne>>,
    /// It cannot read the stored state, and so must not be the one to write it.
    is_unfit: bool,
    /// It has found the store emptied, and has had no edition since.
    is_witness: bool,
    is_leaving: bool,
    has_said_farewell: bool,
    has_reviewed: bool,
    status: FleetStatus,
}

impl Envoy {
    /// Makes a new `colony` a replica. Its [`instance`](Colony::instance) changes in its ten lowest bits.
    pub fn new(colony: &mut Colony, role: Role) -> Result<Self> {
        colony.enrol()?;
        Ok(Self {
            instance: colony.instance(),
            role,
            outbox: Outbox::default(),
            spoke_at: None,
            copies: Default::default(),
            edits_read: 0,
            petition: None,
            answered: 0,
            term: 0,
            throne: None,
            is_unfit: false,
            is_witness: false,
            is_leaving: false,
            has_said_farewell: false,
            has_reviewed: false,
            status: FleetStatus::default(),
        })
    }

    /// Goes to the store once, and returns the milliseconds until it should go again. Going sooner does no harm.
    /// A failure is in [`status`](Self::status), and the next round makes up for it.
    pub fn round(&mut self, now: u64, store: &mut impl Store, colony: &mut impl Handle) -> u64 {
        let Post { batch, wishes, is_urgent } = colony.with(|colony| self.collect(now, colony));
        if let Some((seq, records)) = batch {
            let farewell = self.is_leaving.then_some(self.answered);
            self.outbox.push(
                seq,
                seal(&Batch { from: self.instance, seq, records: Cow::Owned(records), farewell }),
                now,
            );
            (self.spoke_at, self.has_said_farewell) = (Some(now), self.is_leaving);
        }
        if self.petition.is_none() && !wishes.is_empty() {
            self.petition = Some(seal(&Petition { serial: self.answered + 1, wishes }).into());
        }
        let stored = self.outbox.stored;
        let trouble = self.call(now, store, colony).err();
        self.is_unfit =
            trouble.as_ref().is_some_and(|trouble| self.is_unfit || trouble.code != Code::Storage);
        self.status.trouble = trouble;
        colony.with(|colony| self.report(now, colony));

        let has_backlog = !self.outbox.is_sent() && self.outbox.stored != stored;
        match &self.throne {
            _ if self.is_unfit => ELECTION_MS,
            _ if self.status.trouble.is_some() => RETRY_MS,
            Some(throne) if throne.is_seated && throne.is_behind => 0,
            _ if is_urgent || has_backlog || self.is_leaving || !self.is_ready() => {
                HURRIED_MS.max(self.pause() / 4)
            }
            Some(_) => PAUSE_MS / 2,
            None => self.pause(),
        }
    }

    fn pause(&self) -> u64 {
        (self.status.replicas / REPLICAS_PER_MS).clamp(PAUSE_MS, ELECTION_MS / 2)
    }

    /// How things stood after the last round.
    pub fn status(&self) -> &FleetStatus {
        &self.status
    }

    /// Whether the colony has the fleet's state.
    pub fn is_briefed(&self) -> bool {
        self.copies[Part::Books as usize].is_some()
    }

    /// Whether it also has the slices of budget that it asked for.
    pub fn is_ready(&self) -> bool {
        self.has_reviewed && (self.petition.is_none() || self.answered > 0)
    }

    /// Whether the store has all that the colony had done when the last round began.
    pub fn is_stored(&self) -> bool {
        self.outbox.is_sent()
    }

    /// Has the next rounds give back the colony's slices and pass on the crown; or, with `false`, go on as before.
    pub fn set_leaving(&mut self, is_leaving: bool) {
        if self.has_left() {
            self.outbox.forget_stored();
        }
        // The queen takes back her answer to a petition that was open at the farewell.
        if self.has_said_farewell && self.petition.take().is_some() {
            self.answered += 1;
        }
        (self.is_leaving, self.has_said_farewell, self.spoke_at) = (is_leaving, false, None);
    }

    /// Whether it needs no more rounds.
    pub fn has_left(&self) -> bool {
        self.has_said_farewell && self.outbox.is_sent() && self.throne.is_none()
    }

    fn collect(&mut self, now: u64, colony: &mut Colony) -> Post {
        let mut wishes = Vec::new();
        if self.is_leaving {
            colony.empty_wallet();
        } else if self.is_briefed() {
            self.has_reviewed = true;
            if self.role == Role::Worker {
                wishes = colony.review_wallet(now);
            }
        }
        let is_silent =
            self.outbox.is_sent() && self.spoke_at.is_none_or(|at| now.abs_diff(at) >= HEARTBEAT_MS);
        let must_speak = if self.is_leaving { !self.has_said_farewell } else { is_silent };
        Post { batch: colony.post(now, must_speak), wishes, is_urgent: colony.is_urgent() }
    }

    fn report(&mut self, now: u64, colony: &mut Colony) {
        let member = colony.member();
        self.status = FleetStatus {
            connected: self.status.trouble.is_none(),
            trouble: self.status.trouble.take(),
            is_queen: self.throne.as_ref().is_some_and(|throne| throne.term == self.term),
            term: self.term,
            unsent_bytes: self.outbox.unsent_bytes as u64,
            ..member.status.clone()
        };
        member.failing_since = self.status.trouble.as_ref().map(|_| member.failing_since.unwrap_or(now));
        (member.is_briefed, member.is_full) = (self.is_briefed(), self.outbox.is_full());
        member.tell(self.status.clone());
    }

    fn visit(&self) -> Visit {
        let knowledge = if self.throne.is_some() { WIDOW } else { WITNESS };
        let bid = self.status.merit + if self.is_witness { knowledge } else { 0.0 };
        let version = |part: Part| {
            (part != Part::Archive)
                .then(|| self.copies[part as usize].as_ref().map_or(0, |copy| copy.version))
        };
        Visit {
            replica: self.instance,
            after: self.outbox.stored,
            batches: self.outbox.next(),
            wish: self.petition.clone().filter(|_| !self.is_leaving),
            bid: (!self.is_unfit && (!self.is_leaving || self.throne.is_some())).then_some(bid),
            term: self.term,
            versions: Part::ALL.map(version),
            edits: (Part::Library as usize, self.edits_read),
        }
    }

    fn call(&mut self, now: u64, store: &mut impl Store, colony: &mut impl Handle) -> Result<()> {
        let briefing = store.visit(&self.visit())?;
        let (crown, term) = (briefing.crown, briefing.term);
        self.take_in(now, briefing, colony)?;
        let Some(crown) = crown else {
            if let Some(throne) = &mut self.throne {
                throne.is_seated = false;
            }
            // Until another has published she keeps what she knows, since she may be chosen again.
            let latest = self.copies.iter().flatten().map(|copy| copy.version).max().unwrap_or(0);
            self.throne.take_if(|throne| latest > throne.version() || self.is_leaving);
            return Ok(());
        };
        let mut throne = match self.throne.take() {
            Some(throne) if throne.is_seated && throne.term == term => throne,
            earlier => self.ascend(now, (term, crown), earlier, store, colony)?,
        };
        let is_abdicating = self.has_said_farewell && self.outbox.is_sent();
        let has_abdicated = throne.hold_court(now, store, is_abdicating);
        self.throne = (has_abdicated != Ok(true)).then_some(throne);
        has_abdicated.map(drop)
    }

    fn take_in(&mut self, now: u64, briefing: Briefing, colony: &mut impl Handle) -> Result<()> {
        let has_lost = self.outbox.confirm(briefing.stored, now);
        let mut news = News { is_new_reign: has_lost || briefing.term > self.term, ..News::default() };
        if !briefing.editions.is_empty() {
            self.is_witness = false;
        } else if has_lost && briefing.stored == 0 && self.is_briefed() {
            // A newcomer may have founded a colony that knows nothing. A higher term deposes her.
            (self.is_witness, self.term) = (true, self.term + 1);
        }
        self.term = self.term.max(briefing.term);
        let Briefing { editions, edits, answer, .. } = briefing;
        let is_library = |edition: &Edition| edition.part == Part::Library as usize;
        for edition in &editions {
            news.volumes.push(Part::ALL[edition.part].read(&edition.bytes)?);
        }
        news.edits = edits.iter().map(|bytes| open(bytes)).collect::<Result<_>>()?;
        if let Some(answer) = answer.map(|bytes| open::<Answer>(&bytes)).transpose()?
            && answer.serial == self.answered + 1
            && !self.has_said_farewell
        {
            (news.grants, self.answered, self.petition) = (answer.grants, answer.serial, None);
        }
        colony.with(|colony| colony.hear(now, &mut news))?;
        self.edits_read =
            edits.len() as u64 + if editions.iter().any(is_library) { 0 } else { self.edits_read };
        for edition in editions {
            let part = edition.part;
            self.copies[part] = Some(edition);
        }
        Ok(())
    }

    /// A queen goes on from what she has in memory, unless another has published since.
    fn ascend(
        &mut self,
        now: u64,
        (term, crown): (u64, Crown),
        earlier: Option<Box<Throne>>,
        store: &mut impl Store,
        colony: &mut impl Handle,
    ) -> Result<Box<Throne>> {
        let mut throne = match earlier
            .filter(|throne| crown.versions.iter().all(|&version| version <= throne.version()))
        {
            Some(throne) => throne,
            None => {
                let mut versions = [None; PARTS];
                versions[Part::Archive as usize] = Some(0);
                let visit = Visit {
                    replica: self.instance,
                    after: u64::MAX,
                    term: self.term,
                    versions,
                    ..Visit::default()
                };
                let archive = store.visit(&visit)?.editions;
                let (config, arms) =
                    colony.with(|colony| (colony.config.clone(), colony.roster.arms.clone()));
                Box::new(Throne::new(
                    config,
                    arms,
                    self.instance,
                    self.copies.iter().flatten().chain(&archive),
                )?)
            }
        };
        throne.seat(now, term, crown);
        Ok(throne)
    }
}
