use std::collections::BTreeMap;
use std::sync::LazyLock;

use holobiont_core::{Json, Request, Tool};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{anthropic, openai};
use crate::provider::{Endpoint, Protocol};

/// A request's fields. Each is kept as JSON text, so that a schema's properties stay in their order.
pub(crate) struct Body(BTreeMap<String, Box<RawValue>>);

impl Body {
    pub(crate) fn new(endpoint: &Endpoint, request: &Request) -> Self {
        let mut body = Self(BTreeMap::new());
        endpoint.extra.iter().for_each(|(name, value)| body.set(name, value));
        body.set("model", &endpoint.model);
        body.set("max_tokens", request.max_tokens);
        if let Some(temperature) = request.temperature {
            body.set("temperature", temperature);
        }
        if request.stream {
            body.set("stream", true);
        }
        match endpoint.protocol {
            Protocol::Anthropic => anthropic::fill(&mut body, endpoint, request),
            Protocol::OpenAi => openai::fill(&mut body, endpoint, request),
        }
        body
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Serialize) {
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

/// The schema of a tool's arguments, which providers want even if there are none.
pub(super) fn parameters(tool: &Tool) -> &Json {
    static NONE: LazyLock<Json> =
        LazyLock::new(|| r#"{"type":"object","properties":{}}"#.parse().expect("this is JSON"));
    tool.parameters.as_ref().unwrap_or(&NONE)
}
