//! `holobiont run`
//!
//! A task's result is first in the colony's state, under the task's key; then in `answers.jsonl`; and only
//! then released from the state. So wherever the process dies, each result is in one of the two.

mod answers;
mod engine;
mod folder;
mod journal;
mod schedule;
pub mod summary;
mod table;
mod trace;
mod trouble;

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use holobiont::competition::PolicyName;
use holobiont::input::{Entry, TaskFile};
use holobiont::{Colony, Task, TaskBudget, Text};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use self::answers::Earlier;
pub use self::answers::{Answers, Record};
use self::engine::{Engine, Files};
use self::folder::Folder;
pub use self::folder::{replace, write_json};
use self::schedule::Schedule;
use self::trace::Trace;
pub use self::trouble::Trouble;
use super::options::{Options, Setup};
use super::terminal;

/// Enough to hide a provider's latency, and few enough for most rate limits.
pub const CONCURRENCY: usize = 16;

/// Runs a file of tasks, scores the answers and learns
///
/// Writes answers.jsonl, summary.json, quality.json, trace.jsonl and the tau-*.json files as it goes. After
/// Ctrl-C, a crash or a failure, the same command goes on where it stopped and pays for nothing twice.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  holobiont run examples/tasks/tour.jsonl
  holobiont run tasks.csv --config holobiont.toml --state colony.db --out results/monday
  holobiont run code.jsonl --config holobiont.toml --check 'python3 test_answer.py' --budget 2.50")]
pub struct Args {
    /// JSON Lines, JSON or CSV, with `text` and optionally `id`, `type` and `expected`
    tasks: PathBuf,
    /// The folder to write to. Left out, results/NAME, after the config's run_id or the task file
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The most tasks at once [default: 16, or fewer if the models take fewer]
    #[arg(long, short = 'j', value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Answers every task again. The folder's earlier run moves to earlier/1, earlier/2 and so on
    #[arg(long)]
    fresh: bool,
    /// Checks the tasks and settings, and stops before anything is spent or written
    #[arg(long)]
    dry_run: bool,
    /// Prints a line of JSON as each task ends, and one at the end, in place of the live view and the table
    #[arg(long, conflicts_with = "dry_run")]
    json: bool,
    #[command(flatten)]
    options: Options,
}

/// A task of the file, with the name by which its answer is recognised after the file was edited.
pub struct Item {
    pub entry: Entry,
    pub fingerprint: Text,
    /// A check of its own, which goes before any other.
    pub scorer: Option<Scorer>,
}

pub type Scorer = Arc<dyn Fn(&str) -> f64 + Send + Sync>;

pub async fn run(args: Args) -> Result<()> {
    let file = TaskFile::read(&args.tasks)?;
    let mut setup = args.options.prepare()?;
    file.validate(|task| setup.trial.validate(&setup.complete(task)))?;
    if !file.ignored.is_empty() {
        let fields = file.ignored.iter().take(10).map(|name| format!("`{}`", terminal::label(name)));
        terminal::note(format_args!("note: tasks have no use for {}", fields.collect::<Vec<_>>().join(", ")));
    }
    let items = identify(file.entries);
    if args.dry_run {
        let types: HashSet<_> = items.iter().map(Item::task_type).collect();
        let expected = items.iter().filter(|item| item.entry.task.expected.is_some()).count();
        let (tasks, types) = (terminal::count(items.len(), "task"), terminal::count(types.len(), "type"));
        return terminal::line(format_args!(
            "{tasks} of {types}, {expected} with an expected answer. All can run."
        ));
    }

    args.options.require_state_for(&setup.settings.colony.budget)?;
    let run_id = setup.settings.run.run_id.clone().unwrap_or_else(|| stem(&args.tasks));
    let path = args.out.clone().unwrap_or_else(|| setup.settings.run.output.dir.join(&run_id));
    let Args { options, concurrency, fresh, json, .. } = &args;
    let (concurrency, fresh, json) = (*concurrency, *fresh, *json);
    let plan = Plan { options, items, path, run_id, concurrency, fresh, json, terms: None };
    let Ran { answers, colony, trouble, closed } = plan.execute(&mut setup).await?;
    match args.json {
        true => table::print_json(&answers, &colony, &plan.path).await?,
        false => table::print(&answers, &colony, &plan.path).await?,
    }
    trouble.conclude(&answers, &setup)?;
    Ok(closed?)
}

/// One run of tasks into a folder.
pub struct Plan<'a> {
    pub options: &'a Options,
    pub items: Vec<Item>,
    pub path: PathBuf,
    pub run_id: String,
    pub concurrency: Option<NonZeroUsize>,
    pub fresh: bool,
    pub json: bool,
    /// What else an experiment's result depends on. It never keeps an answer that was given on other terms.
    pub terms: Option<String>,
}

/// A run that has stopped, with its files written.
pub struct Ran {
    pub answers: Answers,
    pub colony: Colony,
    pub trouble: Trouble,
    /// Whether its state was closed in good order.
    pub closed: holobiont::Result<()>,
}

impl Plan<'_> {
    fn identity(&self, setup: &Setup) -> Result<String> {
        Ok(identity(self.options, setup)? + self.terms.as_deref().unwrap_or_default())
    }

    /// The tasks that it may have to pay for. It changes nothing.
    pub fn unanswered(&self, setup: &Setup) -> Result<Vec<&Item>> {
        let goes_on = !self.fresh && Folder::has_run_of(&self.path, &self.identity(setup)?);
        let earlier = goes_on.then(|| Earlier::read(&self.path.join(answers::FILE), &self.items));
        let kept = earlier.transpose()?.unwrap_or_default().kept();
        Ok(self.items.iter().enumerate().filter(|(at, _)| !kept.contains(at)).map(|(_, item)| item).collect())
    }

    pub async fn execute(&self, setup: &mut Setup) -> Result<Ran> {
        let Self { options, items, run_id, .. } = self;
        let mut folder = Folder::lock(&self.path, options.state.as_deref())?;
        let mut answers = folder.take_up(items, self.identity(setup)?, self.fresh, self.terms.is_some())?;
        let colony = setup.start(Some(&folder.state())).await?;
        let keys = keys(&folder, items, &answers, setup, &colony).await?;
        match (items.len() - keys.len(), keys.len()) {
            (_, 0) => terminal::note("Every task has its answer already; --fresh answers them again."),
            (0, _) => {}
            (done, left) => terminal::note(format_args!("Going on: {done} answered, {left} to go.")),
        }
        if !keys.is_empty() {
            setup.fetch().await?;
        }

        let schedule = schedule(self, setup, &answers);
        let trace = Trace::open(&folder, run_id, &setup.settings.colony)?;
        let files = Files { folder: &mut folder, answers: &mut answers, trace, run_id };
        let ending = Engine::new(setup, &colony, items, keys, schedule, files, self.json).await?.run().await;
        colony.cancel_all();
        let closed = colony.shutdown().await;
        let trouble = ending?;
        answers.put_in_order()?;
        folder.set_finished(answers.all_final())?;
        Ok(Ran { answers, colony, trouble, closed })
    }
}

impl Item {
    fn task_type(&self) -> &str {
        self.entry.task.task_type.as_deref().unwrap_or("general")
    }
}

/// Fingerprints that stay the same when tasks move within the file, and differ between repeats of one task.
pub fn identify(entries: Vec<Entry>) -> Vec<Item> {
    let mut repeats = HashMap::<String, usize>::new();
    let item = |entry: Entry| {
        let content = digest(&(entry.named.then_some(&entry.id), essence(&entry.task)));
        let repeat = repeats.entry(content.clone()).and_modify(|count| *count += 1).or_default();
        let fingerprint = if *repeat == 0 { content } else { format!("{content}.{repeat}") }.into();
        Item { fingerprint, entry, scorer: None }
    };
    entries.into_iter().map(item).collect()
}

/// The fields that a task sets, so that a release which adds one still recognises it. Its caps may be raised.
fn essence(task: &Task) -> Value {
    // A type goes by its most common spelling, which other tasks can change.
    let task_type = task.task_type.as_deref().map(|name| name.to_lowercase().into());
    let mut fields = json!(Task { budget: TaskBudget::default(), task_type, ..task.clone() });
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, value| {
            name != "budget" && !value.is_null() && *value != false && *value != json!([])
        });
    }
    fields
}

pub fn digest(value: &impl Serialize) -> String {
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hash[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn stem(tasks: &Path) -> String {
    let name = tasks.file_name().unwrap_or_default().to_string_lossy();
    let stem = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).file_stem().unwrap_or_default();
    Some(stem.to_string_lossy().trim_matches('.')).filter(|stem| !stem.is_empty()).unwrap_or("run").to_owned()
}

/// A digest of the settings that shape answers. Budgets, keys, addresses and pace do not.
fn identity(options: &Options, setup: &Setup) -> Result<String> {
    let mut settings: Value = serde_json::from_str(&setup.settings.to_json()?)?;
    let keep = |table: &mut Value, keeps: &dyn Fn(&str) -> bool| {
        table.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| keeps(name)));
    };
    let incidental = ["budget", "task_budget", "experiment", "concurrency", "output", "run_id", "max_tasks"];
    keep(&mut settings, &|name| !incidental.contains(&name));
    for model in settings["models"].as_object_mut().into_iter().flat_map(|models| models.values_mut()) {
        keep(model, &|name| {
            ["model", "folder", "max_tokens", "temperature", "extra", "answers"].contains(&name)
        });
    }
    let order: Vec<_> = setup.settings.colony.models.iter().map(|model| &model.name).collect();
    // By name alone, so that a project can be moved, or a fleet's password changed.
    let state = options.state.as_deref().map(super::state::name).map(PathBuf::from);
    let paths =
        [&state, &options.warm_start].map(|path| Some(path.as_deref()?.file_name()?.to_string_lossy()));
    Ok(digest(&(settings, order, paths, &options.check, &options.species, options.freeze)))
}

/// The key of each task that is still to be answered. Whatever else this folder left in the state is released.
async fn keys(
    folder: &Folder,
    items: &[Item],
    answers: &Answers,
    setup: &Setup,
    colony: &Colony,
) -> Result<HashMap<usize, Text>> {
    let key = |item: &Item| {
        let Task { species, check, task_type, .. } = setup.complete(&item.entry.task);
        Text::from(folder.key(&digest(&(&item.fingerprint, species, check, task_type))))
    };
    let keys: HashMap<_, _> = answers.unanswered().map(|index| (index, key(&items[index]))).collect();
    let wanted: HashSet<_> = keys.values().collect();
    for key in colony.resumable().await?.into_iter().filter_map(|task| task.key) {
        if folder.owns(&key) && !wanted.contains(&key) {
            colony.release(key).await.context("cannot tidy the state")?;
        }
    }
    Ok(keys)
}

fn schedule(plan: &Plan, setup: &Setup, answers: &Answers) -> Schedule {
    let Plan { items, options, concurrency, .. } = plan;
    let (run, colony) = (&setup.settings.run, &setup.settings.colony);
    let calls_at_once = colony.models.iter().map(|model| model.concurrency as usize).sum();
    let most = concurrency.or(run.concurrency).map_or(CONCURRENCY.min(calls_at_once), usize::from);
    let is_scored = |item: &Item| {
        item.entry.task.expected.is_some() || setup.check.is_some() || !colony.judges.models.is_empty()
    };
    let first_wave = match colony.routing.policy {
        _ if options.species.is_some() || options.freeze == Some(true) => most,
        _ if !items.iter().any(is_scored) => most,
        // Its first task of a type breaks the tie for all the others.
        PolicyName::Paper => 1,
        PolicyName::Adaptive => 4,
    };
    Schedule::new(items, answers, most.min(colony.max_tasks), first_wave)
}
