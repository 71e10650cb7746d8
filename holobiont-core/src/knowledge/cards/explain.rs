//! A route, explained word by word.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Knowledge, Question, Reason, Route, index::Entry};
use crate::{
    Text,
    error::Result,
    knowledge::words::{Word, gist, words},
    text::fold,
};

/// Words offered for each card that a question might mean.
const HINTS: usize = 3;

/// A route, and the words behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "RouteExplanation"))]
pub struct Explanation {
    /// As [`Knowledge::peek`] gives it.
    pub route: Route,
    /// The question's words as they were matched, with typos corrected and synonyms replaced.
    pub read_as: Vec<Text>,
    /// Those of them that the best card has, grammar aside.
    pub matched: Vec<Text>,
    /// Those that no card has.
    pub unknown: Vec<Text>,
    /// When two cards fit about as well: for each, words that would settle it. Ask the user, add the reply
    /// to the question and route again.
    pub choices: Vec<(Text, Vec<Text>)>,
}

impl Knowledge {
    /// Routes a question, changing nothing, and shows which words decided it.
    pub fn explain(&self, question: &Question) -> Result<Explanation> {
        question.check(self.learned.width)?;
        let search = self.index.search(question, false);
        let route = self.decide(question, &search);
        let folded = gist(&question.text);
        let read = self.index.read(&folded, None);
        let entries: Vec<_> = search.matches.iter().map(|found| self.index.entry(found.slot)).collect();
        let choices = match entries[..] {
            [one, other, ..] if route.why.reason == Reason::Ambiguous => [(one, other), (other, one)]
                .map(|(own, rival)| (own.card.id.clone(), hints(own, rival)))
                .into(),
            _ => Vec::new(),
        };
        let on_best =
            |word: &Word| entries.first().is_some_and(|best| best.wanted.count(word.stem, None) > 0);
        Ok(Explanation {
            read_as: runs(&read, |_| true),
            matched: runs(&read, |word| !word.common && on_best(word)),
            unknown: runs(&read, |word| !word.common && self.index.postings.get(word.stem).is_empty()),
            choices,
            route,
        })
    }
}

/// The first words of a card that its rival lacks.
fn hints(own: &Entry, rival: &Entry) -> Vec<Text> {
    let mut hints = Vec::new();
    for folded in core::iter::once(&own.card.title).chain(&own.card.when).map(|text| fold(text)) {
        let read: Vec<_> = words(&folded).collect();
        for hint in runs(&read, |word| !word.common && rival.wanted.count(word.stem, None) == 0) {
            if hints.len() < HINTS && !hints.contains(&hint) {
                hints.push(hint);
            }
        }
    }
    hints
}

/// The wanted words, with glyphs that stood together joined up again.
fn runs(read: &[Word], wanted: impl Fn(&Word) -> bool) -> Vec<Text> {
    let runs = read.chunk_by(|one, next| next.continues && wanted(one) == wanted(next));
    runs.filter(|run| wanted(&run[0]))
        .map(|run| run.iter().map(|word| word.text).collect::<String>().into())
        .collect()
}
