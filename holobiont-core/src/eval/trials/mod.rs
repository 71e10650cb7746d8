//! Recording outcomes on equal terms. A trial is one swarm on one task; the host runs them and keeps the files.

mod ceiling;
mod finding;

use alloc::format;
use alloc::vec::Vec;

pub use self::ceiling::Ceiling;
pub use self::finding::{Finding, Row};
use crate::competition::{Arm, PolicyName, Shape};
use crate::{Colony, Config, Model, Result, Species, Task, Text};

/// Makes `config` fit for trials, and gives the swarms that `asked` names: models (`small`), species on each model
/// (`vote`), swarms (`sso:small`) or `all`. With no name they are the config's `compete`, or else `solo` and `cascade`.
///
/// It switches off whatever would let one trial change another, or credit a swarm with what it did not do.
pub fn prepare_trials(config: &mut Config, asked: &[Text]) -> Result<Vec<Arm>> {
    let it = &mut config.mechanisms;
    (it.learning, it.traits, it.mutation, it.engrams) = (false, false, false, false);
    (it.failover, it.commensalism, it.intuition) = (false, false, false);
    (config.routing.policy, config.routing.baseline) = (PolicyName::Adaptive, None);
    let competing = config.compete.take();
    let colony = Colony::new(config.clone(), 0)?;
    let all = colony.swarms();

    let mut names: Vec<&str> = asked.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
    let singles = || all.iter().filter(|arm| arm.shape == Shape::Single);
    if names.is_empty() {
        match &competing {
            Some(competing) => names.extend(competing.iter().map(|name| &**name)),
            None if singles().count() == 1 => names.push("solo"),
            None => names.extend(["solo", "cascade"]),
        }
    }
    let mut chosen: Vec<Arm> = Vec::new();
    for name in names {
        if !all.iter().any(|arm| goes_by(arm, name)) {
            let species = Species::built_in();
            let species = species.iter().chain(&config.species).map(|species| &*species.name);
            let known = singles().map(|arm| &*arm.name).chain(species).chain(["SPECIES:MODEL", "all"]);
            return Err(crate::error::unknown("swarm", name, known));
        }
        for arm in all.iter().filter(|arm| goes_by(arm, name)) {
            if !chosen.contains(arm) {
                chosen.push(arm.clone());
            }
        }
    }
    Ok(chosen)
}

fn goes_by(arm: &Arm, name: &str) -> bool {
    let species = arm.species.as_deref().unwrap_or_default();
    let spellings = [&*arm.name, species, &format!("s-{species}"), &format!("{species}:{}", arm.name), "all"];
    spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(name))
}

/// `task`, for `swarm` alone and leaving no memory. A colony refuses it if its `allow` leaves out the swarm's models.
pub fn trial(swarm: &Arm, task: Task) -> Task {
    // A model may have a species' name.
    let name = match swarm.shape {
        Shape::Single => format!("solo:{}", swarm.name).into(),
        _ => swarm.name.clone(),
    };
    Task { species: Some(name), conversation: None, remember: Some(false), ..task }
}

/// Whether `swarm` may call `model` for its answer.
pub fn calls_model(swarm: &Arm, model: &Model) -> bool {
    swarm.models.contains(&model.name) || swarm.models.is_empty() && model.answers
}
