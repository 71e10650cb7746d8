//! The memory: each user's shelf, behind one interface.

use alloc::{borrow::Cow, collections::BTreeMap, format, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    Cue, Filter, Layer, Link, MemorySettings, Note, Recalled, Record,
    recall::Recall,
    shelf::{Reading, Shelf},
};
use crate::{
    Id, Text,
    error::{Result, ensure, error},
    knowledge::{
        input::{check_embedding, check_name, check_size},
        postings::Slot,
    },
    limits,
    state::frame::{self, Content},
};

/// What was said and learned, kept apart for each user. `now` is the host's time in milliseconds.
///
/// ```
/// use holobiont_core::knowledge::Memory;
///
/// let mut memory = Memory::new();
/// let id = memory.remember(0, "Ana moved to Porto in May")?;
/// assert_eq!(memory.recall(1_000, "where does Ana live?")?[0].id, id);
/// # Ok::<(), holobiont_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Memory {
    settings: MemorySettings,
    /// By user. No user has the empty name, so it stands for none.
    shelves: BTreeMap<Text, Shelf>,
    /// The numbers in an embedding.
    width: Option<usize>,
}

fn name(user: Option<&str>) -> Result<&str> {
    check_name("the user", user)?;
    Ok(user.unwrap_or_default())
}

impl Memory {
    /// An empty memory with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty memory with settings of its own.
    pub fn with_settings(settings: MemorySettings) -> Result<Self> {
        settings.check()?;
        Ok(Self { settings, ..Self::default() })
    }

    /// The current settings.
    pub fn settings(&self) -> &MemorySettings {
        &self.settings
    }

    /// Changes the settings. They apply to the records that are there too.
    pub fn configure(&mut self, settings: MemorySettings) -> Result<()> {
        settings.check()?;
        self.settings = settings;
        Ok(())
    }

    /// Stores a note and returns its id. A note that only repeats a record, and brings no id or episode of
    /// its own, reinforces that record instead. On an error, nothing changes.
    pub fn remember(&mut self, now: u64, note: impl Into<Note>) -> Result<Text> {
        self.remember_as(now, note.into(), None)
    }

    /// Names a new record after `unique`, for writers that cannot share a count.
    pub(crate) fn remember_as(&mut self, now: u64, note: Note, unique: Option<Id>) -> Result<Text> {
        let user = name(note.user.as_deref())?;
        let named = note.id.is_some();
        let mut record = Record {
            id: note.id.unwrap_or_else(|| "m".into()),
            text: note.text,
            layer: note.layer,
            importance: note.importance.unwrap_or(0.5),
            time: now,
            last_used: now,
            uses: 0,
            novelty: 0.0,
            episode: note.episode,
            speaker: note.speaker,
            tags: note.tags,
            key: note.key,
            outdated: false,
            protected: note.protected,
            links: Vec::new(),
            embedding: note.embedding,
        };
        let mut width = self.width;
        record.check(&mut width)?;
        let empty = Shelf::default();
        let shelf = self.shelves.get(user).unwrap_or(&empty);
        let change = shelf.plan(&mut record, named, note.replaces.as_deref())?;

        self.width = width;
        let shelf = match self.shelves.get_mut(user) {
            Some(shelf) => shelf,
            None => self.shelves.entry(user.into()).or_default(),
        };
        Ok(shelf.write(record, change, unique, &self.settings))
    }

    /// The records that fit a cue best, best first. Close matches count as used: they stay fresh, and
    /// context that is used enough becomes knowledge.
    pub fn recall(&mut self, now: u64, cue: impl Into<Cue>) -> Result<Vec<Recalled>> {
        let cue = cue.into();
        let recalled = self.peek(now, &cue)?;
        self.touch(
            now,
            cue.user.as_deref(),
            recalled.iter().filter(|item| item.close).map(|item| &*item.id),
        )?;
        Ok(recalled)
    }

    /// Recalls, and changes nothing.
    pub fn peek(&self, now: u64, cue: &Cue) -> Result<Vec<Recalled>> {
        check_size("the cue", cue.text.len(), "bytes", limits::TASK_BYTES)?;
        check_size("the recall", cue.k, "records", limits::RECALLED)?;
        check_embedding(cue.embedding.as_deref(), &mut { self.width })?;
        let shelf = self.shelves.get(name(cue.user.as_deref())?);
        Ok(shelf.map_or_else(Vec::new, |shelf| Recall { shelf, settings: &self.settings, cue, now }.run()))
    }

    /// Counts a use of each record, as [`recall`](Self::recall) does. Ids that are gone are passed over.
    pub fn touch<'a>(
        &mut self,
        now: u64,
        user: Option<&str>,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let Some(shelf) = self.shelves.get_mut(name(user)?) else { return Ok(()) };
        for id in ids {
            if let Some(slot) =
                shelf.slot(id).filter(|&slot| !self.settings.has_faded(shelf.record(slot), now))
            {
                shelf.reinforce(slot, now);
            }
        }
        Ok(())
    }

    /// The record with this id.
    pub fn get(&self, user: Option<&str>, id: &str) -> Option<&Record> {
        let shelf = self.shelves.get(name(user).ok()?)?;
        Some(shelf.record(shelf.slot(id)?))
    }

    /// Every record of a user, faded and outdated ones too.
    pub(crate) fn records_of(&self, user: Option<&str>) -> impl Iterator<Item = &Record> + use<'_> {
        self.shelves.get(user.unwrap_or_default()).into_iter().flat_map(Shelf::records)
    }

    /// The anchors and the current records of the self layer: what belongs in every prompt.
    pub fn standing(&self, user: Option<&str>) -> Result<Vec<&Record>> {
        let shelf = self.shelves.get(name(user)?).into_iter();
        Ok(shelf.flat_map(|shelf| shelf.standing.iter().map(|&slot| shelf.record(slot))).collect())
    }

    /// The records that pass a filter, oldest first.
    pub fn timeline(&self, now: u64, user: Option<&str>, filter: &Filter) -> Result<Vec<&Record>> {
        let Some(shelf) = self.shelves.get(name(user)?) else { return Ok(Vec::new()) };
        let wanted = |record: &&Record| filter.admits(record) && !self.settings.has_faded(record, now);
        let mut records: Vec<_> = match &filter.episode {
            Some(episode) => shelf.episode(episode).map(|slot| shelf.record(slot)).filter(wanted).collect(),
            None => shelf.records().filter(wanted).collect(),
        };
        if filter.episode.is_some() {
            records.reverse();
        }
        crate::order::sort_by_key(&mut records, |record| record.time);
        Ok(records)
    }

    /// Ties two of a user's records, so that a match on either brings up the other.
    pub fn link(&mut self, user: Option<&str>, from: &str, relation: &str, to: &str) -> Result<()> {
        check_name("the relation", Some(relation))?;
        ensure!(from != to, InvalidValue, "a record cannot be linked to itself");
        let (start, (shelf, end)) = (self.find(user, from)?.1, self.find(user, to)?);
        let link = |other: &str, outgoing| Link { other: other.into(), relation: relation.into(), outgoing };
        let ends = [(start, link(to, true)), (end, link(from, false))];
        if shelf.record(start).links.contains(&ends[0].1) {
            return Ok(());
        }
        for (slot, _) in &ends {
            check_size("the record", shelf.record(*slot).links.len() + 1, "links", limits::LINKS)?;
        }
        for (slot, link) in ends {
            shelf.edit(slot, |record| record.links.push(link));
        }
        Ok(())
    }

    /// Moves a record to another layer. This is the owner's approval, and the only way out of the anchor
    /// layer: do not offer it to a model.
    pub fn set_layer(&mut self, now: u64, user: Option<&str>, id: &str, layer: Layer) -> Result<()> {
        let (shelf, slot) = self.find(user, id)?;
        shelf.edit(slot, |record| (record.layer, record.last_used) = (layer, record.last_used.max(now)));
        Ok(())
    }

    /// Erases a record, and returns whether there was one. An anchor is refused.
    pub fn forget(&mut self, user: Option<&str>, id: &str) -> Result<bool> {
        self.erase(user, |shelf| shelf.slot(id).into_iter().collect()).map(|erased| erased > 0)
    }

    /// Erases an episode, and returns how many records it had. One that holds an anchor is refused.
    pub fn forget_episode(&mut self, user: Option<&str>, episode: &str) -> Result<usize> {
        self.erase(user, |shelf| shelf.episode(episode).collect())
    }

    /// Erases a user's name and all their records, anchors too, and returns how many there were.
    pub fn forget_user(&mut self, user: Option<&str>) -> Result<usize> {
        Ok(self.shelves.remove(name(user)?).map_or(0, |shelf| shelf.len()))
    }

    /// Erases every user's faded context, and returns how many records that was. Faded records are never
    /// recalled, but stay in saved state until this is called or their user adds context.
    pub fn sweep(&mut self, now: u64) -> usize {
        self.shelves.values_mut().map(|shelf| shelf.sweep(&self.settings, now)).sum()
    }

    /// The number of records, of all users.
    pub fn len(&self) -> usize {
        self.shelves.values().map(Shelf::len).sum()
    }

    /// Whether there is no record.
    pub fn is_empty(&self) -> bool {
        self.shelves.values().all(|shelf| shelf.len() == 0)
    }

    /// The records and settings. It holds no index, so nothing of a forgotten record is in it.
    pub fn save(&self) -> Vec<u8> {
        frame::seal(Content::Memory, self)
    }

    /// The memory that [`save`](Self::save) wrote, which behaves exactly as the original would.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        frame::open(Content::Memory, bytes)
    }

    fn find(&mut self, user: Option<&str>, id: &str) -> Result<(&mut Shelf, Slot)> {
        let found =
            self.shelves.get_mut(name(user)?).and_then(|shelf| shelf.slot(id).map(|slot| (shelf, slot)));
        found.ok_or_else(|| error!(UnknownId, "there is no record with the id {id:.64?}"))
    }

    fn erase(&mut self, user: Option<&str>, choose: impl FnOnce(&Shelf) -> Vec<Slot>) -> Result<usize> {
        let Some(shelf) = self.shelves.get_mut(name(user)?) else { return Ok(0) };
        let slots = choose(shelf);
        slots.iter().try_for_each(|&slot| shelf.record(slot).check_unanchored("forgotten"))?;
        slots.iter().for_each(|&slot| shelf.erase(slot));
        shelf.compact();
        Ok(slots.len())
    }

    fn restore(Saved { settings, mut width, users }: Saved) -> Result<Self> {
        settings.check()?;
        let mut shelves = BTreeMap::new();
        for (user, SavedShelf { made, records }) in users {
            let mut shelf = Shelf::default();
            shelf.made = made;
            for record in records.into_iter().map(Cow::into_owned) {
                record.check(&mut width).map_err(|error| error.at(format!("record {:.64?}", record.id)))?;
                ensure!(
                    shelf.slot(&record.id).is_none(),
                    DamagedState,
                    "two records have the id {:?}",
                    record.id
                );
                let reading = Reading::of(&record);
                shelf.push(record, reading);
            }
            shelves.insert(user, shelf);
        }
        Ok(Self { settings, shelves, width })
    }
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    settings: MemorySettings,
    width: Option<usize>,
    users: BTreeMap<Text, SavedShelf<'a>>,
}

#[derive(Serialize, Deserialize)]
struct SavedShelf<'a> {
    made: u64,
    records: Vec<Cow<'a, Record>>,
}

impl Serialize for Memory {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let users = self.shelves.iter().map(|(user, shelf)| {
            (
                user.clone(),
                SavedShelf { made: shelf.made, records: shelf.records().map(Cow::Borrowed).collect() },
            )
        });
        Saved { settings: self.settings, width: self.width, users: users.collect() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Memory {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::restore(Saved::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
