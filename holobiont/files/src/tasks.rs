//! Task files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use holobiont_core::{Code, Error, Result, Task, Text};

use super::{Row, Source, names};

/// The columns by which a header is recognised.
const USUAL: [&str; 5] = ["text", "id", "type", "expected", "messages"];
const OTHERS: [&str; 12] = [
    "system",
    "output",
    "species",
    "allow",
    "conversation",
    "embedding",
    "max_tokens",
    "temperature",
    "budget",
    "user",
    "persona",
    "domain",
];

/// The tasks of a JSON Lines, JSON or CSV file.
#[derive(Clone, Debug)]
pub struct TaskFile {
    /// Where they were read from.
    pub path: PathBuf,
    /// In the order written. There is at least one, and no two have the same id.
    pub entries: Vec<Entry>,
    /// The file's fields that mean nothing to a task.
    pub ignored: Vec<String>,
}

/// A task and its place in the file.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its `id` or, if it has none, its position counted from 1.
    pub id: Text,
    /// Whether the file gave that id.
    pub named: bool,
    /// The line on which it begins.
    pub line: usize,
    /// The task.
    pub task: Task,
}

impl TaskFile {
    /// Reads the whole file. Whether a colony can run its tasks is for that colony's `validate` to say.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::of(path, super::rows(path, &USUAL))
    }

    /// Reads the same rows from JSON that a program gave. Errors call it `name`.
    pub fn parse(name: &str, json: &str) -> Result<Self> {
        Self::of(name.as_ref(), super::json::rows(&Source::new(name.into(), "json", json), &USUAL))
    }

    fn of(path: &Path, rows: Result<Vec<Row>>) -> Result<Self> {
        let (entries, ignored) = rows.and_then(entries).map_err(|error| match error.code {
            Code::InvalidValue => Error::new(Code::InvalidTask, error.message),
            _ => error,
        })?;
        if entries.is_empty() {
            return Err(Error::new(Code::InvalidTask, "there are no tasks in it").at(path.display()));
        }
        Ok(Self { path: path.to_owned(), entries, ignored })
    }

    /// Runs `validate` on every task. The first error names its line, and says how many more there are.
    pub fn validate(&self, mut validate: impl FnMut(&Task) -> Result<()>) -> Result<()> {
        let mut faults =
            self.entries.iter().filter_map(|entry| Some((entry.line, validate(&entry.task).err()?)));
        let Some((line, mut error)) = faults.next() else { return Ok(()) };
        if let more @ 1.. = faults.count() {
            error.message += &format!(" ({more} more after it cannot run either)");
        }
        Err(error.at(format_args!("{}:{line}", self.path.display())))
    }
}

fn entries(rows: Vec<Row>) -> Result<(Vec<Entry>, Vec<String>)> {
    let mut entries = Vec::new();
    let mut lines_by_id = BTreeMap::new();
    let mut ignored = BTreeSet::new();
    for row in rows {
        check_names(&row, &mut ignored)?;
        let id = label(&row, "id")?;
        if let Some(id) = &id
            && let Some(first) = lines_by_id.insert(id.clone(), row.place.line)
        {
            return Err(row.error(format_args!("the id \"{id:.64}\" is already used on line {first}")));
        }
        entries.push(Entry {
            named: id.is_some(),
            id: id.unwrap_or_default(),
            line: row.place.line,
            task: task(&row)?,
        });
    }
    for (position, entry) in (1..).zip(&mut entries).filter(|(_, entry)| !entry.named) {
        let mut id = usize::to_string(&position);
        while lines_by_id.contains_key(&*id) {
            id.insert(0, '#');
        }
        entry.id = id.into();
    }
    unify_types(&mut entries);
    Ok((entries, ignored.into_iter().collect()))
}

/// Data sets carry fields of their own, so an unknown one is an error only if it looks like a slip.
fn check_names(row: &Row, ignored: &mut BTreeSet<String>) -> Result<()> {
    let known = || USUAL.into_iter().chain(OTHERS);
    for name in row.names() {
        if known().any(|known| known == name) || known().any(|known| names::same(name, known)) {
            continue;
        }
        if names::same(name, "tools") && row.text_or_json(name)?.is_some_and(|tools| tools != "[]") {
            return Err(row.error("a task file cannot carry `tools`, since only a program can run them"));
        }
        let absent = known().filter(|known| !row.names().any(|name| names::same(name, known)));
        if let Some(meant) = names::closest(name, absent) {
            return Err(row.error(format_args!("unknown field `{name:.64}`; did you mean `{meant}`?")));
        }
        ignored.insert(name.to_owned());
    }
    Ok(())
}

fn task(row: &Row) -> Result<Task> {
    let (text, messages) = (row.text("text")?, row.parse("messages")?);
    if text.is_none() && messages.is_none() {
        return Err(match row.names().any(|name| names::same(name, "text")) {
            true => row.error("`text` is empty"),
            false => {
                let found = row.names().take(20).collect::<Vec<_>>().join(", ");
                row.error(format_args!("a task needs a `text` field, and this has only: {found:.300}"))
            }
        });
    }
    Ok(Task {
        text: text.unwrap_or_default().into(),
        task_type: label(row, "type")?,
        expected: row.text_or_json("expected")?.map(|expected| expected.trim().into()),
        system: row.text("system")?.map(Text::from),
        messages: messages.unwrap_or_default(),
        output: row.parse("output")?,
        species: label(row, "species")?,
        allow: allowed(row)?,
        conversation: label(row, "conversation")?,
        user: label(row, "user")?,
        persona: label(row, "persona")?,
        domain: label(row, "domain")?,
        embedding: row.parse("embedding")?,
        max_tokens: count(row, "max_tokens")?,
        temperature: row.number("temperature")?,
        budget: row.parse("budget")?.unwrap_or_default(),
        ..Task::default()
    })
}

fn label(row: &Row, name: &str) -> Result<Option<Text>> {
    Ok(row.text(name)?.map(|text| text.trim().into()))
}

/// A list of models, or their names separated by commas.
fn allowed(row: &Row) -> Result<Option<Vec<Text>>> {
    match row.text_or_json("allow")? {
        Some(list) if !list.starts_with('[') => {
            Ok(Some(list.split(',').map(|name| name.trim().into()).collect()))
        }
        _ => row.parse("allow"),
    }
}

fn count(row: &Row, name: &str) -> Result<Option<u32>> {
    match row.count(name)? {
        Some(number) if f64::from(number as u32) != number => {
            Err(row.error(format_args!("`{name}` must be a whole number above 0, not {number}")))
        }
        number => Ok(number.map(|number| number as u32)),
    }
}

/// "Math" and "math" in one file are one type, under its most frequent spelling.
fn unify_types(entries: &mut [Entry]) {
    let mut counts = BTreeMap::<Text, usize>::new();
    for name in entries.iter().filter_map(|entry| entry.task.task_type.clone()) {
        *counts.entry(name).or_default() += 1;
    }
    let mut rarest_first: Vec<_> = counts.into_iter().collect();
    rarest_first.sort_by_key(|(_, count)| *count);
    let usual: BTreeMap<_, _> =
        rarest_first.into_iter().map(|(name, _)| (names::label(&name), name)).collect();
    for name in entries.iter_mut().filter_map(|entry| entry.task.task_type.as_mut()) {
        *name = usual[&names::label(name)].clone();
    }
}
