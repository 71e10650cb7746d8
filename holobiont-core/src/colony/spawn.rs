//! The competition for a task, and the spawning of its winner.

use alloc::vec::Vec;

use super::Colony;
use super::field::prefer;
use super::job::{Brief, Hatchling, Job, Spawned};
use super::roster::ModelSet;
use super::shared::{Record, Resumable};
use crate::competition::{Decision, Hindrance, LeftOut, Plan, PolicyName, Query, Reason, Shape};
use crate::error::Result;
use crate::experience::{Phase, TraitSet};
use crate::species::Blueprint;
use crate::step::Step;
use crate::trace::{Kind, json};
use crate::verdict::Seat;
use crate::{Mode, Task, Text, TypedBy};

impl Colony {
    pub(super) fn earlier_life(&self, task: &Task) -> Option<&Resumable> {
        self.shared
            .resumable
            .get(task.key.as_ref()?)
            .map(|earlier| &**earlier)
            .filter(|earlier| self.can_run(&earlier.spawned))
    }

    pub(super) fn resume_or_spawn(&mut self, job: &mut Job) -> Result<()> {
        if let Some(earlier) = self.earlier_life(&job.brief.task) {
            job.brief.spawned = earlier.spawned.clone();
            job.notes = earlier.notes.iter().cloned().collect();
            self.recall(job, Step::TEACHER);
            return Ok(());
        }
        job.brief.spawned = self.spawn(&job.brief, job.deadline, job.named.take())?;
        let notes = core::mem::take(&mut job.notes);
        if let Some(key) = job.brief.task.key.clone() {
            let (task, spawned) = (job.brief.task.clone(), job.brief.spawned.clone());
            let resumable = Resumable { task, spawned, notes: notes.into_iter().collect(), outcome: None };
            self.commit(Record::Opened(key, resumable.into()));
        }
        Ok(())
    }

    /// Whether swarms that were spawned under an earlier config still fit this one's species.
    fn can_run(&self, spawned: &Spawned) -> bool {
        let fits = |Hatchling { blueprint, panel, .. }: &Hatchling| {
            let stages =
                self.roster.species(&blueprint.species).map(|at| self.roster.genomes[at].stages.len());
            let has_models = blueprint.plan.as_ref().is_none_or(|plan| !plan.models.is_empty());
            stages == Ok(blueprint.cast.len()) && has_models && panel.len() <= crate::limits::FAN_OUT
        };
        matches!(spawned.swarms.len(), 1 | 2) && spawned.swarms.iter().all(fits)
    }

    fn names_of(&self, set: ModelSet) -> impl Iterator<Item = &Text> {
        self.config
            .models
            .iter()
            .enumerate()
            .filter(move |(at, _)| set >> at & 1 == 1)
            .map(|(_, model)| &model.name)
    }

    fn spawn(
        &mut self,
        brief: &Brief,
        deadline: Option<u64>,
        named: Option<(Text, TypedBy)>,
    ) -> Result<Spawned> {
        let (named, typed_by) = named.unzip();
        let task = &brief.task;
        let mut eligible = core::mem::take(&mut self.eligible);
        // The models may have changed while the task waited.
        let field = self.field(task)?;
        let allowed = field.models;
        let (well, too_dear) = self.narrow(field, brief, deadline, &mut eligible);
        let (mut usable, mut doomed) = (well, 0);
        let stays = task
            .stay_on
            .as_ref()
            .and_then(|name| self.config.model(name).ok())
            .is_some_and(|model| prefer(&mut eligible, |at| self.roster.swarms[at].models == 1 << model));
        let fingerprint = self.fingerprint(brief.shown());
        let is_free =
            self.config.routing.policy == PolicyName::Adaptive && self.config.routing.baseline.is_none();
        let is_blind = is_free && !self.shared.router.has_signal();
        if is_blind {
            // The first model's single call comes first in the roster.
            let first = eligible.iter().position(|&is_eligible| is_eligible);
            prefer(&mut eligible, |at| Some(at) == first);
        } else if let Some(fingerprint) = fingerprint.filter(|_| is_free && task.conversation.is_none()) {
            (usable, doomed) = self.avoid_failures(task, fingerprint, usable, &mut eligible);
        }
        let is_restricted = usable.count_ones() as usize != self.config.models.len();
        // A baseline may be the only single call that competes, and a cascade must not take it for the only model.
        let hides_models = self.config.routing.baseline.is_some()
            && self.roster.swarms.iter().any(|swarm| swarm.shape == Shape::Single && !swarm.competes);
        let models: Option<Vec<Text>> =
            (is_restricted || is_blind || hides_models).then(|| self.names_of(usable).cloned().collect());
        let query = Query {
            task_type: named.as_deref().unwrap_or(task.type_name()),
            text: task.question(),
            embedding: task.embedding.as_deref(),
            conversation: task.conversation.as_deref(),
            eligible: Some(&eligible),
            forced: task.species.is_some(),
            checked: task.check,
            unrepeatable: !task.tools.is_empty() || task.is_in_tool_loop() || task.has_opaque_turns(),
            models: models.as_deref(),
            pass_mark: Some(self.config.pass_mark),
        };
        let decision = self.shared.router.decide(&query, &mut self.trace);
        self.eligible = eligible;
        self.announce_choice();
        let mut decision = decision?;
        if is_blind && task.species.is_none() {
            decision.why.reason = Reason::NotLearning;
        } else if stays && matches!(decision.why.reason, Reason::Best | Reason::Exploring) {
            decision.why.reason = Reason::Conversation;
        }
        let hindered = [
            (allowed & !well, Hindrance::Unavailable),
            (allowed & too_dear, Hindrance::OverBudget),
            (doomed, Hindrance::FailedBefore),
        ];
        decision.why.left_out = self.left_out(&decision, hindered);
        self.trace.emit(Kind::MetaRouting, || {
            let species = &self.roster.arms[decision.arm].species;
            json!({"type": decision.ticket.task_type, "species": species, "tieBreak": decision.ticket.tie, "why": decision.why})
        });
        let panel = self.panel(task, &decision);
        let (why, shadow) = (core::mem::take(&mut decision.why), decision.shadow.take());
        // What a function does, or a memory keeps, must come from the swarm that is served.
        let is_pure = |arm: usize| !self.roster.genomes[self.roster.swarms[arm].species].is_workflow();
        let shadow = shadow.filter(|shadow| is_pure(shadow.arm)).map(|shadow| {
            let panel =
                panel.iter().filter(|seat| seat.counts).map(|seat| Seat { audited: false, ..seat.clone() });
            self.hatch(task, *shadow, usable, panel.collect(), None)
        });
        let served = self.hatch(task, decision, usable, panel, fingerprint);
        Ok(Spawned {
            swarms: [served].into_iter().chain(shadow).collect(),
            why,
            typed_by,
            nonce: self.rng.bits() as u32,
        })
    }

    /// Keeps the task from the deterministic models that have lately failed it, as single calls and as
    /// rungs. Returns the models that it may still use, and those others.
    fn avoid_failures(
        &self,
        task: &Task,
        fingerprint: u32,
        usable: ModelSet,
        eligible: &mut [bool],
    ) -> (ModelSet, ModelSet) {
        let failed: Vec<&Text> = self.shared.engrams.failed_by(fingerprint).collect();
        let (steady, swarms) = (self.deterministic(task), &self.roster.swarms);
        prefer(eligible, |at| {
            swarms[at].models & !steady != 0 || !failed.contains(&&self.roster.arms[at].name)
        });
        let doomed = usable & steady & self.models_where(|_, model| failed.contains(&&model.name));
        let (left, is_cascade) = (usable & !doomed, |at: usize| swarms[at].shape == Shape::Cascade);
        let may_climb = doomed != 0 && (0..swarms.len()).any(|at| eligible[at] && is_cascade(at));
        let has_ladder = (left & self.roster.answering).count_ones() >= 2;
        let fits = |at| if is_cascade(at) { has_ladder } else { swarms[at].models & !left == 0 };
        (if may_climb && prefer(eligible, fits) { left } else { usable }, doomed)
    }

    /// Each hindered model with its first hindrance, unless the decision uses it all the same.
    fn left_out(&self, decision: &Decision, hindered: [(ModelSet, Hindrance); 3]) -> Vec<LeftOut> {
        let mut open = self.roster.answering & !self.roster.swarms[decision.arm].models;
        let is_planned = |name: &&Text| decision.plan.as_ref().is_some_and(|plan| plan.models.contains(name));
        let mut left_out = Vec::new();
        for (models, cause) in hindered.into_iter().filter(|(models, _)| *models != 0) {
            let names = self.names_of(models & open).filter(|name| !is_planned(name));
            left_out.extend(names.map(|name| LeftOut { model: name.clone(), cause }));
            open &= !models;
        }
        left_out
    }

    fn deterministic(&self, task: &Task) -> ModelSet {
        self.models_where(|_, model| task.temperature.or(model.temperature) == Some(0.0))
    }

    /// A hash of the task, if some model would answer it the same way twice.
    fn fingerprint(&self, task: &Task) -> Option<u32> {
        let can_repeat = self.deterministic(task) != 0;
        let is_all_text = task.extras.as_ref().is_none_or(|extras| extras.bytes(&task.messages) == 0);
        (can_repeat && self.config.mechanisms.engrams && task.tools.is_empty() && is_all_text).then(|| {
            let mut hasher = crate::crc::hasher();
            let history = task.messages.iter().map(|message| &message.content);
            task.system
                .iter()
                .chain(history)
                .chain([&task.text])
                .for_each(|text| hasher.update(text.as_bytes()));
            hasher.finalize()
        })
    }

    fn panel(&mut self, task: &Task, decision: &Decision) -> Vec<Seat> {
        let judges = &self.config.judges;
        if judges.models.is_empty() || task.check || task.expected.is_some() || task.has_opaque_turns() {
            return Vec::new();
        }
        if self.shared.monitor.phase == Phase::Statary && !self.shared.router.worth_judging(decision) {
            return Vec::new();
        }
        let audits = judges.audit.unwrap_or(self.config.routing.policy != PolicyName::Paper);
        let allowed = judges.models.iter().filter(|model| task.allows(model));
        self.shared.trust.panel(allowed, judges.panel, audits, &mut self.rng)
    }

    /// Copies the winner's genome into a blueprint, with its models, traits and mutations.
    fn hatch(
        &mut self,
        task: &Task,
        decision: Decision,
        usable: ModelSet,
        panel: Vec<Seat>,
        fingerprint: Option<u32>,
    ) -> Hatchling {
        let Decision { arm, ticket, plan, .. } = decision;
        let (swarm, mechanisms) = (&self.roster.swarms[arm], self.config.mechanisms);
        let genome = &self.roster.genomes[swarm.species];
        let mut cast = swarm.cast.clone();
        for ((model, chosen), gene) in cast.iter_mut().zip(&ticket.cast).zip(&genome.stages) {
            if gene.stage.model.is_none() && self.names_of(usable).any(|name| name == chosen) {
                *model = chosen.clone();
            }
        }
        let climbs = genome.stages.iter().any(|gene| gene.stage.mode == Mode::Cascade);
        let plan = plan.or_else(|| climbs.then(|| self.cheapest_first(task, usable)));
        // What is compared with a baseline must stay as it was measured, and a conversation's prompt as it was cached.
        let may_vary = self.config.routing.baseline.is_none()
            && task.conversation.is_none()
            && task.stay_on.is_none()
            && !task.has_required_extras();
        let mut traits = TraitSet::default();
        if may_vary && mechanisms.traits {
            traits = self.shared.traits.express(&ticket.task_type, &mut self.rng);
        }
        let (mut directives, mut entrant) = (Vec::new(), None);
        if genome.stages.len() > 1 && mechanisms.mutation {
            let may_try = may_vary && !self.shared.router.frozen();
            (directives, entrant) = self.shared.lineages.express(&ticket.arm, may_try, &mut self.rng);
        }
        let mut blueprint = Blueprint { species: genome.name.clone(), cast, plan, directives, preface: None };
        if !traits.is_empty() {
            self.trace
                .emit(Kind::TraitActivation, || json!({"type": ticket.task_type, "traits": traits.names()}));
            blueprint.preface = Some(traits.preface());
        }
        let repeats = match swarm.shape {
            Shape::Cascade => task.check,
            shape => shape == Shape::Single && swarm.models & !self.deterministic(task) == 0,
        };
        Hatchling { ticket, blueprint, traits, entrant, panel, fingerprint: fingerprint.filter(|_| repeats) }
    }

    /// The plan of a cascade that is one stage among others, and so has no outcomes of its own to learn from.
    fn cheapest_first(&self, task: &Task, usable: ModelSet) -> Plan {
        let models = self.roster.by_price.iter().filter(|&&model| usable >> model & 1 == 1);
        let models = models.map(|&model| self.config.models[model].name.clone()).collect();
        Plan { models, quorum: 2, pass_mark: task.check.then_some(self.config.pass_mark), ..Plan::default() }
    }
}
