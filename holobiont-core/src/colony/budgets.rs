//! The budgets that saved state remembers: forgetting to repeat one must not lift it.

use alloc::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Colony;
use super::shared::Record;
use crate::config::ANY_ACCOUNT;
use crate::{Budget, Config, TaskBudget, Text};

/// One that has its default value is not stated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Budgets {
    pub budget: Budget,
    pub accounts: BTreeMap<Text, Budget>,
    pub task_budget: TaskBudget,
    /// The caps of accounts that a later list left out. They admit no one, and hold again for one that returns.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    former: BTreeMap<Text, Budget>,
}

pub(super) fn keep_unless_stated<T: Clone + Default + PartialEq>(today: &mut T, saved: &T) {
    if *today == T::default() {
        *today = saved.clone();
    }
}

/// A period alone states no cap, and so lifts none.
fn keep_unless_capped(today: &mut Budget, saved: &Budget) {
    if today.caps().are_none() && !saved.caps().are_none() {
        *today = *saved;
    }
    keep_unless_stated(today, saved);
}

impl Budgets {
    pub fn of(config: &Config) -> Self {
        let Config { budget, task_budget, .. } = *config;
        Self { budget, accounts: config.accounts.clone(), task_budget, former: BTreeMap::new() }
    }

    /// These, and those of `saved` where one is not stated.
    pub fn or(mut self, saved: &Self) -> Self {
        keep_unless_capped(&mut self.budget, &saved.budget);
        keep_unless_stated(&mut self.accounts, &saved.accounts);
        // A server lists an account for each of its keys, whether or not it was given a cap for it.
        let cap_of = |name: &str| saved.accounts.get(name).or_else(|| saved.former.get(name));
        let usual = cap_of(ANY_ACCOUNT).filter(|_| !self.accounts.contains_key(ANY_ACCOUNT));
        for (name, budget) in &mut self.accounts {
            cap_of(name).or(usual).into_iter().for_each(|saved| keep_unless_capped(budget, saved));
        }
        keep_unless_stated(&mut self.task_budget, &saved.task_budget);
        self
    }

    /// What a state remembers once these are stated.
    pub fn over(self, saved: &Self) -> Self {
        let mut all = self.or(saved);
        for (name, budget) in saved.accounts.iter().chain(&saved.former) {
            if !budget.caps().are_none() && !all.accounts.contains_key(name) {
                all.former.entry(name.clone()).or_insert(*budget);
            }
        }
        all
    }

    /// Whether the colony or any account has a cap.
    pub fn has_cap(&self) -> bool {
        let accounts = self.accounts.values().chain(self.former.values());
        accounts.chain([&self.budget]).any(|budget| !budget.caps().are_none())
    }

    pub fn put_in(self, config: &mut Config) {
        (config.budget, config.accounts, config.task_budget) = (self.budget, self.accounts, self.task_budget);
    }
}

impl Colony {
    /// Tells the other processes, and later ones, the budgets that this one was given.
    pub(super) fn state_budgets(&mut self) {
        if self.stated.clone().over(&self.shared.budgets) != self.shared.budgets {
            self.commit(Record::Budgeted(self.stated.clone().into()));
        }
    }

    /// Puts in force the saved budgets that this process was not given.
    pub(super) fn heed_budgets(&mut self) {
        self.stated.clone().or(&self.shared.budgets).put_in(&mut self.config);
        let advice = "the saved state's budget";
        self.objection = self.config.validate_budgets().err().map(|error| error.at(advice));
    }
}
