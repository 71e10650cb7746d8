//! Finds and scores the cards that may fit a question.

use alloc::vec::Vec;
use core::cell::OnceCell;

use super::{
    Question,
    index::{Claim, Entry, Index},
    lexicon::{contains, features, phrase},
    profile::{Fit, Probe, Tag, Term, unit},
    verify::is_negation,
};
use crate::knowledge::{
    postings::{Best, Lists, SHORT_LIST, Slot, accumulate},
    words::{Word, fingerprint, gist, template, words},
};

/// Cards that are scored in full.
const SHORTLIST: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    pub slot: Slot,
    pub fit: Fit,
    pub score: f32,
    /// How near the question is to what this card should leave.
    pub unwanted: f32,
    /// Whether the card has this very question.
    pub verbatim: bool,
}

#[derive(Debug)]
pub(super) struct Search {
    pub print: u64,
    /// Best first.
    pub matches: Vec<Match>,
    /// Cards that were ruled out, best first, each with the place of the `not_when` that did it.
    pub excluded: Vec<(Match, usize)>,
    /// How near the question is to those that no card should answer.
    pub uncovered: f32,
    /// Whether feedback said that no card should answer this very question.
    pub known_uncovered: bool,
    /// Whether the question has a negation that the best card has never been seen with.
    pub adds_negation: bool,
    /// The longest run of words of content that no card has.
    pub unknown_run: usize,
    /// The words in the question.
    pub words: usize,
}

impl Index {
    /// With `untaught`, the result is as if no lesson about this question had been given.
    pub fn search(&self, question: &Question, untaught: bool) -> Search {
        let folded = gist(&question.text);
        let print = fingerprint(&folded);
        let without = untaught.then_some(print);
        let claims = match self.verbatim.get(print) {
            [] => template(&folded).map_or(&[][..], |print| self.verbatim.get(print)),
            claims => claims,
        };
        let teacher = claims.iter().find(|(_, claim)| untaught && *claim == Claim::Confirmed);
        let hidden = teacher.map(|&(slot, _)| (self.entry(slot), without));
        let read = self.read(&folded, hidden);
        let (probe, lists) = self.probe(&read, question, hidden, without);

        let stems = OnceCell::new();
        let exclusion = |entry: &Entry| {
            entry.exclusions.iter().position(|[as_written, as_read]| {
                let (typed, read) =
                    stems.get_or_init(|| (phrase(&words(&folded).collect::<Vec<_>>()), phrase(&read)));
                contains(typed, as_written) || contains(read, as_read)
            })
        };
        let claim = |slot| claims.binary_search_by_key(&slot, |claim| claim.0).ok().map(|at| claims[at].1);
        let mut ruled_out = Best::new(SHORTLIST);
        let mut allowed = |slot, score| {
            let entry = self.entry(slot);
            let in_domain = entry.card.is_in(question.domain.as_deref());
            if !in_domain || (!untaught && claim(slot) == Some(Claim::Denied)) {
                return false;
            }
            let excluded = exclusion(entry).is_some();
            ruled_out.offer(slot, score, || excluded);
            !excluded
        };

        let [mut by_claim, mut by_words, mut by_meaning] = [SHORTLIST; 3].map(Best::new);
        for &(slot, _) in claims.iter().filter(|_| !untaught) {
            by_claim.offer(slot, 1.0, || allowed(slot, 1.0));
        }
        accumulate(
            lists,
            |root| root,
            |slot, sum| {
                let score = sum * self.scales[slot as usize];
                by_words.offer(slot, score, || allowed(slot, score));
            },
        );
        if probe.vector.is_some() {
            for (slot, entry) in self.entries() {
                let score = entry.wanted.meaning(&probe).unwrap_or_default();
                by_meaning.offer(slot, score, || allowed(slot, score));
            }
        }

        let slots = by_claim.slots().chain(by_words.slots()).chain(by_meaning.slots());
        let verbatim = |slot| !untaught && claim(slot).is_some();
        let matches = self.rank(slots, &probe, verbatim);
        let excluded = self.rank(ruled_out.slots(), &probe, verbatim).into_iter();
        let adds_negation = matches.first().is_some_and(|best| {
            let known = &self.entry(best.slot).wanted;
            read.iter().any(|word| is_negation(word) && known.count(word.stem, without) == 0)
        });
        Search {
            print,
            adds_negation,
            matches,
            excluded: excluded
                .filter_map(|found| Some((found, exclusion(self.entry(found.slot))?)))
                .collect(),
            uncovered: self.uncovered.fit(&probe).closeness(),
            known_uncovered: !untaught && self.uncovered_prints.contains(&print),
            unknown_run: self.unknown_run(&read),
            words: read.len(),
        }
    }

    /// The words of a question, with typos corrected and synonyms replaced.
    pub fn read<'a>(&'a self, folded: &'a str, hidden: Option<(&Entry, Tag)>) -> Vec<Word<'a>> {
        let (mut read, mut corrected) = (self.synonyms.read(folded), false);
        for word in read.iter_mut().filter(|word| !word.common) {
            if cards_with(word.stem, self.postings.get(word.stem), hidden) == 0
                && let Some(meant) = self.spelling.correct(word)
            {
                (*word, corrected) = (meant, true);
            }
        }
        if corrected { self.synonyms.replace(read) } else { read }
    }

    /// The question's terms, and the lists in which to look for candidates.
    fn probe(
        &self,
        read: &[Word],
        question: &Question,
        hidden: Option<(&Entry, Tag)>,
        without: Tag,
    ) -> (Probe, Lists<'_, f32>) {
        let features = features(read);
        let (mut terms, mut lists) = (Vec::with_capacity(features.len()), Vec::with_capacity(features.len()));
        let (mut square, mut has_topic) = (0.0, false);
        let rarest = 1.0 + libm::logf(self.len() as f32 + 1.0);
        for feature in features {
            let list = self.postings.get(feature.hash);
            let share = feature.weight
                * match cards_with(feature.hash, list, hidden) {
                    0 => rarest,
                    cards => rarest - libm::logf(cards as f32 + 1.0),
                };
            square += share * share;
            has_topic |= feature.topical && !list.is_empty();
            terms.push(Term { feature, share });
            lists.push((list, share * feature.weight));
        }
        let scale = 1.0 / libm::sqrtf(square);
        // What more cards than this have does little to find the best few.
        let telling = (self.len() / 16).clamp(32, SHORT_LIST);
        for (term, (list, weight)) in terms.iter_mut().zip(&mut lists) {
            term.share *= scale;
            *weight *= scale;
            if has_topic && !term.feature.topical && list.len() > telling {
                *list = &[];
            }
        }
        lists.retain(|(list, _)| !list.is_empty());
        let vector = question.embedding.as_deref().map(unit);
        (Probe { terms, vector, mean_length: self.mean_length(), without }, lists)
    }

    fn rank(
        &self,
        slots: impl Iterator<Item = Slot>,
        probe: &Probe,
        verbatim: impl Fn(Slot) -> bool,
    ) -> Vec<Match> {
        let mut matches = Vec::<Match>::with_capacity(slots.size_hint().0);
        for slot in slots {
            if matches.iter().all(|found| found.slot != slot) {
                let entry = self.entry(slot);
                let (fit, unwanted) = (entry.wanted.fit(probe), entry.unwanted.fit(probe).closeness());
                // A question that is nearer to the card's mistakes than to its examples is likely another.
                let score = fit.score() * (1.0 - (unwanted - fit.closeness()).max(0.0));
                matches.push(Match { slot, fit, score, unwanted, verbatim: verbatim(slot) });
            }
        }
        matches.retain(|found| found.score > 0.0 || found.verbatim);
        matches.sort_unstable_by(|one, other| {
            let order = other.verbatim.cmp(&one.verbatim).then(other.score.total_cmp(&one.score));
            order.then(one.slot.cmp(&other.slot))
        });
        matches
    }

    fn unknown_run(&self, read: &[Word]) -> usize {
        let runs = read.iter().filter(|word| !word.common).scan(0, |run, word| {
            *run = if self.postings.get(word.stem).is_empty() { *run + 1 } else { 0 };
            Some(*run)
        });
        runs.max().unwrap_or(0)
    }
}

/// How many cards have a feature, not counting one that has it only from the `hidden` lesson.
fn cards_with(feature: u64, list: &[(Slot, f32)], hidden: Option<(&Entry, Tag)>) -> usize {
    let only_taught = hidden.is_some_and(|(entry, tag)| {
        entry.wanted.count(feature, tag) == 0 && entry.wanted.count(feature, None) > 0
    });
    list.len() - usize::from(only_taught)
}
