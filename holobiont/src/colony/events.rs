use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::Stream;
use holobiont_core::trace::Event;
use tokio::sync::mpsc::UnboundedReceiver;

/// A colony's trace, in order and without gaps. All of a task's events are here before its outcome is given.
#[derive(Debug)]
pub struct Events(pub(super) UnboundedReceiver<Event>);

impl Events {
    /// Waits for the next event; `None` once the colony has shut down.
    pub async fn next(&mut self) -> Option<Event> {
        self.0.recv().await
    }

    /// The next event, if it has happened already.
    pub fn try_next(&mut self) -> Option<Event> {
        self.0.try_recv().ok()
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        self.0.poll_recv(context)
    }
}
