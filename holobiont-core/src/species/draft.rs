//! One call's contribution to a stage, and how the best of several is picked.

use alloc::vec::Vec;

use crate::competition::Rung;
use crate::{Error, Json, Stop, Text, ToolCall};

/// What a reply holds beside its text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ending {
    /// Only if they go back to the caller.
    pub tool_calls: Vec<ToolCall>,
    pub replay: Option<Json>,
    pub stop: Stop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Progress {
    #[default]
    Asked,
    /// The reply is in, and has not been looked at.
    Replied,
    Checking,
    Ready,
    /// Ready, but a vote or a cascade chose another.
    Outvoted,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub progress: Progress,
    pub text: Text,
    pub ending: Ending,
    pub model: Text,
    pub cost: f64,
    /// What rules it out as an answer: it was cut, refused, or does not fit the schema.
    pub flaw: Option<Error>,
    /// Whether it does not fit the schema, whatever its first flaw.
    pub is_misfit: bool,
    /// Whether it is only something for later stages to read.
    pub is_data: bool,
    pub checked: Option<f64>,
    /// The first draft of the stage that says the same.
    pub same_as: usize,
    pub is_compared: bool,
}

impl Draft {
    pub fn is_open(&self) -> bool {
        matches!(self.progress, Progress::Asked | Progress::Replied | Progress::Checking)
    }

    pub fn has_text(&self) -> bool {
        !matches!(self.progress, Progress::Asked | Progress::Failed)
    }

    pub fn is_shown(&self) -> bool {
        self.progress == Progress::Ready
    }

    pub fn is_sound(&self) -> bool {
        self.has_text() && self.flaw.is_none()
    }

    pub fn rung(&self) -> Rung {
        Rung {
            model: self.model.clone(),
            cost: self.cost,
            checked: self.checked,
            same_as: self.same_as as u8,
            given: false,
        }
    }
}

/// The body of a reply that is one block like those that its model was shown, closed or cut short.
pub(super) fn without_tags(reply: &str) -> Option<&str> {
    let (attributes, rest) = reply.trim().strip_prefix("<draft from=\"")?.split_once(">\n")?;
    let body = rest.strip_suffix("</draft>").unwrap_or(rest).trim();
    (!attributes.contains('\n') && !body.is_empty() && !body.contains("</draft>")).then_some(body)
}

/// Sets the `same_as` of each draft that is new. None may be open.
pub(super) fn compare(drafts: &mut [Draft]) {
    for at in 1..drafts.len() {
        if core::mem::replace(&mut drafts[at].is_compared, true) {
            continue;
        }
        let agrees = |earlier: &usize| {
            let (a, b) = (&drafts[*earlier], &drafts[at]);
            a.same_as == *earlier
                && a.is_sound()
                && b.is_sound()
                && crate::answer::agreement(&a.text, &b.text) == 1.0
        };
        drafts[at].same_as = (0..at).find(agrees).unwrap_or(at);
    }
}

/// How many sound drafts say what `draft` says.
pub(super) fn votes(drafts: &[Draft], draft: &Draft) -> usize {
    drafts.iter().filter(|other| other.is_sound() && other.same_as == draft.same_as).count()
}

/// The draft that a plan chose, or else the best checked, then the most agreed, then the latest.
pub(super) fn best(drafts: &[Draft]) -> Option<usize> {
    let rank = |draft: &Draft| {
        (
            draft.progress != Progress::Outvoted,
            draft.is_sound(),
            draft.checked.unwrap_or(0.0),
            votes(drafts, draft),
        )
    };
    let written = drafts.iter().enumerate().filter(|(_, draft)| draft.has_text());
    let ranked = written.map(|(at, draft)| (at, rank(draft)));
    ranked.reduce(|best, next| if next.1 >= best.1 { next } else { best }).map(|(at, _)| at)
}
