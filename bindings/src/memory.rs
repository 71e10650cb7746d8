//! The memory's handle.

use holobiont_core::Text;
use holobiont_core::knowledge::{self, Cue, Filter, Layer, MemorySettings, Note, Recalled};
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
        use MemoryCommand as Command;
        self.0.with(|memory| {
            Ok(match from_json(command, Code::InvalidValue)? {
                Command::Count => to_json(&memory.len()),
                Command::Settings => to_json(memory.settings()),
                Command::Configure(settings) => to_json(&memory.configure(settings)?),
                Command::Get(user, id) => to_json(&memory.get(user.as_deref(), &id)),
                Command::Standing(user) => to_json(&memory.standing(user.as_deref())?),
                Command::Timeline(user, filter) => {
                    to_json(&memory.timeline(now, user.as_deref(), &filter)?)
                }
                Command::Link(user, from, relation, to) => {
                    to_json(&memory.link(user.as_deref(), &from, &relation, &to)?)
                }
                Command::SetLayer(user, id, layer) => {
                    to_json(&memory.set_layer(now, user.as_deref(), &id, layer)?)
                }
                Command::Forget(user, id) => to_json(&memory.forget(user.as_deref(), &id)?),
                Command::ForgetEpisode(user, name) => {
                    to_json(&memory.forget_episode(user.as_deref(), &name)?)
                }
                Command::ForgetUser(user) => to_json(&memory.forget_user(user.as_deref())?),
                Command::Sweep => to_json(&memory.sweep(now)),
            })
        })
    }

    /// Every record.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.with(|memory| Ok(memory.save()))
    }
}
