//! The parts that a fleet's state is published in, so that a large library never slows the trails, and the
//! messages that the store carries.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Early, PARTS, Roll};
use crate::budget::{Books, Grant, Ledger, Wish};
use crate::colony::budgets::Budgets;
use crate::colony::claims::Claims;
use crate::colony::consulting::{self, Library};
use crate::colony::shared::{Account, Awaiting, Record, Resumable, Shared};
use crate::colony::typing::{self, Typist};
use crate::competition::{Arm, Router};
use crate::error::ensure;
use crate::experience::{Engrams, Fossils, Lineages, Monitor, Traits};
use crate::pending::Pending;
use crate::state::frame::{self, Content};
use crate::verdict::Trust;
use crate::{Config, Result, Text};

/// The last batch of each replica that a part holds.
pub(super) type Cursors = BTreeMap<u64, u64>;

macro_rules! parts {
    ($($(#[$doc:meta])* $part:ident { $($(#[$with:meta])* $field:ident: $type:ty,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Part {
            $($(#[$doc])* $part,)*
        }

        #[derive(Debug, Serialize, Deserialize)]
        pub(super) enum Body<'a> {
            $($part { $($(#[$with])* $field: Box<Cow<'a, $type>>,)* },)*
        }

        impl Part {
            pub const ALL: [Self; PARTS] = [$(Self::$part),*];

            fn of(self, shared: &Shared) -> Body<'_> {
                // Names every field, so that a new one cannot be left out of the fleet.
                let Shared { $($($field,)*)* } = shared;
                match self {
                    $(Self::$part => Body::$part { $($field: Box::new(Cow::Borrowed($field)),)* },)*
                }
            }
        }

        impl Body<'_> {
            pub fn part(&self) -> Part {
                match self {
                    $(Self::$part { .. } => Part::$part,)*
                }
            }

            fn swap(&mut self, shared: &mut Shared) {
                match self {
                    $(Self::$part { $($field,)* } => { $(core::mem::swap($field.to_mut(), &mut shared.$field);)* })*
                }
            }
        }
    };
}

parts! {
    /// All that tasks are routed by.
    Trails {
        router: Router,
        engrams: Engrams,
        fossils: Fossils,
        lineages: Lineages,
        traits: Traits,
        monitor: Monitor,
        trust: Trust,
        merits: BTreeMap<u64, f64>,
    }
    /// What may be spent, and what has been.
    Books {
        budgets: Budgets,
        ledger: Ledger,
        books: Books,
    }
    /// What gives tasks their types.
    Network {
        typist: Typist,
    }
    /// What users have written. Between its editions, its edits reach every replica one by one.
    Library {
        library: Library,
        resumable: BTreeMap<Text, Box<Resumable>>,
        claims: Claims,
        #[serde(default)]
        founders: Vec<u64>,
    }
    /// What only a queen needs. Once it is published the log can go, so it is her checkpoint.
    Archive {
        pending: Pending<(Account, Awaiting)>,
        early: Early,
        roll: Roll,
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Volume<'a> {
    pub cursors: Cow<'a, Cursors>,
    pub body: Body<'a>,
}

impl Part {
    pub fn print(self, shared: &Shared, cursors: &Cursors) -> Vec<u8> {
        seal(&Volume { cursors: Cow::Borrowed(cursors), body: self.of(shared) })
    }

    pub fn read(self, bytes: &[u8]) -> Result<Volume<'static>> {
        let volume: Volume<'_> = open(bytes)?;
        ensure!(volume.body.part() == self, DamagedState, "the saved state has one part in another's place");
        Ok(volume)
    }
}

impl Body<'_> {
    /// Puts it in `shared` under today's settings, and is left holding what was there. A refused one changes nothing.
    pub fn install(
        &mut self,
        shared: &mut Shared,
        config: &Config,
        arms: &[Arm],
        instance: u64,
    ) -> Result<()> {
        self.swap(shared);
        let fitted = match self.part() {
            Part::Trails => (shared.router.reopen(config.routing.clone(), instance))
                .and_then(|()| shared.router.set_arms(arms.to_vec())),
            Part::Network => shared.typist.configure(config),
            Part::Library => {
                shared.library.catch_up();
                Ok(())
            }
            Part::Books | Part::Archive => Ok(()),
        };
        fitted.inspect_err(|_| self.swap(shared))
    }
}

impl Record {
    pub(super) fn part(&self) -> Part {
        match self {
            Self::Taught(_) | Self::Audited(..) | Self::Frozen(_) | Self::Chose(..) | Self::Enlisted(_) => {
                Part::Trails
            }
            Self::Reserved(..) | Self::Settled(..) | Self::Alive | Self::Booked(_) | Self::Budgeted(_) => {
                Part::Books
            }
            Self::Intuited(_) => Part::Network,
            Self::Known(_)
            | Self::Opened(..)
            | Self::Noted(..)
            | Self::Closed(..)
            | Self::Released(_)
            | Self::Claim(_) => Part::Library,
            Self::Answered(..) | Self::Ended(..) | Self::Feedback(..) | Self::Rated(..) => Part::Archive,
        }
    }

    /// Whether every replica should have it before its part is next published.
    pub(super) fn is_edit(&self) -> bool {
        match self {
            Self::Known(entry) => consulting::is_edit(entry),
            _ => self.part() == Part::Library,
        }
    }

    /// Whether it would change nothing at great cost: every replica that starts declares the same cards.
    pub(super) fn is_moot(&self, shared: &Shared) -> bool {
        matches!(self, Self::Known(entry) if shared.library.holds_already(entry))
    }

    /// Whether its author, too, applies it only as the queen passes it on.
    pub(in crate::colony) fn awaits_queen(&self) -> bool {
        match self {
            Self::Claim(_) | Self::Rated(..) => true,
            Self::Intuited(insight) => typing::consolidates(insight),
            _ => false,
        }
    }
}

/// An entry of the log, or of the edits.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Batch<'a> {
    pub from: u64,
    /// Counts from 1. A queen's own entries have 0, and may be applied any number of times.
    pub seq: u64,
    pub records: Cow<'a, [Record]>,
    /// Set in a replica's last batch, to the last answer that it took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub farewell: Option<u64>,
}

/// A replica has one at a time, and repeats it until it is answered.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Petition {
    pub serial: u64,
    pub wishes: Vec<Wish>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Answer {
    pub serial: u64,
    pub grants: Vec<Grant>,
}

pub(super) fn seal(message: &impl Serialize) -> Vec<u8> {
    frame::seal(Content::Fleet, message)
}

pub(super) fn open<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    frame::open(Content::Fleet, bytes)
}
