//! The embedded models in a config.

use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use holobiont_core::{Code, Error, Model, Result};
use holobiont_local::{DEFAULT_MODELS, LocalModel};
use serde_json::{Value, json};

use super::backend::{Access, Backend};
use super::{Settings, invalid};
use crate::input::tree::Node;

#[derive(Clone, Debug)]
pub(super) struct Embedded {
    pub model: Arc<LocalModel>,
    pub from_folder: bool,
}

impl Embedded {
    /// A known model's folder is named after its revision. Any other's files may be trained further in place.
    pub fn version(&self) -> Value {
        let (name, folder) = (self.model.name(), self.model.folder());
        if !self.from_folder {
            return json!({"model": name, "revision": folder.file_name().map(|name| name.to_string_lossy())});
        }
        let stamp = |entry: DirEntry| {
            let facts = entry.path().metadata().ok().filter(|facts| facts.is_file())?;
            let modified = facts.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs();
            Some((entry.file_name().into_string().ok()?, [facts.len(), modified]))
        };
        let files: BTreeMap<_, _> =
            folder.read_dir().into_iter().flatten().flatten().filter_map(stamp).collect();
        json!({"model": name, "files": files})
    }

    pub fn fetch(&self) -> Result<()> {
        self.model.fetch().map_err(|error| Error::new(Code::ModelFailed, error.to_string()))
    }
}

/// Models this small loop now and then, and share the cores of one machine.
fn defaults(model: &LocalModel) -> Model {
    let size = model.relative_size();
    Model { size, temperature: Some(0.0), max_tokens: 256, concurrency: 2, ..Model::new(model.name()) }
}

pub(super) fn read(model: &mut Model, access: &Access, node: &Node) -> Result<Backend> {
    let local = match &access.folder {
        Some(folder) => LocalModel::from_folder(folder),
        None => LocalModel::named(access.model.as_deref().unwrap_or(&model.name)),
    };
    let local = local.map_err(|error| node.error(error))?;
    let (usual, unset) = (defaults(&local), |key| node.get(key).is_none());
    model.temperature = model.temperature.or(usual.temperature);
    if unset("size") {
        model.size = usual.size;
    }
    if unset("max_tokens") {
        model.max_tokens = usual.max_tokens;
    }
    if unset("concurrency") {
        model.concurrency = usual.concurrency;
    }
    Ok(Backend::Local(Embedded { model: local.into(), from_folder: access.folder.is_some() }))
}

impl Settings {
    /// Adds SmolLM2-360M and 135M, which cost nothing. They are downloaded by [`fetch`](Self::fetch).
    pub fn add_default_models(&mut self) -> Result<()> {
        let models = DEFAULT_MODELS.iter().map(|name| LocalModel::named(name).map_err(invalid));
        self.add_embedded(models.collect::<Result<_>>()?, false);
        Ok(())
    }

    /// Adds the model in `folder`, or each of those in its subfolders.
    pub fn add_models_from(&mut self, folder: &Path) -> Result<()> {
        let holds_model = |folder: &Path| folder.join("config.json").is_file();
        let mut folders = Vec::new();
        if !holds_model(folder) {
            let entries = folder.read_dir().map_err(|cause| invalid(cause).at(folder.display()))?;
            folders.extend(entries.flatten().map(|entry| entry.path()).filter(|path| holds_model(path)));
            folders.sort();
        }
        if folders.is_empty() {
            folders.push(folder.to_owned());
        }
        let models = folders.iter().map(|folder| LocalModel::from_folder(folder).map_err(invalid));
        self.add_embedded(models.collect::<Result<_>>()?, true);
        Ok(())
    }

    /// The largest goes first, since the first model answers until something has been scored.
    fn add_embedded(&mut self, mut models: Vec<LocalModel>, from_folder: bool) {
        models.sort_by(|a, b| b.relative_size().total_cmp(&a.relative_size()));
        for model in models {
            self.add(defaults(&model), Backend::Local(Embedded { model: model.into(), from_folder }));
        }
    }
}
