//! One call through a provider, with no colony around it.

mod failures;
#[cfg(feature = "local")]
mod in_process;
mod real_server;
mod replies;
mod requests;
mod secrets;
mod wire;

use std::sync::{Arc, Mutex};

use holobiont::provider::{Chunks, Protocol};
use holobiont::{Failure, Message, Provider, Reply, Request, Tool};

use crate::mock::{Mock, Script};

/// Each protocol, plain and streamed.
pub const WAYS: [(Protocol, bool); 4] = [
    (Protocol::Anthropic, false),
    (Protocol::Anthropic, true),
    (Protocol::OpenAi, false),
    (Protocol::OpenAi, true),
];

pub fn tool(name: &str) -> Tool {
    Tool { name: name.into(), description: format!("Runs {name}.").into(), parameters: None }
}

fn request(text: &str, stream: bool) -> Request {
    Request { messages: vec![Message::user(text)], max_tokens: 64, stream, ..Request::default() }
}

/// What one call makes of `script`.
async fn answer_to(script: Script, protocol: Protocol, stream: bool) -> Result<Reply, Failure> {
    let mock = Mock::start(move |_| script.clone());
    let result = mock.provider(protocol, "m").call(request("Hi", stream)).await;
    assert_eq!(mock.count(), 1, "a provider makes one attempt");
    result
}

/// A call's result, and the pieces in which its text came.
async fn streamed(provider: &Provider, request: Request) -> (Result<Reply, Failure>, Vec<String>) {
    let pieces = Arc::new(Mutex::new(Vec::new()));
    let reader = pieces.clone();
    let result =
        provider.stream(request, Chunks::new(move |text| reader.lock().unwrap().push(text.into()))).await;
    (result, pieces.lock().unwrap().clone())
}
