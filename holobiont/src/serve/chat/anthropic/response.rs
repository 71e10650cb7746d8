use holobiont_core::{Id, Outcome, Text, ToolCall};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::provider::Protocol;
use crate::serve::body::write;
use crate::serve::chat::answer::{Events, Named, Served, Tokens, reason, replay};
use crate::serve::error::Refusal;

pub(in crate::serve::chat) const ID_PREFIX: &str = "msg_";
const REASONS: [&str; 4] = ["end_turn", "max_tokens", "tool_use", "refusal"];

#[derive(Serialize)]
#[serde(tag = "type", rename = "message")]
struct Message<'a> {
    id: Named,
    role: &'static str,
    model: &'a str,
    content: Vec<Block<'a>>,
    #[serde(flatten)]
    ending: Ending,
    usage: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    holobiont: Option<Served<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
    },
    #[serde(untagged)]
    Unknown(Value),
}

#[derive(Default, Serialize)]
struct Ending {
    stop_reason: Value,
    stop_sequence: Value,
}

/// Here the input leaves out what came from the cache, or was written to it.
#[derive(Default, Serialize)]
struct Usage {
    input_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    output_tokens: u64,
}

fn usage(outcome: &Outcome) -> Usage {
    let Tokens { input, cached, written, output } = outcome.into();
    Usage {
        input_tokens: input - cached - written,
        cache_read_input_tokens: cached,
        cache_creation_input_tokens: written,
        output_tokens: output,
    }
}

fn ending(outcome: &Outcome, replay: &Value) -> Ending {
    let stop_reason = match replay["stop_reason"].as_str() {
        Some(rare @ ("stop_sequence" | "pause_turn")) => rare,
        _ => reason(outcome, REASONS),
    };
    Ending { stop_reason: stop_reason.into(), stop_sequence: replay["stop_sequence"].clone() }
}

/// The protocol has no way to give arguments that are not an object.
fn input(call: &ToolCall) -> Result<&RawValue, Refusal> {
    let input =
        serde_json::from_str::<&RawValue>(&call.arguments).ok().filter(|raw| raw.get().starts_with('{'));
    input.ok_or_else(|| {
        let message = format!("the model's arguments for the tool {:.64?} are not a JSON object", call.name);
        holobiont_core::Error::new(holobiont_core::Code::ModelFailed, message).into()
    })
}

pub(in crate::serve::chat) fn whole<'a>(
    outcome: &'a Outcome,
    asked: &'a str,
) -> Result<impl Serialize + 'a, Refusal> {
    let (replay, text) = (replay(outcome), outcome.answer.as_deref().unwrap_or_default());
    let written = replay["content"].as_array().map_or(&[][..], Vec::as_slice);
    // The model's own blocks keep their order and citations, unless the colony has changed the text.
    let is_intact = !written.is_empty()
        && written.iter().filter_map(|block| block["text"].as_str()).collect::<String>() == text;
    let is_kept = |block: &&Value| block["type"] != "tool_use" && (is_intact || block["type"] != "text");
    let mut content: Vec<_> = written.iter().filter(is_kept).cloned().map(Block::Unknown).collect();
    if !is_intact && (!text.is_empty() || outcome.tool_calls.is_empty()) {
        content.push(Block::Text { text });
    }
    for call in &outcome.tool_calls {
        content.push(Block::ToolUse { id: &call.id, name: &call.name, input: input(call)? });
    }
    Ok(Message {
        id: Named(ID_PREFIX, outcome.id),
        role: "assistant",
        model: outcome.model.as_deref().unwrap_or(asked),
        content,
        ending: ending(outcome, &replay),
        usage: usage(outcome),
        holobiont: Some(outcome.into()),
    })
}

/// Writes the event `kind`, with `fields` beside its type.
fn event(out: &mut Vec<u8>, kind: &str, fields: &impl Serialize) {
    #[derive(Serialize)]
    struct Event<'a, T> {
        r#type: &'a str,
        #[serde(flatten)]
        fields: &'a T,
    }
    for part in ["event: ", kind, "\ndata: "] {
        out.extend_from_slice(part.as_bytes());
    }
    write(out, &Event { r#type: kind, fields });
    out.extend_from_slice(b"\n\n");
}

#[derive(Serialize)]
struct Delta<T> {
    index: usize,
    delta: T,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text_delta")]
struct MoreText<'a> {
    text: &'a str,
}

pub(in crate::serve::chat) struct Blocks {
    id: Id,
    model: Text,
    /// Of the block that is open, or else of the next.
    index: usize,
    /// Whether the open block is one of text.
    open: Option<bool>,
}

impl Blocks {
    pub fn new(id: Id, model: Text) -> Self {
        Self { id, model, index: 0, open: None }
    }

    fn open(&mut self, block: &Value, out: &mut Vec<u8>) {
        self.close(out);
        event(out, "content_block_start", &json!({"index": self.index, "content_block": block}));
        self.open = Some(block["type"] == "text");
    }

    fn open_text(&mut self, out: &mut Vec<u8>) {
        if self.open != Some(true) {
            self.open(&json!({"type": "text", "text": ""}), out);
        }
    }

    fn extend(&self, delta: impl Serialize, out: &mut Vec<u8>) {
        event(out, "content_block_delta", &Delta { index: self.index, delta });
    }

    fn close(&mut self, out: &mut Vec<u8>) {
        if self.open.take().is_some() {
            event(out, "content_block_stop", &json!({"index": self.index}));
            self.index += 1;
        }
    }
}

impl Events for Blocks {
    fn start(&mut self, out: &mut Vec<u8>) {
        let message = Message {
            id: Named(ID_PREFIX, self.id),
            role: "assistant",
            model: &self.model,
            content: Vec::new(),
            ending: Ending::default(),
            usage: Usage::default(),
            holobiont: None,
        };
        event(out, "message_start", &std::collections::BTreeMap::from([("message", message)]));
    }

    fn text(&mut self, text: &Text, out: &mut Vec<u8>) {
        self.open_text(out);
        self.extend(MoreText { text }, out);
    }

    fn aside(&mut self, aside: Value, out: &mut Vec<u8>) {
        if aside["type"] == "content_block_start" {
            self.open(&aside["content_block"], out);
        } else if aside["delta"]["type"] == "citations_delta" {
            self.open_text(out);
            self.extend(&aside["delta"], out);
        } else if self.open == Some(false) {
            self.extend(&aside["delta"], out);
        }
    }

    fn end(&mut self, outcome: &Outcome, out: &mut Vec<u8>) {
        if let Some(refusal) = outcome.tool_calls.iter().find_map(|call| input(call).err()) {
            return self.fail(&refusal, out);
        }
        for ToolCall { id, name, arguments } in &outcome.tool_calls {
            self.open(&json!({"type": "tool_use", "id": id, "name": name, "input": {}}), out);
            self.extend(json!({"type": "input_json_delta", "partial_json": arguments}), out);
        }
        self.close(out);
        let (delta, served) = (ending(outcome, &replay(outcome)), Served::from(outcome));
        event(out, "message_delta", &json!({"delta": delta, "usage": usage(outcome), "holobiont": served}));
        event(out, "message_stop", &json!({}));
    }

    fn fail(&mut self, refusal: &Refusal, out: &mut Vec<u8>) {
        event(out, "error", &json!({"error": refusal.to_json(Protocol::Anthropic)["error"]}));
    }
}
