//! The `holobiont` command, through the built binary.

#![cfg(all(unix, feature = "local"))]

mod ask;
mod cards;
mod chat;
mod check;
mod compare;
mod config;
mod experiment;
mod failures;
mod live;
mod manual;
mod paper;
mod record;
mod resume;
mod run;
mod serve;
mod task_files;
mod viz;

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use holobiont::provider::{PRESETS, Protocol};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mock::{Call, KEY, Mock, Script};

const BINARY: &str = env!("CARGO_BIN_EXE_holobiont");
const RUN: &str = "run tasks.jsonl --config c.toml --out out";

/// A folder to work in, with `c.toml` naming two models at a mock: `large`, and `small` at a tenth of its price.
struct Desk {
    folder: TempDir,
    mock: Mock,
}

#[derive(Debug)]
struct Said {
    status: Option<i32>,
    out: String,
    err: String,
}

/// The number in the task's text.
fn number(call: &Call) -> u64 {
    let digits = call.raw.split_once("task-").map_or("", |(_, rest)| rest);
    digits.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap_or(0)
}

/// `large` is always right, and `small` only on the even tasks, whose type is `easy`.
fn pupil(call: &Call) -> Script {
    let is_right = call.model == "large" || number(call).is_multiple_of(2);
    Script::text(if is_right { (1000 + number(call)).to_string() } else { "7".into() })
}

fn task(number: u64) -> Value {
    let (kind, text) = [("easy", "Add up"), ("hard", "Prove the theorem of")][number as usize % 2];
    json!({"id": format!("t{number}"), "type": kind, "text": format!("{text} task-{number}."), "expected": 1000 + number})
}

impl Desk {
    fn new(script: impl Fn(&Call) -> Script + Send + Sync + 'static) -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), mock: Mock::start(script) };
        desk.configure("");
        desk
    }

    fn model(&self, name: &str, protocol: Protocol, price: f64) -> String {
        let url = self.mock.base_url(protocol);
        format!(
            "[models.{name}]\nprotocol = {}\nbase_url = '{url}'\napi_key_env = 'MOCK_KEY'\n\
             input_price = {price}\noutput_price = {price}\nmax_tokens = 100\n",
            json!(protocol)
        )
    }

    /// Writes the config with `head` above its models.
    fn configure(&self, head: &str) {
        let models =
            self.model("large", Protocol::Anthropic, 10.0) + &self.model("small", Protocol::OpenAi, 1.0);
        self.write("c.toml", format!("{head}\n{models}"));
    }

    fn with_tasks(self, count: u64) -> Self {
        self.write_tasks((0..count).map(task));
        self
    }

    fn write_tasks(&self, tasks: impl IntoIterator<Item = Value>) {
        self.write("tasks.jsonl", tasks.into_iter().map(|task| format!("{task}\n")).collect::<String>());
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The whole lines of `out/answers.jsonl`, which may be missing or torn.
    fn answers_so_far(&self) -> Vec<Value> {
        let text = fs::read_to_string(self.path("out/answers.jsonl")).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// A program that has no real key, and whose model hub is the mock.
    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for variable in PRESETS
            .iter()
            .filter_map(|preset| preset.key_variable)
            .chain(["HOLOBIONT_CONFIG", "HOLOBIONT_STATE"])
        {
            command.env_remove(variable);
        }
        command.env("MOCK_KEY", KEY).env("HOLOBIONT_CACHE", self.path("cache"));
        command.env("HOME", self.path("home")).env_remove("XDG_DATA_HOME");
        command.env("HF_ENDPOINT", self.mock.base_url(Protocol::Anthropic));
        command
    }

    fn command(&self, words: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(words.split_whitespace());
        command
    }

    fn run(&self, words: &str) -> Said {
        self.command(words).said()
    }
}

trait Say {
    fn said(&mut self) -> Said;
}

impl Say for Command {
    fn said(&mut self) -> Said {
        Said::from(self.spawn().unwrap())
    }
}

impl From<Child> for Said {
    fn from(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!out.contains(KEY) && !err.contains(KEY), "the key was printed:\n{out}\n{err}");
        assert!(!err.contains("panicked"), "{err}");
        Self { status: output.status.code(), out, err }
    }
}

impl Said {
    #[track_caller]
    fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}\n{}", self.out, self.err);
        self
    }

    /// It failed, and gave `cause` once.
    #[track_caller]
    fn fails(self, cause: &str) -> Self {
        assert_eq!(
            (self.status, self.err.matches(cause).count()),
            (Some(1), 1),
            "{cause:?} in:\n{}",
            self.err
        );
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "{text:?} in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn interrupt(child: &Child) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::INT)
        .unwrap();
}

fn column(lines: &[Value], key: &str) -> Vec<String> {
    lines.iter().map(|line| line[key].as_str().map_or_else(|| line[key].to_string(), str::to_owned)).collect()
}

fn ids(count: u64) -> Vec<String> {
    (0..count).map(|number| format!("t{number}")).collect()
}
