//! What a run prints at its end.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;
use holobiont::{Colony, Status};

use super::answers::{Answers, Record};
use super::summary::{by_type, mean, most_frequent};
use crate::cli::state::NOT_LEARNING;
use crate::cli::terminal::{self, cost, count, label};

/// The types that get a line; summary.json has them all.
const SHOWN: usize = 20;

pub async fn print(answers: &Answers, colony: &Colony, folder: &Path) -> Result<()> {
    let all = answers.records();
    let answered: Vec<_> = all.iter().copied().filter(|record| record.has_answer).collect();
    if answered.is_empty() {
        return Ok(());
    }
    let (status, report) = (colony.status().await?, colony.report().await?);
    let calls = count(all.iter().map(|record| record.calls).sum::<u64>(), "call");
    let spent = cost(all.iter().map(|record| record.cost).sum(), status.priced);
    let unit = if status.priced { "" } else { " (tokens, weighted by model size)" };
    let scored = quality(&answered).map(|quality| format!("quality {quality:.2}, ")).unwrap_or_default();
    let mut lines = vec![
        String::new(),
        winners(&answered, status.priced),
        String::new(),
        format!(
            "Answered {} of {}: {scored}{calls}, cost {spent}{unit}.",
            answered.len(),
            count(answers.tasks(), "task")
        ),
        learning(&answered, &status),
    ];
    lines.extend(status.frozen.then(|| "Frozen: nothing new is tried until --freeze=false.".to_owned()));
    lines.extend(report.against_baseline.map(|comparison| comparison.to_string()));
    lines.push(format!("Answers: {}", folder.join(super::answers::FILE).display()));
    lines.push(format!("Report: holobiont viz {}", folder.display()));
    terminal::line(lines.join("\n"))
}

pub async fn print_json(answers: &Answers, colony: &Colony, folder: &Path) -> Result<()> {
    let all = answers.records();
    terminal::json(&serde_json::json!({
        "event": "end",
        "total": answers.tasks(),
        "answered": all.iter().filter(|record| record.has_answer).count(),
        "failed": all.iter().filter_map(|record| record.failure()).count(),
        "quality": quality(&all),
        "calls": all.iter().map(|record| record.calls).sum::<u64>(),
        "cost": all.iter().map(|record| record.cost).sum::<f64>(),
        "priced": colony.status().await?.priced,
        "folder": folder.display().to_string(),
    }))
}

fn quality(records: &[&Record]) -> Option<f64> {
    mean(records.iter().filter_map(|record| record.quality))
}

fn mean_cost(records: &[&Record], priced: bool) -> String {
    cost(mean(records.iter().map(|record| record.cost)).unwrap_or(0.0), priced)
}

/// A type's winner is the swarm that answered most of its later half, since the earlier is spent on trying.
fn winners(records: &[&Record], priced: bool) -> String {
    let mut types: Vec<_> = by_type(records).into_iter().collect();
    types.sort_by_key(|(_, records)| Reverse(records.len()));
    let rows = types.iter().take(SHOWN).map(|(task_type, records)| {
        let later = records[records.len() / 2..].iter().map(|record| &*record.swarm);
        let (winner, _) = most_frequent(later).unwrap_or_default();
        let won: Vec<_> = records.iter().copied().filter(|record| *record.swarm == *winner).collect();
        [
            label(task_type),
            records.len().to_string(),
            label(winner),
            won.len().to_string(),
            quality(&won).map_or("-".to_owned(), |quality| format!("{quality:.2}")),
            mean_cost(&won, priced),
        ]
    });
    let table =
        terminal::table(&["type", "tasks", "winner", "answered", "quality", "cost per task"], &[0, 2], rows);
    match types.len().saturating_sub(SHOWN) {
        0 => table,
        more => format!("{table}\nand {}", count(more, "more type")),
    }
}

fn learning(records: &[&Record], status: &Status) -> String {
    // Halves of each type, so that a file sorted by type does not look like progress.
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for records in by_type(records).into_values() {
        let half = records.len() / 2;
        early.extend_from_slice(&records[..half]);
        late.extend_from_slice(&records[records.len() - half..]);
    }
    match (quality(&early), quality(&late)) {
        _ if !status.learning => NOT_LEARNING.to_owned(),
        (Some(before), Some(after)) if early.len() >= 5 => format!(
            "Learning: from the first half of the tasks to the second, quality {before:.2} → {after:.2}{}, cost per task {} → {}.",
            if (after - before).abs() <= chance(&early, &late) { " (within chance)" } else { "" },
            mean_cost(&early, status.priced),
            mean_cost(&late, status.priced),
        ),
        _ if quality(records).is_none() => {
            "Not learning from this run: none of its answers was scored.".to_owned()
        }
        _ => "Learning, though these are too few scored answers to show it.".to_owned(),
    }
}

/// How far apart the mean qualities of two like sets of tasks may fall, 19 times in 20.
fn chance(early: &[&Record], late: &[&Record]) -> f64 {
    let scores = |records: &[&Record]| records.iter().filter_map(|record| record.quality).collect::<Vec<_>>();
    let (early, late) = (scores(early), scores(late));
    let all = || early.iter().chain(&late).copied();
    let centre = mean(all()).unwrap_or(0.0);
    let variance = mean(all().map(|score| (score - centre).powi(2))).unwrap_or(0.0);
    1.96 * (variance / early.len() as f64 + variance / late.len() as f64).sqrt()
}
