//! What is sent.

use holobiont::provider::Protocol::{self, Anthropic, OpenAi};
use holobiont::provider::{Auth, Endpoint, PRESETS, Preset};
use holobiont::{Code, FailureKind, Message, Provider, Request, Speaker, ToolCall};
use serde_json::json;

use super::{request, tool};
use crate::mock::{Call, KEY, Mock, PROTOCOLS, Script};

async fn sent(protocol: Protocol, change: impl FnOnce(&mut Endpoint), request: Request) -> Call {
    let mock = Mock::start(|_| Script::text("ok"));
    let mut endpoint = mock.endpoint(protocol, "m");
    change(&mut endpoint);
    Provider::http(endpoint).unwrap().call(request).await.unwrap();
    mock.calls().remove(0)
}

fn after_two_tools() -> Request {
    let call = |id: &str, arguments: &str| ToolCall {
        id: id.into(),
        name: "add".into(),
        arguments: arguments.into(),
    };
    let result = |id: &str, text: &str, is_error| Message {
        role: Speaker::Tool,
        tool_call_id: Some(id.into()),
        is_error,
        ..Message::user(text)
    };
    let asked =
        Message { tool_calls: vec![call("a", r#"{"x":1}"#), call("b", "{}")], ..Message::assistant("") };
    let messages = vec![Message::user("Hi"), asked, result("a", "1", false), result("b", "no x", true)];
    Request { system: "Be brief.".into(), messages, tools: vec![tool("add")], ..request("", false) }
}

#[tokio::test]
async fn an_anthropic_request_has_all_tool_results_in_one_turn() {
    let call = sent(Anthropic, |_| (), after_two_tools()).await;
    assert_eq!(call.path, "/v1/messages");
    assert_eq!(call.header("anthropic-version"), Some("2023-06-01"));
    assert_eq!((call.header("x-api-key"), call.header("authorization")), (Some(KEY), None));
    let expected = json!({
        "model": "m", "max_tokens": 64, "system": "Be brief.",
        "tools": [{"name": "add", "description": "Runs add.", "input_schema": {"type": "object", "properties": {}}}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
            {"role": "assistant", "content": [
                {"type": "tool_use", "id": "a", "name": "add", "input": {"x": 1}},
                {"type": "tool_use", "id": "b", "name": "add", "input": {}}]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": "1", "is_error": false},
                {"type": "tool_result", "tool_use_id": "b", "content": "no x", "is_error": true}]}],
    });
    assert_eq!(call.body, expected);
}

#[tokio::test]
async fn a_streamed_openai_request_asks_for_its_usage() {
    let call = sent(OpenAi, |_| (), Request { stream: true, ..after_two_tools() }).await;
    assert_eq!(call.path, "/v1/chat/completions");
    assert_eq!(call.header("authorization"), Some(&*format!("Bearer {KEY}")));
    let expected = json!({
        "model": "m", "max_tokens": 64, "stream": true, "stream_options": {"include_usage": true},
        "tools": [{"type": "function", "function":
            {"name": "add", "description": "Runs add.", "parameters": {"type": "object", "properties": {}}}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "", "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "add", "arguments": "{\"x\":1}"}},
                {"id": "b", "type": "function", "function": {"name": "add", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "a", "content": "1"},
            {"role": "tool", "tool_call_id": "b", "content": "Error: no x"}],
    });
    assert_eq!(call.body, expected);
}

#[tokio::test]
async fn a_schema_keeps_the_order_of_its_properties() {
    let schema = r#"{"type":"object","properties":{"why":{},"answer":{}}}"#;
    let request = Request { output: Some(schema.parse().unwrap()), ..request("Hi", false) };
    let effort = |endpoint: &mut Endpoint| {
        drop(endpoint.extra.insert("output_config".into(), json!({"effort": "low"})))
    };
    let anthropic = sent(Anthropic, effort, request.clone()).await.raw;
    assert!(
        anthropic
            .contains(&format!(r#"{{"format":{{"type":"json_schema","schema":{schema}}},"effort":"low"}}"#))
    );
    let openai = sent(OpenAi, |_| (), request).await.raw;
    assert!(openai.contains(&format!(
        r#"{{"type":"json_schema","json_schema":{{"name":"answer","schema":{schema}}}}}"#
    )));
}

#[tokio::test]
async fn a_base_url_keeps_its_path_and_query_however_it_is_typed() {
    let endings = [
        (Anthropic, "/api/anthropic", "/api/anthropic/v1/messages"),
        (Anthropic, "/v1/", "/v1/messages"),
        (Anthropic, "/v1/messages ", "/v1/messages"),
        (OpenAi, "/", "/v1/chat/completions"),
        (OpenAi, "/chat/completions", "/v1/chat/completions"),
        (OpenAi, "?api-version=3", "/v1/chat/completions?api-version=3"),
    ];
    for (protocol, ending, path) in endings {
        assert_eq!(
            sent(protocol, |endpoint| endpoint.base_url += ending, request("Hi", false)).await.path,
            path
        );
    }
}

#[tokio::test]
async fn the_version_the_way_of_signing_and_more_can_be_set() {
    let change = |endpoint: &mut Endpoint| {
        (endpoint.auth, endpoint.anthropic_version) = (Some(Auth::Bearer), Some("2026-10-21".into()));
        endpoint.headers.insert("X-Title".into(), "app".into());
        endpoint.extra.insert("thinking".into(), json!({"type": "adaptive"}));
    };
    let call = sent(Anthropic, change, Request { temperature: Some(0.5), ..request("Hi", false) }).await;
    assert_eq!(
        (call.header("authorization"), call.header("x-api-key")),
        (Some(&*format!("Bearer {KEY}")), None)
    );
    assert_eq!((call.header("anthropic-version"), call.header("x-title")), (Some("2026-10-21"), Some("app")));
    assert_eq!(
        (&call.body["thinking"]["type"], &call.body["temperature"]),
        (&json!("adaptive"), &json!(0.5))
    );
}

#[tokio::test]
async fn a_refused_parameter_is_dropped_once_and_remembered() {
    for protocol in PROTOCOLS {
        let mock = Mock::start(|call| match call.body.get("temperature") {
            Some(_) => {
                Script::error(400, "unsupported_value", "'temperature' does not support 0.2 with this model.")
            }
            None => Script::text("ok"),
        });
        let provider = mock.provider(protocol, "m");
        for total in [2, 3] {
            provider.call(Request { temperature: Some(0.2), ..request("Hi", false) }).await.unwrap();
            assert_eq!(mock.count(), total);
        }
    }
}

#[tokio::test]
async fn the_token_limit_is_renamed_but_never_dropped() {
    let mock = Mock::start(|call| match call.body["max_tokens"].as_u64() {
        Some(64) => Script::error(
            400,
            "unsupported_parameter",
            "'max_tokens' is not supported. Use 'max_completion_tokens'.",
        ),
        Some(_) => Script::error(400, "bad_request", "'max_tokens' or 'max_completion_tokens' is too large"),
        None => Script::text("ok"),
    });
    let provider = mock.provider(OpenAi, "m");
    let failure = provider.call(Request { max_tokens: 1 << 30, ..request("Hi", false) }).await.unwrap_err();
    assert_eq!((failure.kind, mock.count()), (FailureKind::Rejected, 1));
    provider.call(request("Hi", false)).await.unwrap();
    assert_eq!(mock.calls()[2].body["max_completion_tokens"], 64);
}

#[tokio::test]
async fn one_refused_schema_does_not_cost_other_tasks_theirs() {
    let mock = Mock::start(|call| match call.raw.contains("minimum") {
        true => Script::error(
            400,
            "invalid_request_error",
            "output_config.format.schema: 'minimum' is not supported",
        ),
        false => Script::text("{}"),
    });
    let provider = mock.provider(Anthropic, "m");
    for schema in [r#"{"minimum":1}"#, r#"{"type":"object"}"#] {
        provider
            .call(Request { output: Some(schema.parse().unwrap()), ..request("Hi", false) })
            .await
            .unwrap();
    }
    let had_schema: Vec<_> = mock.calls().iter().map(|call| call.raw.contains("output_config")).collect();
    assert_eq!(had_schema, [true, false, true]);
}

#[test]
fn bad_settings_are_refused_by_name() {
    type Change = fn(&mut Endpoint);
    let mistakes: [(Change, &str); 6] = [
        (|endpoint| endpoint.base_url = "localhost:8080/v1".into(), "must start with https:// or http://"),
        (|endpoint| endpoint.base_url = "http://localhost:port".into(), "`base_url` is not a URL"),
        (|endpoint| endpoint.base_url = "http://me:secret@localhost".into(), "user name or password"),
        (|endpoint| endpoint.model = " ".into(), "`model` is empty"),
        (|endpoint| drop(endpoint.extra.insert("n".into(), json!(9))), "cannot set `n`"),
        (|endpoint| drop(endpoint.headers.insert("x".into(), "secret\r\nHost: y".into())), "header `x`"),
    ];
    for (mistake, cause) in mistakes {
        let mut endpoint = Endpoint::new(OpenAi, "http://localhost/v1", "m");
        mistake(&mut endpoint);
        let error = Provider::http(endpoint).unwrap_err();
        assert_eq!(error.code, Code::InvalidConfig);
        assert!(error.message.contains(cause) && !error.message.contains("secret"), "{error}");
    }
}

#[test]
fn every_preset_is_found_by_name_and_makes_a_provider() {
    for preset in PRESETS {
        assert_eq!(Preset::named(&preset.name.to_uppercase()), Ok(preset));
        Provider::http(preset.endpoint("m")).unwrap();
    }
    assert!(Preset::named("antropic").unwrap_err().message.contains("there are: anthropic, openai"));
}
