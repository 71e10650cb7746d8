//! `holobiont feedback`, `report` and `migrate`, which work on a state file and call no model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use holobiont::Period;
use holobiont::core::Colony;
use holobiont::settings::Settings;
use holobiont_store::{Address, Fleet, Milestone, Store};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::terminal;

/// Scores an earlier answer, so that the colony learns from it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont feedback 3f9a6c1d22b07e54-1 0.8 --state colony.db")]
pub struct FeedbackArgs {
    /// The id that `ask` printed or `serve` returned, or a `result_id` from answers.jsonl
    id: String,
    /// From 0 (useless) to 1 (right)
    #[arg(allow_negative_numbers = true)]
    quality: f64,
    /// The state file, or the fleet's redis:// URL, that the answer was given with
    #[arg(long, value_name = "FILE", env = "HOLOBIONT_STATE", hide_env_values = true)]
    state: PathBuf,
}

/// Shows what a colony has learned and spent, and how it compares with the baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont report --state colony.db")]
pub struct ReportArgs {
    /// The colony's state file, or its fleet's redis:// URL
    #[arg(long, value_name = "FILE", env = "HOLOBIONT_STATE", hide_env_values = true)]
    state: PathBuf,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

/// Starts a fleet with all that a state file has learned and spent. Stop what uses the file first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont migrate colony.db --to redis://127.0.0.1:6379")]
pub struct MigrateArgs {
    /// The state file, which is kept
    file: PathBuf,
    /// The redis:// URL of a fleet that has no state yet
    #[arg(long, value_name = "URL", env = "HOLOBIONT_STATE", hide_env_values = true)]
    to: PathBuf,
}

pub fn migrate(args: &MigrateArgs) -> Result<()> {
    ensure!(Address::of(&args.file)?.is_none(), "what is migrated must be a state file, not a fleet");
    let address = Address::of(&args.to)?.context("--to must be a fleet's redis:// URL")?;
    let (_, colony) = Store::reopen(&args.file, fastrand::u64(..))?;
    Fleet::found(&address, &colony)?;
    let file = args.file.display();
    terminal::line(format_args!("Copied {file} to {address}. Give its URL to each replica as --state."))
}

pub fn feedback(args: &FeedbackArgs) -> Result<()> {
    let id = holobiont::serve::parse_id(&args.id)
        .map_err(|error| anyhow!("{error}; in answers.jsonl it is `result_id`"))?;
    let is_first = with_colony(&args.state, |colony, now| colony.feedback(now, id, args.quality))??;
    match is_first {
        true => terminal::line(format_args!("Counted {} for {id}.", args.quality)),
        false => terminal::line(format_args!("{id} has had feedback already; it counts once.")),
    }
}

pub fn report(args: &ReportArgs) -> Result<()> {
    let (report, status, per) = with_colony(&args.state, |colony, now| {
        colony.handle(now, holobiont::core::Input::Tick);
        (colony.report(), colony.status(), colony.config().budget.per)
    })?;
    if args.json {
        let mut all = json!(report);
        (all["spent"], all["priced"], all["learning"]) =
            (json!(status.spent), status.priced.into(), status.learning.into());
        return terminal::json(&all);
    }
    let period = match per {
        Period::Total => "in all",
        Period::Day => "today",
        Period::Month => "this month",
    };
    let (calls, tokens) =
        (terminal::count(status.spent.calls, "call"), terminal::count(status.spent.tokens, "token"));
    let cost = match status.priced {
        true => format!(", {}.", terminal::cost(status.spent.cost, true)),
        false => ". No model has a price, so costs are tokens weighted by model size.".to_owned(),
    };
    terminal::line(format_args!("{report}\n\nSpent {period}: {calls}, {tokens}{cost}"))?;
    if status.learning { Ok(()) } else { terminal::line(NOT_LEARNING) }
}

pub const NOT_LEARNING: &str = "Not learning: no answer has been scored. Give tasks an `expected` answer, or use --check, judges or feedback.";

/// Where `chat` and `mcp` keep their state when none is named. Each set of cards has its own, so that no
/// project answers from another's.
pub fn usual(settings: &Settings) -> Result<PathBuf> {
    let mut name = "chat".to_owned();
    if settings.colony.cards.is_some() {
        let home = settings.library.card_files.first().cloned().unwrap_or(settings.library.folder.join("."));
        let digest = Sha256::digest(home.canonicalize()?.as_os_str().as_encoded_bytes());
        name += &format!("-{:.12}", format!("{digest:x}"));
    }
    Ok(data_folder().context("this user has no data folder; give --state")?.join(name + ".db"))
}

/// What to call a state. A fleet's URL may hold a password.
pub fn name(state: &Path) -> String {
    match Address::of(state) {
        Ok(None) => state.display().to_string(),
        Ok(Some(fleet)) => fleet.to_string(),
        Err(_) => "the state".into(),
    }
}

/// Every state that [`usual`] has named.
pub fn all_usual() -> Vec<PathBuf> {
    let entries = data_folder().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_state = |name: &str| name.starts_with("chat") && name.ends_with(".db");
    entries.filter(|entry| is_state(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
}

fn data_folder() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("holobiont"))
}

pub fn with_colony<T>(path: &Path, act: impl FnOnce(&mut Colony, u64) -> T) -> Result<T> {
    let now = super::now();
    if let Some(address) = Address::of(path)? {
        let (fleet, colony) = Fleet::visit(&address, fastrand::u64(..))?;
        fleet.receipt(Milestone::Ready).wait()?;
        let value = act(&mut colony.lock(), now);
        fleet.receipt(Milestone::Left).wait()?;
        return Ok(value);
    }
    let (mut store, mut colony) = Store::reopen(path, fastrand::u64(..))?;
    let (value, saved) = store.step(&mut colony, |colony| act(colony, now));
    saved?;
    Ok(value)
}
