//! The deck: its cards and settings, and their saving.

use alloc::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use serde::{Deserialize, Serialize};

use super::{
    Card, Growth, Subject, Verdict, blind_spots::Log, feedback::Lesson, gate::Gate, index::Index,
    lexicon::Synonyms, trust::Ledger,
};
use crate::{
    Text,
    error::{Result, ensure},
    knowledge::{
        input::{check_embedding, check_name, check_size},
        words::fingerprint_of,
    },
    limits,
    state::frame::{self, Content},
};

/// The settings of a [`Knowledge`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct DeckSettings {
    /// The share of lone answers that must be right: 0.9. At 0, every related card answers alone.
    pub precision: f64,
    /// Everyday phrases, each with the term that the cards use for it.
    pub synonyms: BTreeMap<Text, Text>,
    /// Phrases that earn a warning when a model's answer is verified.
    pub risky: Vec<Text>,
    /// How many blind spots are kept: 256. At 0, none is.
    pub blind_spots: usize,
}

impl Default for DeckSettings {
    fn default() -> Self {
        Self { precision: 0.9, synonyms: BTreeMap::new(), risky: Vec::new(), blind_spots: 256 }
    }
}

impl DeckSettings {
    fn check(&self) -> Result<Synonyms> {
        let precision = self.precision;
        ensure!(
            (0.0..1.0).contains(&precision),
            InvalidConfig,
            "precision must be from 0 to below 1, not {precision}"
        );
        check_size("the log of blind spots", self.blind_spots, "places", limits::BLIND_SPOTS)?;
        check_size("the list of risky phrases", self.risky.len(), "entries", limits::CARD_ENTRIES)?;
        self.risky.iter().try_for_each(|phrase| check_name("a risky phrase", Some(phrase)))?;
        Synonyms::new(&self.synonyms)
    }
}

/// A deck of cards that answers what it is known to get right, and says when it does not know.
///
/// ```
/// use holobiont_core::knowledge::{Card, Knowledge, State};
///
/// let mut deck = Knowledge::new([Card::new("refund", ["how do I get a refund"], "Within 30 days.")])?;
/// assert_eq!(deck.route("How do I get a refund?")?.answer.as_deref(), Some("Within 30 days."));
/// assert_eq!(deck.route("refunds for gifts")?.state, State::Defer);
/// assert_eq!(deck.route("will it rain")?.state, State::BlindSpot);
/// # Ok::<(), holobiont_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Knowledge {
    pub(super) settings: DeckSettings,
    pub(super) index: Index,
    pub(super) learned: Learned,
}

/// All that use adds to a deck.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Learned {
    /// Oldest first.
    pub lessons: Vec<Lesson>,
    /// For questions without an embedding, and with one.
    pub gates: [Gate; 2],
    /// Changes since the gates were fitted.
    pub new_lessons: usize,
    pub new_cards: usize,
    pub trust: Ledger,
    pub blind_spots: Log,
    #[serde(default)]
    pub growth: Growth,
    /// The numbers in an embedding.
    pub width: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    settings: Cow<'a, DeckSettings>,
    cards: Vec<Cow<'a, Card>>,
    learned: Cow<'a, Learned>,
}

impl Knowledge {
    /// A deck with the default settings. Two cards with one id are an error.
    pub fn new(cards: impl IntoIterator<Item = Card>) -> Result<Self> {
        Self::with_settings(cards, DeckSettings::default())
    }

    /// A deck with settings of its own.
    pub fn with_settings(cards: impl IntoIterator<Item = Card>, settings: DeckSettings) -> Result<Self> {
        let mut deck = Self::assemble(cards, settings, Learned::default())?;
        deck.calibrate();
        Ok(deck)
    }

    fn assemble(
        cards: impl IntoIterator<Item = Card>,
        settings: DeckSettings,
        mut learned: Learned,
    ) -> Result<Self> {
        let mut index = Index::new(settings.check()?, [], &[]);
        for card in cards {
            let card = card.checked(&mut learned.width)?;
            ensure!(index.slot(&card.id).is_none(), InvalidValue, "two cards have the id {:?}", card.id);
            check_size("the deck", index.len() + 1, "cards", limits::CARDS)?;
            index.put(card);
        }
        check_size("the deck", learned.lessons.len(), "lessons", limits::LESSONS)?;
        for lesson in &learned.lessons {
            lesson.question.check(None)?;
            check_size("a lesson", lesson.question.text.len(), "bytes", limits::QUESTION_BYTES)?;
            check_embedding(lesson.question.embedding.as_deref(), &mut learned.width)?;
        }
        index.teach(&learned.lessons);
        Ok(Self { settings, index, learned })
    }

    /// Adds a card, or replaces the one with its id and returns that. Lessons stay with the id. Its trust
    /// starts afresh if it now says something else.
    pub fn add(&mut self, card: Card) -> Result<Option<Card>> {
        let mut width = self.learned.width;
        let card = card.checked(&mut width)?;
        let (id, old) = (card.id.clone(), self.card(&card.id).cloned());
        check_size("the deck", self.len() + usize::from(old.is_none()), "cards", limits::CARDS)?;
        if old.as_ref() == Some(&card) {
            return Ok(old);
        }
        if old.as_ref().is_some_and(|old| old.reply() != card.reply() || old.function != card.function) {
            self.learned.trust.clear(Subject::Card, &id);
        }
        self.learned.width = width;
        self.overrule_no_card(&card, old.as_ref());
        self.index.put(card);
        if old.is_some() {
            let lessons = self.learned.lessons.iter().filter(|lesson| lesson.verdict.card() == Some(&id));
            self.index.teach(lessons);
        }
        self.changed();
        Ok(old)
    }

    /// Removes a card with all that was learned about it, and returns it.
    pub fn remove(&mut self, id: &str) -> Option<Card> {
        let card = self.index.take(id)?;
        self.unlearn(|_, lesson| lesson.verdict.card() == Some(&card.id));
        self.learned.trust.clear(Subject::Card, id);
        for gate in &mut self.learned.gates {
            gate.offsets.remove(id);
        }
        if self.index.is_sparse() {
            self.reindex(self.index.synonyms.clone());
        }
        self.changed();
        Some(card)
    }

    /// Makes the deck hold just these cards, and keeps what was learned about those that stay.
    /// On an error, nothing changes.
    pub fn set_cards(&mut self, cards: impl IntoIterator<Item = Card>) -> Result<()> {
        let (mut width, mut ids, mut checked) = (self.learned.width, BTreeSet::new(), Vec::new());
        for card in cards {
            let card = card.checked(&mut width)?;
            ensure!(ids.insert(card.id.clone()), InvalidValue, "two cards have the id {:?}", card.id);
            check_size("the deck", ids.len(), "cards", limits::CARDS)?;
            checked.push(card);
        }
        let gone: Vec<_> = self.cards().map(|card| card.id.clone()).filter(|id| !ids.contains(id)).collect();
        for id in gone {
            self.remove(&id);
        }
        checked.into_iter().try_for_each(|card| self.add(card).map(drop))?;
        if self.learned.new_cards > 0 {
            self.calibrate();
        }
        Ok(())
    }

    /// The card with this id.
    pub fn card(&self, id: &str) -> Option<&Card> {
        self.index.slot(id).map(|slot| &self.index.entry(slot).card)
    }

    /// Every card, in the order of adding.
    pub fn cards(&self) -> impl Iterator<Item = &Card> {
        self.index.entries().map(|(_, entry)| &entry.card)
    }

    /// The number of cards.
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// Whether there is no card.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it has neither a card nor anything that it has learned.
    pub(crate) fn is_blank(&self) -> bool {
        let Learned { lessons, trust, blind_spots, growth, .. } = &self.learned;
        self.is_empty()
            && lessons.is_empty()
            && *growth == Growth::default()
            && blind_spots.iter().next().is_none()
            && trust.standings().is_empty()
    }

    /// The current settings.
    pub fn settings(&self) -> &DeckSettings {
        &self.settings
    }

    /// Changes the settings. New synonyms have every card indexed anew.
    pub fn configure(&mut self, settings: DeckSettings) -> Result<()> {
        let synonyms = settings.check()?;
        if settings.synonyms != self.settings.synonyms {
            self.reindex(synonyms);
        }
        if settings != self.settings {
            self.learned.blind_spots.keep(settings.blind_spots);
            self.settings = settings;
            self.calibrate();
        }
        Ok(())
    }

    /// The cards, settings and all that was learned. It holds the text of blind spots and of questions
    /// with feedback.
    pub fn save(&self) -> Vec<u8> {
        frame::seal(Content::Knowledge, self)
    }

    /// The deck that [`save`](Self::save) wrote, which behaves exactly as the original would.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        frame::open(Content::Knowledge, bytes)
    }

    fn restore(Saved { settings, cards, learned }: Saved) -> Result<Self> {
        let sound = learned.trust.is_sound() && learned.gates.iter().all(Gate::is_sound);
        ensure!(sound, DamagedState, "a learned number is out of range");
        Self::assemble(cards.into_iter().map(Cow::into_owned), settings.into_owned(), learned.into_owned())
    }

    /// That no card answered a question stops being true when the owner writes it on one.
    fn overrule_no_card(&mut self, card: &Card, old: Option<&Card>) {
        if self.learned.lessons.iter().all(|lesson| lesson.verdict != Verdict::NoCard) {
            return;
        }
        let claims = |card: &Card| -> BTreeSet<u64> {
            let tests = card.tests.iter().filter(|test| !test.excluded).map(|test| &test.question);
            card.when.iter().chain(tests).map(|text| fingerprint_of(text)).collect()
        };
        let new = &claims(card) - &old.map(claims).unwrap_or_default();
        self.unlearn(|_, lesson| lesson.verdict == Verdict::NoCard && new.contains(&lesson.print));
    }

    fn reindex(&mut self, synonyms: Synonyms) {
        self.index = Index::new(synonyms, self.cards().cloned(), &self.learned.lessons);
    }

    fn changed(&mut self) {
        self.learned.new_cards = self.learned.new_cards.saturating_add(1);
        self.calibrate_if_stale();
    }
}

impl Serialize for Knowledge {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (settings, learned) = (Cow::Borrowed(&self.settings), Cow::Borrowed(&self.learned));
        Saved { settings, cards: self.cards().map(Cow::Borrowed).collect(), learned }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Knowledge {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::restore(Saved::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
