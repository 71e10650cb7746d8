//! The two wire formats, as pure functions of bytes.
//!
//! Parsing is lenient: an unknown field, block, event or stop reason never fails a call, and any
//! optional field may be absent or null.

mod anthropic;
mod asides;
mod body;
mod openai;
mod stream;

use holobiont_core::{Failure, FailureKind, Json, Reply, Stop, Usage, limits};
use serde_json::Value;

pub(super) use body::Body;
pub use stream::StreamParser;

use super::Protocol;

/// Reads the body of a successful, unstreamed response. `model` marks the reply's
/// [`replay`](Reply::replay), which no other model is sent.
pub fn parse(protocol: Protocol, model: &str, body: &[u8]) -> Result<Reply, Failure> {
    if body.len() > limits::REPLY_BYTES {
        return Err(too_long("reply", limits::REPLY_BYTES));
    }
    let text = String::from_utf8_lossy(body);
    let json = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(json) => json,
        Err(cause) if cause.is_eof() => return Err(interrupted("the reply broke off")),
        Err(cause) => return Err(foreign(&format!("JSON ({cause})"))),
    };
    let mut draft = draft(protocol);
    let read = draft.read_whole(&json).and_then(|()| reported_error(&json));
    // An error explains a body that is no reply better than its shape does.
    let reply = conclude(draft, model, reported_error(&json).and(read))?;
    Ok(Reply { version: json["model"].as_str().map(|name| format!("{name:.200}").into()), ..reply })
}

/// A reply being put together, from one body or from the events of a stream.
trait Draft: Send {
    fn read_whole(&mut self, body: &Value) -> Result<(), Failure>;

    fn read_event(&mut self, event: &Value, on_text: &mut dyn FnMut(&str)) -> Result<(), Failure>;

    /// What an event holds that is neither text, a tool call, usage nor a stop reason.
    fn aside(&self, event: &Value) -> Option<Value>;

    /// The bytes that it holds: text, reasoning and tool calls.
    fn size(&self) -> usize;

    /// Whether the model has said why it stopped.
    fn has_stopped(&self) -> bool;

    fn usage(&self) -> Usage;

    /// The reply, without its usage.
    fn into_reply(self: Box<Self>, model: &str) -> Result<Reply, Failure>;
}

fn draft(protocol: Protocol) -> Box<dyn Draft> {
    match protocol {
        Protocol::Anthropic => Box::<anthropic::Message>::default(),
        Protocol::OpenAi => Box::<openai::Completion>::default(),
    }
}

/// The reply, or the failure with what the call is known to have used.
fn conclude(draft: Box<dyn Draft>, model: &str, read: Result<(), Failure>) -> Result<Reply, Failure> {
    let (has_output, mut usage) = (draft.size() > 0, draft.usage());
    // Servers that do not count send zeros, and a stream that broke off has counted only its start.
    usage.input_tokens.take_if(|tokens| *tokens == 0);
    usage.output_tokens.take_if(|tokens| has_output && (*tokens == 0 || !draft.has_stopped()));
    match read.and_then(|()| draft.into_reply(model)) {
        Ok(reply) => Ok(Reply { usage, ..with_runnable_tools(reply) }),
        Err(mut failure) => {
            if has_output && matches!(failure.kind, FailureKind::Unavailable | FailureKind::RateLimited) {
                failure.kind = FailureKind::Interrupted;
            }
            Err(Failure { usage, ..failure })
        }
    }
}

/// Makes the stop reason and the tool calls agree, which servers often don't.
fn with_runnable_tools(mut reply: Reply) -> Reply {
    match reply.stop {
        // Arguments that were cut off can still look whole.
        Stop::Length | Stop::Refusal => reply.tool_calls.clear(),
        _ if reply.tool_calls.is_empty() => reply.stop = Stop::End,
        _ => reply.stop = Stop::ToolCalls,
    }
    for (position, call) in reply.tool_calls.iter_mut().enumerate() {
        if call.id.is_empty() {
            call.id = format!("call_{position}").into();
        }
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".into();
        }
    }
    reply
}

/// Fails if a body or an event that came with status 200 is an error.
fn reported_error(json: &Value) -> Result<(), Failure> {
    let is_error = |json: &&Value| match &json["error"] {
        Value::Object(fields) => !fields.is_empty(),
        Value::String(message) => !message.is_empty(),
        _ => json["type"] == "error" || json["object"] == "error",
    };
    match [json, &json["choices"][0]].into_iter().find(is_error) {
        Some(error) => Err(late_error(error.to_string().as_bytes())),
        None => Ok(()),
    }
}

fn late_error(body: &[u8]) -> Failure {
    Failure::from_http(200, [], body, 0)
}

fn interrupted(message: &str) -> Failure {
    Failure::new(FailureKind::Interrupted, message)
}

fn too_long(what: &str, limit: usize) -> Failure {
    Failure::new(FailureKind::Other, format!("the {what} is longer than the limit of {} MiB", limit >> 20))
}

fn foreign(expected: &str) -> Failure {
    Failure::new(
        FailureKind::Other,
        format!("the reply is not {expected}; check `base_url` and the protocol"),
    )
}

/// What to send back to `model` with this turn.
fn seal_replay(model: &str, mut replay: Value) -> Result<Json, Failure> {
    replay["model"] = model.into();
    Json::try_from(&replay).map_err(|error| Failure::new(FailureKind::Other, error.at("the reply").message))
}

/// What `model` left with a turn, or null. After a failover, another model's signatures would be refused.
fn open_replay(model: &str, replay: Option<&Json>) -> Value {
    replay.map(Json::value).filter(|replay| replay["model"] == model).unwrap_or_default()
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
