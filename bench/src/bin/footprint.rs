//! A colony's heap over a million tasks, and with ten thousand in flight.

use anyhow::{Result, ensure};
use holobiont_core::{Colony, Config, Input, Model, Output, Reply, Rng, Task, Text};

const IN_FLIGHT: i64 = 10_000;

fn config() -> Config {
    Config::new([Model::new("small").priced(0.1, 0.4), Model::new("large").priced(3.0, 15.0)])
}

/// The growth of the live heap while `work` runs.
fn growth(work: impl FnOnce()) -> i64 {
    allocation_counter::measure(work).bytes_current
}

/// Tasks of 100,000 types, half of them scored, and none ever given feedback.
fn a_million_tasks() -> Result<()> {
    let (mut colony, mut rng, mut heap) = (Colony::new(config(), 1)?, Rng::new(0), 0);
    for tenth in 1..=10 {
        heap += growth(|| {
            for _ in 0..100_000 {
                let task =
                    Task::new(format!("task {}", rng.bits())).of_type(format!("type {}", rng.below(100_000)));
                let task = if rng.below(2) == 0 { task.expecting("yes") } else { task };
                let answer = if rng.below(4) == 0 { "no" } else { "yes" };
                colony.run(task, |_| Ok(answer.into())).expect("the task is valid");
            }
        });
        println!("after {:>7} tasks: {:.1} MB", tenth * 100_000, heap as f64 / 1e6);
    }
    Ok(())
}

/// Every task is held at the calls of `role`. All share one text, so that text is not counted.
fn in_flight(species: &str, role: &str) -> Result<()> {
    let (mut colony, text) = (Colony::new(config(), 1)?, Text::from("x"));
    let mut drive = |tasks: i64, holds: bool| {
        for _ in 0..tasks {
            colony.submit(0, Task::new(text.clone()).by(species)).expect("the queue has room");
        }
        loop {
            let asked: Vec<_> = std::iter::from_fn(|| colony.poll()).collect();
            if asked.is_empty() {
                return colony.status();
            }
            for output in asked {
                if let Output::Call { id, request, .. } = output
                    && !(holds && *request.role == *role)
                {
                    colony.handle(0, Input::Reply(id, Reply::from(text.clone())));
                }
            }
        }
    };
    let mut status = None;
    let heap = growth(|| {
        // The model's window opens as it proves that it bears the load.
        drive(2 * IN_FLIGHT, false);
        status = Some(drive(IN_FLIGHT, true));
    });
    let status = status.expect("it ran");
    ensure!(status.running as i64 > IN_FLIGHT / 2, "most tasks should have started: {status:?}");
    let (running, calls) = (status.running, status.calls_in_flight);
    println!(
        "{running} {species} tasks at {role:?}, {calls} calls in flight: {:.1} KB each",
        heap as f64 / 1e3 / running as f64
    );
    Ok(())
}

fn main() -> Result<()> {
    in_flight("solo", "answer")?;
    in_flight("sso", "merger")?;
    in_flight("sso", "reviser")?;
    a_million_tasks()
}
