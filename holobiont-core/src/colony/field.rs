//! Which swarms may take a task, and which of those suit the moment.

use alloc::string::String;
use alloc::vec::Vec;

use super::Colony;
use super::job::Brief;
use super::roster::{ModelSet, Roster, Swarm};
use crate::budget::{Amount, most_input_tokens};
use crate::competition::Shape;
use crate::error::{Error, Result, error};
use crate::{Model, Task};

/// What a task asks of the swarm that takes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    /// The species that it names.
    pub species: Option<usize>,
    /// The swarm that it names.
    swarm: Option<usize>,
    /// The models that may be sent it.
    pub models: ModelSet,
    /// Sampling a call again would run its tools again.
    uses_tools: bool,
    is_one_call: bool,
}

impl Field {
    fn admits(self, roster: &Roster, at: usize) -> bool {
        roster.swarms[at].models & !self.models == 0 && self.admits_species(roster, at)
    }

    fn admits_species(self, roster: &Roster, at: usize) -> bool {
        let swarm = &roster.swarms[at];
        let is_entered = match (self.swarm, self.species) {
            (Some(named), _) => at == named,
            (None, Some(species)) => swarm.species == species,
            (None, None) => swarm.competes,
        };
        is_entered
            && (!self.uses_tools || roster.genomes[swarm.species].ends_in_one_call())
            && (!self.is_one_call || matches!(swarm.shape, Shape::Single | Shape::Graph(1)))
    }
}

/// Drops the swarms that `keep` does not, unless that would leave none. Tells whether any was kept.
pub(super) fn prefer(eligible: &mut [bool], keep: impl Fn(usize) -> bool) -> bool {
    let any = (0..eligible.len()).any(|at| eligible[at] && keep(at));
    if any {
        eligible.iter_mut().enumerate().for_each(|(at, is_eligible)| *is_eligible = *is_eligible && keep(at));
    }
    any
}

impl Colony {
    pub(super) fn models_where(&self, holds: impl Fn(usize, &Model) -> bool) -> ModelSet {
        self.config
            .models
            .iter()
            .enumerate()
            .fold(0, |set, (at, model)| set | ModelSet::from(holds(at, model)) << at)
    }

    /// It admits at least one swarm.
    pub(super) fn field(&self, task: &Task) -> Result<Field> {
        let roster = &self.roster;
        let (species, swarm) = task.species.as_ref().map(|name| roster.named(name)).transpose()?.unzip();
        let field = Field {
            species,
            swarm: swarm.flatten(),
            models: self.models_where(|_, model| task.suits(model)),
            uses_tools: !task.tools.is_empty(),
            is_one_call: task.has_required_extras(),
        };
        let mut swarms = 0..roster.swarms.len();
        if field.models & roster.answering == 0 {
            Err(self.why_no_model_suits(task))
        } else if swarms.clone().any(|at| field.admits(roster, at)) {
            Ok(field)
        } else if swarms.any(|at| field.admits_species(roster, at)) {
            Err(error!(
                InvalidTask,
                "every species that could take the task needs a model that `allow` leaves out, or that cannot be sent it"
            ))
        } else if field.is_one_call {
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

    /// Marks the swarms of the field that suit the task and the moment. Returns the models that it may use,
    /// and those that it cannot afford.
    pub(super) fn narrow(
        &self,
        field: Field,
        brief: &Brief,
        deadline: Option<u64>,
        eligible: &mut Vec<bool>,
    ) -> (ModelSet, ModelSet) {
        let (task, swarms, now) = (&brief.task, &self.roster.swarms, self.clock.steady);
        let (mut usable, answering) = (field.models, self.roster.answering);
        eligible.clear();
        eligible.extend((0..swarms.len()).map(|at| field.admits(&self.roster, at)));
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
        (usable, self.prefer_affordable(brief, eligible))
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

    /// A swarm that the caps would stop halfway spends the most for the least. Returns the models that this rules out.
    fn prefer_affordable(&self, brief: &Brief, eligible: &mut [bool]) -> ModelSet {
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
        let is_tight = too_dear != 0 || !fits(Amount { calls: self.roster.most_calls, ..Amount::default() });
        if is_tight && prefer(eligible, |at| is_affordable(&swarms[at])) { too_dear } else { 0 }
    }
}

/// The names of a task's required extras, for a message.
fn required_extras(task: &Task) -> String {
    let names = task.extras.iter().flat_map(|extras| &extras.required).take(16);
    names.map(|name| alloc::format!("`{name:.100}`")).collect::<Vec<_>>().join(", ")
}
