//! One module for each subcommand, and what they share.

mod ask;
mod asker;
mod cards;
mod chat;
mod check;
mod completions;
mod config;
mod eval;
mod forget;
mod function;
mod interrupt;
mod live;
mod mcp;
mod options;
mod run;
mod serve;
mod shell;
mod state;
mod terminal;
mod viz;
mod watch;

use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use clap::{Parser, Subcommand};
use tokio::runtime;

/// Learns which model and which multi-call strategy to use for each kind of task.
#[derive(Parser)]
#[command(name = "holobiont", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  holobiont ask \"What is the capital of Peru?\"
  holobiont run examples/tasks/tour.jsonl
  holobiont config init && holobiont run tasks.csv --config holobiont.toml

With no config, two small models run on this machine and nothing is spent.";

#[derive(Subcommand)]
enum Command {
    Ask(ask::Args),
    Run(run::Args),
    Viz(viz::Args),
    Chat(chat::Args),
    Serve(serve::Args),
    /// Checks, converts and grows the cards that answer with no model call
    #[command(subcommand, after_help = cards::EXAMPLES)]
    Cards(cards::Command),
    Mcp(mcp::Args),
    Config(config::Args),
    Feedback(state::FeedbackArgs),
    Report(state::ReportArgs),
    Migrate(state::MigrateArgs),
    Forget(forget::Args),
    /// Measures what routing would save, and runs the paper's experiment
    #[command(subcommand, after_help = eval::EXAMPLES)]
    Eval(eval::Command),
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    let Err(error) = dispatch(Cli::parse().command) else { return ExitCode::SUCCESS };
    if error.is::<interrupt::Interrupted>() {
        terminal::note(error);
        return interrupt::STATUS.into();
    }
    terminal::note(format_args!("error: {error:#}"));
    ExitCode::FAILURE
}

fn dispatch(command: Command) -> Result<()> {
    match command {
        Command::Ask(args) => block_on(ask::run(args)),
        Command::Run(args) => block_on(run::run(args)),
        Command::Viz(args) => viz::run(&args),
        Command::Chat(args) => block_on(chat::run(args)),
        Command::Serve(args) => serve::run(args),
        Command::Cards(command) => cards::run(command),
        Command::Mcp(args) => block_on(mcp::run(args)),
        Command::Forget(args) => forget::run(&args),
        Command::Config(args) => config::run(args),
        Command::Feedback(args) => state::feedback(&args),
        Command::Report(args) => state::report(&args),
        Command::Migrate(args) => state::migrate(&args),
        Command::Eval(command) => eval::run(command),
        Command::Completions(args) => completions::run(&args),
    }
}

/// One worker carries thousands of calls a second, and more would only wake each other.
fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    run_on(runtime::Builder::new_multi_thread().worker_threads(1), command)
}

fn run_on(runtime: &mut runtime::Builder, command: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = runtime.enable_all().build()?;
    let result = runtime.block_on(command);
    // A look-up of a host name that nobody waits for any more must not hold up the exit.
    runtime.shutdown_timeout(Duration::from_millis(200));
    result
}

/// Milliseconds since 1970.
fn now() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}
