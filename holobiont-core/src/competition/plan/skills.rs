//! How likely each model is to be right, on easy tasks and on hard ones, and how often the check errs.
//!
//! A later rung sees only tasks on which the earlier ones failed, so its raw pass rate says little.
//! Each task therefore has a hidden ease `z`, and a model is right with the chance
//! σ(skill + the type's ease + affinity + spread·z). Fitting that to whole cascades undoes the
//! selection, and predicts orders that were never tried.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::competition::recent::Recent;
use crate::tally::Tally;

/// Five-point Gauss–Hermite quadrature for a standard normal `z`: its nodes, and their weights.
const EASE: [f64; LEVELS] = [-2.857, -1.3556, 0.0, 1.3556, 2.857];
pub(super) const SHARE: [f64; LEVELS] = [0.01126, 0.22208, 0.53332, 0.22208, 0.01126];
pub(super) const LEVELS: usize = 5;

/// Prior variances, in log-odds.
const SKILL: f64 = 2.25;
const TYPE_EASE: f64 = 0.5;
const AFFINITY: f64 = 0.5;
/// The variance that each belief gains at each lesson, so that it can follow a change.
const WANDER: f64 = 2e-5;
/// Before any feedback, a check is taken to err this often each way, on the weight of so many outcomes.
const CHECK_ERROR: (f64, f64) = (0.05, 10.0);
/// How many outcomes make up a mean cost or an error rate.
const MEMORY: f64 = 300.0;
const TYPES: usize = 512;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Belief {
    mean: f64,
    variance: f64,
}

impl Belief {
    const fn vague(variance: f64) -> Self {
        Self { mean: 0.0, variance }
    }

    /// One step of a Kalman filter, whose residual and precision are already shared out.
    fn nudge(&mut self, residual: f64, precision: f64) {
        self.mean = (self.mean + self.variance * residual).clamp(-12.0, 12.0);
        self.variance = (self.variance - self.variance * self.variance * precision).max(1e-6);
    }

    fn hopeful(&self, optimism: f64) -> f64 {
        self.mean + optimism * libm::sqrt(self.variance.max(0.0))
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Record {
    belief: Belief,
    cost: Tally,
}

impl Record {
    fn new(variance: f64) -> Self {
        Self { belief: Belief::vague(variance), cost: Tally::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Kind {
    ease: Belief,
    affinities: BTreeMap<Text, Record>,
}

impl Default for Kind {
    fn default() -> Self {
        Self { ease: Belief::vague(TYPE_EASE), affinities: BTreeMap::new() }
    }
}

/// What was seen of one answer.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub model: &'a Text,
    pub passed: Option<bool>,
    pub right: Option<bool>,
}

/// How often the check passes a wrong answer, and fails a right one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Errors {
    pub false_pass: f64,
    pub false_fail: f64,
}

impl Errors {
    /// The chance of what was seen if the answer is wrong, and if it is right.
    fn likelihood(self, attempt: &Attempt<'_>) -> (f64, f64) {
        let (if_wrong, if_right) = match attempt.passed {
            None => (1.0, 1.0),
            Some(true) => (self.false_pass, 1.0 - self.false_fail),
            Some(false) => (1.0 - self.false_pass, self.false_fail),
        };
        match attempt.right {
            None => (if_wrong, if_right),
            Some(true) => (0.0, if_right),
            Some(false) => (if_wrong, 0.0),
        }
    }
}

/// What a task's outcome says about one of its answers, averaged over the task's ease.
#[derive(Clone, Copy, Default)]
struct Inference {
    right: f64,
    /// The slope of the log-likelihood in the answer's log-odds, and in the spread.
    slope: f64,
    spread_slope: f64,
    /// The Fisher information about those log-odds.
    information: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Skills {
    models: BTreeMap<Text, Record>,
    types: Recent<Text, Kind, TYPES>,
    /// How much tasks of one type differ in ease, which is how much models fail together.
    spread: Belief,
    false_passes: Tally,
    false_fails: Tally,
}

impl Default for Skills {
    fn default() -> Self {
        Self {
            models: BTreeMap::new(),
            types: Recent::default(),
            spread: Belief { mean: 1.5, variance: 0.25 },
            false_passes: Tally::default(),
            false_fails: Tally::default(),
        }
    }
}

impl Skills {
    pub fn errors(&self) -> Errors {
        let rate = |tally: &Tally| tally.shrunk(CHECK_ERROR.0, CHECK_ERROR.1).clamp(0.002, 0.95);
        Errors { false_pass: rate(&self.false_passes), false_fail: rate(&self.false_fails) }
    }

    /// A model's skill over all types, `optimism` standard deviations above its mean.
    pub fn skill(&self, model: &Text, optimism: f64) -> f64 {
        self.models.get(model).map_or(Belief::vague(SKILL), |record| record.belief).hopeful(optimism)
    }

    /// The model with the highest skill over all types, of those that have been asked.
    pub fn strongest(&self) -> Option<&Text> {
        let entries = self.models.iter().map(|(model, record)| (model, record.belief.mean));
        entries.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(model, _)| model)
    }

    /// The chance that `model` is right on this type, at each level of ease.
    pub fn chances(&self, task_type: &str, model: &Text, optimism: f64) -> [f64; LEVELS] {
        let kind = self.types.get(task_type);
        let affinity = kind.and_then(|kind| kind.affinities.get(model));
        let affinity = affinity.map_or(Belief::vague(AFFINITY), |record| record.belief);
        // There are many more affinities than skills, and less to gain from each.
        let odds = self.skill(model, optimism)
            + affinity.hopeful(optimism / 3.0)
            + kind.map_or(0.0, |kind| kind.ease.mean);
        EASE.map(|ease| (1.0 / (1.0 + libm::exp(-odds - self.spread.mean * ease))).clamp(1e-6, 1.0 - 1e-6))
    }

    /// The mean cost of a call to `model` on this type, once it has been called.
    pub fn cost(&self, task_type: &str, model: &Text) -> Option<f64> {
        let anywhere = self.models.get(model)?.cost.mean()?;
        let here = self.types.get(task_type).and_then(|kind| kind.affinities.get(model));
        Some(here.map_or(anywhere, |record| record.cost.shrunk(anywhere, 2.0)))
    }

    pub fn note_cost(&mut self, task_type: &Text, model: &Text, cost: f64) {
        let (skill, _, affinity) = self.records(task_type, model);
        skill.cost.add_fading(cost, MEMORY);
        affinity.cost.add_fading(cost, MEMORY);
    }

    /// Learns from the answers to one task.
    pub fn observe(&mut self, task_type: &Text, attempts: &[Attempt<'_>]) {
        let inferred = self.infer(task_type, attempts);
        self.step(task_type, attempts, &inferred);
        let wander =
            |belief: &mut Belief, prior: f64| belief.variance = (belief.variance + WANDER).min(prior);
        self.models.values_mut().for_each(|record| wander(&mut record.belief, SKILL));
        let kind = self.types.touch(task_type);
        kind.affinities.values_mut().for_each(|record| wander(&mut record.belief, AFFINITY));
        wander(&mut kind.ease, TYPE_EASE);
    }

    /// Learns that the truth about some of the answers to an observed task has come in. Only what it
    /// adds to the check's word is learned, and it alone can tell how often the check errs.
    pub fn correct(&mut self, task_type: &Text, attempts: &[Attempt<'_>]) {
        let unconfirmed: Vec<_> =
            attempts.iter().map(|attempt| Attempt { right: None, ..*attempt }).collect();
        let (before, mut after) = (self.infer(task_type, &unconfirmed), self.infer(task_type, attempts));
        for ((after, before), attempt) in after.iter_mut().zip(before).zip(attempts) {
            after.slope -= before.slope;
            after.spread_slope -= before.spread_slope;
            after.information = (after.information - before.information).max(0.0);
            if let Some(passed) = attempt.passed {
                self.false_passes.add_share(passed, 1.0 - after.right, MEMORY);
                self.false_fails.add_share(!passed, after.right, MEMORY);
            }
        }
        self.step(task_type, attempts, &after);
    }

    fn infer(&self, task_type: &str, attempts: &[Attempt<'_>]) -> Vec<Inference> {
        let errors = self.errors();
        let chances: Vec<_> =
            attempts.iter().map(|attempt| self.chances(task_type, attempt.model, 0.0)).collect();
        let mut posterior = SHARE;
        for (attempt, chances) in attempts.iter().zip(&chances) {
            let (if_wrong, if_right) = errors.likelihood(attempt);
            posterior
                .iter_mut()
                .zip(chances)
                .for_each(|(share, p)| *share *= p * if_right + (1.0 - p) * if_wrong);
            let total: f64 = posterior.iter().sum();
            posterior = posterior.map(|share| share / total);
        }
        let infer = |(attempt, chances): (&Attempt<'_>, &[f64; LEVELS])| {
            let ((if_wrong, if_right), mut inference) = (errors.likelihood(attempt), Inference::default());
            for ((share, p), ease) in posterior.into_iter().zip(chances).zip(EASE) {
                let right = p * if_right / (p * if_right + (1.0 - p) * if_wrong);
                inference.right += share * right;
                inference.slope += share * (right - p);
                inference.spread_slope += share * (right - p) * ease;
                inference.information += share * p * (1.0 - p);
            }
            // The hidden ease takes its part of each answer's information, and so does a check that errs.
            inference.information /= 1.0 + inference.information * self.spread.mean * self.spread.mean;
            if attempt.right.is_none() {
                let reliability = 1.0 - errors.false_pass - errors.false_fail;
                inference.information *= reliability * reliability;
            }
            inference
        };
        attempts.iter().zip(&chances).map(infer).collect()
    }

    fn step(&mut self, task_type: &Text, attempts: &[Attempt<'_>], inferred: &[Inference]) {
        for (attempt, inference) in attempts.iter().zip(inferred) {
            let (skill, ease, affinity) = self.records(task_type, attempt.model);
            let beliefs = [&mut skill.belief, ease, &mut affinity.belief];
            let damping =
                1.0 + inference.information * beliefs.iter().map(|belief| belief.variance.abs()).sum::<f64>();
            for belief in beliefs {
                belief.nudge(inference.slope / damping, inference.information / damping);
            }
        }
        // One answer alone cannot tell how much models fail together.
        if attempts.len() > 1 {
            self.spread.nudge(inferred.iter().map(|inference| inference.spread_slope).sum(), 0.05);
            self.spread =
                Belief { mean: self.spread.mean.clamp(0.25, 3.0), variance: self.spread.variance.max(0.01) };
        }
    }

    fn records(&mut self, task_type: &Text, model: &Text) -> (&mut Record, &mut Belief, &mut Record) {
        let Kind { ease, affinities } = self.types.touch(task_type);
        let skill = self.models.entry(model.clone()).or_insert(Record::new(SKILL));
        (skill, ease, affinities.entry(model.clone()).or_insert(Record::new(AFFINITY)))
    }

    pub fn keep_only(&mut self, known: impl Fn(&Text) -> bool) {
        self.models.retain(|model, _| known(model));
        self.types.values_mut().for_each(|kind| kind.affinities.retain(|model, _| known(model)));
    }
}
