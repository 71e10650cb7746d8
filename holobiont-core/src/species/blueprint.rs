//! What is fixed for one task when its swarm is spawned, and the requests that follow from it.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::{Mode, Setting};
use crate::answer::quote;
use crate::competition::Plan;
use crate::step::{Length, Recourse, Terms};
use crate::{Message, Request, Text};

const NUMBERS: [&str; crate::limits::FAN_OUT] =
    ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16"];
const SCHEMA_RULE: &str = "Reply with JSON alone, fitting this JSON Schema:";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Blueprint {
    pub species: Text,
    /// The model of each stage.
    pub cast: Vec<Text>,
    /// The order of a cascade, or of a species that is one vote.
    pub plan: Option<Plan>,
    /// The active traits, which go before every system prompt.
    pub preface: Option<Text>,
    /// Mutations: a stage, and a line that joins its prompt.
    pub directives: Vec<(u8, Text)>,
}

/// The parts that are not empty, with a blank line between them.
pub(super) fn paragraphs<'a>(parts: impl IntoIterator<Item = &'a str>) -> Text {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n").into()
}

impl<'a> Setting<'a> {
    /// The plan of a vote or a cascade. A vote within a larger species simply asks its own model.
    pub(super) fn plan(&self, stage: usize) -> Cow<'a, Plan> {
        let gene = &self.genome.stages[stage];
        let is_planned = gene.stage.mode == Mode::Cascade || self.genome.stages.len() == 1;
        match &self.blueprint.plan {
            Some(plan) if is_planned => Cow::Borrowed(plan),
            _ => {
                let models = alloc::vec![self.blueprint.cast[stage].clone(); gene.count];
                Cow::Owned(Plan { models, quorum: 2, ..Plan::default() })
            }
        }
    }

    pub(super) fn is_last(&self, stage: usize) -> bool {
        stage + 1 == self.genome.stages.len()
    }

    /// Call `index` of `stage`. `scratch` is only there to be reused.
    pub(super) fn request(
        &self,
        stage: usize,
        index: usize,
        drafts: &[Vec<Draft>],
        scratch: &mut String,
    ) -> (Arc<Request>, Terms) {
        let (task, gene) = (self.task, &self.genome.stages[stage]);
        let (model, repeats) = match gene.stage.mode {
            Mode::Parallel => (self.blueprint.cast[stage].clone(), index > 0),
            Mode::Vote | Mode::Cascade => {
                let models = &self.plan(stage).models;
                (models[index].clone(), models[..index].contains(&models[index]))
            }
        };
        let may_answer = self.is_last(stage) || gene.stage.stop_if.is_some();
        let gives_answer = self.is_last(stage) && gene.stage.mode == Mode::Parallel;
        let output = task.output.clone().filter(|_| may_answer);
        let request = Arc::new(Request {
            model,
            role: gene.stage.role.clone(),
            system: self.system(stage, index, output.as_ref().map(|schema| schema.as_str())),
            messages: self.messages(stage, index, drafts, scratch),
            tools: if gives_answer { task.tools.clone() } else { Vec::new() },
            stream: gives_answer && self.stream,
            extras: task.extras.as_ref().filter(|_| gives_answer).cloned(),
            output,
            // These three wait for the model that takes it.
            max_tokens: 0,
            temperature: None,
            seed: 0,
        });
        let length = match (task.max_tokens, gene.stage.max_tokens) {
            (Some(limit), _) if may_answer => Length::Exactly(limit),
            (_, Some(limit)) => Length::Exactly(limit),
            (limit, None) => Length::AtLeast(limit.unwrap_or(0)),
        };
        // Calls that are each shown a draft as their own differ already.
        let resample =
            repeats && !gene.has_angles() && !gene.reads.iter().any(|&read| self.pairs_up(stage, read));
        (request, Terms { length, resample, recourse: self.recourse(stage, index) })
    }

    fn recourse(&self, stage: usize, index: usize) -> Recourse {
        let rules = &self.genome.stages[stage].stage;
        // A provider's tool call ids mean nothing to another.
        if rules.model.is_some() || self.task.is_in_tool_loop() {
            return Recourse::Stay;
        }
        match rules.mode {
            Mode::Cascade if index + 1 < self.plan(stage).models.len() => Recourse::NextRung,
            Mode::Cascade => Recourse::LastRung,
            Mode::Parallel | Mode::Vote => Recourse::StandIn,
        }
    }

    /// Only the developer's and the species' own words go in here, never a user's or a model's.
    fn system(&self, stage: usize, index: usize, schema: Option<&str>) -> Text {
        let prompt = self.genome.stages[stage].prompt(index);
        let own = self.task.system.as_ref().filter(|own| !own.is_empty());
        let directive = self.blueprint.directives.iter().find(|(at, _)| usize::from(*at) == stage);
        let preface = self.blueprint.preface.as_deref().unwrap_or("");
        match (own, preface.is_empty() && directive.is_none() && schema.is_none()) {
            (None, true) => prompt.clone(),
            (Some(own), true) if prompt.is_empty() => own.clone(),
            _ => paragraphs([
                preface,
                own.map_or("", |own| own),
                prompt,
                directive.map_or("", |(_, line)| line),
                schema.map_or("", |_| SCHEMA_RULE),
                schema.unwrap_or(""),
            ]),
        }
    }

    fn messages(
        &self,
        stage: usize,
        index: usize,
        drafts: &[Vec<Draft>],
        scratch: &mut String,
    ) -> Vec<Message> {
        let (task, reads) = (self.task, &self.genome.stages[stage].reads);
        let mut messages = Vec::with_capacity(task.messages.len() + 1);
        messages.extend_from_slice(&task.messages);
        if reads.is_empty() {
            if !task.text.is_empty() {
                messages.push(Message::user(task.text.clone()));
            }
            return messages;
        }
        scratch.clear();
        for &read in reads {
            let role = &*self.genome.stages[read].stage.role;
            if !self.genome.stages[read].stage.calls_model() {
                let found = drafts[read].iter().filter(|draft| draft.is_shown() && !draft.text.is_empty());
                found.for_each(|draft| quote(scratch, "data", &[("from", role)], &draft.text));
                continue;
            }
            for (at, draft) in drafts[read].iter().enumerate().filter(|(_, draft)| draft.is_shown()) {
                let attributes = [("from", role), ("n", NUMBERS[at]), ("yours", "true")];
                let own = at == index && self.pairs_up(stage, read);
                quote(scratch, "draft", &attributes[..2 + usize::from(own)], &draft.text);
            }
        }
        // The task comes last. A small model that has just read a draft writes another, tags and all.
        let gap = if scratch.is_empty() || task.text.is_empty() { "" } else { "\n\n" };
        scratch.extend([gap, &task.text]);
        messages.push(Message::user(&**scratch));
        messages
    }

    /// Two parallel stages of one size are the same agents twice: each sees which draft was its own.
    fn pairs_up(&self, stage: usize, read: usize) -> bool {
        let [reader, writer] = [stage, read].map(|at| &self.genome.stages[at]);
        reader.count > 1
            && reader.count == writer.count
            && [reader, writer].iter().all(|gene| gene.stage.mode == Mode::Parallel)
    }
}
