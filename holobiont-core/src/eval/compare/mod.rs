//! Sets policies and fixed arms side by side on the same tasks, and recommends one.
//!
//! Whatever is fitted to outcomes (a choice of arm, a mix of arms, a warm start) is fitted to four fifths of
//! the tasks and scored on the rest, in turn. So nothing is judged on a task that it has seen.

mod advice;
mod common;
mod fixed;
mod result;
mod stats;
mod text;
mod track;

use alloc::vec::Vec;
use core::ops::Range;

use serde::{Deserialize, Serialize};

use self::advice::Judge;
use self::common::Common;
use self::fixed::Means;
pub use self::result::{Advice, Contender, ContenderKind, Coverage, Evaluation, Recommendation};
pub use self::stats::paired_gain;
use self::track::Track;
use super::{Outcomes, Policy, Replay, Scenario, shuffled};
use crate::competition::{Goal, Routing};
use crate::error::ensure;
use crate::{Result, Text};

const FOLDS: usize = 5;
const MOST_SEEDS: u64 = 1000;
/// A contender aims inside the tolerance, or no number of tasks could show that it stays there.
const AIM: f64 = 0.8;

/// What [`compare`] is told. Nothing is needed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CompareSettings {
    /// The arm that you use today. Left out, the fixed arm with the highest quality.
    pub baseline: Option<Text>,
    /// The mean quality that may be lost to save money.
    pub tolerance: f64,
    /// Judges by quality − this × cost ÷ the dearest arm's mean cost, and not by the tolerance.
    pub cost_weight: Option<f64>,
    /// The policies to run from cold, beside the warm default policy and the fixed arms.
    pub policies: Vec<Policy>,
    /// The only arms to consider. Left out, all that were scored on at least half as many tasks as any other.
    pub arms: Option<Vec<Text>>,
    /// Takes tokens as the cost, whatever was paid for them.
    pub by_tokens: bool,
    /// How many orders of the tasks to average. Left out, 20, and down to 4 for many thousands of tasks.
    pub seeds: Option<u64>,
}

impl Default for CompareSettings {
    fn default() -> Self {
        Self {
            baseline: None,
            tolerance: Routing::default().tolerance,
            cost_weight: None,
            policies: [Policy::Adaptive, Policy::Paper, Policy::Random].into(),
            arms: None,
            by_tokens: false,
            seeds: None,
        }
    }
}

impl CompareSettings {
    /// Refuses a setting that is out of range, and names it.
    pub fn validate(&self) -> Result<()> {
        Routing { tolerance: self.tolerance, cost_weight: self.cost_weight, ..Routing::default() }
            .validate()?;
        let is_sound = self.seeds.is_none_or(|seeds| (2..=MOST_SEEDS).contains(&seeds));
        ensure!(is_sound, InvalidConfig, "`seeds` must lie between 2 and {MOST_SEEDS}");
        for policy in &self.policies {
            ensure!(
                *policy != Policy::BestSingle,
                InvalidConfig,
                "`policies`: best_single is chosen in hindsight; best_fixed, which is not, is always compared"
            );
        }
        Ok(())
    }

    fn within(&self) -> f64 {
        libm::round(AIM * self.tolerance * 1e6) / 1e6
    }
}

/// Compares routing with fixed arms on recorded outcomes. The same outcomes and settings give the same result.
pub fn compare(recorded: &Outcomes, settings: &CompareSettings) -> Result<Evaluation> {
    settings.validate()?;
    let common = Common::of(recorded, settings)?;
    let data = &common.data;
    let (tasks, arms) = (data.tasks.len(), data.arms.len());
    let seeds = settings.seeds.unwrap_or((40_000 / tasks as u64).clamp(4, 20));
    let mut replay = Replay::new(data, Scenario::Full, settings.cost_weight.unwrap_or(0.0))?;
    if settings.cost_weight.is_none() {
        replay.routing = Goal::within(settings.within()).into();
    }
    let goal = replay.routing.goal();
    let price = goal.cost_weight.map(|weight| goal.cost_scale.map_or(0.0, |scale| weight / scale));
    let judge = Judge { tolerance: settings.tolerance, price };
    let suited = |means: &Means| match price {
        Some(price) => means.most_rewarding(price),
        None => means.cheapest_within(AIM * settings.tolerance),
    };

    let splits: Vec<Split> = (0..seeds).map(|seed| Split::new(&common, seed)).collect();
    let held_out = |choose: &dyn Fn(&Means) -> usize| Track::held_out(&common, &splits, choose);
    let mut tracks = alloc::vec![
        (ContenderKind::HeldOut, Text::from("best_fixed"), held_out(&Means::strongest)),
        (ContenderKind::HeldOut, Text::from("best_value"), held_out(&suited)),
        (ContenderKind::Warm, Text::from("adaptive_warm"), Track::warm(&common, &replay, &splits)?),
    ];
    for (at, &policy) in settings.policies.iter().enumerate() {
        if !settings.policies[..at].contains(&policy) {
            let track = Track::cold(&common, &replay, policy, &splits)?;
            tracks.push((ContenderKind::Cold, policy.name().into(), track));
        }
    }
    let first_arm = tracks.len();
    tracks.extend((0..arms).map(|arm| (ContenderKind::Arm, data.arms[arm].clone(), held_out(&|_| arm))));

    let base = common.baseline.map_or(0, |arm| first_arm + arm);
    let baseline = &tracks[base].2;
    let contender = |(kind, name, track): &(ContenderKind, Text, Track)| {
        let mix = track.at_equal_cost(&common, &splits);
        Contender {
            name: name.clone(),
            kind: *kind,
            quality: track.quality(),
            cost: track.cost.mean(),
            tokens: common.has_tokens.then_some(track.tokens),
            unscored: track.unscored(&common),
            gain: track.gain_over(baseline),
            saving: track.saving_over(baseline).filter(|_| common.has_costs),
            at_equal_cost: common.has_costs.then(|| track.gain_over(&mix)),
            shares: data
                .arms
                .iter()
                .cloned()
                .zip(track.shares.iter().copied())
                .filter(|s| s.1 > 0.0)
                .collect(),
        }
    };
    let overall = Means::of(&common, 0..tasks);
    let (today, one) = (common.baseline.unwrap_or(overall.strongest()), suited(&overall));
    let finding = judge.find(&common, baseline, (one != today).then_some(&tracks[1].2), &tracks[2].2);
    let contenders: Vec<Contender> = tracks.iter().map(contender).collect();
    let arms = [today, one].map(|arm| &data.arms[arm]);
    let recommendation = text::recommend(&finding, arms, [&contenders[1], &contenders[2]], &goal, tasks);
    Ok(Evaluation {
        tasks,
        left_out: recorded.tasks.len() - tasks,
        seeds,
        baseline: tracks[base].1.clone(),
        tolerance: settings.tolerance,
        cost_weight: settings.cost_weight,
        by_tokens: settings.by_tokens,
        coverage: common.coverage,
        contenders,
        recommendation,
    })
}

/// One seed's order of the tasks, cut into folds.
struct Split {
    order: Vec<usize>,
    /// For each fold, the arms' means on the other folds.
    means: Vec<Means>,
}

impl Split {
    fn new(common: &Common, seed: u64) -> Self {
        let mut split = Self { order: shuffled(common.data.tasks.len(), seed), means: Vec::new() };
        let folds = 0..FOLDS.min(split.order.len());
        split.means = folds.map(|fold| Means::of(common, split.outside(fold))).collect();
        split
    }

    fn span(&self, fold: usize) -> Range<usize> {
        let (tasks, folds) = (self.order.len(), FOLDS.min(self.order.len()));
        tasks * fold / folds..tasks * (fold + 1) / folds
    }

    fn fold(&self, fold: usize) -> &[usize] {
        &self.order[self.span(fold)]
    }

    fn outside(&self, fold: usize) -> Vec<usize> {
        let Range { start, end } = self.span(fold);
        [&self.order[..start], &self.order[end..]].concat()
    }
}
