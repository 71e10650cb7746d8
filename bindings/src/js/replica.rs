//! One of the instances that share a colony through a store with only get and compare-and-set.
//!
//! A round reads the log, merges what others wrote, lets the host act, and writes the log back with its
//! own batch. Outputs are held until that write has won, so no call starts before every instance can see
//! its reservation. A write that loses is made again, and the calls in it are reserved afresh.
//!
//! A long log is folded into a snapshot under a second key. The snapshot is written before the log is
//! trimmed, so an instance may die at any point.

use super::log::{self, Log};
use crate::{Code, Colony, Error, Input, Output, Result};

/// The log is folded when it outgrows both this and a share of the snapshot. Every round carries all of it.
const LOG_FLOOR: usize = 16 << 10;
const SNAPSHOT_SHARE: usize = 32;
/// Races that one round may lose. With the waits between them, that is about 12 seconds.
const RACES: u32 = 100;
/// Errors of the store that one round bears.
const FAULTS: u32 = 3;

/// One of the colony's two keys.
#[derive(Clone, Copy, Debug)]
pub(super) enum Key {
    Log,
    Snapshot,
}

/// What the host does next.
#[derive(Debug)]
pub(super) enum Errand {
    /// Nothing: the round is over.
    Rest,
    /// Give the colony what had to wait until it had caught up.
    Act,
    /// All is saved: drain the outputs.
    Release,
    /// Wait so many milliseconds.
    Wait(u8),
    Get(Key),
    /// Write, if the key is as it was last read.
    Set(Key, Vec<u8>),
}

/// How an errand went.
#[derive(Debug)]
pub(super) enum Report<'a> {
    /// A round begins.
    Begin,
    /// A round begins in which only chunks came in, so that it may not need the store.
    Streamed,
    /// The errand is done, with what it read.
    Done(Option<&'a [u8]>),
    /// The key had changed.
    Lost,
    /// The store threw. A write may have taken effect all the same.
    Failed,
}

impl Errand {
    pub fn encode(self) -> Vec<u8> {
        match self {
            Self::Rest => vec![0],
            Self::Act => vec![1],
            Self::Release => vec![2],
            Self::Wait(milliseconds) => vec![3, milliseconds],
            Self::Get(key) => vec![4, key as u8],
            Self::Set(key, value) => [&[5, key as u8], &value[..]].concat(),
        }
    }
}

impl<'a> Report<'a> {
    pub fn decode(kind: u8, value: Option<&'a [u8]>) -> Self {
        match kind {
            0 => Self::Begin,
            1 => Self::Streamed,
            2 => Self::Done(value),
            3 => Self::Lost,
            _ => Self::Failed,
        }
    }
}

/// The errand that the host is on.
#[derive(Debug, Default)]
enum Stage {
    #[default]
    Waiting,
    ReadingLog,
    ReadingSnapshot,
    Acting,
    Writing(Option<Fold>),
    Releasing(Option<Fold>),
    CheckingSnapshot(Fold),
    WritingSnapshot(Snapshot),
}

/// A snapshot to be stored, and its count of batches.
type Fold = (u64, Vec<u8>);

#[derive(Clone, Copy, Debug, Default)]
struct Snapshot {
    count: u64,
    bytes: usize,
}

#[derive(Debug, Default)]
struct Round {
    stage: Stage,
    has_acted: bool,
    races: u32,
    faults: u32,
}

#[derive(Debug, Default)]
pub(super) struct Replica {
    instance: u64,
    round: Round,
    /// As it was last read or written.
    log: Log,
    /// The newest that is known to be stored. `None` before the first look.
    snapshot: Option<Snapshot>,
    /// How many of the store's batches the colony holds.
    merged: u64,
    /// How many of its own batches are known to be stored, and those that come after them.
    saved: u64,
    unsaved: Vec<Vec<u8>>,
    /// Whether the store still holds text that those batches erase.
    must_erase: bool,
    held: Vec<Output>,
    pub released: Vec<Output>,
}

impl Replica {
    pub fn join(colony: &mut Colony, now: u64, instance: u64) -> Result<Self> {
        colony.command(now, &format!(r#"{{"join":{instance}}}"#))?;
        Ok(Self { instance, ..Self::default() })
    }

    /// After an error, answers that were paid for are released, and the next round saves them.
    pub fn advance(&mut self, colony: &mut Colony, now: u64, report: Report<'_>) -> Result<Errand> {
        self.step(colony, now, report).or_else(|error| {
            // A round that failed on a read has not yet taken what came in.
            self.gather(colony)?;
            self.withdraw_calls(colony, now)?;
            self.released.append(&mut self.held);
            Err(error.at("`state`"))
        })
    }

    fn step(&mut self, colony: &mut Colony, now: u64, report: Report<'_>) -> Result<Errand> {
        let value = match report {
            Report::Begin | Report::Streamed => {
                self.round = Round::default();
                if matches!(report, Report::Streamed) && !self.gather(colony)? {
                    return Ok(self.release(None));
                }
                None
            }
            Report::Lost => return self.again("too many instances are writing to it at once"),
            Report::Failed if self.round.faults == FAULTS => return Err(storage("the store failed")),
            Report::Failed => {
                self.round.faults += 1;
                return Ok(self.go(Stage::Waiting, Errand::Wait(25 << self.round.faults)));
            }
            Report::Done(value) => value,
        };
        match std::mem::take(&mut self.round.stage) {
            Stage::Waiting => Ok(self.go(Stage::ReadingLog, Errand::Get(Key::Log))),
            Stage::ReadingLog => {
                self.log = value.map(Log::decode).transpose()?.unwrap_or_default();
                if self.snapshot.is_none() || self.log.base > self.merged {
                    return Ok(self.go(Stage::ReadingSnapshot, Errand::Get(Key::Snapshot)));
                }
                self.catch_up(colony, now, None)
            }
            Stage::ReadingSnapshot => {
                let stored = value.map(log::decode_snapshot).transpose()?;
                self.catch_up(colony, now, Some(stored.unwrap_or_default()))
            }
            Stage::Acting => self.write(colony),
            Stage::Writing(fold) => {
                self.merged = self.log.end();
                self.saved += self.unsaved.drain(..).len() as u64;
                Ok(self.release(fold))
            }
            Stage::Releasing(None) => Ok(Errand::Rest),
            Stage::Releasing(Some(fold)) => {
                Ok(self.go(Stage::CheckingSnapshot(fold), Errand::Get(Key::Snapshot)))
            }
            Stage::CheckingSnapshot((count, saved)) => {
                let (stored, theirs) = value.map(log::decode_snapshot).transpose()?.unwrap_or_default();
                if stored >= count {
                    return Ok(self.trim(Snapshot { count: stored, bytes: theirs.len() }));
                }
                let errand = Errand::Set(Key::Snapshot, log::encode_snapshot(count, &saved));
                Ok(self.go(Stage::WritingSnapshot(Snapshot { count, bytes: saved.len() }), errand))
            }
            Stage::WritingSnapshot(snapshot) => Ok(self.trim(snapshot)),
        }
    }

    fn go(&mut self, stage: Stage, errand: Errand) -> Errand {
        self.round.stage = stage;
        errand
    }

    /// Starts the round over, after a wait that differs between instances so that they fall out of step.
    fn again(&mut self, otherwise: &str) -> Result<Errand> {
        self.round.races += 1;
        if self.round.races > RACES {
            return Err(storage(otherwise));
        }
        let mixed = (self.instance ^ self.merged ^ u64::from(self.round.races) << 32)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let wait = (mixed >> 56) as u8 >> 7u32.saturating_sub(self.round.races);
        Ok(self.go(Stage::Waiting, Errand::Wait(wait)))
    }

    fn catch_up(&mut self, colony: &mut Colony, now: u64, stored: Option<(u64, &[u8])>) -> Result<Errand> {
        let start = stored.map_or(0, |(count, _)| count).max(self.merged);
        // The two keys were read at different moments, and a read may be stale.
        if !(self.log.base..=self.log.end()).contains(&start) {
            return self.again("a part of it is missing: was one of its keys deleted or evicted?");
        }
        let landed = self.log.written_by(self.instance).saturating_sub(self.saved);
        let landed = landed.min(self.unsaved.len() as u64);
        self.unsaved.drain(..landed as usize);
        self.saved += landed;

        let (is_behind, restored) = (self.merged < self.log.end(), stored.filter(|_| start > self.merged));
        if restored.is_some() {
            // Restoring wipes the colony's own batches too, and they must come back in their order.
            self.take_journal(colony)?;
        }
        let later = self.log.batches.iter().skip((start - self.log.base) as usize);
        if let Some((_, saved)) = restored {
            colony.restore(saved)?;
            later.map(|(_, batch)| batch).chain(&self.unsaved).try_for_each(|batch| colony.merge(batch))?;
            self.merged = self.log.end();
        } else {
            for (writer, batch) in later {
                if *writer != self.instance {
                    colony.merge(batch)?;
                }
                self.merged += 1;
            }
        }
        if let Some((count, saved)) = stored {
            self.snapshot = Some(Snapshot { count, bytes: saved.len() });
        }
        if is_behind {
            self.withdraw_calls(colony, now)?;
        }
        if std::mem::replace(&mut self.round.has_acted, true) {
            return self.write(colony);
        }
        Ok(self.go(Stage::Acting, Errand::Act))
    }

    /// Others may have spent what these calls had reserved.
    fn withdraw_calls(&mut self, colony: &mut Colony, now: u64) -> Result<()> {
        for output in self.held.extract_if(.., |output| matches!(output, Output::Call { .. })) {
            if let Output::Call { id, .. } = output {
                colony.handle(now, Input::Withdrawn(id))?;
            }
        }
        Ok(())
    }

    /// Takes the colony's outputs and changes, and tells whether there is anything to save.
    fn gather(&mut self, colony: &mut Colony) -> Result<bool> {
        while let Some(output) = colony.poll()? {
            self.held.push(output);
        }
        self.take_journal(colony)?;
        Ok(!self.unsaved.is_empty())
    }

    fn take_journal(&mut self, colony: &mut Colony) -> Result<()> {
        self.must_erase |= colony.journal_erases()?;
        self.unsaved.extend(colony.take_journal()?);
        Ok(())
    }

    fn write(&mut self, colony: &mut Colony) -> Result<Errand> {
        let snapshot = self.snapshot.unwrap_or_default();
        if !self.gather(colony)? && snapshot.count <= self.log.base {
            return Ok(self.release(None));
        }
        self.log.trim(snapshot.count);
        let (before, limit) = (self.log.bytes(), LOG_FLOOR.max(snapshot.bytes / SNAPSHOT_SHARE));
        self.log.append(self.instance, self.saved, &self.unsaved);
        // Whoever takes the log past a multiple of the limit folds it: one instance, and another if that dies.
        let must_fold = self.must_erase || self.log.bytes() / limit > before / limit;
        let fold = if must_fold { Some((self.log.end(), colony.save()?)) } else { None };
        Ok(self.go(Stage::Writing(fold), Errand::Set(Key::Log, self.log.encode())))
    }

    fn release(&mut self, fold: Option<Fold>) -> Errand {
        self.released.append(&mut self.held);
        self.go(Stage::Releasing(fold), Errand::Release)
    }

    /// The next write leaves out of the log what `snapshot` holds.
    fn trim(&mut self, snapshot: Snapshot) -> Errand {
        (self.snapshot, self.must_erase) = (Some(snapshot), false);
        self.go(Stage::ReadingLog, Errand::Get(Key::Log))
    }
}

fn storage(message: &str) -> Error {
    Error::new(Code::Storage, message)
}
