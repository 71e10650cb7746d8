use alloc::vec::Vec;
use core::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Knowledge, Question};
use crate::{Text, error::Result, knowledge::words::fingerprint, text::fold};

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

/// Each spot with its fingerprint, in the order of first asking.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Log(Vec<(u64, BlindSpot)>);

impl Log {
    pub fn note(&mut self, print: u64, question: &Question, room: usize) {
        if room == 0 || print == 0 || question.is_long() {
            return;
        }
        match self.0.iter_mut().find(|(other, spot)| *other == print && spot.user == question.user) {
            Some((_, spot)) => spot.count = spot.count.saturating_add(1),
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
                self.0.push((print, spot));
            }
        }
    }

    /// Drops the least asked, and of those the oldest.
    pub fn keep(&mut self, room: usize) {
        let mut ranks: Vec<_> = self.0.iter().map(|(_, spot)| spot.count).zip(0..).collect();
        if let Some(last_dropped) = ranks.len().checked_sub(room + 1) {
            let (bar, mut places) = (*ranks.select_nth_unstable(last_dropped).1, 0..);
            self.0.retain(|(_, spot)| places.next().is_some_and(|place| (spot.count, place) > bar));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &BlindSpot> {
        self.0.iter().map(|(_, spot)| spot)
    }

    pub fn erase(&mut self, unwanted: impl Fn(u64, &BlindSpot) -> bool) -> usize {
        let before = self.0.len();
        self.0.retain(|(print, spot)| !unwanted(*print, spot));
        before - self.0.len()
    }
}

impl Knowledge {
    /// The logged questions that no card covered, the most asked first.
    pub fn blind_spots(&self) -> Vec<BlindSpot> {
        let mut spots: Vec<_> = self.learned.blind_spots.iter().cloned().collect();
        spots.sort_by_key(|spot| Reverse(spot.count));
        spots
    }

    /// Logs a blind spot as [`route`](Self::route) does, for a host that found it with [`peek`](Self::peek).
    pub(crate) fn note_blind_spot(&mut self, question: &Question) -> Result<()> {
        question.check(self.learned.width)?;
        if !question.is_long() {
            self.learned.blind_spots.note(
                fingerprint(&fold(&question.text)),
                question,
                self.settings.blind_spots,
            );
        }
        Ok(())
    }

    /// Takes a question off the log, whoever asked it. Returns whether it was there.
    pub fn dismiss_blind_spot(&mut self, question: &str) -> bool {
        let print = fingerprint(&super::search::gist(question));
        self.learned.blind_spots.erase(|other, _| other == print) > 0
    }
}
