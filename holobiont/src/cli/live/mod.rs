//! The progress of a long command: a live view on a terminal, plain lines anywhere else, or JSON for scripts.

mod board;
mod draw;
mod screen;
#[cfg(unix)]
mod signals;
mod watcher;

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use holobiont::{Colony, Outcome};
use serde::Serialize;
use tokio::task::AbortHandle;

use self::board::Board;
use self::screen::Painter;
pub use self::screen::aside;
use super::terminal::{self, label};

/// Up to this many tasks get a plain line each; a longer run gets one a second.
const LINES: usize = 200;

/// A task, or any other unit of work, that has ended.
#[derive(Clone, Copy, Serialize)]
pub struct Ended<'a> {
    pub id: &'a str,
    #[serde(rename = "type")]
    pub task_type: &'a str,
    pub swarm: &'a str,
    pub quality: Option<f64>,
    pub cost: f64,
    pub failed: bool,
}

impl<'a> Ended<'a> {
    pub fn of(id: &'a str, outcome: &'a Outcome) -> Self {
        let Outcome { task_type, swarm, quality, cost, stopped, answer, .. } = outcome;
        // A flawed answer that was scored is only a poor one.
        let is_scored = answer.is_some() && quality.is_some();
        let failed = stopped.as_ref().is_some_and(|error| !(error.code.is_final() && is_scored));
        Self { id, task_type, swarm, quality: *quality, cost: *cost, failed }
    }

    fn result(&self) -> String {
        match self.quality {
            _ if self.failed => "failed".to_owned(),
            Some(quality) => format!("{}, quality {quality:.2}", label(self.swarm)),
            None => label(self.swarm),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "task")]
struct Line<'a> {
    done: usize,
    total: usize,
    #[serde(flatten)]
    task: Ended<'a>,
}

enum Style {
    View { _painter: Painter },
    Plain { last_line: Instant },
    Json,
}

/// Dropping it gives the terminal back.
pub struct Live {
    board: Shared,
    style: Style,
    watcher: Option<AbortHandle>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Board>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Board> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Live {
    /// With `json`, progress goes to standard output, one object a line.
    pub fn start(title: &str, done: usize, total: usize, json: bool) -> Self {
        let board = Shared(Arc::new(Mutex::new(Board::new(title, done, total))));
        // A pager at the end of a pipe has the terminal for itself.
        let can_draw = io::stdout().is_terminal()
            && io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let style = match (!json && can_draw).then(|| Painter::start(board.clone())) {
            Some(Ok(_painter)) => Style::View { _painter },
            _ if json => Style::Json,
            _ => Style::Plain { last_line: Instant::now() },
        };
        Self { board, style, watcher: None }
    }

    /// Shows this colony's trails, swarms, spend, queen and firewalls from now on. It needs a tokio runtime.
    pub fn watch(&mut self, colony: &Colony) {
        if matches!(self.style, Style::View { .. }) {
            let watcher = watcher::spawn(colony.clone(), self.board.clone());
            self.watcher.replace(watcher).inspect(AbortHandle::abort);
        }
    }

    pub fn ended(&mut self, task: Ended<'_>) {
        let (done, total) = self.board.lock().ended(task);
        match &mut self.style {
            Style::View { .. } => {}
            Style::Plain { last_line } => {
                if total <= LINES || done == total || last_line.elapsed() >= Duration::from_secs(1) {
                    let (id, task_type) = (label(task.id), label(task.task_type));
                    terminal::note(format_args!("[{done}/{total}] {id} ({task_type}): {}", task.result()));
                    *last_line = Instant::now();
                }
            }
            // The work goes on if its reader has gone; the command's last line reports that.
            Style::Json => drop(terminal::json(&Line { done, total, task })),
        }
    }

    /// How many have ended, with those that it started at.
    pub fn count(&self) -> usize {
        self.board.lock().done
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.watcher.take().inspect(AbortHandle::abort);
    }
}
