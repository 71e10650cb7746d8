//! What the score of a model's answer says about the cards that the model was shown.
//!
//! A good answer does not make the best card right: the model may have done without it. So a card is
//! credited or blamed only for an answer that restates it.

use alloc::{collections::BTreeSet, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Anchoring, Knowledge, Mode, Question, Verdict, lexicon::features, verify::is_negation};
use crate::{
    Text,
    knowledge::words::{fingerprint_of, gist},
};

/// An answer with this share of a card's words of content says what the card says.
const RESTATED: f64 = 0.8;
/// One with less than this share was written without the card.
const UNUSED: f64 = 0.25;

/// How an answer stands to a card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reliance {
    /// It is the card's answer, or restates it.
    Rests(Text),
    /// It may be a paraphrase of the best card.
    Near(Text),
    /// It has little of the best card.
    Apart(Text),
}

impl Knowledge {
    /// How an `answer` stands to the cards that were `shown`, the first of which is the best.
    pub(crate) fn reliance(&self, shown: &[Text], answer: &str, anchoring: &Anchoring) -> Option<Reliance> {
        let (said, denies) = self.content(answer);
        // The share of a card that the answer has, and whether the answer adds a negation.
        let compare = |id: &Text| {
            let (stated, negates) = self.content(&self.card(id)?.reply());
            let share = stated.intersection(&said).count() as f64 / stated.len().max(1) as f64;
            Some((share, denies && !negates))
        };
        let sentences = &anchoring.sentences;
        let anchored = |id: &Text| sentences.iter().filter(|it| it.card.as_ref() == Some(id)).count();
        let used: Vec<_> = shown
            .iter()
            .filter(|id| anchored(id) > 0 || compare(id).is_some_and(|(share, _)| share >= RESTATED))
            .collect();
        let best = shown.first()?;
        // An answer that needs two cards is no evidence that either would do alone.
        if let [only] = used[..]
            && let Some((share, false)) = compare(only)
            && (share >= RESTATED || 2 * anchored(only) >= sentences.len())
            && sentences.iter().all(|sentence| sentence.warnings.is_empty())
        {
            return Some(Reliance::Rests(only.clone()));
        }
        let is_near = used.len() < 2 && (anchored(best) > 0 || compare(best)?.0 >= UNUSED);
        Some(if is_near { Reliance::Near(best.clone()) } else { Reliance::Apart(best.clone()) })
    }

    /// Learns from whether an answer to `question` was good.
    pub(crate) fn rate(&mut self, question: Question, reliance: Reliance, is_good: bool) {
        let (Reliance::Rests(id) | Reliance::Near(id) | Reliance::Apart(id)) = &reliance;
        let Some(mode) = self.card(id).map(|card| card.mode) else { return };
        let verdict = match (reliance, is_good) {
            // Whoever is refused will not like it, and must not be able to vote the refusal away.
            (_, false) if mode == Mode::Decline => return,
            (Reliance::Rests(id), true) => {
                self.credit(&id, true);
                Verdict::Right(id)
            }
            // The user may only dislike what the card says. Were it called wrong, the next user to ask would
            // get a model that has not seen it.
            (Reliance::Rests(id), false) => {
                self.credit(&id, false);
                let (asked, confirmed) = (fingerprint_of(&question.text), Verdict::Right(id.clone()));
                self.unlearn(|_, lesson| lesson.print == asked && lesson.verdict == confirmed);
                Verdict::Doubt(id)
            }
            (Reliance::Near(_), true) => return,
            (Reliance::Near(id) | Reliance::Apart(id), _) => Verdict::Doubt(id),
        };
        // A question that the deck refuses still counts for trust.
        let _ = self.learn(question, verdict);
    }

    /// A text's words of content, and whether it has a negation.
    fn content(&self, text: &str) -> (BTreeSet<u64>, bool) {
        let folded = gist(text);
        let read = self.index.synonyms.read(&folded);
        let topics = features(&read).into_iter().filter(|feature| feature.topical);
        (topics.map(|feature| feature.hash).collect(), read.iter().any(is_negation))
    }

    /// The text of every lesson and blind spot of a user, those in proposals too.
    pub(crate) fn questions_of<'a>(&'a self, user: &'a Option<Text>) -> impl Iterator<Item = &'a Text> {
        let lessons =
            self.learned.lessons.iter().map(|lesson| (&lesson.question.user, &lesson.question.text));
        let proposed = self.growth().proposals().iter().flat_map(|proposal| &proposal.questions);
        let spots = self.learned.blind_spots.iter().chain(proposed).map(|spot| (&spot.user, &spot.question));
        lessons.chain(spots).filter(move |(asker, _)| *asker == user).map(|(_, text)| text)
    }

    /// Erases those of a user's lessons and blind spots whose fingerprint is listed.
    pub(crate) fn forget_questions(&mut self, user: &Option<Text>, prints: &BTreeSet<u64>) {
        let is_meant =
            |asker: &Option<Text>, text: &str| asker == user && prints.contains(&fingerprint_of(text));
        self.learned.blind_spots.erase(|_, spot| is_meant(&spot.user, &spot.question));
        self.forget_proposals_of(|spot| is_meant(&spot.user, &spot.question));
        if self.unlearn(|_, lesson| is_meant(&lesson.question.user, &lesson.question.text)) > 0 {
            self.calibrate();
        }
    }

    /// Whether the deck has embeddings of this length to compare with.
    pub(crate) fn compares(&self, embedding: &[f32]) -> bool {
        self.learned.width == Some(embedding.len())
    }
}
