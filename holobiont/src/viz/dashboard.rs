//! The report of a colony that is serving, as routes for a server to mount.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use holobiont_core::trace::{Event, Kind};
use holobiont_core::{Id, Outcome};
use tokio::time::{Instant, sleep_until};

use super::collector::{Collector, KINDS, Place};
use super::files::Moment;
use super::page;
use super::task::Task;
use crate::{Colony, Events};

/// The latest tasks, whose feedback is counted.
const KEPT: usize = 10_000;
/// The latest of those, which the page lists.
const LISTED: usize = 200;
/// Feedback that came before its task had been recorded, or long after.
const EARLY: usize = 64;
const PAUSE: Duration = Duration::from_secs(1);
/// Tasks wait while the trails are read, so the pause is this many times as long as that took, within bounds.
const PAUSE_FACTOR: u32 = 200;

/// Keeps the report of a running colony up to date, in bounded memory and with no prompt or reply.
#[derive(Clone)]
pub struct Dashboard {
    colony: Colony,
    books: Arc<Mutex<Books>>,
}

#[derive(Default)]
struct Books {
    collector: Collector,
    latest: VecDeque<(Place, Task)>,
    numbers: HashMap<Id, u64>,
    early: VecDeque<(Id, f64)>,
    /// Whether the trails may have changed since they were last read.
    is_stale: bool,
}

impl Books {
    fn find(&mut self, id: Id) -> Option<&mut (Place, Task)> {
        let place = self.numbers.get(&id)? - self.latest.front()?.0.number;
        self.latest.get_mut(place as usize)
    }

    fn record(&mut self, task: Task) {
        let id = task.id;
        if self.numbers.contains_key(&id) {
            return;
        }
        if self.latest.len() == KEPT {
            self.latest.pop_front().and_then(|(_, oldest)| self.numbers.remove(&oldest.id));
        }
        let place = self.collector.count(&task);
        self.numbers.insert(id, place.number);
        self.latest.push_back((place, task));
        self.is_stale = true;
        if let Some(&(_, quality)) = self.early.iter().find(|(rated, _)| *rated == id) {
            self.rate(id, quality);
        }
    }

    fn rate(&mut self, id: Id, quality: f64) {
        self.is_stale = true;
        let Some((place, task)) = self.find(id) else {
            self.early.truncate(EARLY - 1);
            return self.early.push_front((id, quality));
        };
        let (place, old) = (*place, task.quality.replace(quality));
        self.collector.score(place, old, quality);
    }

    fn hear(&mut self, Event { kind, task, payload, .. }: Event) {
        match (kind, task, payload["quality"].as_f64()) {
            (Kind::Feedback, Some(id), Some(quality)) => self.rate(id, quality),
            _ => self.collector.hear(kind, payload),
        }
    }
}

fn lock(books: &Mutex<Books>) -> MutexGuard<'_, Books> {
    books.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Dashboard {
    /// Starts to follow a colony, until that shuts down or the dashboard is dropped. It needs a tokio runtime.
    pub fn watch(colony: &Colony) -> Self {
        let books = Arc::new(Mutex::new(Books { is_stale: true, ..Books::default() }));
        let events = colony.events_of(&[KINDS, &[Kind::Feedback]].concat());
        tokio::spawn(follow(colony.clone(), events, Arc::downgrade(&books)));
        Self { colony: colony.clone(), books }
    }

    /// Counts a task that has ended.
    pub fn record(&self, outcome: &Outcome) {
        let task = Task::of(outcome);
        lock(&self.books).record(task);
    }

    /// `GET /dashboard`: the page. It holds no data, so it needs no key. Its chat and its explanations use `/v1`.
    pub fn page<S: Clone + Send + Sync + 'static>() -> Router<S> {
        static POLICY: LazyLock<String> = LazyLock::new(|| page::policy(page::DASHBOARD_SCRIPT, "'self'"));
        static PAGE: LazyLock<String> =
            LazyLock::new(|| format!("{}<script>{}</script>\n", page::head(&POLICY), page::DASHBOARD_SCRIPT));
        let show = || async {
            // In a frame of another site, a visitor could be led to click and spend.
            let policy = format!("{}; frame-ancestors 'none'", *POLICY);
            ([(header::CONTENT_SECURITY_POLICY, policy)], Html(PAGE.as_str()))
        };
        Router::new().route("/dashboard", get(show))
    }

    /// `GET /dashboard/report`. It tells of every caller's tasks, so guard it.
    pub fn data<S>(&self) -> Router<S> {
        Router::new().route("/dashboard/report", get(report)).with_state(self.clone())
    }
}

async fn follow(colony: Colony, mut events: Events, books: Weak<Mutex<Books>>) -> Option<()> {
    let mut next_look = Instant::now();
    loop {
        tokio::select! {
            biased;
            () = sleep_until(next_look) => {
                let books = books.upgrade()?;
                next_look = Instant::now() + PAUSE;
                if std::mem::take(&mut lock(&books).is_stale) {
                    let look = colony.inspect(|core| {
                        let started = Instant::now();
                        (Moment::of(core, 0), started.elapsed())
                    });
                    let (moment, took) = look.await.ok()?;
                    lock(&books).collector.see(moment);
                    next_look = Instant::now() + (took * PAUSE_FACTOR).clamp(PAUSE, 10 * PAUSE);
                }
            }
            event = events.next() => lock(&*books.upgrade()?).hear(event?),
        }
    }
}

async fn report(State(dashboard): State<Dashboard>) -> Response {
    let Ok(status) = dashboard.colony.inspect(|core| core.status()).await else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let books = lock(&dashboard.books);
    let rows: Vec<_> = books
        .latest
        .iter()
        .rev()
        .take(LISTED)
        .rev()
        .map(|(_, task)| task.row(task.id.to_string().into(), ""))
        .collect();
    Json((books.collector.report(), rows, status)).into_response()
}
