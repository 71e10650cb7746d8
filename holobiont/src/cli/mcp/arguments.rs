//! What the tools take. A client's model reads these comments.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTask {
    /// The question or task, complete in itself.
    pub text: String,
    /// The kind of task, such as "math" or "support". Reuse names: routing is learned for each kind.
    #[serde(rename = "type")]
    pub task_type: Option<String>,
    /// A system prompt.
    pub system: Option<String>,
    /// The right answer, if you know it. It scores the result, and no model sees it.
    pub expected: Option<String>,
    /// Forces a strategy, such as "solo", "vote" or "cascade". Best left out.
    pub species: Option<String>,
    /// Whose memories may inform the answer.
    pub user: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    /// The `id` that `run_task` or `persona_chat` returned.
    pub id: String,
    /// From 0 (useless) to 1 (right).
    #[schemars(range(min = 0, max = 1))]
    pub quality: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// The question, in the user's words.
    pub question: String,
    /// Keeps to the cards of this domain, and those of none.
    pub domain: Option<String>,
    /// Who asked, so that the question can be forgotten with them.
    pub user: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouteFeedback {
    /// The question, as it was given to `route`.
    pub question: String,
    /// The id of the card that this is about. Leave it out, with `right` false, if no card answers the question.
    pub card: Option<String>,
    /// Whether that card answers the question.
    pub right: bool,
    /// Who asked, so that the question can be forgotten with them.
    pub user: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// The answer to check.
    pub answer: String,
    /// The question that it answers, which helps to find the cards.
    pub question: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// One fact, in a sentence that stands alone.
    pub text: String,
    /// What it is the current value of, such as "home town". It outdates the last memory with this key.
    pub key: Option<String>,
    /// From 0 to 1. The default is 0.5.
    #[schemars(range(min = 0, max = 1))]
    pub importance: Option<f64>,
    /// Whether it should fade within weeks unless it is used. By default it stays until it is forgotten.
    #[serde(default)]
    pub temporary: bool,
    /// Whose memory it is.
    pub user: Option<String>,
    /// Uses this persona's memory, in place of the general one.
    pub persona: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    /// A question, or some words. Left out, the latest memories are listed, newest first.
    pub query: Option<String>,
    /// The most memories to return. The default is 5.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<usize>,
    /// Whose memory to search.
    pub user: Option<String>,
    /// Uses this persona's memory, in place of the general one.
    pub persona: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    /// The id of one memory, from `remember` or `recall`.
    pub id: Option<String>,
    /// In place of `id`: erases all that is kept of `user`, in every memory and log.
    #[serde(default)]
    pub everything: bool,
    /// Whose memory it is.
    pub user: Option<String>,
    /// The persona in whose memory `id` is.
    pub persona: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlindSpots {
    /// The most questions to return. The default is 20.
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contemplate {
    /// The text to label.
    pub text: String,
    /// The most rounds of thought, each taking up the one before. The default is 1.
    #[schemars(range(min = 1, max = 16))]
    pub depth: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PersonaChat {
    /// One of the personas that `status` lists.
    pub persona: String,
    /// What the user says now. The earlier turns are kept for you.
    pub message: String,
    /// Who is talking. The persona remembers each user apart.
    pub user: Option<String>,
    /// Any name. Give another to start afresh.
    pub conversation: Option<String>,
}
