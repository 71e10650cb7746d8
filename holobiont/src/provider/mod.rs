//! How a model is called: over HTTP, inside the process, or by the user's own function.

mod endpoint;
mod http;
#[cfg(feature = "local")]
mod in_process;
mod key;
mod preset;
mod quirks;
pub mod wire;

use std::fmt;
use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt};
use holobiont_core::{Failure, Model, Reply, Request, Result};

pub use endpoint::{Auth, Endpoint, Protocol};
#[cfg(feature = "local")]
pub use holobiont_local as local;
pub use key::Key;
pub use preset::{PRESETS, Preset};

type Call = dyn Fn(Arc<Request>, Chunks) -> BoxFuture<'static, Result<Reply, Failure>> + Send + Sync;

/// Makes the calls to one model. Clones share their connections.
///
/// A provider makes one attempt and reports how it went: retries, time-outs and failover are the
/// colony's. Dropping a call's future stops the call.
#[derive(Clone)]
pub struct Provider {
    call: Arc<Call>,
    /// Set for an HTTP endpoint, which passes on a request's extras.
    protocol: Option<Protocol>,
    takes_tools: bool,
}

impl Provider {
    /// A model behind an HTTP endpoint. The settings are checked now; nothing is sent yet.
    pub fn http(endpoint: Endpoint) -> Result<Self> {
        let (protocol, client) = (endpoint.protocol, Arc::new(http::Client::new(endpoint)?));
        let provider = Self::streaming(move |request, chunks| {
            let client = client.clone();
            async move { client.call(&request, &chunks).await }
        });
        Ok(Self { protocol: Some(protocol), ..provider })
    }

    /// `model` at one of the [`PRESETS`], with the key from that provider's usual variable.
    pub fn preset(name: &str, model: impl Into<String>) -> Result<Self> {
        let preset = Preset::named(name)?;
        let key = preset.key_variable.map(Key::from_env).transpose()?;
        Self::http(Endpoint { key, ..preset.endpoint(model) })
    }

    /// The user's own function. A reader of a stream gets its reply in one piece.
    pub fn from_fn<F>(call: impl Fn(Arc<Request>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        Self::streaming(move |request, _| call(request))
    }

    /// The user's own function, which passes on its text as it comes.
    pub fn streaming<F>(call: impl Fn(Arc<Request>, Chunks) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        let call: Arc<Call> = Arc::new(move |request, chunks| call(request, chunks).boxed());
        Self { call, protocol: None, takes_tools: true }
    }

    /// This provider behind a function of yours, which is given it with each call: to log or cache, say.
    #[must_use]
    pub fn behind<F>(self, call: impl Fn(Self, Arc<Request>, Chunks) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply, Failure>> + Send + 'static,
    {
        let (protocol, takes_tools) = (self.protocol, self.takes_tools);
        Self {
            protocol,
            takes_tools,
            ..Self::streaming(move |request, chunks| call(self.clone(), request, chunks))
        }
    }

    /// Tells `model` what can be sent to it this way.
    pub(crate) fn describe(&self, model: &mut Model) {
        model.protocol = self.protocol.map(|protocol| protocol.name().into()).or(model.protocol.take());
        model.tools &= self.takes_tools;
    }

    /// Makes one call, outside any colony.
    pub async fn call(&self, request: impl Into<Arc<Request>>) -> Result<Reply, Failure> {
        self.stream(request, Chunks::default()).await
    }

    /// Makes one call and, if the request asks for a stream, sends its text to `chunks`.
    pub async fn stream(&self, request: impl Into<Arc<Request>>, chunks: Chunks) -> Result<Reply, Failure> {
        (self.call)(request.into(), chunks).await
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider").finish_non_exhaustive()
    }
}

type Reader = dyn Fn(&str) + Send + Sync;

/// Takes a reply's text as it comes. The default one has no reader.
#[derive(Clone, Default)]
pub struct Chunks {
    reader: Option<Arc<Reader>>,
    asides: Option<Asides>,
}

/// Takes what a stream holds beside its text and tool calls, such as thinking, in the model's protocol.
/// With each piece comes the number of bytes of text before it.
pub(crate) type Asides = Arc<dyn Fn(Protocol, usize, serde_json::Value) + Send + Sync>;

impl Chunks {
    /// Gives each piece to `reader`.
    pub fn new(reader: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { reader: Some(Arc::new(reader)), asides: None }
    }

    pub(crate) fn with_asides(self, asides: Option<Asides>) -> Self {
        Self { asides, ..self }
    }

    /// Passes on the next piece.
    pub fn send(&self, text: &str) {
        if let Some(reader) = self.reader.as_ref().filter(|_| !text.is_empty()) {
            reader(text);
        }
    }
}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").finish_non_exhaustive()
    }
}
