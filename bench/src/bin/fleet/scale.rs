use std::time::Duration;

use anyhow::{Context, Result};
use holobiont_core::{Budget, Config, Input, Model, Output, Reply, Rng, Task};

use crate::world::{Node, World};

const TYPES: usize = 20;
/// Traffic runs for this long before anything is measured, so that the state has its full size.
const RAMP_MS: u64 = 3_000;

/// What a fleet costs, for each second of its life
///
/// Four scripted models answer at once, on 20 types of task, under one budget. Every task gets feedback, at a replica
/// picked at random. The clock is virtual, so a share of a core above 100% is one that a real fleet could not pay.
#[derive(clap::Args)]
pub struct Args {
    /// Each as REPLICASxTASKS_A_SECOND.
    #[arg(long, value_delimiter = ',', default_value = "4x100,100x1000,1000x1000,1000x10000")]
    fleets: Vec<String>,
    /// Of virtual time, for each.
    #[arg(long, default_value_t = 15)]
    seconds: u64,
}

/// The server's own counts.
struct Meter {
    cpu: f64,
    bytes_in: f64,
    bytes_out: f64,
    peak_memory: f64,
}

fn meter(world: &mut World) -> Result<Meter> {
    let info: redis::InfoDict = redis::cmd("INFO").query(&mut world.server)?;
    let count =
        |name: &str| info.get::<f64>(name).with_context(|| format!("the server does not report {name}"));
    Ok(Meter {
        cpu: count("used_cpu_sys")? + count("used_cpu_user")?,
        bytes_in: count("total_net_input_bytes")?,
        bytes_out: count("total_net_output_bytes")?,
        peak_memory: count("used_memory_peak")?,
    })
}

/// Plays `ms` of traffic, and returns how many tasks there were and how many could not start at once.
fn play(world: &mut World, rate: u64, ms: u64, rng: &mut Rng) -> Result<(u64, u64)> {
    let (began, tasks, replicas, mut waited) = (world.now, rate * ms / 1000, world.nodes.len(), 0);
    for number in 0..tasks {
        world.run_until(began + number * 1000 / rate)?;
        let (now, task_type) = (world.now, rng.below(TYPES));
        let colony = &mut world.nodes[rng.below(replicas)].colony;
        let task = Task::new(format!("question {} on topic {task_type}", rng.below(1000)))
            .of_type(task_type.to_string());
        let (id, mut ended) = (colony.submit(now, task)?, Vec::new());
        while let Some(output) = colony.poll() {
            match output {
                Output::Call { id, .. } => {
                    colony.handle(now, Input::Reply(id, Reply::from("answer").with_usage(200, 100)))
                }
                Output::Done(outcome) => ended.push(outcome),
                _ => {}
            }
        }
        waited += u64::from(ended.iter().all(|outcome| outcome.id != id));
        for outcome in ended {
            let is_suited = outcome.model.context("a task got no answer")?.parse::<usize>()? == task_type % 4;
            let quality = f64::from(rng.unit() < if is_suited { 0.9 } else { 0.6 });
            world.nodes[rng.below(replicas)].colony.feedback(now, outcome.id, quality)?;
        }
    }
    world.run_until(began + ms)?;
    Ok((tasks, waited))
}

pub fn run(server: &str, args: &Args) -> Result<()> {
    println!(
        "| replicas | tasks/s | store: core | in, MB/s | out, MB/s | peak MB | queen: core | a replica: core | lag, s | calls that waited |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    let models = (0..4).map(|at| Model::new(at.to_string()).priced(1.0 + f64::from(at), 4.0));
    let budget = Budget { cost: Some(100_000.0), ..Budget::default() };
    let config = Config { compete: Some(vec!["solo".into()]), budget, ..Config::new(models) };
    for fleet in &args.fleets {
        let (replicas, rate) = fleet.split_once('x').context("a fleet is written as 100x1000")?;
        let (replicas, rate, mut rng): (usize, u64, _) = (replicas.parse()?, rate.parse()?, Rng::new(0));
        let mut world = World::new(server, &config, replicas)?;
        let (earlier, _) = play(&mut world, rate, RAMP_MS, &mut rng)?;
        world.nodes.iter_mut().for_each(|node| node.cpu = Duration::ZERO);
        let before = meter(&mut world)?;
        let (tasks, waited) = play(&mut world, rate, args.seconds * 1000, &mut rng)?;
        let (after, seconds) = (meter(&mut world)?, args.seconds as f64);

        let core = |is_queen: bool| {
            let nodes = || world.nodes.iter().filter(|node| node.envoy.status().is_queen == is_queen);
            100.0 * nodes().map(|node| node.cpu.as_secs_f64()).sum::<f64>() / nodes().count() as f64 / seconds
        };
        let unseen = |node: &Node| (earlier + tasks).saturating_sub(node.colony.status().fossil_count) as f64;
        let lag = world.nodes.iter().map(unseen).sum::<f64>() / replicas as f64 / rate as f64;
        println!(
            "| {replicas} | {rate} | {:.0}% | {:.1} | {:.1} | {:.0} | {:.0}% | {:.1}% | {lag:.1} | {waited} of {tasks} |",
            100.0 * (after.cpu - before.cpu) / seconds,
            (after.bytes_in - before.bytes_in) / 1e6 / seconds,
            (after.bytes_out - before.bytes_out) / 1e6 / seconds,
            after.peak_memory / 1e6,
            core(true),
            core(false),
        );
    }
    Ok(())
}
