//! How much of the gain from true task types a router keeps when types emerge from the texts instead.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use holobiont_bench::{Recorded, Row, read_jsonl};
use holobiont_core::competition::{Goal, Query, Router};
use holobiont_core::eval::shuffled;
use holobiont_core::intuition::Intuition;

const COST_WEIGHT: f64 = 0.3;

#[derive(Parser)]
struct Args {
    /// Recorded outcomes of every arm on every task, as gzipped JSON Lines.
    outcomes: PathBuf,
    /// The number of shuffled passes.
    #[arg(long, default_value_t = 10)]
    seeds: u64,
}

#[derive(Clone, Copy, Debug)]
enum Told {
    Nothing,
    TextOnly,
    EmergentTypes,
    TrueTypes,
}

fn mean_reward(tasks: &[Row], told: Told, seed: u64) -> Result<f64> {
    let arms = || tasks[0].outcomes.keys();
    let mean_cost = |arm| tasks.iter().map(|task| task.outcomes[arm].cost).sum::<f64>() / tasks.len() as f64;
    let scale = arms().map(|arm| mean_cost(&**arm)).fold(0.0, f64::max);
    let goal = Goal { cost_scale: Some(scale), ..Goal::weighted(COST_WEIGHT) };
    let mut router = Router::new(arms().map(|arm| (**arm).into()).collect(), goal.into(), seed, 0)?;
    let (mut net, mut reward) = (Intuition::default(), 0.0);
    for task in shuffled(tasks.len(), seed).into_iter().map(|at| &tasks[at]) {
        let (task_type, text) = match told {
            Told::Nothing => (None, ""),
            Told::TextOnly => (None, &*task.text),
            Told::EmergentTypes => (net.group(&task.text)?, &*task.text),
            Told::TrueTypes => (Some(task.task_type.clone()), &*task.text),
        };
        let choice =
            router.choose(&Query { task_type: &task_type.unwrap_or_default(), text, ..Query::default() })?;
        let Recorded { quality, cost, .. } = task.outcomes[&choice.arm];
        router.feedback(choice.id, quality, Some(cost), None)?;
        reward += quality - COST_WEIGHT * cost / scale;
    }
    Ok(reward / tasks.len() as f64)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let tasks: Vec<Row> = read_jsonl(&args.outcomes)?;
    let mut rewards = Vec::new();
    for told in [Told::Nothing, Told::TextOnly, Told::EmergentTypes, Told::TrueTypes] {
        let total: Result<f64> = (0..args.seeds).map(|seed| mean_reward(&tasks, told, seed)).sum();
        rewards.push((told, total? / args.seeds as f64));
    }
    let (floor, ceiling) = (rewards[0].1, rewards[3].1);
    for (told, reward) in rewards {
        println!(
            "{told:?}: reward {reward:.4}, {:.1}% of the gain",
            100.0 * (reward - floor) / (ceiling - floor)
        );
    }
    Ok(())
}
