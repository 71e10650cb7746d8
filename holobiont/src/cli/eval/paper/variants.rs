//! The ways in which the experiment can be run.

use anyhow::{Result, bail};
use holobiont::competition::{self, PolicyName};
use holobiont::core::Rng;
use holobiont::input::closest;
use holobiont::settings::Settings;
use holobiont::{Mechanisms, Species, Text};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::cli::run::{Item, identify};

pub const PAPER: &str = "paper";
const ADAPTIVE: &str = "adaptive";
const UNTYPED: &str = "untyped";
const SPECIES: [&str; 5] = ["aco", "abc", "fa", "sso", "dbo"];
const GROUPS: [&str; 4] = ["baselines", "species", "ablations", "all"];
const KILL_QUEEN_AFTER: usize = 20;

#[derive(Clone)]
pub struct Variant {
    pub name: String,
    /// The variant that it is measured against.
    pub against: Option<&'static str>,
    group: &'static str,
    choice: Choice,
    off: Option<Switch>,
}

/// What picks a task's species.
#[derive(Clone, PartialEq)]
enum Choice {
    Paper,
    MetaOnly,
    Adaptive,
    /// The default policy, with the tasks' types withheld.
    Untyped,
    Single,
    Always(Text),
    Random,
}

#[derive(Clone)]
enum Switch {
    Colony(String),
    Policy(String),
}

fn switches(mechanisms: impl Serialize) -> Vec<String> {
    json!(mechanisms).as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect()
}

fn without<T: DeserializeOwned>(switch: &str) -> T {
    serde_json::from_value(json!({switch: false})).expect("the name is one of the type's own")
}

fn spelling(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

fn all(own: &[Species]) -> Vec<Variant> {
    let variant = |name: &str, group, choice| Variant {
        name: name.to_owned(),
        against: (name != PAPER).then_some(PAPER),
        group,
        choice,
        off: None,
    };
    let ablation = |off: Switch| {
        let (Switch::Colony(name) | Switch::Policy(name)) = &off;
        // Each is taken from a colony in which it can act at all.
        let (against, choice) = match (&off, &**name) {
            (Switch::Policy(_), _) | (_, "engrams" | "mutualism") => (ADAPTIVE, Choice::Adaptive),
            (_, "intuition") => (UNTYPED, Choice::Untyped),
            _ => (PAPER, Choice::Paper),
        };
        let plain = variant(&format!("no-{}", name.replace('_', "-")), "ablations", choice);
        Variant { against: Some(against), off: Some(off), ..plain }
    };
    let mut variants = vec![
        variant(PAPER, "", Choice::Paper),
        variant("single", "baselines", Choice::Single),
        variant("random", "baselines", Choice::Random),
        variant("meta-only", "ablations", Choice::MetaOnly),
    ];
    variants.extend(SPECIES.map(|name| variant(name, "species", Choice::Always(name.into()))));
    variants.extend([variant(ADAPTIVE, "", Choice::Adaptive), variant(UNTYPED, "", Choice::Untyped)]);
    variants.extend(switches(Mechanisms::default()).into_iter().map(Switch::Colony).map(ablation));
    variants
        .extend(switches(competition::Mechanisms::default()).into_iter().map(Switch::Policy).map(ablation));
    for species in own {
        let mut name = spelling(&species.name);
        while GROUPS.contains(&&*name) || variants.iter().any(|variant| variant.name == name) {
            name.insert_str(0, "own-");
        }
        let after = variants.iter().rposition(|variant| variant.group == "species").map_or(0, |at| at + 1);
        variants.insert(after, variant(&name, "species", Choice::Always(species.name.clone())));
    }
    variants
}

/// The variants and groups of these names. An ablation brings the variant that it is measured against.
pub fn select(names: &[String], own: &[Species]) -> Result<Vec<Variant>> {
    let all = all(own);
    let mut wanted: Vec<&str> = Vec::new();
    for name in names.iter().map(|name| spelling(name)) {
        let is_named = |variant: &&Variant| {
            name == "all" || name == variant.name || (name == variant.group && !name.is_empty())
        };
        let known = || GROUPS.into_iter().chain(all.iter().map(|variant| &*variant.name));
        if !all.iter().any(|variant| is_named(&variant)) {
            match closest(&name, known()) {
                Some(meant) => bail!("--variants: there is no {name:.64?}; did you mean {meant}?"),
                None => bail!(
                    "--variants: there is no {name:.64?}; there are {}",
                    known().collect::<Vec<_>>().join(", ")
                ),
            }
        }
        for variant in all.iter().filter(is_named) {
            wanted.push(&variant.name);
            wanted.extend(variant.against.filter(|_| variant.off.is_some()));
        }
    }
    Ok(all.iter().filter(|variant| wanted.contains(&&*variant.name)).cloned().collect())
}

impl Variant {
    /// The user's models, judges and constants, under this variant's rule with every other mechanism on.
    pub fn settings(&self, given: &Settings) -> Settings {
        let mut settings = given.clone();
        let colony = &mut settings.colony;
        let is_adaptive = matches!(self.choice, Choice::Adaptive | Choice::Untyped);
        colony.routing.policy = if is_adaptive { PolicyName::Adaptive } else { PolicyName::Paper };
        colony.routing.meta_only = self.choice == Choice::MetaOnly;
        (colony.routing.baseline, colony.compete) = (None, None);
        (colony.mechanisms, colony.routing.mechanisms) = Default::default();
        // Every variant is scored by the same judges in the same way.
        colony.judges.audit = colony.judges.audit.or(Some(false));
        match &self.off {
            Some(Switch::Colony(name)) => colony.mechanisms = without(name),
            Some(Switch::Policy(name)) => colony.routing.mechanisms = without(name),
            None => {}
        }
        let kill = &mut settings.run.experiment.kill_queen_after;
        *kill = kill.or(Some(KILL_QUEEN_AFTER));
        if self.choice == Choice::Single {
            // A single agent has one model, no queen to lose, and learns no habits.
            colony
                .models
                .iter_mut()
                .filter(|model| model.answers)
                .skip(1)
                .for_each(|model| model.answers = false);
            (colony.mechanisms.traits, *kill) = (false, None);
        }
        settings
    }

    pub fn items(&self, given: &[Item], seed: u64) -> Vec<Item> {
        let mut rng = Rng::new(seed);
        let entry = |item: &Item| {
            let mut entry = item.entry.clone();
            entry.task.task_type.take_if(|_| self.choice == Choice::Untyped);
            entry.task.species = match &self.choice {
                Choice::Single => Some("solo".into()),
                Choice::Always(name) => Some(name.clone()),
                Choice::Random => Some(SPECIES[rng.below(SPECIES.len())].into()),
                _ => None,
            };
            entry
        };
        let items = identify(given.iter().map(entry).collect()).into_iter().zip(given);
        items.map(|(item, given)| Item { scorer: given.scorer.clone(), ..item }).collect()
    }
}
