//! A real `valkey-server` of a test's own.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Valkey {
    pub port: u16,
    pub folder: tempfile::TempDir,
    arguments: Vec<String>,
    server: Option<Child>,
}

/// Waits for what another thread or process is about to bring about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came about");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Valkey {
    /// In `arguments`, `PORT` stands for its port.
    pub fn start(arguments: &[&str]) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let usual = ["--bind", "127.0.0.1", "--port", "PORT", "--save", ""];
        let arguments =
            usual.iter().chain(arguments).map(|word| word.replace("PORT", &port.to_string())).collect();
        let mut valkey = Self { port, folder: tempfile::tempdir().unwrap(), arguments, server: None };
        valkey.restart();
        valkey
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn kill(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.kill().and_then(|()| server.wait()).unwrap();
        }
    }

    pub fn restart(&mut self) {
        self.kill();
        let mut command = Command::new("valkey-server");
        command.args(&self.arguments).current_dir(&self.folder).stdout(Stdio::null());
        self.server = Some(command.spawn().expect("`valkey-server` is on the PATH"));
        eventually(|| TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.kill();
    }
}
