//! The experiment's 40 tasks, and the check of those that ask for a regular expression.

use std::sync::Arc;

use holobiont::input::Entry;
use holobiont::{Task, Text};
use regex::RegexBuilder;
use serde::Deserialize;

use crate::cli::run::{Item, Scorer, identify};

const ASKS_FOR_ANSWER: &str = "End your reply with a line that begins with \"Answer:\".";
const ASKS_FOR_PATTERN: &str = "It must match the whole string, and use no look-around or back-reference. \
    End your reply with the expression between backticks.";

#[derive(Deserialize)]
struct File {
    task: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    id: Text,
    text: String,
    expected: Option<Text>,
    #[serde(default)]
    accept: Vec<String>,
    #[serde(default)]
    reject: Vec<String>,
}

pub fn items() -> Vec<Item> {
    let File { task: written } = toml::from_str(include_str!("tasks.toml")).expect("the tasks are tested");
    let mut items = identify(written.iter().enumerate().map(|(at, task)| task.entry(at + 1)).collect());
    for (item, task) in items.iter_mut().zip(written).filter(|(_, task)| !task.accept.is_empty()) {
        item.scorer = Some(Arc::new(move |answer: &str| task.score(answer)) as Scorer);
    }
    items
}

impl Written {
    fn entry(&self, line: usize) -> Entry {
        let text = match (&self.expected, self.accept.is_empty()) {
            (Some(_), _) => format!("{}\n\n{ASKS_FOR_ANSWER}", self.text),
            (None, false) => format!("{} {ASKS_FOR_PATTERN}", self.text),
            (None, true) => self.text.clone(),
        };
        let task_type = self.id.split('-').next().map(Text::from);
        let task = Task { task_type, expected: self.expected.clone(), ..Task::new(text) };
        Entry { id: self.id.clone(), named: true, line, task }
    }

    /// The share of good strings that it accepts, times the share of bad ones that it rejects.
    ///
    /// The expression is only ever data to an engine that runs in bounded memory and linear time.
    fn score(&self, answer: &str) -> f64 {
        let whole = format!("^(?:{})$", pattern(answer));
        let Ok(regex) = RegexBuilder::new(&whole).size_limit(1 << 22).build() else { return 0.0 };
        let matched = |texts: &[String]| {
            texts.iter().filter(|text| regex.is_match(text)).count() as f64 / texts.len() as f64
        };
        matched(&self.accept) * (1.0 - matched(&self.reject))
    }
}

/// The last line of what stands last between backticks, without the quotes of Python or JavaScript.
fn pattern(answer: &str) -> &str {
    let quoted = answer.rsplit('`').skip(1).find(|part| !part.trim().is_empty());
    let line = quoted.unwrap_or(answer).trim().lines().last().unwrap_or_default().trim();
    let quotes = [("r\"", "\""), ("r'", "'"), ("\"", "\""), ("'", "'"), ("/", "/")];
    quotes.iter().find_map(|(open, close)| line.strip_prefix(open)?.strip_suffix(close)).unwrap_or(line)
}
