//! Runs the user's shell commands: without the secrets in the environment, and leaving nothing running.

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::{env, io};

use holobiont::settings::Settings;
use holobiont_store::Address;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdout, Command};

/// How much of the end of each output is kept.
const TAIL_BYTES: usize = 4096;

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

/// Gives its exit status, what `read` makes of its output, and the last line of its errors.
pub async fn execute<F: Future>(
    mut command: Command,
    input: &str,
    read: impl FnOnce(Option<ChildStdout>) -> F,
) -> io::Result<(ExitStatus, F::Output, String)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn()?;
    let family = Family(child.id());
    let (pipe, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async {
        // A command need not read its input.
        pipe?.write_all(input.as_bytes()).await.ok()
    };
    let wait = async {
        let status = child.wait().await;
        // Whatever it left running would keep the pipes open.
        drop(family);
        status
    };
    let (status, _, said, complaint) = tokio::join!(wait, feed, read(output), last_line(errors));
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
struct Family(Option<u32>);

impl Drop for Family {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

pub fn command(script: &str, withheld: &[OsString]) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(unix)]
    command.args(["-c", script]).process_group(0);
    #[cfg(windows)]
    command.arg("/C").raw_arg(script);
    withheld.iter().for_each(|name| _ = command.env_remove(name));
    command
}

/// Finds a slip in the command before an answer has been paid for, and without running it.
#[cfg(unix)]
pub fn ensure_runnable(script: &str) -> anyhow::Result<()> {
    let sh = |arguments: &[&str]| std::process::Command::new("sh").args(arguments).output();
    let parsed = sh(&["-n", "-c", script])?;
    anyhow::ensure!(parsed.status.success(), "{}", String::from_utf8_lossy(&parsed.stderr).trim());
    let program = script.split_whitespace().next().unwrap_or_default();
    let is_plain =
        program.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c)) && !script.contains("()");
    if is_plain {
        let find = r#"case $0 in */*) test -f "$0" && test -x "$0";; *) command -v -- "$0";; esac"#;
        anyhow::ensure!(
            sh(&["-c", find, program])?.status.success(),
            "`{program}` was not found, or is not executable"
        );
    }
    Ok(())
}
