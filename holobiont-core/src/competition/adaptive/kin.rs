//! Which arms are expected to be alike, before any outcome.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::evidence::{Belief, Kin};
use crate::competition::{Arm, Shape};

/// The parts of the variance between arms that are down to the model, the species and the family.
const MODEL_SHARE: f32 = 0.7;
const SPECIES_SHARE: f32 = 0.15;
const FAMILY_SHARE: f32 = 0.45;

/// `llama` of `meta/Llama-3.1-8B`.
fn family(name: &str) -> Option<String> {
    let word = name.rsplit('/').next()?.split(|letter: char| !letter.is_alphabetic()).next()?;
    (!word.is_empty()).then(|| word.to_lowercase())
}

/// Groups the arms that have the same key. A key that all have tells none apart, unless it is `declared`.
fn groups<K: Ord>(keys: &[Option<K>], share: f32, declared: bool) -> Vec<Kin> {
    let mut members = BTreeMap::new();
    for (at, key) in keys.iter().enumerate() {
        members.entry(key).or_insert((at, 0)).1 += 1;
    }
    let kin = |key: &Option<K>| {
        let (group, count) = members[key];
        let grouped = key.is_some() && count > 1 && (declared || count < keys.len());
        Kin { group, share: if grouped { share } else { 0.0 }, effect: 0.0 }
    };
    keys.iter().map(kin).collect()
}

/// Brings each belief's profile in line with `arms`, and tells whether any had to change.
pub(super) fn profile(arms: &[Arm], beliefs: &mut [Belief]) -> bool {
    let models: Vec<_> = arms.iter().map(|arm| arm.models.last()).collect();
    let species: Vec<_> = arms.iter().map(|arm| arm.species.as_ref()).collect();
    let families: Vec<_> =
        arms.iter().map(|arm| family(&arm.name).filter(|_| arm.models.is_empty())).collect();
    let (models, families) = (groups(&models, MODEL_SHARE, true), groups(&families, FAMILY_SHARE, false));
    let species = groups(&species, SPECIES_SHARE, false);
    let mut changed = false;
    for (at, (arm, Belief { profile, .. })) in arms.iter().zip(beliefs).enumerate() {
        let before = *profile;
        let kin = [if arm.models.is_empty() { families[at] } else { models[at] }, species[at]];
        profile.kin = [0, 1].map(|kind| Kin { effect: before.kin[kind].effect, ..kin[kind] });
        profile.cost_hint = arm.cost_hint.map(|hint| (hint as f32).clamp(0.0, 1e15));
        (profile.swarm, profile.cascade) = (arm.shape != Shape::Single, arm.shape == Shape::Cascade);
        changed |= *profile != before;
    }
    changed
}
