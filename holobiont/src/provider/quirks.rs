//! Parameters that some models refuse, and how a request does without them.

use holobiont_core::Request;

use super::wire::Body;

/// One way in which a model departs from its protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quirk {
    /// It knows the token limit only by its newer name. Budgets rely on the limit, so it is never dropped.
    CompletionTokens,
    Temperature,
    /// Usage is then estimated.
    StreamOptions,
    /// The system prompt still states the schema, and the colony still checks the answer.
    ResponseFormat,
    OutputConfig,
}

impl Quirk {
    const ALL: [Self; 5] = [
        Self::CompletionTokens,
        Self::Temperature,
        Self::StreamOptions,
        Self::ResponseFormat,
        Self::OutputConfig,
    ];

    fn parameter(self) -> &'static str {
        match self {
            Self::CompletionTokens => "max_tokens",
            Self::Temperature => "temperature",
            Self::StreamOptions => "stream_options",
            Self::ResponseFormat => "response_format",
            Self::OutputConfig => "output_config",
        }
    }

    /// Whether doing without the parameter would lose something that `request` requires.
    pub(super) fn is_barred(self, request: &Request) -> bool {
        let mut required = request.extras.iter().flat_map(|extras| &extras.required);
        required.any(|name| name.split('.').next() == Some(self.parameter()))
    }

    /// The parameter of `body` that a provider's `complaint` refuses, if any.
    pub(super) fn blamed(complaint: &str, body: &Body) -> Option<Self> {
        // Some servers name both limits when either is too large, and others ignore the newer one.
        let renamed = complaint.contains("max_completion_tokens") && complaint.contains("support");
        Self::ALL.into_iter().find(|quirk| {
            body.has(quirk.parameter())
                && complaint.contains(quirk.parameter())
                && (*quirk != Self::CompletionTokens || renamed)
        })
    }

    /// Whether `complaint` is about the parameter itself, and not just this task's value for it.
    pub(super) fn is_lasting(complaint: &str) -> bool {
        let complaint = complaint.to_lowercase();
        !["invalid schema", ".schema", "range", "less than", "between"]
            .iter()
            .any(|sign| complaint.contains(sign))
    }

    pub(super) fn apply(self, body: &mut Body) {
        if let (Some(limit), Self::CompletionTokens) = (body.take(self.parameter()), self) {
            body.set("max_completion_tokens", limit);
        }
    }
}
