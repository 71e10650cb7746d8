//! A species as a user wrote it is refused, or runs to an end.

#![no_main]

use holobiont::core::{Colony, Config, Species, Task};
use holobiont_fuzz::{config, run};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(species) = serde_json::from_slice::<Species>(data) else { return };
    let name = species.name.clone();
    let Ok(mut colony) = Colony::new(Config { species: vec![species], ..config() }, 1) else { return };
    for check in [false, true] {
        run(&mut colony, Task { check, stream: check, ..Task::new("q").by(name.clone()) }, &["a", "bb", "a"]);
    }
});
