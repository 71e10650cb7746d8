//! Calls that bring no reply.

use holobiont::FailureKind::{Interrupted, NotFound, Other, Quota, RateLimited, Rejected, Unavailable};
use holobiont::provider::Endpoint;
use holobiont::provider::Protocol::{Anthropic, OpenAi};
use holobiont::{Provider, Usage};
use serde_json::json;

use super::{WAYS, answer_to, request};
use crate::mock::{PROTOCOLS, Script};

const SSE: &str = "text/event-stream";

#[tokio::test]
async fn an_error_status_has_a_kind_a_delay_and_the_providers_words() {
    for (protocol, stream) in WAYS {
        let script = Script::error(429, "rate_limit_error", "Slow down").header("Retry-After", "2");
        let failure = answer_to(script, protocol, stream).await.unwrap_err();
        assert_eq!((failure.kind, failure.retry_after_ms), (RateLimited, Some(2000)));
        assert_eq!(failure.message, "HTTP 429 (rate_limit_error): Slow down");
    }
}

#[tokio::test]
async fn a_wrong_model_or_address_is_named() {
    let failure = answer_to(Script::raw(404, "text/plain", ["Not Found"]), OpenAi, false).await.unwrap_err();
    assert_eq!(failure.kind, NotFound);
    assert!(failure.message.ends_with(r#"/v1/chat/completions for model "m")"#), "{}", failure.message);
    for (protocol, stream) in WAYS {
        for script in [Script::raw(200, "text/html", ["<h1>Welcome</h1>"]), Script::json(json!({"ok": true}))]
        {
            let failure = answer_to(script, protocol, stream).await.unwrap_err();
            assert!(failure.message.contains("check `base_url`"), "{}", failure.message);
        }
    }
}

#[tokio::test]
async fn a_port_that_nobody_listens_on_is_unavailable() {
    // Bound, so that nothing else can take it, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let provider = Provider::http(Endpoint::new(OpenAi, &url, "m")).unwrap();
    let failure = provider.call(request("Hi", false)).await.unwrap_err();
    assert_eq!(failure.kind, Unavailable);
    assert!(failure.message.starts_with(&format!("cannot connect to {url}")), "{}", failure.message);
}

#[tokio::test]
async fn an_error_after_status_200_is_an_error() {
    let no_credit = json!({"error": {"code": 402, "message": "No credit"}});
    assert_eq!(answer_to(Script::json(no_credit.clone()), OpenAi, false).await.unwrap_err().kind, Quota);
    assert_eq!(answer_to(Script::events(&[no_credit]), OpenAi, true).await.unwrap_err().kind, Quota);
    let odd_line =
        "error: {\"code\":400,\"message\":\"too long\",\"type\":\"exceed_context_size_error\"}\n\n";
    let failure = answer_to(Script::sse([odd_line, "data: [DONE]\n\n"]), OpenAi, true).await.unwrap_err();
    assert_eq!((failure.kind, failure.message.ends_with("too long")), (Rejected, true));
}

#[tokio::test]
async fn a_stream_that_breaks_is_billed_and_not_waited_for() {
    for protocol in PROTOCOLS {
        let script = Script::text("one two three").break_after(2).stay_open();
        let failure = answer_to(script, protocol, true).await.unwrap_err();
        assert_eq!((failure.kind, failure.usage.output_tokens), (Interrupted, None));
        assert!(failure.message.contains("Overloaded"), "{}", failure.message);
    }
}

#[tokio::test]
async fn a_reply_without_its_end_has_failed() {
    let word = "data: {\"choices\":[{\"delta\":{\"content\":\"Hel\"}}]}\n\n";
    for ending in ["", "data: [DONE]\n\n", "data: {\"choices\":[{\"fini", "data: {broken}\n\n"] {
        assert_eq!(answer_to(Script::sse([word, ending]), OpenAi, true).await.unwrap_err().kind, Interrupted);
    }
    let cut = Script::raw(200, "application/json", [r#"{"content":[{"type":"te"#]);
    assert_eq!(answer_to(cut, Anthropic, false).await.unwrap_err().kind, Interrupted);
}

#[tokio::test]
async fn a_reply_that_missed_its_schema_is_discarded_but_paid_for() {
    let script = Script::tools([("a", "f", "{}")]).finish("schema_enforcement_failed");
    let failure = answer_to(script, Anthropic, false).await.unwrap_err();
    assert_eq!((failure.kind, failure.usage), (Interrupted, Usage::new(10, 5)));
}

#[tokio::test]
async fn an_endless_reply_is_cut_off_whatever_it_is_made_of() {
    let filler = "x".repeat(60_000);
    let event = |event| format!("data: {event}\n\n");
    let thought = json!({"type": "thinking_delta", "thinking": filler});
    let arguments = json!([{"index": 0, "function": {"arguments": filler}}]);
    let floods = [
        (OpenAi, "application/json", " ".repeat(60_000)),
        (OpenAi, SSE, format!(": {filler}\n\n")),
        (OpenAi, SSE, format!("data: {filler}")),
        (OpenAi, SSE, event(json!({"choices": [{"delta": {"content": filler}}]}))),
        (OpenAi, SSE, event(json!({"choices": [{"delta": {"reasoning": filler}}]}))),
        (OpenAi, SSE, event(json!({"choices": [{"delta": {"tool_calls": arguments}}]}))),
        (Anthropic, SSE, event(json!({"type": "ping", "padding": filler}))),
        (Anthropic, SSE, event(json!({"type": "content_block_delta", "delta": thought}))),
    ];
    for (protocol, content_type, piece) in floods {
        let failure = answer_to(Script::endless(200, content_type, piece), protocol, true).await.unwrap_err();
        assert_eq!(failure.kind, Other);
        assert!(failure.message.contains("limit of 4 MiB"), "{}", failure.message);
        assert_eq!(failure.usage.output_tokens, Some(64), "it is billed in full");
    }
}

#[tokio::test]
async fn an_error_body_that_never_ends_is_not_waited_for() {
    let stalled = Script::raw(503, "text/plain", ["down"]).stay_open();
    for script in [Script::endless(503, "text/plain", "down ".repeat(1000)), stalled] {
        let failure = answer_to(script, OpenAi, false).await.unwrap_err();
        assert_eq!(failure.kind, Unavailable);
        assert!(failure.message.starts_with("HTTP 503: down") && failure.message.len() < 600);
    }
}
