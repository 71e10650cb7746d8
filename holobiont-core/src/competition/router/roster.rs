//! The router's arms, as they come and go.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{MAX_COST, Router};
use crate::competition::baseline::Baseline;
use crate::competition::policy::Policy;
use crate::competition::{Arm, Routing};
use crate::error::{Result, ensure, unknown};
use crate::{Text, limits};

/// Room for every species on every model of the largest colony.
const MAX_ARMS: usize = 4096;
/// How many absent arms keep their evidence.
const MAX_RESTING: usize = 64;

pub(super) fn validate(arms: &[Arm]) -> Result<()> {
    ensure!(!arms.is_empty(), InvalidConfig, "a router needs at least one arm");
    ensure!(
        arms.len() <= MAX_ARMS,
        LimitExceeded,
        "{} arms are more than the limit of {MAX_ARMS}",
        arms.len()
    );
    validate_each(arms)
}

pub(super) fn validate_each(arms: &[Arm]) -> Result<()> {
    let mut names = BTreeSet::new();
    for Arm { name, cost_hint, roles, models, .. } in arms {
        ensure!(!name.is_empty(), InvalidConfig, "an arm's name cannot be empty");
        // A colony joins a species and two models into one name.
        let longest = 4 * limits::NAME_BYTES;
        ensure!(name.len() <= longest, LimitExceeded, "the name of arm {name:.64?} is over {longest} bytes");
        ensure!(names.insert(name), InvalidConfig, "two arms are named {name:.64?}");
        let most = limits::STAGES * limits::FAN_OUT;
        let listed = roles.len().max(models.len());
        ensure!(listed <= most, LimitExceeded, "arm {name:.64?} has more than {most} roles or models");
        ensure!(
            cost_hint.is_none_or(|cost| (0.0..=MAX_COST).contains(&cost)),
            InvalidConfig,
            "the `cost_hint` of arm {name:.64?} must be from 0 to {MAX_COST:e}"
        );
    }
    Ok(())
}

/// The position among `arms` of the baseline, if `routing` has one.
pub(super) fn find_baseline(arms: &[Arm], routing: &Routing) -> Result<Option<usize>> {
    let Some(name) = &routing.baseline else { return Ok(None) };
    let of_model = |arm: &Arm| arm.single_call() == Some(name);
    match arms.iter().position(|arm| arm.name == *name).or_else(|| arms.iter().position(of_model)) {
        None => Err(unknown("model or arm", name, arms.iter().map(|arm| &*arm.name)).at("`baseline`")),
        found => Ok(found),
    }
}

/// Whether what was learned of one holds for the other.
fn alike(a: &Arm, b: &Arm) -> bool {
    (&a.name, &a.species, &a.models, a.shape) == (&b.name, &b.species, &b.models, b.shape)
}

impl Router {
    /// The arms, in the order that [`Query::eligible`](crate::competition::Query::eligible) refers to.
    pub fn arms(&self) -> &[Arm] {
        &self.arms
    }

    /// Adds an arm after the others.
    pub fn add_arm(&mut self, arm: Arm) -> Result<()> {
        self.set_arms(self.arms.iter().cloned().chain([arm]).collect())
    }

    /// Removes an arm, and forgets what was learned of it. Feedback on its choices is still accepted.
    pub fn remove_arm(&mut self, name: &str) -> Result<()> {
        let rest: Vec<_> = self.arms.iter().filter(|arm| *arm.name != *name).cloned().collect();
        if rest.len() == self.arms.len() {
            return Err(unknown("arm", name, self.arms.iter().map(|arm| &*arm.name)));
        }
        ensure!(!rest.is_empty(), InvalidConfig, "{name:.64?} is the only arm, so it cannot be removed");
        let spared = find_baseline(&rest, &self.routing).is_ok();
        ensure!(spared, InvalidConfig, "{name:.64?} is the `baseline`, so it cannot be removed");
        if let Some(slot) = self.slot(name) {
            self.forget(slot);
        }
        self.set_arms(rest)
    }

    /// Makes these the arms. One that is known by its name keeps what was learned, unless its species,
    /// models or shape have changed. One that is left out keeps it too, in case it comes back.
    pub fn set_arms(&mut self, arms: Vec<Arm>) -> Result<()> {
        validate(&arms)?;
        find_baseline(&arms, &self.routing)?;
        let mut resting = 0;
        for slot in (0..self.known.len()).rev() {
            let known = &self.known[slot];
            let now = arms.iter().find(|arm| arm.name == known.name);
            resting += usize::from(now.is_none());
            if now.map_or(resting > MAX_RESTING, |arm| !alike(arm, known)) {
                self.forget(slot);
            }
        }
        for arm in &arms {
            if let Some(slot) = self.slot(&arm.name) {
                self.known[slot] = arm.clone();
            } else {
                self.known.push(arm.clone());
                self.adaptive.arm_added(&self.known);
                self.paper.arm_added(&self.known);
            }
        }
        self.adaptive.describe(&self.known);
        self.arms = arms;
        self.seat();
        Ok(())
    }

    /// Makes room to learn of another router's arms, without choosing them.
    pub(crate) fn make_known(&mut self, arms: Vec<Arm>) -> Result<()> {
        let strangers: Vec<Arm> = arms.into_iter().filter(|arm| self.slot(&arm.name).is_none()).collect();
        if strangers.is_empty() {
            return Ok(());
        }
        let own = self.arms.clone();
        self.set_arms(own.iter().cloned().chain(strangers).collect())?;
        self.set_arms(own)
    }

    /// Works out where each arm is in the policies' list, and which is the baseline.
    pub(super) fn seat(&mut self) {
        self.slots = self.arms.iter().filter_map(|arm| self.slot(&arm.name)).collect();
        self.in_order = self.slots.iter().copied().eq(0..self.known.len());
        for slot in 0..self.known.len() {
            self.adaptive.arm_resting(slot, !self.slots.contains(&slot));
        }
        self.baseline_at = find_baseline(&self.arms, &self.routing).unwrap_or(None);
        if let Some(name) = self.baseline_at.map(|at| &self.arms[at].name)
            && self.baseline.as_ref().is_none_or(|baseline| baseline.arm != *name)
        {
            self.baseline = Some(Baseline::new(name.clone()));
        }
    }

    pub(super) fn slot(&self, name: &str) -> Option<usize> {
        self.known.iter().position(|arm| *arm.name == *name)
    }

    fn forget(&mut self, slot: usize) {
        let name: Text = self.known.remove(slot).name;
        self.adaptive.arm_removed(slot, &self.known);
        self.paper.arm_removed(slot, &self.known);
        self.ledger.forget(&name);
        self.planner.keep_only(&self.known);
        self.baseline.take_if(|baseline| baseline.arm == name);
        if let Some(baseline) = &mut self.baseline {
            baseline.forget(&name);
        }
    }
}
