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
use serde_json::Value;

use crate::{Row, Source};

const MAX_ARMS: usize = 4096;
const MAX_COST: f64 = 1e15;
const HEADER: [&str; 7] = ["outcomes", "quality", "arm", "model", "id", "type", "text"];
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
        ["outcomes", "quality"].contains(&&*folded(name)) || quality_prefix(name.trim()).is_some()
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
        if let Some(nested) = row.parse::<BTreeMap<String, Option<BTreeMap<String, Value>>>>("outcomes")? {
            let task = self.task(row)?;
            for (arm, fields) in nested {
                if let Some(fields) = fields.filter(|fields| !fields.is_empty()) {
                    self.record(row, task, &arm, nested_outcome(row, &arm, &fields)?)?;
                }
            }
            return Ok(());
        }
        if let Some(arm) = row.text("arm")?.or(row.text("model")?) {
            return self.add_single(row, &arm);
        }
        let prefixes: Vec<&str> = row.names().filter_map(quality_prefix).collect();
        if prefixes.is_empty() {
            let forms = "`outcomes`, or `arm` and `quality`, or columns such as `small.quality`";
            return Err(row.error(format_args!("no outcome here: a row needs {forms}")));
        }
        let task = self.task(row)?;
        for prefix in prefixes {
            let outcome = flat_outcome(row, prefix)?;
            if outcome.is_some() || row.number(&format!("{prefix}cost"))?.is_some() {
                self.record(row, task, prefix.trim_end_matches(SEPARATORS), outcome)?;
            }
        }
        Ok(())
    }

    fn add_single(&mut self, row: &Row, arm: &str) -> Result<()> {
        if !row.names().any(|name| name.eq_ignore_ascii_case("quality")) {
            return Err(row.error("`quality` is missing"));
        }
        let id = row.text("id")?.map(|id| id.trim().to_owned());
        let key = match &id {
            Some(id) => Some((usize::MAX, id.clone())),
            None => Some(self.task_type(row)?).zip(row.text("text")?),
        };
        let (position, tasks) = (self.arms.get(&folded(arm)), &self.outcomes.tasks);
        // The same text may well be asked twice; the same id may not.
        let joins =
            |&task: &usize| id.is_some() || position.is_none_or(|&at| tasks[task].outcome(at).is_none());
        let task = match key.as_ref().and_then(|key| self.tasks.get(key).copied()).filter(joins) {
            Some(task) => task,
            None => self.task(row)?,
        };
        self.tasks.extend(key.map(|key| (key, task)));
        self.record(row, task, arm, flat_outcome(row, "")?)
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
            id: row.text("id")?.unwrap_or_else(|| row.line().to_string()),
            task_type: self.task_type(row)?,
            text: row.text_or_json("text")?.unwrap_or_default().into(),
            embedding,
            ..Task::default()
        };
        self.outcomes.tasks.push(task);
        Ok(self.outcomes.tasks.len() - 1)
    }

    /// With no `outcome`, the arm ran and got no score.
    fn record(&mut self, row: &Row, task: usize, name: &str, outcome: Option<Outcome>) -> Result<()> {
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

/// Spellings that differ only in case or a full stop are one name, known by the first of them.
fn folded(name: &str) -> String {
    name.trim().trim_end_matches('.').to_lowercase()
}

fn intern(row: &Row, name: &str, known: &mut HashMap<String, usize>, names: &mut Vec<Text>) -> Result<usize> {
    let name = name.trim();
    if let Some(&position) = known.get(&folded(name)) {
        return Ok(position);
    }
    if !(1..=limits::NAME_BYTES).contains(&name.len()) {
        return Err(
            row.error(format_args!("an arm or a type needs a name of 1 to {} bytes", limits::NAME_BYTES))
        );
    }
    names.push(name.into());
    known.insert(folded(name), names.len() - 1);
    Ok(names.len() - 1)
}

/// `small.` of `small.quality`.
fn quality_prefix(column: &str) -> Option<&str> {
    let (prefix, suffix) = column.split_at_checked(column.len().checked_sub("quality".len())?)?;
    (suffix.eq_ignore_ascii_case("quality") && prefix.ends_with(SEPARATORS)).then_some(prefix)
}

fn flat_outcome(row: &Row, prefix: &str) -> Result<Option<Outcome>> {
    let Some(quality) = row.number(&format!("{prefix}quality"))? else { return Ok(None) };
    let answer = row.text_or_json(&format!("{prefix}answer"))?.map(Text::from);
    let number = |name: &str| row.number(&format!("{prefix}{name}"));
    Ok(Some(Outcome { quality, cost: number("cost")?, tokens: tokens(number)?, answer }))
}

fn tokens(number: impl Fn(&str) -> Result<Option<f64>>) -> Result<Option<f64>> {
    let both = number("input_tokens")?.zip(number("output_tokens")?);
    Ok(number("tokens")?.or(both.map(|(input, output)| input + output)))
}

fn nested_outcome(row: &Row, arm: &str, fields: &BTreeMap<String, Value>) -> Result<Option<Outcome>> {
    let field = |name: &str| {
        fields.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|field| field.1)
    };
    let number = |name: &str| {
        let Some(value) = field(name).filter(|value| !value.is_null()) else { return Ok(None) };
        let written = || value.as_str()?.trim().parse().ok();
        let number = value.as_f64().or(value.as_bool().map(f64::from)).or_else(written);
        let refuse = || {
            row.error(format_args!("the {name} of {arm:?} must be a number, not {:.40}", value.to_string()))
        };
        number.map(Some).ok_or_else(refuse)
    };
    if field("quality").is_none() {
        return Err(row.error(format_args!("the outcome of {arm:?} has no `quality`")));
    }
    let Some(quality) = number("quality")? else { return Ok(None) };
    let answer = field("answer").filter(|answer| !answer.is_null());
    let answer = answer.map(|answer| answer.as_str().map_or_else(|| answer.to_string().into(), Text::from));
    let answer = answer.filter(|answer| !answer.is_empty());
    Ok(Some(Outcome { quality, cost: number("cost")?, tokens: tokens(number)?, answer }))
}
