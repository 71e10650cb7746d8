//! Whether a model's answer stays within what the cards say.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Mode, Question,
    lexicon::{contains, features, phrase},
};
use crate::{
    Text,
    error::Result,
    knowledge::{
        input::check_size,
        postings::Slot,
        words::{Word, gist},
    },
    limits,
    text::{Class, fold},
};

/// The share of a sentence's words of content that one card must have.
const ANCHORED: f64 = 0.6;

/// How much of an answer the cards cover. This is support by topic: shared words cannot establish truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Support {
    /// Every sentence, with no warning.
    Anchored,
    /// Some of it.
    Partial,
    /// None of it.
    Unverified,
}

/// The result of [`Knowledge::verify`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Anchoring {
    /// For the answer as a whole.
    pub support: Support,
    /// Each sentence that has content.
    pub sentences: Vec<Sentence>,
}

/// One sentence of an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sentence {
    /// As the model wrote it.
    pub text: Text,
    /// The card that it is anchored in, if any.
    pub card: Option<Text>,
    /// The share of its words of content that the nearest card has.
    pub overlap: f64,
    /// A risky phrase, an exclusion, a number that the card lacks, or a negation that it lacks.
    pub warnings: Vec<String>,
}

impl Knowledge {
    /// Finds, for each sentence of an `answer`, the card that supports it. Answers on cards are not
    /// indexed, so the `question` helps to find them; it may be empty.
    pub fn verify(&self, question: &Question, answer: &str) -> Result<Anchoring> {
        question.check(self.learned.width)?;
        check_size("the answer", answer.len(), "bytes", limits::REPLY_BYTES)?;
        let risky =
            self.settings.risky.iter().map(|text| (text, phrase(&self.index.synonyms.read(&fold(text)))));
        let risky: Vec<_> = risky.collect();
        let asked = self.nearby(question);
        let mut vocabularies = BTreeMap::new();
        let mut sentences = Vec::new();
        let mut unread = split(answer);
        for text in unread.by_ref().take(limits::SENTENCES) {
            let folded = gist(text);
            let read = self.index.synonyms.read(&folded);
            let topics: Vec<_> = features(&read).into_iter().filter(|feature| feature.topical).collect();
            let stems = phrase(&read);
            let found = risky.iter().filter(|(_, risky)| contains(&stems, risky));
            let mut warnings: Vec<_> =
                found.map(|(text, _)| format!("it has the risky phrase {text:?}")).collect();
            if topics.is_empty() && warnings.is_empty() {
                continue;
            }
            let own = self.nearby(&Question { domain: question.domain.clone(), ..text.into() });
            let mut nearest = (0.0, None);
            for &slot in asked.iter().chain(&own) {
                let known = vocabularies.entry(slot).or_insert_with(|| self.vocabulary(slot));
                let shared = topics.iter().filter(|topic| known.contains(&topic.hash)).count();
                let overlap = shared as f64 / topics.len().max(1) as f64;
                if overlap > nearest.0 {
                    nearest = (overlap, Some(slot));
                }
            }
            let (overlap, slot) = (nearest.0, nearest.1.filter(|_| nearest.0 >= ANCHORED));
            let conflicts =
                slot.map_or_else(Vec::new, |slot| self.conflicts(slot, &vocabularies[&slot], &read));
            let card =
                slot.filter(|_| conflicts.is_empty()).map(|slot| self.index.entry(slot).card.id.clone());
            warnings.extend(conflicts);
            sentences.push(Sentence { text: text.into(), card, overlap, warnings });
        }
        let support = if sentences.iter().all(|sentence| sentence.card.is_none()) {
            Support::Unverified
        } else if unread.next().is_none()
            && sentences.iter().all(|sentence| sentence.card.is_some() && sentence.warnings.is_empty())
        {
            Support::Anchored
        } else {
            Support::Partial
        };
        Ok(Anchoring { support, sentences })
    }

    /// Cards near a text that could support it. A refusal supports nothing.
    fn nearby(&self, question: &Question) -> Vec<Slot> {
        let search = self.index.search(question, false);
        let slots = search
            .matches
            .iter()
            .chain(search.excluded.iter().map(|(found, _)| found))
            .map(|found| found.slot);
        slots.filter(|&slot| self.index.entry(slot).card.mode != Mode::Decline).collect()
    }

    /// The features of what a card states. The questions that it catches state nothing.
    fn vocabulary(&self, slot: Slot) -> BTreeSet<u64> {
        let card = &self.index.entry(slot).card;
        let texts = [&card.title, &card.answer, &card.body].into_iter().chain(&card.parts).chain(&card.scope);
        let mut known = BTreeSet::new();
        for folded in texts.map(|text| fold(text)) {
            let read = self.index.synonyms.read(&folded);
            known.extend(features(&read).iter().map(|feature| feature.hash));
            known.extend(read.iter().any(is_negation).then_some(NEGATION));
        }
        known
    }

    fn conflicts(&self, slot: Slot, known: &BTreeSet<u64>, read: &[Word]) -> Vec<String> {
        let (entry, stems) = (self.index.entry(slot), phrase(read));
        let id = &entry.card.id;
        let exclusions = entry.exclusions.iter().zip(&entry.card.not_when);
        let excluded = exclusions.filter(|([_, phrase], _)| contains(&stems, phrase));
        let numbers = read.iter().filter(|word| word.class == Class::Number && !known.contains(&word.stem));
        let negated = read.iter().any(is_negation) && !known.contains(&NEGATION);
        excluded
            .map(|(_, phrase)| format!("card {id:?} is not for {phrase:?}"))
            .chain(numbers.map(|number| format!("card {id:?} does not have the number {}", number.text)))
            .chain(negated.then(|| format!("it has a negation, and card {id:?} has none")))
            .collect()
    }
}

/// Stands in a vocabulary for any negation.
const NEGATION: u64 = 0;

#[rustfmt::skip]
pub(super) fn is_negation(word: &Word) -> bool {
    matches!(word.text,
        "no" | "not" | "never" | "cannot" | "cant" | "dont" | "doesnt" | "isnt" | "arent" | "wont" | "不" | "没" | "沒")
}

/// The sentences of a text, without the numbers of a numbered list. A full stop ends one only before a space.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split_inclusive(['\n', '!', '?', '。', '！', '？']);
    let sentences = lines.flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    sentences.filter(|sentence| !sentence.is_empty()).filter(|sentence| {
        !sentence.strip_suffix('.').is_some_and(|rest| rest.len() < 3 && rest.parse::<u8>().is_ok())
    })
}
