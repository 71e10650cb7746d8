//! The order of a cascade whose answers are checked.

use alloc::vec::Vec;
use core::iter::successors;

use super::skills::{Errors, LEVELS, SHARE, Skills};
use super::{Brief, LEAST_PRICE, NEXT_TO_NOTHING, Plan};
use crate::Text;
use crate::competition::Estimate;

const MAX_RUNGS: usize = 5;
/// How many standard deviations of doubt count in a model's favour, while exploring.
const OPTIMISM: f64 = 1.0;
/// Under a `within` goal, a rung is always worth this much quality for the cost of a call to the best model.
const BARGAIN: f64 = 0.4;
/// And dearer rungs are added until the cascade beats the best model by this much.
const MARGIN: f64 = 0.01;
/// A model has hardly been asked while its skill's standard deviation is above this. It starts at 1.5.
const UNTRIED: f64 = 1.0;
/// From this quality on, a first rung seldom fails.
const RELIABLE: f64 = 0.88;

struct Step {
    chances: [f64; LEVELS],
    cost: f64,
}

impl Step {
    fn quality(&self) -> f64 {
        self.chances.iter().zip(SHARE).map(|(chance, share)| chance * share).sum()
    }
}

/// Positions in the list of steps.
type Order = heapless::Vec<usize, MAX_RUNGS>;
/// Orders, each with its expected quality and cost.
type Nearby = Vec<(Order, f64, f64)>;

struct Ladder {
    steps: Vec<Step>,
    /// Positions of the steps, the cheapest first.
    by_cost: Vec<usize>,
    errors: Errors,
}

impl Ladder {
    fn new(steps: Vec<Step>, errors: Errors) -> Self {
        let mut by_cost: Vec<usize> = (0..steps.len()).collect();
        crate::order::sort_by(&mut by_cost, |&a, &b| steps[a].cost.total_cmp(&steps[b].cost));
        Self { steps, by_cost, errors }
    }

    /// The rungs of `order`, and each other step unless a cheaper one that is not in it is as likely to be right.
    fn contenders(&self, order: &Order) -> impl Iterator<Item = usize> {
        let (mut contends, mut likeliest) = (alloc::vec![true; self.steps.len()], 0.0);
        for &at in self.by_cost.iter().filter(|at| !order.contains(at)) {
            contends[at] = self.steps[at].chances[0] > likeliest;
            likeliest = self.steps[at].chances[0].max(likeliest);
        }
        (0..self.steps.len()).filter(move |&at| contends[at])
    }

    /// The expected true quality and cost of asking in this order.
    fn outcome(&self, order: &[usize]) -> (f64, f64) {
        let Errors { false_pass, false_fail } = self.errors;
        let (mut reached, mut likeliest) = (SHARE, [0.0; LEVELS]);
        let (mut quality, mut cost) = ([0.0; LEVELS], [0.0; LEVELS]);
        for step in order.iter().map(|&at| &self.steps[at]) {
            for (level, right) in step.chances.into_iter().enumerate() {
                cost[level] += reached[level] * step.cost;
                quality[level] += reached[level] * right * (1.0 - false_fail);
                reached[level] *= right * false_fail + (1.0 - right) * (1.0 - false_pass);
            }
            // A model that is likelier at one level of ease is so at all.
            if step.chances[0] > likeliest[0] {
                likeliest = step.chances;
            }
        }
        // If all fail, the most trusted answer is given, and the check may have wronged it.
        for (level, right) in likeliest.into_iter().enumerate() {
            let wronged = right * false_fail;
            quality[level] += reached[level] * wronged / (wronged + (1.0 - right) * (1.0 - false_pass));
        }
        (quality.iter().sum(), cost.iter().sum())
    }

    /// Lists `order` and all that adding, moving, replacing or dropping one rung makes of it.
    fn survey(&self, order: &Order, nearby: &mut Nearby) {
        nearby.clear();
        let mut consider = |candidate: &Order| {
            let (quality, cost) = self.outcome(candidate);
            nearby.push((
                candidate.clone(),
                if candidate.is_empty() { f64::NEG_INFINITY } else { quality },
                cost,
            ));
        };
        consider(order);
        for step in self.contenders(order) {
            let rest: Order = order.iter().copied().filter(|&other| other != step).collect();
            if rest.len() < order.len() {
                consider(&rest);
            }
            // Later places first, so that equal models keep the order in which they are listed.
            for place in (0..=rest.len()).rev() {
                let mut changed = rest.clone();
                if changed.insert(place, step).is_ok() {
                    consider(&changed);
                }
                changed.clone_from(&rest);
                if let Some(rung) = changed.get_mut(place) {
                    *rung = step;
                    consider(&changed);
                }
            }
        }
    }

    /// Climbs to a local maximum of quality − `price` × cost. `nearby` serves the next climb too, at any price.
    fn improve(&self, mut order: Order, price: f64, nearby: &mut Nearby) -> Order {
        for _ in 0..2 * MAX_RUNGS {
            if nearby.first().is_none_or(|(centre, ..)| *centre != order) {
                self.survey(&order, nearby);
            }
            let worths = nearby.iter().map(|(order, quality, cost)| (order, quality - price * cost));
            match worths.reduce(|best, next| if next.1 > best.1 + 1e-6 { next } else { best }) {
                Some((best, _)) if *best != order => order.clone_from(best),
                _ => break,
            }
        }
        if order.is_empty() { Order::from_iter([0]) } else { order }
    }

    fn dearest(&self) -> f64 {
        self.steps.iter().map(|step| step.cost).fold(NEXT_TO_NOTHING, f64::max)
    }

    /// The cheapest order found that beats `best`, however far the price must fall.
    fn matching(&self, best: &Step) -> Order {
        let dearest = self.dearest();
        let (target, least) = (best.quality() + MARGIN, LEAST_PRICE / dearest);
        let highest = BARGAIN / best.cost.max(dearest / 100.0);
        let (mut order, mut nearby) = (Order::new(), Nearby::new());
        for price in
            successors(Some(highest), |&price| (price > least).then(|| (price * 0.7).max(least))).take(32)
        {
            order = self.improve(order, price, &mut nearby);
            if self.outcome(&order).0 >= target {
                break;
            }
        }
        order
    }
}

pub(super) fn plan(skills: &Skills, task_type: &str, brief: &Brief) -> Plan {
    let optimism = if brief.explore { OPTIMISM } else { 0.0 };
    let step = |(model, seen): &(_, Estimate), optimism| Step {
        chances: skills.chances(task_type, model, optimism),
        cost: skills.cost(task_type, model).unwrap_or(seen.cost),
    };
    let steps = brief.singles.iter().map(|single| step(single, optimism)).collect();
    let ladder = Ladder::new(steps, skills.errors());
    let tolerant = brief.goal.tolerance().is_some() && brief.goal.mean_cost.is_none();
    let is_listed = |model: &Text| brief.singles.iter().any(|(single, _)| single == model);
    let mut order = if tolerant && !skills.strongest().is_none_or(is_listed) {
        // The goal is still the best model's quality while it is out, so the others do all that they can.
        ladder.improve(Order::new(), LEAST_PRICE / ladder.dearest(), &mut Nearby::new())
    } else if tolerant {
        // The policy spends the tolerance, in choosing among arms. A cascade that also spent it would
        // lower the best quality on offer, and with it the bar.
        let rank = |at: usize| (skills.skill(&brief.singles[at].0, optimism), ladder.steps[at].cost);
        let by_rank =
            |a: &usize, b: &usize| rank(*a).partial_cmp(&rank(*b)).unwrap_or(core::cmp::Ordering::Equal);
        let best = (0..ladder.steps.len()).max_by(by_rank).unwrap_or(0);
        // The most hopeful of many estimates is too high, so the bar takes only part of the optimism.
        ladder.matching(&step(&brief.singles[best], 0.6 * optimism))
    } else {
        ladder.improve(Order::new(), brief.price, &mut Nearby::new())
    };
    if let [first] = order[..] {
        let others = || (0..ladder.steps.len()).filter(|&at| at != first);
        let most = |of: fn(&Step) -> f64| {
            others().max_by(|&a, &b| of(&ladder.steps[a]).total_cmp(&of(&ladder.steps[b])))
        };
        let is_untried = |&at: &usize| {
            let model = &brief.singles[at].0;
            brief.explore && skills.skill(model, 1.0) - skills.skill(model, 0.0) > UNTRIED
        };
        // A first rung that passes its early tasks outshines models that were never asked, and nothing would
        // ever show that they could mend its failures.
        let untried = most(|step| step.cost).filter(is_untried);
        // Rare failures could be the check's own, but another try at them costs little in all.
        let seldom_fails = tolerant && ladder.steps[first].quality() >= RELIABLE;
        order.extend(untried.or(most(Step::quality).filter(|_| seldom_fails)));
    }
    let rest = order.into_iter().filter(|&at| at > 0 || !brief.trial);
    let order: Vec<_> = brief.trial.then_some(0).into_iter().chain(rest).collect();
    let odds = |&at: &usize| {
        let quality = step(&brief.singles[at], 0.0).quality();
        quality / (1.0 - quality)
    };
    Plan {
        models: order.iter().map(|&at| brief.singles[at].0.clone()).collect(),
        quorum: 2,
        pass_mark: brief.pass_mark,
        trust: order.iter().map(odds).collect(),
    }
}
