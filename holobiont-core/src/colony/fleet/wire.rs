//! What passes between a replica and the store. The store never looks inside a value.

use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::Result;

/// How many parts the state is published in. Only queens read the last.
pub const PARTS: usize = 5;
/// How long a new queen has for her first decree.
pub const LEASE_MS: u64 = 4_000;
/// How long bids are taken. Every replica visits at least twice in this time.
pub const ELECTION_MS: u64 = 1_000;
/// The store takes no batch while the log outweighs the stored parts by this much.
pub const LOG_BYTES: u64 = 128 << 20;

/// Where a fleet meets. Each method is atomic, and one that fails may have taken effect all the same.
pub trait Store {
    /// Appends a replica's batches, takes its bid and its wish, and gives it what is new.
    fn visit(&mut self, visit: &Visit) -> Result<Briefing>;

    /// Carries out a decree and renews the lease. If its author is not the queen of that term and beat, or the
    /// log is shorter than she has read, it changes nothing and gives `None`.
    fn rule(&mut self, decree: &Decree) -> Result<Option<Docket>>;
}

/// One part of the state, as a queen published it.
#[derive(Clone, Debug)]
pub struct Edition {
    /// Which part.
    pub part: usize,
    /// A later edition has a higher one. It is never 0.
    pub version: u64,
    /// Its contents.
    pub bytes: Arc<[u8]>,
}

/// A replica's call at the store.
#[derive(Clone, Debug, Default)]
pub struct Visit {
    /// Who calls.
    pub replica: u64,
    /// The last of its batches that the store is believed to have. If it has fewer, nothing is appended.
    pub after: u64,
    /// By number, in order. Those that the store has are passed over.
    pub batches: Vec<(u64, Arc<[u8]>)>,
    /// What it asks of the queen. It is not kept if an answer is waiting.
    pub wish: Option<Arc<[u8]>>,
    /// Its bid, should the lease have lapsed.
    pub bid: Option<f64>,
    /// The highest term that it knows. A store that has a lower one has lost data: it takes this one, and holds an election.
    pub term: u64,
    /// The version that it has of each part, or `None` if it does not want that part.
    pub versions: [Option<u64>; PARTS],
    /// The part that edits follow, and how many of them it has read since its version of that part.
    pub edits: (usize, u64),
}

/// The lease, as its holder sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crown {
    /// Counts her decrees. By it she finds out that the store has lost some.
    pub beat: u64,
    /// Whether her predecessor handed over, so that no loan can be missing from the books.
    pub is_handed_over: bool,
    /// The version of each part that the store has, or 0.
    pub versions: [u64; PARTS],
}

/// The store's reply to a [`Visit`].
#[derive(Clone, Debug, Default)]
pub struct Briefing {
    /// The last of the replica's batches that the store has.
    pub stored: u64,
    /// The present queen's, or the last one's.
    pub term: u64,
    /// Present if the replica is that queen.
    pub crown: Option<Crown>,
    /// The wanted parts whose versions are later than the replica's.
    pub editions: Vec<Edition>,
    /// The next edits: from the first on, if their part is among `editions`; none if the replica's version of it is later.
    pub edits: Vec<Vec<u8>>,
    /// The queen's answer to a wish. It is given once.
    pub answer: Option<Vec<u8>>,
}

/// Who reigns after a decree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Succession {
    /// Its author, for so many milliseconds.
    Stay(u64),
    /// This replica, in a new term.
    Heir(u64),
    /// The first replica to bid, in a new term.
    Anyone,
}

/// All that a queen writes at one time, in the order in which it is done.
#[derive(Clone, Debug)]
pub struct Decree {
    /// Its author.
    pub queen: u64,
    /// Her term.
    pub term: u64,
    /// The decrees before it in that term.
    pub beat: u64,
    /// The parts to replace.
    pub editions: Vec<Edition>,
    /// Whether one of them takes the place of all edits so far.
    pub clears_edits: bool,
    /// To be appended to the edits.
    pub edits: Vec<Vec<u8>>,
    /// To be appended to the log.
    pub entry: Option<Vec<u8>>,
    /// By replica. Each takes the place of that replica's wish.
    pub answers: Vec<(u64, Arc<[u8]>)>,
    /// Replicas of which the store need keep nothing.
    pub gone: Vec<u64>,
    /// How many entries of the log she has read.
    pub read: u64,
    /// If those are to be removed, their bytes.
    pub trim: Option<u64>,
    /// Who reigns next.
    pub succession: Succession,
}

/// The store's reply to a [`Decree`].
#[derive(Clone, Debug, Default)]
pub struct Docket {
    /// The next entries of the log.
    pub entries: Vec<Vec<u8>>,
    /// Whether the log holds more.
    pub has_more: bool,
    /// By replica.
    pub wishes: Vec<(u64, Vec<u8>)>,
}
