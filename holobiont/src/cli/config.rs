//! `holobiont config`

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use holobiont::provider::{PRESETS, Preset};
use holobiont::settings::{self, Settings};

use super::terminal;

pub const USUAL_FILE: &str = "holobiont.toml";

/// Writes, checks or shows a config file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont config init && holobiont config check")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Writes a first config, for the provider whose usual key is in the environment
    #[command(
        after_help = "Examples:\n  holobiont config init\n  holobiont config init ollama.toml --provider ollama"
    )]
    Init {
        /// The file to write. An existing one is never replaced
        #[arg(default_value = USUAL_FILE)]
        file: PathBuf,
        /// This provider, or `local`, whichever keys there are
        #[arg(long, value_name = "NAME")]
        provider: Option<String>,
    },
    /// Checks a config and that its keys are there. Nothing is sent or downloaded
    #[command(after_help = "Example:\n  holobiont config check holobiont.toml")]
    Check(Which),
    /// Prints every setting in force, defaults included and keys hidden
    #[command(after_help = "Example:\n  holobiont config show config.json")]
    Show {
        #[command(flatten)]
        which: Which,
        /// Prints JSON instead of TOML
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
struct Which {
    /// The config. Left out, holobiont.toml if there is one
    file: Option<PathBuf>,
    /// The same, as `ask` and `run` take it
    #[arg(long, short, value_name = "FILE", env = "HOLOBIONT_CONFIG")]
    config: Option<PathBuf>,
}

impl Which {
    fn load(self) -> Result<(String, Settings)> {
        let path =
            self.file.or(self.config).or(Some(USUAL_FILE.into()).filter(|path: &PathBuf| path.exists()));
        let name = path.as_ref().map_or("With no config".to_owned(), |path| path.display().to_string());
        let mut settings = path.map(Settings::load).transpose()?.unwrap_or_default();
        if settings.colony.models.is_empty() {
            settings.add_default_models()?;
            holobiont::core::Colony::new(settings.colony.clone(), 0).context(name.clone())?;
        }
        Ok((name, settings))
    }
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Init { file, provider } => init(&file, provider.as_deref()),
        Command::Check(which) => {
            let (name, settings) = which.load()?;
            let models: Vec<_> = settings.providers()?.into_iter().map(|(model, _)| model).collect();
            let count = terminal::count(models.len(), "model");
            super::cards::note_all(&settings.library.notes);
            let cards = settings.colony.cards.as_ref().map(|all| terminal::count(all.len(), "card"));
            let personas = settings.colony.personas.as_ref().map(|all| terminal::count(all.len(), "persona"));
            let known: String = cards.iter().chain(&personas).map(|count| format!(", {count}")).collect();
            terminal::line(format_args!("{name}: ok, {count} ({}){known}", models.join(", ")))
        }
        Command::Show { which, json: true } => terminal::line(which.load()?.1.to_json()?),
        Command::Show { which, json: false } => terminal::print(which.load()?.1.to_toml()?),
    }
}

fn init(path: &Path, provider: Option<&str>) -> Result<()> {
    let name = path.display();
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    ensure!(!is_json, "{name}: `config init` writes TOML, which has comments; name a .toml file");
    let has_key = |preset: &&Preset| {
        preset.key_variable.and_then(|name| env::var(name).ok()).is_some_and(|key| !key.trim().is_empty())
    };
    let preset = match provider {
        Some(name) if name.eq_ignore_ascii_case("local") => None,
        Some(name) => Some(Preset::named(name)?),
        None => PRESETS.iter().find(has_key),
    };
    let mut file = match fs::File::create_new(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            bail!("{name} exists already, and was left as it is; name another file")
        }
        file => file.with_context(|| format!("cannot create {name}"))?,
    };
    file.write_all(settings::template(preset).as_bytes()).with_context(|| format!("cannot write {name}"))?;
    let models = match preset.map(|preset| (preset.name, preset.key_variable)) {
        Some((provider, Some(variable))) => format!("{provider}, with the key in {variable}"),
        Some((provider, None)) => format!("{provider}; put your model's name in it"),
        None if provider.is_some() => "the local models".to_owned(),
        None => "the local models, since no provider's key (such as ANTHROPIC_API_KEY) is set".to_owned(),
    };
    terminal::line(format_args!("Wrote {name} for {models}.\nTry: holobiont ask \"Hello\" --config {name}"))
}
