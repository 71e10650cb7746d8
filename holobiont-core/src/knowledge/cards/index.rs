//! The cards, and all that is derived from them and from lessons. None of it is saved.

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use super::{
    Card, Mode, Verdict,
    feedback::Lesson,
    lexicon::{Spelling, Synonyms, features, phrase},
    profile::Profile,
};
use crate::{
    Text,
    knowledge::{
        postings::{Postings, Slot},
        words::{fingerprint, words},
    },
    text::fold,
};

/// A title names the subject, so it counts as three examples.
const TITLE_TIMES: u32 = 3;

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub card: Card,
    /// What it should catch.
    pub wanted: Profile,
    /// What it should leave: its exclusions, and questions that it got wrong.
    pub unwanted: Profile,
    /// The stems of each `not_when`, as written and with synonyms replaced.
    pub exclusions: Vec<[Vec<u64>; 2]>,
    /// The fingerprints of questions on which it is in doubt, and so is only context.
    pub doubted: BTreeSet<u64>,
    /// The fingerprints that it has in [`Index::verbatim`].
    prints: Vec<u64>,
}

/// What is on record about a card and one exact question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    Written,
    Confirmed,
    Denied,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    pub synonyms: Synonyms,
    pub spelling: Spelling,
    /// The square root of each feature's count in each card.
    pub postings: Postings<f32>,
    /// By fingerprint.
    pub verbatim: Postings<Claim>,
    /// Questions that no card should answer, and their fingerprints.
    pub uncovered: Profile,
    pub uncovered_prints: BTreeSet<u64>,
    /// Each slot's [`Profile::scale`], side by side for the first pass.
    pub scales: Vec<f32>,
    /// Cards that have tests.
    pub tested: BTreeSet<Slot>,
    /// Cards that decline.
    pub declining: BTreeSet<Slot>,
    entries: Vec<Option<Box<Entry>>>,
    slots: BTreeMap<Text, Slot>,
    length: u64,
}

impl Index {
    /// Of cards with one id, the last stands in the place of the first.
    pub fn new(synonyms: Synonyms, cards: impl IntoIterator<Item = Card>, lessons: &[Lesson]) -> Self {
        let mut index = Self { synonyms, ..Self::default() };
        cards.into_iter().for_each(|card| index.put(card));
        index.teach(lessons);
        index
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn mean_length(&self) -> f32 {
        (self.length as f32 / self.len().max(1) as f32).max(1.0)
    }

    /// Whether removals have left more holes than cards.
    pub fn is_sparse(&self) -> bool {
        self.entries.len() > 2 * self.len() + 16
    }

    pub fn slot(&self, id: &str) -> Option<Slot> {
        self.slots.get(id).copied()
    }

    pub fn entry(&self, slot: Slot) -> &Entry {
        self.entries[slot as usize].as_ref().expect("only the slots of cards are indexed")
    }

    pub fn entries(&self) -> impl Iterator<Item = (Slot, &Entry)> {
        (0..).zip(&self.entries).filter_map(|(slot, entry)| Some((slot, &**entry.as_ref()?)))
    }

    /// Adds a card, or puts it in the place of the one with its id. It starts with no lessons.
    pub fn put(&mut self, card: Card) {
        let slot = self.slot(&card.id).unwrap_or(self.entries.len() as Slot);
        if self.take(&card.id).is_none() {
            self.entries.push(None);
            self.scales.push(0.0);
        }
        let (mut wanted, mut unwanted) = (Profile::default(), Profile::default());
        let (mut prints, mut exclusions) = (Vec::new(), Vec::new());
        for (text, times, is_question) in matched(&card) {
            let folded = fold(text);
            let written = words(&folded).inspect(|word| self.spelling.add(word)).collect();
            wanted.add(&features(&self.synonyms.replace(written)), times, None);
            prints.extend(is_question.then(|| fingerprint(&folded)).filter(|&print| print != 0));
        }
        for folded in card.not_when.iter().map(|text| fold(text)) {
            let (written, read): (Vec<_>, _) = (words(&folded).collect(), self.synonyms.read(&folded));
            unwanted.add(&features(&read), 1, None);
            exclusions.push([phrase(&written), phrase(&read)]);
        }
        card.embeddings.iter().for_each(|embedding| wanted.add_vector(embedding, None));

        prints.iter().for_each(|&print| self.verbatim.set(print, slot, Claim::Written));
        self.tested.extend((!card.tests.is_empty()).then_some(slot));
        self.declining.extend((card.mode == Mode::Decline).then_some(slot));
        self.length += wanted.length();
        self.slots.insert(card.id.clone(), slot);
        let entry = Entry { card, wanted, unwanted, exclusions, doubted: BTreeSet::new(), prints };
        self.entries[slot as usize] = Some(Box::new(entry));
        self.settle(slot);
    }

    pub fn take(&mut self, id: &str) -> Option<Card> {
        let slot = self.slots.remove(id)?;
        let entry = self.entries[slot as usize].take()?;
        entry.wanted.counts().for_each(|(feature, _)| self.postings.unset(feature, slot));
        entry.prints.iter().for_each(|&print| self.verbatim.unset(print, slot));
        for (text, ..) in matched(&entry.card) {
            words(&fold(text)).for_each(|word| self.spelling.remove(&word));
        }
        self.tested.remove(&slot);
        self.declining.remove(&slot);
        self.length -= entry.wanted.length();
        Some(entry.card)
    }

    pub fn teach<'a>(&mut self, lessons: impl IntoIterator<Item = &'a Lesson>) {
        let mut taught = BTreeSet::new();
        for Lesson { question, print, verdict } in lessons {
            let slot = verdict.card().and_then(|id| self.slot(id));
            let entry = slot.and_then(|slot| Some((slot, self.entries[slot as usize].as_mut()?)));
            let features = features(&self.synonyms.read(&fold(&question.text)));
            let profile = match (verdict, entry) {
                (Verdict::NoCard, _) => {
                    self.uncovered_prints.insert(*print);
                    &mut self.uncovered
                }
                (_, None) => continue,
                (Verdict::Doubt(_), Some((_, entry))) => {
                    entry.doubted.insert(*print);
                    continue;
                }
                (Verdict::Wrong(_), Some((slot, entry))) => {
                    self.verbatim.set(*print, slot, Claim::Denied);
                    entry.prints.push(*print);
                    &mut entry.unwanted
                }
                (Verdict::Right(_), Some((slot, entry))) => {
                    self.verbatim.set(*print, slot, Claim::Confirmed);
                    entry.prints.push(*print);
                    self.length += features.iter().map(|feature| u64::from(feature.count)).sum::<u64>();
                    &mut entry.wanted
                }
            };
            profile.add(&features, 1, Some(*print));
            question.embedding.iter().for_each(|embedding| profile.add_vector(embedding, Some(*print)));
            taught.insert(slot);
        }
        for slot in taught {
            match slot {
                Some(slot) => self.settle(slot),
                None => self.uncovered.settle(),
            }
        }
    }

    /// Makes a card searchable by all the texts that it has now.
    fn settle(&mut self, slot: Slot) {
        let Some(entry) = &mut self.entries[slot as usize] else { return };
        entry.wanted.settle();
        entry.unwanted.settle();
        for (feature, count) in entry.wanted.counts() {
            self.postings.set(feature, slot, libm::sqrtf(count as f32));
        }
        self.scales[slot as usize] = entry.wanted.scale();
    }

    /// Makes some cards, and with `None` the uncovered questions, know only the `lessons` that remain.
    pub fn reteach(&mut self, cards: &BTreeSet<Option<Text>>, lessons: &[Lesson]) {
        for id in cards {
            match id.as_deref().map(|id| self.slot(id)) {
                None => (self.uncovered, self.uncovered_prints) = Default::default(),
                Some(Some(slot)) => self.put(self.entry(slot).card.clone()),
                Some(None) => {}
            }
        }
        self.teach(lessons.iter().filter(|lesson| cards.contains(&lesson.verdict.card().cloned())));
    }
}

/// A card's texts, each with how many times it counts and whether a user might type it whole.
fn matched(card: &Card) -> impl Iterator<Item = (&str, u32, bool)> {
    let when = card.when.iter().map(|text| (&**text, 1, true));
    let texts = [(&*card.title, TITLE_TIMES, true), (card.passage(), 1, false)].into_iter().chain(when);
    texts.filter(|(text, ..)| !text.is_empty())
}
