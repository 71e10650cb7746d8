//! Mutation: a swarm that has got worse breeds a mutant, which is kept only if it beats its parent.
//!
//! A mutation adds one line to one stage's prompt. It cannot add a call or touch a constraint.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Episode;
use crate::tally::Tally;
use crate::trace::{Kind, Trace};
use crate::trial::{Proposed, Standing, Trials};
use crate::{Rng, Text};

/// A swarm mutates when this many of its latest fossils average under this share of its history.
const FOSSILS: usize = 10;
const DECLINE: f64 = 0.8;
/// The trial is looked at after every task, so a win takes a wider margin than one test would need.
const WINNING_Z: f64 = 2.6;
const LOSING_Z: f64 = -1.0;
const FEWEST_TRIALS: f64 = 8.0;
const MOST_TRIALS: f64 = 40.0;
/// A mutant that is better only by being much dearer has not won.
const DEAREST: f64 = 1.25;

const DIRECTIVES: [&str; 5] = [
    "Before you write, restate to yourself exactly what is asked and in what form.",
    "Recompute every figure and retrace every step instead of trusting it.",
    "Test your result on one ordinary case and one extreme case.",
    "Be brief: leave out whatever the task does not need.",
    "Look for the likeliest mistake on tasks like this one, and rule it out.",
];

/// A task's part in a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entrant {
    trial: u32,
    is_mutant: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Mutant {
    number: u32,
    standing: Standing,
    /// A stage, and the line that its prompt gains.
    mutation: (u8, Text),
    /// The parent's, then the mutant's.
    quality: [Tally; 2],
    cost: [Tally; 2],
}

impl Proposed for Mutant {
    const CLOSED: usize = 0;

    fn number(&self) -> u32 {
        self.number
    }

    fn standing(&self) -> Standing {
        self.standing
    }

    fn set_standing(&mut self, standing: Standing) {
        self.standing = standing;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Lineage {
    history: Tally,
    latest: VecDeque<f64>,
    /// At most one is on trial, and at most one is in force for each stage.
    mutants: Trials<Mutant>,
}

/// By swarm.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Lineages(BTreeMap<Text, Box<Lineage>>);

impl Lineages {
    /// The mutations for one task of `swarm`. During a trial a coin decides between parent and mutant.
    pub fn express(&self, swarm: &str, may_try: bool, rng: &mut Rng) -> (Vec<(u8, Text)>, Option<Entrant>) {
        let Some(lineage) = self.0.get(swarm) else { return (Vec::new(), None) };
        let kept = lineage.mutants.that_are(Standing::Approved);
        let mut mutations: Vec<_> = kept.map(|mutant| mutant.mutation.clone()).collect();
        let entrant = lineage.mutants.that_are(Standing::Pending).next().filter(|_| may_try).map(|mutant| {
            let is_mutant = rng.below(2) == 1;
            if is_mutant {
                mutations.retain(|(stage, _)| *stage != mutant.mutation.0);
                mutations.push(mutant.mutation.clone());
            }
            Entrant { trial: mutant.number, is_mutant }
        });
        (mutations, entrant)
    }

    pub fn observe(&mut self, episode: &Episode, quality: f64, may_mutate: bool, trace: &mut Trace) {
        let swarm = &episode.lesson.ticket.arm;
        let lineage = self.0.entry(swarm.clone()).or_default();
        let on_trial = lineage.mutants.proposals.iter_mut().find(|it| it.standing == Standing::Pending);
        match (on_trial, episode.entrant) {
            (Some(trial), Some(entrant)) if entrant.trial == trial.number => {
                trial.quality[usize::from(entrant.is_mutant)].add(quality);
                trial.cost[usize::from(entrant.is_mutant)].add(episode.cost);
                if let Some(standing) = trial.verdict(swarm, trace) {
                    let (number, stage) = (trial.number, trial.mutation.0);
                    lineage.conclude(number, stage, standing);
                }
            }
            (None, None) => {
                lineage.history.add(quality);
                lineage.latest.push_front(quality);
                lineage.latest.truncate(FOSSILS);
                if may_mutate && lineage.has_declined() {
                    lineage.breed(swarm, episode.mutable_stages, trace);
                }
            }
            _ => {}
        }
    }
}

impl Lineage {
    fn has_declined(&self) -> bool {
        self.latest.len() == FOSSILS
            && self.latest.iter().sum::<f64>() / (FOSSILS as f64) < DECLINE * mean(&self.history)
    }

    /// Tries every directive on the last stage, then on the one before, and so on. No chance is
    /// involved, so that every process that reads the journal breeds the same mutant.
    fn breed(&mut self, swarm: &str, stages: u8, trace: &mut Trace) {
        let tried = self.mutants.issued as usize;
        let (sweep, directive) = (tried / DIRECTIVES.len(), tried % DIRECTIVES.len());
        let stage = stages - 1 - (sweep % usize::from(stages)) as u8;
        let mutation = (stage, Text::from(DIRECTIVES[directive]));
        trace.emit(
            Kind::Mutation,
            || json!({"swarm": swarm, "event": "born", "stage": stage, "directive": mutation.1}),
        );
        self.latest.clear();
        let (quality, cost) = Default::default();
        self.mutants.enter(|number| Mutant { number, standing: Standing::Pending, mutation, quality, cost });
    }

    /// A winner takes the place of the one that its stage had.
    fn conclude(&mut self, number: u32, stage: u8, standing: Standing) {
        let holder = self.mutants.that_are(Standing::Approved).find(|it| it.mutation.0 == stage);
        // Both have just been found in the standings that allow this.
        if let Some(holder) = holder.map(|it| it.number).filter(|_| standing == Standing::Approved) {
            let _ = self.mutants.decide(holder, Standing::RolledBack);
        }
        let _ = self.mutants.decide(number, standing);
    }
}

impl Mutant {
    /// `None` while the trial must go on.
    fn verdict(&self, swarm: &str, trace: &mut Trace) -> Option<Standing> {
        let Self { quality: [parent, mutant], cost, .. } = *self;
        let trials = parent.count.min(mutant.count);
        let z = (mean(&mutant) - mean(&parent))
            / libm::sqrt(variance_of_mean(&mutant) + variance_of_mean(&parent));
        let wins = z > WINNING_Z && mean(&cost[1]) <= DEAREST * mean(&cost[0]);
        if trials < FEWEST_TRIALS || !(wins || z < LOSING_Z || trials >= MOST_TRIALS) {
            return None;
        }
        let (parent, mutant) = (mean(&parent), mean(&mutant));
        if wins {
            trace.emit(
                Kind::Ecology,
                || json!({"pattern": "predation", "swarm": swarm, "parent": parent, "mutant": mutant}),
            );
        } else {
            trace.emit(
                Kind::Mutation,
                || json!({"swarm": swarm, "event": "discarded", "parent": parent, "mutant": mutant}),
            );
        }
        Some(if wins { Standing::Approved } else { Standing::Failed })
    }
}

fn mean(tally: &Tally) -> f64 {
    tally.mean().unwrap_or(0.0)
}

/// For values in `0..=1`. One imagined coin toss keeps a few equal values from seeming certain.
fn variance_of_mean(tally: &Tally) -> f64 {
    (tally.spread() + 0.25) / (tally.count * tally.count).max(1.0)
}
