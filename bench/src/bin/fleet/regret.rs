use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use holobiont_bench::{Recorded, Row, mean_and_error, read_jsonl};
use holobiont_core::competition::Routing;
use holobiont_core::eval::shuffled;
use holobiont_core::{Colony, Config, Id, Model, Reply, Rng, Text};

use crate::world::World;

/// The regret of replicas that share their state, against one process that sees all the traffic
///
/// Tasks and their feedback each go to a replica at random. Models answer and users rate at once, so the one
/// process never chooses without knowing every earlier outcome.
#[derive(clap::Args)]
pub struct Args {
    /// A folder of files in the replay format.
    folder: PathBuf,
    /// The files to use, without `.jsonl.gz`.
    #[arg(long, value_delimiter = ',', default_value = "mmlu_pro,mmlu_pro_small,bbh,alpaca_eval")]
    sets: Vec<String>,
    #[arg(long, default_value_t = 4)]
    replicas: usize,
    /// Tasks a second, over all replicas.
    #[arg(long, value_delimiter = ',', default_value = "100")]
    rates: Vec<u64>,
    /// A set is played in as many orders as it takes to make this many tasks.
    #[arg(long, default_value_t = 60_000)]
    tasks: usize,
}

struct Game<'a> {
    rows: &'a [Row],
    cost_weight: f64,
    /// The dearest model's mean cost.
    cost_scale: f64,
}

impl Game<'_> {
    fn reward(&self, outcome: &Recorded) -> f64 {
        outcome.quality - self.cost_weight * outcome.cost / self.cost_scale
    }

    /// The total reward of each type's best model in hindsight.
    fn reference(&self) -> f64 {
        let mut types = BTreeMap::<_, BTreeMap<_, f64>>::new();
        for row in self.rows {
            for (model, outcome) in &row.outcomes {
                *types.entry(&row.task_type).or_default().entry(model).or_default() += self.reward(outcome);
            }
        }
        types.values().map(|models| models.values().copied().fold(f64::MIN, f64::max)).sum()
    }

    fn config(&self, seed: u64) -> Config {
        let names: Vec<_> = self.rows[0].outcomes.keys().collect();
        // Equal prices tell it nothing: it learns each model's cost by paying.
        let models =
            shuffled(names.len(), seed).into_iter().map(|at| Model::new(names[at].clone()).priced(1.0, 1.0));
        let routing = Routing {
            cost_weight: Some(self.cost_weight),
            cost_scale: Some(self.cost_scale),
            ..Routing::default()
        };
        Config { compete: Some(vec!["solo".into()]), routing, seed, ..Config::new(models) }
    }

    /// The mean regret. `turn` runs the task of this number somewhere, and gives back what came of it.
    fn regret(&self, seed: u64, mut turn: impl FnMut(u64, &Row) -> Result<&Recorded>) -> Result<f64> {
        let turns = (0..).zip(shuffled(self.rows.len(), seed));
        let earned =
            turns.map(|(number, at)| Ok(self.reward(turn(number, &self.rows[at])?))).sum::<Result<f64>>()?;
        Ok((self.reference() - earned) / self.rows.len() as f64)
    }

    fn apart(&self, seed: u64, processes: u64) -> Result<f64> {
        let colony = |at| Colony::new(Config { seed: seed + (at << 32), ..self.config(seed) }, 1);
        let (mut colonies, mut rng) =
            ((0..processes).map(colony).collect::<Result<Vec<_>, _>>()?, Rng::new(seed));
        self.regret(seed, |_, row| {
            let colony = &mut colonies[rng.below(processes as usize)];
            let (id, outcome) = answer(colony, row)?;
            colony.feedback(0, id, outcome.quality)?;
            Ok(outcome)
        })
    }

    fn together(&self, seed: u64, server: &str, replicas: usize, rate: u64) -> Result<f64> {
        let (mut world, mut rng) = (World::new(server, &self.config(seed), replicas)?, Rng::new(seed));
        let began = world.now;
        self.regret(seed, |number, row| {
            world.run_until(began + number * 1000 / rate)?;
            let (id, outcome) = answer(&mut world.nodes[rng.below(replicas)].colony, row)?;
            world.nodes[rng.below(replicas)].colony.feedback(0, id, outcome.quality)?;
            Ok(outcome)
        })
    }
}

fn answer<'a>(colony: &mut Colony, row: &'a Row) -> Result<(Id, &'a Recorded)> {
    let outcome = colony.run(row.task(), |request| {
        Ok(Reply { cost: Some(row.outcomes[&request.model].cost), .."recorded".into() })
    })?;
    Ok((outcome.id, &row.outcomes[&outcome.model.context("a task got no answer")?]))
}

/// The mean, and its standard error as a share of it.
fn mean(values: Vec<f64>) -> (f64, f64) {
    let (mean, error) = mean_and_error(&values);
    (mean, error / mean)
}

pub fn run(server: &str, args: &Args) -> Result<()> {
    let rates: String = args.rates.iter().map(|rate| format!(" shared, {rate} tasks/s |")).collect();
    println!("| data | cost weight | orders | one process: regret |{rates} not shared |");
    println!("|---|--:|--:|--:|{}--:|", "--:|".repeat(args.rates.len()));
    for set in &args.sets {
        let rows: Vec<Row> = read_jsonl(&args.folder.join(format!("{set}.jsonl.gz")))?;
        let spent = |model: &Text| rows.iter().map(|row| row.outcomes[model].cost).sum::<f64>();
        let dearest = rows.first().context("no tasks")?.outcomes.keys().map(spent).fold(0.0, f64::max);
        let seeds = args.tasks.div_ceil(rows.len()) as u64;
        for cost_weight in [0.0, 0.3] {
            let game = Game { rows: &rows, cost_weight, cost_scale: dearest / rows.len() as f64 };
            let over_seeds =
                |play: &dyn Fn(u64) -> Result<f64>| (0..seeds).map(play).collect::<Result<_>>().map(mean);
            let (alone, error) = over_seeds(&|seed| game.apart(seed, 1))?;
            let ratio = |(other, other_error): (f64, f64)| {
                format!(" {:.2} ± {:.2} |", other / alone, other / alone * error.hypot(other_error))
            };
            let shared = args
                .rates
                .iter()
                .map(|&rate| over_seeds(&|seed| game.together(seed, server, args.replicas, rate)).map(ratio));
            let shared = shared.collect::<Result<String>>()?;
            let apart = ratio(over_seeds(&|seed| game.apart(seed, args.replicas as u64))?);
            println!("| `{set}` | {cost_weight} | {seeds} | {alone:.4} |{shared}{apart}");
        }
    }
    Ok(())
}
