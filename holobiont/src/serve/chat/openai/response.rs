use holobiont_core::{Id, Outcome, Text, ToolCall};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::clock;
use crate::provider::Protocol;
use crate::serve::body::write;
use crate::serve::chat::answer::{Events, Named, Served, Tokens, reason, replay};
use crate::serve::error::Refusal;

pub(in crate::serve::chat) const ID_PREFIX: &str = "chatcmpl-";
const REASONS: [&str; 4] = ["stop", "length", "tool_calls", "content_filter"];

#[derive(Serialize)]
struct Completion<'a> {
    id: Named,
    object: &'static str,
    created: u64,
    model: &'a str,
    choices: [Choice<'a>; 1],
    usage: Usage,
    holobiont: Served<'a>,
}

#[derive(Serialize)]
struct Choice<'a> {
    index: u8,
    message: Turn<'a>,
    logprobs: Option<Value>,
    finish_reason: &'static str,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Option<&'a str>,
    refusal: (),
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Value>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Serialize)]
struct Usage {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
    prompt_tokens_details: Details,
}

#[derive(Serialize)]
struct Details {
    cached_tokens: u64,
}

fn usage(outcome: &Outcome) -> Usage {
    let Tokens { input, cached, output, .. } = outcome.into();
    Usage {
        prompt_tokens: input,
        completion_tokens: output,
        total_tokens: input + output,
        prompt_tokens_details: Details { cached_tokens: cached },
    }
}

fn tool_calls<'a>(calls: &'a [ToolCall], replay: &'a Value) -> impl Iterator<Item = Value> + 'a {
    calls.iter().enumerate().map(|(index, ToolCall { id, name, arguments })| {
        let mut call =
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
        if let signed @ Value::Object(_) = &replay["extra_content"][index] {
            call["extra_content"] = signed.clone();
        }
        call
    })
}

fn fields(value: Option<Value>) -> Map<String, Value> {
    if let Some(Value::Object(fields)) = value { fields } else { Map::new() }
}

pub(in crate::serve::chat) fn whole<'a>(outcome: &'a Outcome, asked: &'a str) -> impl Serialize + 'a {
    let mut replay = replay(outcome);
    let mut unknown = fields(replay.get_mut("choice").map(Value::take));
    let message = Turn {
        role: "assistant",
        content: outcome.answer.as_deref().filter(|text| !text.is_empty() || outcome.tool_calls.is_empty()),
        refusal: (),
        tool_calls: tool_calls(&outcome.tool_calls, &replay).collect(),
        unknown: fields(unknown.remove("message")),
    };
    let (logprobs, finish_reason) = (unknown.remove("logprobs"), reason(outcome, REASONS));
    Completion {
        id: Named(ID_PREFIX, outcome.id),
        object: "chat.completion",
        created: clock::now() / 1000,
        model: outcome.model.as_deref().unwrap_or(asked),
        choices: [Choice { index: 0, message, logprobs, finish_reason, unknown }],
        usage: usage(outcome),
        holobiont: outcome.into(),
    }
}

pub(in crate::serve::chat) struct Chunks {
    /// What every chunk begins with, up to its choices.
    head: Vec<u8>,
    with_usage: bool,
}

impl Chunks {
    pub fn new(id: Id, model: &str, with_usage: bool) -> Self {
        let created = clock::now() / 1000;
        let head = format!(
            r#"data: {{"id":"{ID_PREFIX}{id}","object":"chat.completion.chunk","created":{created},"model":"#
        );
        let mut head = head.into_bytes();
        write(&mut head, model);
        head.extend_from_slice(br#","choices":["#);
        Self { head, with_usage }
    }

    /// A chunk with one choice, whose delta is written by `delta`.
    fn delta(&self, out: &mut Vec<u8>, delta: impl FnOnce(&mut Vec<u8>)) {
        out.extend_from_slice(&self.head);
        out.extend_from_slice(br#"{"index":0,"delta":{"#);
        delta(out);
        out.extend_from_slice(b"},\"finish_reason\":null}]}\n\n");
    }
}

impl Events for Chunks {
    fn start(&mut self, out: &mut Vec<u8>) {
        self.delta(out, |out| out.extend_from_slice(br#""role":"assistant","content":"""#));
    }

    fn text(&mut self, text: &Text, out: &mut Vec<u8>) {
        self.delta(out, |out| {
            out.extend_from_slice(br#""content":"#);
            write(out, text);
        });
    }

    fn aside(&mut self, aside: Value, out: &mut Vec<u8>) {
        let mut choice = fields(Some(json!({"index": 0, "delta": {}, "finish_reason": null})));
        choice.append(&mut fields(Some(aside)));
        out.extend_from_slice(&self.head);
        write(out, &choice);
        out.extend_from_slice(b"]}\n\n");
    }

    fn end(&mut self, outcome: &Outcome, out: &mut Vec<u8>) {
        let replay = if outcome.tool_calls.is_empty() { Value::Null } else { replay(outcome) };
        for (index, mut call) in tool_calls(&outcome.tool_calls, &replay).enumerate() {
            call["index"] = index.into();
            self.delta(out, |out| {
                out.extend_from_slice(br#""tool_calls":"#);
                write(out, &[call]);
            });
        }
        out.extend_from_slice(&self.head);
        out.extend_from_slice(br#"{"index":0,"delta":{},"finish_reason":"#);
        write(out, reason(outcome, REASONS));
        out.extend_from_slice(br#"}],"holobiont":"#);
        write(out, &Served::from(outcome));
        out.extend_from_slice(b"}\n\n");
        if self.with_usage {
            out.extend_from_slice(&self.head);
            out.extend_from_slice(br#"],"usage":"#);
            write(out, &usage(outcome));
            out.extend_from_slice(b"}\n\n");
        }
        out.extend_from_slice(b"data: [DONE]\n\n");
    }

    fn fail(&mut self, refusal: &Refusal, out: &mut Vec<u8>) {
        out.extend_from_slice(b"data: ");
        write(out, &refusal.to_json(Protocol::OpenAi));
        out.extend_from_slice(b"\n\n");
    }
}
