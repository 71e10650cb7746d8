//! Both protocols against llama-server with SmolLM2-135M.

use std::sync::LazyLock;

use holobiont::provider::{Endpoint, Key, Protocol};
use holobiont::{Colony, Config, FailureKind, Model, Piece, Provider, Request, Stop, Task};
use holobiont_local::test_support::LlamaServer;

use super::{WAYS, request, streamed};
use crate::mock::PROTOCOLS;

const QUESTION: &str = "What is the capital of France?";

/// Started on a thread of its own, since it blocks.
static SERVER: LazyLock<LlamaServer> =
    LazyLock::new(|| std::thread::spawn(LlamaServer::start).join().unwrap().unwrap());

fn provider(protocol: Protocol, key: &str) -> Provider {
    let base_url = format!("{}/v1", SERVER.url());
    Provider::http(Endpoint::new(protocol, base_url, "smollm2").with_key(Key::new(key).unwrap())).unwrap()
}

fn greedy(text: &str, stream: bool) -> Request {
    Request { temperature: Some(0.0), max_tokens: 24, ..request(text, stream) }
}

#[tokio::test]
async fn all_four_ways_give_the_answer_and_count_the_same_input() {
    let mut inputs = Vec::new();
    for (protocol, stream) in WAYS {
        let (reply, pieces) =
            streamed(&provider(protocol, LlamaServer::API_KEY), greedy(QUESTION, stream)).await;
        let reply = reply.unwrap();
        assert!(reply.text.contains("Paris"), "{reply:?}");
        assert_eq!(pieces.concat(), if stream { &*reply.text } else { "" });
        assert!(reply.usage.output_tokens > Some(1));
        // The server keeps at least the chat template's preamble from the call before.
        assert!(inputs.is_empty() || reply.usage.cached_tokens > 0, "{reply:?}");
        inputs.push(reply.usage.input_tokens.unwrap());
    }
    assert_eq!(inputs, [inputs[0]; 4]);
}

#[tokio::test]
async fn the_token_limit_holds_and_is_named() {
    for (protocol, stream) in WAYS {
        let request = Request { max_tokens: 3, ..greedy("Tell a long story.", stream) };
        let reply = provider(protocol, LlamaServer::API_KEY).call(request).await.unwrap();
        assert_eq!((reply.stop, reply.usage.output_tokens), (Stop::Length, Some(3)));
    }
}

#[tokio::test]
async fn a_schema_binds_the_answer() {
    let schema = r#"{"type":"object","properties":{"city":{"enum":["Paris"]}},"required":["city"],"additionalProperties":false}"#;
    let request = Request { output: Some(schema.parse().unwrap()), ..greedy(QUESTION, false) };
    let reply = provider(Protocol::OpenAi, LlamaServer::API_KEY).call(request).await.unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&reply.text).unwrap()["city"], "Paris");
}

#[tokio::test]
async fn a_wrong_key_and_a_prompt_that_is_too_long_are_told_apart() {
    for (protocol, stream) in WAYS {
        let refused = provider(protocol, "not-the-key").call(greedy(QUESTION, stream)).await;
        assert_eq!(refused.unwrap_err().kind, FailureKind::Unauthorized);
        let long = provider(protocol, LlamaServer::API_KEY).call(greedy(&"word ".repeat(5000), stream)).await;
        assert_eq!(long.unwrap_err().kind, FailureKind::Rejected);
    }
}

#[tokio::test]
async fn one_colony_streams_and_scores_over_both_protocols() {
    let mut builder = Colony::builder(Config::default());
    for protocol in PROTOCOLS {
        let model = Model { temperature: Some(0.0), ..Model::new(format!("{protocol:?}")) };
        builder = builder.model(model, provider(protocol, LlamaServer::API_KEY));
    }
    let colony = builder.build().await.unwrap();
    for name in ["Anthropic", "OpenAi"] {
        let task =
            Task { allow: Some(vec![name.into()]), ..Task::new(QUESTION).expecting("Paris").by("solo") };
        let (mut answer, mut text) = (colony.stream(task), String::new());
        let outcome = loop {
            match answer.next().await.unwrap().unwrap() {
                Piece::Text(piece) => text += &piece,
                Piece::Discard => panic!("the stream broke"),
                Piece::Done(outcome) => break outcome,
            }
        };
        assert_eq!((outcome.answer.as_deref(), outcome.model.as_deref()), (Some(&*text), Some(name)));
        assert_eq!((outcome.quality, outcome.estimated), (Some(1.0), false), "{text}");
    }
}
