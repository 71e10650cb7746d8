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
    Built(Value),
}

pub(crate) fn fill(body: &mut Body, endpoint: &Endpoint, request: &Request) {
    let system =
        (!request.system.is_empty()).then(|| Turn::Plain { role: "system", content: &request.system });
    let turns = request.messages.iter().map(|message| turn(&endpoint.model, message));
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
