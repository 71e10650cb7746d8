//! The main fields of what a colony exchanges with its host. Each `json` has all of them.

use holobiont_bindings::{core, to_json};

pub fn owned(text: Option<&core::Text>) -> Option<String> {
    text.map(ToString::to_string)
}

/// A unit variant's name, as JSON has it.
pub fn word(json: &str) -> String {
    json.trim_matches('"').into()
}

/// One turn of a conversation.
#[derive(Debug, uniffi::Record)]
pub struct Message {
    /// "user", "assistant" or "tool".
    pub role: String,
    /// What was said.
    pub content: String,
}

/// What to send to a model.
#[derive(Debug, uniffi::Record)]
pub struct Request {
    /// The model's name.
    pub model: String,
    /// The call's part in its species, such as "answer" or "judge".
    pub role: String,
    /// The system prompt, which may be empty.
    pub system: String,
    /// The conversation, oldest first.
    pub messages: Vec<Message>,
    /// The longest reply.
    pub max_tokens: u32,
    /// If there is none, send none.
    pub temperature: Option<f64>,
    /// The whole `Request`, with its seed, tools and output schema.
    pub json: String,
}

impl From<&core::Request> for Request {
    fn from(request: &core::Request) -> Self {
        let message = |turn: &core::Message| Message {
            role: word(&to_json(&turn.role)),
            content: turn.content.to_string(),
        };
        Self {
            model: request.model.to_string(),
            role: request.role.to_string(),
            system: request.system.to_string(),
            messages: request.messages.iter().map(message).collect(),
            max_tokens: request.max_tokens,
            temperature: request.temperature,
            json: to_json(request),
        }
    }
}

/// A model's reply. Token counts that are left out are estimated.
#[derive(Debug, uniffi::Record)]
pub struct Reply {
    /// What it said.
    pub text: String,
    /// The tokens that it read.
    #[uniffi(default = None)]
    pub input_tokens: Option<u64>,
    /// The tokens that it wrote.
    #[uniffi(default = None)]
    pub output_tokens: Option<u64>,
    /// The rest of a `Reply` as JSON, such as its `stop` or `tool_calls`.
    #[uniffi(default = None)]
    pub details: Option<String>,
}

impl TryFrom<Reply> for core::Reply {
    type Error = core::Error;

    fn try_from(reply: Reply) -> core::Result<Self> {
        let mut whole: Self = holobiont_bindings::from_json(
            reply.details.as_deref().unwrap_or("{}"),
            core::Code::InvalidValue,
        )?;
        whole.text = reply.text.into();
        whole.usage.input_tokens = reply.input_tokens.or(whole.usage.input_tokens);
        whole.usage.output_tokens = reply.output_tokens.or(whole.usage.output_tokens);
        Ok(whole)
    }
}

/// Why an answer is missing, unfinished or unscored.
#[derive(Debug, uniffi::Record)]
pub struct Stopped {
    /// The error's stable name.
    pub code: String,
    /// For people.
    pub reason: String,
}

/// What a host function is given, by a card or by a stage of a workflow.
#[derive(Debug, uniffi::Record)]
pub struct FunctionCall {
    /// The function.
    pub name: String,
    /// What was asked.
    pub text: String,
    /// Who asked.
    pub user: Option<String>,
    /// The task's persona.
    pub persona: Option<String>,
    /// The card that names the function.
    pub card: Option<String>,
    /// In a workflow, the text of each stage that this one reads, by its role.
    pub inputs: std::collections::HashMap<String, String>,
}

impl From<core::knowledge::FunctionCall> for FunctionCall {
    fn from(call: core::knowledge::FunctionCall) -> Self {
        let [user, persona, card] = [call.user, call.persona, call.card].map(|text| owned(text.as_ref()));
        let inputs = call.inputs.iter().map(|(role, text)| (role.to_string(), text.to_string())).collect();
        Self { name: call.name.to_string(), text: call.text.to_string(), user, persona, card, inputs }
    }
}

/// What cards and memory had to do with an answer.
#[derive(Debug, uniffi::Record)]
pub struct Grounding {
    /// "answered", "declined", "context" or "none".
    pub action: String,
    /// "accept", "reject", "defer" or "blind_spot", if there are cards.
    pub state: Option<String>,
    /// The best card, whether or not it acted.
    pub card: Option<String>,
    /// "anchored", "partial" or "unverified", if there are cards.
    pub support: Option<String>,
    /// The ids of the records that a model was shown.
    pub memories: Vec<String>,
}

impl From<&core::knowledge::Grounding> for Grounding {
    fn from(grounding: &core::knowledge::Grounding) -> Self {
        Self {
            action: word(&to_json(&grounding.action)),
            state: grounding.state.map(|state| word(&to_json(&state))),
            card: owned(grounding.card.as_ref()),
            support: grounding.support.map(|support| word(&to_json(&support))),
            memories: grounding.memories.iter().map(|cited| cited.id.to_string()).collect(),
        }
    }
}

/// How a task ended.
#[derive(Debug, uniffi::Record)]
pub struct Outcome {
    /// What `feedback` takes.
    pub id: String,
    /// The answer or, if the task was stopped, the best so far.
    pub answer: Option<String>,
    /// Why the answer is missing, unfinished or unscored.
    pub stopped: Option<Stopped>,
    /// The species that ran.
    pub species: String,
    /// The species with its models.
    pub swarm: String,
    /// The model that wrote the answer.
    pub model: Option<String>,
    /// From 0 to 1, if anything could score it.
    pub quality: Option<f64>,
    /// The calls paid for.
    pub calls: u64,
    /// In dollars or, where no model has a price, in weighted tokens.
    pub cost: f64,
    /// Why this swarm ran, in words.
    pub why: String,
    /// What cards and memory had to do with it, if there were any.
    pub knowledge: Option<Grounding>,
    /// The whole `Outcome`.
    pub json: String,
}

impl From<&core::Outcome> for Outcome {
    fn from(outcome: &core::Outcome) -> Self {
        let stopped =
            |error: &core::Error| Stopped { code: error.code.name().into(), reason: error.message.clone() };
        Self {
            id: outcome.id.to_string(),
            answer: owned(outcome.answer.as_ref()),
            stopped: outcome.stopped.as_ref().map(stopped),
            species: outcome.species.to_string(),
            swarm: outcome.swarm.to_string(),
            model: owned(outcome.model.as_ref()),
            quality: outcome.quality,
            calls: outcome.calls,
            cost: outcome.cost,
            why: outcome.why.to_string(),
            knowledge: outcome.knowledge.as_deref().map(Grounding::from),
            json: to_json(outcome),
        }
    }
}
