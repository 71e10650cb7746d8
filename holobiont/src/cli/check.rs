//! `--check`: the user's shell command as the scorer of answers.
//!
//! The answer and the task reach it as data, on standard input and in the environment; the command line
//! is only ever what the user typed.

use std::ffi::OsString;
use std::io::Write;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{env, io, thread};

use anyhow::{Context, Result, bail, ensure};
use holobiont::settings::Settings;
use holobiont::{Job, Task, Text};
use holobiont_store::Address;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::Semaphore;

/// How much of the end of each output is kept.
const TAIL_BYTES: usize = 4096;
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
        ensure_runnable(command).context("--check")?;
        Ok(Self(Arc::new(Shared {
            command: command.to_owned(),
            timeout,
            withheld: withheld(settings),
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

/// The variables that hold a provider's key, a server's or a fleet's password, which no command of the user's is given.
pub fn withheld(settings: &Settings) -> Vec<OsString> {
    let keys: Vec<_> =
        settings.key_variables().filter_map(env::var_os).filter(|key| key.len() >= 8).collect();
    let copies = env::vars_os().filter(|(_, value)| keys.contains(value)).map(|(name, _)| name);
    let is_fleet =
        |name: &&str| env::var_os(name).is_some_and(|state| !matches!(Address::of(state), Ok(None)));
    let own = ["HOLOBIONT_API_KEY", "HOLOBIONT_ADMIN_KEY"]
        .into_iter()
        .chain(Some("HOLOBIONT_STATE").filter(is_fleet));
    settings.key_variables().map(OsString::from).chain(own.map(OsString::from)).chain(copies).collect()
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

        let mut command = shell(&self.command);
        for name in &self.withheld {
            command.env_remove(name);
        }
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

        let Ok(ended) = tokio::time::timeout(self.timeout, execute(command, answer)).await else {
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

async fn execute(mut command: Command, answer: &str) -> io::Result<(ExitStatus, String, String)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn()?;
    let family = Family(child.id());
    let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async {
        // A command need not read its input.
        let _ = input?.write_all(answer.as_bytes()).await;
        Some(())
    };
    let wait = async {
        let status = child.wait().await;
        // Whatever it left running would keep the pipes open.
        drop(family);
        status
    };
    let (status, _, said, complaint) = tokio::join!(wait, feed, last_line(output), last_line(errors));
    Ok((status?, said, complaint))
}

pub async fn last_line(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let Some(mut pipe) = pipe else { return String::new() };
    let mut tail = Vec::with_capacity(4 * TAIL_BYTES);
    while let Ok(1..) = pipe.read_buf(&mut tail).await {
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
    format!("{:.300}", String::from_utf8_lossy(&tail).trim().lines().last().unwrap_or_default().trim())
}

/// A command's process group, which ends with it.
pub struct Family(pub Option<u32>);

impl Drop for Family {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(unix)]
    command.args(["-c", script]).process_group(0);
    #[cfg(windows)]
    command.arg("/C").raw_arg(script);
    command
}

/// Finds a slip in the command before an answer has been paid for, and without running it.
#[cfg(unix)]
fn ensure_runnable(script: &str) -> Result<()> {
    let sh = |arguments: &[&str]| std::process::Command::new("sh").args(arguments).output();
    let parsed = sh(&["-n", "-c", script])?;
    ensure!(parsed.status.success(), "{}", String::from_utf8_lossy(&parsed.stderr).trim());
    let program = script.split_whitespace().next().unwrap_or_default();
    let is_plain =
        program.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c)) && !script.contains("()");
    if is_plain {
        let find = r#"case $0 in */*) test -f "$0" && test -x "$0";; *) command -v -- "$0";; esac"#;
        ensure!(
            sh(&["-c", find, program])?.status.success(),
            "`{program}` was not found, or is not executable"
        );
    }
    Ok(())
}
