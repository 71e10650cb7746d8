//! Metrics for Prometheus. Labels hold only names that the operator chose, so their number is bounded.

use std::fmt::{self, Write};
use std::sync::atomic::AtomicU64;

use axum::http::StatusCode;
use holobiont_core::{Outcome, Status, Text};
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::encoding::{EncodeLabelValue, LabelValueEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::provider::Protocol;

const PREFIX: &str = "holobiont";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Label {
    Fixed(&'static str),
    Name(Option<Text>),
    Status(u16),
}

impl EncodeLabelValue for Label {
    fn encode(&self, out: &mut LabelValueEncoder) -> fmt::Result {
        match self {
            Self::Fixed(text) => out.write_str(text),
            Self::Status(status) => write!(out, "{status}"),
            Self::Name(name) => {
                let name = name.as_deref().unwrap_or_default();
                out.write_str(&name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
            }
        }
    }
}

fn name(name: &Text) -> Label {
    Label::Name(Some(name.clone()))
}

type By<const N: usize, M> = Family<[(&'static str, Label); N], M>;

pub(super) struct Metrics {
    registry: Registry,
    responses: By<2, Counter>,
    tasks: By<3, Counter>,
    calls: By<2, Counter>,
    input_tokens: By<2, Counter>,
    output_tokens: By<2, Counter>,
    cost: By<2, Counter<f64, AtomicU64>>,
    duration: Histogram,
    first_token: Histogram,
    feedback: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        let seconds = || Histogram::new(exponential_buckets(0.005, 2.5, 13));
        let mut all = Self {
            registry: Registry::with_prefix(PREFIX),
            responses: Family::default(),
            tasks: Family::default(),
            calls: Family::default(),
            input_tokens: Family::default(),
            output_tokens: Family::default(),
            cost: Family::default(),
            duration: seconds(),
            first_token: seconds(),
            feedback: Histogram::new([0.0, 0.25, 0.5, 0.75, 1.0]),
        };
        let registry = &mut all.registry;
        registry.register("responses", "HTTP responses", all.responses.clone());
        registry.register("tasks", "Chat requests that were run", all.tasks.clone());
        registry.register("calls", "Attempts at model calls", all.calls.clone());
        registry.register("input_tokens", "Tokens sent to models", all.input_tokens.clone());
        registry.register("output_tokens", "Tokens written by models", all.output_tokens.clone());
        registry.register("cost", "Dollars or, with no prices, weighted tokens", all.cost.clone());
        registry.register("request_duration_seconds", "From a chat request to its end", all.duration.clone());
        registry.register(
            "first_token_seconds",
            "From a streamed request to its start",
            all.first_token.clone(),
        );
        registry.register("feedback_quality", "Feedback that was counted", all.feedback.clone());
        all
    }
}

impl Metrics {
    pub fn responded(&self, chat: Option<Protocol>, status: StatusCode) {
        let api = Label::Fixed(chat.map_or("other", Protocol::name));
        self.responses.get_or_create(&[("api", api), ("status", Label::Status(status.as_u16()))]).inc();
    }

    pub fn began_stream(&self, seconds: f64) {
        self.first_token.observe(seconds);
    }

    pub fn rated(&self, quality: f64) {
        self.feedback.observe(quality);
    }

    pub fn ended(&self, outcome: &Outcome, account: Option<&Text>, seconds: f64) {
        let key = || ("key", Label::Name(account.cloned()));
        let result = Label::Fixed(outcome.stopped.as_ref().map_or("ok", |error| error.code.name()));
        self.tasks.get_or_create(&[key(), ("species", name(&outcome.species)), ("result", result)]).inc();
        self.duration.observe(seconds);
        for call in outcome.call_log.iter().filter(|call| !call.shared) {
            let result = Label::Fixed(call.failure.map_or("ok", |kind| kind.name()));
            self.calls.get_or_create(&[("model", name(&call.model)), ("result", result)]).inc();
            let labels = [key(), ("model", name(&call.model))];
            self.input_tokens.get_or_create(&labels).inc_by(call.input_tokens);
            self.output_tokens.get_or_create(&labels).inc_by(call.output_tokens);
            self.cost.get_or_create(&labels).inc_by(call.cost);
        }
    }

    pub fn render(&self, status: &Status) -> String {
        let mut now = Registry::with_prefix(PREFIX);
        let colony = [
            ("tasks_running", "Tasks that have started and not ended", status.running as f64),
            ("tasks_queued", "Tasks that have yet to start", status.queued as f64),
            ("budget_spent_dollars", "By all processes, in the budget's period", status.spent.cost),
            ("learning", "Whether any answer has been scored", f64::from(status.learning)),
        ];
        for (name, help, value) in colony {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(value);
            now.register(name, help, gauge);
        }
        let mut by_model = |metric: &str, help: &str, read: fn(&holobiont_core::ModelStatus) -> i64| {
            let gauges = By::<1, Gauge>::default();
            for model in &status.models {
                gauges.get_or_create(&[("model", name(&model.name))]).set(read(model));
            }
            now.register(metric, help, gauges);
        };
        by_model("model_up", "0 while the model is set aside", |model| model.down.is_none().into());
        by_model("model_window", "Calls that it may have at once", |model| model.window.into());
        by_model("model_in_flight", "Calls that it has", |model| model.in_flight.into());
        by_model("model_waiting", "Calls that wait for it", |model| model.waiting as i64);
        let mut text = String::new();
        encode_registry(&mut text, &self.registry)
            .and_then(|()| encode(&mut text, &now))
            .expect("a string takes all");
        text
    }
}
