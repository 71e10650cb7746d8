//! What a colony's callers and hosts see of its knowledge stage.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{DeckReport, Knowledge, State, Support, Via, Why};
use crate::{Text, ToolCall};

/// What the cards did with a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CardAction"))]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A card answered alone.
    Answered,
    /// A card refused the task, or no card covered it and the colony has an `on_miss`.
    Declined,
    /// A model was shown cards.
    Context,
    /// No card took part.
    #[default]
    None,
}

/// What cards, memory and a persona had to do with an answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Grounding {
    /// What the cards did.
    pub action: Action,
    /// How the question was routed. `None` if there are no cards.
    pub state: Option<State>,
    /// The best card that is not ruled out, whether or not it acted.
    pub card: Option<Text>,
    /// The estimated chance that `card` is the right one.
    pub confidence: f64,
    /// What the route was decided from.
    pub why: Option<Why>,
    /// The cards that a model was shown.
    pub cards: Vec<Text>,
    /// The records of the user's memory that a model was shown.
    pub memories: Vec<Cited>,
    /// How much of the answer the cards cover. `None` if there are no cards, or there is no answer.
    pub support: Option<Support>,
    /// Where the answer departs from the cards, and why a card that was accepted did not answer.
    pub warnings: Vec<String>,
    /// The persona that answered.
    pub persona: Option<Text>,
    /// Whether the persona's disclosure took the place of a claim not to be an AI.
    pub corrected: bool,
}

/// A record that a model was shown. Its text stays in the memory alone, where it can be forgotten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CitedMemory"))]
pub struct Cited {
    /// Its id.
    pub id: Text,
    /// From 0 to 1: how well it fits the question.
    pub score: f64,
    /// How it was reached. `None` for a record that stands in every prompt.
    pub via: Option<Via>,
}

/// What a host function is given, by a card or by a stage of a workflow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FunctionCall {
    /// The function.
    pub name: Text,
    /// What was asked.
    pub text: Text,
    /// Who asked.
    pub user: Option<Text>,
    /// The task's persona.
    pub persona: Option<Text>,
    /// The card that names the function.
    pub card: Option<Text>,
    /// In a workflow, the text of each stage that this one reads, by its role.
    pub inputs: BTreeMap<Text, Text>,
}

impl From<&FunctionCall> for ToolCall {
    fn from(call: &FunctionCall) -> Self {
        let arguments = serde_json::to_string(call).expect("it has only text as keys").into();
        Self { name: call.name.clone(), arguments, ..Self::default() }
    }
}

/// What a card's function gave for one of its tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FunctionResult {
    /// What it was given.
    pub call: FunctionCall,
    /// Its answer, or why it failed.
    pub text: String,
    /// Whether it failed.
    #[serde(default)]
    pub failed: bool,
}

impl FunctionResult {
    /// A call with its answer or its failure.
    pub fn new(call: FunctionCall, result: Result<String, String>) -> Self {
        let failed = result.is_err();
        let (Ok(text) | Err(text)) = result;
        Self { call, text, failed }
    }
}

impl Knowledge {
    /// The calls that [`check_given`](Self::check_given) wants the results of: for a host that cannot run a
    /// function from within [`check_with`](Self::check_with).
    pub fn function_tests(&self) -> Vec<FunctionCall> {
        let mut calls = Vec::new();
        for (card, name) in self.cards().filter_map(|card| Some((card, card.function.as_ref()?))) {
            calls.extend(card.tests.iter().filter(|test| !test.excluded).map(|test| FunctionCall {
                name: name.clone(),
                text: test.question.clone(),
                card: Some(card.id.clone()),
                ..FunctionCall::default()
            }));
        }
        calls
    }

    /// Like [`check`](Self::check), with what the host's functions gave.
    pub fn check_given(&self, results: &[FunctionResult]) -> DeckReport {
        let by_test =
            crate::order::map(results.iter().map(|it| ((it.call.card.clone(), it.call.text.clone()), it)));
        self.check_with(|card, test| {
            let FunctionResult { text, failed, .. } =
                by_test.get(&(Some(card.id.clone()), test.question.clone()))?;
            Some(if *failed { Err(text.clone()) } else { Ok(text.clone()) })
        })
    }
}
