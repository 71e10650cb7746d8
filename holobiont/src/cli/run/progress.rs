//! A bar on a terminal, and plain lines anywhere else.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::answers::Record;
use crate::cli::terminal::{self, label};

/// Up to this many tasks get a line each; a longer run gets one a second.
const LINES: usize = 200;

pub struct Progress {
    bar: ProgressBar,
    total: usize,
    last_line: Instant,
}

impl Progress {
    pub fn new(done: usize, total: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len}  {elapsed}  {wide_msg}");
        let bar = ProgressBar::new(total as u64).with_style(style.expect("the template is fixed"));
        let bar = bar.with_position(done as u64).with_finish(ProgressFinish::AndClear);
        Self { bar, total, last_line: Instant::now() }
    }

    pub fn ended(&self) -> usize {
        self.bar.position() as usize
    }

    pub fn tick(&self) {
        self.bar.tick();
    }

    pub fn show(&mut self, record: &Record) {
        let result = match (record.failure(), record.quality) {
            (Some(_), _) => "failed".to_owned(),
            (None, Some(quality)) => format!("{}, quality {quality:.2}", record.swarm),
            (None, None) => record.swarm.to_string(),
        };
        let line = format!("{} ({}): {result}", label(&record.id), label(&record.task_type));
        self.bar.inc(1);
        let is_due = self.total <= LINES
            || self.ended() == self.total
            || self.last_line.elapsed() >= Duration::from_secs(1);
        if !self.bar.is_hidden() {
            self.bar.set_message(terminal::harmless(&line));
        } else if is_due {
            terminal::note(format_args!("[{}/{}] {line}", self.ended(), self.total));
            self.last_line = Instant::now();
        }
    }
}
