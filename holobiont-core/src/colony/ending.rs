//! A task's end: its outcome for the caller, and its episode for the colony.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::claims::Claim;
use super::job::{Attempt, Job, Progress};
use super::shared::Record;
use super::{Colony, Output};
use crate::competition::{Lesson, PolicyName, Versus, Why};
use crate::experience::{Episode, Troubles};
use crate::firewall::Key;
use crate::trace::{Kind, json};
use crate::verdict::Verdict;
use crate::{CallRecord, Code, Error, Outcome, Scorer};

/// Enough for the tasks that run at once in steady use; a burst does not keep its memory.
const SPARE_PROTEINS: usize = 64;

impl Colony {
    /// Ends a task wherever it is.
    pub(super) fn interrupt(&mut self, key: Key, cause: Error) {
        let Some(mut job) = self.jobs.lend(key) else { return };
        self.trace.task = Some(job.id);
        self.lines.remove(job.line, job.id.serial);
        self.abort_all(&mut job);
        let is_served = job.attempts.len() > 1;
        if let Some(attempt) = job.attempts.last() {
            if matches!(attempt.progress, Progress::Answering) {
                if cause.code == Code::DeadlinePassed && !is_served {
                    let (swarm, now) = (&job.brief.spawned.swarms[0].ticket.arm, self.clock.steady);
                    self.lateness.missed(swarm, now - attempt.started, now);
                }
                // A reader that has gone must not be sent a draft.
                job.has_streamed = true;
                self.take_answer(&mut job);
            } else {
                self.conclude(&mut job);
            }
        }
        self.end(job, Some(cause).filter(|_| !is_served));
    }

    pub(super) fn end(&mut self, mut job: Box<Job>, interruption: Option<Error>) {
        let (log, why) = (core::mem::take(&mut job.log), core::mem::take(&mut job.brief.spawned.why));
        let mut outcome = job.outcome(log, why, interruption);
        self.ground(&mut job, &mut outcome);
        self.keep_consultation(&job, &outcome);
        // A resumable task that may go further in another life is learned from then, and only then.
        let is_final = outcome.stopped.as_ref().is_none_or(|error| error.code.is_final());
        let key = job.brief.task.key.clone();
        let teaches = is_final || key.is_none();
        let episode = if teaches {
            self.learn_from(&mut job)
        } else {
            let awaiting_feedback = |episode: Episode| {
                let lesson = Lesson { quality: None, cost: None, latency_ms: None, ..episode.lesson };
                Episode { lesson, troubles: Troubles::default(), ..episode }
            };
            self.episode(&job).map(awaiting_feedback)
        };
        let episode = episode.filter(|_| self.config.mechanisms.learning);
        if job.deadline.is_some() && outcome.stopped.is_none() {
            self.lateness.answered(&outcome.swarm, outcome.latency_ms);
        }
        self.commit(Record::Ended(job.id, job.brief.task.account.clone(), episode.map(Box::new)));
        if let Some(key) = key {
            self.claimed.remove(&key);
            if is_final {
                self.commit(Record::Closed(key.clone(), outcome.clone().into()));
            }
            self.tell_claim(Claim::Dropped(key, job.id));
        }
        self.trace.emit(Kind::TaskEnd, || {
            let Outcome { task_type, species, swarm, quality, calls, cost, latency_ms, stopped, .. } =
                &outcome;
            let (tokens, stopped) = (job.spent.tokens, stopped.as_ref().map(|error| error.code));
            json!({"type": task_type, "species": species, "swarm": swarm, "quality": quality, "calls": calls,
                   "tokens": tokens, "cost": cost, "latencyMs": latency_ms, "stopped": stopped})
        });
        self.outputs.push_back(Output::Done(outcome.into()));
        self.retire(job);
    }

    fn retire(&mut self, mut job: Box<Job>) {
        self.by_serial.remove(&job.id.serial);
        for Attempt { mut protein, .. } in job.attempts.drain(..) {
            if self.config.mechanisms.pooling && self.spare_proteins.len() < SPARE_PROTEINS {
                protein.clear();
                self.spare_proteins.push(protein);
            }
        }
        let key = job.key;
        self.jobs.give_back(key, job);
        self.jobs.remove(key);
    }

    /// Records the audits and the shadow's lesson, and returns the served swarm's episode.
    fn learn_from(&mut self, job: &mut Job) -> Option<Episode> {
        let verdict = job.attempts.first()?.verdict()?;
        for (judge, audit) in &verdict.audits {
            self.trace.emit(Kind::JudgeAudit, || json!({"judge": judge, "result": audit}));
            self.commit(Record::Audited(judge.clone(), *audit));
        }
        if let Some(shadow) = job.attempts.get(1).filter(|_| self.config.mechanisms.learning) {
            let mut lesson = self.lesson(job, 1);
            lesson.versus =
                match (shadow.verdict().and_then(|verdict| verdict.scorer), self.trusted_quality(verdict)) {
                    (Some(Scorer::Agreement | Scorer::Schema), None) if verdict.quality.is_none() => {
                        Some(Versus::Agreement)
                    }
                    (_, served) => served.map(Versus::Scored),
                };
            lesson.quality = lesson.quality.filter(|_| lesson.versus.is_some());
            self.commit(Record::Taught(lesson.into()));
        }
        self.episode(job)
    }

    /// The gate between the fast store and the trails. Holding back low scores would bias the trails,
    /// so what it holds back are doubtful ones. The paper's rule takes the median as it is.
    fn trusted_quality(&self, verdict: &Verdict) -> Option<f64> {
        let is_gated =
            self.config.mechanisms.consolidation_gate && self.config.routing.policy != PolicyName::Paper;
        verdict.quality.filter(|_| !(verdict.is_split && is_gated))
    }

    fn lesson(&self, job: &Job, swarm: usize) -> Lesson {
        let attempt = &job.attempts[swarm];
        Lesson {
            ticket: job.brief.spawned.swarms[swarm].ticket.clone(),
            quality: attempt
                .verdict()
                .and_then(|verdict| self.trusted_quality(verdict))
                .filter(|_| attempt.ran_as_designed()),
            cost: Some(attempt.protein.cost()),
            latency_ms: Some(attempt.latency_ms as f64),
            rungs: attempt.protein.rungs(&attempt.genome),
            ..Lesson::default()
        }
    }

    /// A provider's failure is never held against a swarm, nor a stand-in's work credited to it.
    fn episode(&mut self, job: &Job) -> Option<Episode> {
        let (attempt, hatchling) = (job.attempts.first()?, &job.brief.spawned.swarms[0]);
        let (answer, verdict) = (attempt.answer.as_ref(), attempt.verdict()?);
        if answer.is_none() && verdict.quality.is_none() {
            return None;
        }
        let model = answer.map(|answer| &answer.model).filter(|model| !model.is_empty());
        let model = model.or(hatchling.blueprint.cast.last())?;
        let is_bare_call = attempt.species == 0;
        if !attempt.ran_as_designed() || (attempt.had_stand_in && (!is_bare_call || answer.is_none())) {
            return None;
        }
        let mut lesson = self.lesson(job, 0);
        // A schema or a cap can only fail a task. Where nothing could have passed it, all that the
        // router ever heard of a swarm would be its zeros.
        let task = &job.brief.task;
        if !task.check && task.expected.is_none() && hatchling.panel.is_empty() {
            lesson.quality = None;
        }
        if attempt.had_stand_in {
            (lesson.ticket.arm, lesson.latency_ms) = (model.clone(), None);
        }
        let failed = |scorers: &[Scorer]| {
            let quality = verdict.scorer.filter(|scorer| scorers.contains(scorer)).and(lesson.quality);
            quality.map(|quality| quality < job.brief.pass_mark)
        };
        let was_cut = answer
            .and_then(|answer| answer.flaw.as_ref())
            .is_some_and(|flaw| flaw.code == Code::ReplyTruncated);
        let troubles = Troubles {
            disagreed: attempt.protein.disagreed(&attempt.genome),
            failed_check: failed(&[Scorer::Check]),
            ran_out: Some(was_cut || attempt.protein.loss().is_some()),
            split_judges: (verdict.scorer == Some(Scorer::Judges)).then_some(verdict.is_split),
            was_wrong: failed(&[Scorer::Expected, Scorer::Judges, Scorer::Schema]),
        };
        let (ticket, stages) = (&lesson.ticket, attempt.genome.stages.len());
        self.trace.emit(Kind::EngramWrite, || {
            json!({"type": ticket.task_type, "swarm": ticket.arm, "quality": verdict.quality, "passesGate": lesson.quality.is_some()})
        });
        if let [drafter, .., finisher] = &hatchling.blueprint.cast[..]
            && drafter != finisher
        {
            self.trace.emit(
                Kind::Ecology,
                || json!({"pattern": "mutualism", "drafter": drafter, "finisher": finisher}),
            );
        }
        Some(Episode {
            species: attempt.genome.name.clone(),
            model: model.clone(),
            cost: attempt.protein.cost(),
            mutable_stages: if stages > 1 { stages as u8 } else { 0 },
            entrant: hatchling.entrant,
            traits: hatchling.traits,
            fingerprint: hatchling.fingerprint.filter(|_| !attempt.had_stand_in),
            troubles,
            lesson,
        })
    }
}

impl Attempt {
    /// Whether nothing but the task's own caps kept the species from its course.
    fn ran_as_designed(&self) -> bool {
        self.protein.loss().is_none_or(|loss| loss.code == Code::TaskCapReached)
    }
}

impl Job {
    /// How the task stands.
    pub(super) fn outcome(
        &self,
        call_log: Vec<CallRecord>,
        why: Why,
        interruption: Option<Error>,
    ) -> Outcome {
        let (attempt, hatchling) = (self.attempts.first(), self.brief.spawned.swarms.first());
        let (answer, verdict) =
            (attempt.and_then(|attempt| attempt.answer.as_ref()), attempt.and_then(Attempt::verdict));
        let shortfall = attempt.and_then(|attempt| attempt.protein.shortfall());
        let stopped = interruption.or_else(|| {
            shortfall
                .or(answer.and_then(|answer| answer.flaw.as_ref()))
                .or(verdict.and_then(|verdict| verdict.error.as_ref()))
                .cloned()
        });
        let written = answer.map(|answer| (answer.text.clone(), answer.model.clone()));
        let (text, model) = self.torn.clone().or(written).unzip();
        let paid = || call_log.iter().filter(|record| !record.shared);
        Outcome {
            id: self.id,
            task_type: hatchling
                .map_or_else(|| self.brief.task.type_name().into(), |swarm| swarm.ticket.task_type.clone()),
            typed_by: self.brief.spawned.typed_by,
            answer: text,
            tool_calls: answer.map(|answer| answer.ending.tool_calls.clone()).unwrap_or_default(),
            replay: answer.and_then(|answer| answer.ending.replay.clone()),
            finish: answer.map(|answer| answer.ending.stop).unwrap_or_default(),
            stopped,
            lost: attempt.and_then(|attempt| attempt.protein.loss()).filter(|_| shortfall.is_none()).cloned(),
            species: hatchling.map(|swarm| swarm.blueprint.species.clone()).unwrap_or_default(),
            swarm: hatchling.map(|swarm| swarm.ticket.arm.clone()).unwrap_or_default(),
            model: model.filter(|model| !model.is_empty()),
            quality: verdict.and_then(|verdict| verdict.quality),
            scored_by: verdict.and_then(|verdict| verdict.scorer),
            judges: verdict.map(|verdict| verdict.judges.clone()).unwrap_or_default(),
            traits: hatchling.map(|swarm| swarm.traits.names()).unwrap_or_default(),
            calls: self.spent.calls,
            input_tokens: paid().map(|record| record.input_tokens).sum(),
            output_tokens: paid().map(|record| record.output_tokens).sum(),
            cost: paid().fold(0.0, |sum, record| sum + record.cost),
            estimated: paid().any(|record| record.estimated),
            latency_ms: attempt.map_or(0, |attempt| attempt.latency_ms),
            call_log,
            why,
            #[cfg(feature = "knowledge")]
            knowledge: None,
        }
    }
}
