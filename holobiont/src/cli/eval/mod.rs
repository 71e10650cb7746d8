//! `holobiont eval`

mod compare;
mod consent;
mod paper;
mod record;
mod replay;

use anyhow::Result;

use super::block_on;

pub const EXAMPLES: &str = "\
Examples:
  holobiont eval compare tasks.csv --config holobiont.toml
  holobiont eval replay outcomes.jsonl
  holobiont eval paper --smoke";

#[derive(clap::Subcommand)]
pub enum Command {
    Compare(compare::Args),
    Record(record::Args),
    Replay(replay::Args),
    Paper(paper::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Compare(args) => block_on(compare::run(args)),
        Command::Record(args) => block_on(record::run(args)),
        Command::Replay(args) => replay::run(&args),
        Command::Paper(args) => block_on(paper::run(args)),
    }
}
