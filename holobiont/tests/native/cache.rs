//! Saved calls.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use holobiont::eval::{CallCache, Counts};
use holobiont::provider::{Endpoint, Protocol};
use holobiont::{Code, Colony, Config, Failure, FailureKind, Message, Model, Provider, Reply, Request};
use serde_json::json;

/// Numbers its replies, and fails its third call.
fn counter() -> Provider {
    let calls = Arc::new(AtomicU64::new(0));
    Provider::from_fn(move |_| {
        let number = calls.fetch_add(1, Ordering::Relaxed) + 1;
        async move {
            tokio::task::yield_now().await;
            match number {
                3 => Err(Failure::new(FailureKind::Unavailable, "down")),
                _ => Ok(Reply::from(number.to_string()).with_usage(7, number)),
            }
        }
    })
}

async fn ask(provider: &Provider, text: &str, seed: u32) -> String {
    let reply =
        provider.call(Request { messages: vec![Message::user(text)], seed, ..Request::default() }).await;
    reply.map_or("failed".into(), |reply| format!("{} in {:?}", reply.text, reply.usage.input_tokens))
}

#[tokio::test]
async fn a_call_is_made_once_for_each_version_prompt_and_seed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, model) = (folder.path().join("calls.jsonl"), counter());
    let cache = CallCache::open(&path).unwrap();
    let old = cache.over(json!("old"), model.clone());
    let twins = tokio::join!(ask(&old, "a", 0), ask(&old, "a", 0));
    assert_eq!(twins, ("1 in Some(7)".into(), "1 in Some(7)".into()));
    assert_eq!(ask(&old, "a", 1).await, "2 in Some(7)");
    assert_eq!(ask(&old, "b", 0).await, "failed");
    assert_eq!(ask(&old, "b", 0).await, "4 in Some(7)");
    assert_eq!(cache.counts(), Counts { reused: 1, made: 3 });
    assert!(CallCache::open(&path).unwrap_err().message.contains("another process"));
    drop((cache, old));

    let cache = CallCache::open(&path).unwrap();
    assert_eq!(ask(&cache.over(json!("old"), model.clone()), "a", 1).await, "2 in Some(7)");
    assert_eq!(ask(&cache.over(json!("new"), model), "a", 1).await, "5 in Some(7)");
}

#[tokio::test]
async fn a_torn_line_costs_only_itself_and_a_damaged_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.jsonl");
    let made_after = async |edit: fn(&str) -> &str| {
        let text = fs::read_to_string(&path).unwrap_or_default();
        fs::write(&path, edit(&text)).unwrap();
        let cache = CallCache::open(&path).unwrap();
        let provider = cache.over(json!("m"), counter());
        for text in ["a", "b"] {
            ask(&provider, text, 0).await;
        }
        cache.counts().made
    };
    assert_eq!(made_after(|text| text).await, 2);
    assert_eq!(made_after(|text| &text[..text.len() - 9]).await, 1);
    assert_eq!(made_after(str::trim_end).await, 0);
    assert_eq!(made_after(|text| text).await, 0);

    fs::write(&path, fs::read_to_string(&path).unwrap() + "oops\n").unwrap();
    let error = CallCache::open(&path).unwrap_err();
    assert!(error.code == Code::DamagedState && error.message.contains("calls.jsonl:3"), "{error}");
}

#[tokio::test]
async fn a_colony_still_knows_the_protocol_of_a_provider_behind_it() {
    let folder = tempfile::tempdir().unwrap();
    let cache = CallCache::open(folder.path().join("calls.jsonl")).unwrap();
    let provider = Provider::http(Endpoint::new(Protocol::OpenAi, "http://127.0.0.1:1/v1", "m")).unwrap();
    let builder = Colony::builder(Config::default()).model(Model::new("m"), cache.over(json!(1), provider));
    let colony = builder.build().await.unwrap();
    let protocol = colony.inspect(|core| core.config().models[0].protocol.clone());
    assert_eq!(protocol.await.unwrap().as_deref(), Some("openai"));
}
