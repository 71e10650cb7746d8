//! The options that `ask` and `run` share, and the colony that they describe.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use holobiont::competition::{PolicyName, Recorded};
use holobiont::eval::CallCache;
use holobiont::settings::Settings;
use holobiont::{Budget, Colony, Period, Provider, Task, Text};

use super::check::Check;
use super::function::Functions;
use super::watch::Watch;
use super::{cards, config, terminal};

/// The options of every command that calls models.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Colony")]
pub struct Basics {
    /// The models and settings, as TOML or JSON. With none, two small models run on this machine
    #[arg(long, short, value_name = "FILE", env = "HOLOBIONT_CONFIG")]
    config: Option<PathBuf>,
    /// Adds the local model in this folder, or each of those in its subfolders
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
    /// Caps the spending: dollars (2.50), or any of cost=2.50,calls=500,tokens=100000,per=day
    #[arg(long, value_name = "CAPS", value_delimiter = ',', value_parser = cap)]
    budget: Vec<Cap>,
    /// Seeds every random choice
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl From<Basics> for Options {
    fn from(basics: Basics) -> Self {
        Self { basics, ..Self::default() }
    }
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Colony")]
pub struct Options {
    #[command(flatten)]
    basics: Basics,
    /// A file or folder of cards, beside those of the config; may be repeated
    #[arg(long, value_name = "PATH")]
    pub cards: Vec<PathBuf>,
    /// Keeps what is learned and spent in this file, which several processes may share, or in the fleet at this redis:// URL
    #[arg(long, value_name = "FILE", env = "HOLOBIONT_STATE", hide_env_values = true)]
    pub state: Option<PathBuf>,
    /// Scores each answer with this shell command, which gets it on standard input. Exit status 0 passes;
    /// a number from 0 to 1 on the last line of its output is the score. It can read $HOLOBIONT_ID,
    /// $HOLOBIONT_TYPE, $HOLOBIONT_TEXT, $HOLOBIONT_EXPECTED, and the JSON file $HOLOBIONT_TASK
    #[arg(long, value_name = "CMD")]
    pub check: Option<String>,
    /// How long one check may take
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, requires = "check")]
    check_timeout: Duration,
    /// Runs this species (solo, vote, cascade, aco, abc, fa, sso, dbo, or your own), whatever was learned
    #[arg(long, value_name = "NAME")]
    pub species: Option<String>,
    /// The rule that routes tasks
    #[arg(long, value_enum, ignore_case = true)]
    policy: Option<Policy>,
    /// The model that you use today. It answers until a challenger has proved itself, and is reported against
    #[arg(long, value_name = "MODEL")]
    baseline: Option<String>,
    /// Stops exploring. A state file stays frozen until --freeze=false
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub freeze: Option<bool>,
    /// Learns from a file of recorded outcomes first, unless the state has learned something already
    #[arg(long, value_name = "FILE")]
    pub warm_start: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Policy {
    /// Weighs quality, uncertainty and cost (the default)
    Adaptive,
    /// The paper's rule, for research
    Paper,
}

#[derive(Clone, Copy)]
enum Cap {
    Cost(f64),
    Calls(u64),
    Tokens(u64),
    Per(Period),
}

fn cap(text: &str) -> Result<Cap, &'static str> {
    let text = text.to_lowercase();
    let (name, value) = text.split_once('=').unwrap_or(("cost", &text));
    let cap = match (name.trim(), value.trim()) {
        ("cost", dollars) => dollars.trim_start_matches('$').parse().ok().map(Cap::Cost),
        ("calls", calls) => calls.parse().ok().map(Cap::Calls),
        ("tokens", tokens) => tokens.parse().ok().map(Cap::Tokens),
        ("per", period) => serde_json::from_value(period.into()).ok().map(Cap::Per),
        _ => None,
    };
    cap.ok_or("expected dollars, or cost=DOLLARS, calls=N, tokens=N or per=day|month|total")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, above 0 and at most 3600")
}

/// All that a colony needs, checked as far as that is possible without spending or downloading anything.
pub struct Setup {
    pub settings: Settings,
    pub check: Option<Check>,
    pub watch: Watch,
    /// A colony that never runs, to try tasks on.
    pub trial: holobiont::core::Colony,
    providers: Vec<(Text, Provider)>,
    species: Option<Text>,
    lessons: Vec<Recorded>,
    freeze: Option<bool>,
    withheld: Vec<OsString>,
}

impl Options {
    pub fn checked_by(self, check: Option<String>, check_timeout: Duration) -> Self {
        Self { check, check_timeout, ..self }
    }

    pub fn prepare(&self) -> Result<Setup> {
        let settings = self.settings()?;
        cards::note_all(&settings.library.notes);
        let mut trial = holobiont::core::Colony::new(settings.colony.clone(), 0)?;
        let species = self.species.as_deref().map(|name| Text::from(name.trim()));
        trial.validate(&Task { species: species.clone(), ..Task::new("any") }).context("--species")?;
        let mut lessons = Vec::new();
        if let Some(path) = &self.warm_start {
            lessons = holobiont::eval::outcomes::read(path)?.recorded();
            trial.warm_start(&lessons).with_context(|| path.display().to_string())?;
        }
        let check = self.check.as_deref().map(|command| Check::new(command, self.check_timeout, &settings));
        let (check, providers) = (check.transpose()?, settings.providers()?);
        Ok(Setup {
            settings,
            check,
            watch: Watch::default(),
            trial,
            providers,
            species,
            lessons,
            freeze: self.freeze,
            withheld: Vec::new(),
        })
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = self.basics.config.as_ref().map(Settings::load).transpose()?.unwrap_or_default();
        if let Some(folder) = &self.basics.models {
            settings.add_models_from(folder).context("--models")?;
        }
        settings.add_cards(&self.cards)?;
        // A config says where keys are sent, so one that merely lies in this folder is not trusted.
        if self.basics.config.is_none() && Path::new(config::USUAL_FILE).exists() {
            terminal::note(format_args!(
                "note: using local models; add --config {} to use that file",
                config::USUAL_FILE
            ));
        }
        if settings.colony.models.is_empty() {
            settings.add_default_models()?;
        }
        let colony = &mut settings.colony;
        colony.seed = self.basics.seed.unwrap_or(colony.seed);
        colony.routing.baseline = self.baseline.as_deref().map(Text::from).or(colony.routing.baseline.take());
        colony.routing.policy = match self.policy {
            Some(Policy::Adaptive) => PolicyName::Adaptive,
            Some(Policy::Paper) => PolicyName::Paper,
            None => colony.routing.policy,
        };
        let costs = self.basics.budget.iter().filter(|cap| matches!(cap, Cap::Cost(_))).count();
        ensure!(
            costs <= 1,
            "--budget: more than one amount of dollars; write it without a comma, as 2.50 or 1000"
        );
        colony.budget = self.basics.budget.iter().fold(colony.budget, |budget, cap| match *cap {
            Cap::Cost(cost) => Budget { cost: Some(cost), ..budget },
            Cap::Calls(calls) => Budget { calls: Some(calls), ..budget },
            Cap::Tokens(tokens) => Budget { tokens: Some(tokens), ..budget },
            Cap::Per(per) => Budget { per, ..budget },
        });
        Ok(settings)
    }
}

impl Setup {
    /// The task with what the options add to it.
    pub fn complete(&self, task: &Task) -> Task {
        let species = task.species.clone().or(self.species.clone());
        Task { species, check: self.check.is_some(), ..task.clone() }
    }

    /// Keeps these variables, too, from the check and from the functions.
    pub fn withhold<'a>(&mut self, variables: impl Iterator<Item = &'a str>) {
        self.withheld.extend(variables.map(OsString::from));
        self.check = self.check.take().map(|check| check.withholding(&self.withheld));
    }

    /// Has the colonies that start from now on take a saved reply where there is one, and save the others.
    pub fn reuse_calls(&mut self, cache: &CallCache) {
        for (model, provider) in &mut self.providers {
            *provider = cache.over(self.settings.version_of(model), provider.clone());
        }
    }

    pub async fn start(&mut self, state: Option<&Path>) -> Result<Colony> {
        let functions = Functions::of(&self.settings).withholding(&self.withheld);
        let mut builder = functions.add_to(Colony::builder(self.settings.colony.clone()));
        for (model, provider) in self.providers.iter().cloned() {
            builder = builder.provider(model, self.watch.over(provider));
        }
        if let Some(path) = state {
            builder = builder.state(path);
        }
        let colony = builder.build().await?;
        // The same outcomes must not count again each time that a state is opened.
        if !self.lessons.is_empty() && colony.status().await?.learning {
            terminal::note("note: the state has learned something already, so --warm-start is left out");
        } else if !self.lessons.is_empty() {
            colony.warm_start(std::mem::take(&mut self.lessons)).await?;
        }
        if let Some(frozen) = self.freeze {
            colony.freeze(frozen).await?;
        }
        Ok(colony)
    }

    /// Downloads the local models that are missing.
    pub async fn fetch(&self) -> Result<()> {
        let settings = self.settings.clone();
        Ok(tokio::task::spawn_blocking(move || settings.fetch()).await??)
    }
}

impl Options {
    /// With no state that outlives the command, a daily cap would start again with every run.
    pub fn require_state_for(&self, budget: &Budget) -> Result<()> {
        ensure!(
            budget.per == Period::Total || self.state.is_some(),
            "a budget per day or month is counted across runs, so it needs --state FILE"
        );
        Ok(())
    }
}
