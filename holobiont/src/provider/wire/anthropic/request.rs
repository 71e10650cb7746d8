use holobiont_core::{Json, Message, Request, Speaker};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::provider::wire::body::{Body, Fields, parameters};
use crate::provider::wire::{open_replay, text_of};
use crate::provider::{Endpoint, Protocol};

#[derive(Serialize)]
struct Turn {
    role: &'static str,
    content: Vec<Value>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Json,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    format: Format<'a>,
    #[serde(flatten)]
    configured: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a Json,
}

pub(crate) fn fill(body: &mut Body, endpoint: &Endpoint, request: &Request, extras: &Fields) {
    if let Some(blocks) = extras.get("system").and_then(|blocks| serde_json::from_str(blocks.get()).ok()) {
        body.set("system", system_around(blocks, &request.system));
    } else if !request.system.trim().is_empty() {
        body.set("system", &request.system);
    }
    body.set("messages", turns(&endpoint.model, &request.messages));
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| Tool {
            name: &tool.name,
            description: &tool.description,
            input_schema: parameters(tool),
        });
        body.set("tools", tools.collect::<Vec<_>>());
    }
    if let Some(schema) = &request.output {
        let configured = endpoint.extra.get("output_config").and_then(Value::as_object);
        let mut configured = configured.cloned().unwrap_or_default();
        configured.remove("format");
        body.set("output_config", OutputConfig { format: Format { schema }, configured });
    }
}

/// A caller's own blocks, with whatever the colony has put before and after their text.
fn system_around(blocks: Vec<Value>, system: &str) -> Vec<Value> {
    let own = blocks.iter().map(|block| text_of(&block["text"])).collect::<Vec<_>>().join("\n\n");
    let (before, after) = system.split_once(&own).unwrap_or(("", system));
    let block = |text: &str| (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text.trim()}));
    block(before).into_iter().chain(blocks).chain(block(after)).collect()
}

/// Joins neighbours of one role, since all the results of a round of tools must be in one turn.
fn turns(model: &str, messages: &[Message]) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for message in messages {
        let role = if message.role == Speaker::Assistant { "assistant" } else { "user" };
        let content = blocks(model, message);
        match turns.last_mut() {
            Some(last) if last.role == role => last.content.extend(content),
            _ if content.is_empty() => {}
            _ => turns.push(Turn { role, content }),
        }
    }
    turns
}

fn blocks(model: &str, message: &Message) -> Vec<Value> {
    if let Some(Value::Array(blocks)) = message.native.get(Protocol::Anthropic.name()).map(Json::value) {
        return blocks;
    }
    if message.role == Speaker::Tool {
        return vec![json!({
            "type": "tool_result",
            "tool_use_id": message.tool_call_id,
            "content": message.content,
            "is_error": message.is_error,
        })];
    }
    if let Some(blocks) = open_replay(model, message.replay.as_ref())["content"].as_array() {
        return blocks.clone();
    }
    // A blank text block is refused.
    let text = (!message.content.trim().is_empty()).then(|| json!({"type": "text", "text": message.content}));
    let calls = message.tool_calls.iter().map(|call| {
        let input: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_default();
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    });
    text.into_iter().chain(calls).collect()
}
