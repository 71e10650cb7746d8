//! What needs no handle: facts about this release, files, the paper's equations, and comparisons.

use holobiont_core::competition::Why;
use holobiont_core::pheromone::{self, Exponents, Fault};
use holobiont_core::{Config, Species};
use serde::Deserialize;

use crate::guard::catch;
use crate::{Code, Error, Result, from_json, to_json};

/// What [`command`] takes.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Gives this release's version.
    Version,
    /// Gives each error code's name and number, as a list of pairs.
    Codes,
    /// Gives the `Config` that an empty one stands for.
    DefaultConfig,
    /// Gives the `Species` that every colony has.
    BuiltInSpecies,
    /// Gives the grounds for a choice in words.
    Explain(Why),
    /// Gives the `cards`, `synonyms` and `notes` of these card files and folders.
    #[cfg(feature = "store")]
    ReadCards(Vec<std::path::PathBuf>),
    /// Gives each `Persona` in this file.
    #[cfg(feature = "store")]
    ReadPersonas(std::path::PathBuf),
    /// Equation 1, of τ, ρ and the deposit.
    Update(f64, f64, f64),
    /// Equation 2, of each candidate's τ and η, and α and β.
    Probabilities(Vec<f64>, Vec<f64>, f64, f64),
    /// Equation 3, of the children's deposits.
    Upward(Vec<f64>),
    /// Equation 4, of a child's η, its parent's τ and the sum of the parent's row.
    Downward(f64, f64, f64),
    /// A trait's activation, of a concentration and the low and high thresholds.
    Activation(f64, f64, f64),
    /// Gives an `Evaluation` of policies and fixed arms on recorded outcomes.
    #[cfg(feature = "eval")]
    Compare {
        /// What each arm did on each task.
        outcomes: crate::TableSource,
        /// How to compare.
        #[serde(default)]
        settings: holobiont_core::eval::CompareSettings,
    },
    /// Gives an `Evaluation` as a table, in a string.
    #[cfg(feature = "eval")]
    EvaluationText(Box<holobiont_core::eval::Evaluation>),
    /// Plans a recording of outcomes. Gives the `config` to run it under, the outcome file's `rows`, each swarm's
    /// `trials` as pairs of a row's position and a `Task`, and their `ceiling` in calls, tokens and dollars.
    #[cfg(all(feature = "eval", feature = "store"))]
    PlanTrials {
        /// That of the colony to be measured.
        config: Box<Config>,
        /// Models, species or swarms. With none, the usual ones.
        swarms: Vec<holobiont_core::Text>,
        /// What each is run on.
        tasks: crate::TableSource,
        /// Whether the host has a check.
        check: bool,
    },
    /// Gives what an outcome file records of a trial's `Outcome`.
    #[cfg(all(feature = "eval", feature = "store"))]
    Finding(serde_json::Value),
}

/// Runs a [`Command`], given as JSON, and returns its result as JSON.
pub fn command(command: &str) -> Result<String> {
    let run = || {
        Ok(match from_json(command, Code::InvalidValue)? {
            Command::Version => to_json(&env!("CARGO_PKG_VERSION")),
            Command::Codes => to_json(&Code::ALL.iter().map(|&code| (code, code as u16)).collect::<Vec<_>>()),
            Command::DefaultConfig => to_json(&Config::default()),
            Command::BuiltInSpecies => to_json(&Species::built_in()),
            Command::Explain(why) => to_json(&why.to_string()),
            #[cfg(feature = "store")]
            Command::ReadCards(paths) => to_json(&holobiont_files::CardFiles::read(paths)?),
            #[cfg(feature = "store")]
            Command::ReadPersonas(path) => to_json(&holobiont_files::personas(&path)?),
            Command::Update(tau, rho, deposit) => to_json(&pheromone::update(tau, rho, deposit)),
            Command::Probabilities(tau, eta, alpha, beta) => {
                let mut chances = vec![0.0; tau.len()];
                Exponents::new(alpha, beta)
                    .and_then(|exponents| pheromone::probabilities(&tau, &eta, exponents, &mut chances))
                    .map_err(|fault: Fault| Error::new(Code::InvalidValue, fault.to_string()))?;
                to_json(&chances)
            }
            Command::Upward(deposits) => to_json(&pheromone::upward(deposits)),
            Command::Downward(eta, parent, row_sum) => to_json(&pheromone::downward(eta, parent, row_sum)),
            Command::Activation(level, low, high) => to_json(&pheromone::activation(level, low, high)),
            #[cfg(feature = "eval")]
            Command::Compare { outcomes, settings } => to_json(&crate::eval::compare(&outcomes, &settings)?),
            #[cfg(feature = "eval")]
            Command::EvaluationText(evaluation) => to_json(&evaluation.to_string()),
            #[cfg(all(feature = "eval", feature = "store"))]
            Command::PlanTrials { config, swarms, tasks, check } => {
                crate::eval::plan_trials(*config, &swarms, &tasks, check)?
            }
            #[cfg(all(feature = "eval", feature = "store"))]
            Command::Finding(outcome) => {
                let outcome = from_json(&to_json(&outcome), Code::InvalidValue)?;
                to_json(&holobiont_core::eval::Finding::of(&outcome))
            }
        })
    };
    catch(run)?
}
