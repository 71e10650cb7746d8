//! Which swarms meet which tasks, on equal terms.

use std::fmt;

use anyhow::{Context, Result, ensure};
use holobiont::competition::Arm;
use holobiont::core::Colony;
use holobiont::core::eval::{self, Ceiling, calls_model, prepare_trials};
use holobiont::input::{Entry, TaskFile};
use holobiont::{Model, Species, Task, Text};
use serde_json::{Value, json};

use super::Recording;
use crate::cli::options::Setup;
use crate::cli::run::{digest, identify};
use crate::cli::terminal::{self, count};

pub struct Plan {
    pub entries: Vec<Entry>,
    pub swarms: Vec<Arm>,
    /// Task by task, so that a run which is stopped leaves whole rows to compare.
    pub trials: Vec<Trial>,
}

/// One swarm on one task.
pub struct Trial {
    pub entry: usize,
    pub swarm: usize,
    /// Seeds its calls. It leaves out how they are scored, so that another score finds the same calls.
    pub key: Text,
    /// A digest of all that its result depends on.
    pub fingerprint: String,
}

impl Plan {
    pub fn new(file: TaskFile, setup: &mut Setup, recording: &Recording) -> Result<Self> {
        let swarms = prepare_trials(&mut setup.settings.colony, &recording.swarms).context("--swarms")?;
        setup.trial = Colony::new(setup.settings.colony.clone(), 0)?;
        file.validate(|task| setup.trial.validate(&Task { species: None, ..setup.complete(task) }))?;
        require_scorer(&file, setup)?;

        let unscored = |entry: &Entry| {
            let task = Task { expected: None, species: None, ..entry.task.clone() };
            Entry { task, ..entry.clone() }
        };
        let items = identify(file.entries.iter().map(unscored).collect());
        let terms: Vec<_> = swarms.iter().map(|swarm| digest(&terms(swarm, setup))).collect();
        let judging = digest(&judging(setup));
        let mut plan = Self { entries: file.entries, swarms, trials: Vec::new() };
        for (entry, item) in items.iter().enumerate() {
            let Task { expected, budget, .. } = &plan.entries[entry].task;
            let judges = Some(&judging).filter(|_| expected.is_none() && recording.check.is_none());
            for (swarm, terms) in terms.iter().enumerate() {
                let key = digest(&(&item.fingerprint, &plan.swarms[swarm].name));
                let fingerprint = digest(&(&key, terms, budget, expected, &recording.check, judges));
                let trial = Trial { entry, swarm, key: key.into(), fingerprint };
                // The task's `allow` may leave out the swarm's models.
                if setup.trial.validate(&plan.task(&trial, setup)).is_ok() {
                    plan.trials.push(trial);
                }
            }
        }
        ensure!(!plan.trials.is_empty(), "every task's `allow` leaves out the models of these swarms");
        Ok(plan)
    }

    pub fn task(&self, trial: &Trial, setup: &Setup) -> Task {
        let task = eval::trial(&self.swarms[trial.swarm], setup.complete(&self.entries[trial.entry].task));
        Task { key: Some(trial.key.clone()), ..task }
    }

    /// The most that `trials` can come to, if none of their calls is saved.
    pub fn ceiling(&self, trials: &[&Trial], setup: &Setup) -> Ceiling {
        let of_trial = |trial: &&Trial| {
            let (swarm, task) = (&self.swarms[trial.swarm], &self.entries[trial.entry].task);
            Ceiling::of_trial(&setup.settings.colony, swarm, task, setup.check.is_some())
        };
        trials.iter().map(of_trial).sum()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on {}", count(self.swarms.len(), "swarm"), count(self.entries.len(), "task"))
    }
}

fn require_scorer(file: &TaskFile, setup: &Setup) -> Result<()> {
    if setup.check.is_some() || !setup.settings.colony.judges.models.is_empty() {
        return Ok(());
    }
    let bare = file.entries.iter().filter(|entry| entry.task.expected.is_none()).count();
    let remedy = "give tasks an `expected` answer, add --check, or name `judges` in the config";
    ensure!(bare < file.entries.len(), "{}: nothing could score the answers; {remedy}", file.path.display());
    if bare > 0 {
        terminal::note(format_args!("note: {} will be unscored; {remedy}", count(bare, "task")));
    }
    Ok(())
}

/// The settings that shape a swarm's answers and their cost. Those of other swarms' models do not.
fn terms(swarm: &Arm, setup: &Setup) -> Value {
    let config = &setup.settings.colony;
    let built_in = Species::built_in();
    let species = built_in.iter().chain(&config.species).find(|it| Some(&it.name) == swarm.species.as_ref());
    // A model without a price is counted at the dearest one's.
    let prices: Vec<_> = config.models.iter().filter_map(|it| it.input_price.zip(it.output_price)).collect();
    let describe = |it: &Model| {
        let own = [it.input_price, it.output_price, it.cached_price, it.cache_write_price];
        let borrowed = it.input_price.is_none().then_some(&prices);
        json!([setup.settings.version_of(&it.name), it.max_tokens, it.temperature, it.size, own, borrowed])
    };
    let models: Vec<_> =
        config.models.iter().filter(|model| calls_model(swarm, model)).map(describe).collect();
    let knowledge = json!([config.cards, config.personas, config.knowledge]);
    json!([species, models, knowledge, config.seed, config.pass_mark, config.task_budget])
}

fn judging(setup: &Setup) -> Value {
    let judges = &setup.settings.colony.judges;
    json!([judges, judges.models.iter().map(|name| setup.settings.version_of(name)).collect::<Vec<_>>()])
}
