//! The variants side by side.

use std::collections::BTreeMap;

use holobiont::Text;
use holobiont::competition::Interval;
use holobiont::core::eval::paired_gain;
use serde::Serialize;

use super::variants::Variant;
use crate::cli::run::summary::{by_type, mean, most_frequent};
use crate::cli::run::{Answers, Record};
use crate::cli::terminal;

/// One variant's results. All but the counts of tasks are means for a task.
#[derive(Serialize)]
pub struct Row {
    variant: String,
    tasks: usize,
    scored: usize,
    quality: Option<f64>,
    against: Option<&'static str>,
    /// In quality, on the tasks that both have a score on.
    gain: Option<Interval>,
    /// Whether every task went to the same swarm as under `against`, with the same tokens and score.
    unchanged: bool,
    calls: f64,
    generation_tokens: f64,
    cost: f64,
    /// The mean over the types.
    ssi: f64,
    tie_break_rate: f64,
    #[serde(skip)]
    by_task: BTreeMap<Text, (Option<f64>, Text, u64)>,
}

impl Row {
    pub fn new(variant: &Variant, answers: &Answers, earlier: &[Self]) -> Self {
        let records = answers.records();
        let average = |of: fn(&Record) -> f64| mean(records.iter().map(|record| of(record))).unwrap_or(0.0);
        let facts = |it: &&Record| (it.id.clone(), (it.quality, it.swarm.clone(), it.generation_tokens));
        let by_task: BTreeMap<_, _> = records.iter().map(facts).collect();
        let other = earlier.iter().find(|row| Some(&*row.variant) == variant.against);
        let gain = other.and_then(|other| {
            paired_gain(by_task.iter().filter_map(|(id, own)| own.0.zip(other.by_task.get(id)?.0)))
        });
        let index = |records: Vec<&Record>| Some(most_frequent(records.iter().map(|it| &*it.species))?.1);
        Self {
            variant: variant.name.clone(),
            tasks: records.len(),
            scored: records.iter().filter(|record| record.quality.is_some()).count(),
            quality: mean(records.iter().filter_map(|record| record.quality)),
            against: other.and(variant.against),
            gain,
            unchanged: other.is_some_and(|other| other.by_task == by_task),
            calls: average(|record| record.calls as f64),
            generation_tokens: average(|record| record.generation_tokens as f64),
            cost: average(|record| record.cost),
            ssi: mean(by_type(&records).into_values().filter_map(index)).unwrap_or(0.0),
            tie_break_rate: average(|record| record.tie.into()),
            by_task,
        }
    }
}

pub fn text(rows: &[Row], priced: bool) -> String {
    let head = ["variant", "scored", "quality", "calls", "tokens", "cost", "SSI", "ties", "against", "gain"];
    let compares = rows.iter().any(|row| row.against.is_some());
    let shown = head.len() - if compares { 0 } else { 2 };
    let cells = rows.iter().map(|row| {
        let gain = match row.gain {
            _ if row.unchanged => "no task changed".to_owned(),
            Some(Interval { estimate, low, high }) => format!("{estimate:+.2} ({low:+.2} to {high:+.2})"),
            None => String::new(),
        };
        [
            row.variant.clone(),
            format!("{}/{}", row.scored, row.tasks),
            row.quality.map_or("-".to_owned(), |quality| format!("{quality:.2}")),
            format!("{:.1}", row.calls),
            format!("{:.0}", row.generation_tokens),
            terminal::cost(row.cost, priced),
            format!("{:.2}", row.ssi),
            format!("{:.2}", row.tie_break_rate),
            row.against.unwrap_or_default().to_owned(),
            gain,
        ]
    });
    let table = terminal::table(&head[..shown], &[0, 8, 9], cells);
    let unit = if priced { "" } else { " (tokens, weighted by model size)" };
    let mut text =
        format!("{table}\n\nMeans for a task. Tokens leave out the judges; calls and cost{unit} do not.");
    if compares {
        text += "\nA gain is in quality, on the tasks that both variants scored, with a paired 95% interval.";
    }
    text
}
