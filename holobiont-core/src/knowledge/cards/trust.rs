//! How far each card, source and model has earned belief.

use alloc::{
    collections::{BTreeMap, VecDeque},
    vec::Vec,
};

use serde::{Deserialize, Serialize};

use crate::Text;

/// Outcomes that are remembered.
const ROUNDS: usize = 30;
/// A newcomer counts as four outcomes of 0.9: one miss does not demote it, and two do.
const PRIOR_ROUNDS: f64 = 4.0;
const PRIOR_TRUST: f64 = 0.9;
const LOW_TRUST: f64 = 0.7;
/// Three misses in a row open a gap this wide, however good the record before them.
const WIDE_GAP: f64 = 0.39;
/// An outcome that falls short by less than this is sound.
const TOLERANCE: f64 = 0.15;
const NARROW_GAP: f64 = 0.10;

/// Who is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A card, by its id.
    Card,
    /// All the cards with one `source`.
    Source,
    /// A model, by its name.
    Model,
}

/// The standing of a card, source or model, from its last 30 outcomes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trust {
    /// What kind of thing it is.
    pub subject: Subject,
    /// Its id or name.
    pub name: Text,
    /// The outcomes counted.
    pub rounds: usize,
    /// Their mean quality, drawn towards 0.9 while they are few.
    pub trust: f64,
    /// The latest gap score, from 0 up. Lower is better.
    pub gap: f64,
    /// Whether trust is so low, or the gap so wide, that its answers are only context.
    pub low: bool,
    /// Whether, of 30 outcomes, 95% were sound and 95% left a gap below 0.1.
    pub full: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Round {
    deviation: f64,
    /// How far the deviation was from the one that trust predicted.
    surprise: f64,
    gap: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct History(VecDeque<Round>);

fn gap_score(trust: f64, deviation: f64, rounds_deviating: usize, surprise: f64) -> f64 {
    0.30 * (1.0 - trust)
        + 0.25 * deviation
        + 0.30 * (1.0 - libm::exp(-0.1 * rounds_deviating as f64))
        + 0.15 * (surprise - 0.02).clamp(0.0, 0.3)
}

impl History {
    fn trust(&self) -> f64 {
        let earned: f64 = self.0.iter().map(|round| 1.0 - round.deviation).sum();
        (earned + PRIOR_ROUNDS * PRIOR_TRUST) / (self.0.len() as f64 + PRIOR_ROUNDS)
    }

    fn gap(&self) -> f64 {
        self.0.back().map_or(0.0, |round| round.gap)
    }

    fn is_low(&self) -> bool {
        self.trust() < LOW_TRUST || self.gap() > WIDE_GAP
    }

    fn observe(&mut self, quality: f64) {
        let (trust, deviation) = (self.trust(), 1.0 - quality);
        let mut round = Round { deviation, surprise: (quality - trust).abs(), gap: 0.0 };
        let latest = || core::iter::once(&round).chain(self.0.iter().rev());
        let deviating = latest().take_while(|round| round.deviation >= TOLERANCE).count();
        let surprise =
            latest().take(3).map(|round| round.surprise).sum::<f64>() / latest().take(3).count() as f64;
        round.gap = gap_score(trust, deviation, deviating, surprise);
        self.0.push_back(round);
        self.0.drain(..self.0.len().saturating_sub(ROUNDS));
    }

    fn standing(&self, subject: Subject, name: Text) -> Trust {
        let mostly = |holds: fn(&&Round) -> bool| self.0.iter().filter(holds).count() * 100 >= ROUNDS * 95;
        let full = mostly(|round| round.deviation < TOLERANCE) && mostly(|round| round.gap < NARROW_GAP);
        Trust {
            subject,
            name,
            rounds: self.0.len(),
            trust: self.trust(),
            gap: self.gap(),
            low: self.is_low(),
            full,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Ledger(BTreeMap<Subject, BTreeMap<Text, History>>);

impl Ledger {
    pub fn observe(&mut self, subject: Subject, name: &str, quality: f64) {
        self.0.entry(subject).or_default().entry(name.into()).or_default().observe(quality);
    }

    pub fn clear(&mut self, subject: Subject, name: &str) {
        if let Some(histories) = self.0.get_mut(&subject) {
            histories.remove(name);
        }
    }

    pub fn names(&self, subject: Subject) -> usize {
        self.0.get(&subject).map_or(0, BTreeMap::len)
    }

    pub fn is_low(&self, subject: Subject, name: &str) -> bool {
        self.history(subject, name).is_some_and(History::is_low)
    }

    pub fn standing(&self, subject: Subject, name: &str) -> Trust {
        self.history(subject, name).unwrap_or(&History::default()).standing(subject, name.into())
    }

    pub fn standings(&self) -> Vec<Trust> {
        let all = self.0.iter().flat_map(|(&subject, histories)| {
            histories.iter().map(move |(name, history)| history.standing(subject, name.clone()))
        });
        all.collect()
    }

    pub fn is_sound(&self) -> bool {
        let mut rounds = self.0.values().flat_map(BTreeMap::values).flat_map(|history| &history.0);
        rounds
            .all(|round| [round.deviation, round.surprise, round.gap].iter().all(|x| (0.0..=1.0).contains(x)))
    }

    fn history(&self, subject: Subject, name: &str) -> Option<&History> {
        self.0.get(&subject)?.get(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_score_matches_a_worked_example() {
        assert!((gap_score(0.8, 0.1, 2, 0.12) - 0.154).abs() < 0.001);
    }

    #[test]
    fn three_misses_in_a_row_outweigh_a_perfect_record() {
        let mut history = History::default();
        (0..100).for_each(|_| history.observe(1.0));
        assert!(history.standing(Subject::Card, "a".into()).full);
        let low = [0.0, 0.0, 0.0, 1.0].map(|quality| {
            history.observe(quality);
            history.is_low()
        });
        assert_eq!(low, [false, false, true, false]);
    }
}
