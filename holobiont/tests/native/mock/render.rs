//! A turn in the words of each protocol.

use holobiont::provider::Protocol::{self, Anthropic, OpenAi};
use serde_json::{Value, json};

use super::script::Turn;

pub(super) fn error(protocol: Protocol, code: &str, message: &str) -> Value {
    match protocol {
        Anthropic => json!({"type": "error", "error": {"type": code, "message": message}}),
        OpenAi => json!({"error": {"type": code, "code": code, "message": message, "param": null}}),
    }
}

pub(super) fn whole(protocol: Protocol, turn: &Turn) -> Value {
    let (finish, usage) = (finish(protocol, turn), usage(protocol, turn));
    if protocol == OpenAi {
        let calls = turn.tools.iter().map(|[id, name, arguments]| {
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
        });
        let message =
            json!({"role": "assistant", "content": turn.text, "tool_calls": calls.collect::<Value>()});
        return json!({"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage});
    }
    let calls = turn.tools.iter().map(|[id, name, arguments]| {
        let input = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
        json!({"type": "tool_use", "id": id, "name": name, "input": input})
    });
    let content: Value = [json!({"type": "text", "text": turn.text})].into_iter().chain(calls).collect();
    json!({"type": "message", "role": "assistant", "content": content, "stop_reason": finish, "usage": usage})
}

pub(super) fn events(protocol: Protocol, turn: &Turn) -> Vec<String> {
    let words = turn.text.split_inclusive(' ').take(turn.break_after.unwrap_or(usize::MAX));
    let mut events: Vec<Value> = match protocol {
        OpenAi => words.map(|word| choice(json!({"content": word}))).collect(),
        Anthropic => {
            let usage = turn.usage.map(|(input, _)| json!({"input_tokens": input, "output_tokens": 1}));
            let start = json!({"type": "message_start", "message": {"content": [], "usage": usage}});
            let deltas = words.map(|word| json!({"type": "text_delta", "text": word}));
            [vec![start, json!({"type": "ping"})], block(0, json!({"type": "text", "text": ""}), deltas)]
                .concat()
        }
    };
    match (turn.break_after, protocol) {
        (Some(_), _) => events.push(error(protocol, "overloaded_error", "Overloaded")),
        (None, Anthropic) => events.extend(anthropic_ending(turn)),
        (None, OpenAi) => events.extend(openai_ending(turn)),
    }
    let framed = events.iter().map(|event| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    });
    framed.chain((protocol == OpenAi).then(|| "data: [DONE]\n\n".into())).collect()
}

fn anthropic_ending(turn: &Turn) -> Vec<Value> {
    let calls = (1..).zip(&turn.tools).flat_map(|(index, [id, name, arguments])| {
        let deltas = halves(arguments).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        block(index, json!({"type": "tool_use", "id": id, "name": name, "input": {}}), deltas)
    });
    let stop = json!({"stop_reason": finish(Anthropic, turn)});
    let end = json!({"type": "message_delta", "delta": stop, "usage": usage(Anthropic, turn)});
    calls.chain([end, json!({"type": "message_stop"})]).collect()
}

/// The calls' fragments take turns, so that only their indexes join them.
fn openai_ending(turn: &Turn) -> Vec<Value> {
    let calls = || turn.tools.iter().enumerate();
    let heads = calls().map(|(index, [id, name, arguments])| {
        json!({"index": index, "id": id, "function": {"name": name, "arguments": halves(arguments)[0]}})
    });
    let tails = calls().map(
        |(index, [.., arguments])| json!({"index": index, "function": {"arguments": halves(arguments)[1]}}),
    );
    let stop = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish(OpenAi, turn)}]});
    let count = json!({"choices": [], "usage": usage(OpenAi, turn)});
    heads.chain(tails).map(|call| choice(json!({"tool_calls": [call]}))).chain([stop, count]).collect()
}

fn choice(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}], "usage": null})
}

fn block(index: usize, start: Value, deltas: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut events = vec![json!({"type": "content_block_start", "index": index, "content_block": start})];
    events.extend(
        deltas
            .into_iter()
            .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
    );
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn finish(protocol: Protocol, turn: &Turn) -> &str {
    match (protocol, turn.finish.as_deref(), turn.tools.is_empty()) {
        (Anthropic, Some("length"), _) => "max_tokens",
        (_, Some(reason), _) => reason,
        (Anthropic, None, true) => "end_turn",
        (Anthropic, None, false) => "tool_use",
        (OpenAi, None, true) => "stop",
        (OpenAi, None, false) => "tool_calls",
    }
}

fn usage(protocol: Protocol, turn: &Turn) -> Option<Value> {
    turn.usage.map(|(input, output)| match protocol {
        Anthropic => json!({"input_tokens": input, "output_tokens": output}),
        OpenAi => {
            json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output})
        }
    })
}
