//! When a run stops early, and what it says of its failures: each cause once.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use holobiont::{Code, Error, FailureKind, Model, Outcome};

use super::answers::{Answers, Record, is_final};
use crate::cli::interrupt::Interrupted;
use crate::cli::options::Setup;
use crate::cli::terminal::{self, count, label};

/// So many failures with no success between them are no fault of the tasks.
const FAILURES_IN_A_ROW: usize = 8;
/// How long a model that has never answered may stay out of reach.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Trouble {
    pub interrupted: bool,
    /// Whether running tasks are cancelled too. Their calls are paid for, so mostly they may finish.
    pub abandons_tasks: bool,
    /// Why no more tasks start.
    fatal: Option<String>,
    in_a_row: usize,
}

impl Trouble {
    pub fn stops_run(&self) -> bool {
        self.interrupted || self.fatal.is_some()
    }

    /// Why no more tasks start, unless it was an interruption.
    pub fn cause(&self) -> Option<&str> {
        self.fatal.as_deref()
    }

    pub fn stop(&mut self, cause: impl ToString) {
        self.fatal.get_or_insert_with(|| cause.to_string());
    }

    /// Stops the run if a model is set up wrongly, or is out of reach with nothing to stand in for it.
    pub fn review(&mut self, setup: &Setup, a_task_failed: bool) {
        let (models, silences) = (&setup.settings.colony.models, setup.watch.silences());
        let is_silent = |model: &Model| silences.iter().any(|silence| silence.model == model.name);
        let all_are_silent = models.iter().filter(|model| model.answers).all(is_silent);
        for silence in &silences {
            let only_judges = models.iter().any(|model| model.name == silence.model && !model.answers);
            let is_hopeless = match silence.latest.kind {
                FailureKind::Unauthorized | FailureKind::NotFound => true,
                FailureKind::Unavailable if a_task_failed && !setup.watch.any_answered() => true,
                FailureKind::Unavailable => silence.lasted >= PATIENCE && (only_judges || all_are_silent),
                FailureKind::Quota => only_judges,
                _ => false,
            };
            if is_hopeless {
                self.stop(silence);
                self.abandons_tasks |= only_judges || !setup.watch.any_answered();
            }
        }
    }

    pub fn observe(&mut self, outcome: &Outcome, setup: &Setup) {
        let failure = outcome.stopped.as_ref().filter(|error| !is_final(Some(error)));
        self.in_a_row = if failure.is_some() { self.in_a_row + 1 } else { 0 };
        self.review(setup, failure.is_some());
        let Some(error) = failure else { return };
        let is_lasting = match error.code {
            Code::Unauthorized
            | Code::QuotaExhausted
            | Code::BudgetExhausted
            | Code::Storage
            | Code::Internal => true,
            Code::CheckFailed if self.in_a_row >= 3 => {
                setup.check.as_ref().is_some_and(|check| !check.has_scored())
            }
            _ => false,
        };
        if is_lasting || self.in_a_row >= FAILURES_IN_A_ROW {
            self.stop(error);
        }
    }

    /// Prints any warnings, and fails unless every task has a sound answer.
    pub fn conclude(self, answers: &Answers, setup: &Setup) -> Result<()> {
        let (left, records) = (answers.unanswered().count(), answers.records());
        let stand = format!("{} of {} done", answers.tasks() - left, count(answers.tasks(), "task"));
        if self.interrupted && left > 0 {
            bail!(Interrupted(format!("Stopped with {stand}. The same command goes on from here.")));
        }
        if let Some(cause) = self.fatal {
            bail!(
                "{cause}\nStopped with {stand}. Once that is put right, the same command goes on from here."
            );
        }
        let mut warnings =
            causes(&records, |record| record.stopped.as_ref().filter(|_| record.failure().is_none()));
        warnings.extend(setup.check.as_ref().and_then(|check| check.suspicion()));
        let failures = causes(&records, Record::failure);
        if failures.is_empty() {
            warnings.extend(setup.watch.silences().iter().map(ToString::to_string));
        }
        warnings.iter().for_each(|warning| terminal::note(format_args!("warning: {warning}")));
        match (failures.join("\n       "), left) {
            (failures, _) if failures.is_empty() => Ok(()),
            (failures, 0) => bail!(failures),
            (failures, _) => bail!("{failures}\nThe same command tries {} again.", count(left, "task")),
        }
    }
}

/// A line for each kind of error, the most frequent first, with the first message of its kind.
fn causes<'a>(records: &[&'a Record], error: impl Fn(&'a Record) -> Option<&'a Error>) -> Vec<String> {
    let mut kinds = BTreeMap::new();
    for (record, error) in records.iter().filter_map(|record| Some((record, error(record)?))) {
        kinds.entry(error.code).or_insert((0, &record.id, error)).0 += 1;
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|(tasks, ..)| Reverse(*tasks));
    let line = |(tasks, id, error): (usize, &holobiont::Text, &Error)| match tasks {
        1 => format!("task {}: {error}", label(id)),
        _ => format!("task {} and {} more: {error}", label(id), tasks - 1),
    };
    kinds.into_iter().map(line).collect()
}
