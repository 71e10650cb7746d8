//! How the stages that wait on the host talk to the colony: they state a need, and are told a fact.
//!
//! What a task needs next follows from the facts so far and from nothing else. So an interrupted
//! task is resumed by running it again and answering each step from the record.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::rng::Rng;
use crate::{Error, Reply, Request, StageKind, Text, ToolCall};

/// What a step is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    /// The teacher's call, which names the task's type.
    Teacher,
    /// A stage's call.
    Draft,
    /// The check of a draft, within a species.
    DraftCheck,
    /// A tool that the answering call asked for.
    Tool,
    /// The work of a card, or of a stage that calls no model.
    Function,
    /// The check of the answer.
    Check,
    /// A judge's verdict on the answer.
    Judge,
    /// A judge's verdict on a planted wrong answer.
    Audit,
}

/// Names a step within a task, the same in every run of that task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Step {
    pub purpose: Purpose,
    pub stage: u8,
    /// The call within the stage, the tool call within the reply, or the seat on the panel.
    pub index: u8,
    /// The round of the tool loop.
    pub round: u16,
    pub shadow: bool,
}

impl Step {
    pub const TEACHER: Self = Self::new(Purpose::Teacher, 0, 0);

    /// Stages, seats and tool calls are all limited to fewer than 256.
    pub const fn new(purpose: Purpose, stage: usize, index: usize) -> Self {
        Self { purpose, stage: stage as u8, index: index as u8, round: 0, shadow: false }
    }

    /// The same in every run of the task that has `key`, whatever other tasks have drawn before it.
    pub fn seed(self, colony_seed: u64, key: &str) -> u64 {
        let [low, high] = self.round.to_le_bytes();
        let place = [self.purpose as u8, self.stage, self.index, low, high, self.shadow.into()];
        key.bytes().chain(place).fold(colony_seed, |seed, byte| Rng::new(seed ^ u64::from(byte)).bits())
    }
}

/// What a step waits for.
#[derive(Debug)]
pub(crate) enum Need {
    Call(Arc<Request>, Terms),
    Check(Text),
    Tool(ToolCall),
    #[cfg_attr(not(feature = "knowledge"), expect(dead_code))]
    Function(ToolCall),
    Errand(Errand),
}

/// The work of a stage that calls no model.
#[derive(Debug)]
#[cfg_attr(not(feature = "knowledge"), expect(dead_code))]
pub(crate) struct Errand {
    pub kind: StageKind,
    pub function: Option<Text>,
    /// The role and text of each stage that it reads.
    pub inputs: Vec<(Text, Text)>,
    /// Whether a card may end the species.
    pub may_answer: bool,
}

/// What the colony must know to fit a request to whichever model takes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub length: Length,
    /// An earlier call had the same prompt, so this one is useless unless it is a fresh draw.
    pub resample: bool,
    pub recourse: Recourse,
}

/// What a call does when its model is in trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recourse {
    /// It waits, or fails.
    Stay,
    /// Another model stands in.
    StandIn,
    /// If a model that has not answered yet is well, it fails at once, so that its cascade climbs.
    NextRung,
    /// A model that has not answered yet stands in.
    LastRung,
    /// It fails at once: an answer that is ready must not wait for a shadow run.
    Drop,
}

/// The token limit of a reply.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    Exactly(u32),
    /// The model's own limit, or this if it is higher.
    AtLeast(u32),
}

/// How a step ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact {
    Replied {
        reply: Box<Reply>,
        model: Text,
        cost: f64,
    },
    Checked(f64),
    ToolRan {
        content: Text,
        is_error: bool,
    },
    /// Cards or memories, for later stages to read.
    Found(Text),
    Failed(Error),
}
