//! The two values that a colony keeps in a key-value store. Numbers are little-endian.

use std::collections::VecDeque;

use crate::{Code, Error, Result};

const LOG: &[u8; 7] = b"HOLOLOG";
const SNAPSHOT: &[u8; 7] = b"HOLOSNP";
const VERSION: u8 = 1;
/// How many of the latest writers can learn whether a write with no answer took effect.
const WRITERS: usize = 128;

/// The batches of the journal since a snapshot. Batches count from 1, over the colony's whole life.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Log {
    /// How many came before these. The stored snapshot holds at least that many.
    pub base: u64,
    /// Each with the instance that wrote it.
    pub batches: VecDeque<(u64, Vec<u8>)>,
    /// Instances, and how many batches each has written.
    writers: VecDeque<(u64, u64)>,
}

impl Log {
    pub fn end(&self) -> u64 {
        self.base + self.batches.len() as u64
    }

    pub fn bytes(&self) -> usize {
        self.batches.iter().map(|(_, batch)| batch.len()).sum()
    }

    pub fn written_by(&self, instance: u64) -> u64 {
        self.writers.iter().find(|(writer, _)| *writer == instance).map_or(0, |(_, count)| *count)
    }

    /// Adds the batches of an instance that has written `before` others.
    pub fn append(&mut self, instance: u64, before: u64, batches: &[Vec<u8>]) {
        self.batches.extend(batches.iter().map(|batch| (instance, batch.clone())));
        self.writers.retain(|(writer, _)| *writer != instance);
        self.writers.push_front((instance, before + batches.len() as u64));
        self.writers.truncate(WRITERS);
    }

    /// Drops what a snapshot of `count` batches holds.
    pub fn trim(&mut self, count: u64) {
        while self.base < count && self.batches.pop_front().is_some() {
            self.base += 1;
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = header(LOG, self.base);
        bytes.extend(pair(self.writers.len() as u64, self.batches.len() as u64));
        bytes.extend(self.writers.iter().flat_map(|&(writer, count)| pair(writer, count)));
        for (writer, batch) in &self.batches {
            bytes.extend(pair(*writer, batch.len() as u64));
            bytes.extend(batch);
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (base, mut reader) = Reader::open(LOG, bytes)?;
        let mut log = Self { base, ..Self::default() };
        let (writers, batches) = reader.pair()?;
        for _ in 0..writers {
            log.writers.push_back(reader.pair()?);
        }
        for _ in 0..batches {
            let (writer, length) = reader.pair()?;
            log.batches.push_back((writer, reader.take(length)?.to_vec()));
        }
        Ok(log)
    }
}

/// What a colony saved when it held `count` batches.
pub(super) fn encode_snapshot(count: u64, saved: &[u8]) -> Vec<u8> {
    [&header(SNAPSHOT, count), saved].concat()
}

pub(super) fn decode_snapshot(bytes: &[u8]) -> Result<(u64, &[u8])> {
    Reader::open(SNAPSHOT, bytes).map(|(count, rest)| (count, rest.0))
}

fn header(magic: &[u8], count: u64) -> Vec<u8> {
    [magic, &[VERSION], &count.to_le_bytes()].concat()
}

fn pair(first: u64, second: u64) -> impl Iterator<Item = u8> {
    first.to_le_bytes().into_iter().chain(second.to_le_bytes())
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn open(magic: &[u8], bytes: &'a [u8]) -> Result<(u64, Self)> {
        let foreign = || Error::new(Code::DamagedState, "it holds a value that Holobiont did not save");
        let mut reader = Self(bytes.strip_prefix(magic).ok_or_else(foreign)?);
        if reader.take(1)?[0] > VERSION {
            return Err(Error::new(Code::NewerState, "a later release wrote it: upgrade Holobiont"));
        }
        let count = reader.number()?;
        if count > u64::MAX / 2 { Err(foreign()) } else { Ok((count, reader)) }
    }

    fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(length).ok().and_then(|length| self.0.split_off(..length));
        taken.ok_or_else(|| Error::new(Code::DamagedState, "it holds a value that is cut short"))
    }

    fn number(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.take(8)?.try_into().expect("it has eight bytes")))
    }

    fn pair(&mut self) -> Result<(u64, u64)> {
        Ok((self.number()?, self.number()?))
    }
}
