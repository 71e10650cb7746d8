//! Growth: from logged misses to changes that the owner may approve.
//!
//! [`Knowledge::scan`] finds the gaps, the host has a model answer each gap's prompt, and
//! [`Knowledge::propose`] reads the reply and tries the change on a copy of the deck. A proposal is no part of
//! the deck until [`Knowledge::approve`].

mod draft;
mod group;
mod scan;
mod trial;

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

pub use self::scan::{Gap, Scan};
use super::{BlindSpot, Card, Knowledge};
use crate::{
    Text,
    error::{Result, ensure},
    trial::{Proposed, Standing, Trials},
};

/// What a proposal does to the deck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ProposalChange"))]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Adds a card.
    NewCard,
    /// Adds to the `when` of a card that is there.
    Examples,
    /// Adds to the `not_when` of a card that is there.
    Exclusion,
}

/// A change to the deck, and how it fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// Counts from 1. It is 0 in a dry run.
    pub number: u32,
    /// Where it stands.
    pub status: Standing,
    /// What it does.
    pub change: Change,
    /// The new card or, under the id of a card that is there, what is added to that.
    pub card: Card,
    /// The questions that led to it.
    pub questions: Vec<BlindSpot>,
    /// How many other questions with a known outcome it was tried on.
    pub tried: usize,
    /// Why it failed.
    pub faults: Vec<String>,
}

/// Every proposal that was kept, oldest first. It holds the text of users' questions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Growth(Trials<Proposal>);

impl Proposed for Proposal {
    const CLOSED: usize = 1000;

    fn number(&self) -> u32 {
        self.number
    }

    fn standing(&self) -> Standing {
        self.status
    }

    fn set_standing(&mut self, standing: Standing) {
        self.status = standing;
    }
}

impl Proposal {
    /// The card as it is with this change. None if the card to amend is gone.
    fn applied_to(&self, old: Option<&Card>) -> Option<Card> {
        fn join<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
            let new: Vec<_> = more.iter().filter(|item| !list.contains(item)).cloned().collect();
            list.extend(new);
        }
        let Some(mut card) = old.cloned() else {
            return (self.change == Change::NewCard).then(|| self.card.clone());
        };
        // An owner who has since written a card under a new card's id has taken it over.
        if self.change != Change::NewCard {
            join(&mut card.when, &self.card.when);
            join(&mut card.not_when, &self.card.not_when);
            join(&mut card.tests, &self.card.tests);
        }
        Some(card)
    }
}

/// Takes from `card` the list entries that `part` has.
fn subtract(card: &mut Card, part: &Card) {
    card.when.retain(|text| !part.when.contains(text));
    card.not_when.retain(|text| !part.not_when.contains(text));
    card.tests.retain(|test| !part.tests.contains(test));
}

impl Growth {
    /// The proposals, oldest first.
    pub fn proposals(&self) -> &[Proposal] {
        &self.0.proposals
    }

    /// Makes the approved changes to cards that were read afresh. Doing it twice changes nothing more.
    pub fn apply(&self, cards: &mut Vec<Card>) {
        let id = |card: &Card| if card.id.is_empty() { card.title.clone() } else { card.id.clone() };
        let mut places = crate::order::map(cards.iter().map(id).zip(0..));
        for proposal in self.0.that_are(Standing::Approved) {
            let place = places.get(&proposal.card.id).copied();
            match (place, proposal.applied_to(place.map(|place| &cards[place]))) {
                (Some(place), Some(card)) => cards[place] = card,
                (None, Some(card)) => {
                    places.insert(card.id.clone(), cards.len());
                    cards.push(card);
                }
                (_, None) => {}
            }
        }
    }

    /// Erases a user's questions, and returns how many there were. A proposal that drew on them goes whole,
    /// unless the owner approved it: then it loses just those questions.
    pub fn forget_user(&mut self, user: &str) -> usize {
        self.erase(|asked| asked.user.as_deref() == Some(user)).iter().map(|part| part.when.len()).sum()
    }

    /// For each proposal that drew on such questions, those questions under the id of its card.
    fn erase(&mut self, is_meant: impl Fn(&BlindSpot) -> bool) -> Vec<Card> {
        let mut erased = Vec::new();
        self.0.proposals.retain_mut(|proposal| {
            let theirs = proposal.questions.extract_if(.., |asked| is_meant(asked));
            let when: Vec<_> = theirs.map(|asked| asked.question).collect();
            if when.is_empty() {
                return true;
            }
            let is_approved = proposal.status == Standing::Approved;
            let id = if is_approved { proposal.card.id.clone() } else { Text::default() };
            let tests = when.iter().map(|question| (&**question).into()).collect();
            let part = Card { id, when, tests, ..Card::default() };
            subtract(&mut proposal.card, &part);
            erased.push(part);
            is_approved
        });
        erased
    }
}

impl Knowledge {
    /// The record of proposals.
    pub fn growth(&self) -> &Growth {
        &self.learned.growth
    }

    /// Takes up a record that was kept apart from the deck. The cards stay as they are: see [`Growth::apply`].
    pub fn set_growth(&mut self, growth: Growth) {
        self.learned.growth = growth;
    }

    /// Reads a model's `reply` to a gap's prompt, and tries the change on a copy of the deck. No card changes.
    /// With `keep` the proposal is recorded, so that it can be approved and its gap is not taken up again.
    pub fn propose(&mut self, gap: &Gap, reply: &str, keep: bool) -> Result<Proposal> {
        let mut proposal = self.draft(gap, reply)?;
        self.try_out(&mut proposal, &gap.held_out);
        Ok(if keep {
            self.learned.growth.0.enter(|number| Proposal { number, ..proposal })
        } else {
            proposal
        })
    }

    /// Puts a proposal into the deck, if it still breaks nothing. `answer` takes the place of a new card's
    /// drafted one. This stands for the owner's word, so do not offer it to a model.
    pub fn approve(&mut self, number: u32, answer: Option<&str>) -> Result<Proposal> {
        let mut proposal = self.learned.growth.0.open_to(number, Standing::Approved)?.clone();
        let (is_new, id) = (proposal.change == Change::NewCard, proposal.card.id.clone());
        if let Some(answer) = answer {
            ensure!(
                is_new,
                InvalidValue,
                "proposal {number} adds to card {id:?}, which keeps its own answer"
            );
            proposal.card.answer = answer.trim().into();
        }
        let lacks_answer = is_new && proposal.card.reply().is_empty() && proposal.card.function.is_none();
        ensure!(!lacks_answer, InvalidValue, "proposal {number} has no answer yet; approve it with one");
        if let Some(old) = self.card(&id).filter(|_| !is_new) {
            // A roll-back must not take what the owner has written on the card in the meantime.
            subtract(&mut proposal.card, old);
        }
        self.try_out(&mut proposal, &[]);
        let faults = proposal.faults.join("; ");
        ensure!(faults.is_empty(), InvalidValue, "proposal {number} no longer passes: {faults}");
        proposal.applied_to(self.card(&id)).map(|card| self.add(card)).transpose()?;
        let kept = self.learned.growth.0.decide(number, Standing::Approved)?;
        *kept = Proposal { status: kept.status, ..proposal };
        Ok(kept.clone())
    }

    /// Turns a waiting proposal down. Its questions are not taken up again.
    pub fn reject(&mut self, number: u32) -> Result<Proposal> {
        self.learned.growth.0.decide(number, Standing::Rejected).cloned()
    }

    /// Takes an approved proposal out of the deck again.
    pub fn roll_back(&mut self, number: u32) -> Result<Proposal> {
        let proposal = self.learned.growth.0.decide(number, Standing::RolledBack)?.clone();
        match proposal.change {
            Change::NewCard => drop(self.remove(&proposal.card.id)),
            Change::Examples | Change::Exclusion => self.take_from_card(&proposal.card),
        }
        Ok(proposal)
    }

    /// Erases questions from the proposals, and from the cards that those have changed.
    pub(super) fn forget_proposals_of(&mut self, is_meant: impl Fn(&BlindSpot) -> bool) -> usize {
        let erased = self.learned.growth.erase(is_meant);
        erased.iter().for_each(|part| self.take_from_card(part));
        erased.iter().map(|part| part.when.len()).sum()
    }

    fn take_from_card(&mut self, part: &Card) {
        if let Some(mut card) = self.card(&part.id).cloned() {
            subtract(&mut card, part);
            self.add(card).expect("a card that was valid is valid with less on it");
        }
    }
}
