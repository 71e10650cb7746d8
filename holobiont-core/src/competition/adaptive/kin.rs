//! Which arms are expected to be alike, before any outcome.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::evidence::{Belief, Kin, Mean};
use super::math::ln;
use crate::competition::{Arm, Shape};

/// The parts of the variance between arms that are down to the model, the species and the family.
const MODEL_SHARE: f32 = 0.7;
const SPECIES_SHARE: f32 = 0.15;
const FAMILY_SHARE: f32 = 0.6;

/// `llama` of `meta/Llama-3.1-8B`.
fn family(name: &str) -> Option<String> {
    let word = name.rsplit('/').next()?.split(|letter: char| !letter.is_alphabetic()).next()?;
    (!word.is_empty()).then(|| word.to_lowercase())
}

/// The logarithm of the millions of parameters that a name states, as `Llama-3.1-8B` and `smol:360m` do.
fn log_size(name: &str) -> Option<f32> {
    let millions = |word: &str| {
        let Some(billions) = word.strip_suffix(['b', 'B']) else {
            // `1m` is the length of a context.
            return word
                .strip_suffix(['m', 'M'])?
                .parse::<u16>()
                .ok()
                .filter(|&count| count > 10)
                .map(f32::from);
        };
        let (whole, fraction) = billions.split_once('.').unwrap_or((billions, "0"));
        let [whole, tenths] = [whole, fraction.get(..1)?].map(|digits| digits.parse::<u16>().ok());
        Some(1000.0 * f32::from(whole?) + 100.0 * f32::from(tenths?))
    };
    let mut words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
    words.find_map(millions).filter(|&millions| millions > 0.0).map(ln)
}

/// How much larger each arm's model is than others of its family. Between families, size tells little.
fn sizes(arms: &[Arm]) -> Vec<f32> {
    let models = arms.iter().map(|arm| arm.models.last().unwrap_or(&arm.name));
    let (families, sizes): (Vec<_>, Vec<_>) = models.map(|model| (family(model), log_size(model))).unzip();
    let (kin, mut usual) = (groups(&families, 1.0, true), alloc::vec![Mean::default(); arms.len()]);
    let sized =
        || kin.iter().zip(&sizes).map(|(kin, size)| Some((kin.group, size.filter(|_| kin.share > 0.0)?)));
    sized().flatten().for_each(|(group, size)| usual[group].add(size));
    sized().map(|arm| arm.map_or(0.0, |(group, size)| (size - usual[group].value).clamp(-2.0, 2.0))).collect()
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
    let (sizes, mut changed) = (sizes(arms), false);
    for (at, (arm, Belief { profile, .. })) in arms.iter().zip(beliefs).enumerate() {
        let before = *profile;
        let kin = [if arm.models.is_empty() { families[at] } else { models[at] }, species[at]];
        profile.kin = [0, 1].map(|kind| Kin { effect: before.kin[kind].effect, ..kin[kind] });
        profile.size = sizes[at];
        profile.cost_hint = arm.cost_hint.map(|hint| (hint as f32).clamp(0.0, 1e15));
        (profile.swarm, profile.cascade) = (arm.shape != Shape::Single, arm.shape == Shape::Cascade);
        changed |= *profile != before;
    }
    changed
}
