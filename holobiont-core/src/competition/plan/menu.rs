//! Plans that stop when answers agree: votes, and cascades with no check.
//!
//! Whether answers agree depends on their form, which no estimate of quality can foresee. So a few
//! plans are put on a menu, and each is judged by its own results.

use alloc::vec;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Brief, LEAST_PRICE, NEXT_TO_NOTHING, Plan};
use crate::Text;
use crate::competition::recent::Recent;
use crate::competition::{Estimate, Lesson, conversation};
use crate::tally::Tally;

/// How many models are tried in the first pair of a cascade.
const SHORTLIST: usize = 3;
/// A guess at how often two wrong answers are the same.
const COINCIDENCE: f64 = 0.2;
/// The most outcomes that other types lend to this one.
const LENT: f64 = 12.0;
const MEMORY: f64 = 500.0;
const OPTIMISM: f64 = 0.8;
const RECORDS: usize = 4096;

/// A plan, with a guess at its quality and cost.
pub(super) struct Offer {
    plan: Plan,
    quality: f64,
    cost: f64,
}

/// Votes that stop at two agreeing answers, early or late, and at three.
pub(super) fn votes(model: &Text, most: usize, brief: &Brief) -> Vec<Offer> {
    let single = brief.singles.iter().find(|(single, _)| single == model);
    let (quality, cost) = single.map_or((0.5, 0.0), |(_, seen)| (seen.quality, seen.cost));

    let offer = |(quorum, samples): (u8, usize)| Offer {
        plan: Plan { models: vec![model.clone(); samples], quorum, ..Plan::default() },
        quality,
        cost: cost * (f64::from(quorum) + 0.25 * (samples as f64 - f64::from(quorum))),
    };
    let longer = [(2, most), (3, most)].into_iter().filter(|_| most > 3);
    [(2, most.min(3))].into_iter().chain(longer).map(offer).collect()
}

/// Two answers from the models that give most for their cost, and the best model if they differ.
pub(super) fn cascades(brief: &Brief) -> Vec<Offer> {
    let mut singles: Vec<_> = brief.singles.iter().collect();
    crate::order::sort_by(&mut singles, |(_, a), (_, b)| {
        a.quality.total_cmp(&b.quality).then(a.cost.total_cmp(&b.cost))
    });
    let Some(best) = singles.pop() else { return Vec::new() };
    // If the best is also the cheapest, it takes part in the pair, and the runner-up decides.
    let arbiter = match singles.last() {
        Some(&next) if singles.iter().all(|(_, seen)| seen.cost > best.1.cost) => {
            singles.pop();
            singles.push(best);
            next
        }
        Some(_) => best,
        None => {
            singles.push(best);
            best
        }
    };
    let value = |seen: &Estimate| seen.quality - 0.5 * seen.cost / arbiter.1.cost.max(NEXT_TO_NOTHING);
    crate::order::sort_by(&mut singles, |(_, a), (_, b)| value(b).total_cmp(&value(a)));
    singles.truncate(SHORTLIST);
    crate::order::sort_by(&mut singles, |(a, _), (b, _)| a.cmp(b));

    let mut offers = Vec::new();
    for (at, first) in singles.iter().enumerate() {
        for second in &singles[at..] {
            let asked = [first, second, &arbiter];
            let [a, b, c] = asked.map(|(_, seen)| seen.quality.clamp(0.02, 0.98));
            // Models fail on the same tasks: halfway between independent and nested.
            let both = (a * b + a.min(b)) / 2.0;
            let differ = 1.0 - both - COINCIDENCE * (1.0 - a - b + both);
            let models = asked.map(|(model, _)| model.clone()).into();
            offers.push(Offer {
                plan: Plan {
                    models,
                    quorum: 2,
                    pass_mark: None,
                    trust: [a, b, c].map(|q| q / (1.0 - q)).into(),
                },
                quality: (both + differ * c).min(c.max(a).max(b)),
                cost: first.1.cost + second.1.cost + differ * arbiter.1.cost,
            });
        }
    }
    // Where cheap answers agree and are wrong, no pair helps.
    let plan = Plan { models: vec![best.0.clone()], quorum: 1, ..Plan::default() };
    offers.push(Offer { plan, quality: best.1.quality, cost: best.1.cost });
    offers
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Results {
    quality: Tally,
    cost: Tally,
}

/// The results of each plan, over all types and on each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Menu {
    overall: Recent<u64, Results, RECORDS>,
    by_type: Recent<u64, Results, RECORDS>,
}

fn join(key: u64, name: &str) -> u64 {
    crate::Rng::new(key ^ conversation::hash(name)).bits()
}

impl Menu {
    /// The offer that is worth most, and the key under which its outcome is learned.
    pub fn pick(&self, offers: Vec<Offer>, task_type: &str, brief: &Brief) -> Option<(Plan, u64)> {
        let key =
            |plan: &Plan| plan.models.iter().fold(u64::from(plan.quorum), |key, model| join(key, model));
        let look_up = |offer: Offer| {
            let key = key(&offer.plan);
            let results = |found: Option<&Results>| found.copied().unwrap_or_default();
            (offer, key, results(self.overall.get(&key)), results(self.by_type.get(&join(key, task_type))))
        };
        let offers: Vec<_> = offers.into_iter().map(look_up).collect();
        let cost = |(offer, _, overall, here): &(Offer, u64, Results, Results)| {
            here.cost.shrunk(overall.cost.shrunk(offer.cost, 1.0), 2.0)
        };
        let dearest = offers.iter().map(cost).fold(NEXT_TO_NOTHING, f64::max);
        let price = if brief.goal.cost_weight.is_some() {
            brief.price
        } else {
            brief.price.max(LEAST_PRICE / dearest)
        };
        // Each guess is moved by as much as the plans that were tried on this type differ from theirs.
        let (tried, surprise) =
            offers.iter().fold((0.0, 0.0), |(tried, surprise), (offer, _, overall, here)| {
                let expected = overall.quality.shrunk(offer.quality, 2.0);
                (tried + here.quality.count, surprise + here.quality.sum - here.quality.count * expected)
            });
        let worth = |entry: &(Offer, u64, Results, Results)| {
            let (offer, _, overall, here) = entry;
            let lent = (overall.quality.count - here.quality.count).clamp(0.0, LENT) + 2.0;
            let prior = overall.quality.shrunk(offer.quality, 2.0) + surprise / (tried + LENT);
            let doubt = 0.5 * libm::sqrt(libm::log(2.0 + tried) / (here.quality.count + lent));
            here.quality.shrunk(prior, lent) + if brief.explore { OPTIMISM * doubt } else { 0.0 }
                - price * cost(entry)
        };
        let best =
            offers.into_iter().rev().map(|entry| (worth(&entry), entry)).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, (offer, key, ..))| (offer.plan, key))
    }

    pub fn learn(&mut self, key: u64, lesson: &Lesson) {
        for results in [self.overall.touch(&key), self.by_type.touch(&join(key, &lesson.ticket.task_type))] {
            if let Some(quality) = lesson.quality {
                results.quality.score(quality, lesson.replaces, MEMORY);
            }
            if let Some(cost) = lesson.cost {
                results.cost.add_fading(cost, MEMORY);
            }
        }
    }
}
