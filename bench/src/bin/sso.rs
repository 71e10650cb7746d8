//! The CPU time of one seven-call `sso` task on an instant model with 1 KB replies: routing, the calls,
//! the check and learning. Prints microseconds, for a script that times a peer in the same run.

use anyhow::{Result, ensure};
use clap::Parser;
use cpu_time::ProcessTime;
use holobiont_core::{Colony, Config, Failure, Host, Model, Reply, Request, Task};

const REPLY_BYTES: usize = 1024;

#[derive(Parser)]
struct Args {
    /// Tasks in each of five rounds; the median round counts.
    #[arg(long, default_value_t = 50_000)]
    tasks: u32,
    /// Models to route among. Each adds seven swarms.
    #[arg(long, default_value_t = 1)]
    models: usize,
}

struct Instant {
    text: String,
    calls: u32,
    bytes_seen: usize,
}

impl Host for Instant {
    fn call(&mut self, request: &Request) -> Result<Reply, Failure> {
        self.calls += 1;
        self.bytes_seen += request.messages[0].content.len();
        Ok(Reply::from(self.text.as_str()).with_usage(300, 256))
    }

    fn check(&mut self, answer: &str) -> Result<f64, String> {
        Ok(f64::from(answer.len() == REPLY_BYTES))
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let models = (1..=args.models).map(|n| Model::new(format!("model-{n}")).priced(n as f64, 4.0 * n as f64));
    let mut colony = Colony::new(Config::new(models), 1)?;
    let mut rounds = Vec::new();
    for _ in 0..5 {
        let mut host =
            Instant { text: "a draft. ".repeat(REPLY_BYTES)[..REPLY_BYTES].into(), calls: 0, bytes_seen: 0 };
        let start = ProcessTime::now();
        for _ in 0..args.tasks {
            let task = Task::new("Review this login handler for flaws.").of_type("security").by("sso");
            ensure!(colony.run_on(Task { check: true, ..task }, &mut host)?.quality == Some(1.0));
        }
        rounds.push(start.elapsed().as_secs_f64() * 1e6 / f64::from(args.tasks));
        ensure!(host.calls == 7 * args.tasks, "a task did not make seven calls");
        ensure!(
            host.bytes_seen > 12 * REPLY_BYTES * args.tasks as usize,
            "a call did not see its three drafts"
        );
    }
    rounds.sort_by(f64::total_cmp);
    println!("{:.2}", rounds[2]);
    Ok(())
}
