//! The config file: the core's [`Config`], how each model is reached, and where a run's files go.
//!
//! It is one schema, as JSON or TOML, in which the paper's `config.json` is valid.

mod backend;
mod library;
#[cfg(feature = "local")]
mod local;
mod paper;
mod show;
mod template;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use holobiont_core::{Code, Colony, Config, Error, Model, Result, Species, Text};
use serde::{Deserialize, Serialize};

use self::backend::Backend;
pub use self::library::Library;
pub use self::template::template;
use crate::Provider;
use crate::input::tree::{Node, Value};
use crate::provider::PRESETS;

/// Everything that a config file says. Reading one needs neither a key nor the network.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// What the colony is told.
    pub colony: Config,
    /// What only `holobiont run` uses.
    pub run: RunSettings,
    /// Where the cards come from, and the commands of their functions.
    pub library: Library,
    backends: Vec<(Text, Backend)>,
}

/// How a file of tasks is run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSettings {
    /// Names the run and its folder. Left out, it is the task file's name.
    pub run_id: Option<String>,
    /// The most tasks at once.
    pub concurrency: Option<NonZeroUsize>,
    /// Where runs are written.
    pub output: Output,
    /// For repeating the paper's experiment.
    pub experiment: Experiment,
}

/// Where runs are written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// Holds one folder for each run.
    pub dir: PathBuf,
}

impl Default for Output {
    fn default() -> Self {
        Self { dir: "results".into() }
    }
}

/// For repeating the paper's experiment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiment {
    /// The least time from one task's start to the next one's.
    pub inter_task_delay_ms: u32,
    /// Kills the queen once this many tasks have ended.
    pub kill_queen_after: Option<usize>,
}

impl Settings {
    /// Reads and checks a config file. Files that it names are looked for beside it.
    ///
    /// If it lists no models, the caller adds some.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (root, folder) = (Node::from_file(path)?, path.parent().unwrap_or(Path::new("")));
        if matches!(&root.value, Value::Table(keys) if keys.is_empty()) {
            return Err(root.error("there are no settings in it; `holobiont config init` writes some"));
        }
        let (colony, run) =
            root.read_split(&["models", "species", "cards", "personas", "functions", "provider", "judge"])?;
        let mut settings = Self { colony, run, ..Self::default() };
        paper::adopt(&root, &mut settings)?;
        if let Some(models) = root.get("models") {
            settings.read_models(models, folder)?;
        }
        if let Some(species) = root.get("species") {
            settings.colony.species = read_species(species, Some(folder))?;
        }
        settings.read_library(&root, folder)?;
        if let Some((node, id)) = root.get("run_id").zip(settings.run.run_id.as_deref())
            && (id.contains(['/', '\\', '\0']) || matches!(id.trim(), "" | "." | ".."))
        {
            return Err(node.error("it names a folder under `output.dir`, so it cannot be empty or a path"));
        }
        if !settings.colony.models.is_empty() {
            Colony::new(settings.colony.clone(), 0).map_err(|error| error.at(path.display()))?;
        }
        Ok(settings)
    }

    fn read_models(&mut self, models: &Node, folder: &Path) -> Result<()> {
        let entries: Vec<(&str, &Node)> = match &models.value {
            Value::Table(entries) => entries.iter().map(|(name, node)| (name.as_str(), node)).collect(),
            Value::List(entries) => entries.iter().map(|node| ("", node)).collect(),
            Value::Scalar(_) => return Err(models.error("expected a table of models by name")),
        };
        if entries.is_empty() {
            return Err(models.error("it is empty"));
        }
        for (name, node) in entries {
            let (model, backend) = backend::read(name, node, folder)?;
            self.add(model, backend);
        }
        Ok(())
    }

    fn add(&mut self, mut model: Model, backend: Backend) {
        match &backend {
            Backend::Remote(remote) => model.protocol = Some(remote.endpoint.protocol.name().into()),
            #[cfg(feature = "local")]
            Backend::Local(_) => (model.protocol, model.tools) = (None, false),
        }
        self.backends.push((model.name.clone(), backend));
        self.colony.models.push(model);
    }

    /// A provider for each model, with its key from the environment. Nothing is sent or downloaded.
    pub fn providers(&self) -> Result<Vec<(Text, Provider)>> {
        self.backends.iter().map(|(name, backend)| Ok((name.clone(), backend.provider()?))).collect()
    }

    /// Whether the model of this name is reached over HTTP, where someone may charge for it.
    pub fn is_remote(&self, model: &str) -> bool {
        self.backends.iter().any(|(name, backend)| **name == *model && matches!(backend, Backend::Remote(_)))
    }

    /// Downloads the embedded models that are not on this machine yet. It blocks.
    pub fn fetch(&self) -> Result<()> {
        self.backends.iter().try_for_each(|(_, backend)| backend.fetch())
    }

    /// The environment variables that may hold a provider's key: those that it names, and the usual ones.
    pub fn key_variables(&self) -> impl Iterator<Item = &str> {
        let usual = PRESETS.iter().filter_map(|preset| preset.key_variable).chain(["ANTHROPIC_AUTH_TOKEN"]);
        let named = self.backends.iter().filter_map(|(_, backend)| backend.key_variable());
        named.chain(usual.collect::<Vec<&str>>())
    }
}

/// A species, a list of them or, given the `folder` to look in, the name of a file that holds either.
fn read_species(node: &Node, folder: Option<&Path>) -> Result<Vec<Species>> {
    match (&node.value, node.as_str().zip(folder)) {
        (_, Some((name, folder))) => {
            let file = Node::from_file(&folder.join(name))?;
            read_species(file.get("species").unwrap_or(&file), None)
        }
        (Value::List(items), _) => {
            Ok(items.iter().map(|item| read_species(item, folder)).collect::<Result<Vec<_>>>()?.concat())
        }
        _ => Ok(vec![node.read()?]),
    }
}

fn invalid(message: impl ToString) -> Error {
    Error::new(Code::InvalidConfig, message.to_string())
}
