//! Epigenetic traits: habits that a type's swarms take on while they meet the trouble that the habit answers.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::pheromone::{activation, update};
use crate::{Rng, Text};

const THETA_LOW: f64 = 0.3;
const THETA_HIGH: f64 = 0.7;
/// A concentration is the share of recent tasks with that trouble. At this rate a trait stirs after four in a row.
const RHO: f64 = 0.1;
/// Types with no trouble to speak of are not kept, nor more than this many with some.
const FADED: f64 = 0.05;
const MOST_TYPES: usize = 4096;

/// The habits change how a model works, never the form of its answer, which is the caller's to set.
const TRAITS: [(&str, &str); 5] = [
    ("colony_deliberation", "Weigh more than one reading of the task before you settle on an answer."),
    ("test_driven_foraging", "Think of the tests that your answer must pass, and see that it passes them."),
    ("systematic_pathfinding", "Plan the shortest route to a finished answer, and keep to it."),
    ("colony_review", "Review your answer as a strict reader would, and mend it before you give it."),
    ("verification_ritual", "Verify each fact and figure before you give your answer."),
];

/// For each trait, whether an episode met its trouble; `None` where the episode could not have shown it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Troubles {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disagreed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_check: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran_out: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split_judges: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was_wrong: Option<bool>,
}

impl Troubles {
    /// In the order of [`TRAITS`].
    fn by_trait(self) -> [Option<bool>; 5] {
        [self.disagreed, self.failed_check, self.ran_out, self.split_judges, self.was_wrong]
    }
}

/// One bit for each of [`TRAITS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct TraitSet(u8);

impl TraitSet {
    fn members(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        (0..).zip(TRAITS).filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, member)| member)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn names(self) -> Vec<Text> {
        self.members().map(|(name, _)| name.into()).collect()
    }

    /// What goes before a system prompt.
    pub fn preface(self) -> Text {
        self.members().map(|(_, habit)| habit).collect::<Vec<_>>().join(" ").into()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Traits(BTreeMap<Text, [f64; 5]>);

impl Traits {
    /// Each trait is expressed with its activation as the probability.
    pub fn express(&self, task_type: &str, rng: &mut Rng) -> TraitSet {
        let levels = self
            .0
            .get(task_type)
            .into_iter()
            .flatten()
            .map(|&level| activation(level, THETA_LOW, THETA_HIGH));
        TraitSet(
            (0..).zip(levels).map(|(bit, level)| u8::from(level > 0.0 && rng.unit() < level) << bit).sum(),
        )
    }

    pub fn observe(&mut self, task_type: &Text, troubles: Troubles) {
        let troubles = troubles.by_trait();
        if !self.0.contains_key(task_type) {
            if !troubles.contains(&Some(true)) {
                return;
            }
            if self.0.len() >= MOST_TYPES {
                self.forget_the_calmer_half();
            }
        }
        let levels = self.0.entry(task_type.clone()).or_default();
        for (level, trouble) in levels.iter_mut().zip(troubles) {
            // With no news of its trouble a trait fades too, but more slowly, since feedback may be sparse.
            let rho = if trouble.is_some() { RHO } else { RHO / 10.0 };
            *level = update(*level, rho, if trouble == Some(true) { RHO } else { 0.0 });
        }
        if peak(levels) < FADED {
            self.0.remove(task_type);
        }
    }

    fn forget_the_calmer_half(&mut self) {
        let mut types: Vec<_> = core::mem::take(&mut self.0).into_iter().collect();
        crate::order::sort_by(&mut types, |a, b| peak(&b.1).total_cmp(&peak(&a.1)));
        self.0 = crate::order::map(types.into_iter().take(MOST_TYPES / 2));
    }
}

fn peak(levels: &[f64; 5]) -> f64 {
    levels.iter().copied().fold(0.0, f64::max)
}
