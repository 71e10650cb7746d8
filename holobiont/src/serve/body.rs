//! Bodies in and out. Those that come in are bounded in size, in time and in their sum.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use http_body_util::BodyExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::App;
use super::error::Refusal;

/// How many bodies of the largest size may be in memory at once.
const LARGEST_AT_ONCE: usize = 32;
const LEAST_ROOM: usize = 256 << 20;
/// Each byte buys a client time, at this rate. One that is slower runs out.
const BYTES_PER_SECOND: f64 = 16_384.0;

pub(super) struct Bodies {
    largest: usize,
    patience: Duration,
    /// In bytes.
    room: Arc<Semaphore>,
}

/// The room that a body takes. It is held for as long as what was made of the body.
pub(super) type Room = Option<OwnedSemaphorePermit>;

impl Bodies {
    pub fn new(largest: usize, patience: Duration) -> Self {
        let room = largest.saturating_mul(LARGEST_AT_ONCE).clamp(LEAST_ROOM, Semaphore::MAX_PERMITS);
        Self { largest, patience, room: Semaphore::new(room).into() }
    }

    pub async fn read<B>(&self, mut body: B) -> Result<(Vec<u8>, Room), Refusal>
    where
        B: HttpBody<Data = Bytes> + Unpin,
    {
        let too_large = || {
            let message =
                format!("the request is larger than the limit of {} bytes (--max-body)", self.largest);
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", message)
        };
        if body.size_hint().lower() > self.largest as u64 {
            return Err(too_large());
        }
        let (mut bytes, mut room, mut deadline) = (Vec::new(), Room::None, Instant::now() + self.patience);
        while !body.is_end_stream() {
            let too_slow =
                |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "the body came too slowly");
            let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? else { break };
            let frame = frame.map_err(|_| Refusal::invalid("the body broke off"))?;
            let Some(data) = frame.data_ref() else { continue };
            if bytes.len() + data.len() > self.largest {
                return Err(too_large());
            }
            let more = self.room.clone().try_acquire_many_owned(data.len() as u32).map_err(|_| {
                Refusal::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "overloaded",
                    "too many large requests are running",
                )
            })?;
            match &mut room {
                Some(room) => room.merge(more),
                None => room = Some(more),
            }
            bytes.extend_from_slice(data);
            let bought = Duration::from_secs_f64(data.len() as f64 / BYTES_PER_SECOND);
            deadline = (deadline + bought).min(Instant::now() + self.patience);
        }
        Ok((bytes, room))
    }
}

/// A body's text, without the mark that some Windows tools put before it.
pub(super) fn text(bytes: &[u8]) -> Result<&str, Refusal> {
    let text = str::from_utf8(bytes).map_err(|_| Refusal::invalid("the body is not UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// A request's body, read as JSON.
pub(super) struct Sent<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Sent<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Refusal> {
        let (bytes, _room) = app.bodies.read(request.into_body()).await?;
        let mut json = serde_json::Deserializer::from_str(text(&bytes)?);
        let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
            match error.path().iter().next() {
                Some(_) => Refusal::field(&error.path().to_string(), error.inner()),
                None => Refusal::invalid(format!("the body: {:.500}", error.inner().to_string())),
            }
        })?;
        json.end().map_err(|cause| Refusal::invalid(format!("the body: {cause}")))?;
        Ok(Self(value))
    }
}

/// A request's query.
pub(super) struct Params<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Arc<App>> for Params<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Result<Self, Refusal> {
        let query = Query::try_from_uri(&parts.uri).map_err(|cause| Refusal::invalid(cause.body_text()))?;
        Ok(Self(query.0))
    }
}

pub(super) fn json(value: &impl Serialize) -> Response {
    let mut bytes = Vec::with_capacity(1024);
    write(&mut bytes, value);
    typed("application/json", bytes)
}

pub(super) fn write(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("every key is a string");
}

pub(super) fn typed(content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
