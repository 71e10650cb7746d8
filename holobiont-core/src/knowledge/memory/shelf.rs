//! One user's records and their index. Users share nothing, not even the rarity of a word.

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BTreeSet},
    format,
    vec::Vec,
};

use super::{
    Layer, Record,
    terms::{Code, Term, terms},
};
use crate::{
    Text,
    knowledge::{
        input::scale,
        postings::{Postings, Slot},
        words::fingerprint,
    },
    text::fold,
};

/// How often a term is in a record, and how many terms the record has.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frequency {
    pub count: u16,
    pub length: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub record: Record,
    /// Its terms in order.
    pub codes: Box<[Code]>,
}

/// A record's neighbours in its episode.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Neighbours {
    pub before: Option<Slot>,
    pub after: Option<Slot>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Shelf {
    /// The count of ids and keys that were made here.
    pub made: u64,
    pub postings: Postings<Frequency>,
    pub neighbours: Vec<Neighbours>,
    /// Context records that may fade.
    pub fading: BTreeSet<Slot>,
    /// Records that are always in the prompt.
    pub standing: BTreeSet<Slot>,
    /// Records with an embedding, and the reciprocal of its length.
    pub embedded: BTreeMap<Slot, f32>,
    /// The current version of each fact.
    pub current: BTreeMap<Text, Slot>,
    /// The last record of each episode.
    pub episodes: BTreeMap<Text, Slot>,
    by_print: Postings<()>,
    stored: Vec<Option<Box<Stored>>>,
    slots: BTreeMap<Text, Slot>,
    length: u64,
}

/// A record's terms and fingerprint.
pub(super) struct Reading {
    terms: Vec<Term>,
    print: u64,
}

impl Reading {
    pub fn of(record: &Record) -> Self {
        let folded = match &record.speaker {
            Some(speaker) => fold(&format!("{speaker}: {}", record.text)),
            None => fold(&record.text),
        };
        Self { terms: terms(&folded, |_| false), print: fingerprint(&folded) }
    }
}

impl Shelf {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn mean_length(&self) -> f32 {
        (self.length as f32 / self.len().max(1) as f32).max(1.0)
    }

    pub fn slot(&self, id: &str) -> Option<Slot> {
        self.slots.get(id).copied()
    }

    pub fn stored(&self, slot: Slot) -> &Stored {
        self.stored[slot as usize].as_ref().expect("only the slots of records are indexed")
    }

    pub fn record(&self, slot: Slot) -> &Record {
        &self.stored(slot).record
    }

    /// In the order of remembering.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.stored.iter().flatten().map(|stored| &stored.record)
    }

    /// From the last record of an episode to its first.
    pub fn episode(&self, episode: &str) -> impl Iterator<Item = Slot> {
        let last = self.episodes.get(episode).copied();
        core::iter::successors(last, |&slot| self.neighbours[slot as usize].before)
    }

    /// Records with the same speaker and words, the newest first.
    pub fn repeats(&self, reading: &Reading) -> impl Iterator<Item = Slot> {
        self.by_print.get(reading.print).iter().rev().map(|&(slot, ())| slot)
    }

    pub fn novelty(&self, reading: &Reading) -> f32 {
        let topics = || reading.terms.iter().filter(|term| term.is_topical());
        let new = topics().filter(|term| self.postings.get(term.hash).is_empty()).count();
        new as f32 / topics().count().max(1) as f32
    }

    /// The record's id must be free.
    pub fn push(&mut self, record: Record, Reading { mut terms, print }: Reading) {
        let slot = self.stored.len() as Slot;
        let codes: Box<[Code]> = terms.iter().map(Term::code).collect();
        let short = |count: usize| u16::try_from(count).unwrap_or(u16::MAX);
        terms.sort_unstable_by_key(|term| term.hash);
        for run in terms.chunk_by(|one, next| one.hash == next.hash) {
            self.postings.set(
                run[0].hash,
                slot,
                Frequency { count: short(run.len()), length: short(codes.len()) },
            );
        }
        self.by_print.set(print, slot, ());
        self.length += codes.len() as u64;

        let before = record.episode.clone().and_then(|episode| self.episodes.insert(episode, slot));
        self.neighbours.push(Neighbours { before, after: None });
        if let Some(before) = before {
            self.neighbours[before as usize].after = Some(slot);
        }
        self.embedded.extend(record.embedding.as_deref().map(|embedding| (slot, scale(embedding))));
        self.slots.insert(record.id.clone(), slot);
        self.stored.push(Some(Box::new(Stored { record, codes })));
        self.file(slot);
    }

    /// Changes anything of a record but its id, text, speaker, episode and embedding.
    pub fn edit(&mut self, slot: Slot, change: impl FnOnce(&mut Record)) {
        self.unfile(slot);
        if let Some(stored) = &mut self.stored[slot as usize] {
            change(&mut stored.record);
        }
        self.file(slot);
    }

    /// Leaves no trace of a record, in the index or in the links of others.
    pub fn erase(&mut self, slot: Slot) {
        self.unfile(slot);
        let Some(Stored { record, codes }) = self.stored[slot as usize].take().map(|stored| *stored) else {
            return;
        };
        let reading = Reading::of(&record);
        reading.terms.iter().for_each(|term| self.postings.unset(term.hash, slot));
        self.by_print.unset(reading.print, slot);
        self.length -= codes.len() as u64;
        self.embedded.remove(&slot);
        self.slots.remove(&record.id);
        for link in &record.links {
            if let Some(other) = self.slot(&link.other) {
                self.edit(other, |other| other.links.retain(|link| link.other != record.id));
            }
        }

        let Neighbours { before, after } = core::mem::take(&mut self.neighbours[slot as usize]);
        if let Some(before) = before {
            self.neighbours[before as usize].after = after;
        }
        match (after, before, record.episode) {
            (Some(after), ..) => self.neighbours[after as usize].before = before,
            (None, Some(before), Some(episode)) => drop(self.episodes.insert(episode, before)),
            (None, None, Some(episode)) => drop(self.episodes.remove(&episode)),
            (None, _, None) => {}
        }
    }

    /// Closes the holes once they outnumber the records. Slots change.
    pub fn compact(&mut self) {
        if self.stored.len() > 2 * self.len() + 64 {
            let old = core::mem::replace(self, Self { made: self.made, ..Self::default() });
            for stored in old.stored.into_iter().flatten() {
                let reading = Reading::of(&stored.record);
                self.push(stored.record, reading);
            }
        }
    }

    fn file(&mut self, slot: Slot) {
        let Record { layer, protected, outdated, ref key, .. } = *self.record(slot);
        if let Some(key) = key.clone().filter(|_| !outdated) {
            self.current.insert(key, slot);
        }
        self.fading.extend((layer == Layer::Context && !protected).then_some(slot));
        self.standing.extend((matches!(layer, Layer::Anchor | Layer::Identity) && !outdated).then_some(slot));
    }

    fn unfile(&mut self, slot: Slot) {
        if let Some(key) = self.record(slot).key.clone().filter(|key| self.current.get(key) == Some(&slot)) {
            self.current.remove(&key);
        }
        self.fading.remove(&slot);
        self.standing.remove(&slot);
    }
}
