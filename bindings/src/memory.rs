//! The memory's handle.

use holobiont_core::Text;
use holobiont_core::knowledge::{
    self, Cue, Edited, Filter, Layer, MemoryEdit, MemorySettings, Note, Recalled,
};
use serde::Deserialize;

use crate::guard::Guard;
use crate::json::{from_json, or_default};
use crate::{Code, Result, to_json};

/// [Records](knowledge::Memory) of what was said, kept apart for each user. `now` is in milliseconds since 1970.
#[derive(Debug)]
pub struct Memory(Guard<knowledge::Memory>);

/// What [`Memory::command`] takes. A user is a name or `null`. One that names no result gives `null`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum MemoryCommand {
    /// Keeps a note. Gives its id.
    Remember(Box<Note>),
    /// Gives what is `Recalled`, best first.
    Recall(Box<Cue>),
    /// Gives the number of records.
    Count,
    /// Gives the `MemorySettings`.
    Settings,
    /// Replaces the settings.
    Configure(MemorySettings),
    /// Of a user and an id: gives the `MemoryRecord`, or `null`.
    Get(Option<Text>, Text),
    /// Of a user: gives the `MemoryRecord`s that belong in every prompt.
    Standing(Option<Text>),
    /// Of a user: gives the `MemoryRecord`s that pass the filter, in order of time.
    Timeline(Option<Text>, Filter),
    /// Of a user, an id, a relation and another id: ties the two records.
    Link(Option<Text>, Text, Text, Text),
    /// Of a user and an id: moves the record to this layer.
    SetLayer(Option<Text>, Text, Layer),
    /// Of a user and an id: erases the record. Gives whether there was one.
    Forget(Option<Text>, Text),
    /// Of a user and an episode: erases its records. Gives their number.
    ForgetEpisode(Option<Text>, Text),
    /// Erases a user's records. Gives their number.
    ForgetUser(Option<Text>),
    /// Erases what has faded. Gives the number of records.
    Sweep,
}

/// A memory that stands alone, or one of a colony's, where every change must go through the journal.
pub(crate) trait Records {
    fn read(&mut self) -> Result<&knowledge::Memory>;
    fn edit(&mut self, now: u64, edit: MemoryEdit) -> Result<Edited>;
    fn recall(&mut self, now: u64, cue: Cue) -> Result<Vec<Recalled>>;
}

impl Records for knowledge::Memory {
    fn read(&mut self) -> Result<&Self> {
        Ok(self)
    }

    fn edit(&mut self, now: u64, edit: MemoryEdit) -> Result<Edited> {
        self.edit(now, edit)
    }

    fn recall(&mut self, now: u64, cue: Cue) -> Result<Vec<Recalled>> {
        self.recall(now, cue)
    }
}

/// With the persona whose memory is meant.
impl Records for (&mut holobiont_core::Colony, Option<&str>) {
    fn read(&mut self) -> Result<&knowledge::Memory> {
        self.0.memory(self.1)
    }

    fn edit(&mut self, now: u64, edit: MemoryEdit) -> Result<Edited> {
        self.0.edit_memory(now, self.1, edit)
    }

    fn recall(&mut self, now: u64, cue: Cue) -> Result<Vec<Recalled>> {
        self.0.recall_memory(now, self.1, &cue)
    }
}

impl MemoryCommand {
    pub(crate) fn run(self, memory: &mut dyn Records, now: u64) -> Result<String> {
        let edit = match self {
            Self::Recall(cue) => return Ok(to_json(&memory.recall(now, *cue)?)),
            Self::Count => return Ok(to_json(&memory.read()?.len())),
            Self::Settings => return Ok(to_json(memory.read()?.settings())),
            Self::Get(user, id) => return Ok(to_json(&memory.read()?.get(user.as_deref(), &id))),
            Self::Standing(user) => return Ok(to_json(&memory.read()?.standing(user.as_deref())?)),
            Self::Timeline(user, filter) => {
                return Ok(to_json(&memory.read()?.timeline(now, user.as_deref(), &filter)?));
            }
            Self::Remember(note) => MemoryEdit::Remember(note),
            Self::Configure(settings) => MemoryEdit::Configure(settings),
            Self::Link(user, from, relation, to) => MemoryEdit::Link { user, from, relation, to },
            Self::SetLayer(user, id, layer) => MemoryEdit::SetLayer { user, id, layer },
            Self::Forget(user, id) => MemoryEdit::Forget { user, id },
            Self::ForgetEpisode(user, episode) => MemoryEdit::ForgetEpisode { user, episode },
            Self::ForgetUser(user) => MemoryEdit::ForgetUser(user),
            Self::Sweep => MemoryEdit::Sweep,
        };
        Ok(to_json(&memory.edit(now, edit)?))
    }
}

impl Memory {
    /// An empty memory. `settings` are `MemorySettings` as JSON.
    pub fn new(settings: Option<&str>) -> Result<Self> {
        Guard::new(|| knowledge::Memory::with_settings(or_default(settings, Code::InvalidConfig)?)).map(Self)
    }

    /// The memory that [`save`](Self::save) gave these bytes.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        Guard::new(|| knowledge::Memory::load(bytes)).map(Self)
    }

    /// Keeps a text, and returns its id. `options` is the rest of a `Note`, as JSON.
    pub fn remember(&mut self, now: u64, text: &str, options: Option<&str>) -> Result<Text> {
        let note = || Ok(Note { text: text.into(), ..or_default(options, Code::InvalidValue)? });
        self.0.with(|memory| memory.remember(now, note()?))
    }

    /// The at most `k` records that bear most on a text. `options` is the rest of a `Cue`, as JSON.
    pub fn recall(
        &mut self,
        now: u64,
        text: &str,
        k: Option<usize>,
        options: Option<&str>,
    ) -> Result<Vec<Recalled>> {
        self.0.with(|memory| {
            let cue: Cue = or_default(options, Code::InvalidValue)?;
            memory.recall(now, Cue { text: text.into(), k: k.unwrap_or(cue.k), ..cue })
        })
    }

    /// Runs a [`MemoryCommand`], given as JSON, and returns its result as JSON.
    pub fn command(&mut self, now: u64, command: &str) -> Result<String> {
        self.0.with(|memory| from_json::<MemoryCommand>(command, Code::InvalidValue)?.run(memory, now))
    }

    /// Every record.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.with(|memory| Ok(memory.save()))
    }
}
