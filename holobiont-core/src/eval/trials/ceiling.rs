//! The most that a measurement can cost, to be told before it starts.

use core::iter::Sum;

use serde::Serialize;

use super::calls_model;
use crate::competition::Arm;
use crate::{Budget, Config, Mode, Model, Species, Stage, Task};

/// Allows for traits, directives, a judge's rubric, tags around drafts and the provider's template.
const FRAME_TOKENS: u64 = 800;
/// By which the colony estimates how many cards fit.
#[cfg(feature = "knowledge")]
const BYTES_PER_TOKEN: usize = 4;

/// What calls come to if every reply is as long as it may be, and every byte of a prompt is a token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Ceiling {
    /// Judges' included.
    pub calls: u64,
    /// Input and output.
    pub tokens: u64,
    /// In dollars, of the models that have a price.
    pub cost: f64,
}

impl Sum for Ceiling {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            calls: sum.calls + part.calls,
            tokens: sum.tokens + part.tokens,
            cost: sum.cost + part.cost,
        })
    }
}

impl Ceiling {
    /// Of one task, by its own species or else by the dearest, with the judges unless it `is_checked`.
    pub fn of(config: &Config, task: &Task, is_checked: bool) -> Self {
        let named =
            task.species.as_deref().map(|name| name.split_once(':').map_or(name, |(species, _)| species));
        Self::by(config, |model| model.answers, named, task, is_checked)
    }

    fn by(
        config: &Config,
        answers: impl Fn(&Model) -> bool,
        named: Option<&str>,
        task: &Task,
        is_checked: bool,
    ) -> Self {
        let turns = task.messages.iter().map(|message| message.content.len()).sum::<usize>();
        let schema = task.output.as_ref().map_or(0, |schema| schema.as_str().len());
        let bytes = task.text.len() + task.system.as_ref().map_or(0, |system| system.len()) + turns + schema;
        #[cfg(feature = "knowledge")]
        let bytes = bytes + briefing(config, task);
        let (asked, answering) =
            (bytes as u64 + FRAME_TOKENS, || config.models.iter().filter(|it| answers(it)));
        let longest = answering().map(|model| model.max_tokens).chain(task.max_tokens).max().unwrap_or(0);
        let length = |stage: &Stage| u64::from(stage.max_tokens.unwrap_or(0).max(longest));
        let calls = |stage: &Stage| match stage.mode {
            Mode::Cascade => answering().count() as u64,
            Mode::Vote => stage.count.unwrap_or(5) as u64,
            Mode::Parallel => stage.count.unwrap_or(stage.angles.len().max(1)) as u64,
        };
        let of_stage = |species: &Species, at: usize| {
            let stage = &species.stages[at];
            let is_read = |(before, earlier): &(usize, &Stage)| match &stage.reads {
                Some(roles) => roles.contains(&earlier.role),
                None => before + 1 == at,
            };
            let read = species.stages.iter().enumerate().filter(is_read);
            let drafts: u64 = read.map(|(_, earlier)| calls(earlier) * length(earlier)).sum();
            let prompt = stage.prompt.len() + stage.angles.iter().map(|angle| angle.len()).max().unwrap_or(0);
            let may_play =
                |model: &&Model| stage.model.as_ref().map_or(answers(model), |name| *name == model.name);
            let input = asked + prompt as u64 + drafts;
            Self::of_calls(config.models.iter().filter(may_play), calls(stage), input, length(stage))
        };
        let built_in = Species::built_in();
        let all = || built_in.iter().chain(&config.species);
        let named = named.filter(|name| all().any(|species| *species.name == **name));
        let species = all().filter(|species| named.is_none_or(|name| *species.name == *name));
        let each = species.map(|species| (0..species.stages.len()).map(|at| of_stage(species, at)).sum());
        let answer = each.fold(Self::default(), Self::max);
        let judges = &config.judges;
        if is_checked || task.expected.is_some() || judges.models.is_empty() {
            return answer;
        }
        // An audit doubles a seat's calls.
        let seats = judges.panel as u64 * if judges.audit == Some(false) { 1 } else { 2 };
        let panel = config.models.iter().filter(|model| judges.models.contains(&model.name));
        [answer, Self::of_calls(panel, seats, asked + u64::from(longest), judges.max_tokens.into())]
            .into_iter()
            .sum()
    }

    /// Of a task that `swarm` answers.
    pub fn of_trial(config: &Config, swarm: &Arm, task: &Task, is_checked: bool) -> Self {
        Self::by(config, |model| calls_model(swarm, model), swarm.species.as_deref(), task, is_checked)
    }

    /// No more than `budget` allows.
    #[must_use]
    pub fn within(self, budget: &Budget) -> Self {
        Self {
            calls: self.calls.min(budget.calls.unwrap_or(u64::MAX)),
            tokens: self.tokens.min(budget.tokens.unwrap_or(u64::MAX)),
            cost: self.cost.min(budget.cost.unwrap_or(f64::MAX)),
        }
    }

    fn of_calls<'a>(models: impl Iterator<Item = &'a Model>, calls: u64, input: u64, output: u64) -> Self {
        let price = |model: &Model| {
            let reading = model.input_price.unwrap_or(0.0).max(model.cache_write_price.unwrap_or(0.0));
            (input as f64 * reading + output as f64 * model.output_price.unwrap_or(0.0)) / 1e6
        };
        let cost = calls as f64 * models.map(price).fold(0.0, f64::max);
        Self { calls, tokens: calls * (input + output), cost }
    }

    fn max(self, other: Self) -> Self {
        Self {
            calls: self.calls.max(other.calls),
            tokens: self.tokens.max(other.tokens),
            cost: self.cost.max(other.cost),
        }
    }
}

/// The most bytes that cards and a persona add to a prompt.
#[cfg(feature = "knowledge")]
fn briefing(config: &Config, task: &Task) -> usize {
    let has_cards = config.cards.as_ref().is_some_and(|cards| !cards.is_empty());
    let personas = config.personas.iter().flatten().filter(|_| task.persona.is_some());
    let persona =
        personas.map(|persona| serde_json::to_vec(persona).map_or(0, |json| json.len())).max().unwrap_or(0);
    persona + if has_cards { BYTES_PER_TOKEN * config.knowledge.tokens } else { 0 }
}
