use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use holobiont_core::limits::REPLY_BYTES;
use holobiont_core::{Failure, Reply};
use serde_json::Value;
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::asides::Screen;
use super::{Draft, conclude, draft, interrupted, late_error, reported_error, too_long};
use crate::provider::{Asides, Protocol};

/// Bytes in a whole stream. Each token comes in some 250 bytes of framing, so this is half a million tokens.
const STREAM_BYTES: usize = 32 * REPLY_BYTES;
/// Bytes of what is passed on beside the text, such as thinking.
const ASIDE_BYTES: usize = 8 * REPLY_BYTES;
/// Bytes kept from the end of a stream, to explain one that ends early.
const TAIL_BYTES: usize = 2048;

/// Reads a streamed response, however its bytes are split.
pub struct StreamParser {
    decoder: SseDecoder,
    draft: Box<dyn Draft>,
    model: String,
    received: usize,
    /// Bytes since the reply last grew: comments, pings and events that are not known here.
    idle: usize,
    tail: Vec<u8>,
    end: Option<Result<(), Failure>>,
    protocol: Protocol,
    text_bytes: usize,
    asides: Option<(Asides, Screen)>,
    aside_bytes: usize,
}

impl StreamParser {
    /// A parser for one response. `model` marks the reply's [`replay`](Reply::replay).
    pub fn new(protocol: Protocol, model: &str) -> Self {
        Self {
            decoder: SseDecoder::with_limit(const { NonZeroUsize::new(REPLY_BYTES).unwrap() }),
            draft: draft(protocol),
            model: model.into(),
            received: 0,
            idle: 0,
            tail: Vec::new(),
            end: None,
            protocol,
            text_bytes: 0,
            asides: None,
            aside_bytes: 0,
        }
    }

    pub(in crate::provider) fn send_asides(&mut self, asides: Asides, key: Option<&str>) {
        self.asides = Some((asides, Screen::new(key)));
    }

    /// Reads the next bytes, and gives the answer's new text to `on_text`. Breaks once the stream has
    /// ended, failed or passed a limit.
    pub fn feed(&mut self, bytes: &[u8], mut on_text: impl FnMut(&str)) -> ControlFlow<()> {
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        let mut rest = bytes;
        while self.end.is_none() && !rest.is_empty() {
            if let Err(failure) = self.advance(&mut rest, &mut on_text) {
                self.end = Some(Err(failure));
            }
        }
        if self.end.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// The reply, once no more bytes will come. A stream that gave no stop reason has failed.
    pub fn finish(self) -> Result<Reply, Failure> {
        let read = self.end.unwrap_or(Ok(())).and_then(|()| match self.draft.has_stopped() {
            true => Ok(()),
            false => Err(why_unfinished(&self.tail)),
        });
        conclude(self.draft, &self.model, read)
    }

    /// Reads up to the end of the next event.
    fn advance(&mut self, rest: &mut &[u8], on_text: &mut dyn FnMut(&str)) -> Result<(), Failure> {
        let (unread, size) = (rest.len(), self.draft.size());
        let event = self.decoder.next(rest).transpose().map_err(|_| too_long("reply", REPLY_BYTES))?;
        self.received += unread - rest.len();
        self.idle += unread - rest.len();
        if self.received > STREAM_BYTES {
            return Err(too_long("stream", STREAM_BYTES));
        }
        if self.idle > REPLY_BYTES {
            return Err(too_long("stream's padding", REPLY_BYTES));
        }
        if let Some(SseEvent::Message(event)) = event {
            self.read(&event, on_text)?;
        }
        if self.draft.size() > size {
            self.idle = 0;
        }
        if self.draft.size() > REPLY_BYTES { Err(too_long("reply", REPLY_BYTES)) } else { Ok(()) }
    }

    fn read(&mut self, event: &MessageEvent, on_text: &mut dyn FnMut(&str)) -> Result<(), Failure> {
        let data = event.data.trim();
        if event.event == "error" {
            return Err(late_error(data.as_bytes()));
        }
        if data == "[DONE]" {
            self.end = Some(Ok(()));
        } else if data.starts_with('{') {
            // Skipping an event that cannot be read would leave a hole in the answer.
            let json: Value = serde_json::from_str(data)
                .map_err(|_| interrupted("an event of the stream is not valid JSON"))?;
            reported_error(&json)?;
            if let Some((asides, screen)) = &mut self.asides
                && let Some(aside) = self.draft.aside(&json)
            {
                let text = aside.to_string();
                self.aside_bytes += text.len();
                // They wait for a reader who may be slow.
                if self.aside_bytes > ASIDE_BYTES {
                    return Err(too_long("stream", ASIDE_BYTES));
                }
                screen
                    .feed(aside, &text)
                    .into_iter()
                    .for_each(|aside| asides(self.protocol, self.text_bytes, aside));
            }
            let mut release = |text_bytes| {
                if let Some((asides, screen)) = &mut self.asides {
                    screen.release().into_iter().for_each(|aside| asides(self.protocol, text_bytes, aside));
                }
            };
            self.draft.read_event(&json, &mut |text| {
                if !text.is_empty() {
                    release(self.text_bytes);
                }
                self.text_bytes += text.len();
                on_text(text);
            })?;
            if self.draft.has_stopped() {
                release(self.text_bytes);
            }
            if json["type"] == "message_stop" {
                self.end = Some(Ok(()));
            }
        }
        Ok(())
    }
}

/// Some builds of llama.cpp give their reason on an `error:` line, which is no field of SSE.
fn why_unfinished(tail: &[u8]) -> Failure {
    let reason = tail.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"error:"));
    reason.map_or_else(|| interrupted("the stream ended before the reply did"), late_error)
}
