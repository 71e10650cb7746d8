//! A card that has a task to itself. Its function is run and its answer is checked, and if either fails
//! the task goes on to the species.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use super::library::{Case, Entry};
use crate::colony::job::Job;
use crate::colony::{Colony, Output};
use crate::competition::{Reason, Why};
use crate::error::error;
use crate::knowledge::{Action, Cursor, FunctionCall, Mode, Reliance, Route, Support};
use crate::step::{Fact, Need, Purpose, Step};
use crate::verdict::Verdict;
use crate::{Outcome, Scorer, Text};

/// What a result has for a species and a swarm.
const CARD: &str = "card";
pub(super) const REFUSAL: &str = "I can't help with that.";

#[derive(Debug, Default)]
pub(super) struct Lone {
    declines: bool,
    /// To brief the species by, should the card fail.
    route: Option<Route>,
    /// What has come from the card or the host, and has not been acted on.
    heard: Option<Fact>,
    answer: Option<Text>,
    verdict: Verdict,
    latency_ms: u64,
    started: u64,
}

enum Next {
    Wait,
    Answer,
    /// Go on to the species, for this reason.
    Pass(String),
}

impl Job {
    fn lone(&mut self) -> &mut Lone {
        self.consultation().lone.get_or_insert_default()
    }

    pub(in crate::colony) fn is_with_card(&self) -> bool {
        self.consultation.as_ref().is_some_and(|consultation| consultation.lone.is_some())
    }

    pub(in crate::colony) fn tell_card(&mut self, fact: Fact) {
        self.lone().heard = Some(fact);
    }

    pub(super) fn decline(&mut self, now: u64, reply: Text) {
        *self.lone() = Lone { declines: true, started: now, ..Lone::default() };
        self.tell_card(Fact::ToolRan { content: reply, is_error: false });
    }

    pub(super) fn function_call(&self, name: Text, text: Text) -> FunctionCall {
        let (user, persona) = (self.brief.task.user.clone(), self.brief.task.persona.clone());
        FunctionCall { name, text, user, persona, ..FunctionCall::default() }
    }
}

impl Colony {
    pub(super) fn give_to_card(&mut self, job: &mut Job, route: &Route) {
        *job.lone() = Lone {
            declines: route.mode == Some(Mode::Decline),
            route: Some(route.clone()),
            started: self.clock.steady,
            ..Lone::default()
        };
        match route.function.clone() {
            Some(name) => {
                let call = job.function_call(name, job.brief.task.question().into());
                let call = FunctionCall { card: route.card.clone(), ..call };
                self.ask_host(job, Step::new(Purpose::Function, 0, 0), Need::Function((&call).into()));
            }
            None => job.tell_card(Fact::ToolRan {
                content: route.answer.clone().unwrap_or_default(),
                is_error: false,
            }),
        }
    }

    pub(in crate::colony) fn progress_card(&mut self, mut job: Box<Job>) {
        let next = job.lone().heard.take().map_or(Next::Wait, |fact| self.hear_card(&mut job, fact));
        match next {
            Next::Wait => self.jobs.give_back(job.key, job),
            Next::Answer => {
                let answer = job.lone().answer.clone().filter(|_| job.brief.task.stream);
                self.outputs.extend(answer.map(|text| Output::Chunk { task: job.id, text }));
                self.end(job, None);
            }
            Next::Pass(reason) => {
                let consultation = job.consultation();
                let route = consultation.lone.take().and_then(|lone| lone.route);
                let card = consultation.grounding.card.clone().unwrap_or_default();
                consultation.grounding.warnings.push(format!("card {card:?} did not answer: {reason}"));
                (consultation.was_turned_down, consultation.grounding.corrected) = (true, false);
                self.brief(&mut job, route.as_ref());
                self.go_to_species(job);
            }
        }
    }

    fn hear_card(&mut self, job: &mut Job, fact: Fact) -> Next {
        let text = match fact {
            Fact::ToolRan { content, is_error: false } if !content.trim().is_empty() => content,
            // A refusal stands even if its function fails.
            _ if job.lone().declines => REFUSAL.into(),
            Fact::ToolRan { is_error: false, .. } => return Next::Pass("it had nothing to say".into()),
            Fact::ToolRan { content, .. } => {
                return Next::Pass(format!("its function failed: {content:.500}"));
            }
            Fact::Checked(quality) => return self.hear_check(job, quality),
            Fact::Failed(error) if job.lone().answer.is_some() => {
                job.lone().verdict.error = Some(error);
                return Next::Answer;
            }
            Fact::Failed(error) => return Next::Pass(error.message),
            Fact::Replied { .. } | Fact::Found(_) => return Next::Wait,
        };
        let declines = job.lone().declines;
        let text = match job.brief.task.output.as_ref().map(|schema| crate::answer::fit(&text, schema)) {
            None => text.clone(),
            Some(Ok(json)) => json.into(),
            Some(Err(misfit)) if !declines => return Next::Pass(misfit.message),
            Some(Err(_)) => {
                job.lone().verdict.error = Some(error!(Refused, "the cards decline the task"));
                text.clone()
            }
        };
        let (consultation, mut cursor) = (job.consultation(), Cursor::default());
        let voiced = consultation.voice.as_ref().map(|voice| voice.next(&mut cursor, &text, true).into());
        consultation.grounding.corrected = cursor.has_corrected;
        let (text, lone) = (voiced.unwrap_or(text), job.lone());
        (lone.answer, lone.latency_ms) = (Some(text.clone()), self.clock.steady - lone.started);
        if job.brief.task.check && !declines {
            self.ask_host(job, Step::new(Purpose::Check, 0, 0), Need::Check(text));
            return Next::Wait;
        }
        if let Some(expected) = job.brief.task.expected.clone() {
            let quality = crate::answer::is_expected(&text, &expected).into();
            let verdict = &mut job.lone().verdict;
            (verdict.quality, verdict.scorer) = (Some(quality), Some(Scorer::Expected));
        }
        Next::Answer
    }

    fn hear_check(&mut self, job: &mut Job, quality: f64) -> Next {
        if quality >= job.brief.pass_mark {
            job.lone().verdict = Verdict::by(Scorer::Check, quality);
            return Next::Answer;
        }
        let (is_forgotten, consultation) = (job.is_forgotten, job.consultation());
        let card =
            consultation.question.clone().zip(consultation.grounding.card.clone().map(Reliance::Rests));
        if !is_forgotten {
            let _ = self.enter(Entry::Scored(Case { model: None, card, passed: Some(false) }));
        }
        Next::Pass(format!("the check gave its answer {quality}"))
    }
}

impl super::Consultation {
    /// Fills in the result of a task that ended with its card.
    pub(super) fn credit_card(&mut self, outcome: &mut Outcome) {
        let Some(lone) = &self.lone else { return };
        let card = self.grounding.card.clone().filter(|_| lone.route.is_some());
        (outcome.species, outcome.swarm) = (CARD.into(), CARD.into());
        (outcome.answer, outcome.latency_ms) = (lone.answer.clone(), lone.latency_ms);
        (outcome.quality, outcome.scored_by) = (lone.verdict.quality, lone.verdict.scorer);
        outcome.stopped = outcome.stopped.take().or_else(|| lone.verdict.error.clone());
        let chosen = card.clone().unwrap_or_else(|| "on_miss".into());
        outcome.why = Why { chosen, reason: Reason::Card, probability: 1.0, ..Why::default() };
        if lone.answer.is_some() {
            self.grounding.action = if lone.declines { Action::Declined } else { Action::Answered };
            self.grounding.support = card.as_ref().map(|_| Support::Anchored);
            self.reliance = card.map(Reliance::Rests);
        }
    }
}
