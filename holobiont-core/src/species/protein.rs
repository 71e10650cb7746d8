//! A species at work on one task.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::draft::{self, Draft, Ending, Progress};
use super::tool_loop::{self, ToolLoop};
use super::{Blueprint, Gene, Genome, Mode, StageKind, StopIf, errand};
use crate::competition::Rung;
use crate::error::error;
use crate::step::{Fact, Need, Purpose, Recourse, Step};
use crate::{Code, Error, Message, Reply, Request, Stop, Task, Text};

/// What stays the same while a protein runs.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub task: &'a Task,
    pub genome: &'a Genome,
    pub blueprint: &'a Blueprint,
    pub pass_mark: f64,
    pub tool_rounds: u16,
    pub stream: bool,
}

/// What a species came up with.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub text: Text,
    pub ending: Ending,
    pub model: Text,
    /// It was cut, refused, or does not fit the schema.
    pub flaw: Option<Error>,
    pub is_misfit: bool,
    /// Its score, if it does not fit the schema or the species has had it checked already.
    pub checked: Option<f64>,
}

#[derive(Debug, Default)]
pub(crate) struct Protein {
    /// By stage. There may be more lists than stages, left from an earlier task.
    drafts: Vec<Vec<Draft>>,
    /// One bit for each stage that has ended.
    ended: u32,
    /// The stage that gave the answer.
    answered_by: Option<usize>,
    has_stopped: bool,
    /// Why a call or a check was lost. A cap outranks other causes, and the first outranks later ones.
    loss: Option<Error>,
    tools: ToolLoop,
    scratch: String,
}

impl Protein {
    /// Makes a new or cleared one ready for a species.
    pub fn begin(&mut self, stages: usize) {
        self.drafts.resize_with(stages.max(self.drafts.len()), Vec::new);
    }

    /// Forgets its task, keeping the buffers.
    pub fn clear(&mut self) {
        /// A pooled protein must not pin the memory of one huge task.
        const KEPT_SCRATCH: usize = 16 << 10;
        let (mut drafts, mut scratch) =
            (core::mem::take(&mut self.drafts), core::mem::take(&mut self.scratch));
        drafts.iter_mut().for_each(Vec::clear);
        scratch.clear();
        scratch.shrink_to(KEPT_SCRATCH);
        *self = Self { drafts, scratch, ..Self::default() };
    }

    /// States whatever is needed next, and tells whether the species has come to its end.
    pub fn advance(&mut self, setting: Setting<'_>, needs: &mut Vec<(Step, Need)>) -> bool {
        for (stage, gene) in setting.genome.stages.iter().enumerate() {
            let has_ended = |stage: &usize| self.ended >> stage & 1 == 1;
            if self.has_stopped || has_ended(&stage) || !gene.reads.iter().all(has_ended) {
                continue;
            }
            self.inspect_replies(setting, stage, needs);
            let is_over = match gene.stage.mode {
                Mode::Parallel => self.advance_parallel(setting, stage, needs),
                Mode::Vote | Mode::Cascade => self.advance_in_turn(setting, stage, needs),
            };
            if is_over {
                self.end_stage(setting, stage);
            }
        }
        self.has_stopped
    }

    pub fn absorb(&mut self, setting: Setting<'_>, step: Step, fact: Fact) {
        let (stage, index) = (usize::from(step.stage), usize::from(step.index));
        match (step.purpose, fact) {
            (Purpose::Tool, Fact::ToolRan { content, is_error }) => {
                self.tools.record(index, content, is_error)
            }
            (Purpose::Tool, Fact::Failed(error)) => self.tools.record(index, error.message.into(), true),
            (Purpose::Draft, Fact::Replied { reply, model, cost }) => {
                self.drafts[stage][index].cost += cost;
                self.absorb_reply(setting, stage, index, *reply, model);
            }
            (Purpose::Function, fact) if cfg!(feature = "knowledge") => {
                if let Err(error) = errand::absorb(setting, stage, &mut self.drafts[stage][0], fact) {
                    self.lose(error);
                }
            }
            (Purpose::DraftCheck, Fact::Checked(quality)) => {
                let draft = &mut self.drafts[stage][index];
                (draft.checked, draft.progress) = (Some(quality), Progress::Ready);
            }
            (purpose, fact) => {
                let is_check = purpose == Purpose::DraftCheck;
                self.drafts[stage][index].progress =
                    if is_check { Progress::Ready } else { Progress::Failed };
                if let Fact::Failed(error) = fact {
                    self.lose(error);
                }
            }
        }
    }

    fn absorb_reply(
        &mut self,
        setting: Setting<'_>,
        stage: usize,
        index: usize,
        mut reply: Reply,
        model: Text,
    ) {
        if !setting.genome.stages[stage].reads.is_empty()
            && let Some(body) = draft::without_tags(&reply.text)
        {
            reply.text = body.into();
        }
        let had_tools = setting.is_last(stage) && !setting.task.tools.is_empty();
        let draft = &mut self.drafts[stage][index];
        draft.flaw = match reply.stop {
            Stop::Length => Some(error!(
                ReplyTruncated,
                "the reply of {model:?} was cut by the token limit: raise `max_tokens`"
            )),
            Stop::Refusal => Some(error!(Refused, "model {model:?} declined to answer")),
            _ if reply.text.trim().is_empty() && (!had_tools || reply.tool_calls.is_empty()) => {
                Some(error!(Refused, "model {model:?} gave an empty reply"))
            }
            Stop::End | Stop::ToolCalls => None,
        };
        let wants_tools = had_tools && !reply.tool_calls.is_empty() && draft.flaw.is_none();
        if !wants_tools || setting.task.return_tool_calls {
            draft.ending = match wants_tools {
                true => tool_loop::hand_back(reply.tool_calls, reply.replay),
                false => Ending {
                    tool_calls: Vec::new(),
                    replay: reply.replay,
                    stop: if reply.stop == Stop::ToolCalls { Stop::End } else { reply.stop },
                },
            };
            (draft.text, draft.model, draft.progress) = (reply.text, model, Progress::Replied);
        } else if self.tools.rounds < setting.tool_rounds {
            self.tools.begin_round(reply, model, &setting.task.tools);
        } else {
            draft.progress = Progress::Failed;
            self.tools.turns.push(Message::assistant(reply.text));
            self.tools.model = Some(model);
            let cap = setting.tool_rounds;
            self.lose(error!(
                TaskCapReached,
                "the model still asked for tools after {cap} rounds, the task's cap (`tool_rounds`)"
            ));
        }
    }

    fn lose(&mut self, error: Error) {
        if self.loss.as_ref().is_none_or(|loss| !loss.code.is_cap() && error.code.is_cap()) {
            self.loss = Some(error);
        }
    }

    /// Holds new replies that might become the answer against the schema and, where the stage stops on it, the check.
    fn inspect_replies(&mut self, setting: Setting<'_>, stage: usize, needs: &mut Vec<(Step, Need)>) {
        let rules = &setting.genome.stages[stage].stage;
        let schema =
            setting.task.output.as_ref().filter(|_| setting.is_last(stage) || rules.stop_if.is_some());
        let wants_check =
            setting.task.check && (rules.mode == Mode::Cascade || rules.stop_if == Some(StopIf::Passed));
        for (index, draft) in self.drafts[stage].iter_mut().enumerate() {
            if draft.progress != Progress::Replied {
                continue;
            }
            draft.progress = Progress::Ready;
            if !draft.ending.tool_calls.is_empty() {
                continue;
            }
            match schema.map(|schema| crate::answer::fit(&draft.text, schema)) {
                Some(Ok(json)) if json.len() < draft.text.len() => draft.text = json.into(),
                Some(Err(misfit)) => {
                    (draft.is_misfit, draft.checked) = (true, Some(0.0));
                    draft.flaw.get_or_insert(misfit);
                }
                _ => {}
            }
            if wants_check && !draft.is_misfit {
                draft.progress = Progress::Checking;
                needs.push((Step::new(Purpose::DraftCheck, stage, index), Need::Check(draft.text.clone())));
            }
        }
    }

    fn ask(&mut self, setting: Setting<'_>, stage: usize, needs: &mut Vec<(Step, Need)>) {
        if !setting.genome.stages[stage].stage.calls_model() {
            let (draft, errand) = errand::begin(setting, stage, &self.drafts);
            self.drafts[stage].push(draft);
            return needs.push((Step::new(Purpose::Function, stage, 0), Need::Errand(errand)));
        }
        let index = self.drafts[stage].len();
        let (request, terms) = setting.request(stage, index, &self.drafts, &mut self.scratch);
        self.drafts[stage].push(Draft { same_as: index, ..Draft::default() });
        needs.push((Step::new(Purpose::Draft, stage, index), Need::Call(request, terms)));
    }

    fn advance_parallel(
        &mut self,
        setting: Setting<'_>,
        stage: usize,
        needs: &mut Vec<(Step, Need)>,
    ) -> bool {
        let missing = setting.genome.stages[stage].count.saturating_sub(self.drafts[stage].len());
        // Room for four, which a first push would make, adds a tenth to a task's memory.
        self.drafts[stage].reserve_exact(missing);
        (0..missing).for_each(|_| self.ask(setting, stage, needs));
        if setting.is_last(stage) && self.tools.advance(stage, needs) {
            let (mut request, mut terms) = setting.request(stage, 0, &self.drafts, &mut self.scratch);
            let Request { messages, model, .. } = Arc::make_mut(&mut request);
            messages.extend_from_slice(&self.tools.turns);
            model.clone_from(self.tools.model.as_ref().expect("a model asked for the tools"));
            terms.recourse = Recourse::Stay;
            let step = Step { round: self.tools.rounds, ..Step::new(Purpose::Draft, stage, 0) };
            needs.push((step, Need::Call(request, terms)));
        }
        !self.drafts[stage].iter().any(Draft::is_open)
    }

    /// Follows the plan, asking side by side just as many as could settle the matter.
    fn advance_in_turn(&mut self, setting: Setting<'_>, stage: usize, needs: &mut Vec<(Step, Need)>) -> bool {
        let (plan, drafts) = (setting.plan(stage), &mut self.drafts[stage]);
        if drafts.iter().any(Draft::is_open) {
            return false;
        }
        draft::compare(drafts);
        let sound: Vec<usize> = (0..drafts.len()).filter(|&at| drafts[at].is_sound()).collect();
        let rungs: Vec<Rung> = sound.iter().map(|&at| drafts[at].rung()).collect();
        let settled = plan.settle(&rungs);
        // A check that cannot be run would fail every rung, at ever greater cost.
        let is_futile =
            self.loss.as_ref().is_some_and(|loss| loss.code.is_cap() || loss.code == Code::CheckFailed);
        let left = plan.models.len().min(crate::limits::FAN_OUT) - drafts.len();
        if settled.is_none() && !is_futile && left > 0 {
            let leading = drafts.iter().map(|draft| draft::votes(drafts, draft)).max().unwrap_or(0);
            let missing =
                if plan.pass_mark.is_some() { 1 } else { usize::from(plan.quorum).saturating_sub(leading) };
            (0..missing.clamp(1, left)).for_each(|_| self.ask(setting, stage, needs));
            return false;
        }
        let winner =
            settled.or_else(|| plan.best(&rungs)).map(|at| sound[at]).or_else(|| draft::best(drafts));
        let losers =
            drafts.iter_mut().enumerate().filter(|(at, draft)| Some(*at) != winner && draft.is_shown());
        losers.for_each(|(_, draft)| draft.progress = Progress::Outvoted);
        true
    }

    fn end_stage(&mut self, setting: Setting<'_>, stage: usize) {
        let (rules, drafts) = (&setting.genome.stages[stage].stage, &mut self.drafts[stage]);
        self.ended |= 1 << stage;
        if rules.stop_if == Some(StopIf::Agreed) {
            draft::compare(drafts);
        }
        let Some(best) = draft::best(drafts) else {
            self.has_stopped = true;
            return;
        };
        let is_final = match rules.stop_if {
            Some(StopIf::Agreed) => draft::votes(drafts, &drafts[best]) == drafts.len(),
            Some(StopIf::Passed) => {
                drafts[best].is_sound() && drafts[best].checked >= Some(setting.pass_mark)
            }
            Some(StopIf::Answered) => drafts[best].is_sound() && !drafts[best].is_data,
            None => setting.is_last(stage),
        };
        if is_final {
            (self.has_stopped, self.answered_by) = (true, Some(stage));
        }
    }

    /// The answer or, from a species that did not get that far, its most advanced draft.
    pub fn answer(&self, genome: &Genome) -> Option<Answer> {
        let of_stage = |stage: usize| {
            let Draft { text, ending, model, flaw, is_misfit, checked, .. } =
                self.drafts[stage][draft::best(&self.drafts[stage])?].clone();
            Some(Answer { text, ending, model, flaw, is_misfit, checked })
        };
        let is_draft = |rules: &super::Stage| !rules.notes && rules.kind == StageKind::Model;
        let mut latest_first =
            (0..genome.stages.len()).rev().filter(|&stage| is_draft(&genome.stages[stage].stage));
        let has_text = |answer: &Answer| !answer.text.trim().is_empty();
        let last = self.answered_by.and_then(of_stage);
        if last.as_ref().is_some_and(|last| has_text(last) || !last.ending.tool_calls.is_empty()) {
            return last;
        }
        let last_words = || {
            let (text, model) = (self.tools.last_words()?.clone(), self.tools.model.clone()?);
            Some(Answer {
                text,
                ending: Ending::default(),
                model,
                flaw: None,
                is_misfit: false,
                checked: None,
            })
        };
        let draft = latest_first.find_map(|stage| of_stage(stage).filter(has_text)).or_else(last_words);
        match (draft, last) {
            (Some(draft), Some(blank)) => Some(Answer { text: draft.text, model: draft.model, ..blank }),
            (draft, blank) => draft.or(blank),
        }
    }

    /// What kept the species from running as designed.
    pub fn loss(&self) -> Option<&Error> {
        self.loss.as_ref()
    }

    /// What the caller must be told: a lost call matters to them unless the species made up for it.
    pub fn shortfall(&self) -> Option<&Error> {
        self.loss()
            .filter(|loss| self.answered_by.is_none() || loss.code.is_cap() || loss.code == Code::CheckFailed)
    }

    /// What the species' own calls cost.
    pub fn cost(&self) -> f64 {
        self.drafts.iter().flatten().map(|draft| draft.cost).sum()
    }

    /// The tool calls and results that led to the answer.
    pub fn tool_turns(&self) -> &[Message] {
        &self.tools.turns
    }

    /// Whether the drafts of a stage that seeks agreement differed; `None` if there were none to compare.
    pub fn disagreed(&self, genome: &Genome) -> Option<bool> {
        let compares = |(gene, drafts): &(&Gene, &Vec<Draft>)| {
            drafts.len() > 1
                && (gene.stage.mode != Mode::Parallel || gene.stage.stop_if == Some(StopIf::Agreed))
        };
        let compared = genome.stages.iter().zip(&self.drafts).filter(compares);
        compared.map(|(_, drafts)| drafts.iter().any(|draft| draft.same_as != 0)).max()
    }

    /// The answers of a species that is one vote or one cascade, if none was lost.
    pub fn rungs(&self, genome: &Genome) -> Vec<Rung> {
        let drafts = &self.drafts[0];
        let in_turn = genome.stages.len() == 1
            && genome.stages[0].stage.mode != Mode::Parallel
            && drafts.iter().all(Draft::has_text);
        let Some(given) = draft::best(drafts).filter(|_| in_turn) else { return Vec::new() };
        let rung = |draft: &Draft| Rung { given: draft.same_as == drafts[given].same_as, ..draft.rung() };
        drafts.iter().map(rung).collect()
    }
}
