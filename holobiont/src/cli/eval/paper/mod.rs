//! `holobiont eval paper`: each variant is an ordinary run, in a folder of its own.

mod table;
mod tasks;
mod variants;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use holobiont::core::eval::Ceiling;
use holobiont::eval::CallCache;
use holobiont::input::TaskFile;
use holobiont::settings::Settings;
use holobiont::{Budget, Model, Period, Spend};
use serde_json::json;

use self::table::Row;
use super::consent;
use crate::cli::interrupt::Interrupted;
use crate::cli::options::{Basics, Options, Setup};
use crate::cli::run::{self, Item, Plan};
use crate::cli::terminal::{self, count};

const SMOKE_TASKS: usize = 3;
const SAVED_CALLS: &str = "saved-calls.jsonl";
const COMPARISON: &str = "comparison.json";

/// Runs the paper's experiment: 40 tasks, with the queen killed after the 20th
///
/// Each variant writes the paper's files to a folder of its own, and a table sets them side by side. It says
/// what it may cost first. After an interruption, the same command goes on where it stopped.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont eval paper --smoke
  holobiont eval paper --config config.json
  holobiont eval paper --config holobiont.toml --variants all --budget 20 --yes")]
pub struct Args {
    /// Any of paper, single, random, meta-only, adaptive, a species (aco, or your own), no-MECHANISM (no-traits), and the
    /// groups baselines, species, ablations and all [default: paper,baselines; with --smoke, paper]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    variants: Vec<String>,
    /// Runs only the first 3 tasks
    #[arg(long)]
    smoke: bool,
    /// Runs the tasks of this file in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// The folder that takes a folder for each variant [default: results/paper, or results/paper-smoke]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Makes every call again, and moves the earlier files aside
    #[arg(long)]
    fresh: bool,
    /// Says what it may cost, and stops
    #[arg(long)]
    dry_run: bool,
    /// Spends money without asking
    #[arg(long, short)]
    yes: bool,
    /// Prints the comparison as JSON
    #[arg(long, conflicts_with = "dry_run")]
    json: bool,
    #[command(flatten)]
    basics: Basics,
}

pub async fn run(args: Args) -> Result<()> {
    let usual = if args.smoke { &[variants::PAPER][..] } else { &[variants::PAPER, "baselines"] };
    let usual: Vec<String> = usual.iter().map(|&name| name.to_owned()).collect();
    let options = Options::from(args.basics.clone());
    let mut setup = options.prepare()?;
    let names = if args.variants.is_empty() { &usual } else { &args.variants };
    let variants = variants::select(names, &setup.settings.colony.species)?;
    let items = items(&args, &setup)?;
    let given = with_judges(setup.settings.clone(), &items);
    ensure!(
        given.colony.budget.per == Period::Total,
        "an experiment's budget is a total, not one for each day or month"
    );
    let name = given.run.run_id.as_deref().unwrap_or(variants::PAPER);
    let name = if args.smoke { format!("{name}-smoke") } else { name.to_owned() };
    let out = args.out.clone().unwrap_or_else(|| given.run.output.dir.join(name));

    let mut runs = Vec::new();
    let mut ceilings = Vec::new();
    for variant in &variants {
        setup.settings = variant.settings(&given);
        let plan = Plan {
            options: &options,
            items: variant.items(&items, given.colony.seed),
            path: out.join(&variant.name),
            run_id: variant.name.clone(),
            // One at a time, each task is routed on all that came before it, as in the paper.
            concurrency: given.run.concurrency.or(Some(NonZeroUsize::MIN)),
            fresh: args.fresh,
            json: false,
            terms: Some(terms(&setup.settings)),
        };
        let ceiling =
            |item: &Item| Ceiling::of(&setup.settings.colony, &item.entry.task, item.scorer.is_some());
        ceilings.extend(plan.unanswered(&setup)?.into_iter().map(ceiling));
        runs.push((variant, plan));
    }
    let (tasks, left) = (count(items.len(), "task"), ceilings.len());
    terminal::note(format_args!(
        "{} of {tasks} each, with {left} still to answer.",
        count(runs.len(), "variant")
    ));
    let is_at_stake = left > 0 && consent::announce(&given, ceilings.into_iter().sum());
    if args.dry_run {
        return Ok(());
    } else if is_at_stake && !args.yes {
        consent::ask()?;
    }

    let cache = saved_calls(&out, args.fresh)?;
    setup.reuse_calls(&cache);
    let (mut rows, mut budget, mut priced) = (Vec::new(), given.colony.budget, false);
    let mut ending = Ok(());
    for (variant, plan) in runs {
        terminal::note(format_args!("\n{}:", variant.name));
        setup.settings = variant.settings(&given);
        setup.settings.colony.budget = budget;
        let ran = plan.execute(&mut setup).await?;
        let status = ran.colony.status().await?;
        (budget, priced) = (less(budget, status.spent), status.priced);
        let was_interrupted = ran.trouble.interrupted;
        let concluded = ran.trouble.conclude(&ran.answers, &setup);
        ending = ran.closed.and(cache.ensure_saved()).map_err(Into::into);
        match concluded {
            // A task that failed for good is a result of the experiment: it counts as unscored.
            Err(failure) if ran.answers.all_final() => terminal::note(format_args!("warning: {failure}")),
            concluded => ending = concluded.and(ending),
        }
        if was_interrupted && ending.is_ok() {
            ending = Err(Interrupted("Stopped. The same command goes on from here.".into()).into());
        }
        if ending.is_err() {
            break;
        }
        rows.push(Row::new(variant, &ran.answers, &rows));
    }
    if !rows.is_empty() {
        let comparison = json!({"priced": priced, "seed": given.colony.seed, "variants": rows});
        run::write_json(&out.join(COMPARISON), &comparison)?;
        match args.json {
            true => terminal::json(&comparison)?,
            false => {
                terminal::line(format_args!("\n{}\nFiles: {}", table::text(&rows, priced), out.display()))?
            }
        }
    }
    ending
}

fn items(args: &Args, setup: &Setup) -> Result<Vec<Item>> {
    let mut items = match &args.tasks {
        Some(path) => {
            let file = TaskFile::read(path)?;
            file.validate(|task| setup.trial.validate(task))?;
            run::identify(file.entries)
        }
        None => tasks::items(),
    };
    items.truncate(if args.smoke { SMOKE_TASKS } else { usize::MAX });
    Ok(items)
}

/// What `run` takes for incidental, and would make variants unequal if it changed between them.
fn terms(settings: &Settings) -> String {
    let describe = |it: &Model| {
        let prices = [it.input_price, it.output_price, it.cached_price, it.cache_write_price];
        json!([settings.version_of(&it.name), prices, it.size])
    };
    let models: Vec<_> = settings.colony.models.iter().map(describe).collect();
    run::digest(&(models, &settings.colony.task_budget, settings.run.experiment.kill_queen_after))
}

/// The paper has a panel, so a config that names none gets its first model in every seat.
fn with_judges(mut settings: Settings, items: &[Item]) -> Settings {
    let colony = &mut settings.colony;
    let open =
        items.iter().filter(|item| item.scorer.is_none() && item.entry.task.expected.is_none()).count();
    if open > 0 && colony.judges.models.is_empty() {
        let (name, tasks) = (&colony.models[0].name, count(open, "task"));
        terminal::note(format_args!(
            "note: no judge is configured, so {name:?} judges the {tasks} with no check"
        ));
        colony.judges.models.push(name.clone());
    }
    settings
}

/// Variants share their calls, so an ablation differs from its reference only where its mechanism acted.
fn saved_calls(out: &Path, fresh: bool) -> Result<CallCache> {
    fs::create_dir_all(out).with_context(|| format!("cannot write to the folder {}", out.display()))?;
    let path = out.join(SAVED_CALLS);
    // Opening it first shows that no other experiment is using the folder.
    let cache = CallCache::open(&path)?;
    let mut places = (1..).map(|number: u64| out.join(format!("earlier-calls-{number}.jsonl")));
    let is_stale = fresh && path.metadata()?.len() > 0;
    let Some(aside) = places.find(|place| !place.exists()).filter(|_| is_stale) else { return Ok(cache) };
    drop(cache);
    fs::rename(&path, &aside).with_context(|| format!("cannot move {}", path.display()))?;
    Ok(CallCache::open(&path)?)
}

/// One budget covers all the variants.
fn less(budget: Budget, spent: Spend) -> Budget {
    Budget {
        calls: budget.calls.map(|calls| calls.saturating_sub(spent.calls)),
        tokens: budget.tokens.map(|tokens| tokens.saturating_sub(spent.tokens)),
        cost: budget.cost.map(|cost| (cost - spent.cost).max(0.0)),
        ..budget
    }
}
