use std::collections::BTreeMap;
use std::fmt;

use holobiont_core::Result;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::key::{Key, invalid};

/// The version that every Anthropic-compatible endpoint takes.
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// Fields of a request that budgets and parsing rely on.
const RESERVED: &[&str] =
    &["model", "messages", "system", "tools", "stream", "max_tokens", "max_completion_tokens", "n"];

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI chat completions.
    OpenAi,
}

impl Protocol {
    /// Its name in a config, and in a task's extras.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
        }
    }
}

/// The header that carries the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Auth {
    /// `x-api-key`, the default for Anthropic's protocol.
    ApiKey,
    /// `Authorization: Bearer`, the default for OpenAI's.
    Bearer,
}

/// One model at one address.
#[derive(Clone)]
pub struct Endpoint {
    /// What it speaks.
    pub protocol: Protocol,
    /// The address, to which `/v1/messages` or `/chat/completions` is added. Its path and query are kept.
    pub base_url: String,
    /// The provider's name for the model.
    pub model: String,
    /// Left out, none is sent.
    pub key: Option<Key>,
    /// Left out, the protocol's usual header.
    pub auth: Option<Auth>,
    /// The `anthropic-version` header. Left out, `2023-06-01`.
    pub anthropic_version: Option<String>,
    /// More headers. Their values are kept as secret as the key.
    pub headers: BTreeMap<String, String>,
    /// More fields for every request, such as `thinking` or `reasoning_effort`.
    pub extra: Map<String, Value>,
}

impl Endpoint {
    /// An endpoint that needs no key.
    pub fn new(protocol: Protocol, base_url: impl Into<String>, model: impl Into<String>) -> Self {
        Self {
            protocol,
            base_url: base_url.into(),
            model: model.into(),
            key: None,
            auth: None,
            anthropic_version: None,
            headers: BTreeMap::new(),
            extra: Map::new(),
        }
    }

    /// The same endpoint, called with `key`.
    #[must_use]
    pub fn with_key(self, key: Key) -> Self {
        Self { key: Some(key), ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.model.trim().is_empty() {
            return Err(invalid("`model` is empty"));
        }
        match RESERVED.iter().find(|field| self.extra.contains_key(**field)) {
            Some(field) => Err(invalid(format!("`extra` cannot set `{field}`, which the colony decides"))),
            None => Ok(()),
        }
    }

    /// Where requests go. No error quotes the URL, which may hold a secret.
    pub(super) fn url(&self) -> Result<Url> {
        let base = self.base_url.trim();
        let scheme = base.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https")) {
            return Err(invalid("`base_url` must start with https:// or http://"));
        }
        let mut url =
            Url::parse(base).map_err(|cause| invalid(format!("`base_url` is not a URL: {cause}")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid("`base_url` holds a user name or password; give it as the key or a header"));
        }
        let path = url.path().trim_end_matches('/');
        let path = match self.protocol {
            Protocol::Anthropic => {
                format!("{}/v1/messages", path.trim_end_matches("/v1/messages").trim_end_matches("/v1"))
            }
            Protocol::OpenAi => format!("{}/chat/completions", path.trim_end_matches("/chat/completions")),
        };
        url.set_path(&path);
        Ok(url)
    }

    pub(super) fn header_map(&self) -> Result<HeaderMap> {
        let mut headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let mut set = |name: &str, value: &str| -> Result<()> {
            let name = HeaderName::try_from(name.trim())
                .map_err(|_| invalid("`headers` has a name with a space, a colon or the like in it"))?;
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
                invalid(format!("the header `{name}` holds a line break or a control character"))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
            Ok(())
        };
        if self.protocol == Protocol::Anthropic {
            set("anthropic-version", self.anthropic_version.as_deref().unwrap_or(ANTHROPIC_VERSION))?;
        }
        match (self.key.as_ref().map(Key::expose), self.auth, self.protocol) {
            (None, ..) => {}
            (Some(key), Some(Auth::ApiKey), _) | (Some(key), None, Protocol::Anthropic) => {
                set("x-api-key", key)?
            }
            (Some(key), ..) => set(AUTHORIZATION.as_str(), &format!("Bearer {key}"))?,
        }
        self.headers.iter().try_for_each(|(name, value)| set(name, value))?;
        Ok(headers)
    }
}

/// A URL without its query, which may hold a secret.
pub(super) fn printable(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("protocol", &self.protocol)
            .field("url", &self.url().map(|url| printable(&url)))
            .field("model", &self.model)
            .field("key", &self.key)
            .field("headers", &self.headers.keys())
            .finish_non_exhaustive()
    }
}
