//! What a provider's HTTP error means. Every host asks here, so that all retry alike.

use alloc::format;
use alloc::string::{String, ToString};

use serde_json::Value;

use super::Failure;
use super::FailureKind::{self, NotFound, Other, Quota, RateLimited, Rejected, Unauthorized, Unavailable};

/// Characters of a provider's message that are passed on.
const MESSAGE_CHARS: usize = 500;

/// Error types and codes that say more than their status. The numbers are BigModel's, which answers
/// 429 to an empty balance too.
const LABELS: &[(FailureKind, &[&str])] = &[
    (
        Quota,
        &[
            "insufficient_quota",
            "credit_balance_exhausted",
            "enforced_spend_limit_reached",
            "organization_spend_limit_exceeded",
            "organization_usage_limit_exceeded",
            "project_spend_limit_exceeded",
            "billing_error",
        ],
    ),
    (Quota, &["1113", "1304", "1308", "1309", "1310"]),
    (RateLimited, &["1302", "1303", "1305", "1312"]),
    (Rejected, &["exceed_context_size_error", "context_length_exceeded", "1261", "1301"]),
    (Unauthorized, &["invalid_api_key"]),
    (NotFound, &["model_not_found"]),
];

/// Causes that providers put under a misleading status, and name only in words.
const PHRASES: &[(u16, FailureKind, &[&str])] = &[
    (400, Quota, &["credit balance", "usage limit", "spend limit"]),
    (400, Unauthorized, &["api key not valid", "valid api key"]),
    (400, NotFound, &["model not exist", "not a valid model", "invalid model"]),
    (403, Rejected, &["moderation", "flagged", "blocked", "firewall"]),
    (500, Rejected, &["context size"]),
];

/// The status that an error type stands for, where the error came after a 200.
const STATUSES: &[(&str, u16)] = &[
    ("invalid_request_error", 400),
    ("authentication_error", 401),
    ("permission_error", 403),
    ("not_found_error", 404),
    ("request_too_large", 413),
    ("rate_limit_error", 429),
    ("rate_limit_exceeded", 429),
];

impl Failure {
    /// Reads an error response of an Anthropic or OpenAI-compatible endpoint, or with status 200 an
    /// error inside a reply or stream. `now` is in milliseconds since 1970, for a delay given as a date.
    ///
    /// The message quotes the body, so the host must remove its key from it.
    pub fn from_http<'a>(
        status: u16,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: &[u8],
        now: u64,
    ) -> Self {
        let advice = Advice::read(headers, now);
        let body = String::from_utf8_lossy(body);
        let json = serde_json::from_str(&body).unwrap_or(Value::Null);
        let complaint = Complaint::read(&json, &body);
        let kind = match (complaint.kind(status), advice.should_retry) {
            (RateLimited | Unavailable, Some(false)) => Other,
            (Unauthorized | NotFound | Rejected, Some(true)) => Unavailable,
            (kind, _) => kind,
        };
        Self { retry_after_ms: advice.delay_ms, ..Self::new(kind, complaint.describe(status)) }
    }
}

/// What the headers say about trying again.
struct Advice {
    should_retry: Option<bool>,
    delay_ms: Option<u64>,
}

impl Advice {
    fn read<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>, now: u64) -> Self {
        let (mut should_retry, mut precise, mut standard) = (None, None, None);
        for (name, value) in headers {
            let value = value.trim();
            match name.to_ascii_lowercase().as_str() {
                "x-should-retry" => should_retry = value.to_ascii_lowercase().parse().ok(),
                "retry-after-ms" => precise = span(value, 1.0),
                "retry-after" => standard = span(value, 1000.0).or_else(|| until(value, now)),
                _ => {}
            }
        }
        Self { should_retry, delay_ms: precise.or(standard) }
    }
}

fn span(number: &str, unit_ms: f64) -> Option<u64> {
    let number = number.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)?;
    Some(libm::ceil(number * unit_ms) as u64)
}

fn until(date: &str, now: u64) -> Option<u64> {
    let then = chrono::DateTime::parse_from_rfc2822(date).ok()?.timestamp_millis();
    u64::try_from(then).ok()?.checked_sub(now)
}

/// What an error body says, in any of the shapes in use.
struct Complaint {
    /// Its codes and its type, the most specific first; empty where absent.
    labels: [String; 3],
    message: String,
}

impl Complaint {
    fn read(json: &Value, body: &str) -> Self {
        let json = json.get(0).unwrap_or(json);
        let error = json.get("error").filter(|error| !error.is_null()).unwrap_or(json);
        let labels = [&error["details"]["error_code"], &error["code"], &error["type"]];
        let message = [&error["message"], error, &json["detail"]].into_iter().find_map(Value::as_str);
        Self {
            labels: labels.map(|label| match label {
                Value::String(name) => one_line(name, 64),
                Value::Number(number) => number.to_string(),
                _ => String::new(),
            }),
            message: one_line(message.unwrap_or(body), MESSAGE_CHARS),
        }
    }

    fn has(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own == label)
    }

    fn kind(&self, status: u16) -> FailureKind {
        if let Some((kind, _)) = LABELS.iter().find(|(_, labels)| labels.iter().any(|label| self.has(label)))
        {
            return *kind;
        }
        let status = if status < 300 { self.implied_status() } else { status };
        let message = self.message.to_lowercase();
        let named = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if let Some((_, kind, _)) =
            PHRASES.iter().find(|(under, _, phrases)| *under == status && named(phrases))
        {
            return *kind;
        }
        match status {
            401 | 403 => Unauthorized,
            402 => Quota,
            300..=399 | 404 | 405 | 410 => NotFound,
            429 => RateLimited,
            408 | 409 | 500.. => Unavailable,
            _ => Rejected,
        }
    }

    fn implied_status(&self) -> u16 {
        let numbered = self.labels.iter().filter_map(|label| label.parse().ok());
        let named = STATUSES.iter().filter(|(label, _)| self.has(label)).map(|(_, status)| *status);
        numbered.chain(named).find(|status| (400..600).contains(status)).unwrap_or(500)
    }

    fn describe(&self, status: u16) -> String {
        let mut text = if status < 300 { "the provider failed".into() } else { format!("HTTP {status}") };
        let telling = |label: &&String| !label.is_empty() && label.parse() != Ok(status);
        if let Some(label) = self.labels.iter().find(telling) {
            text += &format!(" ({label})");
        }
        if !self.message.is_empty() {
            text += &format!(": {}", self.message);
        }
        text
    }
}

/// The start of `text`, with nothing that a terminal or a log would act on.
fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| core::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(most).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(status: u16, headers: &[(&str, &str)], body: &str) -> Failure {
        // Sun, 06 Nov 1994 08:49:37 GMT
        Failure::from_http(status, headers.iter().copied(), body.as_bytes(), 784_111_777_000)
    }

    #[test]
    fn the_status_decides_when_the_body_says_nothing() {
        let kinds = [
            (Unavailable, &[408, 409, 500, 503, 529][..]),
            (RateLimited, &[429]),
            (Quota, &[402]),
            (Unauthorized, &[401, 403]),
            (NotFound, &[307, 404]),
            (Rejected, &[400, 413, 422]),
        ];
        for (kind, statuses) in kinds {
            for status in statuses {
                assert_eq!(failure(*status, &[], "<html>").kind, kind, "{status}");
            }
        }
    }

    #[test]
    fn the_body_overrules_a_misleading_status() {
        let bodies = [
            (429, r#"{"error":{"type":"insufficient_quota"}}"#, Quota),
            (429, r#"{"error":{"code":"project_spend_limit_exceeded"}}"#, Quota),
            (429, r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#, Quota),
            (400, r#"{"error":{"message":"Your credit balance is too low"}}"#, Quota),
            (429, r#"{"error":{"code":"1113"}}"#, Quota),
            (429, r#"{"error":{"code":1302}}"#, RateLimited),
            (429, r#"{"error":{"code":"1301"}}"#, Rejected),
            (500, r#"{"error":{"code":500,"message":"Context size has been exceeded."}}"#, Rejected),
            (400, r#"[{"error":{"code":400,"message":"API key not valid."}}]"#, Unauthorized),
            (403, r#"{"error":{"message":"Your input was flagged"}}"#, Rejected),
            (200, r#"{"type":"error","error":{"type":"overloaded_error"}}"#, Unavailable),
            (200, r#"{"type":"error","error":{"type":"rate_limit_error"}}"#, RateLimited),
            (200, r#"{"error":{"code":402,"message":"No credit"}}"#, Quota),
            (200, r#"{"code":400,"type":"invalid_request_error"}"#, Rejected),
        ];
        for (status, body, kind) in bodies {
            assert_eq!(failure(status, &[], body).kind, kind, "{body}");
        }
    }

    #[test]
    fn the_retry_header_overrules_the_status_but_not_an_empty_account() {
        assert_eq!(failure(503, &[("X-Should-Retry", "false")], "").kind, Other);
        assert_eq!(failure(400, &[("x-should-retry", "true")], "").kind, Unavailable);
        assert_eq!(failure(402, &[("x-should-retry", "true")], "").kind, Quota);
    }

    #[test]
    fn a_delay_is_milliseconds_seconds_or_a_date() {
        let delay = |headers: &[(&str, &str)]| failure(429, headers, "").retry_after_ms;
        assert_eq!(delay(&[("retry-after-ms", "250"), ("retry-after", "9")]), Some(250));
        assert_eq!(delay(&[("retry-after-ms", "soon"), ("Retry-After", " 1.5 ")]), Some(1500));
        assert_eq!(delay(&[("retry-after", "Sun, 06 Nov 1994 08:50:07 GMT")]), Some(30_000));
        for useless in ["-1", "NaN", "inf", "", "Sun, 06 Nov 1994 08:00:00 GMT"] {
            assert_eq!(delay(&[("retry-after", useless)]), None, "{useless}");
        }
    }

    #[test]
    fn the_message_is_one_short_line() {
        let body = r#"{"error":{"type":"not_found_error","message":"no such\n\u001b[2Jmodel"}}"#;
        assert_eq!(failure(404, &[], body).message, "HTTP 404 (not_found_error): no such [2Jmodel");
        assert_eq!(failure(404, &[], r#"{"error":"pull it first"}"#).message, "HTTP 404: pull it first");
        assert_eq!(failure(502, &[], &"é".repeat(9000)).message.chars().count(), 511);
    }
}
