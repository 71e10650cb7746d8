//! The store, on real files and between real processes.

mod files;
mod fleet;
mod full_disk;
mod refusals;
mod sharing;
mod valkey;

use std::path::Path;

use holobiont_core::{Budget, Colony, Config, Id, Input, Model, Outcome, Output, Reply, Result, Task};
use holobiont_store::Store;

const NOW: u64 = 1_800_000_000_000;

fn config() -> Config {
    Config::new([Model::new("only")])
}

fn with_calls(calls: u64) -> Config {
    Config { budget: Budget { calls: Some(calls), ..Budget::default() }, ..config() }
}

/// A host whose model answers "42" at once.
struct Host {
    store: Store,
    colony: Colony,
    calls: usize,
}

impl Host {
    fn open(path: &Path, config: Config, instance: u64) -> Result<Self> {
        let mut colony = Colony::new(config, instance)?;
        Ok(Self { store: Store::open(path, &mut colony)?, colony, calls: 0 })
    }

    fn step<T>(&mut self, act: impl FnOnce(&mut Colony) -> T) -> T {
        let (value, saved) = self.store.step(&mut self.colony, act);
        saved.unwrap();
        value
    }

    fn submit(&mut self, task: Task) -> (Id, Result<Vec<Output>>) {
        self.store.step(&mut self.colony, |colony| colony.submit(NOW, task).unwrap())
    }

    fn run(&mut self, task: Task) -> Result<Outcome> {
        let outputs = self.submit(task).1?;
        self.finish(outputs)
    }

    fn finish(&mut self, mut outputs: Vec<Output>) -> Result<Outcome> {
        let mut now = NOW;
        loop {
            let mut inputs = Vec::new();
            for output in outputs {
                match output {
                    Output::Call { id, .. } => {
                        inputs.push(Input::Reply(id, Reply::from("42").with_usage(10, 5)))
                    }
                    Output::Done(outcome) => return Ok(*outcome),
                    _ => {}
                }
            }
            self.calls += inputs.len();
            if inputs.is_empty() {
                std::thread::yield_now();
                now = self.colony.deadline().expect("the task has not ended");
                inputs.push(Input::Tick);
            }
            let feed = |colony: &mut Colony| inputs.into_iter().for_each(|input| colony.handle(now, input));
            outputs = self.store.step(&mut self.colony, feed).1?;
        }
    }

    fn spent_calls(&mut self) -> u64 {
        self.step(|colony| colony.status().spent.calls)
    }
}

fn task() -> Task {
    Task::new("What is 6 times 7?").expecting("42").by("solo")
}

fn keyed(key: &str, text: impl Into<holobiont_core::Text>) -> Task {
    Task { key: Some(key.into()), text: text.into(), ..task() }
}

/// Every file of the folder but SQLite's shared memory, which holds no state.
fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.map(|path| (path.display().to_string(), path)).collect();
    files.retain(|(name, _)| !name.ends_with("-shm"));
    files.sort();
    files.into_iter().map(|(name, path)| (name, std::fs::read(path).unwrap())).collect()
}

/// This test binary again, running only `test`, with `STORE` naming the state file.
fn child(test: &str, path: &Path) -> std::process::Command {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args([test, "--exact", "--nocapture"]).env("STORE", path).stdout(std::process::Stdio::piped());
    command
}
