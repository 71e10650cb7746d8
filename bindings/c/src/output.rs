//! What a colony asks of its host, and tells it.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Arc;

use holobiont_bindings::core::knowledge::Action;
use holobiont_bindings::core::{Message, Speaker};
use holobiont_bindings::{Outcome, Output, Request, to_json};

use crate::owned::{Arena, give_string};
use crate::text::borrow;
use crate::{HOLOBIONT_OK, HolobiontCode, HolobiontText};

/// One turn of a conversation.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontMessage {
    /// "user", "assistant" or "tool".
    pub role: *const c_char,
    /// What was said.
    pub content: HolobiontText,
}

/// What to send to a model.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontRequest {
    /// The model's name in the config.
    pub model: *const c_char,
    /// The call's part in its species, such as "answer" or "judge".
    pub role: *const c_char,
    /// The system prompt, which may be empty.
    pub system: HolobiontText,
    /// The conversation, oldest first.
    pub messages: *const HolobiontMessage,
    /// The number of `messages`.
    pub message_count: usize,
    /// The longest reply.
    pub max_tokens: u32,
    /// Whether to pass the reply on in pieces too, with `holobiont_colony_chunk`.
    pub stream: bool,
    /// The library's own, for `holobiont_request_json`.
    pub source: *const c_void,
}

/// Gives the whole `Request` as JSON, with its temperature, seed, tools and output schema.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_request_json(
    request: *const HolobiontRequest,
    out: *mut *mut c_char,
) -> HolobiontCode {
    // SAFETY: `source` points into the arena that keeps the request itself alive.
    let whole = || unsafe { borrow(borrow(request, "request")?.source.cast::<Arc<Request>>(), "request") };
    unsafe { give_string(out, || whole().map(to_json)) }
}

/// How a task ended.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontOutcome {
    /// What `holobiont_colony_feedback` takes.
    pub id: *const c_char,
    /// The answer or, if the task was stopped, the best so far. Its `data` is NULL if there is none.
    pub answer: HolobiontText,
    /// `HOLOBIONT_OK`, or why the answer is missing, unfinished or unscored.
    pub stopped: HolobiontCode,
    /// The message that goes with `stopped`, or NULL.
    pub message: *const c_char,
    /// The species that ran.
    pub species: *const c_char,
    /// The species with its models.
    pub swarm: *const c_char,
    /// The model that wrote the answer, or NULL.
    pub model: *const c_char,
    /// From 0 to 1, or NaN if nothing could score it.
    pub quality: f64,
    /// The calls paid for.
    pub calls: u64,
    /// In dollars or, where no model has a price, in weighted tokens.
    pub cost: f64,
    /// The card that answered or declined alone, or NULL.
    pub card: *const c_char,
    /// How much of the answer the cards cover: "anchored", "partial" or "unverified". NULL with no cards.
    pub support: *const c_char,
    /// The whole `Outcome`, with every call and the grounds for the choice.
    pub json: *const c_char,
}

/// What an output is. Ignore any kind that you have no use for.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HolobiontKind {
    /// Send `request` once, then `holobiont_colony_reply` or `holobiont_colony_fail`.
    HolobiontCall = 1,
    /// Score the answer in `text`, then `holobiont_colony_score`. Only for a task with `"check": true`.
    HolobiontCheck = 2,
    /// Run `tool` with the JSON arguments in `text`, then `holobiont_colony_tool_result`.
    HolobiontTool = 3,
    /// Stop `work`. No answer is expected.
    HolobiontAbort = 4,
    /// `text` is the next piece of a streamed answer.
    HolobiontChunk = 5,
    /// The stream starts again: drop the pieces so far. Only for a task with `"restart_stream": true`.
    HolobiontDiscard = 6,
    /// `outcome` has the final answer, while judges or a shadow run go on.
    HolobiontAnswered = 7,
    /// The task has ended with `outcome`.
    HolobiontDone = 8,
    /// `text` is an `Event` as JSON, after the command `{"listen": true}`.
    HolobiontEvent = 9,
    /// Run the host function `tool` on the `FunctionCall` in `text`, then `holobiont_colony_tool_result`.
    HolobiontFunction = 10,
}

/// Something for the host to do or to know. Fields that its kind does not name are 0 or NULL.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontOutput {
    /// What it is.
    pub kind: HolobiontKind,
    /// Names a call, check or tool run, in its answer and in an abort.
    pub work: u64,
    /// The task's id. NULL for an abort or an event.
    pub task: *const c_char,
    /// Of a call.
    pub request: *const HolobiontRequest,
    /// A tool's or a function's name.
    pub tool: *const c_char,
    /// An answer to score, the arguments of a tool or function, a piece of a stream or an event.
    pub text: HolobiontText,
    /// Of a task that is answered or done.
    pub outcome: *const HolobiontOutcome,
}

fn message(turn: &Message, arena: &mut Arena) -> HolobiontMessage {
    let role = match turn.role {
        Speaker::User => c"user",
        Speaker::Assistant => c"assistant",
        Speaker::Tool => c"tool",
    };
    HolobiontMessage { role: role.as_ptr(), content: arena.text(&turn.content) }
}

impl HolobiontRequest {
    pub(crate) fn new(request: &Arc<Request>, arena: &mut Arena) -> Self {
        let messages = request.messages.iter().map(|turn| message(turn, arena)).collect();
        Self {
            model: arena.string(&request.model),
            role: arena.string(&request.role),
            system: arena.text(&request.system),
            messages: arena.list(messages),
            message_count: request.messages.len(),
            max_tokens: request.max_tokens,
            stream: request.stream,
            source: arena.list(vec![request.clone()]).cast(),
        }
    }
}

impl HolobiontOutcome {
    pub(crate) fn new(outcome: &Outcome, arena: &mut Arena) -> Self {
        let (stopped, known) = (outcome.stopped.as_ref(), outcome.knowledge.as_deref());
        let acting = known.filter(|known| matches!(known.action, Action::Answered | Action::Declined));
        let support = known.and_then(|known| known.support).map(|support| to_json(&support));
        Self {
            id: arena.string(&outcome.id.to_string()),
            answer: arena.optional_text(outcome.answer.as_deref()),
            stopped: stopped.map_or(HOLOBIONT_OK, |error| error.code as HolobiontCode),
            message: arena.optional(stopped.map(|error| error.message.as_str())),
            species: arena.string(&outcome.species),
            swarm: arena.string(&outcome.swarm),
            model: arena.optional(outcome.model.as_deref()),
            quality: outcome.quality.unwrap_or(f64::NAN),
            calls: outcome.calls,
            cost: outcome.cost,
            card: arena.optional(acting.and_then(|known| known.card.as_deref())),
            support: arena.optional(support.as_deref().map(|name| name.trim_matches('"'))),
            json: arena.string(&to_json(outcome)),
        }
    }
}

impl HolobiontOutput {
    pub(crate) fn new(output: &Output, arena: &mut Arena) -> Self {
        use HolobiontKind::*;
        let (kind, work, task, text) = match output {
            Output::Call { id, task, .. } => (HolobiontCall, id.0, Some(task), None),
            Output::Check { id, task, answer } => {
                (HolobiontCheck, id.0, Some(task), Some(arena.text(answer)))
            }
            Output::Tool { id, task, call } => {
                (HolobiontTool, id.0, Some(task), Some(arena.text(&call.arguments)))
            }
            Output::Function { id, task, call } => {
                (HolobiontFunction, id.0, Some(task), Some(arena.text(&call.arguments)))
            }
            Output::Abort(id) => (HolobiontAbort, id.0, None, None),
            Output::Chunk { task, text } => (HolobiontChunk, 0, Some(task), Some(arena.text(text))),
            Output::Discard(task) => (HolobiontDiscard, 0, Some(task), None),
            Output::Answered(outcome) => (HolobiontAnswered, 0, Some(&outcome.id), None),
            Output::Done(outcome) => (HolobiontDone, 0, Some(&outcome.id), None),
            Output::Event(event) => (HolobiontEvent, 0, None, Some(arena.text(&to_json(event)))),
        };
        let mut this = Self {
            kind,
            work,
            task: arena.optional(task.map(ToString::to_string).as_deref()),
            request: ptr::null(),
            tool: ptr::null(),
            text: text.unwrap_or_else(HolobiontText::none),
            outcome: ptr::null(),
        };
        match output {
            Output::Call { request, .. } => {
                let request = HolobiontRequest::new(request, arena);
                this.request = arena.list(vec![request]);
            }
            Output::Tool { call, .. } | Output::Function { call, .. } => this.tool = arena.string(&call.name),
            Output::Answered(outcome) | Output::Done(outcome) => {
                let outcome = HolobiontOutcome::new(outcome, arena);
                this.outcome = arena.list(vec![outcome]);
            }
            _ => {}
        }
        this
    }
}
