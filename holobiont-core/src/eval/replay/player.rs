//! The policies that can be replayed.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::Replay;
use super::linucb::LinUcb;
use super::tabular::{Rule, Tabular};
use super::world::{Payoff, World};
use crate::competition::{Arm, Query, Router, Routing};
use crate::trace::Trace;
use crate::{Id, Result, Rng};

named! {
    /// A policy to replay. A `_global` one keeps one table for all tasks, a `_type` one a table for each type.
    #[cfg_attr(feature = "schema", schemars(rename = "ReplayPolicy"))]
    Policy, "policy" {
        /// Holobiont's default.
        Adaptive = "adaptive",
        /// Holobiont's router under the paper's rule.
        Paper = "paper",
        /// Any arm.
        Random = "random",
        /// In hindsight, the best arm for the file.
        BestSingle = "best_single",
        /// In hindsight, the best arm for each task.
        Oracle = "oracle",
        /// The strongest of the paper's trails, fed with the reward.
        PaperArgmax = "paper_argmax",
        /// The same trails, drawn in proportion.
        PaperRoulette = "paper_roulette",
        /// ε-greedy, ε = 0.1.
        EgreedyGlobal = "egreedy_global",
        /// ε-greedy, ε = 0.1.
        EgreedyType = "egreedy_type",
        /// UCB1.
        Ucb1Global = "ucb1_global",
        /// UCB1.
        Ucb1Type = "ucb1_type",
        /// Beta Thompson sampling.
        ThompsonGlobal = "thompson_global",
        /// Beta Thompson sampling.
        ThompsonType = "thompson_type",
        /// Thompson sampling, discounted by 0.998 a step.
        ThompsonDiscGlobal = "thompson_disc_global",
        /// Thompson sampling, discounted by 0.998 a step.
        ThompsonDiscType = "thompson_disc_type",
        /// LinUCB on the type and 32 buckets of words, α = 1.
        Linucb = "linucb_1.0",
        /// The same, α = 0.25.
        LinucbGreedier = "linucb_0.25",
        /// LinUCB on the type alone, α = 1.
        LinucbNoText = "linucb_notext_1.0",
    }
}

impl Policy {
    /// The usual bandit algorithms: those that a user might take off the shelf instead.
    pub fn peers() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().skip_while(|&policy| policy != Self::EgreedyGlobal)
    }

    pub(super) fn player<'a>(self, replay: &'a Replay<'a>, seed: u64) -> Result<Box<dyn Player + 'a>> {
        let tabular = |rule, by_type| Box::new(Tabular::new(replay, rule, by_type));
        Ok(match self {
            Self::Adaptive => Box::new(Routed::new(replay, replay.routing.clone(), seed)?),
            Self::Paper => Box::new(Routed::new(replay, Routing::paper(), seed)?),
            Self::Random => Box::new(Fixed(|turn, rng| turn.best(rng, |_, _| 0.0))),
            Self::BestSingle => Box::new(Fixed(|turn, _| turn.world.best_single[turn.task])),
            Self::Oracle => Box::new(Fixed(|turn, rng| {
                turn.best(rng, |arm, _| turn.world.payoff(turn.task, arm).map_or(0.0, |payoff| payoff.reward))
            })),
            Self::PaperArgmax => tabular(Rule::StrongestTrail, true),
            Self::PaperRoulette => tabular(Rule::Roulette, true),
            Self::EgreedyGlobal | Self::EgreedyType => {
                tabular(Rule::EpsilonGreedy, self == Self::EgreedyType)
            }
            Self::Ucb1Global | Self::Ucb1Type => tabular(Rule::Ucb1, self == Self::Ucb1Type),
            Self::ThompsonGlobal | Self::ThompsonType => {
                tabular(Rule::Thompson { kept: 1.0 }, self == Self::ThompsonType)
            }
            Self::ThompsonDiscGlobal | Self::ThompsonDiscType => {
                tabular(Rule::Thompson { kept: 0.998 }, self == Self::ThompsonDiscType)
            }
            Self::Linucb => Box::new(LinUcb::new(replay, 1.0, true)?),
            Self::LinucbGreedier => Box::new(LinUcb::new(replay, 0.25, true)?),
            Self::LinucbNoText => Box::new(LinUcb::new(replay, 1.0, false)?),
        })
    }
}

/// A task as it is served. Only the hindsight policies look at its outcomes.
pub(super) struct Turn<'a> {
    pub task: usize,
    pub world: &'a World,
}

impl Turn<'_> {
    /// The arms that have an outcome on this task.
    pub fn arms(&self) -> impl Iterator<Item = usize> {
        self.world.payoffs(self.task).iter().map(|&(arm, _)| arm)
    }

    /// The arm with the highest score. Ties are drawn.
    pub fn best(&self, rng: &mut Rng, mut score: impl FnMut(usize, &mut Rng) -> f64) -> usize {
        let (mut best, mut highest, mut ties) = (0, f64::NEG_INFINITY, 0);
        for arm in self.arms() {
            let score = score(arm, rng);
            if score > highest {
                (best, highest, ties) = (arm, score, 1);
            } else if score == highest {
                ties += 1;
                best = if rng.below(ties) == 0 { arm } else { best };
            }
        }
        best
    }
}

pub(super) trait Player {
    fn choose(&mut self, turn: &Turn<'_>, rng: &mut Rng) -> Result<usize>;

    fn learn(&mut self, _task: usize, _arm: usize, _payoff: Payoff) -> Result<()> {
        Ok(())
    }
}

struct Fixed(fn(&Turn<'_>, &mut Rng) -> usize);

impl Player for Fixed {
    fn choose(&mut self, turn: &Turn<'_>, rng: &mut Rng) -> Result<usize> {
        Ok(self.0(turn, rng))
    }
}

/// Plays through the router's public `choose` and `feedback`.
pub(super) struct Routed<'a> {
    replay: &'a Replay<'a>,
    router: Router,
    positions: BTreeMap<&'a str, usize>,
    eligible: Vec<bool>,
    ids: Vec<Option<Id>>,
}

impl<'a> Routed<'a> {
    pub fn new(replay: &'a Replay<'a>, routing: Routing, seed: u64) -> Result<Self> {
        let names = replay.data.arms.iter().map(|name| &**name);
        Ok(Self {
            replay,
            router: Router::new(names.clone().map(Arm::from).collect(), routing, seed, 0)?,
            positions: names.zip(0..).collect(),
            eligible: vec![false; replay.data.arms.len()],
            ids: vec![None; replay.data.tasks.len()],
        })
    }

    /// Learns every arm's outcome on these tasks, as from a file given to a warm start.
    pub fn warm_start(&mut self, tasks: &[usize]) -> Result<()> {
        let (data, mut trace) = (self.replay.data, Trace::default());
        for &task in tasks {
            // Reading the text is most of a lesson's work, and is the same for every arm.
            let first: Vec<_> = data.recorded_of(&data.tasks[task]).take(1).collect();
            let Some(mut lesson) = self.router.lessons(&first)?.pop() else { continue };
            for (arm, outcome) in &data.tasks[task].outcomes {
                lesson.ticket.arm = data.arms[*arm].clone();
                (lesson.quality, lesson.cost) = (Some(outcome.quality), outcome.cost);
                self.router.learn(&lesson, &mut trace)?;
            }
        }
        Ok(())
    }
}

impl Player for Routed<'_> {
    fn choose(&mut self, turn: &Turn<'_>, _: &mut Rng) -> Result<usize> {
        let (data, task) = (self.replay.data, &self.replay.data.tasks[turn.task]);
        self.eligible.fill(false);
        turn.arms().for_each(|arm| self.eligible[arm] = true);
        let choice = self.router.choose(&Query {
            task_type: &data.types[task.task_type],
            text: &task.text,
            embedding: task.embedding.as_deref(),
            eligible: Some(&self.eligible),
            ..Query::default()
        })?;
        self.ids[turn.task] = Some(choice.id);
        Ok(self.positions[&*choice.arm])
    }

    fn learn(&mut self, task: usize, _: usize, payoff: Payoff) -> Result<()> {
        let Some(id) = self.ids[task] else { return Ok(()) };
        self.router.feedback(id, payoff.quality, Some(payoff.cost), None).map(drop)
    }
}
