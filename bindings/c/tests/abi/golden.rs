//! The transcripts that every binding replays. `bindings/README.md` gives their format.

use serde_json::{Value, json};

use super::*;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../golden");

fn transcripts(name: &str) -> Vec<Value> {
    let all: Vec<Value> =
        serde_json::from_slice(&std::fs::read(format!("{GOLDEN}/{name}.json")).unwrap()).unwrap();
    assert!(all.iter().any(|transcript| transcript["load"].is_string()));
    all
}

fn saved(transcript: &Value) -> Option<Owned<HolobiontBytes>> {
    let path = c(format!("{GOLDEN}/{}", transcript["load"].as_str()?));
    Some(take(|out| unsafe { holobiont_read_file(path.as_ptr(), out) }))
}

#[test]
fn the_router_replays() {
    let load = |bytes: Owned<HolobiontBytes>| {
        take(|out| unsafe { holobiont_router_load(bytes.data, bytes.len, out) })
    };
    for transcript in transcripts("router") {
        let (arms, routing, seed) =
            (c(&transcript["arms"]), c(&transcript["routing"]), transcript["seed"].as_u64().unwrap());
        let new = || take(|out| unsafe { holobiont_router_new(arms.as_ptr(), routing.as_ptr(), seed, out) });
        let mut router = saved(&transcript).map_or_else(new, load);
        for step in transcript["steps"].as_array().unwrap() {
            if step == "reload" {
                router = load(take(|out| unsafe { holobiont_router_save(router.0, out) }));
                continue;
            }
            let (task_type, task) = (c(step["type"].as_str().unwrap()), view(step["text"].as_str().unwrap()));
            let choice = take(|out| unsafe {
                holobiont_router_choose(router.0, task_type.as_ptr(), task, null(), out)
            });
            let whole: Value = serde_json::from_str(&string(choice.json)).unwrap();
            let found = json!({"arm": string(choice.arm), "reason": whole["why"]["reason"], "probability": choice.probability});
            assert_eq!(found, step["expect"], "{}: {step}", transcript["name"]);
            let [quality, cost] = ["quality", "cost"].map(|field| step[field].as_f64().unwrap());
            ok(unsafe { holobiont_router_feedback(router.0, choice.id, quality, &cost, null()) });
        }
    }
}

type Host<'a> = &'a mut dyn FnMut(&HolobiontOutput) -> HolobiontCode;
/// Runs a step's task, and gives its id and the fields that are compared.
type Style = fn(&HolobiontColony, &Value, Host) -> (String, Value);

fn summary(outcome: &HolobiontOutcome) -> (String, Value) {
    let fields = json!({"swarm": string(outcome.swarm), "species": string(outcome.species),
        "model": string(outcome.model), "answer": text(outcome.answer), "quality": outcome.quality,
        "calls": outcome.calls, "cost": outcome.cost});
    (string(outcome.id), fields)
}

fn replay_colony(style: Style) {
    let usage = cr#"{"usage": {"input_tokens": 10, "output_tokens": 5}}"#;
    for transcript in transcripts("colony") {
        let config = c(&transcript["config"]);
        let load = |bytes: Owned<HolobiontBytes>| {
            take(|out| unsafe { holobiont_colony_load(config.as_ptr(), bytes.data, bytes.len, out) })
        };
        let new = || take(|out| unsafe { holobiont_colony_new(config.as_ptr(), null(), out) });
        let mut colony = saved(&transcript).map_or_else(new, load);
        for step in transcript["steps"].as_array().unwrap() {
            if step == "reload" {
                colony = load(take(|out| unsafe { holobiont_colony_save(colony.0, out) }));
                continue;
            }
            let mut requests = Vec::new();
            let (id, mut found) = style(&colony, step, &mut |output| unsafe {
                let Some(request) = output.request.as_ref() else { return HOLOBIONT_OK };
                let turns = std::slice::from_raw_parts(request.messages, request.message_count);
                let bytes = request.system.len + turns.iter().map(|turn| turn.content.len).sum::<usize>();
                requests.push((string(request.model), string(request.role), bytes));
                let reply = step["replies"][string(request.model)].as_str().unwrap();
                holobiont_colony_reply(colony.0, output.work, view(reply), usage.as_ptr())
            });
            requests.sort();
            found["requests"] = json!(requests);
            assert_eq!(found, step["expect"], "{}: {step}", transcript["name"]);
            if let Some(quality) = step["feedback"].as_f64() {
                ok(unsafe { holobiont_colony_feedback(colony.0, c(id).as_ptr(), quality) });
            }
        }
    }
}

#[test]
fn the_colony_replays_with_a_callback() {
    replay_colony(|colony, step, host| {
        let (code, outcome) = run(colony, step["text"].as_str().unwrap(), &step["options"], host);
        ok(code);
        summary(&outcome)
    });
}

#[test]
fn the_colony_replays_by_polling() {
    replay_colony(|colony, step, host| unsafe {
        let (task, options) = (view(step["text"].as_str().unwrap()), c(&step["options"]));
        let id = take(|out| holobiont_colony_submit(colony, task, options.as_ptr(), out));
        loop {
            let output = take(|out| holobiont_colony_poll(colony, out));
            if output.kind == HolobiontKind::HolobiontDone {
                assert_eq!(string(output.task), string(id.0));
                return summary(&*output.outcome);
            }
            ok(host(&output));
        }
    });
}
