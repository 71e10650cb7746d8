//! The loop that runs trials, and what it says of those that failed.

use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::FutureExt;
use futures_util::stream::{FuturesUnordered, StreamExt};
use holobiont::core::eval::Finding;
use holobiont::eval::CallCache;
use holobiont::{Code, Colony};

use super::folder::Folder;
use super::plan::{Plan, Trial};
use crate::cli::check::Check;
use crate::cli::interrupt::{Interrupted, Interrupts};
use crate::cli::live::{Ended, Live};
use crate::cli::options::Setup;
use crate::cli::run::Trouble;
use crate::cli::terminal::{self, count, label};

/// How often it looks for a model that has never answered.
const TICK: Duration = Duration::from_millis(250);

pub struct Bench<'a> {
    pub setup: &'a Setup,
    pub colony: &'a Colony,
    pub plan: &'a Plan,
    pub cache: &'a CallCache,
    /// Trials at once.
    pub most: usize,
    pub json: bool,
}

impl Bench<'_> {
    pub async fn run(&self, left: &[&Trial], folder: &mut Folder) -> Result<Trouble> {
        let Self { setup, colony, plan, .. } = *self;
        // What a crash left here may be of other settings, and its calls are saved anyway.
        for key in colony.resumable().await?.into_iter().filter_map(|task| task.key) {
            colony.release(key).await?;
        }
        let (mut trouble, mut interrupts) = (Trouble::default(), Interrupts::listen()?);
        if left.is_empty() {
            return Ok(trouble);
        }
        let mut live =
            Live::start("eval record", plan.trials.len() - left.len(), plan.trials.len(), self.json);
        live.watch(colony);
        let (mut waiting, mut running) = (left.iter().copied(), FuturesUnordered::new());
        loop {
            while running.len() < self.most
                && !trouble.stops_run()
                && let Some(trial) = waiting.next()
            {
                let job = Check::job(
                    setup.check.as_ref(),
                    plan.entries[trial.entry].id.clone(),
                    plan.task(trial, setup),
                );
                running.push(colony.run(job).map(move |result| (trial, result)));
            }
            tokio::select! {
                ended = running.next() => {
                    let Some((trial, result)) = ended else { return Ok(trouble) };
                    drop(colony.release(trial.key.clone()));
                    match result {
                        Ok(outcome) if outcome.stopped.as_ref().is_some_and(|it| it.code == Code::Cancelled) => {}
                        Ok(outcome) => {
                            let (finding, id) = (Finding::of(&outcome), &plan.entries[trial.entry].id);
                            let (quality, failed) = (finding.quality, finding.failure().is_some());
                            folder.add(trial, finding)?;
                            live.ended(Ended { quality, failed, ..Ended::of(id, &outcome) });
                            trouble.observe(&outcome, setup);
                        }
                        Err(error) => trouble.stop(error),
                    }
                    self.cache.ensure_saved()?;
                }
                () = tokio::time::sleep(TICK) => trouble.review(setup, false),
                () = interrupts.next() => (trouble.interrupted, trouble.abandons_tasks) = (true, true),
            }
            if trouble.abandons_tasks {
                colony.cancel_all();
            }
        }
    }
}

/// Fails unless every trial has run as designed.
pub fn conclude(trouble: &Trouble, plan: &Plan, folder: &Folder, setup: &Setup) -> Result<()> {
    let left = plan.trials.iter().filter(|trial| !folder.has(trial)).count();
    if left == 0 {
        let suspicion = setup.check.as_ref().and_then(Check::suspicion);
        suspicion.inspect(|warning| terminal::note(format_args!("warning: {warning}")));
        return Ok(());
    }
    let stand = format!("{} of {} done", plan.trials.len() - left, count(plan.trials.len(), "trial"));
    if trouble.interrupted {
        bail!(Interrupted(format!("Stopped with {stand}. The same command goes on from here.")));
    }
    let describe = |trial: &Trial| {
        let (swarm, id) = (label(&plan.swarms[trial.swarm].name), label(&plan.entries[trial.entry].id));
        Some(format!("{swarm} on task {id}: {}", folder.finding(trial)?.failure()?))
    };
    let cause = trouble.cause().map(str::to_owned).or_else(|| plan.trials.iter().find_map(describe));
    bail!(
        "{}\nStopped with {stand}. Once that is put right, the same command goes on from here.",
        cause.unwrap_or_else(|| "some trials were cancelled".to_owned())
    )
}
