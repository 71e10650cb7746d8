//! A task's answer as a stream of events.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Bytes, HttpBody};
use holobiont_core::Result;
use hyper::body::Frame;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::answer::{self, Events};
use super::errand::Errand;
use crate::Piece;

/// Pieces that are ready together go out together, up to about this size.
const FRAME_BYTES: usize = 16 << 10;

/// What a model streams beside its text, each with the bytes of text that came before it.
pub(super) struct Asides {
    pub receiver: UnboundedReceiver<(usize, Value)>,
    pub next: Option<(usize, Value)>,
}

impl Asides {
    /// Whether one has come.
    pub fn poll(&mut self, context: &mut Context<'_>) -> bool {
        if self.next.is_none()
            && let Poll::Ready(next) = self.receiver.poll_recv(context)
        {
            self.next = next;
        }
        self.next.is_some()
    }
}

pub(super) struct Relay {
    errand: Errand,
    asides: Asides,
    events: Box<dyn Events>,
    /// The piece that was waited for before the response began.
    first: Option<Result<Piece>>,
    out: Vec<u8>,
    text_bytes: usize,
    has_ended: bool,
}

impl Relay {
    pub fn new(errand: Errand, asides: Asides, mut events: Box<dyn Events>, first: Option<Piece>) -> Self {
        let mut out = Vec::with_capacity(512);
        events.start(&mut out);
        Self { errand, asides, events, first: first.map(Ok), out, text_bytes: 0, has_ended: false }
    }

    /// Asides come straight from the call and text by way of the colony, so an aside may have to wait.
    fn pass_asides(&mut self, context: &mut Context<'_>, text_bytes: usize) {
        while self.asides.poll(context)
            && let Some((_, aside)) = self.asides.next.take_if(|(after, _)| *after <= text_bytes)
        {
            self.events.aside(aside, &mut self.out);
        }
    }

    fn pass(&mut self, context: &mut Context<'_>, piece: Result<Piece>) {
        match piece {
            Ok(Piece::Text(text)) => {
                self.text_bytes += text.len();
                self.events.text(&text, &mut self.out);
            }
            // Only a task that asks for it starts again.
            Ok(Piece::Discard) => {}
            Ok(Piece::Done(outcome)) => {
                self.pass_asides(context, usize::MAX);
                match answer::check(&outcome) {
                    Ok(()) => self.events.end(&outcome, &mut self.out),
                    Err(refusal) => self.events.fail(&refusal, &mut self.out),
                }
                self.errand.finish(*outcome);
                self.has_ended = true;
            }
            Err(error) => {
                self.events.fail(&error.into(), &mut self.out);
                self.has_ended = true;
            }
        }
    }
}

impl HttpBody for Relay {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let relay = self.get_mut();
        while !relay.has_ended && relay.out.len() < FRAME_BYTES {
            let piece = relay.first.take().map_or_else(|| relay.errand.poll(context), Poll::Ready);
            relay.pass_asides(context, relay.text_bytes);
            let Poll::Ready(piece) = piece else { break };
            relay.pass(context, piece);
        }
        match std::mem::take(&mut relay.out) {
            out if !out.is_empty() => Poll::Ready(Some(Ok(Frame::data(out.into())))),
            _ if relay.has_ended => Poll::Ready(None),
            _ => Poll::Pending,
        }
    }

    fn is_end_stream(&self) -> bool {
        self.has_ended && self.out.is_empty()
    }
}
