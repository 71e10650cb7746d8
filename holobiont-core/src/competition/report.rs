//! What was spent and scored, and how that compares with the baseline.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::Lesson;
use super::baseline::Baseline;
use super::recent::Recent;
use super::why::Amount;
use crate::Text;
use crate::tally::Tally;

/// At least this many of the latest types are listed. The totals count them all.
const TYPES: usize = 1024;
/// The types that the table shows.
const SHOWN: usize = 30;

/// An estimate, with a 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Interval {
    /// The best guess.
    pub estimate: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// How routing has done against sending every task to the baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comparison {
    /// The baseline's arm.
    pub baseline: Text,
    /// The tasks since it became the baseline, without those whose species was forced.
    pub tasks: u64,
    /// How many of them another arm answered.
    pub taken_over: u64,
    /// How many shadow runs there were.
    pub shadow_runs: u64,
    /// What they cost.
    pub shadow_cost: f64,
    /// What the baseline alone would have cost, by estimate.
    pub baseline_cost: f64,
    /// The share of that which was saved, with shadow runs paid for. `None` until its cost is known.
    pub saving: Option<Interval>,
    /// The mean quality served, minus the baseline's on the same tasks.
    pub quality: Interval,
}

/// The tasks of one type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TypeReport {
    /// The type.
    #[serde(rename = "type")]
    pub task_type: Text,
    /// How many have an outcome.
    pub tasks: u64,
    /// Their mean quality, if any was scored.
    pub quality: Option<f64>,
    /// What they cost together.
    pub cost: f64,
    /// How many each arm answered.
    pub arms: BTreeMap<Text, u64>,
    /// The challenger that has taken the type over from the baseline.
    pub champion: Option<Text>,
}

/// What a router has served so far. `Display` gives it as a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// How many tasks have an outcome.
    pub tasks: u64,
    /// Their mean quality, if any was scored.
    pub quality: Option<f64>,
    /// What their answers cost together, without shadow runs.
    pub cost: f64,
    /// Present if there is a baseline.
    pub against_baseline: Option<Comparison>,
    /// The latest types, the busiest first.
    pub types: Vec<TypeReport>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Account {
    cost: Tally,
    quality: Tally,
}

impl Account {
    fn add(&mut self, lesson: &Lesson) {
        if let Some(cost) = lesson.cost {
            self.cost.add(cost);
        }
        if let Some(quality) = lesson.quality {
            self.quality.score(quality, lesson.replaces, f64::INFINITY);
        }
    }

    /// A host reports the cost of every task, or of none.
    fn tasks(&self) -> u64 {
        self.cost.count.max(self.quality.count) as u64
    }
}

/// The accounts of served tasks, by type and arm.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    all: Account,
    types: Recent<Text, BTreeMap<Text, Box<Account>>, TYPES>,
}

impl Ledger {
    pub fn add(&mut self, lesson: &Lesson) {
        self.all.add(lesson);
        self.types.touch(&lesson.ticket.task_type).entry(lesson.ticket.arm.clone()).or_default().add(lesson);
    }

    /// Drops the lines of an arm that is gone. The totals keep its tasks.
    pub fn forget(&mut self, arm: &Text) {
        self.types.values_mut().for_each(|arms| _ = arms.remove(arm));
    }

    pub fn report(&self, baseline: Option<&Baseline>) -> Report {
        let line = |(task_type, arms): (&Text, &BTreeMap<Text, Box<Account>>)| {
            let total = |part: fn(&Account) -> f64| arms.values().map(|account| part(account)).sum::<f64>();
            let scored = total(|account| account.quality.count);
            TypeReport {
                task_type: task_type.clone(),
                tasks: total(|account| account.tasks() as f64) as u64,
                quality: (scored > 0.0).then(|| total(|account| account.quality.sum) / scored),
                cost: total(|account| account.cost.sum),
                arms: crate::order::map(arms.iter().map(|(arm, account)| (arm.clone(), account.tasks()))),
                champion: baseline.and_then(|baseline| baseline.champion(task_type).cloned()),
            }
        };
        let mut types: Vec<_> = self.types.iter().map(line).filter(|line| line.tasks > 0).collect();
        crate::order::sort_by(&mut types, |a, b| {
            b.tasks.cmp(&a.tasks).then_with(|| a.task_type.cmp(&b.task_type))
        });
        Report {
            tasks: self.all.tasks(),
            quality: self.all.quality.mean(),
            cost: self.all.cost.sum,
            against_baseline: baseline.map(Baseline::comparison),
            types,
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { baseline, tasks, taken_over, shadow_runs, .. } = self;
        writeln!(
            f,
            "Against {baseline}: other arms answered {taken_over} of {tasks} tasks (95% intervals)."
        )?;
        if let Some(Interval { estimate, low, high }) = self.saving {
            let ([estimate, low, high], paid) =
                ([estimate, low, high].map(|share| share * 100.0), Amount(self.shadow_cost));
            writeln!(
                f,
                "  saving   {estimate:.1}% ({low:.1}% to {high:.1}%), after {paid} for {shadow_runs} shadow runs"
            )?;
        }
        let Interval { estimate, low, high } = self.quality;
        write!(f, "  quality  {estimate:+.3} ({low:+.3} to {high:+.3})")
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let quality =
            |quality: Option<f64>| quality.map_or("-".into(), |quality| alloc::format!("{quality:.3}"));
        write!(f, "{} tasks, quality {}, cost {}.", self.tasks, quality(self.quality), Amount(self.cost))?;
        if let Some(comparison) = &self.against_baseline {
            write!(f, "\n{comparison}")?;
        }
        if !self.types.is_empty() {
            write!(f, "\n\n{:<24} {:>7} {:>7} {:>10}  answered most by", "type", "tasks", "quality", "cost")?;
        }
        for line in self.types.iter().take(SHOWN) {
            // Types come from users, and must not act on a terminal.
            let (name, cost) = (line.task_type.escape_debug().to_string(), Amount(line.cost));
            write!(f, "\n{name:<24} {:>7} {:>7} {cost:>10}", line.tasks, quality(line.quality))?;
            if let Some((arm, tasks)) = line.arms.iter().max_by_key(|(_, tasks)| **tasks) {
                write!(f, "  {arm} ({tasks})")?;
            }
            if let Some(champion) = &line.champion {
                write!(f, "; taken over by {champion}")?;
            }
        }
        match self.types.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\nand {more} more types"),
        }
    }
}
