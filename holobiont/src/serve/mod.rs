//! A colony behind HTTP: both providers' chat protocols, and an API of its own.
//!
//! A request passes `listen` (the connection), `guard` (who sent it) and then `chat` or `routes`.

mod api;
mod body;
mod chat;
mod decisions;
mod error;
mod guard;
mod keys;
mod knowledge;
mod listen;
mod metrics;
mod openapi;
mod routes;
mod shelf;
mod spans;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream, StreamExt};
use holobiont_core::{Code, Error, Id, Result, Task, Text};
use tokio::net::TcpListener;

use self::body::Bodies;
use self::chat::{Names, Threads};
use self::decisions::Decisions;
use self::guard::Guard;
pub use self::keys::Keys;
use self::listen::Connections;
pub use self::listen::bind;
use self::metrics::Metrics;
pub use self::shelf::Shelf;
use self::spans::Spans;
use crate::viz::Dashboard;
use crate::{Colony, Job};

/// How long cancelled requests get to tell their clients so.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// How a [`Server`] behaves.
#[derive(Clone, Debug)]
pub struct Options {
    /// Who may call. Their accounts must be in the colony's config: see [`Keys::open_accounts`].
    pub keys: Keys,
    /// The origins, beside the server's own, whose web pages may call it.
    pub origins: Vec<String>,
    /// More model names that select the colony. `*` is every name that selects nothing else.
    pub aliases: Vec<String>,
    /// One more is turned away.
    pub max_connections: u32,
    /// The largest request, in bytes.
    pub max_body: usize,
    /// How long a client may take over its headers, stall in its body, leave an answer unread, or stay idle.
    pub client_timeout: Duration,
    /// How long running requests get to end at shutdown.
    pub grace: Duration,
    /// What keeps why each request went where it did, without its text. The latest are in memory too.
    pub decisions: Option<Shelf>,
    /// Whether spans hold prompts and answers. Spans are sent if `OTEL_EXPORTER_OTLP_ENDPOINT` is set.
    pub text_in_spans: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            keys: Keys::default(),
            origins: Vec::new(),
            aliases: Vec::new(),
            max_connections: 10_000,
            max_body: holobiont_core::limits::TASK_BYTES,
            client_timeout: Duration::from_secs(30),
            grace: Duration::from_secs(30),
            decisions: None,
            text_in_spans: false,
        }
    }
}

type Prepare = Box<dyn Fn(Task) -> Job + Send + Sync>;
type Forget = Box<dyn Fn(Colony, Text) -> BoxFuture<'static, Result<usize>> + Send + Sync>;

/// What all requests share.
struct App {
    colony: Colony,
    guard: Guard,
    bodies: Bodies,
    names: Names,
    threads: Threads,
    prepare: Prepare,
    forget: Forget,
    metrics: Metrics,
    dashboard: Dashboard,
    decisions: Decisions,
    spans: Option<Spans>,
}

/// Serves one colony.
pub struct Server {
    app: App,
    options: Options,
}

impl Server {
    /// Checks the options. Nothing is served yet.
    pub async fn new(colony: Colony, options: Options) -> Result<Self> {
        let config = colony.inspect(|core| core.config().clone()).await?;
        let app = App {
            guard: Guard::new(options.keys.clone(), &options.origins)?,
            bodies: Bodies::new(options.max_body, options.client_timeout),
            names: Names::new(&config, &options.aliases),
            threads: Threads::default(),
            prepare: Box::new(Job::new),
            forget: Box::new(|colony, user| colony.forget_user(&user).boxed()),
            metrics: Metrics::default(),
            dashboard: Dashboard::watch(&colony),
            decisions: Decisions::open(options.decisions.clone())?,
            spans: Spans::from_env(&config, options.text_in_spans)?,
            colony,
        };
        Ok(Self { app, options })
    }

    /// Has `prepare` turn each request's task into its job: to add a check, say.
    #[must_use]
    pub fn prepare(mut self, prepare: impl Fn(Task) -> Job + Send + Sync + 'static) -> Self {
        self.app.prepare = Box::new(prepare);
        self
    }

    /// Has `forget` erase a user in place of [`Colony::forget_user`]: to reach files of your own too, say.
    #[must_use]
    pub fn forgetting<F>(mut self, forget: impl Fn(Colony, Text) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<usize>> + Send + 'static,
    {
        self.app.forget = Box::new(move |colony, user| forget(colony, user).boxed());
        self
    }

    /// Serves until `stops` gives an item, lets running requests end, and shuts the colony down.
    /// A second item cancels them.
    pub async fn run(self, listener: TcpListener, stops: impl Stream<Item = ()>) -> Result<()> {
        let Self { app, options } = self;
        options.keys.permit(listener.local_addr().map_err(invalid)?.ip())?;
        let app = Arc::new(app);
        let mut stops = std::pin::pin!(stops.chain(futures_util::stream::pending()));
        let connections = Connections::new(&options);
        tokio::select! {
            () = connections.accept(listener, routes::Front::new(app.clone())) => {}
            _ = stops.next() => {}
        }
        let mut finished = std::pin::pin!(async {
            connections.close().await;
            app.colony.shutdown().await
        });
        let saved = tokio::select! {
            saved = &mut finished => saved,
            _ = tokio::time::timeout(options.grace, stops.next()) => {
                let saved = app.colony.shutdown();
                app.colony.cancel_all();
                let _ = tokio::time::timeout(LAST_WORDS, connections.close()).await;
                saved.await
            }
        };
        let app = app.clone();
        let flush = move || {
            app.decisions.close();
            app.spans.iter().for_each(Spans::close);
        };
        let _ = tokio::task::spawn_blocking(flush).await;
        saved
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("options", &self.options).finish_non_exhaustive()
    }
}

/// Reads a task's id, as it is or as a response of either protocol has it.
pub fn parse_id(written: &str) -> Result<Id> {
    let written = written.trim();
    chat::ID_PREFIXES.iter().find_map(|prefix| written.strip_prefix(prefix)).unwrap_or(written).parse()
}

fn invalid(message: impl ToString) -> Error {
    Error::new(Code::InvalidConfig, message.to_string())
}
