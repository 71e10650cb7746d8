//! A chat request of either protocol, as a task.

use axum::http::HeaderMap;
use holobiont_core::{Speaker, Task, TaskBudget, Text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::object::Object;
use super::{anthropic, openai};
use crate::provider::Protocol;
use crate::serve::error::Refusal;
use crate::serve::keys::{Caller, memory_owner, scoped};
use crate::serve::{App, body};

/// What the protocols have no field for. The first four can also be headers, such as `x-holobiont-type`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Wishes {
    /// The kind of task. Left out, it is recognised.
    #[serde(rename = "type")]
    task_type: Option<Text>,
    /// Requests with one name stay on one model, on every replica.
    conversation: Option<Text>,
    /// Whose memory is read, within the key's own.
    user: Option<Text>,
    /// Who answers.
    persona: Option<Text>,
    /// Whether the user's turn is remembered.
    remember: Option<bool>,
    /// The domain of the cards to consult.
    domain: Option<Text>,
    /// The only models that may see the request.
    allow: Option<Vec<Text>>,
    /// How long the whole request may take.
    deadline_ms: Option<u64>,
    /// Ends the response before judges and shadow runs have, which `usage` then leaves out.
    early: Option<bool>,
}

pub(super) struct Ask {
    pub task: Task,
    /// As the client wrote it.
    pub model: Text,
    pub is_early: bool,
    /// Whether an OpenAI stream ends with its usage.
    pub streams_usage: bool,
}

impl Ask {
    pub fn read(
        app: &App,
        protocol: Protocol,
        caller: &Caller,
        headers: &HeaderMap,
        bytes: &[u8],
    ) -> Result<Self, Refusal> {
        let mut request = Object::parse(body::text(bytes)?)
            .map_err(|refusal| refusal.prefixed("the body is not a request in JSON"))?;
        let wishes: Wishes = request.take("holobiont")?.unwrap_or_default();
        let model: Text = request.need("model")?;
        let selection = app.names.select(&model)?;
        let task = Task {
            stream: request.take("stream")?.unwrap_or(false),
            temperature: request.take("temperature")?,
            return_tool_calls: true,
            species: selection.species,
            // This also keeps traits out of the prompt of a model that was asked for by name.
            stay_on: selection.model.clone(),
            account: caller.account.clone(),
            ..Task::default()
        };
        let mut ask = Self { task, model, is_early: wishes.early.unwrap_or(false), streams_usage: false };
        match protocol {
            Protocol::OpenAi => openai::read(request, &mut ask)?,
            Protocol::Anthropic => anthropic::read(request, headers, &mut ask.task)?,
        }
        let (task, account) = (&mut ask.task, caller.account.as_deref());
        // OpenAI answers a system prompt that stands alone, and some programs ask that way.
        if task.messages.is_empty() && protocol == Protocol::OpenAi {
            task.messages.extend(task.system.take().map(holobiont_core::Message::user));
        }
        if task.messages.is_empty() {
            return Err(Refusal::field("messages", "it needs a user's turn"));
        }
        // A species adds its drafts to the question, so that has to be the task's own text.
        let is_question =
            |last: &mut holobiont_core::Message| last.role == Speaker::User && last.native.is_empty();
        if let Some(last) = task.messages.pop_if(is_question) {
            if last.content.trim().is_empty() {
                return Err(Refusal::field("messages", "the last turn is empty"));
            }
            task.text = last.content;
        }
        let header =
            |name: &str| headers.get(name).map(|value| Text::from(String::from_utf8_lossy(value.as_bytes())));
        task.task_type = wishes.task_type.or_else(|| header("x-holobiont-type"));
        let conversation = wishes.conversation.or_else(|| header("x-holobiont-conversation"));
        task.conversation = conversation.map(|name| scoped(account, &name));
        let user = wishes.user.or_else(|| header("x-holobiont-user")).filter(|user| !user.is_empty());
        // Requests that name no user may come from different people.
        task.remember = wishes.remember.or(user.is_none().then_some(false));
        task.user = memory_owner(app.guard.memory_for(caller, None)?.as_deref(), user);
        task.persona = wishes.persona.or_else(|| header("x-holobiont-persona"));
        task.domain = wishes.domain;
        task.budget = TaskBudget { deadline_ms: wishes.deadline_ms, ..TaskBudget::default() };
        task.allow = match (selection.model, wishes.allow) {
            (Some(model), Some(allowed)) if !allowed.contains(&model) => {
                return Err(Refusal::field(
                    "holobiont.allow",
                    "it leaves out the `model` that was asked for",
                ));
            }
            (model, allowed) => allowed.filter(|_| model.is_none()).or(model.map(|model| vec![model])),
        };
        Ok(ask)
    }
}
