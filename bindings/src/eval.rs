//! Recording outcomes, and comparing policies on them.

use holobiont_core::eval::{self, CompareSettings, Evaluation};
use holobiont_files::outcomes;
use serde::Deserialize;
use serde_json::Value;

use crate::{Result, to_json};

/// Tasks or outcomes.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a list of rows or, where there are files, the path of one")]
pub enum TableSource {
    /// The rows that a file would have.
    Rows(Vec<Value>),
    /// The path of a file.
    #[cfg(feature = "store")]
    File(String),
}

/// One row a line, so that an error's line is the row's number.
fn lines(rows: &[Value]) -> String {
    rows.iter().map(to_json).collect::<Vec<_>>().join("\n")
}

pub(crate) fn compare(source: &TableSource, settings: &CompareSettings) -> Result<Evaluation> {
    let outcomes = match source {
        TableSource::Rows(rows) => outcomes::parse("outcomes", &lines(rows)),
        #[cfg(feature = "store")]
        TableSource::File(path) => outcomes::read(path.as_ref()),
    };
    eval::compare(&outcomes?, settings)
}

#[cfg(feature = "store")]
pub(crate) fn plan_trials(
    mut config: holobiont_core::Config,
    swarms: &[holobiont_core::Text],
    tasks: &TableSource,
    check: bool,
) -> Result<String> {
    use holobiont_core::eval::{Ceiling, Row};
    use holobiont_core::{Code, Colony, Error, Task};
    use holobiont_files::{Entry, TaskFile};

    let swarms = eval::prepare_trials(&mut config, swarms)?;
    let colony = Colony::new(config.clone(), 0)?;
    let file = match tasks {
        TableSource::Rows(rows) => TaskFile::parse("tasks", &lines(rows))?,
        TableSource::File(path) => TaskFile::read(path)?,
    };
    file.validate(|task| colony.validate(&Task { species: None, check, ..task.clone() }))?;
    let has_scorer = check || !config.judges.models.is_empty();
    if let Some(Entry { id, .. }) = file.entries.iter().find(|it| !has_scorer && it.task.expected.is_none()) {
        let message = format!("task {id}: nothing can score it; give `expected`, `check` or `judges`");
        return Err(Error::new(Code::InvalidTask, message));
    }
    let (mut trials, mut ceilings) = (Vec::new(), Vec::new());
    for swarm in &swarms {
        let all = file.entries.iter().map(|entry| eval::trial(swarm, entry.task.clone())).enumerate();
        let allowed: Vec<_> =
            all.filter(|(_, task)| colony.validate(&Task { check, ..task.clone() }).is_ok()).collect();
        ceilings.extend(allowed.iter().map(|(_, task)| Ceiling::of_trial(&config, swarm, task, check)));
        trials.push((&swarm.name, allowed));
    }
    let ceiling = ceilings.into_iter().sum::<Ceiling>().within(&config.budget);
    let rows: Vec<_> = file.entries.iter().map(|entry| Row::new(entry.id.clone(), &entry.task)).collect();
    // Not through a `Value`, which would put the properties of a task's schema out of their order.
    let [config, rows, trials, ceiling] =
        [to_json(&config), to_json(&rows), to_json(&trials), to_json(&ceiling)];
    Ok(format!(r#"{{"config":{config},"rows":{rows},"trials":{trials},"ceiling":{ceiling}}}"#))
}
