use holobiont_core::{Json, Message, Speaker, Task, Text, Tool, ToolCall};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::provider::Protocol;
use crate::serve::chat::ask::Ask;
use crate::serve::chat::cargo::Cargo;
use crate::serve::chat::object::{self, Object, Word, is_string};
use crate::serve::error::Refusal;

/// Many clients send these whether or not their user has set them.
const DEFAULTS: &[(&str, &str)] = &[
    ("n", "1"),
    ("top_p", "1"),
    ("frequency_penalty", "0"),
    ("presence_penalty", "0"),
    ("logprobs", "false"),
    ("top_logprobs", "0"),
    ("service_tier", "\"auto\""),
    ("logit_bias", "{}"),
    ("store", "false"),
    ("stop", "[]"),
    ("tools", "[]"),
    ("tool_choice", "\"auto\""),
    ("parallel_tool_calls", "true"),
    ("modalities", "[\"text\"]"),
];
const HINTS: [&str; 5] =
    ["user", "safety_identifier", "metadata", "prompt_cache_key", "prompt_cache_retention"];

pub(in crate::serve::chat) fn read(mut request: Object, ask: &mut Ask) -> Result<(), Refusal> {
    let (task, mut cargo) = (&mut ask.task, Cargo::new(Protocol::OpenAi));
    request.drop_defaults(DEFAULTS);
    task.max_tokens = request.take("max_completion_tokens")?.or(request.take("max_tokens")?);
    if let Some(mut options) = request.take::<Object>("stream_options")? {
        ask.streams_usage = options.take("include_usage")?.unwrap_or(false);
        options.raw("include_obfuscation");
        if let Some(name) = options.unknown() {
            return Err(Refusal::field(name, "it is not supported").within("stream_options"));
        }
    }
    for (at, turn) in request.need::<Vec<&RawValue>>("messages")?.into_iter().enumerate() {
        read_turn(turn, task, &mut cargo)
            .map_err(|refusal| refusal.within(format_args!("messages[{at}]")))?;
    }
    cargo.last_turn(&task.messages);
    if let Some(tools) = request.raw("tools") {
        read_tools(tools, task, &mut cargo)?;
    }
    read_tool_choice(&mut request, task, &mut cargo)?;
    if let Some(format) = request.raw("response_format") {
        read_format(format, task, &mut cargo).map_err(|refusal| refusal.within("response_format"))?;
    }
    if let Some(top_p) = request.raw("top_p") {
        cargo.translate("top_p", top_p, ("top_p", object::read::<f64>("top_p", top_p)?.into()));
    }
    if let Some(stop) = request.raw("stop") {
        let sequences: Vec<String> =
            if is_string(stop) { vec![object::read("stop", stop)?] } else { object::read("stop", stop)? };
        cargo.translate("stop", stop, ("stop_sequences", sequences.into()));
    }
    for name in HINTS {
        request.raw(name).into_iter().for_each(|value| cargo.hint(name, value));
    }
    // These are Anthropic's, or ours to set, so no provider would be sent them.
    if request.raw("system").is_some() {
        return Err(Refusal::field("system", "in this protocol it is a message with the role `system`"));
    }
    task.extras = Some(cargo.finish(request)?);
    Ok(())
}

/// What a turn's `content` holds.
#[derive(Default)]
struct Content {
    text: Text,
    /// Its parts as Anthropic's blocks, if there is an image among them.
    blocks: Option<Value>,
    /// Whether it holds anything but text.
    is_rich: bool,
}

fn read_turn(raw: &RawValue, task: &mut Task, cargo: &mut Cargo) -> Result<(), Refusal> {
    let mut turn = Object::parse(raw.get())?;
    turn.drop_defaults(&[("annotations", "[]"), ("tool_calls", "[]")]);
    let Word(role) = turn.need("role")?;
    let content = turn.raw("content").map(|content| read_content(content, &role, cargo)).transpose()?;
    let Content { text, blocks, mut is_rich } = content.unwrap_or_default();
    let mut message = Message::user(text);
    match &*role {
        "user" | "system" | "developer" => {}
        "assistant" => {
            message.role = Speaker::Assistant;
            for call in turn.take::<Vec<&RawValue>>("tool_calls")?.into_iter().flatten() {
                is_rich |=
                    read_call(call, &mut message, cargo).map_err(|refusal| refusal.within("tool_calls"))?;
            }
            // The SDKs' helpers leave this in a message that they have parsed.
            turn.raw("parsed");
            for reasoning in
                ["reasoning_content", "reasoning", "reasoning_details"].map(|name| turn.raw(name))
            {
                reasoning.into_iter().for_each(|value| cargo.unseen(value));
                is_rich |= reasoning.is_some();
            }
        }
        "tool" => {
            (message.role, message.tool_call_id) = (Speaker::Tool, Some(turn.need("tool_call_id")?));
            is_rich |= turn.raw("name").is_some();
        }
        _ => {
            cargo.foreign(&format!("role: {role:.40}"), RawValue::NULL);
            is_rich = true;
        }
    }
    for (name, value) in turn.rest() {
        cargo.foreign(&format!("messages[].{name}"), value);
        is_rich = true;
    }
    if matches!(&*role, "system" | "developer") {
        if !is_rich && task.messages.is_empty() {
            let earlier =
                task.system.take().map(|earlier| format!("{earlier}\n\n{}", message.content).into());
            task.system = earlier.or(Some(message.content));
            return Ok(());
        }
        // Models of other protocols get it in its place, as a user's turn.
        is_rich = true;
    }
    if is_rich {
        cargo.keep(&mut message, &raw, blocks)?;
    }
    task.messages.push(message);
    Ok(())
}

fn read_content(raw: &RawValue, role: &str, cargo: &mut Cargo) -> Result<Content, Refusal> {
    if is_string(raw) {
        return Ok(Content { text: (*object::read::<Word>("content", raw)?.0).into(), ..Content::default() });
    }
    let (mut texts, mut blocks, mut has_image, mut is_rich) = (Vec::new(), Vec::new(), false, false);
    for raw in object::read::<Vec<&RawValue>>("content", raw)? {
        let mut part = Object::parse(raw.get()).map_err(|refusal| refusal.within("content"))?;
        let Word(kind) = part.need("type")?;
        is_rich |= part.raw("cache_control").is_some() || kind != "text";
        if kind == "text" {
            let Word(text) = part.need("text")?;
            blocks.extend((!text.trim().is_empty()).then(|| json!({"type": "text", "text": text})));
            texts.push(text);
        } else if kind == "image_url" {
            cargo.image();
            match part.take::<Object>("image_url").ok().flatten().and_then(image).filter(|_| role == "user") {
                Some(block) => blocks.push(block),
                None => cargo.foreign("image_url", RawValue::NULL),
            }
            cargo.require("image_url");
            has_image = true;
        } else {
            cargo.foreign(&kind, raw);
            continue;
        }
        if let Some(name) = part.unknown() {
            cargo.foreign(&format!("content[].{name}"), raw);
            is_rich = true;
        }
    }
    Ok(Content { text: texts.join("\n\n").into(), blocks: has_image.then(|| blocks.into()), is_rich })
}

/// The image as Anthropic's block, if that can say all of it.
fn image(mut image: Object) -> Option<Value> {
    image.drop_defaults(&[("detail", "\"auto\"")]);
    let Word(url) = image.need("url").ok()?;
    let source = match url.strip_prefix("data:") {
        Some(inline) => {
            let (media_type, data) = inline.split_once(";base64,")?;
            json!({"type": "base64", "media_type": media_type, "data": data})
        }
        None => json!({"type": "url", "url": url}),
    };
    image.unknown().is_none().then(|| json!({"type": "image", "source": source}))
}

/// Tells whether the call holds more than a [`ToolCall`] does.
fn read_call(raw: &RawValue, message: &mut Message, cargo: &mut Cargo) -> Result<bool, Refusal> {
    let mut call = Object::parse(raw.get())?;
    call.drop_defaults(&[("type", "\"function\"")]);
    call.raw("index");
    let id = call.need("id")?;
    if let Some(mut function) = call.take::<Object>("function")? {
        let (name, arguments) = (function.need("name")?, function.take("arguments")?.unwrap_or_default());
        message.tool_calls.push(ToolCall { id, name, arguments });
    }
    // Gemini's signature of the thought behind the call, which means nothing to another model.
    let is_signed = call.raw("extra_content").is_some();
    call.unknown().into_iter().for_each(|name| cargo.foreign(&format!("tool_calls[].{name}"), raw));
    Ok(is_signed || call.unknown().is_some())
}

fn read_tools<'a>(raw: &'a RawValue, task: &mut Task, cargo: &mut Cargo<'a>) -> Result<(), Refusal> {
    for (at, written) in object::read::<Vec<&RawValue>>("tools", raw)?.into_iter().enumerate() {
        let mut read_one = || {
            let mut tool = Object::parse(written.get())?;
            let Word(kind) = tool.need("type")?;
            if kind != "function" {
                cargo.foreign(&format!("tools of type {kind:.40}"), written);
                return Ok(());
            }
            let mut function: Object = tool.need("function")?;
            // It promises that the arguments fit the schema, which the caller has to check with any other model.
            function.raw("strict");
            tool.raw("cache_control");
            task.tools.push(Tool {
                name: function.need("name")?,
                description: function.take("description")?.unwrap_or_default(),
                parameters: function.take("parameters")?,
            });
            let unknown = tool.unknown().or(function.unknown());
            unknown.into_iter().for_each(|name| cargo.foreign(&format!("tools[].{name}"), written));
            Ok(())
        };
        read_one().map_err(|refusal: Refusal| refusal.within(format_args!("tools[{at}]")))?;
    }
    cargo.hint("tools", raw);
    Ok(())
}

fn read_tool_choice<'a>(request: &mut Object<'a>, task: &Task, cargo: &mut Cargo<'a>) -> Result<(), Refusal> {
    if task.tools.is_empty() {
        request.drop_defaults(&[("tool_choice", "\"none\""), ("parallel_tool_calls", "false")]);
        return Ok(());
    }
    if let Some(raw) = request.raw("tool_choice") {
        let choice: Value = object::read("tool_choice", raw)?;
        let translation = match (choice.as_str(), choice["function"]["name"].as_str()) {
            (Some("none"), _) => Some(json!({"type": "none"})),
            (Some("required"), _) => Some(json!({"type": "any"})),
            (_, name) => name.map(|name| json!({"type": "tool", "name": name})),
        };
        match translation {
            Some(translation) => cargo.translate("tool_choice", raw, ("tool_choice", translation)),
            None => cargo.foreign_field("tool_choice", raw),
        }
    }
    if let Some(raw) = request.raw("parallel_tool_calls") {
        let is_parallel: bool = object::read("parallel_tool_calls", raw)?;
        let mut choice = Some(cargo.translation_of("tool_choice").take()).filter(Value::is_object);
        let choice = choice.get_or_insert(json!({"type": "auto"}));
        if choice["type"] != "none" {
            choice["disable_parallel_tool_use"] = (!is_parallel).into();
        }
        cargo.translate("parallel_tool_calls", raw, ("tool_choice", choice.take()));
    }
    Ok(())
}

/// The colony checks the answer against the schema itself, so any model and any species can honour it.
fn read_format<'a>(raw: &'a RawValue, task: &mut Task, cargo: &mut Cargo<'a>) -> Result<(), Refusal> {
    let mut format = Object::parse(raw.get())?;
    let any_object = || r#"{"type":"object"}"#.parse::<Json>();
    match &*format.need::<Word>("type")?.0 {
        "text" if format.unknown().is_none() => return Ok(()),
        "json_object" => task.output = Some(any_object()?),
        "json_schema" => {
            let schema = format.need::<Object>("json_schema")?.take("schema")?;
            task.output = Some(schema.map_or_else(any_object, Ok)?);
        }
        _ => cargo.foreign("response_format", raw),
    }
    format.unknown().into_iter().for_each(|name| cargo.foreign(&format!("response_format.{name}"), raw));
    cargo.hint("response_format", raw);
    Ok(())
}
