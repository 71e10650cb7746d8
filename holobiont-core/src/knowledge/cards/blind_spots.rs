//! The log of questions that no card covered.

use alloc::vec::Vec;
use core::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Knowledge, Question};
use crate::{
    Text,
    error::Result,
    knowledge::words::{fingerprint, fingerprint_of, gist},
};

/// A question that no card covered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BlindSpot {
    /// As it was first asked.
    pub question: Text,
    /// Who asked it.
    pub user: Option<Text>,
    /// The domain that it was kept to.
    pub domain: Option<Text>,
    /// How often they asked it.
    pub count: u32,
}

/// A spot with its fingerprint, and the persona that was asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Logged(u64, BlindSpot, #[serde(default)] Option<Text>);

/// In the order of first asking.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Log(Vec<Logged>);

impl Log {
    pub fn note(&mut self, print: u64, question: &Question, persona: Option<Text>, room: usize) {
        if room == 0 || print == 0 || question.is_long() {
            return;
        }
        let is_same = |Logged(other, spot, asked): &Logged| {
            (*other, &spot.user, asked) == (print, &question.user, &persona)
        };
        match self.0.iter_mut().find(|logged| is_same(logged)) {
            Some(Logged(_, spot, _)) => spot.count = spot.count.saturating_add(1),
            None => {
                if self.0.len() >= room {
                    // An eighth at once, so that a new question has time to be asked again.
                    self.keep(room - room.div_ceil(8));
                }
                let Question { text, user, domain, .. } = question;
                let spot = BlindSpot {
                    question: text.clone(),
                    user: user.clone(),
                    domain: domain.clone(),
                    count: 1,
                };
                self.0.push(Logged(print, spot, persona));
            }
        }
    }

    /// Drops the least asked, and of those the oldest.
    pub fn keep(&mut self, room: usize) {
        let mut ranks: Vec<_> = self.iter().map(|spot| spot.count).zip(0..).collect();
        if let Some(last_dropped) = ranks.len().checked_sub(room + 1) {
            let (bar, mut places) = (*ranks.select_nth_unstable(last_dropped).1, 0..);
            self.0.retain(|Logged(_, spot, _)| places.next().is_some_and(|place| (spot.count, place) > bar));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &BlindSpot> {
        self.0.iter().map(|Logged(_, spot, _)| spot)
    }

    pub fn erase(&mut self, unwanted: impl Fn(u64, &BlindSpot) -> bool) -> usize {
        let before = self.0.len();
        self.0.retain(|Logged(print, spot, _)| !unwanted(*print, spot));
        before - self.0.len()
    }
}

impl Knowledge {
    /// The logged questions that no card covered, the most asked first.
    pub fn blind_spots(&self) -> Vec<BlindSpot> {
        let mut spots: Vec<_> = self.learned.blind_spots.iter().cloned().collect();
        crate::order::sort_by_key(&mut spots, |spot| Reverse(spot.count));
        spots
    }

    /// Logs a blind spot that was found with [`peek`](Self::peek).
    pub(crate) fn note_blind_spot(&mut self, question: &Question, persona: Option<Text>) -> Result<()> {
        question.check(self.learned.width)?;
        if !question.is_long() {
            let (print, room) = (fingerprint_of(&question.text), self.settings.blind_spots);
            self.learned.blind_spots.note(print, question, persona, room);
        }
        Ok(())
    }

    /// Erases what was asked of a persona from the log, and from the proposals that drew on it.
    pub(crate) fn forget_blind_spots_of(&mut self, persona: &str) {
        let log = &mut self.learned.blind_spots.0;
        let gone = log.extract_if(.., |Logged(.., asked)| asked.as_deref() == Some(persona));
        let gone = crate::order::set(gone.map(|Logged(print, spot, _)| (print, spot.user)));
        self.forget_proposals_of(|spot| gone.contains(&(fingerprint_of(&spot.question), spot.user.clone())));
    }

    /// Takes a question off the log, whoever asked it. Returns whether it was there.
    pub fn dismiss_blind_spot(&mut self, question: &str) -> bool {
        let print = fingerprint(&gist(question));
        self.learned.blind_spots.erase(|other, _| other == print) > 0
    }
}
