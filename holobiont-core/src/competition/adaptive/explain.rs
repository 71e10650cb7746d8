//! What the policy tells of itself: the grounds of a choice, its trails and its trace.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use super::evidence::{Belief, Cell};
use super::forecast::{Forecast, forecast};
use super::learner::{Change, Observation, RHO};
use super::math::{highest, sqrt};
use super::policy::Adaptive;
use super::types::Donor;
use crate::Text;
use crate::competition::{Arm, Candidate, Query, Reason, Ticket, Trails, Why};
use crate::trace::{Kind, Trace, json};

const CANDIDATES: usize = 5;
/// A type's niche is looked at after each run of this many lessons.
const NICHE_EVERY: u32 = 16;

pub(super) fn why(
    arms: &[Arm],
    query: &Query<'_>,
    (forecasts, cells): (&[Forecast], &[Cell]),
    chosen: usize,
) -> Why {
    let (mut shown, mut count) = ([chosen; CANDIDATES + 1], 1);
    let (mut ties, mut reason) = (1.0, Reason::Best);
    for at in (0..arms.len()).filter(|&at| at != chosen && query.allows(at)) {
        let Forecast { score, value, .. } = forecasts[at];
        ties += f64::from(score == forecasts[chosen].score);
        // An arm that was set aside has a score below its value, and was not passed over to explore.
        if value.min(score) > forecasts[chosen].value {
            reason = Reason::Exploring;
        }
        let mut place = count;
        while place > 1 && forecasts[shown[place - 1]].score < score {
            shown[place] = shown[place - 1];
            place -= 1;
        }
        shown[place] = at;
        count = CANDIDATES.min(count + 1);
    }
    let candidate = |&at: &usize| Candidate {
        arm: arms[at].name.clone(),
        score: forecasts[at].score.into(),
        quality: strength(forecasts[at].quality),
        uncertainty: sqrt(forecasts[at].variance()).into(),
        cost: forecasts[at].cost.into(),
        trials: cells[at].trials.into(),
    };
    let candidates = shown[..count].iter().map(candidate).collect();
    Why {
        chosen: arms[chosen].name.clone(),
        reason,
        probability: 1.0 / ties,
        candidates,
        left_out: alloc::vec![],
    }
}

fn strength(quality: f32) -> f64 {
    quality.clamp(0.0, 1.0).into()
}

fn species_of(arm: &Arm) -> &Text {
    arm.species.as_ref().unwrap_or(&arm.name)
}

fn strengthen(row: &mut BTreeMap<Text, f64>, column: &Text, quality: f32) {
    let trail = row.entry(column.clone()).or_default();
    *trail = trail.max(strength(quality));
}

impl Adaptive {
    fn present<'a>(&'a self, arms: &'a [Arm]) -> impl Iterator<Item = (usize, (&'a Arm, &'a Belief))> {
        arms.iter().zip(&self.beliefs).enumerate().filter(|(_, (_, belief))| !belief.profile.resting)
    }

    /// A type's trail to each species: the quality expected of its best swarm, of those that were tried.
    fn meta_row(&self, arms: &[Arm], at: usize) -> BTreeMap<Text, f64> {
        let (mut row, mut forecasts) = (BTreeMap::new(), alloc::vec![Forecast::default(); arms.len()]);
        forecast(&self.learner.priors, &self.beliefs, self.types.row(at, arms.len()), &mut forecasts);
        for (at, (arm, belief)) in self.present(arms) {
            strengthen(
                &mut row,
                species_of(arm),
                if belief.trials > 0.0 { forecasts[at].quality } else { 0.0 },
            );
        }
        row
    }

    pub(super) fn scales(&self, arms: &[Arm]) -> Trails {
        let mut trails = Trails::default();
        for (at, known) in self.types.list.iter().enumerate() {
            trails.meta.insert(known.name.clone(), self.meta_row(arms, at));
        }
        let tried = || self.present(arms).filter(|(_, (_, belief))| belief.trials > 0.0);
        for cluster in 0..self.neighbourhoods.len() {
            let shifts: Vec<_> = self.neighbourhoods.corrections(cluster, &self.beliefs).collect();
            let row = tried()
                .map(|(at, (arm, belief))| (arm.name.clone(), strength(belief.posterior().0 + shifts[at].0)));
            trails.app.insert(format!("{cluster}").into(), crate::order::map(row));
        }
        for (_, (arm, belief)) in tried() {
            if self.neighbourhoods.len() == 0 {
                strengthen(trails.app.entry("all".into()).or_default(), &arm.name, belief.posterior().0);
            }
            for (stage, role) in (1..).zip(&arm.roles) {
                let model = if stage == arm.roles.len() { arm.models.last() } else { arm.models.first() };
                if let Some(model) = model {
                    let row = trails.agent.entry(format!("{}/{role}", species_of(arm)).into()).or_default();
                    strengthen(row, model, belief.posterior().0);
                }
            }
        }
        trails
    }

    pub(super) fn trace_choice(
        &self,
        arms: &[Arm],
        ticket: &Ticket,
        (forecasts, donors): (&[Forecast], &[Donor]),
        chosen: usize,
        trace: &mut Trace,
    ) {
        if !donors.is_empty() {
            trace.emit(Kind::ColdStart, || {
                let from = donors.iter().map(|&(at, similarity)| (&self.types.list[at].name, similarity));
                json!({"type": ticket.task_type, "from": crate::order::map(from)})
            });
        }
        let Forecast { prior, quality, score, .. } = forecasts[chosen];
        let arm = &arms[chosen];
        if self.learner.mechanisms.downward {
            trace.emit(Kind::Eq4Bias, || {
                json!({"type": ticket.task_type, "swarm": arm.name, "prior": prior.0, "prior_sd": sqrt(prior.1), "quality": quality})
            });
        }
        trace.emit(Kind::SignalDeposit, || {
            json!({"species": species_of(arm), "swarm": arm.name, "tau": strength(quality), "signal": score})
        });
    }

    pub(super) fn trace_lesson(
        &mut self,
        arms: &[Arm],
        at: usize,
        seen: &Observation,
        (change, benched): (Option<Change>, Option<bool>),
        trace: &mut Trace,
    ) {
        let (arm, belief, name) = (&arms[seen.arm], &self.beliefs[seen.arm], &self.types.list[at].name);
        if let Some(change) = change {
            trace.emit(Kind::DriftCheck, || {
                json!({"of": "outcomes", "type": name, "swarm": arm.name, "change": change, "drift": true})
            });
        }
        if let Some(benched) = benched {
            trace.emit(
                Kind::Ecology,
                || json!({"pattern": "parasitism", "swarm": arm.name, "benched": benched}),
            );
        }
        let Some(deposit) = seen.quality else { return };
        if self.learner.mechanisms.upward {
            trace.emit(Kind::Eq3Aggregation, || {
                let (species, quality) = (species_of(arm), belief.posterior().0);
                json!({"swarm": arm.name, "species": species, "deposit": deposit, "quality": quality})
            });
        }
        trace.emit(Kind::Eq1Evaporation, || {
            let (rho, tau) =
                (if self.learner.mechanisms.evaporation { RHO } else { 0.0 }, self.meta_row(arms, at));
            json!({"type": name, "species": species_of(arm), "rho": rho, "deposit": deposit, "tau": tau})
        });
        if (self.types.list[at].row.lessons as u32).is_multiple_of(NICHE_EVERY) {
            self.trace_niche(arms, at, trace);
        }
    }

    /// Reports, once, a type whose best arm is clearly not the best on tasks at large.
    fn trace_niche(&mut self, arms: &[Arm], at: usize, trace: &mut Trace) {
        let tried = || self.present(arms).filter(|(_, (_, belief))| belief.trials > 0.0);
        let here = highest(tried().map(|(arm, _)| (arm, self.forecasts[arm].quality)));
        let at_large = highest(tried().map(|(arm, (_, belief))| (arm, belief.typical)));
        let Some((here, at_large)) = here.zip(at_large) else { return };
        let (own, other, known) =
            (&self.forecasts[here], &self.forecasts[at_large], &mut self.types.list[at]);
        if !known.apart && own.quality - other.quality > sqrt(own.variance() + other.variance()) {
            known.apart = true;
            trace.emit(Kind::Ecology, || {
                let (swarm, elsewhere) = (&arms[here].name, &arms[at_large].name);
                json!({"pattern": "neutralism", "type": known.name, "swarm": swarm, "elsewhere": elsewhere})
            });
        }
    }
}
