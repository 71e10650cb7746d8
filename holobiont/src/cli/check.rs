//! `--check`: the user's shell command as the scorer of answers.
//!
//! The answer and the task reach it as data, on standard input and in the environment; the command line
//! is only ever what the user typed.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitStatus;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use holobiont::settings::Settings;
use holobiont::{Job, Task, Text};
use serde_json::json;
use tokio::sync::Semaphore;

use super::shell;

/// Linux refuses to start a program with a variable of more than 128 KiB.
const VARIABLE_BYTES: usize = 100_000;

#[derive(Clone)]
pub struct Check(Arc<Shared>);

struct Shared {
    command: String,
    timeout: Duration,
    /// The variables that hold a provider's key.
    withheld: Vec<OsString>,
    /// One check for each core, so that none runs out of time only because the others are running.
    turns: Semaphore,
    /// The first complaint of a check that failed.
    complaint: OnceLock<String>,
    has_scored: OnceLock<()>,
    has_passed: OnceLock<()>,
}

impl Check {
    pub fn new(command: &str, timeout: Duration, settings: &Settings) -> Result<Self> {
        ensure!(!command.trim().is_empty(), "--check: the command is empty");
        #[cfg(unix)]
        shell::ensure_runnable(command).context("--check")?;
        Ok(Self(Arc::new(Shared {
            command: command.to_owned(),
            timeout,
            withheld: shell::withheld(settings),
            turns: Semaphore::new(thread::available_parallelism().map_or(1, usize::from).max(2)),
            complaint: OnceLock::new(),
            has_scored: OnceLock::new(),
            has_passed: OnceLock::new(),
        })))
    }

    /// The same check, kept from seeing these variables too. It must not have been cloned yet.
    pub fn withholding(mut self, variables: &[OsString]) -> Self {
        Arc::get_mut(&mut self.0).expect("it has no clones").withheld.extend_from_slice(variables);
        self
    }

    /// The task called `id`, scored by `check` if there is one.
    pub fn job(check: Option<&Self>, id: Text, task: Task) -> Job {
        let Some(Self(shared)) = check.cloned() else { return task.into() };
        Job::new(task).check(move |task, answer| {
            let (shared, id) = (shared.clone(), id.clone());
            async move { shared.score(&id, &task, &answer).await.map_err(|error| format!("{error:#}").into()) }
        })
    }

    pub fn has_scored(&self) -> bool {
        self.0.has_scored.get().is_some()
    }

    /// What it wrote to standard error, if it has failed every answer: it may be the check that is wrong.
    pub fn suspicion(&self) -> Option<String> {
        let complaint = self.0.complaint.get().filter(|_| self.0.has_passed.get().is_none())?;
        Some(format!("no answer passed --check, which said: {complaint}"))
    }
}

impl Shared {
    async fn score(&self, id: &str, task: &Task, answer: &str) -> Result<f64> {
        let _turn = self.turns.acquire().await?;
        let mut file = tempfile::Builder::new().prefix("holobiont-task-").suffix(".json").tempfile()?;
        let (task_type, expected) =
            (task.task_type.as_deref().unwrap_or("general"), task.expected.as_deref());
        ensure!(
            expected.is_some() || !self.command.contains("HOLOBIONT_EXPECTED"),
            "the command reads $HOLOBIONT_EXPECTED, but this task has no `expected`"
        );
        let facts = json!({"id": id, "type": task_type, "text": task.text, "expected": expected, "messages": task.messages});
        file.write_all(facts.to_string().as_bytes())?;

        let mut command = shell::command(&self.command, &self.withheld);
        let variables =
            [("ID", id), ("TYPE", task_type), ("TEXT", &task.text), ("EXPECTED", expected.unwrap_or(""))];
        for (name, value) in variables.map(|(name, value)| (format!("HOLOBIONT_{name}"), value)) {
            if value.len() <= VARIABLE_BYTES && !value.contains('\0') {
                command.env(name, value);
            } else if self.command.contains(&name) {
                bail!(
                    "${name} is too long for a variable, or holds NUL; read the file $HOLOBIONT_TASK instead"
                );
            } else {
                command.env_remove(name);
            }
        }
        command.env("HOLOBIONT_TASK", file.path());

        let Ok(ended) =
            tokio::time::timeout(self.timeout, shell::execute(command, answer, shell::last_line)).await
        else {
            bail!("the command did not end within {:?} (--check-timeout)", self.timeout);
        };
        let (status, said, complaint) = ended.context("the command could not be started")?;
        let score = verdict(status, &said, &complaint, answer)?;
        let _ = self.has_scored.set(());
        if score > 0.0 {
            let _ = self.has_passed.set(());
        } else if !complaint.is_empty() {
            let _ = self.complaint.set(complaint);
        }
        Ok(score)
    }
}

/// The score that an exit status and the last lines of output and of errors amount to.
fn verdict(status: ExitStatus, said: &str, complaint: &str, answer: &str) -> Result<f64> {
    // A line of the answer, as `grep` prints it, is no verdict.
    let is_echo = answer.lines().any(|line| line.trim() == said);
    match (status.code(), said.replace(',', ".").parse::<f64>()) {
        (Some(0), Ok(score)) if (0.0..=1.0).contains(&score) => Ok(score),
        (Some(0), _) if !is_echo && said.eq_ignore_ascii_case("false") => Ok(0.0),
        (Some(0), Ok(_)) if !is_echo => {
            bail!("the command printed {said:.40}, but a score lies from 0 to 1")
        }
        (Some(0), _) => Ok(1.0),
        // The shell's codes for a missing program, and everybody's for wrong usage or a missing script.
        (Some(126 | 127), _) => bail!("the command could not run: {complaint}"),
        (Some(2), _) if !complaint.is_empty() => {
            bail!("the command could not run (exit status 2): {complaint}")
        }
        (Some(_), _) => Ok(0.0),
        (None, _) => bail!("the command was ended by {status}"),
    }
}
