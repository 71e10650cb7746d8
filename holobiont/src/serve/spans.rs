//! OpenTelemetry spans in the GenAI conventions: one for a request, and under it one for each model call.
//!
//! They are written from the outcome once it is known, so a server that exports none pays nothing.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::time::{Duration, SystemTime};

use axum::http::HeaderMap;
use holobiont_core::{CallRecord, Config, Outcome, Result, Speaker, Stop, Task, Text};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanBuilder, SpanKind, Status, TraceContextExt, TracerProvider};
use opentelemetry::{Array, Context, KeyValue, Value};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use serde_json::json;

use super::invalid;

const NAME: &str = "holobiont";
const ENDPOINTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];

pub(super) struct Spans {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
    /// By model.
    protocols: BTreeMap<Text, Text>,
    with_text: bool,
}

/// What is known of a request's span when it begins.
pub(super) struct Opening {
    parent: Context,
    started: SystemTime,
    attributes: Vec<KeyValue>,
}

impl Spans {
    pub fn from_env(config: &Config, with_text: bool) -> Result<Option<Self>> {
        let setting = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
        let is_off = setting("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
            || setting("OTEL_TRACES_EXPORTER").is_some_and(|value| value == "none");
        if is_off || !ENDPOINTS.iter().any(|name| setting(name).is_some()) {
            return Ok(None);
        }
        // The cause would quote the address, which may hold a secret.
        let exporter = SpanExporter::builder().with_http().build().map_err(|_| {
            invalid("OTEL_EXPORTER_OTLP_*: expected a collector's URL, and the protocol http/protobuf")
        })?;
        let resource =
            Resource::builder().with_service_name(setting("OTEL_SERVICE_NAME").unwrap_or(NAME.into()));
        let provider = SdkTracerProvider::builder()
            .with_resource(resource.build())
            .with_batch_exporter(exporter)
            .build();
        let protocols =
            config.models.iter().filter_map(|model| Some((model.name.clone(), model.protocol.clone()?)));
        Ok(Some(Self { tracer: provider.tracer(NAME), provider, protocols: protocols.collect(), with_text }))
    }

    pub fn open(&self, headers: &HeaderMap, model: &Text, task: &Task) -> Box<Opening> {
        let passed = ["traceparent", "tracestate"].into_iter();
        let passed: HashMap<String, String> =
            passed.filter_map(|name| Some((name.into(), headers.get(name)?.to_str().ok()?.into()))).collect();
        let mut attributes = vec![
            KeyValue::new("gen_ai.operation.name", "invoke_agent"),
            KeyValue::new("gen_ai.provider.name", NAME),
            KeyValue::new("gen_ai.agent.name", NAME),
            KeyValue::new("gen_ai.request.model", model.clone()),
        ];
        attributes
            .extend(task.max_tokens.map(|most| KeyValue::new("gen_ai.request.max_tokens", i64::from(most))));
        attributes.extend(task.temperature.map(|value| KeyValue::new("gen_ai.request.temperature", value)));
        attributes.extend(task.account.clone().map(|name| KeyValue::new("holobiont.key_name", name)));
        if self.with_text {
            let earlier = task.messages.iter().map(|message| (message.role, &message.content));
            let turns = earlier.chain((!task.text.is_empty()).then_some((Speaker::User, &task.text)));
            let turns: Vec<_> =
                turns.map(|(role, text)| json!({"role": role, "parts": parts(text)})).collect();
            attributes.push(KeyValue::new("gen_ai.input.messages", json!(turns).to_string()));
            let system = task.system.as_deref().map(|text| parts(text).to_string());
            attributes.extend(system.map(|parts| KeyValue::new("gen_ai.system_instructions", parts)));
        }
        Box::new(Opening {
            parent: TraceContextPropagator::new().extract(&passed),
            started: SystemTime::now(),
            attributes,
        })
    }

    pub fn end(&self, Opening { parent, started, mut attributes }: Opening, outcome: &Outcome) {
        let finish = match outcome.finish {
            Stop::End => "stop",
            Stop::Length => "length",
            Stop::ToolCalls => "tool_call",
            Stop::Refusal => "content_filter",
        };
        attributes.extend([
            KeyValue::new("gen_ai.response.id", outcome.id.to_string()),
            KeyValue::new("gen_ai.usage.input_tokens", outcome.input_tokens as i64),
            KeyValue::new("gen_ai.usage.output_tokens", outcome.output_tokens as i64),
            KeyValue::new("holobiont.type", outcome.task_type.clone()),
            KeyValue::new("holobiont.swarm", outcome.swarm.clone()),
            KeyValue::new("holobiont.why", outcome.why.to_string()),
            KeyValue::new("holobiont.cost", outcome.cost),
        ]);
        attributes.extend(outcome.model.clone().map(|model| KeyValue::new("gen_ai.response.model", model)));
        attributes.extend(outcome.quality.map(|quality| KeyValue::new("holobiont.quality", quality)));
        if let Some(answer) = &outcome.answer {
            let reasons = Value::Array(Array::String(vec![finish.into()]));
            attributes.push(KeyValue::new("gen_ai.response.finish_reasons", reasons));
            if self.with_text {
                let turns = json!([{"role": "assistant", "parts": parts(answer), "finish_reason": finish}]);
                attributes.push(KeyValue::new("gen_ai.output.messages", turns.to_string()));
            }
        }
        let mut span = SpanBuilder::from_name("invoke_agent holobiont")
            .with_kind(SpanKind::Server)
            .with_start_time(started)
            .with_attributes(attributes)
            .start_with_context(&self.tracer, &parent);
        if let Some(error) = outcome.stopped.as_ref().filter(|_| outcome.finish == Stop::End) {
            fail(&mut span, error.code.name());
        }
        let request = parent.with_span(span);
        outcome
            .call_log
            .iter()
            .filter(|call| !call.shared)
            .for_each(|call| self.call(&request, started, call));
        request.span().end();
    }

    fn call(&self, request: &Context, submitted: SystemTime, call: &CallRecord) {
        let started = submitted + Duration::from_millis(call.start_ms);
        let provider = self.protocols.get(&call.model).cloned().unwrap_or_else(|| NAME.into());
        let mut span = SpanBuilder::from_name(format!("chat {}", call.model))
            .with_kind(SpanKind::Client)
            .with_start_time(started)
            .with_attributes([
                KeyValue::new("gen_ai.operation.name", "chat"),
                KeyValue::new("gen_ai.provider.name", provider),
                KeyValue::new("gen_ai.request.model", call.model.clone()),
                KeyValue::new("gen_ai.usage.input_tokens", call.input_tokens as i64),
                KeyValue::new("gen_ai.usage.cache_read.input_tokens", call.cached_tokens as i64),
                KeyValue::new("gen_ai.usage.output_tokens", call.output_tokens as i64),
                KeyValue::new("holobiont.role", call.role.clone()),
                KeyValue::new("holobiont.shadow", call.shadow),
                KeyValue::new("holobiont.cost", call.cost),
            ])
            .start_with_context(&self.tracer, request);
        if let Some(kind) = call.failure {
            fail(&mut span, kind.name());
        }
        span.end_with_timestamp(started + Duration::from_millis(call.latency_ms));
    }

    /// Sends what is left. It blocks.
    pub fn close(&self) {
        let _ = self.provider.shutdown();
    }
}

/// Only the kind is given, since a message may quote a prompt.
fn fail(span: &mut impl Span, kind: &'static str) {
    span.set_attribute(KeyValue::new("error.type", kind));
    span.set_status(Status::error(kind));
}

fn parts(text: &str) -> serde_json::Value {
    json!([{"type": "text", "content": text}])
}
