//! The decision: one of four states, and why.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Mode, Question, Subject,
    gate::signals,
    search::{Match, Search},
};
use crate::{Text, error::Result};

/// A card that scores less than this is not about the question.
pub(super) const RELATED: f32 = 0.15;
/// A runner-up with this share of the best score is a rival.
pub(super) const RIVAL: f32 = 0.8;
const UNKNOWN_RUN: usize = 3;
const CANDIDATES: usize = 3;

/// How a question was routed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "RouteState"))]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The card applies, with established precision: act on its mode.
    Accept,
    /// The card that fits best rules the question out, and no other fits.
    Reject,
    /// Cards are related, but none may act alone: give them to a model, or ask the user.
    Defer,
    /// No card covers the question.
    BlindSpot,
}

/// The rule that decided a [`Route`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "RouteReason"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// Accept: the owner wrote this very question on the card, or feedback confirmed it.
    Verbatim,
    /// Accept: answers at this confidence have been right often enough.
    Established,
    /// Reject: a `not_when` is in the question.
    Excluded,
    /// Defer: two cards fit about as well.
    Ambiguous,
    /// Defer: tests and feedback have not yet established the precision at any confidence.
    Uncalibrated,
    /// Defer: the confidence is below the threshold.
    BelowThreshold,
    /// Defer: the card or its source has been wrong too often of late.
    LowTrust,
    /// Defer: the question is too long to be read whole.
    TooLong,
    /// Blind spot: no card shares anything with the question.
    NoCandidate,
    /// Blind spot: only grammar, or too little else, matched.
    WeakMatch,
    /// Blind spot: three or more words in a row are on no card.
    UnknownWords,
    /// Blind spot: the question meets conditions by which two cards rule each other out.
    Contradiction,
    /// Blind spot: feedback said that no card answers this question, or one very like it.
    Uncovered,
}

impl Reason {
    fn state(self) -> State {
        match self {
            Self::Verbatim | Self::Established => State::Accept,
            Self::Excluded => State::Reject,
            Self::Ambiguous | Self::Uncalibrated | Self::BelowThreshold | Self::LowTrust | Self::TooLong => {
                State::Defer
            }
            Self::NoCandidate
            | Self::WeakMatch
            | Self::UnknownWords
            | Self::Contradiction
            | Self::Uncovered => State::BlindSpot,
        }
    }
}

/// Where a question goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Route {
    /// Only [`State::Accept`] lets a card act alone.
    pub state: State,
    /// The best card that is not ruled out, in any state but [`State::Reject`].
    pub card: Option<Text>,
    /// The estimated chance that `card` is the right one.
    pub confidence: f64,
    /// What to do: the card's mode on accept, [`Mode::Context`] on defer, and otherwise nothing.
    pub mode: Option<Mode>,
    /// The card's [reply](super::Card::reply), if it answers or declines alone and has no function.
    pub answer: Option<Text>,
    /// The host function to call, if the card answers alone and has one.
    pub function: Option<Text>,
    /// The trace.
    pub why: Why,
}

/// What a [`Route`] was decided from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "RouteWhy"))]
pub struct Why {
    /// The rule that applied.
    pub reason: Reason,
    /// The confidence from which cards answer alone, once there is one.
    pub threshold: Option<f64>,
    /// The best three cards, best first.
    pub candidates: Vec<Candidate>,
    /// Related cards that were ruled out.
    pub excluded: Vec<Exclusion>,
}

/// A card that may fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CardCandidate"))]
pub struct Candidate {
    /// Its id.
    pub card: Text,
    /// How well it matches, from 0 to 1.
    pub score: f64,
}

/// A card that was ruled out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Exclusion {
    /// Its id.
    pub card: Text,
    /// The `not_when` that the question contains.
    pub phrase: Text,
}

impl Match {
    pub(super) fn is_related(&self) -> bool {
        self.verbatim || (self.score >= RELATED && (self.fit.topical || self.score >= 2.0 * RELATED))
    }
}

impl Knowledge {
    /// Routes a question, and logs it if it is a blind spot.
    pub fn route(&mut self, question: impl Into<Question>) -> Result<Route> {
        let question = question.into();
        question.check(self.learned.width)?;
        let search = self.index.search(&question, false);
        let route = self.decide(&question, &search);
        if route.state == State::BlindSpot {
            self.learned.blind_spots.note(search.print, &question, None, self.settings.blind_spots);
        }
        Ok(route)
    }

    /// Routes a question and changes nothing.
    pub fn peek(&self, question: &Question) -> Result<Route> {
        question.check(self.learned.width)?;
        Ok(self.decide(question, &self.index.search(question, false)))
    }

    pub(super) fn decide(&self, question: &Question, search: &Search) -> Route {
        let gate = self.gate(question);
        let best = search.matches.first().map(|best| (best, &self.index.entry(best.slot).card));
        let mut confidence = best.map_or(0.0, |(_, card)| gate.confidence(&signals(search, None), &card.id));
        let threshold = gate.threshold(self.settings.precision);
        let reason = self.reason(question, search, confidence, threshold);
        match reason {
            Reason::Verbatim => confidence = 1.0,
            Reason::Excluded | Reason::Contradiction => confidence = 0.0,
            _ => {}
        }
        let state = reason.state();
        let card = best.map(|(_, card)| card).filter(|_| state != State::Reject);
        let acting = card.filter(|card| state == State::Accept && card.mode != Mode::Context);
        let id = |found: &Match| self.index.entry(found.slot).card.id.clone();
        let candidate = |found: &Match| Candidate { card: id(found), score: found.score.into() };
        let exclusion = |(found, place): &(Match, usize)| Exclusion {
            card: id(found),
            phrase: self.index.entry(found.slot).card.not_when[*place].clone(),
        };
        Route {
            state,
            card: card.map(|card| card.id.clone()),
            confidence,
            mode: match state {
                State::Accept => card.map(|card| card.mode),
                State::Defer => Some(Mode::Context),
                State::Reject | State::BlindSpot => None,
            },
            answer: acting.filter(|card| card.function.is_none()).map(|card| card.reply().into()),
            function: acting.and_then(|card| card.function.clone()),
            why: Why {
                reason,
                threshold,
                candidates: search.matches.iter().take(CANDIDATES).map(candidate).collect(),
                excluded: search.excluded.iter().map(exclusion).collect(),
            },
        }
    }

    fn reason(
        &self,
        question: &Question,
        search: &Search,
        confidence: f64,
        threshold: Option<f64>,
    ) -> Reason {
        if search.known_uncovered {
            return Reason::Uncovered;
        }
        let ruled_out = search.excluded.iter().find(|(found, _)| found.fit.topical || found.is_related());
        let Some(best) = search.matches.first().filter(|best| best.is_related()) else {
            return match ruled_out {
                Some(_) if self.is_contradictory(search) => Reason::Contradiction,
                Some(_) => Reason::Excluded,
                None if search.matches.is_empty() => Reason::NoCandidate,
                None => Reason::WeakMatch,
            };
        };
        let runner_up = search.matches.get(1);
        let entry = self.index.entry(best.slot);
        let card = &entry.card;
        // "I don't want to cancel" has nearly all the words of "I want to cancel".
        let is_in_doubt = search.adds_negation || entry.doubted.contains(&search.print);
        let is_sure = threshold.is_some_and(|threshold| confidence >= threshold)
            && (card.mode == Mode::Decline || !is_in_doubt);
        let trust = &self.learned.trust;
        if runner_up.is_some_and(|other| other.verbatim) {
            Reason::Ambiguous
        } else if question.is_long() {
            Reason::TooLong
        } else if best.verbatim || is_sure {
            let source_is_low =
                card.source.as_ref().is_some_and(|source| trust.is_low(Subject::Source, source));
            // Doubt about a refusal is no reason to let a forbidden question through.
            match card.mode != Mode::Decline && (source_is_low || trust.is_low(Subject::Card, &card.id)) {
                true => Reason::LowTrust,
                false if best.verbatim => Reason::Verbatim,
                false => Reason::Established,
            }
        } else if RIVAL * search.uncovered > best.fit.closeness().max(0.5) {
            Reason::Uncovered
        } else if search.unknown_run >= UNKNOWN_RUN && best.score < 2.0 * RELATED {
            Reason::UnknownWords
        } else if runner_up.is_some_and(|other| other.score >= RIVAL * best.score) {
            Reason::Ambiguous
        } else if threshold.is_none() {
            Reason::Uncalibrated
        } else {
            Reason::BelowThreshold
        }
    }

    /// Whether the best two cards are each ruled out by a condition that the other is for.
    fn is_contradictory(&self, search: &Search) -> bool {
        let [one, other, ..] = &search.excluded[..] else { return false };
        [(one, other), (other, one)].iter().all(|((ruled_out, place), (rival, _))| {
            let [_, stems] = &self.index.entry(ruled_out.slot).exclusions[*place];
            stems.iter().all(|&stem| self.index.entry(rival.slot).wanted.count(stem, None) > 0)
        })
    }
}
