use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::response::Response;
use futures_util::stream::{self, BoxStream, StreamExt};
use serde_json::Value;

use super::{Call, Flight, render};

const JSON: &str = "application/json";
const SSE: &str = "text/event-stream";

/// What the mock does about one request.
#[derive(Clone)]
pub struct Script {
    content: Content,
    status: u16,
    headers: Vec<(String, String)>,
    delay: Duration,
    stays_open: bool,
}

#[derive(Clone)]
enum Content {
    Turn(Turn),
    Error { code: String, message: String },
    Raw { content_type: &'static str, pieces: Vec<Bytes>, repeats: bool },
}

/// A model's turn, before it is put into a protocol.
#[derive(Clone, Default)]
pub(super) struct Turn {
    pub text: String,
    /// Each one's id, name and arguments.
    pub tools: Vec<[String; 3]>,
    pub usage: Option<(u64, u64)>,
    pub finish: Option<String>,
    pub break_after: Option<usize>,
}

impl Script {
    /// An answer of 10 tokens in and 5 out. A stream brings it word by word.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(200, Content::Turn(Turn { text: text.into(), usage: Some((10, 5)), ..Turn::default() }))
    }

    /// Tool calls, each an id, a name and arguments.
    pub fn tools<'a>(calls: impl IntoIterator<Item = (&'a str, &'a str, &'a str)>) -> Self {
        let calls = calls.into_iter().map(|call| <[&str; 3]>::from(call).map(String::from));
        Self::text("").with_turn(|turn| turn.tools = calls.collect())
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(status, Content::Error { code: code.into(), message: message.into() })
    }

    pub fn hang() -> Self {
        Self::text("too late").after(Duration::from_secs(3600))
    }

    pub fn json(body: Value) -> Self {
        Self::raw(200, JSON, [body.to_string()])
    }

    pub fn events(events: &[Value]) -> Self {
        Self::sse(events.iter().map(|event| format!("data: {event}\n\n")))
    }

    /// A stream of exactly these bytes.
    pub fn sse(pieces: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Self {
        Self::raw(200, SSE, pieces)
    }

    pub fn raw(
        status: u16,
        content_type: &'static str,
        pieces: impl IntoIterator<Item = impl Into<Vec<u8>>>,
    ) -> Self {
        let pieces = pieces.into_iter().map(|piece| piece.into().into()).collect();
        Self::new(status, Content::Raw { content_type, pieces, repeats: false })
    }

    /// `piece` again and again, for as long as the client reads.
    pub fn endless(status: u16, content_type: &'static str, piece: impl Into<Vec<u8>>) -> Self {
        Self::new(status, Content::Raw { content_type, pieces: vec![piece.into().into()], repeats: true })
    }

    /// Text beside the tool calls.
    pub fn saying(self, text: &str) -> Self {
        self.with_turn(|turn| turn.text = text.into())
    }

    pub fn usage(self, input: u64, output: u64) -> Self {
        self.with_turn(|turn| turn.usage = Some((input, output)))
    }

    pub fn no_usage(self) -> Self {
        self.with_turn(|turn| turn.usage = None)
    }

    /// The stop reason. `length` is translated for Anthropic's protocol; any other is sent as it is.
    pub fn finish(self, reason: &str) -> Self {
        self.with_turn(|turn| turn.finish = Some(reason.into()))
    }

    /// A stream brings this many words, and then an `overloaded_error`.
    pub fn break_after(self, words: usize) -> Self {
        self.with_turn(|turn| turn.break_after = Some(words))
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Never ends the body.
    pub fn stay_open(self) -> Self {
        Self { stays_open: true, ..self }
    }

    fn new(status: u16, content: Content) -> Self {
        Self { content, status, headers: Vec::new(), delay: Duration::ZERO, stays_open: false }
    }

    fn with_turn(mut self, change: impl FnOnce(&mut Turn)) -> Self {
        let Content::Turn(turn) = &mut self.content else { panic!("this script is no turn of a model") };
        change(turn);
        self
    }

    pub(super) async fn respond(self, call: Call, flight: Flight) -> Response {
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
        let whole = |body: Value| stream::iter([body.to_string().into()]).boxed();
        let (content_type, mut pieces): (_, BoxStream<Bytes>) = match self.content {
            Content::Turn(turn) if call.stream => {
                (SSE, stream::iter(render::events(call.protocol, &turn)).map(Bytes::from).boxed())
            }
            Content::Turn(turn) => (JSON, whole(render::whole(call.protocol, &turn))),
            Content::Error { code, message } => (JSON, whole(render::error(call.protocol, &code, &message))),
            Content::Raw { content_type, pieces, repeats: true } => {
                (content_type, stream::iter(pieces).cycle().boxed())
            }
            Content::Raw { content_type, pieces, .. } => (content_type, stream::iter(pieces).boxed()),
        };
        if self.stays_open {
            pieces = pieces.chain(stream::pending()).boxed();
        }
        let body = Body::from_stream(pieces.map(move |piece| {
            let _held = &flight;
            Ok::<_, Infallible>(piece)
        }));
        let response = Response::builder().status(self.status).header("content-type", content_type);
        self.headers
            .iter()
            .fold(response, |response, (name, value)| response.header(name, value))
            .body(body)
            .unwrap()
    }
}
