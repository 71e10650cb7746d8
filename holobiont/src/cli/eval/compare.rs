//! `holobiont eval compare`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use holobiont::Text;
use holobiont::core::eval::{Advice, CompareSettings, Outcome, Outcomes, Policy, Task, compare};
use holobiont::eval::outcomes;

use super::record::{Recording, record};
use super::replay;
use crate::cli::terminal;

/// Sets routing beside each fixed model, and says which to use and what that saves
///
/// Given tasks, it records every arm's outcome on them first, as `eval record` does. Given outcomes, it calls
/// no model.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont eval compare tasks.csv --config holobiont.toml --baseline large
  holobiont eval compare outcomes.jsonl --tolerance 0.02 --policy adaptive,thompson_type --json")]
pub struct Args {
    /// Tasks, or recorded outcomes: JSON Lines, JSON or CSV
    file: PathBuf,
    /// The arm that you use today [default: the fixed arm with the highest quality]
    #[arg(long, value_name = "ARM")]
    baseline: Option<String>,
    /// The mean quality that may be lost to save money
    #[arg(long, value_name = "LOSS", default_value_t = CompareSettings::default().tolerance)]
    tolerance: f64,
    /// Judges by quality − this × cost ÷ the dearest arm's mean cost, and not by the tolerance
    #[arg(long, value_name = "WEIGHT", allow_negative_numbers = true)]
    cost_weight: Option<f64>,
    /// The policies to run from cold: those of `eval replay` [default: adaptive,paper,random]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = replay::policy(), hide_possible_values = true)]
    policy: Option<Vec<Policy>>,
    /// Compares only these of the recorded arms
    #[arg(long, value_name = "ARMS", value_delimiter = ',')]
    only: Option<Vec<String>>,
    /// Takes tokens as the cost, whatever was paid for them
    #[arg(long)]
    by_tokens: bool,
    /// How many orders of the tasks to average [default: 20, or fewer with thousands of tasks]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// Prints the comparison as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: Recording,
}

pub async fn run(args: Args) -> Result<()> {
    let settings = CompareSettings {
        baseline: args.baseline.map(Into::into),
        tolerance: args.tolerance,
        cost_weight: args.cost_weight,
        policies: args.policy.unwrap_or(CompareSettings::default().policies),
        arms: args.only.map(|names| names.into_iter().map(Into::into).collect()),
        by_tokens: args.by_tokens,
        seeds: args.seeds,
    };
    settings.validate()?;
    let recorded = match outcomes::are_in(&args.file)? {
        true => Some(args.file),
        false => record(&args.file, &args.recording, |arms| rehearse(arms, &settings)).await?,
    };
    let Some(path) = recorded else { return Ok(()) };
    let evaluation = compare(&outcomes::read(&path)?, &settings).map_err(|error| error.at(path.display()))?;
    if args.json {
        return terminal::json(&evaluation);
    }
    terminal::line(&evaluation)?;
    if evaluation.recommendation.advice == Advice::Route {
        let compared = evaluation.coverage.iter().filter(|line| line.compared);
        let compete: Vec<_> =
            compared.map(|line| species(&line.arm)).collect::<BTreeSet<_>>().into_iter().collect();
        terminal::line(format_args!(
            "To do so, give `run` or `serve` --warm-start {}, and set compete = {compete:?} in the config.",
            path.display()
        ))?;
    }
    Ok(())
}

/// Compares made-up outcomes of `arms`, so that whatever the real comparison would refuse is refused for free.
fn rehearse(arms: Vec<Text>, settings: &CompareSettings) -> Result<()> {
    ensure!(
        arms.len() >= 2,
        "there is only one swarm to compare; add a model to the config, or name more with --swarms, such as solo,vote"
    );
    let outcome = Outcome { quality: 1.0, cost: Some(1.0), tokens: Some(1.0), answer: None };
    let task =
        Task { outcomes: (0..arms.len()).map(|arm| (arm, outcome.clone())).collect(), ..Task::default() };
    let made_up = Outcomes { arms, types: vec!["general".into()], tasks: vec![task; 2] };
    compare(&made_up, &CompareSettings { seeds: Some(2), policies: Vec::new(), ..settings.clone() })?;
    Ok(())
}

/// A colony would also explore the species that were not recorded, at a cost that the comparison has not seen.
fn species(arm: &str) -> &str {
    match arm.split_once(':') {
        Some((species, _)) => species,
        None if arm == "cascade" => arm,
        None => "solo",
    }
}
