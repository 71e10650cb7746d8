//! Times k-winners-take-all on a graph that `bench/settle.py` makes and also gives to SciPy.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use cpu_time::ThreadTime;
use holobiont_core::intuition::Settler;
use serde::Deserialize;

/// Reads a job as JSON from standard input, and prints the winners and the mean time of a settle.
#[derive(Parser)]
struct Args {
    /// For each neuron, equally many edges: a 32-bit target and a 32-bit float, little-endian.
    graph: PathBuf,
}

#[derive(Deserialize)]
struct Job {
    neurons: usize,
    rounds: usize,
    starts: Vec<Vec<u32>>,
}

fn main() -> Result<()> {
    let bytes = std::fs::read(Args::parse().graph)?;
    let job: Job = serde_json::from_reader(std::io::stdin())?;
    let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0;
    let edges: Vec<_> =
        pairs.iter().map(|&[to, weight]| (u32::from_le_bytes(to), f32::from_le_bytes(weight))).collect();
    let degree = edges.len() / job.neurons;
    let leaving = |neuron: u32| edges[neuron as usize * degree..][..degree].iter().copied();

    let mut settler = Settler::new(job.neurons);
    let began = ThreadTime::now();
    let settle = |start: &Vec<u32>| -> Vec<u32> {
        let mut winners = start.iter().map(|&neuron| (neuron, 1.0)).collect();
        for _ in 0..job.rounds {
            settler.round(&mut winners, start.len(), &[], leaving);
        }
        winners.into_iter().map(|(neuron, _)| neuron).collect()
    };
    let winners: Vec<_> = job.starts.iter().map(settle).collect();
    let milliseconds = began.elapsed().as_secs_f64() * 1e3 / winners.len() as f64;
    println!("{}", serde_json::json!({ "milliseconds": milliseconds, "winners": winners }));
    Ok(())
}
