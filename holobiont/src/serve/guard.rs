//! Decides who sent a request, and keeps out the web pages of other sites.

use std::net::IpAddr;

use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use holobiont_core::{Result, Text};
use reqwest::Url;

use super::error::Refusal;
use super::invalid;
use super::keys::{Caller, Keys, Need};

pub(super) struct Guard {
    keys: Keys,
    origins: Vec<String>,
}

impl Guard {
    pub fn new(keys: Keys, origins: &[String]) -> Result<Self> {
        let origin = |written: &String| {
            let origin = Url::parse(written.trim()).ok().map(|url| url.origin()).filter(|it| it.is_tuple());
            let advice = "write each one out, such as https://app.example.com";
            origin
                .map(|origin| origin.ascii_serialization())
                .ok_or_else(|| invalid(format!("{written:?} is not an origin; {advice}")))
        };
        Ok(Self { keys, origins: origins.iter().map(origin).collect::<Result<_>>()? })
    }

    /// Refuses a page of another site. Gives the origin of one that was allowed, to be named in the response.
    pub fn screen(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>, Refusal> {
        let Some(origin) = headers.get(ORIGIN) else { return Ok(None) };
        let written = origin.to_str().unwrap_or_default();
        if self.origins.iter().any(|allowed| allowed == written) {
            return Ok(Some(origin.clone()));
        }
        let host = headers.get(HOST).and_then(|host| host.to_str().ok());
        match written.split_once("://").zip(host) {
            Some(((_, authority), host)) if authority.eq_ignore_ascii_case(host) => Ok(None),
            _ => Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "foreign_origin",
                "pages of this origin may not call the server; --allow-origin lets one",
            )),
        }
    }

    /// The key whose memory a caller means: its own, unless an admin names another.
    /// Where users need no key there is one memory, which the admin edits.
    pub fn memory_for(&self, caller: &Caller, named: Option<Text>) -> Result<Option<Text>, Refusal> {
        match named.filter(|name| Some(name) != caller.account.as_ref()) {
            None => Ok(caller.account.clone().filter(|_| !self.keys.is_open())),
            Some(_) if !caller.may(Need::Edit) => Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "permission_denied",
                "only an admin may name another `account`",
            )),
            Some(name) if self.keys.has(&name) => Ok(Some(name)),
            Some(name) => Err(Refusal::not_found(format!("there is no key named {name:.64?}"))),
        }
    }

    /// The caller, if it may do what it asks.
    pub fn admit(&self, method: &Method, headers: &HeaderMap, need: Need) -> Result<Caller, Refusal> {
        let bearer = headers.get(AUTHORIZATION).and_then(|value| {
            let (scheme, key) = value.as_bytes().split_at_checked("bearer ".len())?;
            scheme.eq_ignore_ascii_case(b"bearer ").then_some(key)
        });
        let mut presented = bearer.into_iter().chain(headers.get("x-api-key").map(HeaderValue::as_bytes));
        let caller = match presented.find_map(|key| self.keys.find(key.trim_ascii())) {
            Some(caller) => caller,
            // The SDKs insist on sending some key, so an unknown one is as good as none.
            None if self.keys.is_open() => local(method, headers)?,
            None => {
                let message =
                    "the key is missing or wrong; send it as `Authorization: Bearer` or `x-api-key`";
                return Err(Refusal::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message));
            }
        };
        let message = match need {
            _ if caller.may(need) => return Ok(caller),
            Need::Edit => "this needs an admin's key, such as the one in HOLOBIONT_ADMIN_KEY",
            Need::Observe => "this shows the whole colony, so it needs an observer's or an admin's key",
            _ => "an observer's key cannot do this",
        };
        Err(Refusal::new(StatusCode::FORBIDDEN, "permission_denied", message))
    }
}

/// A caller with no key, who must be a program on this machine and not a page in its browser.
fn local(method: &Method, headers: &HeaderMap) -> Result<Caller, Refusal> {
    // A site can point its own name at this machine, and is then the same origin. Its name gives it away.
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_loopback = |name: &str| {
        name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
            || name.eq_ignore_ascii_case("localhost")
    };
    if !host.is_some_and(|host| is_loopback(host.host())) {
        let message =
            "with no key, `Host` must be localhost or a loopback address; set HOLOBIONT_API_KEY for others";
        return Err(Refusal::new(StatusCode::FORBIDDEN, "foreign_host", message));
    }
    // A browser sends this type to another site only after asking it.
    let is_json = headers.get(CONTENT_TYPE).and_then(|value| value.as_bytes().get(..16));
    if method == Method::POST && !is_json.is_some_and(|start| start.eq_ignore_ascii_case(b"application/json"))
    {
        let message = "send the body with `Content-Type: application/json`";
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "not_json", message));
    }
    Ok(Caller::LOCAL)
}
