//! Saved state is refused, or gives a colony that works.
//!
//! Random bytes never get past the checksum. So the input is also read as a list of edits to the
//! values of a real snapshot and a real journal, which are then sealed afresh.

#![no_main]

use std::sync::LazyLock;

use holobiont::core::{Colony, Config, Id, Task};
use holobiont_fuzz::{config, run};
use serde_json::{Value, json};

const HEADER: usize = 15;
const REPLIES: [&str; 5] = ["a", "bb", "Score: 8", "bb", "Score: 1"];

fn exercise(colony: &mut Colony, keys: bool) {
    for (n, species) in [None, Some("cascade"), Some("aco"), None].into_iter().enumerate() {
        let task = Task {
            species: species.map(Into::into),
            check: n > 0,
            key: (keys && n == 2).then(|| "key".into()),
            conversation: (n == 3).then(|| "chat".into()),
            ..Task::new("some text").of_type(["x", "y"][n % 2])
        };
        run(colony, task, &REPLIES);
    }
    let _ = colony.feedback(0, Id { instance: 1, serial: 2 }, 0.5);
}

fn configs() -> [Config; 3] {
    [json!({}), json!({"policy": "paper"}), json!({"baseline": "b", "shadow_share": 1})]
        .map(|routing| Config { routing: serde_json::from_value(routing).expect("it is valid"), ..config() })
}

/// A snapshot and a batch of the journal for each config.
static SAMPLES: LazyLock<[[Vec<u8>; 2]; 3]> = LazyLock::new(|| {
    configs().map(|config| {
        let mut colony = Colony::new(config, 1).expect("the config is valid");
        colony.join(0).unwrap();
        exercise(&mut colony, false);
        exercise(&mut colony, true);
        [colony.save(), colony.take_journal().expect("there were changes")]
    })
});

/// Changes the `countdown`th value within `value`, keeping its type where it can so that it still parses.
fn edit(value: &mut Value, countdown: &mut usize, how: usize) -> bool {
    if *countdown > 0 {
        *countdown -= 1;
        return match value {
            Value::Array(items) => items.iter_mut().any(|item| edit(item, countdown, how)),
            Value::Object(fields) => fields.values_mut().any(|field| edit(field, countdown, how)),
            _ => false,
        };
    }
    match value {
        Value::Number(number) if number.is_f64() => {
            *value = json!([0.0, -1.0, 1e-320, 2.0, 1e30, 1e308, -1e308][how % 7])
        }
        Value::Number(_) => *value = json!([0, 1, 7, 255, 65_535, u64::from(u32::MAX), u64::MAX][how % 7]),
        Value::String(text) => *text = ["", "a", "b", "cascade", "aco:a", "x", "1-1"][how % 7].into(),
        Value::Bool(flag) => *flag = !*flag,
        Value::Array(items) if how.is_multiple_of(2) => drop(items.pop()),
        Value::Array(items) => items.extend(items.clone()),
        Value::Object(fields) => fields.retain(|name, _| name.len() % 4 != how % 4),
        Value::Null => *value = json!(how),
    }
    true
}

fn count(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(count).sum::<usize>(),
        Value::Object(fields) => 1 + fields.values().map(count).sum::<usize>(),
        _ => 1,
    }
}

fn edited(frame: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut body: Value = serde_json::from_slice(&frame[HEADER..frame.len() - 4]).expect("the body is JSON");
    let values = count(&body);
    for &[high, low, how] in edits.as_chunks().0.iter().take(8) {
        edit(&mut body, &mut (usize::from(u16::from_be_bytes([high, low])) % values), how.into());
    }
    let body = body.to_string();
    let mut frame = [&frame[..HEADER - 8], &(body.len() as u64).to_le_bytes(), body.as_bytes()].concat();
    frame.extend(crc32fast::hash(&frame).to_le_bytes());
    frame
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = holobiont::core::verify_state(data);
    let Some((&which, edits)) = data.split_first() else { return };
    let (policy, is_journal) = (usize::from(which) / 2 % 3, which % 2 == 1);
    let (config, bytes) =
        (configs()[policy].clone(), edited(&SAMPLES[policy][usize::from(is_journal)], edits));
    let merged = |mut colony: Colony| colony.merge(&bytes).map(|()| colony);
    let opened =
        if is_journal { Colony::new(config, 2).and_then(merged) } else { Colony::load(config, 2, &bytes) };
    if let Ok(mut colony) = opened {
        exercise(&mut colony, true);
        let _ = (colony.status(), colony.report(), colony.trails());
        colony.save();
    }
});
