//! What can be seen of a colony from outside.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Colony;
use super::fleet::FleetStatus;
use crate::competition::{Arm, Report, Trails};
use crate::config::ANY_ACCOUNT;
use crate::{Budget, Config, Error, Fossil, Phase, Spend, Text};

/// A colony at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Status {
    /// Tasks that have started and not ended.
    pub running: usize,
    /// Tasks that have yet to start.
    pub queued: usize,
    /// Model calls that the host has.
    pub calls_in_flight: usize,
    /// By all processes, in the budget's period.
    pub spent: Spend,
    /// The most that calls in flight may add to that. In a fleet, the slices that replicas hold.
    pub reserved: Spend,
    /// Each account that is listed or has made a call.
    pub accounts: BTreeMap<Text, AccountStatus>,
    /// Whether costs are dollars. If not, they are tokens, weighted by each model's size.
    pub priced: bool,
    /// False until some answer has been scored.
    pub learning: bool,
    /// Whether exploring is stopped.
    pub frozen: bool,
    /// Whether it has settled.
    pub phase: Phase,
    /// `None` while the queen is dead.
    pub queen: Option<Text>,
    /// Beats that queens have emitted.
    pub heartbeats: u64,
    /// Queens that have followed the first.
    pub successions: u64,
    /// Fossils ever left.
    pub fossil_count: u64,
    /// Judges whose verdicts do not count, because they passed planted wrong answers.
    pub distrusted_judges: Vec<Text>,
    /// Present if it is a replica of a fleet.
    pub fleet: Option<FleetStatus>,
    /// In the config's order.
    pub models: Vec<ModelStatus>,
}

/// One account at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AccountStatus {
    /// What it may spend.
    pub budget: Budget,
    /// By all processes, in that budget's period.
    pub spent: Spend,
    /// The most that calls in flight may add to that.
    pub reserved: Spend,
}

/// The way to one model at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ModelStatus {
    /// The colony's name for it.
    pub name: Text,
    /// How many calls it may have at once.
    pub window: u32,
    /// How many it has.
    pub in_flight: u32,
    /// How many wait for it.
    pub waiting: usize,
    /// What is left of its cool-down.
    pub cooling_ms: u64,
    /// Why it is set aside, if it is.
    pub down: Option<Error>,
}

impl Colony {
    /// How things stand.
    pub fn status(&self) -> Status {
        let now = self.clock.steady;
        let models = self.lane_of.iter().map(|&lane| &self.lanes[lane]).map(|lane| ModelStatus {
            name: lane.model.name.clone(),
            window: lane.gate.window(),
            in_flight: lane.gate.in_flight(),
            waiting: lane.queue.waiting(),
            cooling_ms: lane.gate.opens_at().saturating_sub(now),
            down: lane.health.down(now).cloned(),
        });
        let listed = self.config.accounts.keys().filter(|name| ***name != *ANY_ACCOUNT);
        let accounts = listed.chain(self.shared.ledger.accounts());
        let AccountStatus { spent, reserved, .. } = self.standing(None);
        Status {
            running: self.by_serial.len() - self.lines.len(),
            queued: self.lines.len(),
            calls_in_flight: self.lanes.iter().map(|lane| lane.gate.in_flight() as usize).sum(),
            spent,
            reserved,
            accounts: crate::order::map(accounts.map(|name| (name.clone(), self.standing(Some(name))))),
            priced: self.roster.tariffs[0].in_dollars,
            learning: self.shared.router.has_signal(),
            frozen: self.shared.router.frozen(),
            phase: self.shared.monitor.phase,
            queen: self.queen.is_alive.then(|| self.queen.name.clone()),
            heartbeats: self.queen.heartbeats,
            successions: self.queen.successions,
            fossil_count: self.shared.fossils.count,
            distrusted_judges: self.shared.trust.distrusted().cloned().collect(),
            fleet: self.member.as_ref().map(|member| member.status.clone()),
            models: models.collect(),
        }
    }

    fn standing(&self, name: Option<&Text>) -> AccountStatus {
        let account = name.map(|name| &**name);
        let (ledger, budget) =
            (&self.shared.ledger, self.config.budget_of(account).copied().unwrap_or_default());
        let spent = ledger.spent(account, budget.per, self.clock.wall);
        AccountStatus {
            budget,
            spent: spent.into(),
            reserved: (ledger.held(account) + self.lent(name)).into(),
        }
    }

    /// What has been served, and how that compares with the baseline.
    pub fn report(&self) -> Report {
        self.shared.router.report()
    }

    /// The trails at the three scales.
    pub fn trails(&self) -> Trails {
        self.shared.router.trails()
    }

    /// The latest fossils, oldest first.
    pub fn fossils(&self) -> impl Iterator<Item = &Fossil> {
        self.shared.fossils.recent.iter()
    }

    /// Every species with its models: what the router chooses from, and what a task's `species` may name.
    pub fn swarms(&self) -> &[Arm] {
        &self.roster.arms
    }

    /// Its settings.
    pub fn config(&self) -> &Config {
        &self.config
    }
}
