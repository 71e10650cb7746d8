//! What goes into a memory, and what comes out.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{
    Text,
    error::{Result, ensure},
    knowledge::input::{check_embedding, check_name, check_share, check_size, is_default},
    limits,
};

/// How long a record lasts, and who may change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    /// Fixed rules, always in the prompt. They cannot be overwritten, outdated or forgotten one by one.
    Anchor,
    /// Approved changes and history. They cannot be overwritten, and only the owner's call moves one here.
    Structure,
    /// Facts, kept until they are forgotten.
    #[default]
    Knowledge,
    /// Recent turns. They fade, and those that prove useful become knowledge.
    Context,
    /// Identity and self-assessment, always in the prompt, and open to change.
    #[serde(rename = "self")]
    Identity,
}

/// Something to remember. Only the text is required.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Note {
    /// The words.
    pub text: Text,
    /// Unique among this user's records; an id in use overwrites that record. Left out, one is made.
    pub id: Option<Text>,
    /// Whose memory it is. Notes with no user are apart from every user's.
    pub user: Option<Text>,
    /// The conversation or document that it continues. Neighbours in an episode are recalled together.
    pub episode: Option<Text>,
    /// Who said it. This is matched too.
    pub speaker: Option<Text>,
    /// Knowledge, unless another is named.
    pub layer: Layer,
    /// From 0 to 1; 0.5 if left out.
    pub importance: Option<f64>,
    /// Labels to filter by.
    pub tags: Vec<Text>,
    /// What it is the current value of, such as `home town`. It outdates the last record with this key.
    pub key: Option<Text>,
    /// The id of a record that it outdates.
    pub replaces: Option<Text>,
    /// Keeps a context record from fading.
    pub protected: bool,
    /// The host's embedding of the text.
    pub embedding: Option<Vec<f32>>,
}

impl From<&str> for Note {
    fn from(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Something remembered. Times are the host's, in milliseconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "MemoryRecord"))]
pub struct Record {
    /// Unique among this user's records.
    pub id: Text,
    /// The words.
    pub text: Text,
    /// Where it is now.
    #[serde(default)]
    pub layer: Layer,
    /// From 0 to 1.
    pub importance: f64,
    /// When it was remembered.
    pub time: u64,
    /// When it was last remembered or used.
    pub last_used: u64,
    /// How often it was recalled as a close match, or said again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uses: u32,
    /// The share of its words of content that were new to this user's memory.
    pub novelty: f32,
    /// The conversation or document that it is part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub episode: Option<Text>,
    /// Who said it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<Text>,
    /// Labels to filter by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Text>,
    /// Shared by the versions of one fact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Text>,
    /// Whether a later version has replaced it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outdated: bool,
    /// Whether it is kept from fading.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protected: bool,
    /// Its ties to other records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// The host's embedding of the text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub embedding: Option<Vec<f32>>,
}

/// One end of a tie between two records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Link {
    /// The id of the record at the other end.
    pub other: Text,
    /// The host's name for the tie, such as `because`.
    pub relation: Text,
    /// Whether the tie starts here.
    pub outgoing: bool,
}

impl Record {
    pub(super) fn check(&self, width: &mut Option<usize>) -> Result<()> {
        // A silent turn keeps its place in an episode.
        let is_something = !self.text.trim().is_empty() || self.episode.is_some();
        ensure!(is_something, InvalidValue, "there is no text to remember");
        check_size("the text", self.text.len(), "bytes", limits::RECORD_BYTES)?;
        check_name("the id", Some(&self.id))?;
        for (what, name) in
            [("the episode", &self.episode), ("the speaker", &self.speaker), ("the key", &self.key)]
        {
            check_name(what, name.as_deref())?;
        }
        check_size("the record", self.tags.len(), "tags", limits::LINKS)?;
        check_size("the record", self.links.len(), "links", limits::LINKS)?;
        self.tags.iter().try_for_each(|tag| check_name("a tag", Some(tag)))?;
        check_share("importance", self.importance)?;
        check_share("novelty", self.novelty.into())?;
        check_embedding(self.embedding.as_deref(), width)
    }
}

/// Which of a user's records to look at. What is left out does not restrict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "MemoryFilter"))]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Only this episode.
    pub episode: Option<Text>,
    /// Only these layers.
    pub layers: Vec<Layer>,
    /// Only records with all of these tags.
    pub tags: Vec<Text>,
    /// Only the versions of this fact.
    pub key: Option<Text>,
    /// Only what was remembered at or after this time.
    pub since: Option<u64>,
    /// Only what was remembered before this time.
    pub until: Option<u64>,
    /// Outdated records too.
    pub history: bool,
}

impl Filter {
    pub(super) fn admits(&self, record: &Record) -> bool {
        (self.history || !record.outdated)
            && (self.episode.is_none() || self.episode == record.episode)
            && (self.key.is_none() || self.key == record.key)
            && (self.layers.is_empty() || self.layers.contains(&record.layer))
            && self.tags.iter().all(|tag| record.tags.contains(tag))
            && self.since.is_none_or(|since| record.time >= since)
            && self.until.is_none_or(|until| record.time < until)
    }
}

/// What to recall.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Cue {
    /// A question, or any text.
    pub text: Text,
    /// Whose memory to search.
    pub user: Option<Text>,
    /// The most records to return: 5.
    pub k: usize,
    /// The most tokens that their texts and speakers may come to, by estimate.
    pub tokens: Option<usize>,
    /// Which records to look at.
    pub filter: Filter,
    /// The host's embedding of the text.
    pub embedding: Option<Vec<f32>>,
}

impl Default for Cue {
    fn default() -> Self {
        Self::from("")
    }
}

impl From<&str> for Cue {
    fn from(text: &str) -> Self {
        Self { text: text.into(), user: None, k: 5, tokens: None, filter: Filter::default(), embedding: None }
    }
}

/// A record that a cue brought back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Recalled {
    /// Its id.
    pub id: Text,
    /// Its words.
    pub text: Text,
    /// From 0 to 1. It orders the results of one cue.
    pub score: f64,
    /// What earned it most of that.
    pub via: Via,
    /// Whether it matched well enough for this to count as a use.
    pub close: bool,
    /// Who said it.
    pub speaker: Option<Text>,
    /// When it was remembered.
    pub time: u64,
    /// Where it is.
    pub layer: Layer,
}

/// How a record was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Via {
    /// It matches the cue.
    Match,
    /// It is the current version of a fact whose earlier version matches.
    Revision,
    /// It stands near a match in an episode.
    Neighbour,
    /// It is linked to a match.
    Link,
}
