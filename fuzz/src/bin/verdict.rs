//! Any two texts, as an answer and as a judge's reply, an expected answer, another vote or a schema.

#![no_main]

use holobiont::core::{Colony, Task};
use holobiont_fuzz::{config, run};

libfuzzer_sys::fuzz_target!(|data: &str| {
    let (answer, other) = data.split_once('|').unwrap_or((data, data));
    let mut colony = Colony::new(config(), 1).expect("the config is valid");
    let task = Task::new("q");
    run(&mut colony, task.clone(), &[other, answer, other]);
    run(&mut colony, task.clone().by("vote").expecting(other), &[answer, other]);
    run(&mut colony, Task { output: other.parse().ok(), ..task.by("solo").expecting(answer) }, &[answer]);
});
