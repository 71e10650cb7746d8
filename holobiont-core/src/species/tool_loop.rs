//! The turns between an answering call and the tools that it asks for.

use alloc::format;
use alloc::vec::Vec;

use super::draft::Ending;
use crate::step::{Need, Purpose, Step};
use crate::{Code, Json, Message, Reply, Speaker, Stop, Text, Tool, ToolCall};

#[derive(Debug, Default)]
pub(super) struct ToolLoop {
    /// Each round's request for tools, followed by their results in the order asked.
    pub turns: Vec<Message>,
    pub rounds: u16,
    /// The model that began the loop, which must also finish it.
    pub model: Option<Text>,
    /// Where this round's results start in `turns`.
    first_result: usize,
    /// Calls that the host has yet to be asked for.
    unsent: Vec<(usize, ToolCall)>,
    awaited: usize,
    is_due: bool,
}

impl ToolLoop {
    /// Begins a round. A call that cannot be run is answered at once, so that the model can correct it.
    pub fn begin_round(&mut self, reply: Reply, model: Text, tools: &[Tool]) {
        self.rounds += 1;
        self.model = Some(model);
        self.first_result = self.turns.len() + 1;
        self.is_due = true;
        let mut calls = reply.tool_calls;
        let mut results = Vec::with_capacity(calls.len());
        for (index, call) in calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{}_{index}", self.rounds).into();
            }
            let mut result =
                Message { role: Speaker::Tool, tool_call_id: Some(call.id.clone()), ..Message::default() };
            match prepare(call, tools) {
                Ok(()) => self.unsent.push((index, call.clone())),
                Err(problem) => (result.content, result.is_error) = (problem, true),
            }
            results.push(result);
        }
        self.awaited = self.unsent.len();
        self.turns.push(Message {
            tool_calls: calls,
            replay: reply.replay,
            ..Message::assistant(reply.text)
        });
        self.turns.append(&mut results);
    }

    pub fn record(&mut self, index: usize, content: Text, is_error: bool) {
        let result = &mut self.turns[self.first_result + index];
        (result.content, result.is_error) = (content, is_error);
        self.awaited -= 1;
    }

    /// Asks for this round's tools, and tells, once, when all have answered.
    pub fn advance(&mut self, stage: usize, needs: &mut Vec<(Step, Need)>) -> bool {
        let step = |index| Step { round: self.rounds, ..Step::new(Purpose::Tool, stage, index) };
        needs.extend(self.unsent.drain(..).map(|(index, call)| (step(index), Need::Tool(call))));
        self.awaited == 0 && core::mem::take(&mut self.is_due)
    }

    /// The last thing that the model said along the way.
    pub fn last_words(&self) -> Option<&Text> {
        let said = |turn: &&Message| turn.role == Speaker::Assistant && !turn.content.trim().is_empty();
        self.turns.iter().rfind(said).map(|turn| &turn.content)
    }
}

/// The end of a task whose caller runs the tools. The calls stay as written, but for what was left empty.
pub(super) fn hand_back(mut tool_calls: Vec<ToolCall>, replay: Option<Json>) -> Ending {
    for (index, call) in tool_calls.iter_mut().enumerate() {
        if call.id.is_empty() {
            call.id = format!("call_{index}").into();
        }
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".into();
        }
    }
    Ending { tool_calls, replay, stop: Stop::ToolCalls }
}

/// Leaves the arguments a JSON object in every case, since providers refuse a history with anything else.
fn prepare(call: &mut ToolCall, tools: &[Tool]) -> Result<(), Text> {
    let is_object = call.arguments.parse::<Json>().is_ok_and(|json| json.as_str().starts_with('{'));
    if !is_object {
        let written = core::mem::replace(&mut call.arguments, "{}".into());
        if !written.trim().is_empty() {
            return Err(format!("The arguments are not a JSON object: {written:.200}").into());
        }
    }
    let Some(tool) = tools.iter().find(|tool| tool.name == call.name) else {
        return Err(format!("There is no tool named {:.64}.", call.name).into());
    };
    match tool.parameters.as_ref().map(|schema| crate::answer::fit(&call.arguments, schema)) {
        Some(Err(misfit)) if misfit.code == Code::SchemaMismatch => {
            Err(misfit.message.replacen("the answer does", "The arguments do", 1).into())
        }
        _ => Ok(()),
    }
}
