//! Shadow mode: the baseline answers a type until a challenger has proved itself on it.

mod savings;
mod trial;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::savings::Savings;
use self::trial::{Alarm, Trial};
use super::recent::Recent;
use super::report::Comparison;
use super::{Lesson, Part, Routing, Ticket, Versus};
use crate::tally::Tally;
use crate::trace::{Kind, Trace, json};
use crate::{Rng, Text};

/// At least this many of the latest types keep their contest. One that loses it goes back to the baseline.
const TYPES: usize = 1024;
/// How many of the baseline's outcomes on a type make up its mean cost and quality.
const MEMORY: f64 = 400.0;
/// The baseline's mean quality is a yardstick for a champion once it rests on this many outcomes.
const YARDSTICK: f64 = 30.0;
/// A challenger must save this share of the incumbent's cost, or be better.
const WORTHWHILE: f64 = 0.05;
/// The part of the shadow budget that goes to audits, once there is something to audit.
const AUDITS: f64 = 0.5;
/// How often a challenger that looks hopeless is tried anyway, in case it has improved.
const SECOND_LOOK: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Champion {
    arm: Text,
    /// On its audits.
    paired: Alarm,
    /// On its own qualities, against the baseline's mean.
    unpaired: Alarm,
}

/// The state of one type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Field {
    baseline_cost: Tally,
    baseline_quality: Tally,
    champion: Option<Champion>,
    trials: BTreeMap<Text, Box<Trial>>,
}

/// All that is known of the other arms in comparison with one baseline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub arm: Text,
    all: Field,
    types: Recent<Text, Field, TYPES>,
    savings: Savings,
}

/// What the router knows at the time of a comparison.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub routing: &'a Routing,
    /// The quality that the goal gives up to save a unit of cost.
    pub price: f64,
    pub challengers: usize,
}

/// An arm that could run in the shadow.
pub(super) struct Entrant<'a> {
    pub position: usize,
    pub arm: &'a Text,
    /// The policy's guess, until it has run.
    pub cost: f64,
}

/// What is gained by an arm of this cost and this difference in quality, or `None` if it is not worth
/// a change. Quality within the tolerance is the user's to give away, so it counts only when gained.
fn merit(cost: f64, difference: f64, baseline_cost: f64, price: f64) -> Option<f64> {
    let saving = if baseline_cost > 0.0 { 1.0 - cost / baseline_cost } else { -cost };
    if saving >= WORTHWHILE {
        return Some(saving + difference.max(0.0));
    }
    let gain = difference - price * (cost - baseline_cost).max(0.0);
    (gain > 0.0).then_some(gain)
}

impl Field {
    fn trial(&self, arm: &Text) -> Trial {
        self.trials.get(arm).map(|trial| **trial).unwrap_or_default()
    }

    /// The merit of `arm`, with its quality taken at the low end.
    fn proven_merit(&self, all: &Self, arm: &Text, price: f64) -> Option<f64> {
        let (trial, pooled) = (self.trial(arm), all.trial(arm));
        let difference = trial.belief(&pooled).0 - 2.0 * trial.doubt(&pooled);
        let cost = |own: &Tally, pooled: &Tally| own.mean().or(pooled.mean()).unwrap_or(0.0);
        merit(
            cost(&trial.cost, &pooled.cost),
            difference,
            cost(&self.baseline_cost, &all.baseline_cost),
            price,
        )
    }

    /// The merit that a challenger has to beat.
    fn bar(&self, all: &Self, price: f64) -> f64 {
        let merit = self.champion.as_ref().and_then(|champion| self.proven_merit(all, &champion.arm, price));
        merit.map_or(0.0, |merit| merit + WORTHWHILE)
    }
}

impl Baseline {
    pub fn new(arm: Text) -> Self {
        Self { arm, ..Self::default() }
    }

    pub fn champion(&self, task_type: &str) -> Option<&Text> {
        self.types.get(task_type)?.champion.as_ref().map(|champion| &champion.arm)
    }

    pub fn comparison(&self) -> Comparison {
        self.savings.comparison(self.arm.clone())
    }

    /// The chance that a task which another arm answers is also run on the baseline.
    pub fn audit_rate(routing: &Routing) -> f64 {
        routing.shadow_share * if routing.shadow { AUDITS } else { 1.0 }
    }

    /// Drops the record of an arm that is gone.
    pub fn forget(&mut self, arm: &Text) {
        for field in self.types.values_mut().chain([&mut self.all]) {
            field.trials.remove(arm);
            field.champion.take_if(|champion| champion.arm == *arm);
        }
    }

    /// The position of the challenger to run beside the baseline or a champion, if the budget has room.
    ///
    /// Thompson sampling draws each one's quality, and the one of most merit among those that then lie
    /// within the tolerance is tried. So runs gather on the best challenger that can be proved.
    pub fn challenger(
        &self,
        task_type: &str,
        entrants: &[Entrant<'_>],
        terms: Terms<'_>,
        rng: &mut Rng,
    ) -> Option<usize> {
        let (routing, unseen) = (terms.routing, Field::default());
        let budget = routing.shadow_share * self.savings.baseline_cost();
        if entrants.is_empty() || (self.all.baseline_cost.count > 0.0 && self.savings.shadow.sum > budget) {
            return None;
        }
        let field = self.types.get(task_type).unwrap_or(&unseen);
        let baseline_cost = field.baseline_cost.mean().or(self.all.baseline_cost.mean());
        let cost_of = |entrant: &Entrant<'_>| {
            field
                .trial(entrant.arm)
                .cost
                .mean()
                .or(self.all.trial(entrant.arm).cost.mean())
                .unwrap_or(entrant.cost)
        };
        let (mut best, mut bar) = (None, field.bar(&self.all, terms.price));
        for entrant in entrants {
            let (trial, pooled) = (field.trial(entrant.arm), self.all.trial(entrant.arm));
            let drawn = trial.belief(&pooled).0 + trial.doubt(&pooled) * normal(rng);
            let merit = merit(cost_of(entrant), drawn, baseline_cost.unwrap_or(0.0), terms.price);
            // One at the very edge of the tolerance would take for ever to prove.
            if let Some(merit) = merit.filter(|&merit| merit > bar && drawn > -0.75 * routing.tolerance) {
                (best, bar) = (Some(entrant), merit);
            }
        }
        let entrant =
            best.or_else(|| (rng.unit() < SECOND_LOOK).then(|| &entrants[rng.below(entrants.len())]))?;
        // The chance keeps to the budget while runs are in flight; the test above corrects it afterwards.
        let runs = match (baseline_cost, self.all.trial(entrant.arm).cost.count > 0.0 || entrant.cost > 0.0) {
            (Some(baseline_cost), true) if baseline_cost > 0.0 => baseline_cost / cost_of(entrant),
            _ => 1.0,
        };
        let share = routing.shadow_share * if field.champion.is_some() { 1.0 - AUDITS } else { 1.0 };
        (rng.unit() < share * runs).then_some(entrant.position)
    }

    pub fn learn(&mut self, lesson: &Lesson, part: &Part, terms: Terms<'_>, trace: &mut Trace) {
        let Lesson { ticket, quality, replaces, .. } = lesson;
        let (is_baseline, served) = (ticket.arm == self.arm, matches!(part, Part::Served { .. }));
        if let Some(cost) = lesson.cost {
            self.count_cost(ticket, served, cost);
        }
        let Some(quality) = *quality else { return };
        if served && replaces.is_none() {
            self.savings.scored[usize::from(!is_baseline)] += 1.0;
        }
        let field = self.types.touch(&ticket.task_type);
        if is_baseline && lesson.versus != Some(Versus::Agreement) {
            field.baseline_quality.score(quality, *replaces, MEMORY);
        } else if served
            && let Some(champion) = field.champion.as_mut().filter(|champion| champion.arm == ticket.arm)
            && field.baseline_quality.count >= YARDSTICK
            && let Some(yardstick) = field.baseline_quality.mean()
        {
            // The yardstick is an estimate too, so the champion has the benefit of its error.
            let slack = libm::sqrt(field.baseline_quality.spread()) / field.baseline_quality.count;
            let difference = quality - replaces.unwrap_or(yardstick - slack);
            let tolerance = if replaces.is_some() { 0.0 } else { terms.routing.tolerance };
            if champion.unpaired.rings(difference.min(1.0), tolerance) {
                demote(field, &ticket.task_type, trace);
            }
        }
        if let (Some(versus), None) = (lesson.versus, replaces) {
            self.compare(ticket, quality, versus, terms, trace);
        }
    }

    fn count_cost(&mut self, ticket: &Ticket, served: bool, cost: f64) {
        let (field, savings) = (self.types.touch(&ticket.task_type), &mut self.savings);
        let predicted = field.baseline_cost.mean().or(self.all.baseline_cost.mean());
        if !served {
            savings.shadow.add(cost);
        }
        if ticket.arm == self.arm {
            let surprise = cost - predicted.unwrap_or(0.0);
            savings.any_surprise.add(surprise);
            if served {
                savings.by_baseline.add(cost);
            } else if predicted.is_some() {
                savings.surprise.add(surprise);
            } else {
                // The baseline's first run stands for the tasks that had no prediction.
                savings.predicted += cost * savings.by_others.count;
            }
            field.baseline_cost.add_fading(cost, MEMORY);
            self.all.baseline_cost.add_fading(cost, MEMORY);
            return;
        }
        if served {
            savings.by_others.add(cost);
            savings.predicted += predicted.unwrap_or(0.0);
        }
        for field in [field, &mut self.all] {
            field.trials.entry(ticket.arm.clone()).or_default().note_cost(cost);
        }
    }

    /// Weighs the `quality` of a shadow run against the answer that was served.
    pub fn compare(
        &mut self,
        shadow: &Ticket,
        quality: f64,
        versus: Versus,
        terms: Terms<'_>,
        trace: &mut Trace,
    ) {
        let Some(Part::Shadow { beside, .. }) = &shadow.part else { return };
        let (audit, tolerance) = (shadow.arm == self.arm, terms.routing.tolerance);
        // Where only agreement is known, each disagreement may be the challenger's loss or its gain.
        let (least, most) = match versus {
            Versus::Scored(served) if audit => (served - quality, served - quality),
            Versus::Scored(served) => (quality - served, quality - served),
            Versus::Agreement => (quality - 1.0, 1.0 - quality),
        };
        let field = self.types.touch(&shadow.task_type);
        if audit {
            self.savings.gain[0].add(least);
            self.savings.gain[1].add(most);
            if let Some(champion) = field.champion.as_mut().filter(|champion| champion.arm == *beside)
                && champion.paired.rings(least, tolerance)
            {
                demote(field, &shadow.task_type, trace);
            }
        } else if *beside == self.arm {
            let pooled = self.all.trials.entry(shadow.arm.clone()).or_default();
            let trial = field.trials.entry(shadow.arm.clone()).or_default();
            trial.bet(least, pooled, tolerance);
            pooled.note(least);
            if trial.proven(terms.challengers)
                && field.champion.as_ref().is_none_or(|champion| champion.arm != shadow.arm)
                && field.proven_merit(&self.all, &shadow.arm, terms.price)
                    > Some(field.bar(&self.all, terms.price))
            {
                let (arm, calm) = (shadow.arm.clone(), Alarm::default());
                trace
                    .emit(Kind::Takeover, || json!({"type": shadow.task_type, "arm": arm, "demoted": false}));
                field.champion = Some(Champion { arm, paired: calm, unpaired: calm });
            }
        }
    }
}

fn demote(field: &mut Field, task_type: &Text, trace: &mut Trace) {
    if let Some(Champion { arm, .. }) = field.champion.take() {
        trace.emit(Kind::Takeover, || json!({"type": task_type, "arm": arm, "demoted": true}));
        field.trials.entry(arm).or_default().demote();
    }
}

/// Close to a standard normal draw.
fn normal(rng: &mut Rng) -> f64 {
    (rng.unit() + rng.unit() + rng.unit() - 1.5) * 2.0
}
