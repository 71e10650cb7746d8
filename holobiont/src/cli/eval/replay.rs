//! `holobiont eval replay`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use holobiont::core::eval::{Policy, Replay, Scenario, Score};
use holobiont::eval::outcomes::{self, Outcomes};
use serde::Serialize;

use crate::cli::terminal;

/// Replays routing policies on recorded outcomes, without calling a model.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont eval replay outcomes.jsonl")]
pub struct Args {
    /// Recorded outcomes: JSON Lines, JSON or CSV, gzipped or not.
    file: PathBuf,
    /// The policies to run, separated by commas.
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = policy())]
    #[arg(default_value = "adaptive,thompson_global,thompson_type,paper,random,best_single")]
    policy: Vec<Policy>,
    /// Runs every policy.
    #[arg(long, conflicts_with = "policy")]
    all: bool,
    /// What happens during a pass; several may be given, separated by commas.
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "full", value_parser = scenario())]
    scenario: Vec<Scenario>,
    /// How many shuffled passes to average.
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    seeds: u64,
    /// The reward is quality − this × cost ÷ the dearest arm's mean cost.
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    cost_weight: f64,
    /// Prints JSON instead of a table.
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line {
    scenario: Scenario,
    policy: Policy,
    #[serde(flatten)]
    score: Score,
}

#[derive(Serialize)]
struct Report {
    tasks: usize,
    types: usize,
    arms: usize,
    /// Tasks on which some arm has no outcome.
    incomplete_tasks: usize,
    seeds: u64,
    cost_weight: f64,
    results: Vec<Line>,
}

/// Runs the replays that `args` asks for, and prints the results.
pub fn run(args: &Args) -> anyhow::Result<()> {
    let data = outcomes::read(&args.file)?;
    let report = report(args, &data).map_err(|error| error.at(args.file.display()))?;
    let text = if args.json { serde_json::to_string_pretty(&report)? } else { table(&report) };
    terminal::line(text)
}

/// Reads a policy's name, and lists them all in the help.
pub fn policy() -> impl TypedValueParser<Value = Policy> {
    PossibleValuesParser::new(Policy::ALL.iter().map(|policy| policy.name())).try_map(|name| name.parse())
}

fn scenario() -> impl TypedValueParser<Value = Scenario> {
    PossibleValuesParser::new(Scenario::ALL.iter().map(|value| value.name())).try_map(|name| name.parse())
}

fn report(args: &Args, data: &Outcomes) -> holobiont::Result<Report> {
    let mut results = Vec::new();
    for &scenario in &args.scenario {
        let replay = Replay::new(data, scenario, args.cost_weight)?;
        for &policy in if args.all { Policy::ALL } else { &args.policy } {
            results.push(Line { scenario, policy, score: replay.score(policy, args.seeds)? });
        }
    }
    Ok(Report {
        tasks: data.tasks.len(),
        types: data.types.len(),
        arms: data.arms.len(),
        incomplete_tasks: data.tasks.iter().filter(|task| task.outcomes.len() < data.arms.len()).count(),
        seeds: args.seeds,
        cost_weight: args.cost_weight,
        results,
    })
}

fn table(report: &Report) -> String {
    let Report { tasks, types, arms, incomplete_tasks, seeds, cost_weight, results } = report;
    let dearest = results.iter().map(|line| line.score.cost).fold(0.0, f64::max);
    let decimals = if dearest > 0.0 { (3.0 - dearest.log10().floor()).clamp(0.0, 12.0) as usize } else { 0 };
    let rows = results.iter().map(|Line { scenario, policy, score }| {
        [
            scenario.name().to_owned(),
            policy.name().to_owned(),
            format!("{:.4}", score.regret),
            score.regret_error.map_or_else(String::new, |error| format!("{error:.4}")),
            format!("{:.4}", score.quality),
            format!("{:.decimals$}", score.cost),
        ]
    });
    let table = terminal::table(&["scenario", "policy", "regret", "±", "quality", "cost"], &[0, 1], rows);
    let mut text = format!(
        "tasks {tasks}, types {types}, arms {arms}, seeds {seeds}, cost weight {cost_weight}\n\n{}\n\n\
         Means for a task. Regret is the reward lost against each type's best arm in hindsight; ± is its \
         standard error.",
        table
    );
    if *incomplete_tasks > 0 {
        text +=
            &format!("\nOn {incomplete_tasks} of the tasks an arm has no outcome, and could not be chosen.");
    }
    text
}
