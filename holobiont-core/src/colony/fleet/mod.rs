//! Many replicas as one colony, through a store on which no request waits.
//!
//! Each replica's [`Envoy`] goes to the store a few times a second, apart from the colony's own work. It leaves
//! the colony's records in a log, as numbered batches that count once however often they are sent, and brings back
//! what the queen has published. The queen is the replica that holds the store's lease. She folds the log into a
//! state of her own, publishes that in parts, trims the log and lends out the budget.
//!
//! A replica learns its own lessons at once and the others' from the queen's parts, whose size and pace do not
//! depend on the fleet's traffic.
//!
//! | module | is |
//! |---|---|
//! | `wire` | the two things that a [`Store`] does |
//! | `envoy` | a replica's rounds |
//! | `member` | the colony's side of them |
//! | `founding` | a fleet's first state, from a colony that ran alone |
//! | `parts` | how state and records divide |
//! | `throne`, `press` | the queen's folding, and her publishing |

mod envoy;
mod founding;
mod member;
mod outbox;
mod parts;
mod press;
mod spending;
mod throne;
mod wire;

use serde::{Deserialize, Serialize};

pub use self::envoy::{Envoy, Handle, Role};
pub(super) use self::member::Member;
pub(super) use self::throne::{Early, Roll};
pub use self::wire::{
    Briefing, Crown, Decree, Docket, ELECTION_MS, Edition, LEASE_MS, LOG_BYTES, PARTS, Store, Succession,
    Visit,
};
use crate::{Error, Rng};

/// How a replica stands in its fleet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FleetStatus {
    /// Whether its last visit to the store went well.
    pub connected: bool,
    /// What went wrong, if not.
    pub trouble: Option<Error>,
    /// Whether it holds the queen's lease.
    pub is_queen: bool,
    /// Counts the fleet's queens.
    pub term: u64,
    /// The replicas that the queen has lately heard from.
    pub replicas: u64,
    /// The ΣQ of the tasks that it ran, by which the next queen is chosen.
    pub merit: f64,
    /// What it has yet to give the store.
    pub unsent_bytes: u64,
    /// Records that it dropped because too much was unsent.
    pub dropped_records: u64,
}

/// The low bits of a replica's instance id follow from the others. So any replica can refuse a mistyped or
/// foreign id at once, and yet take feedback for a replica that it has never heard of.
const CHECK_BITS: u32 = 10;

fn checked(instance: u64) -> u64 {
    let body = instance >> CHECK_BITS;
    body << CHECK_BITS | Rng::new(body).bits() >> (64 - CHECK_BITS)
}
