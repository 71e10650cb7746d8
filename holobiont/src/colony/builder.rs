use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use holobiont_core::knowledge::FunctionCall;
use holobiont_core::{Code, Colony as Core, Config, Error, Model, Result, Task, Text};
use holobiont_store::{Address, Fleet, Milestone, Replica, Store, new_instance, read_file};

use super::driver::{Driver, State};
use super::host::Host;
use super::job::{BoxError, Check, Functions};
use super::{Colony, Providers, blocking};
use crate::Provider;

/// Joins a colony's settings to the providers that call its models.
#[must_use]
pub struct Builder {
    config: Config,
    providers: Providers,
    check: Option<Check>,
    functions: Functions,
    state: Option<PathBuf>,
}

impl Builder {
    pub(super) fn new(config: Config) -> Self {
        Self {
            config,
            providers: Providers::new(),
            check: None,
            functions: Functions::default(),
            state: None,
        }
    }

    /// Adds a model to the settings, with its provider.
    pub fn model(mut self, model: Model, provider: Provider) -> Self {
        let name = model.name.clone();
        self.config.models.push(model);
        self.provider(name, provider)
    }

    /// Gives the provider of a model that the settings list already.
    pub fn provider(mut self, model: impl Into<Text>, provider: Provider) -> Self {
        let name = model.into();
        let listed = self.config.models.iter_mut().filter(|model| model.name == name);
        listed.for_each(|model| provider.describe(model));
        self.providers.insert(name, provider);
        self
    }

    /// Scores the answers, from 0 to 1, of every task that brings no check of its own.
    pub fn check<F>(self, check: impl Fn(Arc<Task>, Text) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<f64, BoxError>> + Send + 'static,
    {
        Self { check: Some(Check::new(check)), ..self }
    }

    /// Gives a host function that cards and workflows may name.
    pub fn function<F>(
        mut self,
        name: impl Into<Text>,
        function: impl Fn(FunctionCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<String, BoxError>> + Send + 'static,
    {
        Arc::make_mut(&mut self.functions).insert(name.into(), Arc::new(move |call| function(call).boxed()));
        self
    }

    /// Keeps the state in a SQLite file, written as the colony works. Processes that name one file
    /// share what they learn, and one budget.
    ///
    /// With a `redis://` or `rediss://` URL in place of the path, the colony is a replica of that fleet.
    pub fn state(self, path: impl Into<PathBuf>) -> Self {
        Self { state: Some(path.into()), ..self }
    }

    /// Checks the settings and starts the colony, on the current tokio runtime.
    pub async fn build(self) -> Result<Colony> {
        let core = Core::new(self.config.clone(), new_instance())?;
        self.start(core).await
    }

    /// Starts the colony from a file that [`Colony::save`] wrote.
    pub async fn load(self, path: impl Into<PathBuf>) -> Result<Colony> {
        if self.state.is_some() {
            return Err(Error::new(Code::InvalidConfig, "a colony has a state file or is loaded, not both"));
        }
        let (path, config) = (path.into(), self.config.clone());
        let load = move || {
            Core::load(config, new_instance(), &read_file(&path)?).map_err(|error| match error.code {
                Code::DamagedState | Code::NewerState => error.at(path.display()),
                _ => error,
            })
        };
        self.start(blocking(load).await??).await
    }

    async fn start(self, mut core: Core) -> Result<Colony> {
        self.match_providers()?;
        let has_state = self.state.is_some();
        let open = move || match &self.state {
            None => Ok((Replica::new(core), State::Memory)),
            Some(state) => match Address::of(state)? {
                None => {
                    Store::open(state, &mut core).map(|store| (Replica::new(core), State::File(store.into())))
                }
                Some(address) => {
                    let core = Replica::new(core);
                    let fleet = Fleet::join(&address, &core)?;
                    fleet.receipt(Milestone::Ready).wait().map(|()| (core, State::Fleet(fleet)))
                }
            },
        };
        let (core, state) = if has_state { blocking(open).await? } else { open() }?;
        let inbox = Driver::spawn(core, state, Host::new(self.providers, self.functions.clone()));
        Ok(Colony { inbox, check: self.check, functions: self.functions })
    }

    fn match_providers(&self) -> Result<()> {
        let models = &self.config.models;
        let stray = self.providers.keys().filter(|name| models.iter().all(|model| model.name != **name));
        if let Some(name) = stray.min() {
            let message = format!("a provider was given for {name:?}, but no model has that name");
            return Err(Error::new(Code::UnknownName, message));
        }
        match models.iter().find(|model| !self.providers.contains_key(&model.name)) {
            Some(model) => {
                Err(Error::new(Code::InvalidConfig, format!("model {:?} has no provider", model.name)))
            }
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("config", &self.config)
            .field("has_state", &self.state.is_some())
            .finish_non_exhaustive()
    }
}
