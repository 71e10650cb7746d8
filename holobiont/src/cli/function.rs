//! The config's `functions`: shell commands that answer for a card, or for a stage of a workflow.
//!
//! What a user wrote reaches one as data, on standard input; the command line is only ever the owner's.

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use holobiont::knowledge::FunctionCall;
use holobiont::settings::{Library, Settings};
use holobiont::{Builder, limits};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStdout;
use tokio::sync::Semaphore;

use super::shell;

const TIMEOUT: Duration = Duration::from_secs(30);
const AT_ONCE: usize = 16;

pub struct Functions {
    library: Library,
    withheld: Vec<OsString>,
    turns: Semaphore,
}

impl Functions {
    pub fn of(settings: &Settings) -> Self {
        Self {
            library: settings.library.clone(),
            withheld: shell::withheld(settings),
            turns: Semaphore::new(AT_ONCE),
        }
    }

    /// The same functions, kept from seeing these variables too.
    pub fn withholding(mut self, variables: &[OsString]) -> Self {
        self.withheld.extend_from_slice(variables);
        self
    }

    pub fn add_to(self, mut builder: Builder) -> Builder {
        let shared = Arc::new(self);
        for name in shared.library.functions.keys() {
            let shared = shared.clone();
            builder = builder.function(name.clone(), move |call| {
                let shared = shared.clone();
                async move { shared.call(&call).await.map_err(|error| format!("{error:#}").into()) }
            });
        }
        builder
    }

    pub async fn call(&self, call: &FunctionCall) -> Result<String> {
        let script = self.library.functions.get(&call.name);
        let script = script.with_context(|| format!("the config's `functions` has no {:?}", call.name))?;
        let _turn = self.turns.acquire().await?;
        let ended = tokio::time::timeout(TIMEOUT, self.execute(script, call)).await;
        ended.ok().with_context(|| format!("it did not end within {TIMEOUT:?}"))?
    }

    async fn execute(&self, script: &str, call: &FunctionCall) -> Result<String> {
        let mut file = tempfile::Builder::new().prefix("holobiont-call-").suffix(".json").tempfile()?;
        file.write_all(&serde_json::to_vec(call)?)?;
        let mut command = shell::command(script, &self.withheld);
        command.env("HOLOBIONT_CALL", file.path()).env("HOLOBIONT_USER", call.user.as_deref().unwrap_or(""));
        command.current_dir(self.library.folder.join("."));
        let read = async |output: Option<ChildStdout>| {
            let mut bytes = Vec::new();
            output?.take(limits::REPLY_BYTES as u64 + 1).read_to_end(&mut bytes).await.ok().map(|_| bytes)
        };
        let ended = shell::execute(command, &format!("{}\n", call.text), read).await;
        let (status, bytes, complaint) = ended.context("it could not be started")?;
        let bytes = bytes.unwrap_or_default();
        ensure!(bytes.len() <= limits::REPLY_BYTES, "it printed more than {} bytes", limits::REPLY_BYTES);
        ensure!(status.success(), "it ended with {status}. {complaint}");
        match String::from_utf8(bytes).context("what it printed is not UTF-8")?.trim() {
            "" => bail!("it printed nothing"),
            answer => Ok(answer.to_owned()),
        }
    }
}
