use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use holobiont_core::{Json, Request, Tool};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{anthropic, openai};
use crate::provider::{Endpoint, Protocol};

/// Fields that budgets and parsing rely on, which no extras replace.
const OWN: [&str; 8] =
    ["model", "messages", "system", "stream", "stream_options", "max_tokens", "max_completion_tokens", "n"];

/// The fields that a request's extras hold for one protocol.
pub(super) type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// A request's fields. Each is kept as JSON text, so that a schema's properties stay in their order.
pub(crate) struct Body(BTreeMap<Cow<'static, str>, Box<RawValue>>);

impl Body {
    pub(crate) fn new(endpoint: &Endpoint, request: &Request) -> Self {
        let mut body = Self(BTreeMap::new());
        endpoint.extra.iter().for_each(|(name, value)| body.set(name.clone(), value));
        body.set("model", &endpoint.model);
        body.set("max_tokens", request.max_tokens);
        if let Some(temperature) = request.temperature {
            body.set("temperature", temperature);
        }
        if request.stream {
            body.set("stream", true);
        }
        let extras = fields_of(endpoint, request);
        match endpoint.protocol {
            Protocol::Anthropic => anthropic::fill(&mut body, endpoint, request, &extras),
            Protocol::OpenAi => openai::fill(&mut body, endpoint, request),
        }
        let is_open = |name: &str| !OWN.contains(&name);
        extras.into_iter().filter(|(name, _)| is_open(name)).for_each(|(name, value)| body.set(name, value));
        body
    }

    /// A field of the request's extras that would undo what the endpoint is configured to send.
    pub(crate) fn conflict(endpoint: &Endpoint, request: &Request) -> Option<String> {
        if endpoint.extra.is_empty() {
            return None;
        }
        let differs = |(name, asked): &(String, &RawValue)| {
            let asked = || serde_json::from_str::<serde_json::Value>(asked.get()).ok();
            endpoint.extra.get(name).is_some_and(|fixed| asked().as_ref() != Some(fixed))
        };
        fields_of(endpoint, request).into_iter().find(differs).map(|(name, _)| name)
    }

    pub(crate) fn set(&mut self, name: impl Into<Cow<'static, str>>, value: impl Serialize) {
        self.0.insert(name.into(), to_raw_value(&value).expect("every key is a string"));
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<Box<RawValue>> {
        self.0.remove(name)
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        serde_json::to_vec(&self.0).expect("every key is a string")
    }
}

fn fields_of<'a>(endpoint: &Endpoint, request: &'a Request) -> Fields<'a> {
    let extras = request.extras.as_ref().and_then(|extras| extras.fields.get(endpoint.protocol.name()));
    extras.and_then(|json| serde_json::from_str(json.as_str()).ok()).unwrap_or_default()
}

/// The schema of a tool's arguments, which providers want even if there are none.
pub(super) fn parameters(tool: &Tool) -> &Json {
    static NONE: LazyLock<Json> =
        LazyLock::new(|| r#"{"type":"object","properties":{}}"#.parse().expect("this is JSON"));
    tool.parameters.as_ref().unwrap_or(&NONE)
}
