use holobiont_core::{Json, Message, Request, Speaker};
use serde::Serialize;
use serde_json::{Value, json};

use crate::provider::wire::body::{Body, parameters};
use crate::provider::wire::open_replay;
use crate::provider::{Endpoint, Protocol};

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "snake_case")]
enum Tool<'a> {
    Function { name: &'a str, description: &'a str, parameters: &'a Json },
}

/// Not `strict`, under which most schemas are refused: it wants every property required.
#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { name: &'static str, schema: &'a Json },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Turn<'a> {
    Plain { role: &'static str, content: &'a str },
    Native(&'a Json),
    Joined { role: &'static str, content: Value },
    Built(Value),
}

pub(crate) fn fill(body: &mut Body, endpoint: &Endpoint, request: &Request) {
    let system =
        (!request.system.is_empty()).then(|| Turn::Plain { role: "system", content: &request.system });
    let turns = turns(&endpoint.model, &request.messages);
    body.set("messages", system.into_iter().chain(turns).collect::<Vec<_>>());
    if request.stream {
        body.set("stream_options", json!({"include_usage": true}));
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| Tool::Function {
            name: &tool.name,
            description: &tool.description,
            parameters: parameters(tool),
        });
        body.set("tools", tools.collect::<Vec<_>>());
    }
    if let Some(schema) = &request.output {
        body.set("response_format", Format::JsonSchema { name: "answer", schema });
    }
}

/// The colony cannot write into a turn that is sent as its client wrote it, so cards, memories and drafts stand
/// in turns beside it. They are joined here, since many chat templates refuse two user turns in a row.
fn turns<'a>(model: &str, messages: &'a [Message]) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn> = Vec::with_capacity(messages.len());
    for (at, message) in messages.iter().enumerate() {
        let mut next = turn(model, message);
        if let Some(last) = turns.last_mut()
            && messages[at - 1].native.is_empty() != message.native.is_empty()
            && let Some(second) = next.said_by_user()
            && let Some(first) = last.said_by_user()
        {
            *last = Turn::Joined { role: "user", content: join(first, second) };
        } else {
            turns.push(next);
        }
    }
    turns
}

impl Turn<'_> {
    /// Its content, if it is a user's turn and holds nothing else. A joined one gives its own up, as it may be long.
    fn said_by_user(&mut self) -> Option<Value> {
        if let Self::Joined { content, .. } = self {
            return Some(content.take());
        }
        let mut turn = json!(self);
        let is_bare = turn["role"] == "user" && turn.as_object()?.len() == 2;
        is_bare.then(|| turn["content"].take()).filter(|content| content.is_string() || content.is_array())
    }
}

fn join(first: Value, second: Value) -> Value {
    let parts = |content| match content {
        Value::Array(parts) => parts,
        text => vec![json!({"type": "text", "text": text})],
    };
    match (first, second) {
        (Value::String(first), Value::String(second)) => (first + "\n\n" + &second).into(),
        (first, second) => {
            let mut all = parts(first);
            all.extend(parts(second));
            Value::Array(all)
        }
    }
}

fn turn<'a>(model: &str, message: &'a Message) -> Turn<'a> {
    if let Some(native) = message.native.get(Protocol::OpenAi.name()) {
        return Turn::Native(native);
    }
    match message.role {
        Speaker::User => Turn::Plain { role: "user", content: &message.content },
        Speaker::Assistant if message.tool_calls.is_empty() && message.replay.is_none() => {
            Turn::Plain { role: "assistant", content: &message.content }
        }
        Speaker::Assistant => Turn::Built(assistant_turn(model, message)),
        Speaker::Tool => {
            // The protocol has no flag for a tool that failed.
            let content = format!("{}{}", if message.is_error { "Error: " } else { "" }, message.content);
            Turn::Built(json!({"role": "tool", "tool_call_id": message.tool_call_id, "content": content}))
        }
    }
}

fn assistant_turn(model: &str, message: &Message) -> Value {
    let replay = open_replay(model, message.replay.as_ref());
    let mut turn = Value::Object(replay["reasoning"].as_object().cloned().unwrap_or_default());
    turn["role"] = "assistant".into();
    turn["content"] = (*message.content).into();
    if !message.tool_calls.is_empty() {
        let calls = message.tool_calls.iter().enumerate().map(|(position, call)| {
            let function = json!({"name": call.name, "arguments": call.arguments});
            let mut call = json!({"id": call.id, "type": "function", "function": function});
            if let signed @ Value::Object(_) = &replay["extra_content"][position] {
                call["extra_content"] = signed.clone();
            }
            call
        });
        turn["tool_calls"] = calls.collect();
    }
    turn
}
