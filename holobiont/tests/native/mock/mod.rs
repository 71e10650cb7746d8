//! A scripted provider on loopback. It speaks both protocols, plain and streamed, chosen by the request.

mod render;
mod script;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Uri};
use holobiont::Provider;
use holobiont::provider::{Endpoint, Key, Protocol};
use serde_json::Value;
use tokio::sync::oneshot;

pub use script::Script;

pub const KEY: &str = "sk-mock-4f9a1c7e2b8d6035a9e1";
pub const PROTOCOLS: [Protocol; 2] = [Protocol::Anthropic, Protocol::OpenAi];

/// One request, as it arrived.
#[derive(Clone, Debug)]
pub struct Call {
    /// Counts from 0.
    pub index: usize,
    pub protocol: Protocol,
    /// With its query.
    pub path: String,
    pub model: String,
    pub stream: bool,
    pub body: Value,
    /// The body with its fields in the order sent.
    pub raw: String,
    pub headers: HeaderMap,
}

impl Call {
    /// The text of the last turn.
    pub fn prompt(&self) -> String {
        let last = self.body["messages"].as_array().and_then(|messages| messages.last());
        match last.map_or(&Value::Null, |message| &message["content"]) {
            Value::Array(blocks) => blocks
                .iter()
                .filter_map(|block| block["text"].as_str().or(block["content"].as_str()))
                .collect(),
            content => content.as_str().unwrap_or_default().into(),
        }
    }

    pub fn system(&self) -> String {
        let first = &self.body["messages"][0];
        let system = if first["role"] == "system" { &first["content"] } else { &self.body["system"] };
        system.as_str().unwrap_or_default().into()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// The server. It runs on a thread of its own until it is dropped.
pub struct Mock {
    url: String,
    log: Arc<Log>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Log {
    calls: Mutex<Vec<Call>>,
    in_flight: AtomicUsize,
}

/// Lives until a response has been sent, or its client has hung up.
struct Flight(Arc<Log>);

impl Drop for Flight {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, SeqCst);
    }
}

impl Log {
    fn arrive(self: &Arc<Self>, uri: &Uri, headers: HeaderMap, raw: &[u8]) -> (Call, Flight) {
        let body: Value = serde_json::from_slice(raw).unwrap_or_default();
        let mut calls = self.calls.lock().unwrap();
        let call = Call {
            index: calls.len(),
            protocol: if uri.path().ends_with("/messages") { Protocol::Anthropic } else { Protocol::OpenAi },
            path: uri.to_string(),
            model: body["model"].as_str().unwrap_or_default().into(),
            stream: body["stream"] == true,
            body,
            raw: String::from_utf8_lossy(raw).into(),
            headers,
        };
        calls.push(call.clone());
        self.in_flight.fetch_add(1, SeqCst);
        (call, Flight(self.clone()))
    }
}

impl Mock {
    pub fn start(script: impl Fn(&Call) -> Script + Send + Sync + 'static) -> Self {
        let (log, script) = (Arc::<Log>::default(), Arc::new(script));
        let seen = log.clone();
        let respond = move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let (call, flight) = seen.arrive(&uri, headers, &body);
            script(&call).respond(call, flight)
        };
        let app = axum::Router::new().fallback(respond).layer(DefaultBodyLimit::disable());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket.set_nodelay(true).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let listener = {
            let _inside = runtime.enter();
            socket.listen(2048).unwrap()
        };
        runtime.spawn(async { axum::serve(listener, app).await });
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || runtime.block_on(stopped));
        Self { url, log, _stop: stop }
    }

    pub fn base_url(&self, protocol: Protocol) -> String {
        match protocol {
            Protocol::Anthropic => self.url.clone(),
            Protocol::OpenAi => format!("{}/v1", self.url),
        }
    }

    pub fn endpoint(&self, protocol: Protocol, model: &str) -> Endpoint {
        Endpoint::new(protocol, self.base_url(protocol), model).with_key(Key::new(KEY).unwrap())
    }

    pub fn provider(&self, protocol: Protocol, model: &str) -> Provider {
        Provider::http(self.endpoint(protocol, model)).unwrap()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.log.calls.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.log.calls.lock().unwrap().len()
    }

    /// Requests that have not been answered in full, and whose clients are still there.
    pub fn in_flight(&self) -> usize {
        self.log.in_flight.load(SeqCst)
    }
}
