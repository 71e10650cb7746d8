//! The CPU time of the task of `sso` through the async colony, where each call and check is a tokio task.
//! Prints microseconds.

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use holobiont::{Colony, Config, Model, Provider, Reply, Task};
use tokio::runtime;

const REPLY_BYTES: usize = 1024;
/// In each of five rounds; the median round counts.
const TASKS: u32 = 10_000;

fn main() -> Result<()> {
    let one_thread = runtime::Builder::new_current_thread().enable_time().build()?;
    let two_threads = runtime::Builder::new_multi_thread().worker_threads(2).enable_time().build()?;
    for (name, runtime) in [("one thread", one_thread), ("two threads", two_threads)] {
        for at_once in [1, 100] {
            println!("{name}, {at_once} at once: {:.2}", runtime.block_on(measure(at_once))?);
        }
    }
    Ok(())
}

async fn measure(at_once: u32) -> Result<f64> {
    let text = "a draft. ".repeat(REPLY_BYTES)[..REPLY_BYTES].to_owned();
    let instant =
        Provider::from_fn(move |_| std::future::ready(Ok(Reply::from(&*text).with_usage(300, 256))));
    let colony = Colony::builder(Config::default())
        .model(Model::new("model").priced(1.0, 4.0), instant)
        .check(|_, answer| async move { Ok(f64::from(answer.len() == REPLY_BYTES)) })
        .build()
        .await?;
    let task = || Task::new("Review this login handler for flaws.").of_type("security").by("sso");
    let mut rounds = Vec::new();
    for _ in 0..5 {
        let start = ProcessTime::now();
        for _ in 0..TASKS / at_once {
            let runs: Vec<_> = (0..at_once).map(|_| colony.run(task())).collect();
            for run in runs {
                let outcome = run.await?;
                ensure!(outcome.calls == 7 && outcome.quality == Some(1.0));
            }
        }
        rounds.push(start.elapsed().as_secs_f64() * 1e6 / f64::from(TASKS));
    }
    rounds.sort_by(f64::total_cmp);
    Ok(rounds[2])
}
