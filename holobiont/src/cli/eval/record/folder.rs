//! A recording's files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use holobiont::eval::{CallCache, Journal};
use holobiont::{CallRecord, Error, Outcome, Speaker, Text};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::plan::{Plan, Trial};

const OUTCOMES: &str = "outcomes.jsonl";
const TRIALS: &str = "trials.jsonl";
const CALLS: &str = "saved-calls.jsonl";
const STATE: &str = "spent.db";

/// What came of a trial. It counts the swarm's own answered calls: no judge's, and no failed attempt.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub quality: Option<f64>,
    pub cost: f64,
    pub calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub answer: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Error>,
}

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

impl Finding {
    pub fn of(outcome: &Outcome) -> Self {
        let is_own = |call: &&CallRecord| call.failure.is_none() && &*call.role != "judge";
        let calls = || outcome.call_log.iter().filter(is_own);
        let lost = outcome.lost.clone().filter(|loss| !loss.code.is_final());
        let mut finding = Self {
            quality: outcome.quality,
            cost: calls().fold(0.0, |sum, call| sum + call.cost),
            calls: calls().count(),
            input_tokens: calls().map(|call| call.input_tokens).sum(),
            output_tokens: calls().map(|call| call.output_tokens).sum(),
            answer: outcome.answer.clone(),
            stopped: lost.or(outcome.stopped.clone()),
        };
        // A provider's failure says nothing of the swarm.
        if finding.failure().is_some() {
            finding.quality = None;
        }
        finding
    }

    /// What kept the swarm from running as designed. A cut or refused answer is only a poor one.
    pub fn failure(&self) -> Option<&Error> {
        self.stopped.as_ref().filter(|error| !error.code.is_final())
    }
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
        let (path, draft) = (self.path.join(OUTCOMES), self.path.join(format!("{OUTCOMES}.new")));
        let write = || -> Result<()> {
            let mut file = BufWriter::new(fs::File::create(&draft)?);
            for trials in plan.trials.chunk_by(|one, next| one.entry == next.entry) {
                let named = |trial: &Trial| Some((&plan.swarms[trial.swarm].name, self.finding(trial)?));
                let outcomes: BTreeMap<_, _> = trials.iter().filter_map(named).collect();
                let (id, task) = (&plan.entries[trials[0].entry].id, &plan.entries[trials[0].entry].task);
                let asked = task.messages.iter().rfind(|turn| turn.role == Speaker::User);
                let text = asked.filter(|_| task.text.is_empty()).map_or(&task.text, |turn| &turn.content);
                let task_type = task.task_type.as_deref().unwrap_or("general");
                let mut row = json!({"id": id, "type": task_type, "text": text, "outcomes": outcomes});
                if let Some(embedding) = &task.embedding {
                    row["embedding"] = json!(embedding);
                }
                if !outcomes.is_empty() {
                    writeln!(file, "{row}")?;
                }
            }
            file.into_inner()?.sync_all()?;
            Ok(fs::rename(&draft, &path)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
