//! Tests with the real SmolLM2-135M, which is fetched into the user's cache if it is not there.

mod download;
mod folder;
mod generate;
mod server;

use std::ops::ControlFlow;
use std::sync::LazyLock;

use holobiont_local::{LocalModel, Reply, Request};

static MODEL: LazyLock<LocalModel> = LazyLock::new(|| {
    let model = LocalModel::named("smollm2-135m").unwrap();
    model.fetch().unwrap();
    model
});

fn short(text: &str, max_tokens: usize) -> Request {
    Request { max_tokens: Some(max_tokens), ..Request::user(text) }
}

fn answer(model: &LocalModel, request: &Request) -> Reply {
    model.generate(request, |_| ControlFlow::Continue(())).unwrap()
}

#[track_caller]
fn assert_mentions(error: impl ToString, part: &str) {
    let message = error.to_string();
    assert!(message.contains(part), "{message:?} does not mention {part:?}");
}
