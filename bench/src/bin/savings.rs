//! What a whole colony saves, from cold, when recorded answers stand in for its models.
//!
//! The check is simulated: it reads the recorded quality, and lies about one answer in ten.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use holobiont_bench::{Recorded, Row, mean_and_error, read_jsonl};
use holobiont_core::competition::{Plan, Query, Rung};
use holobiont_core::eval::shuffled;
use holobiont_core::{Colony, Config, Failure, Host, Model, Reply, Request, Rng, Task, Text};

const CHECK_ERROR: f64 = 0.1;

#[derive(Parser)]
#[command(about)]
struct Args {
    /// A folder of files in the replay format.
    folder: PathBuf,
    /// The files to use, without `.jsonl.gz`.
    #[arg(long, value_delimiter = ',', default_value = "mmlu_pro,mmlu_pro_small,bbh,alpaca_eval")]
    sets: Vec<String>,
    /// How many orders of the tasks and models to average over.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// Tells the colony how the models' prices compare. Otherwise it finds out by paying.
    #[arg(long)]
    priced: bool,
}

#[derive(Clone, Copy)]
struct Scenario {
    name: &'static str,
    check: bool,
    feedback: bool,
}

const SCENARIOS: [Scenario; 3] = [
    Scenario { name: "feedback", check: false, feedback: true },
    Scenario { name: "simulated check", check: true, feedback: false },
    Scenario { name: "simulated check, feedback", check: true, feedback: true },
];

/// The models and the check, on one task.
struct Replay<'a> {
    row: &'a Row,
    rng: &'a mut Rng,
    latest_quality: f64,
}

impl Replay<'_> {
    fn reply(&mut self, model: &str) -> Reply {
        let Recorded { quality, cost, answer } = &self.row.outcomes[model];
        self.latest_quality = *quality;
        // An answer that was not recorded agrees with no other.
        let text = if answer.is_empty() { model } else { answer };
        Reply { cost: Some(*cost), ..text.into() }
    }

    fn verdict(&mut self) -> f64 {
        if self.rng.unit() < CHECK_ERROR { 1.0 - self.latest_quality } else { self.latest_quality }
    }
}

impl Host for Replay<'_> {
    fn call(&mut self, request: &Request) -> Result<Reply, Failure> {
        Ok(self.reply(&request.model))
    }

    fn check(&mut self, _: &str) -> Result<f64, String> {
        Ok(self.verdict())
    }
}

/// True quality and cost, summed over tasks.
#[derive(Clone, Copy, Default)]
struct Totals {
    quality: f64,
    cost: f64,
}

impl Totals {
    fn add(&mut self, quality: f64, cost: f64) {
        *self = Self { quality: self.quality + quality, cost: self.cost + cost };
    }
}

fn colony(
    rows: &[Row],
    singles: &[(Text, Totals)],
    scenario: Scenario,
    priced: bool,
    seed: u64,
) -> Result<Totals> {
    let model = |at: usize| {
        let (model, price) = (Model::new(singles[at].0.clone()), singles[at].1.cost / singles[0].1.cost);
        if priced { model.priced(price, price) } else { model }
    };
    let compete = Some(vec!["solo".into(), "cascade".into()]);
    let config =
        Config { compete, seed, ..Config::new(shuffled(singles.len(), seed).into_iter().map(model)) };
    let (mut colony, mut rng, mut totals) =
        (Colony::new(config, 1)?, Rng::new(seed).fork(1), Totals::default());
    for row in shuffled(rows.len(), seed).into_iter().map(|at| &rows[at]) {
        let task = Task { check: scenario.check, ..row.task() };
        let outcome = colony.run_on(task, &mut Replay { row, rng: &mut rng, latest_quality: 0.0 })?;
        let quality = row.outcomes[&outcome.model.context("a task got no answer")?].quality;
        if scenario.feedback {
            colony.feedback(0, outcome.id, quality)?;
        }
        totals.add(quality, outcome.cost);
    }
    Ok(totals)
}

/// Asks every model from the cheapest up, until the check passes or, with none, two answers agree.
fn cheapest_first(rows: &[Row], singles: &[(Text, Totals)], check: bool, seed: u64) -> Totals {
    let models = singles.iter().map(|(model, _)| model.clone()).collect();
    let plan = Plan { models, quorum: 2, pass_mark: check.then_some(Query::PASS_MARK), ..Plan::default() };
    let (mut rng, mut totals) = (Rng::new(seed).fork(1), Totals::default());
    for row in rows {
        let (mut replay, mut rungs, mut answers) =
            (Replay { row, rng: &mut rng, latest_quality: 0.0 }, Vec::new(), Vec::new());
        for model in &plan.models {
            let Reply { text, cost, .. } = replay.reply(model);
            let same_as = answers.iter().position(|earlier| *earlier == text).unwrap_or(rungs.len()) as u8;
            let checked = check.then(|| replay.verdict());
            answers.push(text);
            rungs.push(Rung {
                model: model.clone(),
                cost: cost.unwrap_or(0.0),
                checked,
                same_as,
                given: false,
            });
            if let Some(given) = plan.settle(&rungs) {
                totals
                    .add(row.outcomes[&rungs[given].model].quality, rungs.iter().map(|rung| rung.cost).sum());
                break;
            }
        }
    }
    totals
}

/// The mean and its standard error, in percent.
fn summary(shares: impl Iterator<Item = f64>) -> String {
    let (mean, error) = mean_and_error(&shares.collect::<Vec<_>>());
    format!("{:.1} ± {:.1}", 100.0 * mean, 100.0 * error)
}

fn against(best: Totals, runs: &[Totals]) -> String {
    let quality = summary(runs.iter().map(|run| run.quality / best.quality));
    format!("{quality} | {}", summary(runs.iter().map(|run| 1.0 - run.cost / best.cost)))
}

fn main() -> Result<()> {
    let args = Args::parse();
    println!("Quality and saving in percent of the best fixed model's, ± one standard error over seeds.\n");
    println!(
        "| data | best fixed model | signal | colony: quality | saving | cheapest first: quality | saving |"
    );
    println!("|---|---|---|--:|--:|--:|--:|");
    for set in &args.sets {
        let rows: Vec<Row> = read_jsonl(&args.folder.join(format!("{set}.jsonl.gz")))?;
        let mut singles = BTreeMap::<Text, Totals>::new();
        for (model, outcome) in rows.iter().flat_map(|row| &row.outcomes) {
            singles.entry(model.clone()).or_default().add(outcome.quality, outcome.cost);
        }
        anyhow::ensure!(
            rows.iter().all(|row| row.outcomes.len() == singles.len()),
            "{set}: a row lacks a model"
        );
        let mut singles = Vec::from_iter(singles);
        singles.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        let (name, best) =
            singles.iter().max_by(|a, b| a.1.quality.total_cmp(&b.1.quality)).context("no tasks")?;
        let pass_or_fail =
            rows.iter().flat_map(|row| row.outcomes.values()).all(|one| one.quality.fract() == 0.0);
        for scenario in SCENARIOS.into_iter().filter(|scenario| pass_or_fail || !scenario.check) {
            let ours = (0..args.seeds).map(|seed| colony(&rows, &singles, scenario, args.priced, seed));
            let fixed: Vec<_> =
                (0..args.seeds).map(|seed| cheapest_first(&rows, &singles, scenario.check, seed)).collect();
            let (ours, fixed) = (against(*best, &ours.collect::<Result<Vec<_>>>()?), against(*best, &fixed));
            let quality = best.quality / rows.len() as f64;
            println!("| `{set}` | {name}, {quality:.3} | {} | {ours} | {fixed} |", scenario.name);
        }
    }
    Ok(())
}
