//! One attempt at a call over HTTP.

use std::error::Error as _;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use holobiont_core::{Failure, FailureKind, Reply, Request, Result, limits};
use reqwest::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Response, Url, redirect};

use super::endpoint::printable;
use super::key::{HIDDEN, Key, Veil, invalid, scrub};
use super::quirks::Quirk;
use super::wire::{self, Body, StreamParser};
use super::{Chunks, Endpoint, Protocol};
use crate::clock;

const BETA: &str = "anthropic-beta";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How much of an error's body is read, and how long it is waited for: its status has said the most.
const ERROR_BYTES: usize = 64 << 10;
const ERROR_TIMEOUT: Duration = Duration::from_secs(2);
/// A shorter key may be a placeholder such as `ollama`, which an answer can hold by right.
const UNMISTAKABLE_KEY_BYTES: usize = 20;

pub(super) struct Client {
    http: reqwest::Client,
    url: Url,
    endpoint: Endpoint,
    quirks: Mutex<Vec<Quirk>>,
}

impl Client {
    pub(super) fn new(endpoint: Endpoint) -> Result<Self> {
        endpoint.validate()?;
        let url = endpoint.url()?;
        let host = url.host_str().unwrap_or_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("holobiont/", env!("CARGO_PKG_VERSION")))
            .default_headers(endpoint.header_map()?)
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        {
            // What is meant for this machine stays on it, and needs no certificates loaded.
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        let http =
            builder.build().map_err(|cause| invalid(format!("cannot set up HTTP: {}", explain(cause))))?;
        let is_openai = host == "api.openai.com" && endpoint.protocol == Protocol::OpenAi;
        let quirks = Vec::from_iter(is_openai.then_some(Quirk::CompletionTokens));
        Ok(Self { http, url, endpoint, quirks: quirks.into() })
    }

    pub(super) async fn call(&self, request: &Request, chunks: &Chunks) -> Result<Reply, Failure> {
        let reply = async {
            let response = self.send(request).await?;
            self.read(response, request, chunks).await.map_err(|mut failure| {
                // A reply that was too long or made no sense was still written, and may be charged in full.
                if failure.kind == FailureKind::Other {
                    failure.usage.output_tokens.get_or_insert(request.max_tokens.into());
                }
                failure
            })
        };
        let mut reply = reply.await.map_err(|failure| self.without_secrets(failure))?;
        // Some gateways put their complaint, key and all, in the place of the answer.
        if let Some(key) = self.unmistakable_key() {
            let arguments = reply.tool_calls.iter_mut().map(|call| &mut call.arguments);
            for text in arguments.chain([&mut reply.text]).filter(|text| text.contains(key)) {
                *text = text.replace(key, HIDDEN).into();
            }
            if let Some(replay) = reply.replay.take_if(|replay| replay.as_str().contains(key)) {
                reply.replay = replay.as_str().replace(key, HIDDEN).parse().ok();
            }
        }
        // Reasoning is only asked back between tool calls, or wanted by a caller who sent extras.
        reply.replay.take_if(|_| request.tools.is_empty() && request.extras.is_none());
        Ok(reply)
    }

    /// Sends the request, and again without each parameter that the model refuses.
    async fn send(&self, request: &Request) -> Result<Response, Failure> {
        if let Some(name) = Body::conflict(&self.endpoint, request) {
            let message = format!("the model's `extra` sets `{name}`, and a request cannot change it");
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        let mut body = Body::new(&self.endpoint, request);
        // As in Anthropic's SDKs, this field is really a header.
        let betas = (self.endpoint.protocol == Protocol::Anthropic).then(|| body.take("betas")).flatten();
        let betas = betas.and_then(|names| serde_json::from_str::<Vec<String>>(names.get()).ok());
        let betas = betas.and_then(|names| {
            let configured = self.endpoint.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(BETA));
            let all: Vec<_> = configured.map(|(_, value)| value).chain(&names).map(String::as_str).collect();
            HeaderValue::try_from(all.join(",")).ok()
        });
        self.quirks()
            .iter()
            .filter(|quirk| !quirk.is_barred(request))
            .for_each(|quirk| quirk.apply(&mut body));
        let mut found = Vec::new();
        loop {
            let mut post = self.http.post(self.url.clone()).body(body.to_vec());
            if let Some(betas) = &betas {
                post = post.header(BETA, betas);
            }
            let response = post.send().await.map_err(|cause| self.unanswered(cause))?;
            if response.status().is_success() {
                let mut quirks = self.quirks();
                found.retain(|quirk| !quirks.contains(quirk));
                quirks.append(&mut found);
                return Ok(response);
            }
            let failure = self.refusal(response, request).await;
            let blamed =
                Quirk::blamed(&failure.message, &body).filter(|_| failure.kind == FailureKind::Rejected);
            let Some(quirk) = blamed.filter(|quirk| !quirk.is_barred(request)) else { return Err(failure) };
            quirk.apply(&mut body);
            found.extend(Quirk::is_lasting(&failure.message).then_some(quirk));
        }
    }

    async fn read(
        &self,
        mut response: Response,
        request: &Request,
        chunks: &Chunks,
    ) -> Result<Reply, Failure> {
        let Endpoint { protocol, model, .. } = &self.endpoint;
        let content_type = header(&response, CONTENT_TYPE.as_str());
        let is_whole = content_type.contains("json") || content_type.contains("html");
        if content_type.contains("event-stream") || (request.stream && !is_whole) {
            let mut parser = StreamParser::new(*protocol, model);
            if let Some(asides) = chunks.asides.clone() {
                parser.send_asides(asides, self.unmistakable_key());
            }
            let mut veil = Veil::new(self.unmistakable_key());
            // A broken connection is an end like any other: the parser knows whether the reply was whole.
            while let Ok(Some(bytes)) = response.chunk().await {
                if parser.feed(&bytes, |text| veil.feed(text, |text| chunks.send(text))).is_break() {
                    break;
                }
            }
            return parser.finish().inspect(|_| chunks.send(&veil.rest()));
        }
        let mut body = Vec::new();
        read_past(limits::REPLY_BYTES, &mut response, &mut body).await.map_err(|cause| {
            Failure::new(FailureKind::Interrupted, format!("the reply broke off: {}", explain(cause)))
        })?;
        wire::parse(*protocol, model, &body)
    }

    async fn refusal(&self, mut response: Response, request: &Request) -> Failure {
        let mut body = Vec::new();
        let _ = tokio::time::timeout(ERROR_TIMEOUT, read_past(ERROR_BYTES, &mut response, &mut body)).await;
        let headers = response.headers().iter();
        let headers = headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let mut failure = Failure::from_http(response.status().as_u16(), headers, &body, clock::now());
        let asked = printable(&self.url);
        if response.status().is_redirection() {
            let target = self.url.join(header(&response, LOCATION.as_str()));
            let target = target.map_or("another address".into(), |url| printable(&url));
            failure.message =
                format!("{asked} redirects to {target:.200}, and a key is never sent on; correct `base_url`");
        } else if is_about_extras(&failure, response.status().as_u16(), request) {
            failure.kind = FailureKind::Rejected;
        } else if failure.kind == FailureKind::NotFound {
            failure.message += &format!(" (asked {asked} for model {:?})", self.endpoint.model);
        } else if failure.kind == FailureKind::Unauthorized && self.endpoint.key.is_none() {
            failure.message += " (no key is set for this model)";
        }
        failure
    }

    fn unanswered(&self, cause: reqwest::Error) -> Failure {
        // A request that went out may have been worked on, and charged for.
        let (kind, what) = match cause.is_connect() {
            true => (FailureKind::Unavailable, "cannot connect to"),
            false => (FailureKind::Interrupted, "no answer came from"),
        };
        Failure::new(kind, format!("{what} {}: {}", printable(&self.url), explain(cause)))
    }

    fn without_secrets(&self, failure: Failure) -> Failure {
        let headers = self.endpoint.headers.values().map(String::as_str);
        let query = self.url.query_pairs().map(|(_, value)| value).collect::<Vec<_>>();
        let secrets =
            self.endpoint.key.iter().map(Key::expose).chain(headers).chain(query.iter().map(|v| &**v));
        Failure {
            message: secrets.fold(failure.message, |message, secret| scrub(&message, secret)),
            ..failure
        }
    }

    fn unmistakable_key(&self) -> Option<&str> {
        self.endpoint.key.as_ref().map(Key::expose).filter(|key| key.len() >= UNMISTAKABLE_KEY_BYTES)
    }

    fn quirks(&self) -> MutexGuard<'_, Vec<Quirk>> {
        self.quirks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Some servers say with a 404 or a 500 that a model takes no images. One caller's request must not have
/// the model set aside for all.
fn is_about_extras(failure: &Failure, status: u16, request: &Request) -> bool {
    let has_extras = request.extras.as_ref().is_some_and(|extras| !extras.required.is_empty());
    has_extras && matches!(status, 404 | 500 | 501) && failure.message.contains("support")
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Reads until the body ends or has passed `limit`.
async fn read_past(limit: usize, response: &mut Response, body: &mut Vec<u8>) -> reqwest::Result<()> {
    while body.len() <= limit
        && let Some(bytes) = response.chunk().await?
    {
        body.extend_from_slice(&bytes);
    }
    Ok(())
}

/// The innermost cause, which is the one that says what happened.
fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    innermost.map_or_else(|| error.to_string(), ToString::to_string)
}
