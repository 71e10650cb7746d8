//! `holobiont eval record`
//!
//! A trial is one swarm on one task. Its calls are saved as they end, and its result when it does, so wherever
//! the process dies, the same command goes on without paying again.

mod folder;
mod plan;
mod summary;
mod trials;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use holobiont::Text;
use holobiont::input::TaskFile;

use self::folder::Folder;
use self::plan::Plan;
use self::summary::Summary;
use super::consent;
use crate::cli::options::{Basics, Options, seconds};
use crate::cli::run::{CONCURRENCY, stem};
use crate::cli::terminal::{self, count};

/// Runs each chosen swarm on every task, and writes the outcomes for `eval compare` and --warm-start
///
/// It says what that may cost, and asks before it spends money. Every call is saved, so the same command goes on
/// where it stopped, and a rerun costs nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont eval record examples/tasks/tour.jsonl
  holobiont eval record tasks.csv --config holobiont.toml --swarms solo,vote --budget 2.50 --yes")]
pub struct Args {
    /// JSON Lines, JSON or CSV, with `text` and optionally `id`, `type` and `expected`
    tasks: PathBuf,
    /// Prints a line of JSON as each trial ends, and one at the end, in place of the live view and the table
    #[arg(long, conflicts_with = "dry_run")]
    json: bool,
    #[command(flatten)]
    recording: Recording,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recording")]
pub struct Recording {
    /// Models, species (on each model), swarms such as sso:small, or `all` [default: the config's `compete`, or
    /// solo,cascade]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    swarms: Vec<Text>,
    /// The folder to write to [default: results/NAME-outcomes, after the task file]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Scores each answer with this shell command, as in `run`
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// How long one check may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, requires = "check")]
    check_timeout: Duration,
    /// Scores every answer again, from the saved calls: for when the script behind --check has changed
    #[arg(long)]
    rescore: bool,
    /// The most trials at once [default: 16, or fewer if the models take fewer]
    #[arg(long, short = 'j', value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Spends without asking
    #[arg(long, short)]
    yes: bool,
    /// Says what it may cost, and stops before anything is spent or written
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    basics: Basics,
}

pub async fn run(args: Args) -> Result<()> {
    let print = |summary: &Summary| match args.json {
        true => terminal::json(summary),
        false => terminal::line(summary),
    };
    execute(&args.tasks, &args.recording, args.json, |_| Ok(()), print).await.map(drop)
}

/// Gives the outcome file, or nothing on a dry run. It prints to standard error only.
///
/// Before anything is spent, `approve` is given the names of the swarms.
pub async fn record(
    tasks: &Path,
    recording: &Recording,
    approve: impl FnOnce(Vec<Text>) -> Result<()>,
) -> Result<Option<PathBuf>> {
    execute(tasks, recording, false, approve, |_| Ok(())).await
}

async fn execute(
    tasks: &Path,
    recording: &Recording,
    json: bool,
    approve: impl FnOnce(Vec<Text>) -> Result<()>,
    report: impl FnOnce(&Summary) -> Result<()>,
) -> Result<Option<PathBuf>> {
    let file = TaskFile::read(tasks)?;
    let options = Options::from(recording.basics.clone());
    let mut setup = options.checked_by(recording.check.clone(), recording.check_timeout).prepare()?;
    let plan = Plan::new(file, &mut setup, recording)?;
    approve(plan.swarms.iter().map(|swarm| swarm.name.clone()).collect())?;
    let usual = || setup.settings.run.output.dir.join(format!("{}-outcomes", stem(tasks)));
    let mut folder = Folder::read(recording.out.clone().unwrap_or_else(usual), &plan, recording.rescore)?;

    let left: Vec<_> = plan.trials.iter().filter(|trial| !folder.has(trial)).collect();
    terminal::note(format_args!("{plan}: {} of {} to run.", left.len(), count(plan.trials.len(), "trial")));
    let is_at_stake = !left.is_empty() && consent::announce(&setup.settings, plan.ceiling(&left, &setup));
    if recording.dry_run {
        return Ok(None);
    }
    if is_at_stake && !recording.yes {
        consent::ask()?;
    }

    let cache = folder.open()?;
    setup.reuse_calls(&cache);
    if !left.is_empty() {
        setup.fetch().await?;
    }
    let colony = setup.start(Some(&folder.state())).await?;
    let (run, config) = (&setup.settings.run, &setup.settings.colony);
    let usual = CONCURRENCY.min(config.models.iter().map(|model| model.concurrency as usize).sum());
    let most = recording.concurrency.or(run.concurrency).map_or(usual, usize::from).min(config.max_tasks);
    let bench = trials::Bench { setup: &setup, colony: &colony, plan: &plan, cache: &cache, most, json };
    let ending = bench.run(&left, &mut folder).await;
    colony.cancel_all();
    let closed = colony.shutdown().await;

    let path = folder.write_outcomes(&plan)?;
    let (trouble, summary) =
        (ending?, Summary::new(&plan, &folder, &path, cache.counts(), &colony.status().await?));
    report(&summary)?;
    trials::conclude(&trouble, &plan, &folder, &setup)?;
    closed?;
    ensure!(summary.has_scores(), "no answer could be scored, so there is nothing to compare");
    Ok(Some(path))
}
