//! Adding a record: first all that can be refused, then the change.

use alloc::format;

use super::{
    Layer, MemorySettings, Record,
    shelf::{Reading, Shelf},
};
use crate::{
    Id, Text,
    error::{Result, ensure, error},
    knowledge::{input::check_size, postings::Slot},
    limits,
};

/// Earlier records with the same words that are tried as the one to reinforce.
const REPEATS: usize = 8;

/// What a new record does to those that are there.
pub(super) struct Change {
    /// Whether the caller gave its id.
    named: bool,
    overwrites: Option<Slot>,
    /// The record that it names, and the current one of its key.
    outdates: [Option<Slot>; 2],
}

impl Record {
    pub(super) fn check_unanchored(&self, done: &str) -> Result<()> {
        ensure!(
            self.layer != Layer::Anchor,
            InvalidValue,
            "record {:?} is an anchor and cannot be {done}; its owner may move it to another layer first",
            self.id
        );
        Ok(())
    }

    /// Whether `new`, which has the same words, adds nothing to this.
    fn holds(&self, new: &Self) -> bool {
        !self.outdated
            && (self.layer == new.layer || (self.layer, new.layer) == (Layer::Knowledge, Layer::Context))
            && self.layer != Layer::Structure
            && self.episode.is_none()
            && (new.key.is_none() || self.key == new.key)
            && (new.embedding.is_none() || self.embedding == new.embedding)
            && new.tags.iter().all(|tag| self.tags.contains(tag))
            && self.importance >= new.importance
            && self.protected >= new.protected
    }
}

impl Shelf {
    /// Checks that a record may be written, and gives it the key of any that it replaces.
    pub fn plan(&self, record: &mut Record, named: bool, replaces: Option<&str>) -> Result<Change> {
        let overwrites = self.slot(&record.id).filter(|_| named);
        check_size(
            "the user's memory",
            self.len() + usize::from(overwrites.is_none()),
            "records",
            limits::RECORDS,
        )?;
        if let Some(old) = overwrites.map(|slot| self.record(slot)) {
            old.check_unanchored("overwritten")?;
            ensure!(
                old.layer != Layer::Structure,
                InvalidValue,
                "record {:?} is structure and cannot be overwritten; add one that replaces it",
                old.id
            );
        }
        let replaced = replaces.map(|id| {
            self.slot(id)
                .ok_or_else(|| error!(UnknownId, "there is no record with the id {id:.64?} to replace"))
        });
        let replaced = replaced.transpose()?;
        if record.key.is_none() {
            let forebear = replaced.or(overwrites.filter(|&slot| !self.record(slot).outdated));
            record.key = forebear.and_then(|slot| self.record(slot).key.clone());
        }
        let outdates = [replaced, record.key.as_ref().and_then(|key| self.current.get(key).copied())];
        outdates.iter().flatten().try_for_each(|&slot| self.record(slot).check_unanchored("outdated"))?;
        Ok(Change { named, overwrites, outdates })
    }

    pub fn write(
        &mut self,
        mut record: Record,
        change: Change,
        unique: Option<Id>,
        settings: &MemorySettings,
    ) -> Text {
        let (reading, now) = (Reading::of(&record), record.time);
        let repeated = self.repeats(&reading).take(REPEATS).find(|&slot| {
            let old = self.record(slot);
            old.holds(&record) && !settings.has_faded(old, now)
        });
        let only_repeats = !change.named && record.episode.is_none() && change.outdates[0].is_none();
        if let Some(slot) = repeated.filter(|_| only_repeats) {
            self.reinforce(slot, now);
            return self.record(slot).id.clone();
        }

        for slot in change.outdates.into_iter().flatten() {
            let key = record
                .key
                .get_or_insert_with(|| self.make("fact", |shelf, key| shelf.current.contains_key(key)));
            // A lasting fact is not given up for one that would fade.
            if record.layer == Layer::Context && self.record(slot).layer != Layer::Context {
                record.layer = Layer::Knowledge;
            }
            self.edit(slot, |old| (old.outdated, old.key) = (true, Some(key.clone())));
        }
        if !change.named {
            let given =
                unique.map(|id| Text::from(format!("auto:{id}"))).filter(|id| self.slot(id).is_none());
            record.id = given.unwrap_or_else(|| self.make("auto:", |shelf, id| shelf.slot(id).is_some()));
        }
        if let Some(slot) = change.overwrites {
            self.edit(slot, |old| record.links = core::mem::take(&mut old.links));
            self.erase(slot);
        }
        record.novelty = self.novelty(&reading);
        let (id, fades) = (record.id.clone(), record.layer == Layer::Context);
        self.push(record, reading);
        if fades {
            self.sweep(settings, now);
        }
        self.compact();
        id
    }

    /// A name that is not `taken`.
    fn make(&mut self, prefix: &str, taken: impl Fn(&Self, &str) -> bool) -> Text {
        loop {
            self.made = self.made.wrapping_add(1);
            let name = format!("{prefix}{}", self.made);
            if !taken(self, &name) {
                return name.into();
            }
        }
    }
}
