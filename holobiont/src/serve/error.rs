//! Errors, with the status and the shape that each protocol's clients expect.

use axum::http::header::{CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use holobiont_core::{Code, Error, FailureKind};
use serde_json::{Value, json};

use super::body;
use crate::provider::Protocol;

/// A request that gets no answer.
#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub status: StatusCode,
    pub code: &'static str,
    message: String,
    /// The field at fault.
    param: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), param: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    /// Something is wrong with the field `name`.
    pub fn field(name: &str, problem: impl std::fmt::Display) -> Self {
        let name = format!("{name:.200}");
        Self { param: Some(name.clone()), ..Self::invalid(format!("`{name}`: {:.500}", problem.to_string())) }
    }

    /// Says which part of the request holds the field.
    pub fn within(self, part: impl std::fmt::Display) -> Self {
        let param = self.param.map_or_else(|| part.to_string(), |inner| format!("{part}.{inner}"));
        Self { message: format!("in `{part}`: {}", self.message), param: Some(param), ..self }
    }

    pub fn prefixed(self, problem: &str) -> Self {
        Self { message: format!("{problem}: {}", self.message), ..self }
    }

    /// A task that ended with `error`, and whose last call failed as `failure`.
    pub fn of_task(error: Error, failure: Option<FailureKind>) -> Self {
        let status = match failure.filter(|_| error.code == Code::ModelFailed) {
            Some(FailureKind::Rejected) => StatusCode::BAD_REQUEST,
            Some(FailureKind::RateLimited) => StatusCode::TOO_MANY_REQUESTS,
            Some(FailureKind::Timeout) => StatusCode::GATEWAY_TIMEOUT,
            _ if error.code == Code::LimitExceeded => StatusCode::BAD_GATEWAY,
            _ => return error.into(),
        };
        Self { status, ..error.into() }
    }

    fn is_out_of_money(&self) -> bool {
        self.code == Code::BudgetExhausted.name()
    }

    /// The body of a response, or the data of a stream's last event.
    pub fn to_json(&self, protocol: Protocol) -> Value {
        let Self { code, message, param, .. } = self;
        let kind = match (protocol, self.status.as_u16()) {
            (Protocol::OpenAi, _) if self.is_out_of_money() => "insufficient_quota",
            (Protocol::Anthropic, _) if self.is_out_of_money() => "billing_error",
            (_, 401) => "authentication_error",
            (_, 403) => "permission_error",
            (_, 429) => "rate_limit_error",
            (Protocol::OpenAi, 500..) => "server_error",
            (Protocol::Anthropic, 404) => "not_found_error",
            (Protocol::Anthropic, 413) => "request_too_large",
            (Protocol::Anthropic, 503) => "overloaded_error",
            (Protocol::Anthropic, 504) => "timeout_error",
            (Protocol::Anthropic, 500..) => "api_error",
            _ => "invalid_request_error",
        };
        match protocol {
            Protocol::OpenAi => {
                json!({"error": {"message": message, "type": kind, "param": param, "code": code}})
            }
            Protocol::Anthropic => {
                json!({"type": "error", "error": {"type": kind, "message": message, "code": code}})
            }
        }
    }

    pub fn render(&self, protocol: Protocol) -> Response {
        let mut response = body::json(&self.to_json(protocol));
        *response.status_mut() = match protocol {
            Protocol::Anthropic if self.is_out_of_money() => StatusCode::PAYMENT_REQUIRED,
            _ => self.status,
        };
        let mut set =
            |name, value| drop(response.headers_mut().insert(name, HeaderValue::from_static(value)));
        match self.status.as_u16() {
            // The colony has tried again already, and an SDK's own retries would multiply the cost.
            429 | 502 | 504 if self.status != 429 || self.is_out_of_money() => {
                set(axum::http::HeaderName::from_static("x-should-retry"), "false");
            }
            429 | 503 => set(RETRY_AFTER, "1"),
            401 => {
                set(WWW_AUTHENTICATE, "Bearer");
                set(CONNECTION, "close");
            }
            _ => {}
        }
        response
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.code {
            Code::UnknownId => StatusCode::NOT_FOUND,
            Code::ExpiredId => StatusCode::GONE,
            Code::BudgetExhausted => StatusCode::TOO_MANY_REQUESTS,
            Code::QueueFull | Code::Cancelled | Code::Storage => StatusCode::SERVICE_UNAVAILABLE,
            Code::DeadlinePassed => StatusCode::GATEWAY_TIMEOUT,
            // The provider refused the server's key or account, which says nothing of the client's.
            Code::ModelFailed | Code::Unauthorized | Code::QuotaExhausted | Code::SchemaMismatch => {
                StatusCode::BAD_GATEWAY
            }
            Code::DamagedState | Code::NewerState | Code::CheckFailed | Code::Internal => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, error.code.name(), error.message)
    }
}

/// A handler does not know its client's protocol, so the refusal is rendered on its way out.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self), ()).into_response()
    }
}
