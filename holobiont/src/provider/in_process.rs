//! The embedded models as a provider.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;

use holobiont_core::{Failure, FailureKind, Reply, Request, Speaker, Stop};
use holobiont_local::{self as local, LocalModel};
use tokio::sync::{Semaphore, oneshot};

use super::{Chunks, Provider};

impl Provider {
    /// A model that runs inside this process. It is fetched and loaded by its first call, unless it has been.
    pub fn local(model: impl Into<Arc<LocalModel>>) -> Self {
        let model = model.into();
        // Calls beyond the cores could only wait, and should not hold a thread each while they do.
        let threads = Arc::new(Semaphore::new(thread::available_parallelism().map_or(1, NonZeroUsize::get)));
        let call = move |request, chunks| generate(model.clone(), threads.clone(), request, chunks);
        Self { takes_tools: false, ..Self::streaming(call) }
    }
}

async fn generate(
    model: Arc<LocalModel>,
    threads: Arc<Semaphore>,
    request: Arc<Request>,
    chunks: Chunks,
) -> Result<Reply, Failure> {
    if !request.tools.is_empty() {
        let message =
            format!("the local model {} cannot call tools; give the task another model", model.name());
        return Err(Failure::new(FailureKind::Rejected, message));
    }
    let turn = threads.acquire_owned().await;
    let (sender, receiver) = oneshot::channel();
    // Not the runtime's blocking pool, whose shutdown would wait for a download that nobody wants.
    let spawned = thread::Builder::new().name("holobiont-local".into()).spawn(move || {
        let _turn = turn;
        let reply = model.generate(&to_local(&request), |text| {
            chunks.send(text);
            if sender.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let _ = sender.send(reply);
    });
    spawned
        .map_err(|cause| Failure::new(FailureKind::Unavailable, format!("cannot start a thread: {cause}")))?;
    let reply = receiver.await.map_err(|_| Failure::new(FailureKind::Other, "the local model panicked"))?;
    reply.map(from_local).map_err(|error| Failure::new(kind(&error), error.to_string()))
}

fn to_local(request: &Request) -> local::Request {
    let messages = request.messages.iter().map(|message| local::Message {
        role: match message.role {
            Speaker::Assistant => local::Role::Assistant,
            Speaker::User | Speaker::Tool => local::Role::User,
        },
        content: message.content.to_string(),
    });
    local::Request {
        system: (!request.system.is_empty()).then(|| request.system.to_string()),
        messages: messages.collect(),
        max_tokens: Some(request.max_tokens as usize),
        temperature: request.temperature,
        seed: request.seed.into(),
    }
}

fn from_local(reply: local::Reply) -> Reply {
    let stop = if matches!(reply.stop, local::Stop::Length) { Stop::Length } else { Stop::End };
    Reply { stop, ..Reply::from(reply.text) }
        .with_usage(reply.input_tokens as u64, reply.output_tokens as u64)
}

fn kind(error: &local::Error) -> FailureKind {
    match error {
        local::Error::Download { .. } => FailureKind::Unavailable,
        local::Error::PromptTooLong { .. } | local::Error::InvalidRequest(_) => FailureKind::Rejected,
        local::Error::Inference(_) => FailureKind::Other,
        // Its files are missing or damaged, and will be for the next call too.
        _ => FailureKind::NotFound,
    }
}
