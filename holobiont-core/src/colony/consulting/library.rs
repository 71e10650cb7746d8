//! The colony's cards, memories and personas, and the journal's entries that change them.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure, unknown};
use crate::knowledge::{
    Card, Character, DeckEdit, DeckSettings, Edited, Knowledge, Memory, MemoryEdit, MemorySettings, Persona,
    Question, Reliance, Subject, fingerprint_of,
};
use crate::{Config, Id, Text, limits};

/// A colony that has never had a card, a record or a persona holds nothing here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::colony) struct Library {
    pub(super) holdings: Option<Box<Holdings>>,
    /// What a build without this stage was told and could not act on.
    unapplied: Vec<Entry>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Holdings {
    pub deck: Knowledge,
    pub memory: Memory,
    pub personas: BTreeMap<Text, Arc<Character>>,
    /// By persona. One outlives its persona's absence from a config, so that a slip there loses nothing.
    pub memories: BTreeMap<Text, Memory>,
    /// The cards and personas that the last config gave. The others were added at run time.
    given_cards: BTreeSet<Text>,
    given_personas: BTreeSet<Text>,
    /// Answers that may yet get feedback, oldest first.
    cases: VecDeque<(Id, Case)>,
}

/// All that a score can teach about one answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::colony) struct Case {
    pub model: Option<Text>,
    pub card: Option<(Question, Reliance)>,
    /// Whether it passed, if it has been scored.
    pub passed: Option<bool>,
}

/// What a config says that the library should hold. What it leaves out stays as it was saved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::colony) struct Declaration {
    cards: Option<Vec<Card>>,
    personas: Option<Vec<Persona>>,
    deck: Option<DeckSettings>,
    memory: Option<MemorySettings>,
}

/// A change to the library, as the journal has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::colony) enum Entry {
    Declared(Declaration),
    Deck(DeckEdit),
    /// A new record is named after `id`, so that processes which write at once never make the same name.
    Memory {
        now: u64,
        persona: Option<Text>,
        edit: MemoryEdit,
        id: Id,
    },
    Persona(Persona),
    PersonaRemoved(Text),
    /// A blind spot of a task, with its persona.
    Missed(Question, Option<Text>),
    /// With the number of answers that may wait.
    Answered(Id, Case, usize),
    /// A card's answer that was scored and never given.
    Scored(Case),
    /// Of a user, the questions with these prints.
    ForgotQuestions(Option<Text>, BTreeSet<u64>),
    ForgotUser(Text),
}

impl Entry {
    pub fn erases(&self) -> bool {
        use MemoryEdit::{Forget, ForgetEpisode, ForgetUser, Sweep};
        match self {
            Self::Deck(edit) => matches!(edit, DeckEdit::ForgetUser(_) | DeckEdit::DismissBlindSpot(_)),
            Self::Memory { edit, .. } => {
                matches!(edit, Forget { .. } | ForgetEpisode { .. } | ForgetUser(_) | Sweep)
            }
            Self::PersonaRemoved(_) | Self::ForgotQuestions(..) | Self::ForgotUser(_) => true,
            Self::Declared(_)
            | Self::Persona(_)
            | Self::Missed(..)
            | Self::Answered(..)
            | Self::Scored(_) => false,
        }
    }
}

impl Declaration {
    /// Takes the cards and personas out of `config`, since the state is where they are kept.
    pub fn of(config: &mut Config) -> Option<Self> {
        let (deck, memory) = (config.knowledge.deck(), config.memory.memory());
        let declaration = Self {
            deck: Some(deck).filter(|deck| config.cards.is_some() || *deck != DeckSettings::default()),
            memory: Some(memory).filter(|memory| *memory != MemorySettings::default()),
            cards: config.cards.take(),
            personas: config.personas.take(),
        };
        Some(declaration).filter(|declaration| *declaration != Self::default())
    }
}

fn id_of(card: &Card) -> &Text {
    if card.id.is_empty() { &card.title } else { &card.id }
}

impl Library {
    pub(super) fn open(&mut self) -> &mut Holdings {
        self.holdings.get_or_insert_default()
    }

    /// Acts on what another build left.
    pub fn catch_up(&mut self) {
        core::mem::take(&mut self.unapplied).into_iter().for_each(|entry| drop(self.apply(entry)));
    }

    /// A refused entry changes nothing.
    pub fn apply(&mut self, entry: Entry) -> Result<Edited> {
        let held = self.open();
        match entry {
            Entry::Declared(declaration) => held.declare(declaration)?,
            Entry::Deck(edit) => {
                if let DeckEdit::ForgetUser(user) = &edit {
                    held.forget_cases(|question| question.user.as_ref() == Some(user));
                }
                return held.deck.edit(edit);
            }
            Entry::Memory { now, persona, edit, id } => {
                let memory = held.memory_mut(persona.as_deref())?;
                return match edit {
                    MemoryEdit::Remember(note) => memory.remember_as(now, *note, Some(id)).map(Edited::Id),
                    edit => memory.edit(now, edit),
                };
            }
            Entry::Persona(persona) => held.admit(persona.try_into()?)?,
            Entry::PersonaRemoved(name) => {
                held.deck.forget_blind_spots_of(&name);
                let had_memory = held.memories.remove(&name).is_some();
                return Ok(Edited::Found(held.personas.remove(&name).is_some() || had_memory));
            }
            Entry::Missed(question, persona) => {
                // A task may outlast its persona, and must not bring back what was erased with it.
                held.memory(persona.as_deref())?;
                held.deck.note_blind_spot(&question, persona)?;
            }
            Entry::Answered(id, case, room) => held.await_feedback(id, case, room),
            Entry::Scored(case) => held.learn(case, false),
            Entry::ForgotQuestions(user, prints) => {
                held.deck.forget_questions(&user, &prints);
                held.forget_cases(|question| {
                    question.user == user && prints.contains(&fingerprint_of(&question.text))
                });
            }
            Entry::ForgotUser(user) => {
                let mut count = 0;
                for memory in held.memories.values_mut().chain([&mut held.memory]) {
                    count += memory.forget_user(Some(&user))?;
                }
                held.forget_cases(|question| question.user.as_ref() == Some(&user));
                return Ok(Edited::Count(count + held.deck.forget_user(&user)));
            }
        }
        Ok(Edited::Nothing)
    }

    /// Whether `entry` declares only what it holds.
    pub fn holds_already(&self, entry: &Entry) -> bool {
        matches!((entry, &self.holdings), (Entry::Declared(declaration), Some(held)) if held.holds(declaration))
    }

    /// Whether feedback on this task would teach it anything.
    pub fn awaits(&self, id: Id) -> bool {
        self.holdings.as_ref().is_some_and(|held| held.cases.iter().rev().any(|(other, _)| *other == id))
    }

    /// Takes the feedback on a task. One that only repeats the task's own score is not counted again.
    pub fn rate(&mut self, id: Id, passed: bool) {
        let Some(held) = &mut self.holdings else { return };
        let at = held.cases.iter().rposition(|(other, _)| *other == id);
        if let Some((_, case)) = at.and_then(|at| held.cases.remove(at))
            && case.passed != Some(passed)
        {
            held.learn(case, passed);
        }
    }
}

impl Holdings {
    pub fn character(&self, name: &str) -> Result<&Arc<Character>> {
        self.personas.get(name).ok_or_else(|| unknown("persona", name, self.personas.keys().map(|it| &**it)))
    }

    pub fn memory(&self, persona: Option<&str>) -> Result<&Memory> {
        let Some(name) = persona else { return Ok(&self.memory) };
        self.memories.get(name).ok_or_else(|| unknown("persona", name, self.personas.keys().map(|it| &**it)))
    }

    fn memory_mut(&mut self, persona: Option<&str>) -> Result<&mut Memory> {
        self.memory(persona)?;
        Ok(persona.and_then(|name| self.memories.get_mut(name)).unwrap_or(&mut self.memory))
    }

    /// The text of all that a user asked and that is kept.
    pub fn questions_of<'a>(&'a self, user: &'a Option<Text>) -> impl Iterator<Item = &'a Text> {
        let waiting = self.cases.iter().filter_map(|(_, case)| Some(&case.card.as_ref()?.0));
        let waiting = waiting.filter(move |question| question.user == *user).map(|question| &question.text);
        self.deck.questions_of(user).chain(waiting)
    }

    /// Whether declaring would change nothing.
    pub fn holds(&self, Declaration { cards, personas, deck, memory }: &Declaration) -> bool {
        let has_card = |card: &Card| {
            let id = id_of(card);
            self.given_cards.contains(id)
                && self.deck.card(id) == Some(&Card { id: id.clone(), ..card.clone() })
        };
        let has_persona = |persona: &Persona| {
            self.given_personas.contains(&persona.name)
                && self.personas.get(&persona.name).is_some_and(|held| held.persona == *persona)
        };
        cards.iter().all(|all| all.len() == self.given_cards.len() && all.iter().all(has_card))
            && personas
                .iter()
                .all(|all| all.len() == self.given_personas.len() && all.iter().all(has_persona))
            && deck
                .iter()
                .all(|deck| self.settings_for(deck.clone(), cards.is_some()) == *self.deck.settings())
            && memory.iter().all(|memory| memory == self.memory.settings())
    }

    /// Synonyms come with card files, so they stay with the saved cards.
    fn settings_for(&self, mut given: DeckSettings, has_cards: bool) -> DeckSettings {
        if !has_cards && given.synonyms.is_empty() {
            given.synonyms.clone_from(&self.deck.settings().synonyms);
        }
        given
    }

    fn declare(&mut self, Declaration { cards, personas, deck, memory }: Declaration) -> Result<()> {
        if let Some(settings) = deck {
            let settings = self.settings_for(settings, cards.is_some());
            self.deck.configure(settings).map_err(|error| error.at("`knowledge`"))?;
        }
        if let Some(settings) = memory {
            for memory in self.memories.values_mut().chain([&mut self.memory]) {
                memory.configure(settings).map_err(|error| error.at("`memory`"))?;
            }
        }
        if let Some(mut cards) = cards {
            self.deck.growth().apply(&mut cards);
            let given = crate::order::set(cards.iter().map(|card| id_of(card).clone()));
            let is_added = |card: &&Card| !self.given_cards.contains(&card.id) && !given.contains(&card.id);
            cards.extend(self.deck.cards().filter(is_added).cloned());
            if self.deck.is_blank() {
                // Adding them one by one would fit the gate over and over.
                Knowledge::with_settings(cards, self.deck.settings().clone()).map(|deck| self.deck = deck)
            } else {
                self.deck.set_cards(cards)
            }
            .map_err(|error| error.at("`cards`"))?;
            self.given_cards = given;
        }
        if let Some(personas) = personas {
            let mut given = BTreeSet::new();
            for persona in personas {
                let name = persona.name.clone();
                self.admit(persona.try_into()?)?;
                ensure!(given.insert(name.clone()), InvalidConfig, "`personas` has two named {name:?}");
            }
            self.personas.retain(|name, _| given.contains(name) || !self.given_personas.contains(name));
            self.given_personas = given;
        }
        Ok(())
    }

    fn admit(&mut self, character: Character) -> Result<()> {
        let (name, most) = (character.persona.name.clone(), limits::PERSONAS);
        let has_room = self.personas.len() < most || self.personas.contains_key(&name);
        ensure!(has_room, LimitExceeded, "the limit is {most} personas");
        self.memories.entry(name.clone()).or_insert(Memory::with_settings(*self.memory.settings())?);
        self.personas.insert(name, character.into());
        Ok(())
    }

    fn await_feedback(&mut self, id: Id, case: Case, room: usize) {
        if let Some(passed) = case.passed {
            self.learn(case.clone(), passed);
        }
        self.cases.drain(..(self.cases.len() + 1).saturating_sub(room.max(1)));
        self.cases.push_back((id, case));
    }

    fn learn(&mut self, case: Case, passed: bool) {
        if let Some(model) = case.model {
            // It is refused only for a name that no model can have.
            let _ = self.deck.observe(Subject::Model, &model, passed.into());
        }
        if let Some((question, reliance)) = case.card {
            self.deck.rate(question, reliance, passed);
        }
    }

    fn forget_cases(&mut self, is_meant: impl Fn(&Question) -> bool) {
        for (_, case) in &mut self.cases {
            case.card.take_if(|(question, _)| is_meant(question));
        }
    }
}
