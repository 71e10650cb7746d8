//! A model's files, in the layout that Hugging Face's `save_pretrained` writes.

use std::fs;
use std::path::{Path, PathBuf};

use candle_core::safetensors::MmapedSafetensors;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::llama::Config;

/// A folder that holds everything a supported model needs.
pub(crate) struct Folder {
    pub path: PathBuf,
    pub config: Config,
    pub chat_template: Option<String>,
    weight_files: Vec<PathBuf>,
}

impl Folder {
    /// Checks what can be checked without reading the large files.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let weight_files = weight_files(path)?;
        let config_file = path.join("config.json");
        let config = Config::parse(read_json(&config_file)?)
            .map_err(|reason| Error::invalid_model(&config_file, reason))?;
        let folder =
            Self { path: path.to_owned(), config, chat_template: chat_template(path)?, weight_files };
        if !folder.tokenizer_file().is_file() {
            return Err(Error::invalid_model(path, "the folder has no tokenizer.json"));
        }
        if folder.chat_template.as_ref().is_some_and(|template| !template.contains("<|im_start|>")) {
            return Err(Error::invalid_model(
                path,
                "its chat template is not ChatML (<|im_start|>…<|im_end|>)",
            ));
        }
        Ok(folder)
    }

    pub fn tokenizer_file(&self) -> PathBuf {
        self.path.join("tokenizer.json")
    }

    pub fn weights(&self) -> Result<MmapedSafetensors, Error> {
        // SAFETY: the files must not change while they are mapped. They are mapped only while their
        // weights are copied out, and the cache replaces files by renaming, never in place.
        unsafe { MmapedSafetensors::multi(&self.weight_files) }.map_err(|error| {
            Error::invalid_model(&self.path, format!("its weights are damaged or incomplete ({error})"))
        })
    }
}

/// `model.safetensors`, or its shards.
fn weight_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| Error::invalid_model(folder, error))? {
        let entry = entry.map_err(|error| Error::invalid_model(folder, error))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name == "model.safetensors" {
            return Ok(vec![entry.path()]);
        }
        if name.starts_with("model-") && name.ends_with(".safetensors") {
            files.push(entry.path());
        }
    }
    if files.is_empty() {
        return Err(Error::invalid_model(folder, "the folder has no model.safetensors"));
    }
    files.sort();
    Ok(files)
}

fn chat_template(folder: &Path) -> Result<Option<String>, Error> {
    #[derive(Deserialize)]
    struct TokenizerConfig {
        #[serde(default)]
        chat_template: serde_json::Value,
    }

    let (own_file, config_file) = (folder.join("chat_template.jinja"), folder.join("tokenizer_config.json"));
    if own_file.exists() {
        return read_text(&own_file).map(Some);
    }
    if !config_file.exists() {
        return Ok(None);
    }
    let template = read_json::<TokenizerConfig>(&config_file)?.chat_template;
    // A model with several templates lists them by name.
    let default = template.as_array().and_then(|all| all.iter().find(|one| one["name"] == "default"));
    Ok(default.map_or(&template, |one| &one["template"]).as_str().map(String::from))
}

pub(crate) fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T, Error> {
    serde_json::from_str(read_text(file)?.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::invalid_model(file, error))
}

fn read_text(file: &Path) -> Result<String, Error> {
    fs::read_to_string(file).map_err(|error| Error::invalid_model(file, error))
}
