//! Chat requests: read into a task, run, and answered in the client's protocol.

mod answer;
mod anthropic;
mod ask;
mod cargo;
mod errand;
mod names;
mod object;
mod openai;
mod relay;
mod threads;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use axum::body::Body;
use axum::http::{HeaderValue, Request};
use axum::response::Response;
use holobiont_core::{Id, Outcome};
use hyper::body::Incoming;
use schemars::JsonSchema;
use serde_json::Value;
use tokio::sync::mpsc;

use self::answer::{Events, Served};
use self::ask::{Ask, Wishes};
use self::errand::{Entry, Errand};
pub(super) use self::names::Names;
use self::relay::{Asides, Relay};
pub(super) use self::threads::Threads;
use super::error::Refusal;
use super::keys::Need;
use super::openapi::Api;
use super::{App, body};
use crate::Piece;
use crate::provider::Protocol;

/// What stands before a task's id in a response's.
pub(super) const ID_PREFIXES: [&str; 2] = [openai::ID_PREFIX, anthropic::ID_PREFIX];

pub(super) async fn answer(
    app: &Arc<App>,
    protocol: Protocol,
    request: Request<Incoming>,
) -> Result<Response, Refusal> {
    let (head, incoming) = request.into_parts();
    let caller = app.guard.admit(&head.method, &head.headers, Need::Use)?;
    let (bytes, room) = app.bodies.read(incoming).await?;
    let started = Instant::now();
    let (mut errand, mut asides, model, streams_usage) = {
        let Ask { mut task, model, is_early, streams_usage } =
            Ask::read(app, protocol, &caller, &head.headers, &bytes)?;
        let (thread, is_stream) = (app.threads.follow(&mut task), task.stream);
        let span = app.spans.as_ref().map(|spans| spans.open(&head.headers, &model, &task));
        let (mut job, mut asides) = ((app.prepare)(task), None);
        if is_stream {
            let (sender, receiver) = mpsc::unbounded_channel();
            asides = Some(Asides { receiver, next: None });
            job = job.asides(Arc::new(move |spoken, after, aside| {
                if spoken == protocol {
                    let _ = sender.send((after, aside));
                }
            }));
        }
        let entry = Entry { app: app.clone(), account: caller.account, started, thread, span, _room: room };
        (Errand::new(app.colony.run(job), entry, is_early), asides, model, streams_usage)
    };
    drop((head, bytes));

    // A stream's status is sent with its first piece, so that a failure before that has its own.
    let first = poll_fn(|context| match errand.poll(context) {
        Poll::Pending if asides.as_mut().is_some_and(|asides| asides.poll(context)) => Poll::Ready(None),
        piece => piece.map(Some),
    });
    let first = first.await.transpose()?;
    let id = errand.id().expect("a task that has news was accepted");
    let response = match (first, asides) {
        (Some(Piece::Done(outcome)), asides) if asides.is_none() || answer::check(&outcome).is_err() => {
            let response =
                whole(protocol, &outcome, &model).unwrap_or_else(|refusal| refusal.render(protocol));
            errand.finish(*outcome);
            response
        }
        (first, asides) => {
            let events: Box<dyn Events> = match protocol {
                Protocol::OpenAi => Box::new(openai::Chunks::new(id, &model, streams_usage)),
                Protocol::Anthropic => Box::new(anthropic::Blocks::new(id, model)),
            };
            app.metrics.began_stream(started.elapsed().as_secs_f64());
            let relay = Relay::new(errand, asides.expect("only a stream has pieces"), events, first);
            let mut response = body::typed("text/event-stream", Body::new(relay));
            // Else nginx holds the events back until its buffer is full.
            response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
            response
        }
    };
    Ok(with_id(response, protocol, id))
}

fn whole(protocol: Protocol, outcome: &Outcome, asked: &str) -> Result<Response, Refusal> {
    answer::check(outcome)?;
    Ok(match protocol {
        Protocol::OpenAi => body::json(&openai::whole(outcome, asked)),
        Protocol::Anthropic => body::json(&anthropic::whole(outcome, asked)?),
    })
}

/// The SDKs show this header with their errors, which have no other id.
fn with_id(mut response: Response, protocol: Protocol, id: Id) -> Response {
    let name = if protocol == Protocol::OpenAi { "x-request-id" } else { "request-id" };
    response.headers_mut().insert(name, id.to_string().try_into().expect("an id is ASCII"));
    response
}

/// A request as the protocol's owner describes it, and one more field.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct ChatRequest {
    /// `holobiont`, or another name from `/v1/models`.
    model: String,
    messages: Vec<Value>,
    stream: Option<bool>,
    holobiont: Option<Wishes>,
}

/// A response as the protocol's owner describes it, and one more field.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct ChatResponse {
    /// What `/v1/feedback` takes.
    id: String,
    model: String,
    /// The sum over all the calls that were made.
    usage: Value,
    holobiont: Served<'static>,
}

pub(super) fn describe(api: &mut Api) {
    for (route, summary) in [
        ("POST /v1/chat/completions", "OpenAI chat completions"),
        ("POST /v1/messages", "Anthropic Messages"),
    ] {
        api.describe(route, Need::Use, summary)
            .takes::<ChatRequest>()
            .gives::<ChatResponse>()
            .gives_raw("text/event-stream");
    }
}
