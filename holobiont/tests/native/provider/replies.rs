//! What is made of a reply.

use holobiont::provider::Protocol::{self, Anthropic, OpenAi};
use holobiont::{Message, Reply, Request, Speaker, Stop, Usage};
use serde_json::{Value, json};

use super::{WAYS, answer_to, request, streamed, tool};
use crate::mock::{Mock, Script};

fn calls(reply: &Reply) -> Vec<[&str; 3]> {
    reply.tool_calls.iter().map(|call| [&*call.id, &*call.name, &*call.arguments]).collect()
}

#[tokio::test]
async fn text_comes_whole_or_piece_by_piece() {
    let mock = Mock::start(|_| Script::text("naïve 蜜蜂 🐝"));
    for (protocol, stream) in WAYS {
        let (reply, pieces) = streamed(&mock.provider(protocol, "m"), request("Hi", stream)).await;
        assert_eq!(reply.unwrap(), Reply::from("naïve 蜜蜂 🐝").with_usage(10, 5));
        assert_eq!(pieces, if stream { &["naïve ", "蜜蜂 ", "🐝"][..] } else { &[] });
    }
}

#[tokio::test]
async fn two_tool_calls_arrive_with_their_ids_and_stop_reason() {
    for (protocol, stream) in WAYS {
        let script =
            Script::tools([("a", "weather", r#"{"city":"Porto"}"#), ("b", "time", r#"{"zone":"WET"}"#)]);
        let reply = answer_to(script, protocol, stream).await.unwrap();
        assert_eq!(reply.stop, Stop::ToolCalls);
        assert_eq!(
            calls(&reply),
            [["a", "weather", r#"{"city":"Porto"}"#], ["b", "time", r#"{"zone":"WET"}"#]]
        );
    }
}

#[tokio::test]
async fn streamed_tool_calls_that_share_an_index_stay_apart() {
    let call = |id: &str| {
        let call = json!({"index": 0, "id": id, "function": {"name": "f", "arguments": {"x": id}}});
        json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]})
    };
    let reply = answer_to(Script::events(&[call("a"), call("b")]), OpenAi, true).await.unwrap();
    assert_eq!(calls(&reply), [["a", "f", r#"{"x":"a"}"#], ["b", "f", r#"{"x":"b"}"#]]);
}

#[tokio::test]
async fn a_tool_call_that_was_cut_off_is_not_offered() {
    for (protocol, stream) in WAYS {
        let reply =
            answer_to(Script::tools([("a", "delete", "")]).finish("length"), protocol, stream).await.unwrap();
        assert_eq!((reply.stop, reply.tool_calls.len()), (Stop::Length, 0));
    }
}

#[tokio::test]
async fn stop_reasons_are_named() {
    let reasons = [
        (Anthropic, "stop_sequence", Stop::End),
        (Anthropic, "model_context_window_exceeded", Stop::Length),
        (Anthropic, "pause_turn", Stop::Length),
        (Anthropic, "refusal", Stop::Refusal),
        (Anthropic, "tool_use", Stop::End),
        (OpenAi, "content_filter", Stop::Refusal),
        (OpenAi, "never_seen_before", Stop::End),
    ];
    for (protocol, reason, stop) in reasons {
        assert_eq!(
            answer_to(Script::text("x").finish(reason), protocol, true).await.unwrap().stop,
            stop,
            "{reason}"
        );
    }
    let declined =
        json!({"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]});
    let reply = answer_to(Script::json(declined), OpenAi, false).await.unwrap();
    assert_eq!((reply.stop, &*reply.text), (Stop::Refusal, "No."));
}

#[tokio::test]
async fn all_text_blocks_are_joined_and_unknown_ones_passed_over() {
    let content = json!([{"type": "text", "text": "a"}, {"type": "hologram", "text": "?"}, 7, {"type": "text", "text": "b"}]);
    let reply =
        answer_to(Script::json(json!({"content": content, "usage": null, "new": 1})), Anthropic, false).await;
    assert_eq!(reply.unwrap(), Reply::from("ab"));
}

#[tokio::test]
async fn cached_tokens_are_part_of_the_input_in_both_protocols() {
    let expected = Usage { cached_tokens: 900, cache_write_tokens: 90, ..Usage::new(1000, 7) };
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 90, "output_tokens": 7});
    let reply = answer_to(Script::json(json!({"content": [], "usage": usage})), Anthropic, false).await;
    assert_eq!(reply.unwrap().usage, expected);
    let details = json!({"cached_tokens": 900, "cache_write_tokens": 90});
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": details});
    let reply =
        answer_to(Script::json(json!({"choices": [{"message": {}}], "usage": usage})), OpenAi, false).await;
    assert_eq!(reply.unwrap().usage, expected);
}

#[tokio::test]
async fn usage_that_is_missing_or_zero_is_unknown() {
    for (protocol, stream) in WAYS {
        for script in [Script::text("x").no_usage(), Script::text("x").usage(0, 0)] {
            assert_eq!(answer_to(script, protocol, stream).await.unwrap().usage, Usage::default());
        }
    }
}

#[tokio::test]
async fn a_server_that_ignores_the_wish_for_a_stream_is_understood() {
    let body = json!({"choices": [{"message": {"content": "whole"}}]});
    assert_eq!(&*answer_to(Script::json(body), OpenAi, true).await.unwrap().text, "whole");
}

/// The assistant's turn as `model` is sent it, after model `m` has answered with `script`.
async fn replayed(script: Script, protocol: Protocol, model: &str) -> Value {
    let mock = Mock::start(move |_| script.clone());
    let mut request = Request { tools: vec![tool("f")], ..request("Hi", true) };
    let (reply, pieces) = streamed(&mock.provider(protocol, "m"), request.clone()).await;
    assert!(pieces.is_empty(), "reasoning is no part of the answer");
    let Reply { text, tool_calls, replay, .. } = reply.unwrap();
    request.messages.push(Message { tool_calls, replay, ..Message::assistant(text) });
    request.messages.push(Message {
        role: Speaker::Tool,
        tool_call_id: Some("a".into()),
        ..Message::user("1")
    });
    mock.provider(protocol, model).call(request).await.unwrap();
    mock.calls()[1].body["messages"][1].clone()
}

#[tokio::test]
async fn thinking_goes_back_untouched_and_in_order_to_the_model_that_thought() {
    let start = |index: u8, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index: u8, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let redacted = json!({"type": "redacted_thinking", "data": "xyz"});
    let script = Script::events(&[
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, json!({"type": "thinking_delta", "thinking": "Let me "})),
        delta(0, json!({"type": "thinking_delta", "thinking": "see."})),
        delta(0, json!({"type": "signature_delta", "signature": "c2ln"})),
        start(1, redacted.clone()),
        start(2, json!({"type": "tool_use", "id": "a", "name": "f", "input": {}})),
        delta(2, json!({"type": "input_json_delta", "partial_json": "{\"x\": 1}"})),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ]);
    let thinking = json!({"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"});
    let call = json!({"type": "tool_use", "id": "a", "name": "f", "input": {"x": 1}});
    assert_eq!(replayed(script.clone(), Anthropic, "m").await["content"], json!([thinking, redacted, call]));
    assert_eq!(replayed(script, Anthropic, "other").await["content"], json!([call]));
}

#[tokio::test]
async fn reasoning_goes_back_under_the_name_that_it_came_by() {
    for name in ["reasoning_content", "reasoning"] {
        let delta = |delta: Value| json!({"choices": [{"delta": delta}]});
        let call =
            json!({"index": 0, "id": "a", "function": {"name": "f"}, "extra_content": {"signature": "c2ln"}});
        let script = Script::events(&[
            delta(json!({name: "Let me ", "content": null})),
            delta(json!({name: "see."})),
            delta(json!({name: null, "tool_calls": [call]})),
            json!({"choices": [{"finish_reason": "tool_calls"}]}),
        ]);
        let turn = replayed(script, OpenAi, "m").await;
        assert_eq!(turn[name], "Let me see.");
        assert_eq!(turn["tool_calls"][0]["extra_content"]["signature"], "c2ln");
    }
}
