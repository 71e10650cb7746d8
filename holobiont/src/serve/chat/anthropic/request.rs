use axum::http::HeaderMap;
use holobiont_core::{Message, Speaker, Task, Text, Tool, ToolCall};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::provider::Protocol;
use crate::serve::chat::cargo::Cargo;
use crate::serve::chat::object::{self, Object, Word, is_string};
use crate::serve::error::Refusal;

const DEFAULTS: &[(&str, &str)] = &[
    ("top_p", "1"),
    ("stop_sequences", "[]"),
    ("tools", "[]"),
    ("system", "[]"),
    ("service_tier", "\"auto\""),
];
const HINTS: [&str; 2] = ["metadata", "cache_control"];

pub(in crate::serve::chat) fn read(
    request: Object,
    headers: &HeaderMap,
    task: &mut Task,
) -> Result<(), Refusal> {
    let betas = headers.get_all("anthropic-beta").into_iter().filter_map(|names| names.to_str().ok());
    let betas: Vec<&str> = betas.flat_map(|names| names.split(',')).map(str::trim).collect();
    let betas = (!betas.is_empty()).then(|| to_raw_value(&betas).expect("strings are JSON"));
    let (mut request, mut cargo) = (request, Cargo::new(Protocol::Anthropic));
    betas.iter().for_each(|betas| cargo.hint("betas", betas));
    request.drop_defaults(DEFAULTS);
    task.max_tokens = request.take("max_tokens")?;
    if let Some(system) = request.raw("system") {
        let Turn { text, is_rich, .. } = read_blocks("system", system, &mut cargo)?;
        task.system = Some(text);
        if is_rich {
            cargo.hint("system", system);
        }
    }
    for (at, turn) in request.need::<Vec<Object>>("messages")?.into_iter().enumerate() {
        read_turn(turn, task, &mut cargo)
            .map_err(|refusal| refusal.within(format_args!("messages[{at}]")))?;
    }
    cargo.last_turn(&task.messages);
    if let Some(tools) = request.raw("tools") {
        read_tools(tools, task, &mut cargo)?;
    }
    if let Some(choice) = request.raw("tool_choice") {
        read_tool_choice(choice, &mut cargo).map_err(|refusal| refusal.within("tool_choice"))?;
    }
    read_format(&mut request, task, &mut cargo)?;
    for (name, other) in [("top_p", "top_p"), ("stop_sequences", "stop")] {
        if let Some(value) = request.raw(name) {
            cargo.translate(name, value, (other, object::read(name, value)?));
        }
    }
    if let Some(thinking) = request.raw("thinking") {
        match object::read::<Value>("thinking", thinking)?["type"] == "disabled" {
            true => cargo.hint("thinking", thinking),
            false => cargo.foreign_field("thinking", thinking),
        }
    }
    for name in HINTS {
        request.raw(name).into_iter().for_each(|value| cargo.hint(name, value));
    }
    // These are OpenAI's, and ours to set, so no provider would be sent them.
    if let Some(name) =
        ["max_completion_tokens", "stream_options"].iter().find(|name| request.raw(name).is_some())
    {
        return Err(Refusal::field(name, "it belongs to OpenAI's protocol"));
    }
    task.extras = Some(cargo.finish(request)?);
    Ok(())
}

/// What a list of blocks holds.
#[derive(Default)]
struct Turn<'a> {
    text: Text,
    calls: Vec<ToolCall>,
    results: Vec<Message>,
    /// All blocks but the results.
    blocks: Vec<&'a RawValue>,
    /// The same as OpenAI's parts, if there is an image among them.
    parts: Option<Value>,
    /// Whether they hold more than the text and the calls.
    is_rich: bool,
}

fn read_turn(mut turn: Object, task: &mut Task, cargo: &mut Cargo) -> Result<(), Refusal> {
    let role = match &*turn.need::<Word>("role")?.0 {
        "user" => Speaker::User,
        "assistant" => Speaker::Assistant,
        _ => return Err(Refusal::field("role", "expected `user` or `assistant`")),
    };
    let content = turn.need("content")?;
    if let Some(name) = turn.unknown() {
        return Err(Refusal::field(name, "a message has only `role` and `content`"));
    }
    let Turn { text, calls, mut results, blocks, parts, is_rich } = read_blocks("content", content, cargo)?;
    let is_only_results = !results.is_empty() && blocks.is_empty();
    task.messages.append(&mut results);
    let mut message = Message { role, content: text, tool_calls: calls, ..Message::default() };
    if parts.is_some() && role == Speaker::Assistant {
        cargo.foreign("an image in the assistant's turn", RawValue::NULL);
    }
    if is_rich {
        cargo.keep(&mut message, &blocks, parts.map(|parts| json!({"role": "user", "content": parts})))?;
    }
    task.messages.extend((!is_only_results).then_some(message));
    Ok(())
}

fn read_blocks<'a>(name: &str, raw: &'a RawValue, cargo: &mut Cargo) -> Result<Turn<'a>, Refusal> {
    if is_string(raw) {
        return Ok(Turn { text: (*object::read::<Word>(name, raw)?.0).into(), ..Turn::default() });
    }
    let (mut turn, mut texts, mut parts, mut has_image) = (Turn::default(), Vec::new(), Vec::new(), false);
    for (at, raw) in object::read::<Vec<&RawValue>>(name, raw)?.into_iter().enumerate() {
        let mut read_one = || {
            let mut block = Object::parse(raw.get())?;
            let Word(kind) = block.need("type")?;
            if kind == "tool_result" && name == "content" {
                turn.results.push(read_result(raw, block, cargo)?);
                return Ok(());
            }
            turn.blocks.push(raw);
            turn.is_rich |= block.raw("cache_control").is_some() || !matches!(&*kind, "text" | "tool_use");
            block.drop_defaults(&[("citations", "[]"), ("caller", r#"{"type":"direct"}"#)]);
            match &*kind {
                "text" => {
                    let Word(text) = block.need("text")?;
                    parts.push(json!({"type": "text", "text": text}));
                    texts.push(text);
                }
                "tool_use" => {
                    let arguments = block.need::<&RawValue>("input")?.get().into();
                    turn.calls.push(ToolCall { id: block.need("id")?, name: block.need("name")?, arguments });
                }
                "image" => {
                    cargo.image();
                    cargo.require("image");
                    match image(&block.need("source")?) {
                        Some(part) => parts.push(part),
                        None => cargo.foreign("image", RawValue::NULL),
                    }
                    has_image = true;
                }
                // Only the model that thought it can read it.
                "thinking" | "redacted_thinking" => {
                    cargo.unseen(raw);
                    return Ok(());
                }
                _ => {
                    cargo.foreign(&kind, raw);
                    return Ok(());
                }
            }
            block.unknown().into_iter().for_each(|field| cargo.foreign(&format!("{name}[].{field}"), raw));
            turn.is_rich |= block.unknown().is_some();
            Ok(())
        };
        read_one().map_err(|refusal: Refusal| refusal.within(format_args!("{name}[{at}]")))?;
    }
    Ok(Turn { text: texts.join("\n\n").into(), parts: has_image.then(|| parts.into()), ..turn })
}

fn read_result(raw: &RawValue, mut block: Object, cargo: &mut Cargo) -> Result<Message, Refusal> {
    let content =
        block.raw("content").map(|content| read_blocks("tool_result", content, cargo)).transpose()?;
    let Turn { text, parts, is_rich, .. } = content.unwrap_or_default();
    let mut message = Message {
        role: Speaker::Tool,
        tool_call_id: Some(block.need("tool_use_id")?),
        is_error: block.take("is_error")?.unwrap_or(false),
        ..Message::user(text)
    };
    if parts.is_some() {
        cargo.foreign("an image in a tool_result", RawValue::NULL);
    }
    let is_cached = block.raw("cache_control").is_some();
    block.unknown().into_iter().for_each(|name| cargo.foreign(&format!("tool_result.{name}"), raw));
    if is_rich || is_cached || block.unknown().is_some() {
        cargo.keep(&mut message, &[raw], None)?;
    }
    Ok(message)
}

/// The image as OpenAI's part, if that can say it.
fn image(source: &Value) -> Option<Value> {
    let url = match source["type"].as_str()? {
        "base64" => format!("data:{};base64,{}", source["media_type"].as_str()?, source["data"].as_str()?),
        "url" => source["url"].as_str()?.into(),
        _ => return None,
    };
    Some(json!({"type": "image_url", "image_url": {"url": url}}))
}

fn read_tools<'a>(raw: &'a RawValue, task: &mut Task, cargo: &mut Cargo<'a>) -> Result<(), Refusal> {
    for (at, written) in object::read::<Vec<&RawValue>>("tools", raw)?.into_iter().enumerate() {
        let mut read_one = || {
            let mut tool = Object::parse(written.get())?;
            if let Some(Word(kind)) = tool.take::<Word>("type")?.filter(|kind| kind.0 != "custom") {
                cargo.foreign(&format!("tools of type {kind:.40}"), written);
                // Some of the provider's own tools are still run by the caller, so their calls must come back.
                let named = |name| Tool { name, description: Text::default(), parameters: None };
                task.tools.extend(tool.take("name")?.map(named));
                return Ok(());
            }
            for hint in ["strict", "cache_control", "eager_input_streaming"] {
                tool.raw(hint);
            }
            task.tools.push(Tool {
                name: tool.need("name")?,
                description: tool.take("description")?.unwrap_or_default(),
                parameters: tool.take("input_schema")?,
            });
            tool.unknown().into_iter().for_each(|name| cargo.foreign(&format!("tools[].{name}"), written));
            Ok(())
        };
        read_one().map_err(|refusal: Refusal| refusal.within(format_args!("tools[{at}]")))?;
    }
    cargo.hint("tools", raw);
    Ok(())
}

fn read_tool_choice<'a>(raw: &'a RawValue, cargo: &mut Cargo<'a>) -> Result<(), Refusal> {
    let mut choice = Object::parse(raw.get())?;
    let is_serial = choice.take("disable_parallel_tool_use")?.unwrap_or(false);
    let translation = match &*choice.need::<Word>("type")?.0 {
        "auto" if !is_serial && choice.unknown().is_none() => return Ok(()),
        "auto" => Some(json!("auto")),
        "any" => Some(json!("required")),
        "none" => Some(json!("none")),
        "tool" => Some(json!({"type": "function", "function": {"name": choice.need::<String>("name")?}})),
        _ => None,
    };
    match translation.filter(|_| choice.unknown().is_none()) {
        Some(translation) => cargo.translate("tool_choice", raw, ("tool_choice", translation)),
        None => cargo.foreign_field("tool_choice", raw),
    }
    if is_serial {
        *cargo.translation_of("parallel_tool_calls") = false.into();
    }
    Ok(())
}

/// The colony checks the answer against the schema itself, so any model and any species can honour it.
fn read_format<'a>(request: &mut Object<'a>, task: &mut Task, cargo: &mut Cargo<'a>) -> Result<(), Refusal> {
    // Its name while it was in beta.
    let mut format: Option<Object> = request.take("output_format")?;
    if let Some(raw) = request.raw("output_config") {
        let mut config: Object = object::read("output_config", raw)?;
        format = config.take("format")?.or(format);
        if let Some(name) = config.unknown() {
            cargo.foreign(&format!("output_config.{name}"), raw);
            cargo.hint("output_config", raw);
        }
    }
    let Some(mut format) = format else { return Ok(()) };
    format.drop_defaults(&[("type", "\"json_schema\"")]);
    task.output = Some(format.need("schema").map_err(|refusal| refusal.within("output_config.format"))?);
    match format.unknown() {
        Some(name) => Err(Refusal::field(name, "it is not supported").within("output_config.format")),
        None => Ok(()),
    }
}
