//! `holobiont serve`, through the built binary and real sockets.

mod chat;
mod extras;
mod fleet;
mod knowledge;
mod limits;
mod operating;
mod safety;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;

use super::*;

const CHAT: &str = "/v1/chat/completions";
const MESSAGES: &str = "/v1/messages";
const ANA: &str = "ana-0123456789abcdef";
const BO: &str = "bo-0123456789abcdef";
const ADMIN: &str = "admin-0123456789abcdef";
const WATCHER: &str = "watcher-0123456789abcdef";

/// A running server, whose models are a desk's: `large` speaks Anthropic's protocol, and `small` OpenAI's.
struct Server {
    child: Option<Child>,
    address: String,
    http: Client,
}

#[derive(Debug)]
struct Heard {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Desk {
    fn serving(&self, words: &str) -> Command {
        let mut command = self.command(&format!("serve --config c.toml --port 0 {words}"));
        for variable in ["HOLOBIONT_API_KEY", "HOLOBIONT_ADMIN_KEY", "OTEL_EXPORTER_OTLP_ENDPOINT"] {
            command.env_remove(variable);
        }
        command
    }

    fn serve(&self, words: &str) -> Server {
        Server::start(&mut self.serving(words))
    }

    /// Ana may make two calls, and Bo any number.
    fn serve_with_keys(&self, words: &str) -> Server {
        let keys = format!(
            "[ana]\nkey = '{ANA}'\nbudget = {{ calls = 2 }}\n[bo]\nkey_env = 'BO_KEY'\n\
             [watcher]\nkey = '{WATCHER}'\nrole = 'observer'\n"
        );
        self.write("keys.toml", keys);
        let mut command = self.serving(&format!("--keys keys.toml {words}"));
        Server::start(command.env("BO_KEY", BO).env("HOLOBIONT_ADMIN_KEY", ADMIN))
    }

    fn last_body(&self) -> Value {
        self.mock.calls().pop().unwrap().body
    }
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let (mut child, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let Some(address) = line.trim().strip_prefix("Listening on http://") else {
            panic!("{:?}", Said::from(child))
        };
        let http = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(120))
            .build()
            .unwrap();
        Self { child: Some(child), address: address.into(), http }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.address))
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    fn send(&self, method: Method, path: &str, body: impl ToString) -> RequestBuilder {
        self.request(method, path).header("content-type", "application/json").body(body.to_string())
    }

    fn post(&self, path: &str, body: impl ToString) -> RequestBuilder {
        self.send(Method::POST, path, body)
    }

    fn connect(&self, start: &str) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.write_all(start.as_bytes()).unwrap();
        socket
    }

    /// Sends a chat request and reads nothing.
    fn begin(&self, body: Value) -> TcpStream {
        let body = body.to_string();
        self.connect(&format!("{}{body}", head(body.len())))
    }

    fn signal(&self) {
        interrupt(self.child.as_ref().unwrap());
    }

    fn wait(mut self) -> Said {
        Said::from(self.child.take().unwrap())
    }

    fn stop(self) -> Said {
        self.signal();
        self.wait().ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn head(length: usize) -> String {
    format!(
        "POST {CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n"
    )
}

/// All that comes until the server closes the connection.
fn rest(mut socket: TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(cause) = socket.read_to_end(&mut bytes) {
        assert_eq!(cause.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&bytes).into()
}

/// A request that is valid in both protocols, with the fields of `more`.
fn ask(model: &str, more: Value) -> Value {
    let mut body = json!({"model": model, "max_tokens": 50, "messages": [{"role": "user", "content": "Hi"}]});
    body.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    body
}

fn hello() -> Value {
    ask("holobiont", Value::Null)
}

trait Hear {
    fn heard(self) -> Heard;
}

impl Hear for RequestBuilder {
    fn heard(self) -> Heard {
        let response = self.send().unwrap();
        let heard = Heard {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().unwrap(),
        };
        assert!([KEY, ANA, BO, ADMIN].iter().all(|key| !heard.text.contains(key)), "{heard:?}");
        heard
    }
}

impl Heard {
    #[track_caller]
    fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// Gives the error.
    #[track_caller]
    fn refused(&self, status: u16, cause: &str) -> Value {
        let error = serde_json::from_str::<Value>(&self.text).unwrap_or_default()["error"].take();
        let is_named = error["message"].as_str().is_some_and(|message| message.contains(cause));
        assert!(self.status == status && is_named, "{status} {cause:?} in {self:?}");
        error
    }

    #[track_caller]
    fn events(&self) -> Vec<Value> {
        assert_eq!(
            (self.status, self.headers["content-type"].to_str().unwrap()),
            (200, "text/event-stream"),
            "{self:?}"
        );
        let data = self.text.lines().filter_map(|line| line.strip_prefix("data: "));
        data.filter(|data| *data != "[DONE]").map(|data| serde_json::from_str(data).unwrap()).collect()
    }
}

/// The values at `pointer` in those events that have one.
fn picked(events: &[Value], pointer: &str) -> Vec<Value> {
    events
        .iter()
        .filter_map(|event| event.pointer(pointer))
        .filter(|value| !value.is_null())
        .cloned()
        .collect()
}

fn streamed_text(events: &[Value]) -> String {
    let pieces = [picked(events, "/choices/0/delta/content"), picked(events, "/delta/text")].concat();
    pieces.iter().filter_map(Value::as_str).collect()
}
