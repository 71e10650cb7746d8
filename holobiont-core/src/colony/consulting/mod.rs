//! The knowledge stage: what a colony knows before it calls a model.
//!
//! | file | job |
//! |---|---|
//! | `library` | the saved state, and the journal's entries |
//! | `briefing` | what a task is told: cards, memories and its persona |
//! | `lone` | a card that answers with no model |
//! | `answer` | a model's answer: its voice, its support, and what its score teaches |
//! | `workflow` | the stages of a species that call no model |
//! | `forgetting` | erasing a text from every place that it reached |

mod answer;
mod briefing;
mod forgetting;
mod library;
mod lone;
mod workflow;

use alloc::boxed::Box;
use alloc::vec::Vec;

pub(super) use self::briefing::Consultation;
use self::library::Declaration;
pub(super) use self::library::{Entry, Library};
use super::Colony;
use super::shared::Record;
use crate::error::unknown;
use crate::knowledge::{
    Cue, DeckEdit, Edited, Knowledge, Memory, MemoryEdit, Persona, Question, Recalled, Route, State,
};
use crate::{Config, Result, Task, Text};

/// What the config said of cards and personas, until it is in a store.
#[derive(Debug, Default)]
pub(super) struct Declared {
    declaration: Option<Box<Declaration>>,
    /// Whether the state came from elsewhere. If not, it holds the declaration only because this process put it there.
    is_adopted: bool,
}

impl Declared {
    pub fn of(config: &mut Config) -> Self {
        Self { declaration: Declaration::of(config).map(Box::new), is_adopted: false }
    }
}

pub(super) fn erases(entry: &Entry) -> bool {
    entry.erases()
}

/// False for what tasks note in passing, which can wait for a fleet's next edition of the library.
pub(super) fn is_edit(entry: &Entry) -> bool {
    !matches!(
        entry,
        Entry::Answered(..)
            | Entry::Scored(_)
            | Entry::Missed(..)
            | Entry::Deck(DeckEdit::NoteBlindSpot(_))
            | Entry::Memory { edit: MemoryEdit::Touch { .. }, .. }
    )
}

pub(super) fn forgotten_user(entry: &Entry) -> Option<&Text> {
    if let Entry::ForgotUser(user) = entry { Some(user) } else { None }
}

pub(super) fn declares(record: &Record) -> bool {
    matches!(record, Record::Known(entry) if matches!(**entry, Entry::Declared(_)))
}

impl Colony {
    /// The colony's cards, with all that was learned about them.
    pub fn knowledge(&mut self) -> &Knowledge {
        &self.shared.library.open().deck
    }

    /// Changes the cards, or what is known of them.
    pub fn edit_knowledge(&mut self, edit: DeckEdit) -> Result<Edited> {
        self.enter(Entry::Deck(edit))
    }

    /// Routes a question to the cards, as a task would be, and logs it if it is a blind spot.
    pub fn route(&mut self, question: Question) -> Result<Route> {
        let route = self.knowledge().peek(&question)?;
        if route.state == State::BlindSpot {
            self.edit_knowledge(DeckEdit::NoteBlindSpot(question))?;
        }
        Ok(route)
    }

    /// Recalls from a [`memory`](Self::memory), and counts a use of the close matches.
    pub fn recall_memory(&mut self, now: u64, persona: Option<&str>, cue: &Cue) -> Result<Vec<Recalled>> {
        let recalled = self.memory(persona)?.peek(now, cue)?;
        let ids: Vec<_> = recalled.iter().filter(|item| item.close).map(|item| item.id.clone()).collect();
        if !ids.is_empty() {
            self.edit_memory(now, persona, MemoryEdit::Touch { user: cue.user.clone(), ids })?;
        }
        Ok(recalled)
    }

    /// The memory of a persona or, with `None`, of tasks that have none.
    pub fn memory(&mut self, persona: Option<&str>) -> Result<&Memory> {
        self.shared.library.open().memory(persona)
    }

    /// Changes a memory. What is forgotten is erased wherever else the colony keeps it, and forgetting a
    /// user in the colony's own memory is [`forget_user`](Self::forget_user).
    pub fn edit_memory(&mut self, now: u64, persona: Option<&str>, edit: MemoryEdit) -> Result<Edited> {
        if let (None, MemoryEdit::ForgetUser(Some(user))) = (persona, &edit) {
            let records = self.memory(None)?.records_of(Some(user)).count();
            return self.forget_user(user).map(|_| Edited::Count(records));
        }
        let doomed = self.doomed(persona, &edit)?;
        self.last_hold.serial += 1;
        let entry = Entry::Memory { now, persona: persona.map(Text::from), edit, id: self.last_hold };
        let edited = self.enter(entry)?;
        doomed.into_iter().try_for_each(|doomed| self.erase_traces(&doomed))?;
        Ok(edited)
    }

    /// The personas, by name.
    pub fn personas(&self) -> impl Iterator<Item = &Persona> {
        let held = self.shared.library.holdings.iter();
        held.flat_map(|held| held.personas.values()).map(|character| &character.persona)
    }

    /// Adds a persona, or replaces the one of its name, which keeps its memory.
    pub fn set_persona(&mut self, persona: Persona) -> Result<()> {
        self.enter(Entry::Persona(persona)).map(drop)
    }

    /// Erases a persona, its memory and the blind spots of its tasks, and tells whether there was one.
    pub fn remove_persona(&mut self, name: &str) -> Result<bool> {
        Ok(self.enter(Entry::PersonaRemoved(name.into()))?.count() > 0)
    }

    /// Makes a change and, unless it is refused, puts it in the journal.
    fn enter(&mut self, entry: Entry) -> Result<Edited> {
        let record = self.journal.is_some().then(|| Record::Known(entry.clone().into()));
        let edited = self.shared.library.apply(entry)?;
        self.journal.iter_mut().zip(record).for_each(|(journal, record)| journal.push(record));
        Ok(edited)
    }

    pub(super) fn validate_persona(&self, task: &Task) -> Result<()> {
        match (&task.persona, &self.shared.library.holdings) {
            (None, _) => Ok(()),
            (Some(name), Some(held)) => held.character(name).map(drop),
            (Some(name), None) => Err(unknown("persona", name, core::iter::empty())),
        }
    }

    /// Brings the state up to what the config says.
    pub(super) fn declare(&mut self) -> Result<()> {
        let Some(declaration) = self.declared.declaration.as_deref() else { return Ok(()) };
        if !(self.declared.is_adopted && self.shared.library.open().holds(declaration)) {
            self.enter(Entry::Declared(declaration.clone()))?;
        }
        Ok(())
    }

    /// After the state has been replaced by a saved one.
    pub(super) fn reopen_library(&mut self) {
        self.declared.is_adopted = true;
        self.shared.library.catch_up();
    }

    /// Puts what the config says in the journal. From there on it is a change like any other.
    pub(super) fn declare_to_all(&mut self) -> Result<()> {
        let declared = self.declare();
        self.declared = Declared::default();
        declared
    }

    /// Another process's config has been merged. This one's will be stored after it, and so has the last word.
    pub(super) fn declare_again(&mut self) {
        let own: Vec<_> = self.journal.iter().flatten().filter(|record| declares(record)).cloned().collect();
        own.into_iter().for_each(|record| self.apply(record));
    }
}
