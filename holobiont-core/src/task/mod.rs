//! What a caller asks of the colony, and what comes back.

mod outcome;
mod validate;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

pub use outcome::{CallRecord, Outcome, Scorer, TypedBy};

use crate::{Extras, Json, Message, Model, TaskBudget, Text, Tool};

/// The type of a task that names none.
pub(crate) const GENERAL: &str = "general";

/// A piece of work. Only `text` is needed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Task {
    /// What the user asks. It may be empty if `messages` ends with a user's or a tool's turn.
    pub text: Text,
    /// The kind of task, a free string. The colony learns for each kind.
    #[serde(rename = "type")]
    pub task_type: Option<Text>,
    /// The right answer. It scores the result and is never shown to a model or used to pick among answers.
    pub expected: Option<Text>,
    /// The caller's own system prompt.
    pub system: Option<Text>,
    /// The conversation before `text`.
    pub messages: Vec<Message>,
    /// Tools that the host will run. Only the call that gives the answer is offered them.
    pub tools: Vec<Tool>,
    /// Ends the task when the model asks for tools, with its calls in the outcome, for the caller to run.
    pub return_tool_calls: bool,
    /// What goes to the answering call untouched.
    pub extras: Option<Extras>,
    /// The JSON Schema that the answer must fit.
    pub output: Option<Json>,
    /// Whether the host can check an answer to this task.
    pub check: bool,
    /// Whether to pass on the answer's text as it comes.
    pub stream: bool,
    /// Whether a stream that breaks may start again, after telling its reader to discard what came.
    pub restart_stream: bool,
    /// Runs this species, or this swarm (`sso:small`), whatever has been learned.
    pub species: Option<Text>,
    /// The only models that may see the task, be it to answer, judge or stand in.
    pub allow: Option<Vec<Text>>,
    /// Tasks with one key stay on one model until it fails.
    pub conversation: Option<Text>,
    /// The model that answered the conversation so far. It answers again if it can.
    pub stay_on: Option<Text>,
    /// Who asks. Only this user's memory is recalled, and forgetting the user erases what the task left.
    pub user: Option<Text>,
    /// The persona that answers.
    pub persona: Option<Text>,
    /// Keeps the cards to those of this domain and those of none.
    pub domain: Option<Text>,
    /// Whether to keep the text in the user's memory. Left out, the persona or `memory.remember` decides.
    pub remember: Option<bool>,
    /// False leaves out the cards and the memory, even cards that would decline the task.
    pub knowledge: Option<bool>,
    /// The host's own embedding of the text.
    pub embedding: Option<Vec<f32>>,
    /// The longest answer, in tokens. Left out, it is the model's.
    pub max_tokens: Option<u32>,
    /// Left out, it is the model's.
    pub temperature: Option<f64>,
    /// Caps that replace the colony's `task_budget`, one by one.
    pub budget: TaskBudget,
    /// Which of the colony's `accounts` pays for it, beside the colony's own `budget`.
    pub account: Option<Text>,
    /// Makes the task resumable: its text and replies are saved under this key until it is released,
    /// and submitting it again goes on where it stopped.
    pub key: Option<Text>,
}

impl Task {
    /// A task of no particular type.
    pub fn new(text: impl Into<Text>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The same task, of type `task_type`.
    #[must_use]
    pub fn of_type(self, task_type: impl Into<Text>) -> Self {
        Self { task_type: Some(task_type.into()), ..self }
    }

    /// The same task, scored against `expected`.
    #[must_use]
    pub fn expecting(self, expected: impl Into<Text>) -> Self {
        Self { expected: Some(expected.into()), ..self }
    }

    /// The same task, run by `species`.
    #[must_use]
    pub fn by(self, species: impl Into<Text>) -> Self {
        Self { species: Some(species.into()), ..self }
    }

    pub(crate) fn stated_type(&self) -> Option<&str> {
        self.task_type.as_deref().filter(|name| !name.is_empty())
    }

    pub(crate) fn type_name(&self) -> &str {
        self.stated_type().unwrap_or(GENERAL)
    }

    /// What is being asked now: the text, or else the conversation's last user turn.
    pub(crate) fn question(&self) -> &str {
        let asked = self.messages.iter().rev().filter(|message| message.role == crate::Speaker::User);
        let mut turns = core::iter::once(&self.text).chain(asked.map(|message| &message.content));
        turns.find(|text| !text.is_empty()).map_or("", |text| text)
    }

    /// Whether it hands a model the results of tools that the caller ran.
    pub(crate) fn is_in_tool_loop(&self) -> bool {
        self.text.is_empty() && self.messages.last().is_some_and(|last| last.role == crate::Speaker::Tool)
    }

    pub(crate) fn allows(&self, model: &str) -> bool {
        self.allow.as_ref().is_none_or(|allowed| allowed.iter().any(|name| **name == *model))
    }

    /// Whether it holds something that only a model's own protocol can carry.
    pub(crate) fn has_required_extras(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| !extras.required.is_empty())
    }

    /// Whether its conversation holds what no judge could be shown, such as an image.
    pub(crate) fn has_opaque_turns(&self) -> bool {
        self.has_required_extras() && self.messages.iter().any(|message| !message.native.is_empty())
    }

    /// Whether `model` may see the task, and can be sent all of it.
    pub(crate) fn suits(&self, model: &Model) -> bool {
        self.allows(&model.name) && (model.tools || self.tools.is_empty()) && self.extras_reach(model)
    }

    pub(crate) fn extras_reach(&self, model: &Model) -> bool {
        let carried = self.extras.as_ref().zip(model.protocol.as_ref());
        !self.has_required_extras() || carried.is_some_and(|(extras, name)| extras.fields.contains_key(name))
    }

    /// The size of all that a model would read of it.
    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
            + self.system.as_ref().map_or(0, |system| system.len())
            + self.output.as_ref().map_or(0, |schema| schema.as_str().len())
            + self.messages.iter().map(Message::bytes).sum::<usize>()
            + self.tools.iter().map(Tool::bytes).sum::<usize>()
    }
}

impl From<&str> for Task {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}
