//! The paper's files that describe a whole run, under the paper's names and keys.

use std::collections::BTreeMap;

use anyhow::Result;
use holobiont::competition::{PolicyName, Trails};
use holobiont::{Config, Phase, Status, Text};
use serde::Serialize;

use super::answers::Record;
use super::folder::Folder;

pub const FILES: [&str; 5] =
    ["summary.json", "quality.json", "tau-meta.json", "tau-app.json", "tau-agent.json"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    run_id: &'a str,
    totals: Totals,
    quality_by_type: BTreeMap<&'a str, Quality>,
    ssi_by_type: BTreeMap<&'a str, Option<f64>>,
    ssi_by_type_excluding_tie_break: BTreeMap<&'a str, Option<f64>>,
    tie_break_rate: f64,
    early_tie_break_rate: f64,
    late_tie_break_rate: f64,
    final_tau_meta: &'a BTreeMap<&'a Text, BTreeMap<String, f64>>,
    fitness_records: usize,
    fossil_count: u64,
    lifecycle_phase: Phase,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    tasks_run: usize,
    generation_tokens: u64,
    avg_tokens_per_task: f64,
    avg_latency_ms_per_task: f64,
    heartbeat_count: u64,
    queen_killed: bool,
}

#[derive(Serialize)]
struct Quality {
    avg: Option<f64>,
    best: Option<f64>,
    n: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Score<'a> {
    task_id: &'a str,
    task_type: &'a str,
    species: String,
    quality: Option<f64>,
    judges: &'a [Option<f64>],
}

/// The paper's id for a species.
pub fn species_id(name: &str) -> String {
    format!("s-{name}")
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub fn by_type<'a>(records: &[&'a Record]) -> BTreeMap<&'a str, Vec<&'a Record>> {
    let mut types = BTreeMap::<_, Vec<_>>::new();
    records.iter().for_each(|record| types.entry(&*record.task_type).or_default().push(*record));
    types
}

/// The most frequent name and its share. Of equally frequent ones, it is the one that came last.
pub fn most_frequent<'a>(names: impl Iterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let (mut tallies, mut total) = (BTreeMap::<_, (usize, usize)>::new(), 0);
    for name in names {
        total += 1;
        let (count, last) = tallies.entry(name).or_default();
        (*count, *last) = (*count + 1, total);
    }
    let (name, (count, _)) = tallies.into_iter().max_by_key(|(_, tally)| *tally)?;
    Some((name, count as f64 / total as f64))
}

/// The paper's rule leaves out the species that the paper lacks, and so do its files unless a task named one.
pub fn keep_contenders(trails: &mut Trails, config: &Config, records: &[&Record]) {
    if config.routing.policy == PolicyName::Paper && config.compete.is_none() {
        let is_unused = |name: &&str| records.iter().all(|record| *record.species != **name);
        for name in ["solo", "vote", "cascade"].into_iter().filter(is_unused) {
            trails.meta.values_mut().for_each(|row| _ = row.remove(name));
        }
    }
}

/// Writes [`FILES`] for the tasks that have a final result, given in the order in which they ended.
pub fn write(
    folder: &Folder,
    run_id: &str,
    records: &[&Record],
    status: &Status,
    trails: &Trails,
) -> Result<()> {
    let with_ids =
        |row: &BTreeMap<Text, f64>| row.iter().map(|(name, tau)| (species_id(name), *tau)).collect();
    let meta = trails.meta.iter().map(|(task_type, row)| (task_type, with_ids(row))).collect();
    let types = by_type(records);
    let specialisation = |counts: fn(&Record) -> bool| {
        let index = |records: &[&Record]| {
            let winners = records.iter().filter(|record| counts(record)).map(|record| &*record.species);
            most_frequent(winners).map(|(_, share)| share)
        };
        types.iter().map(|(task_type, records)| (*task_type, index(records))).collect()
    };
    let average = |records: &[&Record], of: fn(&Record) -> u64| {
        mean(records.iter().map(|record| of(record) as f64)).unwrap_or(0.0)
    };
    let tie_rate = |records| average(records, |record| record.tie.into());
    let (early, late) = records.split_at(records.len().div_ceil(2));
    let summary = Summary {
        run_id,
        totals: Totals {
            tasks_run: records.len(),
            generation_tokens: records.iter().map(|record| record.generation_tokens).sum(),
            avg_tokens_per_task: average(records, |record| record.generation_tokens),
            avg_latency_ms_per_task: average(records, |record| record.latency_ms),
            heartbeat_count: folder.manifest.heartbeats,
            queen_killed: folder.manifest.queen_killed,
        },
        quality_by_type: types.iter().map(|(task_type, records)| (*task_type, quality(records))).collect(),
        ssi_by_type: specialisation(|_| true),
        ssi_by_type_excluding_tie_break: specialisation(|record| !record.tie),
        tie_break_rate: tie_rate(records),
        early_tie_break_rate: tie_rate(early),
        late_tie_break_rate: tie_rate(late),
        final_tau_meta: &meta,
        fitness_records: records.iter().filter(|record| record.quality.is_some()).count(),
        fossil_count: status.fossil_count,
        lifecycle_phase: status.phase,
    };
    let [summary_file, quality_file, meta_file, app_file, agent_file] = FILES;
    folder.write_json(summary_file, &summary)?;
    folder.write_json(quality_file, &records.iter().map(|record| score(record)).collect::<Vec<_>>())?;
    folder.write_json(meta_file, &meta)?;
    folder.write_json(app_file, &trails.app)?;
    folder.write_json(agent_file, &trails.agent)
}

fn quality(records: &[&Record]) -> Quality {
    let scores = || records.iter().filter_map(|record| record.quality);
    Quality { avg: mean(scores()), best: scores().reduce(f64::max), n: scores().count() }
}

fn score(record: &Record) -> Score<'_> {
    Score {
        task_id: &record.id,
        task_type: &record.task_type,
        species: species_id(&record.species),
        quality: record.quality,
        judges: &record.judges,
    }
}
