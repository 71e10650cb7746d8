use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::Text;

/// A strategy: a graph of stages, the last of which gives the answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Species {
    /// Letters, digits, `_` and `-`.
    pub name: Text,
    /// The task types that it was made for.
    #[serde(default)]
    pub niche: Vec<Text>,
    /// Each starts once the stages that it reads have ended.
    pub stages: Vec<Stage>,
}

impl Species {
    /// The eight that every colony has, in the form that users write.
    pub fn built_in() -> Vec<Self> {
        crate::from_json(include_str!("built_in.json"), crate::Code::Internal)
            .expect("the built-in species are tested")
    }
}

/// One or more calls that play the same role or, in a workflow, a step that calls no model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Stage {
    /// Names the stage, and its calls in requests and traces.
    pub role: Text,
    /// What does the work. Left out, it is a model, or the `function` if one is named.
    pub kind: StageKind,
    /// The host function that it runs.
    pub function: Option<Text>,
    /// Joins the system prompt. The task and earlier drafts arrive in the user's turn.
    pub prompt: Text,
    /// One more line of prompt for each call, to make them differ.
    pub angles: Vec<Text>,
    /// How many calls, or for a vote how many at most. Left out: one for each angle, or one, or 5 for a vote.
    pub count: Option<usize>,
    /// The roles whose drafts it is shown. Left out, the stage before; for `cards` and `memory`, none.
    pub reads: Option<Vec<Text>>,
    /// How its calls are made.
    pub mode: Mode,
    /// Ends the species here, with one of this stage's drafts, if the condition holds.
    pub stop_if: Option<StopIf>,
    /// Marks a stage that writes about the answer, so that a stopped task never gives its text as one.
    pub notes: bool,
    /// Always this model, whichever the swarm has.
    pub model: Option<Text>,
    /// The longest reply. Left out, the task's or the model's.
    pub max_tokens: Option<u32>,
}

impl Stage {
    /// A build without knowledge refuses every other stage, and so needs no code for one.
    pub(crate) fn calls_model(&self) -> bool {
        !cfg!(feature = "knowledge") || self.kind == StageKind::Model
    }
}

/// What does a stage's work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StageKind {
    /// Calls a model.
    #[default]
    Model,
    /// Finds the cards for what it reads, or else for the task.
    Cards,
    /// Recalls the user's records on what it reads, or else on the task.
    Memory,
    /// Keeps what it reads, or else the task, in the user's memory, and passes it on.
    Remember,
    /// Runs a host function on the task and on what it reads.
    Function,
}

/// How a stage makes its calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// All side by side. Later stages read every draft.
    #[default]
    Parallel,
    /// Samples until answers agree. Later stages read the winner.
    Vote,
    /// Climbs through the models until the check passes or, with no check, answers agree.
    /// Later stages read the winner.
    Cascade,
}

/// When a species may end early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StopIf {
    /// All of the stage's drafts agree.
    Agreed,
    /// One of the stage's drafts passes the task's check.
    Passed,
    /// A card may answer or decline alone, or the stage's function returns any text.
    Answered,
}
