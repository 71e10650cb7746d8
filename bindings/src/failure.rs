//! What a host knows of a failed call.

use std::collections::BTreeMap;

use holobiont_core::{Failure, FailureKind, Usage};
use serde::Deserialize;

/// A shorter key is a placeholder for a server that needs none, and would match ordinary words.
const SHORTEST_SECRET: usize = 8;

/// What a host knows of a call that brought no reply.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct FailureReport {
    /// The cause, for people. With `http`, the provider's own words take its place.
    pub message: String,
    /// How it failed. Left out, `http` decides; with neither, it is `other`.
    pub kind: Option<FailureKind>,
    /// How long to leave the model alone. Left out, `http` decides.
    pub retry_after_ms: Option<u64>,
    /// What the call used before it failed.
    pub usage: Usage,
    /// The provider's response, if there was one.
    pub http: Option<HttpResponse>,
    /// Keys to remove from the message.
    pub secrets: Vec<String>,
}

/// An error response, or with status 200 an error inside a reply or a stream.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct HttpResponse {
    /// The status code.
    pub status: u16,
    /// The headers, in any letter case.
    pub headers: BTreeMap<String, String>,
    /// The body as text.
    pub body: String,
}

impl FailureReport {
    /// The failure as the core classifies it. `now` is for a delay that is given as a date.
    pub fn classify(self, now: u64) -> Failure {
        let secrets = self.secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        let redact = |text: String| secrets.clone().fold(text, |text, secret| text.replace(secret, "[key]"));
        let failure = match self.http {
            Some(HttpResponse { status, headers, body }) => {
                let headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
                let body = if body.is_empty() { self.message } else { body };
                Failure::from_http(status, headers, redact(body).as_bytes(), now)
            }
            None => Failure::new(FailureKind::Other, self.message),
        };
        Failure {
            kind: self.kind.unwrap_or(failure.kind),
            // Once more, since the body may have held a key in escaped form.
            message: redact(failure.message),
            retry_after_ms: self.retry_after_ms.or(failure.retry_after_ms),
            usage: self.usage,
        }
    }
}
