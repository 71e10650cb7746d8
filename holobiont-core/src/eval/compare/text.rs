//! A comparison in words, and as a table.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::advice::Finding;
use super::{Advice, Contender, ContenderKind, Evaluation, Recommendation};
use crate::Text;
use crate::competition::{Goal, Interval};

/// `today` is the baseline's arm, and `one` the arm that suits the goal best.
pub(super) fn recommend(
    finding: &Finding,
    [today, one]: [&Text; 2],
    [one_arm, routing]: [&Contender; 2],
    goal: &Goal,
    tasks: usize,
) -> Recommendation {
    let (old, new) = (printable(today), printable(one));
    let (advice, arm, tasks_needed, text) = match *finding {
        Finding::Route => {
            let setting = match (goal.cost_weight, goal.cost_scale, goal.within) {
                (Some(weight), Some(scale), _) => {
                    format!(" and cost_weight = {weight}, cost_scale = {}", amount(scale))
                }
                (Some(weight), ..) => format!(" and cost_weight = {weight}"),
                (.., Some(within)) if within != Goal::DEFAULT_WITHIN => format!(" and within = {within}"),
                _ => String::new(),
            };
            let mix = match routing.at_equal_cost {
                Some(gain) if gain.low > 0.0 => {
                    format!(" At equal cost it beats any fixed mix of arms, by {}.", signed(gain))
                }
                Some(gain) => format!(
                    " A fixed mix of arms may do as well: at equal cost the difference is {}.",
                    signed(gain)
                ),
                None => String::new(),
            };
            let text = format!(
                "Route, with a warm start from these outcomes{setting}. Against {old}, routing {}.{mix}",
                effect(routing)
            );
            (Advice::Route, None, None, text)
        }
        Finding::Switch => {
            let text = format!(
                "Use {new} for every task. Against {old}, it {}. Routing is not shown to do better.",
                effect(one_arm)
            );
            (Advice::OneArm, Some(one), None, text)
        }
        Finding::Keep => {
            let text = format!(
                "Use {old} for every task. No other arm is shown to suit better, and routing would not pay: it {}.",
                effect(routing)
            );
            (Advice::OneArm, Some(today), None, text)
        }
        Finding::Promising { routing: routes, tasks: needed } => {
            let (name, contender) = if routes { ("routing", routing) } else { (&*new, one_arm) };
            let more = match needed {
                Some(needed) => format!("If that holds, about {needed} tasks would prove it"),
                None => "That is too near the limit for more tasks to be likely to prove it".into(),
            };
            let text = format!(
                "Too few tasks to tell. On these {tasks}, against {old}, {name} {}. {more}. Until then, use {old}.",
                effect(contender)
            );
            (Advice::TooFewTasks, Some(today), needed, text)
        }
        Finding::Unclear => {
            let text = format!(
                "Too few tasks to tell. On these {tasks}, nothing looks better than {old}, and nothing is ruled \
                 out: routing {}. Until there are more, use {old}.",
                effect(routing)
            );
            (Advice::TooFewTasks, Some(today), None, text)
        }
    };
    Recommendation { advice, arm: arm.cloned(), tasks_needed, text }
}

fn effect(contender: &Contender) -> String {
    let quality = format!("changes quality by {}", signed(contender.gain));
    match contender.saving {
        Some(Interval { estimate, low, high }) if estimate < 0.0 => {
            format!(
                "costs {} more and {quality}",
                percent(Interval { estimate: -estimate, low: -high, high: -low })
            )
        }
        Some(saving) => format!("saves {} and {quality}", percent(saving)),
        None => quality,
    }
}

fn signed(Interval { estimate, low, high }: Interval) -> String {
    let [estimate, low, high] = [estimate, low, high].map(|gain| libm::round(gain * 1e3) / 1e3 + 0.0);
    format!("{estimate:+.3} ({low:+.3} to {high:+.3})")
}

fn percent(Interval { estimate, low, high }: Interval) -> String {
    // Adding zero turns the −0 of a rounded sliver into 0.
    let [estimate, low, high] = [estimate, low, high].map(|share| libm::round(share * 100.0) + 0.0);
    format!("{estimate}% ({low}% to {high}%)")
}

/// To three significant digits, or whole.
fn amount(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - libm::floor(libm::log10(value))).clamp(0.0, 12.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// Names come from users' files, and must not act on a terminal.
fn printable(name: &str) -> String {
    name.escape_debug().to_string()
}

impl Evaluation {
    fn cells(&self, contender: &Contender) -> [String; 7] {
        let against = |text: String| if contender.gain == Interval::default() { String::new() } else { text };
        let is_baseline = contender.name == self.baseline;
        [
            printable(&contender.name),
            format!("{:.3}", contender.quality.estimate),
            if is_baseline { "baseline".into() } else { against(signed(contender.gain)) },
            contender.at_equal_cost.map(|_| amount(contender.cost)).unwrap_or_default(),
            contender.tokens.filter(|_| !self.by_tokens).map(amount).unwrap_or_default(),
            against(contender.saving.map(percent).unwrap_or_default()),
            contender
                .at_equal_cost
                .filter(|gain| *gain != Interval::default())
                .map(signed)
                .unwrap_or_default(),
        ]
    }

    fn write_table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut arms, policies): (Vec<_>, Vec<_>) =
            self.contenders.iter().partition(|contender| contender.kind == ContenderKind::Arm);
        crate::order::sort_by(&mut arms, |a, b| b.quality.estimate.total_cmp(&a.quality.estimate));
        let groups =
            [policies, arms].map(|group| group.into_iter().map(|it| self.cells(it)).collect::<Vec<_>>());
        let cost = if self.by_tokens { "tokens" } else { "cost" };
        let head =
            ["policy", "quality", "gain", cost, "tokens", "saving", "gain at equal cost"].map(String::from);
        let width = |column: usize| {
            let widest = groups.iter().flatten().map(|row| row[column].chars().count()).max().unwrap_or(0);
            if widest == 0 { 0 } else { widest.max(head[column].len()) }
        };
        let widths: [usize; 7] = core::array::from_fn(width);
        let second_head =
            core::array::from_fn(|column| if column == 0 { "arm".into() } else { String::new() });
        let empty = Default::default();
        for row in [&head].into_iter().chain(&groups[0]).chain([&empty, &second_head]).chain(&groups[1]) {
            let mut line = format!("{:<1$}", row[0], widths[0]);
            for (cell, &width) in row.iter().zip(&widths).skip(1).filter(|(_, width)| **width > 0) {
                line += &format!("  {cell:>width$}");
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }

    fn write_coverage(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let all = self.tasks + self.left_out;
        if self.left_out > 0 {
            writeln!(
                f,
                "Left out for all arms alike, since one has no score: {} of {all} tasks.",
                self.left_out
            )?;
        }
        for line in self.coverage.iter().filter(|line| line.scored < all || !line.compared) {
            let (name, absent) = (printable(&line.arm), all.saturating_sub(line.scored + line.unscored));
            let aside = if line.compared { "" } else { "; not compared" };
            writeln!(
                f,
                "  {name}: {} scored, {} unscored, {absent} not run{aside}",
                line.scored, line.unscored
            )?;
        }
        Ok(())
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { tasks, seeds, .. } = self;
        let goal = match self.cost_weight {
            Some(weight) => format!("cost weight {weight}"),
            None => format!("tolerance {}", self.tolerance),
        };
        writeln!(f, "{tasks} tasks, {seeds} seeds, {goal}. Means for a task, with paired 95% intervals.")?;
        self.write_coverage(f)?;
        writeln!(f)?;
        self.write_table(f)?;
        writeln!(f, "\nbest_fixed is the strongest arm, and best_value the one arm that suits the goal.")?;
        writeln!(f, "They and adaptive_warm are fitted to other tasks than they are scored on.")?;
        write!(f, "\n{}", self.recommendation.text)
    }
}
