//! Every change to a deck or a memory, as data, so that a colony can put it in its journal.

use alloc::{boxed::Box, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    Card, DeckSettings, Gap, Growth, Knowledge, Layer, Memory, MemorySettings, Note, Proposal, Question,
    Subject, Verdict,
};
use crate::{Result, Text};

/// A call of the [`Knowledge`] method of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the method of its name")]
pub enum DeckEdit {
    Add(Box<Card>),
    Remove(Text),
    SetCards(Vec<Card>),
    Configure(DeckSettings),
    Feedback(Question, Verdict),
    Observe(Subject, Text, f64),
    Calibrate,
    /// What [`route`](Knowledge::route) does with a question that no card covers.
    NoteBlindSpot(Question),
    DismissBlindSpot(Text),
    ForgetUser(Text),
    SetGrowth(Growth),
    Propose(Box<Gap>, String, bool),
    Approve(u32, Option<String>),
    Reject(u32),
    RollBack(u32),
}

/// A call of the [`Memory`] method of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the method of its name")]
pub enum MemoryEdit {
    Remember(Box<Note>),
    Touch { user: Option<Text>, ids: Vec<Text> },
    Link { user: Option<Text>, from: Text, relation: Text, to: Text },
    SetLayer { user: Option<Text>, id: Text, layer: Layer },
    Forget { user: Option<Text>, id: Text },
    ForgetEpisode { user: Option<Text>, episode: Text },
    ForgetUser(Option<Text>),
    Sweep,
    Configure(MemorySettings),
}

/// What the method behind an edit returns. It serialises as that value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Edited {
    /// It returns nothing.
    Nothing,
    /// The card that was replaced or removed.
    Card(Option<Box<Card>>),
    /// The proposal that was made or decided.
    Proposal(Box<Proposal>),
    /// The id of the record that was remembered.
    Id(Text),
    /// Whether there was anything to erase.
    Found(bool),
    /// How many things were erased.
    Count(usize),
}

impl Edited {
    /// How many things were erased.
    pub fn count(&self) -> usize {
        match self {
            Self::Count(count) => *count,
            Self::Found(found) => usize::from(*found),
            Self::Nothing | Self::Card(_) | Self::Proposal(_) | Self::Id(_) => 0,
        }
    }

    /// The card that was replaced or removed.
    pub fn card(self) -> Option<Card> {
        if let Self::Card(card) = self { card.map(|card| *card) } else { None }
    }

    /// The id of the record that was remembered.
    pub fn id(self) -> Option<Text> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }
}

impl Knowledge {
    /// Makes a change that is given as data. On an error, nothing changes.
    pub fn edit(&mut self, edit: DeckEdit) -> Result<Edited> {
        let proposal = |proposal: Proposal| Edited::Proposal(proposal.into());
        match edit {
            DeckEdit::Add(card) => return Ok(Edited::Card(self.add(*card)?.map(Box::new))),
            DeckEdit::Remove(id) => return Ok(Edited::Card(self.remove(&id).map(Box::new))),
            DeckEdit::DismissBlindSpot(text) => return Ok(Edited::Found(self.dismiss_blind_spot(&text))),
            DeckEdit::ForgetUser(user) => return Ok(Edited::Count(self.forget_user(&user))),
            DeckEdit::Propose(gap, reply, keep) => return self.propose(&gap, &reply, keep).map(proposal),
            DeckEdit::Approve(number, answer) => {
                return self.approve(number, answer.as_deref()).map(proposal);
            }
            DeckEdit::Reject(number) => return self.reject(number).map(proposal),
            DeckEdit::RollBack(number) => return self.roll_back(number).map(proposal),
            DeckEdit::SetGrowth(growth) => self.set_growth(growth),
            DeckEdit::SetCards(cards) => self.set_cards(cards)?,
            DeckEdit::Configure(settings) => self.configure(settings)?,
            DeckEdit::Feedback(question, verdict) => self.feedback(question, verdict)?,
            DeckEdit::Observe(subject, name, quality) => self.observe(subject, &name, quality)?,
            DeckEdit::Calibrate => self.calibrate(),
            DeckEdit::NoteBlindSpot(question) => self.note_blind_spot(&question, None)?,
        }
        Ok(Edited::Nothing)
    }
}

impl Memory {
    /// Makes a change that is given as data. On an error, nothing changes.
    pub fn edit(&mut self, now: u64, edit: MemoryEdit) -> Result<Edited> {
        match edit {
            MemoryEdit::Remember(note) => return self.remember(now, *note).map(Edited::Id),
            MemoryEdit::Forget { user, id } => return self.forget(user.as_deref(), &id).map(Edited::Found),
            MemoryEdit::ForgetEpisode { user, episode } => {
                return self.forget_episode(user.as_deref(), &episode).map(Edited::Count);
            }
            MemoryEdit::ForgetUser(user) => return self.forget_user(user.as_deref()).map(Edited::Count),
            MemoryEdit::Sweep => return Ok(Edited::Count(self.sweep(now))),
            MemoryEdit::Touch { user, ids } => {
                self.touch(now, user.as_deref(), ids.iter().map(|id| &**id))?
            }
            MemoryEdit::Link { user, from, relation, to } => {
                self.link(user.as_deref(), &from, &relation, &to)?
            }
            MemoryEdit::SetLayer { user, id, layer } => self.set_layer(now, user.as_deref(), &id, layer)?,
            MemoryEdit::Configure(settings) => self.configure(settings)?,
        }
        Ok(Edited::Nothing)
    }
}
