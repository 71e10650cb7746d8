//! What goes into a decision, what comes out, and what is learned from it.

use alloc::boxed::Box;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Plan, Rung, Sketch};
use crate::Text;

/// What is known of a task when its arm is chosen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// The kind of task, a free string. Empty means `general`.
    pub task_type: &'a str,
    /// The task's text. It is sketched, never kept.
    pub text: &'a str,
    /// The host's own embedding of the text.
    pub embedding: Option<&'a [f32]>,
    /// Tasks with one key stay on one model until it fails.
    pub conversation: Option<&'a str>,
    /// For each arm in order, whether it may take this task. Left out, all may.
    pub eligible: Option<&'a [bool]>,
    /// The caller named the species, so neither the baseline nor the policy may refuse the eligible arms.
    pub forced: bool,
    /// Whether an answer can be checked at once, which lets a cascade stop at the first that passes.
    pub checked: bool,
    /// Whether running the task twice would repeat a side effect, which rules out a shadow run.
    pub unrepeatable: bool,
    /// The models that this task may use. Left out, a plan may ask the model of any eligible single-call arm.
    pub models: Option<&'a [Text]>,
    /// The score from which a check counts as passed. Left out, it is [`Query::PASS_MARK`].
    pub pass_mark: Option<f64>,
}

impl Query<'_> {
    /// The usual score from which a check counts as passed.
    pub const PASS_MARK: f64 = 0.7;

    pub(crate) fn allows(&self, position: usize) -> bool {
        self.eligible.is_none_or(|eligible| eligible[position])
    }
}

/// All that must be kept of a decision to learn from it later, in any process. It holds no text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ticket {
    /// The kind of task.
    #[serde(rename = "type")]
    pub task_type: Text,
    /// The arm's name.
    pub arm: Text,
    /// Where the task lies among similar ones.
    pub sketch: Sketch,
    /// The policy's own clock at the decision, by which it knows feedback from before a drift.
    pub tick: u64,
    /// Whether the winner was drawn from a tie.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub tie: bool,
    /// The model for each of the arm's roles. Empty leaves it to the arm's own models.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cast: Vec<Text>,
    /// Present if the task had a check, from which its first quality then came: the score that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass_mark: Option<f64>,
    /// The key of a plan that stops on agreement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<u64>,
    /// The conversation that the task is a turn of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Thread>,
    /// Its part in the comparison with a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
}

/// A conversation, without its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Thread {
    /// A hash of the key.
    pub key: u64,
    /// How often it has had to change model.
    pub moves: u32,
}

/// A decision's part in the comparison with a baseline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    /// Its answer was served.
    Served {
        /// The baseline's arm at the time.
        baseline: Text,
    },
    /// Nobody was given its answer.
    Shadow {
        /// The baseline's arm at the time.
        baseline: Text,
        /// The arm whose answer was served.
        beside: Text,
    },
    /// None: it is an outcome from a log.
    Recorded,
}

/// The router's answer to a [`Query`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    /// The arm's position among the router's arms.
    pub arm: usize,
    /// What to hand back in a [`Lesson`].
    pub ticket: Ticket,
    /// Present for a cascade or a vote.
    pub plan: Option<Plan>,
    /// A challenger or the baseline, to run on the same task, whose answer nobody is given.
    pub shadow: Option<Box<Decision>>,
    /// The grounds.
    pub why: Why,
}

/// The main ground for a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It serves the goal best, by what is known.
    #[default]
    Best,
    /// Another looks better, but this one may prove better still.
    Exploring,
    /// No quality has been reported yet, so the first arm takes everything.
    NotLearning,
    /// The caller left no other choice.
    Forced,
    /// It is the baseline, and no challenger has proved itself on this type.
    Baseline,
    /// It has taken this type over from the baseline.
    Proven,
    /// The conversation has been on this model.
    Conversation,
    /// It has the strongest trail, under the paper's rule.
    StrongestTrail,
    /// It was drawn from among equally strong trails, under the paper's rule.
    Tie,
    /// The colony's cards dealt with the task, so no arm ran.
    Card,
}

/// How one arm looked at a decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Candidate {
    /// The arm's name.
    pub arm: Text,
    /// What the policy ranked by.
    pub score: f64,
    /// The quality expected on this task. Under the paper's rule, the species' τ.
    pub quality: f64,
    /// The standard deviation of that expectation.
    pub uncertainty: f64,
    /// The cost expected.
    pub cost: f64,
    /// How many outcomes of this arm on this type still count.
    pub trials: f64,
}

/// Why an arm was chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Why {
    /// The chosen arm's name.
    pub chosen: Text,
    /// The main ground.
    pub reason: Reason,
    /// The probability with which it was chosen.
    pub probability: f64,
    /// The arms that were weighed.
    pub candidates: Vec<Candidate>,
    /// The models that a colony kept out of this choice, although the task allows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
}

/// A model that was kept out of one choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LeftOut {
    /// Its name.
    pub model: Text,
    /// What kept it out.
    pub cause: Hindrance,
}

/// What keeps a model from a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Hindrance {
    /// It is failing, or cooling down after a rate limit.
    Unavailable,
    /// A call to it with the longest reply would pass a cap.
    OverBudget,
    /// It is deterministic, and has lately failed this very task.
    FailedBefore,
}

/// What a decision led to. Cost may come in one lesson and quality in a later one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lesson {
    /// The decision.
    pub ticket: Ticket,
    /// In `0..=1`.
    pub quality: Option<f64>,
    /// The quality that an earlier lesson gave this same decision, which `quality` now corrects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<f64>,
    /// What the arm's own calls cost. Given once for a decision.
    pub cost: Option<f64>,
    /// How long the answer took. Given with the cost.
    pub latency_ms: Option<f64>,
    /// The answers of a cascade or a vote, in order. Repeated in a later lesson on quality.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rungs: Vec<Rung>,
    /// Present for a shadow run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus: Option<Versus>,
}

/// What a shadow run is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Versus {
    /// The answer that was served got this quality.
    Scored(f64),
    /// Nothing could score the task, so the lesson's quality is agreement with the answer that was served.
    Agreement,
}
