//! Moves a task on: from its species' calls to the verdict, then the same for a shadow, then to its end.

use alloc::vec::Vec;

use super::job::{Attempt, Job, Note, Progress};
use super::shared::Record;
use super::timers::Timer;
use super::work::Work;
use super::{Colony, Output, WorkId};
use crate::firewall::Key;
use crate::step::{Fact, Need, Purpose, Step};
use crate::trace::{Kind, json};
use crate::verdict::{Case, Scoring, Verdict};
use crate::{CallRecord, Code, Result, Scorer};

/// A check or a tool may wait on a person, but not for ever.
pub(super) const HOST_TIMEOUT_MS: u64 = 3_600_000;

impl Colony {
    pub(super) fn begin_attempt(&mut self, job: &mut Job) -> Result<()> {
        let species = self.roster.species(&job.brief.spawned.swarms[job.attempts.len()].blueprint.species)?;
        let genome = self.roster.genomes[species].clone();
        let mut protein = self.spare_proteins.pop().unwrap_or_default();
        protein.begin(genome.stages.len());
        job.attempts.reserve_exact(1);
        job.attempts.push(Attempt {
            species,
            genome,
            protein,
            progress: Progress::Answering,
            answer: None,
            started: self.clock.steady,
            latency_ms: 0,
            had_stand_in: false,
        });
        Ok(())
    }

    /// Goes as far as the task can without the host.
    pub(super) fn progress(&mut self, key: Key) {
        let Some(mut job) = self.jobs.lend(key) else { return };
        self.trace.task = Some(job.id);
        job.is_ready = false;
        if job.is_with_card() {
            return self.progress_card(job);
        }
        if job.attempts.is_empty()
            && let Err(error) = self.resume_or_spawn(&mut job).and_then(|()| self.begin_attempt(&mut job))
        {
            return self.end(job, Some(error));
        }
        let mut needs = core::mem::take(&mut self.needs);
        let is_over = loop {
            let has_moved = self.advance(&mut job, &mut needs);
            let mut has_news = false;
            for (step, need) in needs.drain(..) {
                let step = Step { shadow: job.attempts.len() > 1, ..step };
                if self.recall(&mut job, step) {
                    has_news = true;
                } else {
                    self.ask_host(&mut job, step, need);
                }
            }
            if job.attempt().verdict().is_some() && !self.begin_shadow(&mut job) {
                break true;
            }
            if !has_moved && !has_news {
                break false;
            }
        };
        self.needs = needs;
        if is_over {
            self.end(job, None);
        } else {
            self.jobs.give_back(key, job);
        }
    }

    /// Tells whether the attempt at work has entered a new phase.
    fn advance(&mut self, job: &mut Job, needs: &mut Vec<(Step, Need)>) -> bool {
        let swarm = job.attempts.len() - 1;
        let attempt = &mut job.attempts[swarm];
        match &attempt.progress {
            Progress::Answering => {
                if !attempt.protein.advance(job.brief.setting(swarm, &attempt.genome), needs) {
                    return false;
                }
                // A species that stops early may leave other stages at work.
                needs.clear();
                self.abort_all(job);
                self.take_answer(job);
                let scoring = self.begin_scoring(job, needs);
                job.attempt().progress = Progress::Scoring(scoring);
                if needs.iter().any(|(step, _)| step.purpose == Purpose::Judge) {
                    self.announce(job);
                }
                true
            }
            Progress::Scoring(scoring) if !scoring.is_waiting() => {
                self.conclude(job);
                true
            }
            Progress::Scoring(_) | Progress::Scored(_) => false,
        }
    }

    pub(super) fn take_answer(&mut self, job: &mut Job) {
        let is_served = job.attempts.len() == 1;
        let attempt = job.attempt();
        attempt.answer = attempt.protein.answer(&attempt.genome);
        attempt.latency_ms = self.clock.steady - attempt.started;
        job.voice_answer();
        let text = job.attempt().answer.as_ref().map(|answer| answer.text.clone());
        if let Some(text) =
            text.filter(|text| is_served && job.brief.task.stream && !job.has_streamed && !text.is_empty())
        {
            self.outputs.push_back(Output::Chunk { task: job.id, text });
        }
    }

    fn begin_scoring(&self, job: &Job, needs: &mut Vec<(Step, Need)>) -> Scoring {
        let swarm = job.attempts.len() - 1;
        let (attempt, task) = (&job.attempts[swarm], job.brief.shown());
        // What a task's own caps leave of an answer is the swarm's doing. What else stops it is not.
        let is_fair = attempt.protein.shortfall().is_none_or(|error| error.code == Code::TaskCapReached);
        let Some(answer) = attempt.answer.as_ref().filter(|_| is_fair) else {
            let has_forfeited = is_fair && attempt.protein.cost() > 0.0;
            return Scoring::settled(Verdict { quality: has_forfeited.then_some(0.0), ..Verdict::default() });
        };
        // A request for tools is no answer yet, so only feedback can score it.
        if !answer.ending.tool_calls.is_empty() {
            return Scoring::settled(Verdict::default());
        }
        if let Some(quality) = answer.checked {
            return Scoring::settled(Verdict::by(
                if answer.is_misfit { Scorer::Schema } else { Scorer::Check },
                quality,
            ));
        }
        let served = &job.attempts[0];
        if swarm > 0 && served.verdict().is_none_or(|verdict| verdict.quality.is_none()) {
            let agreement =
                served.answer.as_ref().map(|given| crate::answer::agreement(&given.text, &answer.text));
            return Scoring::settled(Verdict::by(Scorer::Agreement, agreement.unwrap_or(0.0)));
        }
        let case = Case {
            task,
            tool_turns: attempt.protein.tool_turns(),
            answer: &answer.text,
            panel: &job.brief.spawned.swarms[swarm].panel,
            judge_tokens: self.config.judges.max_tokens,
            nonce: job.brief.spawned.nonce,
        };
        Scoring::begin(case, &answer.text, needs)
    }

    /// Turns whatever scoring has brought in into the verdict.
    pub(super) fn conclude(&mut self, job: &mut Job) {
        let swarm = job.attempts.len() - 1;
        let (progress, panel) = (&mut job.attempts[swarm].progress, &job.brief.spawned.swarms[swarm].panel);
        let verdict = match core::mem::replace(progress, Progress::Answering) {
            Progress::Answering => Verdict::default(),
            Progress::Scoring(scoring) => scoring.conclude(panel),
            Progress::Scored(verdict) => verdict,
        };
        for (seat, score) in panel.iter().zip(&verdict.judges) {
            self.trace
                .emit(Kind::JudgeScore, || json!({"judge": seat.model, "score": score, "shadow": swarm > 0}));
        }
        *progress = Progress::Scored(verdict);
    }

    /// Starts the shadow, if there is one yet to run and a sound answer to hold it against.
    fn begin_shadow(&mut self, job: &mut Job) -> bool {
        let served = &job.attempts[0];
        let is_comparable = served.protein.loss().is_none() && !served.had_stand_in;
        if job.attempts.len() == job.brief.spawned.swarms.len() || !is_comparable {
            return false;
        }
        self.announce(job);
        self.begin_attempt(job).is_ok()
    }

    fn announce(&mut self, job: &mut Job) {
        if !core::mem::replace(&mut job.is_announced, true) {
            self.await_feedback(job.id, job.brief.task.account.clone());
            let mut outcome = job.outcome(job.log.clone(), job.brief.spawned.why.clone(), None);
            self.ground(job, &mut outcome);
            self.outputs.push_back(Output::Answered(outcome.into()));
        }
    }

    /// Answers a step from an earlier life of the task, if it got that far.
    pub(super) fn recall(&mut self, job: &mut Job, step: Step) -> bool {
        let Some(Note { fact, record }) = job.notes.remove(&step) else { return false };
        if let Some(paid) = record.as_ref().filter(|record| !record.shared) {
            job.spent += self.roster.tariffs[0].charge(paid);
        }
        job.absorb(step, fact, record);
        true
    }

    pub(super) fn ask_host(&mut self, job: &mut Job, step: Step, need: Need) {
        let task = job.id;
        let expires_at = self.clock.steady + HOST_TIMEOUT_MS;
        let mut open = |colony: &mut Self| {
            let key = colony.work.insert(Work { job: job.key, step, is_with_host: true, call: None });
            colony.timers.set(expires_at, Timer::Expiry(key));
            job.open.push(key);
            WorkId(key)
        };
        let output = match need {
            Need::Check(answer) => Output::Check { id: open(self), task, answer },
            Need::Tool(call) => Output::Tool { id: open(self), task, call },
            Need::Function(call) => Output::Function { id: open(self), task, call },
            Need::Errand(errand) => return self.run_errand(job, step, errand),
            Need::Call(request, terms) => return self.order_call(job, step, request, terms),
        };
        self.outputs.push_back(output);
    }

    /// Ends a step. A resumable task's is recorded, unless it failed and may go better next time.
    pub(super) fn deliver(&mut self, job: &mut Job, step: Step, fact: Fact, record: Option<CallRecord>) {
        if let Some(key) = job.brief.task.key.as_ref().filter(|_| !matches!(fact, Fact::Failed(_))) {
            self.commit(Record::Noted(
                key.clone(),
                step,
                Note { fact: fact.clone(), record: record.clone() }.into(),
            ));
        }
        match job.pondering.take() {
            Some(thought) => {
                job.notes.insert(step, Note { fact: fact.clone(), record: record.clone() });
                job.log.extend(record);
                self.hear_teacher(job, thought, fact);
            }
            None if job.is_with_card() => job.tell_card(fact),
            None => job.absorb(step, fact, record),
        }
        if !core::mem::replace(&mut job.is_ready, true) {
            self.ready.push_back(job.key);
        }
    }
}
