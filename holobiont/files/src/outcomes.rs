//! Reads recorded outcomes, for a replay or a warm start.
//!
//! A file is JSON Lines, JSON or CSV. Each row may have `id`, `type`, `text` and `embedding`, and gives
//! its outcomes in one of three ways:
//!
//! - `outcomes`: an object from each arm's name to its `quality`, `cost` and `answer`;
//! - `arm` (or `model`), `quality`, `cost` and `answer`: one outcome a row, joined into tasks by `id`,
//!   or else by type and text;
//! - columns such as `small.quality` and `small.cost`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::Path;

pub use holobiont_core::eval::{Outcome, Outcomes, Task};
use holobiont_core::{Code, Error, Result, Text, limits};

use crate::json::Fields;
use crate::row::Syntax;
use crate::{Row, Source, names};

const MAX_ARMS: usize = 4096;
const MAX_COST: f64 = 1e15;
const HEADER: [&str; 7] = ["outcomes", "quality", "arm", "model", "id", "type", "text"];
const OF_AN_ARM: [&str; 6] = ["quality", "cost", "answer", "tokens", "input_tokens", "output_tokens"];
const SEPARATORS: [char; 5] = ['.', '_', ' ', ':', '-'];

/// Reads a file of outcomes. An arm may be missing from any task. Errors name the line.
pub fn read(path: &Path) -> Result<Outcomes> {
    gather(&crate::rows(path, &HEADER)?, path.display())
}

/// Reads the same rows from JSON that a program gave. Errors call it `name`.
pub fn parse(name: &str, json: &str) -> Result<Outcomes> {
    gather(&crate::json::rows(&Source::new(name.into(), "json", json), &HEADER)?, name)
}

/// Whether a table has outcomes, and not only tasks.
pub fn are_in(path: &Path) -> Result<bool> {
    let tells = |name: &str| {
        let field = split_column(name).map_or(name, |(_, field)| field);
        names::same(name, "outcomes") || names::same(field, "quality")
    };
    let header = [&HEADER[..], &["messages", "expected"]].concat();
    Ok(crate::rows(path, &header)?.iter().any(|row| row.names().any(tells)))
}

fn gather(rows: &[Row], source: impl Display) -> Result<Outcomes> {
    let mut reader = Reader::default();
    rows.iter().try_for_each(|row| reader.add(row))?;
    let mut outcomes = reader.outcomes;
    outcomes.tasks.retain(|task| !task.outcomes.is_empty() || !task.unscored.is_empty());
    if outcomes.tasks.iter().all(|task| task.outcomes.is_empty()) {
        return Err(Error::new(Code::InvalidValue, "no outcome has a quality").at(source));
    }
    Ok(outcomes)
}

#[derive(Default)]
struct Reader {
    outcomes: Outcomes,
    arms: HashMap<String, usize>,
    types: HashMap<String, usize>,
    /// The latest task of each id, or of each type and text, in a file with one outcome a row.
    tasks: HashMap<(usize, String), usize>,
}

impl Reader {
    fn add(&mut self, row: &Row) -> Result<()> {
        let parts = match nested(row)? {
            Some(parts) => parts,
            None => match row.text("arm")?.or(row.text("model")?) {
                Some(arm) => return self.add_single(row, &arm),
                None => side_by_side(row)?,
            },
        };
        let task = self.task(row)?;
        parts.iter().try_for_each(|(arm, part)| self.record(part, task, arm))
    }

    fn add_single(&mut self, row: &Row, arm: &str) -> Result<()> {
        let id = row.text("id")?.map(|id| id.trim().to_owned());
        let key = match &id {
            Some(id) => Some((usize::MAX, id.clone())),
            None => Some(self.task_type(row)?).zip(row.text("text")?),
        };
        let (position, tasks) = (self.arms.get(&names::label(arm)), &self.outcomes.tasks);
        // The same text may well be asked twice; the same id may not.
        let joins =
            |&task: &usize| id.is_some() || position.is_none_or(|&at| tasks[task].outcome(at).is_none());
        let task = match key.as_ref().and_then(|key| self.tasks.get(key).copied()).filter(joins) {
            Some(task) => task,
            None => self.task(row)?,
        };
        self.tasks.extend(key.map(|key| (key, task)));
        self.record(row, task, arm)
    }

    fn task_type(&mut self, row: &Row) -> Result<usize> {
        let name = row.text("type")?;
        intern(row, name.as_deref().unwrap_or("general"), &mut self.types, &mut self.outcomes.types)
    }

    fn task(&mut self, row: &Row) -> Result<usize> {
        let embedding = row.parse::<Vec<f32>>("embedding")?;
        let usable =
            |numbers: &Vec<f32>| numbers.len() <= limits::EMBEDDING && numbers.iter().all(|x| x.is_finite());
        if !embedding.iter().all(usable) {
            return Err(
                row.error(format_args!("`embedding` must be at most {} finite numbers", limits::EMBEDDING))
            );
        }
        let task = Task {
            id: row.text("id")?.unwrap_or_else(|| row.place.line.to_string()),
            task_type: self.task_type(row)?,
            text: row.text_or_json("text")?.unwrap_or_default().into(),
            embedding,
            ..Task::default()
        };
        self.outcomes.tasks.push(task);
        Ok(self.outcomes.tasks.len() - 1)
    }

    /// An empty `quality` says that the arm ran and got no score.
    fn record(&mut self, row: &Row, task: usize, name: &str) -> Result<()> {
        if !has_quality(row) {
            return Err(row.error(format_args!("the outcome of {name:.64?} has no `quality`")));
        }
        let outcome = outcome(row).map_err(|error| {
            Error::new(error.code, format!("{} (the outcome of {name:.64?})", error.message))
        })?;
        let arm = intern(row, name, &mut self.arms, &mut self.outcomes.arms)?;
        if arm >= MAX_ARMS {
            return Err(row.error(format_args!("too many arms: the limit is {MAX_ARMS}")));
        }
        let Task { id, outcomes, unscored, .. } = &mut self.outcomes.tasks[task];
        let place = outcomes.binary_search_by_key(&arm, |(arm, _)| *arm);
        unscored.retain(|&other| other != arm);
        let Some(outcome) = outcome else {
            unscored.extend(place.is_err().then_some(arm));
            return Ok(());
        };
        let Outcome { quality, cost, .. } = outcome;
        if !(0.0..=1.0).contains(&quality) {
            return Err(row.error(format_args!("the quality of {name:?} must be from 0 to 1, not {quality}")));
        }
        if let Some(cost) = cost.filter(|cost| !(0.0..=MAX_COST).contains(cost)) {
            return Err(
                row.error(format_args!("the cost of {name:?} must be from 0 to {MAX_COST:e}, not {cost:?}"))
            );
        }
        if outcome.tokens.is_some_and(|tokens| !(0.0..=MAX_COST).contains(&tokens)) {
            return Err(row.error(format_args!("the tokens of {name:?} must be from 0 to {MAX_COST:e}")));
        }
        let Err(at) = place else {
            return Err(row.error(format_args!("task {id:?} already has an outcome of {name:?}")));
        };
        outcomes.insert(at, (arm, outcome));
        Ok(())
    }
}

/// A name's position. It is known by the first of its spellings.
fn intern(row: &Row, name: &str, known: &mut HashMap<String, usize>, names: &mut Vec<Text>) -> Result<usize> {
    let name = name.trim();
    if let Some(&position) = known.get(&names::label(name)) {
        return Ok(position);
    }
    if !(1..=limits::NAME_BYTES).contains(&name.len()) {
        return Err(
            row.error(format_args!("an arm or a type needs a name of 1 to {} bytes", limits::NAME_BYTES))
        );
    }
    names.push(name.into());
    known.insert(names::label(name), names.len() - 1);
    Ok(names.len() - 1)
}

/// Each arm under `outcomes`, with its fields as a row of their own.
fn nested(row: &Row) -> Result<Option<Vec<(String, Row)>>> {
    let Some(arms) = row.parse::<BTreeMap<String, Option<Fields>>>("outcomes")? else { return Ok(None) };
    let parts = arms.into_iter().filter_map(|(arm, fields)| {
        let fields: Vec<_> =
            fields?.0.into_iter().map(|(name, value)| (name.into(), value.get().into())).collect();
        (!fields.is_empty()).then(|| (arm, Row { place: row.place.clone(), syntax: Syntax::Json, fields }))
    });
    Ok(Some(parts.collect()))
}

/// The same of columns such as `small.quality`. An arm with neither a quality nor a cost did not run.
fn side_by_side(row: &Row) -> Result<Vec<(String, Row)>> {
    let (mut parts, mut positions) = (Vec::<(String, Row)>::new(), HashMap::new());
    for (column, value) in &row.fields {
        let Some((arm, field)) = split_column(column) else { continue };
        let position = *positions.entry(names::label(arm)).or_insert_with(|| {
            parts
                .push((arm.into(), Row { place: row.place.clone(), syntax: row.syntax, fields: Vec::new() }));
            parts.len() - 1
        });
        parts[position].1.fields.push((field.into(), value.clone()));
    }
    parts.retain(|(_, part)| has_quality(part));
    if parts.is_empty() {
        let forms = "`outcomes`, or `arm` and `quality`, or columns such as `small.quality`";
        return Err(row.error(format_args!("no outcome here: a row needs {forms}")));
    }
    parts.retain(|(_, part)| ["quality", "cost"].into_iter().any(|name| part.number(name) != Ok(None)));
    Ok(parts)
}

/// `small` and `input_tokens` of `small.input_tokens`.
fn split_column(column: &str) -> Option<(&str, &'static str)> {
    column.match_indices(SEPARATORS).find_map(|(at, _)| {
        let field = OF_AN_ARM.into_iter().find(|field| names::same(&column[at + 1..], field))?;
        Some((column[..at].trim_end_matches(SEPARATORS), field))
    })
}

fn has_quality(row: &Row) -> bool {
    row.names().any(|name| names::same(name, "quality"))
}

fn outcome(row: &Row) -> Result<Option<Outcome>> {
    let Some(quality) = row.number("quality")? else { return Ok(None) };
    let both = row.count("input_tokens")?.zip(row.count("output_tokens")?);
    let tokens = row.count("tokens")?.or(both.map(|(input, output)| input + output));
    Ok(Some(Outcome {
        quality,
        cost: row.number("cost")?,
        tokens,
        answer: row.text_or_json("answer")?.map(Text::from),
    }))
}
