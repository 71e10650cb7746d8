//! A colony's settings. Every host reads this one schema.

mod budget;
#[cfg(feature = "knowledge")]
mod knowledge;
mod model;
mod recognition;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

pub use budget::{Budget, Period, TaskBudget};
#[cfg(feature = "knowledge")]
pub use knowledge::{Consulting, Recalling};
pub use model::Model;
pub use recognition::Recognition;

use crate::competition::Routing;
use crate::error::{Result, ensure};
use crate::{Species, Text, limits};

/// In `accounts`, stands for every account that is not listed.
pub(crate) const ANY_ACCOUNT: &str = "*";

/// Everything that a colony is told. Only `models` is needed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The first one answers everything until there is a signal of quality.
    pub models: Vec<Model>,
    /// The user's own species, beside the built-in ones.
    pub species: Vec<Species>,
    /// The species that compete. Left out, all do; a task can still name any.
    pub compete: Option<Vec<Text>>,
    /// What the colony knows. They update the saved cards; left out, those stay as they are.
    #[cfg(feature = "knowledge")]
    pub cards: Option<Vec<crate::knowledge::Card>>,
    /// Whom a task may be answered as. They update the saved personas; left out, those stay as they are.
    #[cfg(feature = "knowledge")]
    pub personas: Option<Vec<crate::knowledge::Persona>>,
    /// How the cards are used.
    #[cfg(feature = "knowledge")]
    pub knowledge: Consulting,
    /// How memory is used.
    #[cfg(feature = "knowledge")]
    pub memory: Recalling,
    /// How a task that names no type gets one.
    pub intuition: Recognition,
    /// The policy and its goal.
    pub routing: Routing,
    /// Who scores an answer that nothing else can.
    pub judges: Judges,
    /// What the colony may spend. By default there is no cap.
    pub budget: Budget,
    /// What the tasks of each `account` may spend, within `budget`. Under `*`, what each account that is not listed may.
    pub accounts: BTreeMap<Text, Budget>,
    /// What one task may spend.
    pub task_budget: TaskBudget,
    /// The score from which a check counts as passed.
    pub pass_mark: f64,
    /// How many tasks may be running or waiting at once; one more is refused.
    pub max_tasks: usize,
    /// Lets species of several calls compete for streamed tasks, whose first token then comes later.
    pub stream_any_species: bool,
    /// Switches for studying what each mechanism contributes.
    pub mechanisms: Mechanisms,
    /// The same seed and inputs give the same outputs.
    pub seed: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            models: Vec::new(),
            species: Vec::new(),
            compete: None,
            #[cfg(feature = "knowledge")]
            cards: None,
            #[cfg(feature = "knowledge")]
            personas: None,
            #[cfg(feature = "knowledge")]
            knowledge: Consulting::default(),
            #[cfg(feature = "knowledge")]
            memory: Recalling::default(),
            intuition: Recognition::default(),
            routing: Routing::default(),
            judges: Judges::default(),
            budget: Budget::default(),
            accounts: BTreeMap::new(),
            task_budget: TaskBudget::default(),
            pass_mark: 0.7,
            max_tasks: 100_000,
            stream_any_species: false,
            mechanisms: Mechanisms::default(),
            seed: 0,
        }
    }
}

impl Config {
    /// The default settings for `models`.
    pub fn new(models: impl IntoIterator<Item = Model>) -> Self {
        Self { models: models.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let answering = self.models.iter().any(|model| model.answers);
        ensure!(answering, InvalidConfig, "`models`: at least one model must answer tasks");
        ensure!(
            self.models.len() <= limits::MODELS,
            LimitExceeded,
            "`models`: the limit is {}",
            limits::MODELS
        );
        for (position, model) in self.models.iter().enumerate() {
            model.validate().map_err(|error| error.at(format_args!("model {:.64?}", model.name)))?;
            let repeated = self.models[..position].iter().any(|earlier| earlier.name == model.name);
            ensure!(!repeated, InvalidConfig, "`models` has two named {:?}", model.name);
        }
        if let Some(teacher) = &self.intuition.teacher {
            self.model(teacher).map_err(|error| error.at("`intuition.teacher`"))?;
        }
        for judge in &self.judges.models {
            self.model(judge).map_err(|error| error.at("`judges.models`"))?;
        }
        ensure!(
            (1..=limits::FAN_OUT).contains(&self.judges.panel),
            InvalidConfig,
            "`judges.panel` must lie between 1 and {}",
            limits::FAN_OUT
        );
        ensure!(self.judges.max_tokens > 0, InvalidConfig, "`judges.max_tokens` must be at least 1");
        ensure!(
            self.pass_mark > 0.0 && self.pass_mark <= 1.0,
            InvalidConfig,
            "`pass_mark` must be above 0 and at most 1"
        );
        ensure!(self.max_tasks > 0, InvalidConfig, "`max_tasks` must be at least 1");
        self.routing
            .money_goal()
            .map_or(Ok(()), |field| self.require_prices(&alloc::format!("`routing.{field}`")))?;
        self.validate_budgets()
    }

    pub(crate) fn validate_budgets(&self) -> Result<()> {
        self.budget.validate().map_err(|error| error.at("`budget`"))?;
        #[cfg(feature = "knowledge")]
        self.knowledge.validate().and(self.memory.validate())?;
        self.task_budget.validate().map_err(|error| error.at("`task_budget`"))?;
        ensure!(
            self.accounts.len() <= limits::ACCOUNTS,
            LimitExceeded,
            "`accounts`: the limit is {}",
            limits::ACCOUNTS
        );
        for (account, budget) in &self.accounts {
            budget.validate().map_err(|error| error.at(format_args!("account {account:.64?}")))?;
        }
        let in_money = [
            ("an account's `cost`", self.accounts.values().any(|budget| budget.cost.is_some())),
            ("`budget.cost`", self.budget.cost.is_some()),
            ("`task_budget.cost`", self.task_budget.cost.is_some()),
        ];
        in_money.into_iter().filter(|(_, set)| *set).try_for_each(|(field, _)| self.require_prices(field))
    }

    /// The budget of an account or, for `None`, of the colony.
    pub(crate) fn budget_of(&self, account: Option<&str>) -> Option<&Budget> {
        let Some(account) = account else { return Some(&self.budget) };
        self.accounts.get(account).or_else(|| self.accounts.get(ANY_ACCOUNT))
    }

    /// A cap or goal in money means nothing while a model could run for free.
    pub(crate) fn require_prices(&self, field: &str) -> Result<()> {
        for model in &self.models {
            ensure!(
                model.input_price.is_some(),
                InvalidConfig,
                "{field} is in money, but model {:?} has no price: give it `input_price` and `output_price` (0 if it is free)",
                model.name
            );
        }
        Ok(())
    }

    /// The position of the model called `name`.
    pub(crate) fn model(&self, name: &str) -> Result<usize> {
        let names = self.models.iter().map(|model| &*model.name);
        names
            .clone()
            .position(|known| known == name)
            .ok_or_else(|| crate::error::unknown("model", name, names))
    }
}

/// The panel that scores answers which have no check and no expected answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Judges {
    /// The models that fill the seats, in turn. By default there are none, and nothing is judged.
    pub models: Vec<Text>,
    /// The number of seats.
    pub panel: usize,
    /// The longest verdict.
    pub max_tokens: u32,
    /// Whether judges are tried on planted wrong answers. By default they are, except under the paper's policy.
    pub audit: Option<bool>,
}

impl Default for Judges {
    fn default() -> Self {
        Self { models: Vec::new(), panel: 3, max_tokens: 300, audit: None }
    }
}

macro_rules! mechanisms {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The colony's mechanisms, all on by default. Budgets, deadlines and limits have no switch.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct Mechanisms {
            $($(#[$doc])* pub $name: bool,)*
        }

        impl Default for Mechanisms {
            fn default() -> Self {
                Self { $($name: true,)* }
            }
        }
    };
}

mechanisms! {
    /// Tasks are learned from. Without it every swarm stays as designed, and votes and cascades plain.
    learning,
    /// A task that names no type is given one.
    intuition,
    /// Habits join the system prompt where a type keeps meeting the trouble that they answer.
    traits,
    /// A call that may succeed later is tried again.
    retries,
    /// Another model stands in for one that fails.
    failover,
    /// Each model has a window, a pace and one shared cool-down.
    backpressure,
    /// Species share a crowded model evenly.
    bulkheads,
    /// A finished task's buffers serve the next.
    pooling,
    /// A dead queen is followed by the best agent, not always by the emeritus.
    election,
    /// A new queen goes on from her predecessor's checkpoint.
    checkpoints,
    /// A deterministic model is not given a task again that it has just failed.
    engrams,
    /// A verdict on which the judges were split is not learned from.
    consolidation_gate,
    /// A change in the tasks or their outcomes turns the colony nomadic.
    drift_monitor,
    /// A swarm that has got worse breeds a mutant.
    mutation,
    /// Swarms in which a cheap model drafts and a dear one finishes compete too.
    mutualism,
    /// Identical deterministic calls in flight are paid once.
    commensalism,
}
