//! `holobiont serve`.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::stream;
use holobiont::serve::{self, Keys, Server, Shelf};
use holobiont::{Code, Error, FailureKind, Task, Text};
use tokio::runtime::Builder;

use super::check::Check;
use super::interrupt::Interrupts;
use super::options::{Options, seconds};
use super::watch::Watch;
use super::{forget, run_on, terminal};

const EXAMPLES: &str = "\
Examples:
  holobiont serve --config holobiont.toml --state colony.db
  HOLOBIONT_API_KEY=$(openssl rand -hex 24) holobiont serve --host 0.0.0.0

Then give an OpenAI client the base URL http://127.0.0.1:8765/v1, or an Anthropic client
http://127.0.0.1:8765, and ask for the model `holobiont`. Editing needs the key in HOLOBIONT_ADMIN_KEY.";

/// Files that are open beside the connections.
const SPARE_FILES: u64 = 384;

/// Serves the colony over HTTP, to OpenAI's and Anthropic's clients
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The address to listen at. Any but loopback needs a key
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// The port; 0 takes any free one
    #[arg(long, short, value_name = "N", default_value = "8765")]
    port: u16,
    /// A TOML or JSON file of clients' keys, each with a role and a budget
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    /// Lets web pages of these origins call the server
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',')]
    allow_origin: Vec<String>,
    /// More model names that select the colony, such as the one that your code sends; * is any unknown name
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    alias: Vec<String>,
    /// Keeps why each request went where it did, without its text [default: beside the state file, or in the fleet's store]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    /// Puts prompts and answers into OpenTelemetry spans
    #[arg(long)]
    trace_text: bool,
    /// The most connections at once
    #[arg(long, value_name = "N", default_value = "10000", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_connections: u32,
    /// The largest request, in MiB
    #[arg(long, value_name = "MIB", default_value = "16", value_parser = clap::value_parser!(u8).range(1..=32))]
    max_body: u8,
    /// How long a client may take over its headers, stall, or stay idle
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    client_timeout: Duration,
    /// How long running requests get to end at shutdown
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    grace: Duration,
    /// Threads for requests. One serves thousands a second, for the least CPU time
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZeroUsize,
    #[command(flatten)]
    options: Options,
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    match text.trim().trim_matches(['[', ']']) {
        name if name.eq_ignore_ascii_case("localhost") => Ok(Ipv4Addr::LOCALHOST.into()),
        number => number.parse().map_err(|_| "expected an IP address, such as 127.0.0.1 or 0.0.0.0"),
    }
}

pub fn run(args: Args) -> Result<()> {
    match args.threads.get() {
        1 => run_on(&mut Builder::new_current_thread(), serve(args)),
        threads => run_on(Builder::new_multi_thread().worker_threads(threads), serve(args)),
    }
}

async fn serve(args: Args) -> Result<()> {
    let mut keys = Keys::from_env()?;
    if let Some(path) = &args.keys {
        keys.read(path)?;
    }
    keys.permit(args.host)?;
    let mut setup = args.options.prepare()?;
    let config = &mut setup.settings.colony;
    keys.open_accounts(config);
    for budget in config.accounts.values().chain([&config.budget]) {
        args.options.require_state_for(budget)?;
    }
    setup.withhold(keys.variables());
    let check = setup.check.take();
    let address = SocketAddr::new(args.host, args.port);
    let listener =
        serve::bind(address).with_context(|| format!("cannot listen at {address} (--host, --port)"))?;
    setup.fetch().await?;
    let state = args.options.state.as_deref();
    let colony = setup.start(state).await?;
    let decisions = match (args.decisions, state) {
        (Some(file), _) => Some(Shelf::File(file)),
        (None, Some(state)) => Some(Shelf::beside(state)?),
        (None, None) => None,
    };
    let options = serve::Options {
        keys,
        origins: args.allow_origin,
        aliases: args.alias,
        max_connections: make_room_for(args.max_connections),
        max_body: usize::from(args.max_body) << 20,
        client_timeout: args.client_timeout,
        grace: args.grace,
        decisions,
        text_in_spans: args.trace_text,
    };
    let species = args.options.species.as_deref().map(|name| Text::from(name.trim()));
    let server = Server::new(colony, options).await?.prepare(move |task| {
        let species = task.species.clone().or_else(|| species.clone());
        Check::job(check.as_ref(), Text::default(), Task { species, ..task })
    });
    let card_files = setup.settings.library.card_files.clone();
    let server = server.forgetting(move |colony, user| {
        let card_files = card_files.clone();
        async move {
            let forgotten = forget::everywhere(&colony, &card_files, &user).await;
            forgotten.map_err(|error| Error::new(Code::Storage, format!("{error:#}")))
        }
    });
    let stops = stream::unfold(Interrupts::listen()?, async |mut interrupts| {
        interrupts.next().await;
        terminal::note("Stopping. A second signal cancels the requests that are still running.");
        Some(((), interrupts))
    });
    let url = format!("http://{}", listener.local_addr()?);
    let kept =
        state.map_or_else(|| "in memory, and lost at exit; --state keeps it".into(), super::state::name);
    terminal::line(format!("Listening on {url}\nDashboard: {url}/dashboard\nState: {kept}"))?;
    tokio::spawn(warn_of_silence(setup.watch.clone()));
    Ok(server.run(listener, stops).await?)
}

/// Failover would hide a model that is set up wrongly.
async fn warn_of_silence(watch: Watch) {
    let mut told = BTreeSet::new();
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        for silence in watch.silences() {
            // These are about one request, and may quote it.
            let is_about_request = matches!(silence.latest.kind, FailureKind::Rejected | FailureKind::Other);
            if !is_about_request && told.insert(silence.model.clone()) {
                terminal::note(format_args!("warning: {silence}"));
            }
        }
    }
}

/// Raises the limit on open files, and tells how many connections fit: each may need another to a model.
#[cfg(unix)]
fn make_room_for(connections: u32) -> u32 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let (limit, wanted) = (getrlimit(Resource::Nofile), 4 * u64::from(connections) + SPARE_FILES);
    if limit.current.is_some_and(|current| current < wanted) {
        let current = Some(limit.maximum.map_or(wanted, |most| most.min(wanted)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(wanted);
    let fit = (files.saturating_sub(SPARE_FILES) / 2).max(files / 4).min(connections.into()) as u32;
    if fit < connections - connections / 10 {
        terminal::note(format_args!(
            "note: the limit of {files} open files leaves room for {fit} connections"
        ));
    }
    fit
}

#[cfg(not(unix))]
fn make_room_for(connections: u32) -> u32 {
    connections
}
