//! A recording's files.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use holobiont::core::eval::{Finding, Row};
use holobiont::eval::{CallCache, Journal};
use holobiont::input::Entry;
use serde::{Deserialize, Serialize};

use super::plan::{Plan, Trial};
use crate::cli::run::replace;

const OUTCOMES: &str = "outcomes.jsonl";
const TRIALS: &str = "trials.jsonl";
const CALLS: &str = "saved-calls.jsonl";
const STATE: &str = "spent.db";

#[derive(Serialize, Deserialize)]
struct Line {
    fingerprint: String,
    #[serde(flatten)]
    finding: Finding,
}

pub struct Folder {
    path: PathBuf,
    journal: Option<Journal>,
    /// By fingerprint. Those that failed are not in the journal, so the next run tries them again.
    findings: HashMap<String, Finding>,
}

impl Folder {
    /// Takes up the earlier trials that are in `plan`, unless it is to `forget` them, and creates nothing.
    pub fn read(path: PathBuf, plan: &Plan, forget: bool) -> Result<Self> {
        let wanted: HashSet<_> =
            plan.trials.iter().map(|trial| &trial.fingerprint).filter(|_| !forget).collect();
        let (mut findings, trials) = (HashMap::new(), path.join(TRIALS));
        ensure!(
            trials.exists() || !path.join(OUTCOMES).exists(),
            "{} was not recorded here, and would be overwritten; give another --out",
            path.join(OUTCOMES).display()
        );
        let take = |Line { fingerprint, finding }| {
            if wanted.contains(&fingerprint) {
                findings.insert(fingerprint, finding);
            }
        };
        let journal = trials.exists().then(|| Journal::open(&trials, take)).transpose()?;
        Ok(Self { path, journal, findings })
    }

    /// Creates what is missing, and gives the saved calls.
    pub fn open(&mut self) -> Result<CallCache> {
        fs::create_dir_all(&self.path).with_context(|| format!("cannot create {}", self.path.display()))?;
        if self.journal.is_none() {
            self.journal = Some(Journal::open(&self.path.join(TRIALS), |_: Line| {})?);
        }
        Ok(CallCache::open(self.path.join(CALLS))?)
    }

    /// The colony's state, which keeps the budget's count from one run to the next.
    pub fn state(&self) -> PathBuf {
        self.path.join(STATE)
    }

    pub fn finding(&self, trial: &Trial) -> Option<&Finding> {
        self.findings.get(&trial.fingerprint)
    }

    pub fn has(&self, trial: &Trial) -> bool {
        self.finding(trial).is_some_and(|finding| finding.failure().is_none())
    }

    pub fn add(&mut self, trial: &Trial, finding: Finding) -> Result<()> {
        let line = Line { fingerprint: trial.fingerprint.clone(), finding };
        if let Some(journal) = self.journal.as_mut().filter(|_| line.finding.failure().is_none()) {
            journal.append(&line)?;
        }
        self.findings.insert(line.fingerprint, line.finding);
        Ok(())
    }

    /// Replaces the outcome file with the trials of `plan` that have run, a line for each task.
    pub fn write_outcomes(&self, plan: &Plan) -> Result<PathBuf> {
        let path = self.path.join(OUTCOMES);
        replace(&path, |file| {
            for trials in plan.trials.chunk_by(|one, next| one.entry == next.entry) {
                let Entry { id, task, .. } = &plan.entries[trials[0].entry];
                let named = |trial: &Trial| {
                    Some((plan.swarms[trial.swarm].name.clone(), self.finding(trial)?.clone()))
                };
                let row =
                    Row { outcomes: trials.iter().filter_map(named).collect(), ..Row::new(id.clone(), task) };
                if !row.outcomes.is_empty() {
                    writeln!(file, "{}", serde_json::to_string(&row)?)?;
                }
            }
            Ok(())
        })?;
        Ok(path)
    }
}
