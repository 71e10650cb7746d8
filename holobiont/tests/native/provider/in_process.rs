//! SmolLM2-135M inside the process.

use std::sync::{LazyLock, Mutex};

use holobiont::provider::Chunks;
use holobiont::provider::local::LocalModel;
use holobiont::{FailureKind, Provider, Request, Stop};
use tokio::sync::mpsc;

use super::{request, streamed, tool};

static MODEL: LazyLock<Provider> =
    LazyLock::new(|| Provider::local(LocalModel::named("smollm2-135m").unwrap()));

#[tokio::test]
async fn a_local_model_streams_and_counts() {
    let (reply, pieces) = streamed(&MODEL, request("What is the capital of France?", true)).await;
    let reply = reply.unwrap();
    assert!(reply.text.contains("Paris") && pieces.len() > 1, "{reply:?}");
    assert_eq!((pieces.concat().as_str(), reply.stop), (&*reply.text, Stop::End));
    assert!(reply.usage.input_tokens > Some(7) && reply.usage.output_tokens > Some(1));
}

#[tokio::test]
async fn tools_and_a_prompt_that_is_too_long_are_rejected() {
    let failure = MODEL.call(Request { tools: vec![tool("f")], ..request("Hi", false) }).await.unwrap_err();
    assert_eq!((failure.kind, failure.message.contains("cannot call tools")), (FailureKind::Rejected, true));
    let failure = MODEL.call(request(&"word ".repeat(20_000), false)).await.unwrap_err();
    assert_eq!(failure.kind, FailureKind::Rejected);
}

#[tokio::test]
async fn dropping_a_call_stops_the_model() {
    let (sender, mut pieces) = mpsc::unbounded_channel();
    // The model is held at its first piece until the call has been dropped.
    let (dropped, wait) = std::sync::mpsc::channel::<()>();
    let wait = Mutex::new(wait);
    let chunks = Chunks::new(move |_| {
        sender.send(()).unwrap();
        wait.lock().unwrap().recv().unwrap_err();
    });
    tokio::select! {
        reply = MODEL.stream(request("Tell a long story.", true), chunks) => panic!("{reply:?}"),
        _ = pieces.recv() => {}
    }
    drop(dropped);
    assert_eq!(pieces.recv().await, None);
}
