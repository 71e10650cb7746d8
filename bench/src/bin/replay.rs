//! The default policy's regret as a ratio to the best peer's, on every outcome file in a folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use holobiont_core::eval::{Policy, Replay, Scenario, shuffled};
use holobiont_files::outcomes::{self, Outcomes};
use serde::{Deserialize, Serialize};

const COST_WEIGHTS: [f64; 2] = [0.0, 0.3];
/// No cell counts as less in a geometric mean, so that no single one decides.
const FLOOR: f64 = 0.25;

#[derive(Parser)]
struct Args {
    /// A folder of `.jsonl.gz` outcome files.
    data: PathBuf,
    #[arg(long, default_value_t = 100)]
    seeds: u64,
    #[arg(long, value_delimiter = ',', default_value = "full,drift,short")]
    scenario: Vec<Scenario>,
    /// The peers' regrets. Those that it lacks are measured and added; `vw.py` adds Vowpal Wabbit's.
    #[arg(long)]
    peers: Option<PathBuf>,
    /// Instead of each file, this many random parts of it: half of its arms and 500 to 2,000 of its tasks.
    #[arg(long)]
    parts: Option<u64>,
    /// Renames the arms, so that their names tell nothing.
    #[arg(long)]
    anonymous: bool,
    /// Mechanisms to turn off, as JSON: `{"downward": false}`.
    #[arg(long)]
    mechanisms: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Peer {
    set: String,
    scenario: Scenario,
    cost_weight: f64,
    policy: String,
    seeds: u64,
    regret: f64,
}

struct Peers {
    known: Vec<Peer>,
    file: Option<fs::File>,
}

impl Peers {
    fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self { known: Vec::new(), file: None }) };
        let file = fs::File::options().create(true).append(true).open(path)?;
        let known = fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        Ok(Self { known, file: Some(file) })
    }

    /// The peer with the lowest regret in a cell, whose `policy` and `regret` are left open.
    fn best(&mut self, cell: &Peer, replay: &Replay<'_>) -> Result<Peer> {
        let in_cell = |peer: &&Peer| {
            (&peer.set, peer.scenario, peer.cost_weight) == (&cell.set, cell.scenario, cell.cost_weight)
                && (peer.seeds == cell.seeds || peer.policy.starts_with("vw_"))
        };
        for policy in Policy::peers() {
            if !self.known.iter().filter(in_cell).any(|peer| peer.policy == policy.name()) {
                let regret = (replay.score(policy, cell.seeds)?.regret * 1e6).round() / 1e6;
                let peer = Peer { policy: policy.name().into(), regret, ..cell.clone() };
                if let Some(file) = &mut self.file {
                    file.write_all((serde_json::to_string(&peer)? + "\n").as_bytes())?;
                }
                self.known.push(peer);
            }
        }
        let best = self.known.iter().filter(in_cell).min_by(|a, b| a.regret.total_cmp(&b.regret));
        best.cloned().context("there are no peers")
    }
}

fn part(whole: &Outcomes, seed: u64) -> Outcomes {
    let mut arms = shuffled(whole.arms.len(), !seed);
    arms.truncate((arms.len() / 2).max(2));
    arms.sort_unstable();
    let task = |at: usize| {
        let mut task = whole.tasks[at].clone();
        let kept = |(arm, outcome)| Some((arms.binary_search(&arm).ok()?, outcome));
        task.outcomes = task.outcomes.into_iter().filter_map(kept).collect();
        task
    };
    Outcomes {
        tasks: shuffled(whole.tasks.len(), !seed).into_iter().take(500 << (seed % 3)).map(task).collect(),
        arms: arms.iter().map(|&arm| whole.arms[arm].clone()).collect(),
        types: whole.types.clone(),
    }
}

fn sets(args: &Args) -> Result<Vec<(String, Outcomes)>> {
    let mut sets = Vec::new();
    for entry in fs::read_dir(&args.data).with_context(|| args.data.display().to_string())? {
        let entry = entry?;
        let file_name = entry.file_name();
        let Some(set) = file_name.to_str().and_then(|name| name.strip_suffix(".jsonl.gz")) else { continue };
        let mut whole = outcomes::read(&entry.path())?;
        if args.anonymous {
            whole.arms = (0..whole.arms.len()).map(|arm| arm.to_string().into()).collect();
        }
        match args.parts {
            Some(parts) => sets.extend((0..parts).map(|seed| (format!("{set}/{seed}"), part(&whole, seed)))),
            None => sets.push((set.to_owned(), whole)),
        }
    }
    ensure!(!sets.is_empty(), "{} has no .jsonl.gz file", args.data.display());
    sets.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(sets)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (sets, mut peers) = (sets(&args)?, Peers::open(args.peers.as_deref())?);
    let mechanisms = serde_json::from_str(args.mechanisms.as_deref().unwrap_or("{}"))?;
    for &scenario in &args.scenario {
        println!("\n{}, {} seeds\n", scenario.name(), args.seeds);
        println!(
            "| set | cost weight | regret | best peer | its regret | ratio |\n|---|--:|--:|---|--:|--:|"
        );
        let mut ratios = Vec::new();
        for ((set, data), cost_weight) in sets.iter().flat_map(|set| COST_WEIGHTS.map(|weight| (set, weight)))
        {
            let mut replay = Replay::new(data, scenario, cost_weight)?;
            replay.routing.mechanisms = mechanisms;
            let (set, seeds) = (set.clone(), args.seeds);
            let cell = Peer { set, scenario, cost_weight, policy: String::new(), seeds, regret: 0.0 };
            let Peer { set, policy, regret, .. } = peers.best(&cell, &replay)?;
            let ours = replay.score(Policy::Adaptive, seeds)?;
            let (ratio, error) = (ours.regret / regret, ours.regret_error.unwrap_or(0.0));
            let ours = format!("{:.4} ± {error:.4}", ours.regret);
            println!("| {set} | {cost_weight} | {ours} | {policy} | {regret:.4} | {ratio:.2} |");
            ratios.push(ratio);
        }
        let mean = ratios.iter().map(|ratio| ratio.max(FLOOR).ln()).sum::<f64>() / ratios.len() as f64;
        println!(
            "\nGeometric mean {:.3}, worst cell {:.2}",
            mean.exp(),
            ratios.into_iter().fold(0.0, f64::max)
        );
    }
    Ok(())
}
