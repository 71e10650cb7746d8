//! Fleets on a virtual clock, against a real Valkey or Redis server: what sharing costs in regret, and what a
//! large fleet costs the store, the queen and each replica.

mod regret;
mod scale;
mod world;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about)]
struct Args {
    /// A server that nothing else uses. Each fleet has a name of its own there, and is deleted afterwards.
    #[arg(long, default_value = "redis://127.0.0.1:6379")]
    server: String,
    #[command(subcommand)]
    bench: Bench,
}

#[derive(Subcommand)]
enum Bench {
    Regret(regret::Args),
    Scale(scale::Args),
}

fn main() -> Result<()> {
    let args = Args::parse();
    match args.bench {
        Bench::Regret(regret) => regret::run(&args.server, &regret),
        Bench::Scale(scale) => scale::run(&args.server, &scale),
    }
}
