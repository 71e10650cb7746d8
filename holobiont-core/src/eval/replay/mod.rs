//! Replays a routing policy on recorded outcomes, without calling a model.
//!
//! A policy starts cold and makes one pass over the shuffled tasks. For each it sees the type and the
//! text, picks one of the arms that were recorded on it, and then sees that arm's outcome only.

mod linucb;
mod player;
mod tabular;
mod world;

use alloc::collections::VecDeque;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::OnceCell;

use serde::{Deserialize, Serialize};

pub use self::player::Policy;
use self::player::{Player, Routed, Turn};
use self::world::{Payoff, World};
pub use self::world::{Scenario, shuffled};
use super::Outcomes;
use crate::competition::{Goal, Routing};
use crate::{Code, Error, Result, Rng};

const SHORT_TASKS: usize = 200;
const DELAY: usize = 100;
const SPARSE_EVERY: usize = 10;

type Chose<'a> = &'a mut dyn FnMut(usize, usize);

/// A policy's means for a task, over all seeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The reward of each type's best arm in hindsight, minus the policy's.
    pub regret: f64,
    /// The standard error of `regret`; none with one seed.
    pub regret_error: Option<f64>,
    /// Quality − cost weight × cost ÷ the dearest arm's mean cost.
    pub reward: f64,
    /// In `0..=1`.
    pub quality: f64,
    /// In the file's unit.
    pub cost: f64,
}

/// Outcomes, a scenario and a cost weight, ready for any policy.
pub struct Replay<'a> {
    /// The settings of [`Policy::Adaptive`]. They start as the cost weight and scale of the reward.
    pub routing: Routing,
    data: &'a Outcomes,
    scenario: Scenario,
    cost_weight: f64,
    before: World,
    after: Option<World>,
    features: OnceCell<Vec<linucb::Features>>,
}

impl<'a> Replay<'a> {
    /// Refuses outcomes that leave a policy no choice, and a cost weight on an arm with no cost.
    pub fn new(data: &'a Outcomes, scenario: Scenario, cost_weight: f64) -> Result<Self> {
        Goal::weighted(cost_weight).validate()?;
        let refuse = |message: String| Err(Error::new(Code::InvalidValue, message));
        if data.tasks.iter().all(|task| task.outcomes.len() < 2) {
            let advice =
                "rows of one task need the same `id`. A log of one arm a task can still warm-start a router";
            return refuse(format!(
                "no task has outcomes of two arms, so there is nothing to choose: {advice}"
            ));
        }
        let costs = data.mean_costs();
        let mut scored = data.tasks.iter().flat_map(|task| &task.outcomes).map(|&(arm, _)| arm);
        if let Some(arm) = scored.find(|&arm| cost_weight > 0.0 && costs[arm].is_none()) {
            return refuse(format!(
                "{:?} has no recorded cost, so the cost weight must be 0",
                data.arms[arm]
            ));
        }
        let cost_scale = costs.into_iter().flatten().reduce(f64::max).filter(|&dearest| dearest > 0.0);
        let before = World::recorded(data, cost_scale.map_or(0.0, |scale| cost_weight / scale));
        let after = before.changed(data, scenario);
        let routing = Routing::from(Goal { cost_scale, ..Goal::weighted(cost_weight) });
        Ok(Self { routing, data, scenario, cost_weight, before, after, features: OnceCell::new() })
    }

    /// Replays `policy` once for each seed below `seeds`.
    pub fn score(&self, policy: Policy, seeds: u64) -> Result<Score> {
        let passes = (0..seeds).map(|seed| self.pass(policy, seed)).collect::<Result<Vec<_>>>()?;
        let mean = |of: &dyn Fn(&Score) -> f64| passes.iter().map(of).sum::<f64>() / seeds.max(1) as f64;
        let regret = mean(&|pass| pass.regret);
        let variance = mean(&|pass| (pass.regret - regret) * (pass.regret - regret));
        Ok(Score {
            regret,
            regret_error: (seeds > 1).then(|| libm::sqrt(variance / (seeds - 1) as f64)),
            reward: mean(&|pass| pass.reward),
            quality: mean(&|pass| pass.quality),
            cost: mean(&|pass| pass.cost),
        })
    }

    fn pass(&self, policy: Policy, seed: u64) -> Result<Score> {
        let mut order = shuffled(self.data.tasks.len(), seed);
        order.retain(|&task| !self.data.tasks[task].outcomes.is_empty());
        if self.scenario == Scenario::Short {
            order.truncate(SHORT_TASKS);
        }
        self.play(&mut *policy.player(self, seed)?, &order, seed, &mut |_, _| ())
    }

    /// Serves the tasks in `order` to `policy`, from cold, and tells `chose` each task and its arm.
    pub(super) fn cold(&self, policy: Policy, order: &[usize], seed: u64, chose: Chose<'_>) -> Result<()> {
        self.play(&mut *policy.player(self, seed)?, order, seed, chose).map(drop)
    }

    /// The same for the default policy, once it has been given all outcomes of the `known` tasks.
    pub(super) fn warm(&self, known: &[usize], order: &[usize], seed: u64, chose: Chose<'_>) -> Result<()> {
        let mut player = Routed::new(self, self.routing.clone(), seed)?;
        player.warm_start(known)?;
        self.play(&mut player, order, seed, chose).map(drop)
    }

    fn play(&self, player: &mut dyn Player, order: &[usize], seed: u64, chose: Chose<'_>) -> Result<Score> {
        let (mut rng, mut tide) = (Rng::new(seed).fork(1), Rng::new(seed).fork(2));
        let delay = if self.scenario == Scenario::Delayed { DELAY } else { 0 };
        let mut waiting = VecDeque::new();
        let (mut score, share) = (Score::default(), 1.0 / order.len() as f64);
        for (position, &task) in order.iter().enumerate() {
            let changed = match self.scenario {
                Scenario::Slow => tide.below(order.len()) < position,
                _ => position >= order.len() / 2,
            };
            let world = self.after.as_ref().filter(|_| changed).unwrap_or(&self.before);
            let arm = player.choose(&Turn { task, world }, &mut rng)?;
            let Some((payoff, reference)) =
                world.payoff(task, arm).zip(world.payoff(task, world.reference[task]))
            else {
                return Err(Error::new(Code::Internal, "a policy chose an arm that has no outcome"));
            };
            chose(task, arm);
            score.regret += share * (reference.reward - payoff.reward);
            score.reward += share * payoff.reward;
            score.quality += share * payoff.quality;
            score.cost += share * payoff.cost;
            if self.scenario != Scenario::Sparse || position % SPARSE_EVERY == 0 {
                waiting.push_back((task, arm, payoff));
            }
            if waiting.len() > delay
                && let Some((task, arm, payoff)) = waiting.pop_front()
            {
                player.learn(task, arm, payoff)?;
            }
        }
        Ok(score)
    }

    /// The reward mapped to `0..=1`, as the baselines need it.
    fn unit_reward(&self, payoff: Payoff) -> f64 {
        ((payoff.reward + self.cost_weight) / (1.0 + self.cost_weight)).clamp(0.0, 1.0)
    }

    fn features(&self) -> &[linucb::Features] {
        let Outcomes { tasks, types, .. } = self.data;
        self.features.get_or_init(|| tasks.iter().map(|task| linucb::features(task, types.len())).collect())
    }
}
