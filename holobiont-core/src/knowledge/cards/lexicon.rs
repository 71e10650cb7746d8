//! From text to weighted features: synonyms, spelling, and the phrases of exclusions.

use alloc::{boxed::Box, collections::BTreeMap, string::String, vec::Vec};

use hashbrown::HashTable;

use crate::{
    Text,
    error::{Result, ensure},
    knowledge::{
        input::check_size,
        postings::ByHash,
        words::{Word, words},
    },
    limits,
    text::{Class, fold, hash, join},
};

/// The weight of grammar, where a word of content has 1.
const COMMON: f32 = 0.5;
/// The weight of two words in a row.
const PAIR: f32 = 0.5;
/// Two of these make up the weight of one word.
const HALF: f32 = core::f32::consts::FRAC_1_SQRT_2;
/// Lengths at which the start of a word is a feature. They join relatives that no stemmer knows.
const PREFIXES: [usize; 2] = [3, 5];
/// Known words of these lengths are offered for a typo. Shorter ones have too many real neighbours.
const SPELLED: core::ops::RangeInclusive<usize> = 5..=24;

/// Something that a text has.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feature {
    pub hash: u64,
    pub weight: f32,
    pub count: u32,
    /// Whether it is a whole word of content, or two glyphs of content in a row.
    pub topical: bool,
}

/// The distinct features of some words, ordered by hash.
pub(super) fn features(words: &[Word]) -> Vec<Feature> {
    let mut found = Vec::with_capacity(words.len() * 4);
    let mut add = |hash, weight, topical| found.push(Feature { hash, weight, count: 1, topical });
    let mut previous: Option<&Word> = None;
    for word in words {
        let content = !word.common;
        let weight = if content { 1.0 } else { COMMON };
        let mut ends = PREFIXES.iter().filter_map(|&length| prefix(word.text, length));
        match (word.class, ends.next(), ends.next()) {
            (Class::Number, ..) => {
                add(word.stem, HALF, true);
                // One postcode or order number stands for all of its length.
                add(join(1, word.text.len() as u64), HALF, false);
            }
            (Class::Word, Some(short), long) if content => {
                add(word.stem, HALF, true);
                for prefix in long.into_iter().chain([short]) {
                    add(!hash(prefix), if long.is_some() { HALF * HALF } else { HALF }, false);
                }
            }
            (class, ..) => add(word.stem, weight, content && (class == Class::Word || words.len() == 1)),
        }
        if let Some(before) = previous.filter(|_| word.continues || word.class != Class::Glyph) {
            let weight = if before.common { COMMON } else { weight };
            let (share, topical) =
                if word.continues { (HALF, content || !before.common) } else { (PAIR, false) };
            add(join(before.stem, word.stem), share * weight, topical);
        }
        previous = Some(word);
    }
    found.sort_unstable_by_key(|feature| feature.hash);
    found.dedup_by(|next, kept| {
        let same = next.hash == kept.hash;
        if same {
            kept.count += 1;
            kept.weight = kept.weight.max(next.weight);
            kept.topical |= next.topical;
        }
        same
    });
    found
}

fn prefix(word: &str, length: usize) -> Option<&str> {
    let (at, last) = word.char_indices().nth(length - 1)?;
    Some(&word[..at + last.len_utf8()])
}

/// The stems by which a phrase is found in a question. `cancel an order` is in `cancelling my orders`.
pub(super) fn phrase(words: &[Word]) -> Vec<u64> {
    let is_article = |word: &&Word| matches!(word.text, "a" | "an" | "the" | "my" | "your" | "our");
    let only_articles = words.iter().all(|word| is_article(&word));
    words.iter().filter(|word| only_articles || !is_article(word)).map(|word| word.stem).collect()
}

pub(super) fn contains(text: &[u64], phrase: &[u64]) -> bool {
    !phrase.is_empty() && text.windows(phrase.len()).any(|window| window == phrase)
}

/// Everyday phrases, by their first stem and longest first, each with the folded term that it stands for.
#[derive(Clone, Debug, Default)]
pub(super) struct Synonyms(ByHash<Vec<(Vec<u64>, String)>>);

impl Synonyms {
    pub fn new(table: &BTreeMap<Text, Text>) -> Result<Self> {
        check_size("the synonym table", table.len(), "entries", limits::SYNONYMS)?;
        let mut synonyms = Self::default();
        for (everyday, term) in table {
            check_size("a synonym", everyday.len().max(term.len()), "bytes", limits::NAME_BYTES)?;
            let (stems, folded): (Vec<_>, _) =
                (words(&fold(everyday)).map(|word| word.stem).collect(), fold(term));
            let has_words = !stems.is_empty() && words(&folded).next().is_some();
            ensure!(
                has_words,
                InvalidConfig,
                "the synonym {everyday:.64?} = {term:.64?} needs a word on each side"
            );
            let rivals = synonyms.0.entry(stems[0]).or_default();
            let at = rivals.partition_point(|(longer, _)| longer.len() >= stems.len());
            rivals.insert(at, (stems, folded));
        }
        Ok(synonyms)
    }

    /// The words of a folded text, with each everyday phrase replaced by its term.
    pub fn read<'a>(&'a self, folded: &'a str) -> Vec<Word<'a>> {
        let mut typed = Vec::with_capacity(16);
        typed.extend(words(folded));
        self.replace(typed)
    }

    pub fn replace<'a>(&'a self, typed: Vec<Word<'a>>) -> Vec<Word<'a>> {
        if self.0.is_empty() {
            return typed;
        }
        let (mut read, mut rest) = (Vec::with_capacity(typed.len()), &typed[..]);
        while let Some(first) = rest.first() {
            let starts = |stems: &[u64]| rest.iter().map(|word| &word.stem).take(stems.len()).eq(stems);
            let found = self.0.get(&first.stem).and_then(|all| all.iter().find(|(stems, _)| starts(stems)));
            match found {
                Some((_, term)) => read.extend(words(term)),
                None => read.push(*first),
            }
            rest = &rest[found.map_or(1, |(stems, _)| stems.len())..];
        }
        read
    }
}

/// The words that cards use. A typo and its word are equal once each loses at most one letter.
#[derive(Clone, Debug, Default)]
pub(super) struct Spelling {
    known: ByHash<(Box<str>, u64)>,
    /// Each variant with its word's key. Words may share a variant, and adding one need not look for the others.
    variants: HashTable<(u64, u64)>,
}

impl Spelling {
    pub fn add(&mut self, word: &Word) {
        if !is_spelled(word, *SPELLED.start()) {
            return;
        }
        let key = hash(word.text);
        let (_, uses) = self.known.entry(key).or_insert_with(|| (word.text.into(), 0));
        *uses += 1;
        if *uses == 1 {
            variants(word.text, |variant| {
                self.variants.insert_unique(variant, (variant, key), |entry| entry.0);
            });
        }
    }

    pub fn remove(&mut self, word: &Word) {
        let key = hash(word.text);
        let Some((_, uses)) = self.known.get_mut(&key) else { return };
        *uses -= 1;
        if *uses == 0 {
            self.known.remove(&key);
            variants(word.text, |variant| {
                if let Ok(entry) = self.variants.find_entry(variant, |entry| *entry == (variant, key)) {
                    entry.remove();
                }
            });
        }
    }

    /// The most used known word that `typo` may stand for.
    pub fn correct(&self, typo: &Word) -> Option<Word<'_>> {
        let mut best = None;
        if is_spelled(typo, SPELLED.start() - 1) {
            variants(typo.text, |variant| {
                let near = self.variants.iter_hash(variant).filter(|entry| entry.0 == variant);
                let known = near.filter_map(|(_, key)| self.known.get(key));
                best = best.max(known.map(|(word, uses)| (uses, word)).max());
            });
        }
        words(best?.1).next()
    }
}

/// A code such as `x200` is never a typo for `x300`.
fn is_spelled(word: &Word, shortest: usize) -> bool {
    word.class == Class::Word
        && !word.common
        && (shortest..=*SPELLED.end()).contains(&word.text.chars().count())
        && !word.text.contains(char::is_numeric)
}

fn variants(word: &str, mut emit: impl FnMut(u64)) {
    emit(hash(word));
    let mut shorter = String::with_capacity(word.len());
    for (at, letter) in word.char_indices() {
        shorter.clear();
        shorter.extend([&word[..at], &word[at + letter.len_utf8()..]]);
        emit(hash(&shorter));
    }
}
