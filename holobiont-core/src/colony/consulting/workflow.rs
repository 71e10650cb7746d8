//! The stages of a species that call no model.

use alloc::vec::Vec;

use super::lone::REFUSAL;
use crate::colony::Colony;
use crate::colony::job::Job;
use crate::knowledge::{Action, FunctionCall, Layer, Mode};
use crate::step::{Errand, Fact, Need, Step};
use crate::{StageKind, Text};

impl Colony {
    pub(in crate::colony) fn run_errand(&mut self, job: &mut Job, step: Step, errand: Errand) {
        let Errand { kind, function, inputs, may_answer } = errand;
        let question = Text::from(job.brief.task.question());
        let read: Vec<&str> = inputs.iter().map(|(_, text)| &**text).collect();
        let text = if read.is_empty() { question.clone() } else { read.join("\n\n").trim().into() };
        let fact = match kind {
            StageKind::Model | StageKind::Function => {
                let call = job.function_call(function.unwrap_or_default(), question);
                let call = FunctionCall { inputs: inputs.into_iter().collect(), ..call };
                return self.ask_host(job, step, Need::Function((&call).into()));
            }
            StageKind::Memory => Fact::Found(self.show_memories(job, &text).join("\n").into()),
            StageKind::Remember => {
                self.remember_for(job, &text, Layer::Knowledge);
                Fact::ToolRan { content: text, is_error: false }
            }
            StageKind::Cards => match self.ask_cards(job, step, &text, may_answer) {
                Some(fact) => fact,
                None => return,
            },
        };
        self.deliver(job, step, fact, None);
    }

    /// `None` while a card's function runs.
    fn ask_cards(&mut self, job: &mut Job, step: Step, text: &Text, may_answer: bool) -> Option<Fact> {
        let held = self.shared.library.holdings.as_ref();
        let Some((question, route)) = held.and_then(|held| held.route(&job.brief.task, text)) else {
            return Some(Fact::Found("".into()));
        };
        self.note_route(job, question, &route);
        let action = match route.mode.filter(|_| may_answer) {
            Some(Mode::Answer) => Action::Answered,
            Some(Mode::Decline) => Action::Declined,
            Some(Mode::Context) | None => return Some(Fact::Found(self.show_cards(job, &route).into())),
        };
        job.consultation().grounding.action = action;
        let Some(name) = route.function else {
            let said = route.answer.filter(|text| action == Action::Answered || !text.trim().is_empty());
            return Some(Fact::ToolRan { content: said.unwrap_or_else(|| REFUSAL.into()), is_error: false });
        };
        let call = FunctionCall { card: route.card, ..job.function_call(name, text.clone()) };
        self.ask_host(job, step, Need::Function((&call).into()));
        None
    }
}
