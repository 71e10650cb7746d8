//! The competition for a task, and the spawning of its winner.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use super::Colony;
use super::job::{Brief, Hatchling, Job, Spawned};
use super::roster::{ModelSet, Swarm};
use super::shared::{Record, Resumable};
use crate::budget::{Amount, most_input_tokens};
use crate::competition::{Decision, Plan, PolicyName, Query, Reason, Shape};
use crate::error::{Error, Result, error};
use crate::experience::{Phase, TraitSet};
use crate::firewall::Key;
use crate::species::Blueprint;
use crate::step::Step;
use crate::trace::{Kind, json};
use crate::verdict::Seat;
use crate::{Mode, Model, Task, Text, TypedBy};

/// Drops the swarms that `keep` does not, unless that would leave none. Tells whether any was kept.
fn prefer(eligible: &mut [bool], keep: impl Fn(usize) -> bool) -> bool {
    let any = (0..eligible.len()).any(|at| eligible[at] && keep(at));
    if any {
        eligible.iter_mut().enumerate().for_each(|(at, is_eligible)| *is_eligible = *is_eligible && keep(at));
    }
    any
}

impl Colony {
    pub(super) fn start(&mut self, key: Key) {
        let mut job = self.jobs.lend(key).expect("a queued task is in the pool");
        self.trace.task = Some(job.id);
        self.trace
            .emit(Kind::TaskStart, || json!({"type": job.brief.task.type_name(), "key": job.brief.task.key}));
        self.trace.emit(Kind::Phase, || json!({"phase": self.shared.monitor.phase}));
        match self.consult(&mut job) {
            Err(error) => self.end(job, Some(error)),
            Ok(()) if job.is_with_card() => self.progress_card(job),
            Ok(()) => self.go_to_species(job),
        }
    }

    pub(super) fn go_to_species(&mut self, mut job: Box<Job>) {
        let (key, task) = (job.key, &job.brief.task);
        if task.stated_type().is_none()
            && self.config.mechanisms.intuition
            && self.earlier_life(task).is_none()
        {
            self.recognise(&mut job);
        }
        let is_typed = job.pondering.is_none();
        self.jobs.give_back(key, job);
        if is_typed {
            self.progress(key);
        }
    }

    pub(super) fn earlier_life(&self, task: &Task) -> Option<&Resumable> {
        self.shared.resumable.get(task.key.as_ref()?).filter(|earlier| self.can_run(&earlier.spawned))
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

    pub(super) fn models_where(&self, holds: impl Fn(usize, &Model) -> bool) -> ModelSet {
        self.config
            .models
            .iter()
            .enumerate()
            .fold(0, |set, (at, model)| set | ModelSet::from(holds(at, model)) << at)
    }

    fn names_of(&self, set: ModelSet) -> impl Iterator<Item = &Text> {
        self.config
            .models
            .iter()
            .enumerate()
            .filter(move |(at, _)| set >> at & 1 == 1)
            .map(|(_, model)| &model.name)
    }

    /// The test of whether a swarm may take `task` at all. At least one passes.
    pub(super) fn candidates(&self, task: &Task) -> Result<impl Fn(&Swarm) -> bool> {
        let named = task.species.as_ref().map(|name| self.roster.named(name)).transpose()?;
        let forbidden = self.models_where(|_, model| !task.suits(model));
        if self.models_where(|_, model| model.answers) & !forbidden == 0 {
            return Err(self.why_no_model_suits(task));
        }
        let is_entered = move |swarm: &Swarm| match named {
            Some((_, Some(named))) => core::ptr::eq(named, swarm),
            Some((species, None)) => swarm.species == species,
            None => swarm.competes,
        };
        // Sampling a call again would run its tools again.
        let uses_tools = !task.tools.is_empty();
        let is_one_call = task.has_required_extras();
        let can_carry = move |swarm: &Swarm| {
            (!uses_tools || self.roster.genomes[swarm.species].ends_in_one_call())
                && (!is_one_call || matches!(swarm.shape, Shape::Single | Shape::Graph(1)))
        };
        let is_candidate =
            move |swarm: &Swarm| is_entered(swarm) && can_carry(swarm) && swarm.models & forbidden == 0;
        if self.roster.swarms.iter().any(is_candidate) {
            Ok(is_candidate)
        } else if self.roster.swarms.iter().any(|swarm| is_entered(swarm) && can_carry(swarm)) {
            Err(error!(
                InvalidTask,
                "every species that could take the task needs a model that `allow` leaves out, or that cannot be sent it"
            ))
        } else if is_one_call {
            Err(error!(
                InvalidTask,
                "only a single call can carry {}, and every species that could take the task makes more",
                required_extras(task)
            ))
        } else {
            Err(error!(
                InvalidTask,
                "a vote or a cascade cannot carry `tools`, since it would run them more than once"
            ))
        }
    }

    fn why_no_model_suits(&self, task: &Task) -> Error {
        let mut allowed = self.config.models.iter().filter(|model| model.answers && task.allows(&model.name));
        if allowed.clone().next().is_none() {
            error!(InvalidTask, "`allow` names no model that answers tasks")
        } else if allowed.any(|model| task.extras_reach(model)) {
            error!(InvalidTask, "no model that could take the task can call `tools`")
        } else {
            let names = required_extras(task);
            error!(InvalidTask, "no model that could take the task speaks a protocol that carries {names}")
        }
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
        eligible.clear();
        eligible.extend(self.roster.swarms.iter().map(self.candidates(task)?));
        let usable = self.narrow(brief, deadline, &mut eligible);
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
            let failed: Vec<&Text> = self.shared.engrams.failed_by(fingerprint).collect();
            prefer(&mut eligible, |at| !failed.contains(&&self.roster.arms[at].name));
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

    /// Narrows the field to the swarms that suit the task and the moment. Returns the models that it may use.
    fn narrow(&self, brief: &Brief, deadline: Option<u64>, eligible: &mut [bool]) -> ModelSet {
        let (task, swarms, now) = (&brief.task, &self.roster.swarms, self.clock.steady);
        let mut usable = self.models_where(|_, model| task.suits(model));
        let answering = self.models_where(|_, model| model.answers);
        if self.config.mechanisms.failover {
            let well = usable & self.models_where(|at, _| !self.lanes[self.lane_of[at]].is_avoided(now));
            if well != usable
                && well & answering != 0
                && prefer(eligible, |at| swarms[at].models & !well == 0)
            {
                usable = well;
            }
        }
        if (usable & answering).count_ones() < 2 {
            prefer(eligible, |at| swarms[at].shape != Shape::Cascade);
        }
        if !task.tools.is_empty()
            || task.is_in_tool_loop()
            || (task.stream && !self.config.stream_any_species)
        {
            prefer(eligible, |at| matches!(swarms[at].shape, Shape::Single | Shape::Graph(1)));
        }
        if let Some(left) = deadline.map(|deadline| deadline.saturating_sub(now)) {
            prefer(eligible, |at| !self.lateness.would_miss(&self.roster.arms[at].name, left, now));
        }
        self.prefer_affordable(brief, eligible);
        usable
    }

    /// For each model, by its place. The task is measured once, since a conversation can be long.
    pub(super) fn most_for_one_call(&self, task: &Task) -> impl Fn(usize) -> Amount + use<'_> {
        let input = most_input_tokens(task.bytes(), task.messages.len() + 1, false)
            + task.extras.as_ref().map_or(0, |extras| extras.most_tokens(&task.messages));
        let max_tokens = task.max_tokens;
        move |model| {
            self.roster.tariffs[model].most(input, max_tokens.unwrap_or(self.config.models[model].max_tokens))
        }
    }

    /// A swarm that the caps would stop halfway spends the most for the least.
    fn prefer_affordable(&self, brief: &Brief, eligible: &mut [bool]) {
        let (task, swarms) = (brief.shown(), &self.roster.swarms);
        let (caps, spent) = self.caps_of(None);
        let (own_caps, own_spent) = self.caps_of(task.account.as_deref());
        let fits = |amount: Amount| {
            brief.caps.allow(amount) && caps.allow(spent + amount) && own_caps.allow(own_spent + amount)
        };
        // A species uses well under what it reserves, so beyond the first call only the count is held against it.
        let most_on = self.most_for_one_call(task);
        let too_dear = self.models_where(|model, _| !fits(most_on(model)));
        let is_affordable = |swarm: &Swarm| {
            swarm.models & too_dear == 0 && fits(Amount { calls: swarm.calls, ..Amount::default() })
        };
        if too_dear != 0 || !fits(Amount { calls: self.roster.most_calls, ..Amount::default() }) {
            prefer(eligible, |at| is_affordable(&swarms[at]));
        }
    }

    /// A hash of the task, if some model would answer it the same way twice.
    fn fingerprint(&self, task: &Task) -> Option<u32> {
        let can_repeat = self.config.models.iter().any(|model| is_deterministic(task, model));
        let is_all_text = task.extras.as_ref().is_none_or(|extras| extras.bytes(&task.messages) == 0);
        (can_repeat && self.config.mechanisms.engrams && task.tools.is_empty() && is_all_text).then(|| {
            let mut hasher = crate::crc::Hasher::new();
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
        let repeats = swarm.shape == Shape::Single
            && swarm.models & !self.models_where(|_, model| is_deterministic(task, model)) == 0;
        Hatchling { ticket, blueprint, traits, entrant, panel, fingerprint: fingerprint.filter(|_| repeats) }
    }

    /// The plan of a cascade that is one stage among others, and so has no outcomes of its own to learn from.
    fn cheapest_first(&self, task: &Task, usable: ModelSet) -> Plan {
        let models = self.roster.by_price.iter().filter(|&&model| usable >> model & 1 == 1);
        let models = models.map(|&model| self.config.models[model].name.clone()).collect();
        Plan { models, quorum: 2, pass_mark: task.check.then_some(self.config.pass_mark), ..Plan::default() }
    }
}

/// The names of a task's required extras, for a message.
fn required_extras(task: &Task) -> String {
    let names = task.extras.iter().flat_map(|extras| &extras.required).take(16);
    names.map(|name| alloc::format!("`{name:.100}`")).collect::<Vec<_>>().join(", ")
}

fn is_deterministic(task: &Task, model: &Model) -> bool {
    task.temperature.or(model.temperature) == Some(0.0)
}
