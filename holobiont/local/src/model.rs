use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::catalog::{self, Release, UNIT_PARAMETERS};
use crate::engine::Engine;
use crate::folder::Folder;
use crate::{Error, Hub, Reply, Request};

/// A model that is fetched and loaded when it is first needed.
///
/// Share one among threads: its weights are loaded once and freed when it is dropped.
pub struct LocalModel {
    name: String,
    folder: PathBuf,
    parameters: f64,
    context_tokens: usize,
    download: Option<(Hub, &'static Release)>,
    engine: Mutex<Option<Arc<Engine>>>,
}

impl LocalModel {
    /// `smollm2-135m`, `smollm2-360m` or `smollm2-1.7b`, from [`Hub::from_env`]. Nothing is downloaded yet.
    pub fn named(name: &str) -> Result<Self, Error> {
        Self::from_hub(Hub::from_env()?, name)
    }

    /// Like [`named`](Self::named), with a hub and cache of the caller's choice.
    pub fn from_hub(hub: Hub, name: &str) -> Result<Self, Error> {
        let release = catalog::find(name).ok_or_else(|| Error::UnknownModel { name: name.into() })?;
        Ok(Self {
            name: release.name.into(),
            folder: hub.folder(release),
            parameters: release.parameters,
            context_tokens: release.context_tokens,
            download: Some((hub, release)),
            engine: Mutex::default(),
        })
    }

    /// A ChatML model of the Llama architecture, as `config.json`, `tokenizer.json` and safetensors
    /// weights. The folder is checked now and the weights are read later.
    pub fn from_folder(path: impl AsRef<Path>) -> Result<Self, Error> {
        let Folder { path, config, .. } = Folder::open(path.as_ref())?;
        Ok(Self {
            name: path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            folder: path,
            parameters: config.parameters(),
            context_tokens: config.context,
            download: None,
            engine: Mutex::default(),
        })
    }

    /// The model's short name, or its folder's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where its files are, or will be once fetched.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its parameters as a multiple of SmolLM2-135M's, which is about how much longer a token takes.
    pub fn relative_size(&self) -> f64 {
        self.parameters / UNIT_PARAMETERS
    }

    /// How many tokens the prompt and the answer may have together.
    pub fn context_tokens(&self) -> usize {
        self.context_tokens
    }

    /// Whether it can run without the network.
    pub fn is_fetched(&self) -> bool {
        self.download.as_ref().is_none_or(|(hub, release)| hub.has(release))
    }

    /// Downloads the files that are missing, with a progress bar if standard error is a terminal.
    ///
    /// Any number of threads and processes may call this at once, and any of them may be killed.
    pub fn fetch(&self) -> Result<(), Error> {
        self.download.as_ref().map_or(Ok(()), |(hub, release)| hub.fetch(release))
    }

    /// Fetches the model and reads it into memory, so that the first answer does not wait for that.
    pub fn load(&self) -> Result<(), Error> {
        self.engine().map(drop)
    }

    /// Answers a conversation. An equal request gets an equal reply, whatever else runs or has run.
    ///
    /// `on_text` gets the answer in pieces of whole characters, and cancels the call by returning
    /// `Break`. It also gets an empty piece now and then while the call waits for a core or reads a long
    /// prompt, so that it can cancel then too.
    pub fn generate(
        &self,
        request: &Request,
        mut on_text: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Reply, Error> {
        request.validate()?;
        self.engine()?.generate(request, &mut on_text)
    }

    /// A failure is not remembered: the next call tries again.
    fn engine(&self) -> Result<Arc<Engine>, Error> {
        let mut slot = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(engine) = &*slot {
            return Ok(engine.clone());
        }
        self.fetch()?;
        Ok(slot.insert(Arc::new(Engine::load(&self.folder)?)).clone())
    }
}

impl fmt::Debug for LocalModel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("LocalModel")
            .field("name", &self.name)
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}
