//! What a host tells the colony, and what the colony asks of it.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::trace::Event;
use crate::{Failure, Id, Outcome, Reply, Request, Text, ToolCall};

/// Names one call, check or tool run that the host was asked for. It is below 2⁵³ and never reused,
/// so a reply that comes late or twice is recognised and ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct WorkId(pub u64);

/// Something that happened in the host.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// A model answered an [`Output::Call`].
    Reply(WorkId, Reply),
    /// A piece of a streamed reply arrived.
    Chunk(WorkId, Text),
    /// A call brought no reply.
    Failed(WorkId, Failure),
    /// A call was never started, because its reservation could not be stored. It costs nothing, and is
    /// asked for again if it still fits the budget.
    Withdrawn(WorkId),
    /// An [`Output::Check`] gave a quality in `0..=1`, or could not be run.
    Checked(WorkId, Result<f64, String>),
    /// An [`Output::Tool`] or [`Output::Function`] gave a result or an error.
    ToolResult(WorkId, Result<Text, Text>),
    /// The caller no longer wants this task. It ends at once, with what it has spent.
    Cancel(Id),
    /// Time passed, up to or past [`Colony::deadline`](super::Colony::deadline).
    Tick,
}

/// Something for the host to do or to know.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// Call a model, once and without retries, and answer with [`Input::Reply`] or [`Input::Failed`].
    Call {
        /// Names it in the answer.
        id: WorkId,
        /// Whose it is.
        task: Id,
        /// What to send.
        request: Arc<Request>,
    },
    /// Score an answer, and answer with [`Input::Checked`].
    Check {
        /// Names it in the answer.
        id: WorkId,
        /// Whose it is.
        task: Id,
        /// What to score.
        answer: Text,
    },
    /// Run one of the task's tools, and answer with [`Input::ToolResult`].
    Tool {
        /// Names it in the answer.
        id: WorkId,
        /// Whose it is.
        task: Id,
        /// What to run.
        call: ToolCall,
    },
    /// Run a host function that a card or a workflow names, and answer with [`Input::ToolResult`].
    Function {
        /// Names it in the answer.
        id: WorkId,
        /// Whose it is.
        task: Id,
        /// The function's name, with a `FunctionCall` as its arguments.
        call: ToolCall,
    },
    /// Stop this work; no answer is expected.
    Abort(WorkId),
    /// The next piece of a streamed task's answer.
    Chunk {
        /// Whose it is.
        task: Id,
        /// The piece.
        text: Text,
    },
    /// The stream broke and starts again: its reader must drop what came so far.
    /// Only for a task with `restart_stream`.
    Discard(Id),
    /// The answer is final, though judges or a shadow run will keep [`Output::Done`] waiting.
    Answered(Box<Outcome>),
    /// The task has ended. Nothing more is said of it.
    Done(Box<Outcome>),
    /// A line of the trace, while [`Colony::listen`](super::Colony::listen) is on.
    Event(Event),
}
