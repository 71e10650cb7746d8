//! A real model server for tests of clients.

mod gguf;

use std::io::{self, Read, Seek};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::{DEFAULT_MODELS, LocalModel};

const START_TIMEOUT: Duration = Duration::from_secs(180);

/// Runs the server until standard input closes, which also happens when the test process dies without
/// dropping anything. The shell ends when the server does.
const SUPERVISOR: &str = r#"
    exec 3<&0
    llama-server "$@" &
    server=$!
    (read -r _ <&3; kill -9 "$server") &
    wait "$server"
    kill "$!"
"#;

/// llama.cpp's `llama-server`, from the `PATH`, serving SmolLM2-135M on a free loopback port.
///
/// It speaks the OpenAI and Anthropic protocols, holds 4,096 tokens and answers one request at a time.
/// It stops when it is dropped or the process ends, so it may be kept in a `static`. Unix only.
pub struct LlamaServer {
    supervisor: Child,
    url: String,
}

impl LlamaServer {
    /// The only key that the server accepts.
    pub const API_KEY: &str = "test-key";

    /// Fetches and converts the model if need be, and blocks until the server is ready.
    pub fn start() -> io::Result<Self> {
        let model = LocalModel::named(DEFAULT_MODELS[0])
            .and_then(|model| gguf::cached(&model))
            .map_err(io::Error::other)?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut log = tempfile::tempfile()?;
        let supervisor = Command::new("sh")
            .args(["-c", SUPERVISOR, "sh", "--model"])
            .arg(model)
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .args(["--api-key", Self::API_KEY, "--ctx-size", "4096", "--parallel", "1"])
            // Its threads spin while they wait for each other, which is very slow beside other tests.
            .args(["--threads", "1"])
            .stdin(Stdio::piped())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()?;

        let mut server = Self { supervisor, url: format!("http://{address}") };
        if let Err(error) = server.wait_until_ready() {
            drop(server);
            let mut output = String::new();
            log.rewind()?;
            log.read_to_string(&mut output)?;
            return Err(io::Error::other(format!("llama-server did not start: {error}\n{output}")));
        }
        Ok(server)
    }

    /// `http://127.0.0.1:PORT`, without a path.
    pub fn url(&self) -> &str {
        &self.url
    }

    fn wait_until_ready(&mut self) -> io::Result<()> {
        let client = reqwest::blocking::Client::builder().no_proxy().build().map_err(io::Error::other)?;
        let health = format!("{}/health", self.url);
        let deadline = Instant::now() + START_TIMEOUT;
        while !client.get(&health).send().is_ok_and(|response| response.status().is_success()) {
            if self.supervisor.try_wait()?.is_some() {
                return Err(io::Error::other("it exited"));
            }
            if Instant::now() > deadline {
                return Err(io::ErrorKind::TimedOut.into());
            }
            thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }
}

impl Drop for LlamaServer {
    fn drop(&mut self) {
        // Waiting closes the supervisor's standard input first.
        let _ = self.supervisor.wait();
    }
}
