//! What a recording prints at its end.

use std::fmt;
use std::path::Path;

use holobiont::core::eval::Finding;
use holobiont::eval::Counts;
use holobiont::{Code, Status, Text};
use serde::Serialize;

use super::folder::Folder;
use super::plan::Plan;
use crate::cli::run::summary::mean;
use crate::cli::terminal::{cost, count, label, table};

#[derive(Serialize)]
#[serde(tag = "event", rename = "end")]
pub struct Summary {
    swarms: Vec<Row>,
    calls_made: u64,
    calls_reused: u64,
    priced: bool,
    outcomes: String,
}

/// The means are over the scored trials.
#[derive(Serialize)]
struct Row {
    swarm: Text,
    scored: usize,
    unscored: usize,
    /// Answers that the token limit cut short.
    cut: usize,
    quality: Option<f64>,
    tokens: Option<f64>,
    cost: Option<f64>,
}

impl Summary {
    pub fn new(plan: &Plan, folder: &Folder, outcomes: &Path, calls: Counts, status: &Status) -> Self {
        let mut findings = vec![Vec::new(); plan.swarms.len()];
        for trial in &plan.trials {
            findings[trial.swarm].extend(folder.finding(trial));
        }
        Self {
            swarms: plan
                .swarms
                .iter()
                .zip(findings)
                .map(|(swarm, all)| Row::new(&swarm.name, &all))
                .collect(),
            calls_made: calls.made,
            calls_reused: calls.reused,
            priced: status.priced,
            outcomes: outcomes.display().to_string(),
        }
    }

    pub fn has_scores(&self) -> bool {
        self.swarms.iter().any(|row| row.scored > 0)
    }
}

impl Row {
    fn new(swarm: &Text, all: &[&Finding]) -> Self {
        let scored = || all.iter().filter(|finding| finding.quality.is_some());
        let was_cut = |error: &holobiont::Error| error.code == Code::ReplyTruncated;
        Self {
            swarm: swarm.clone(),
            scored: scored().count(),
            unscored: all.len() - scored().count(),
            cut: all.iter().filter(|finding| finding.stopped.as_ref().is_some_and(was_cut)).count(),
            quality: mean(scored().filter_map(|finding| finding.quality)),
            tokens: mean(scored().map(|finding| (finding.input_tokens + finding.output_tokens) as f64)),
            cost: mean(scored().map(|finding| finding.cost)),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let header = ["swarm", "scored", "unscored", "quality", "tokens per task", "cost per task"];
        let rows = self.swarms.iter().map(|row| {
            let figures = [
                row.quality.map(|quality| format!("{quality:.2}")),
                row.tokens.map(|tokens| format!("{tokens:.0}")),
                row.cost.map(|amount| cost(amount, self.priced)),
            ];
            let counts = [label(&row.swarm), row.scored.to_string(), row.unscored.to_string()];
            counts.into_iter().chain(figures.map(|figure| figure.unwrap_or("-".to_owned())))
        });
        writeln!(f, "\n{}\n", table(&header, &[0], rows))?;
        if !self.priced {
            writeln!(f, "No model has a price, so cost is tokens, weighted by model size.")?;
        }
        if let cut @ 1.. = self.swarms.iter().map(|row| row.cut).sum::<usize>() {
            writeln!(f, "`max_tokens` cut {} short.", count(cut, "answer"))?;
        }
        writeln!(f, "Made {} and reused {}.", count(self.calls_made, "call"), self.calls_reused)?;
        write!(f, "Outcomes, for `eval compare` and --warm-start: {}", self.outcomes)
    }
}
