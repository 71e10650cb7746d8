//! Records the transcripts that every binding replays. `bindings/README.md` gives their format.

use holobiont_bindings::core::Rng;
use holobiont_bindings::{Colony, Outcome, Output, Router};
use serde_json::{Value, json};

/// Bindings use their own clock and instance ids, so nothing recorded may depend on these.
const NOW: u64 = 1_800_000_000_000;
const INSTANCE: u64 = 0xfeed;
const RELOAD_EVERY: usize = 17;

const TYPES: [&str; 3] = ["math", "code", "詩 🐜"];
const TEXTS: [&str; 4] = ["Add these up:", "Écris une fonction\0 for", "🐜🍄 \"quoted\"\n\\ 蟻", "Sum"];

pub struct Recording {
    transcripts: Vec<(Value, Vec<Value>)>,
    /// Saved at the end of the first transcript, and loaded by the last.
    pub state: Vec<u8>,
}

impl Recording {
    /// One step a line, so that a change of policy gives a readable diff.
    pub fn json(&self) -> String {
        let transcript = |(head, steps): &(Value, Vec<Value>)| {
            let (head, steps) = (head.to_string(), steps.iter().map(Value::to_string).collect::<Vec<_>>());
            format!("{},\"steps\":[\n{}\n]}}", head.strip_suffix('}').unwrap(), steps.join(",\n"))
        };
        format!("[\n{}\n]\n", self.transcripts.iter().map(transcript).collect::<Vec<_>>().join(",\n"))
    }

    fn steps(&self) -> Vec<&Value> {
        self.transcripts.iter().flat_map(|(_, steps)| steps).filter(|step| step.is_object()).collect()
    }
}

fn task(world: &mut Rng) -> (usize, String) {
    let mut pick = |count: usize| (world.unit() * count as f64) as usize;
    (pick(TYPES.len()), format!("{} {}", TEXTS[pick(TEXTS.len())], pick(100)))
}

pub fn router(reloads: bool) -> Recording {
    let arms = ["small", "medium 🐜", "large"];
    let weighted = json!({"cost_weight": 0.3, "cost_scale": 0.01});
    let heads = [
        json!({"name": "weighted", "arms": arms, "routing": weighted, "seed": 0}),
        json!({"name": "default", "arms": arms, "routing": {}, "seed": (1_u64 << 53) - 1}),
        json!({"name": "paper", "arms": arms, "routing": {"policy": "paper"}, "seed": 7}),
        json!({"name": "loaded", "arms": arms, "routing": weighted, "seed": 0, "load": "router.holo"}),
    ];
    let mut recording = Recording { transcripts: Vec::new(), state: Vec::new() };
    let mut world = Rng::new(1);
    for head in heads {
        let mut router = if head["load"].is_string() {
            Router::load(INSTANCE + 1, &recording.state).unwrap()
        } else {
            let (routing, seed) = (head["routing"].to_string(), head["seed"].as_u64().unwrap());
            Router::new(&head["arms"].to_string(), Some(&routing), seed, INSTANCE).unwrap()
        };
        let mut steps = Vec::new();
        for step in 1..=60 {
            let (kind, text) = task(&mut world);
            let choice = router.choose(TYPES[kind], &text, None).unwrap();
            let arm = arms.iter().position(|arm| **arm == *choice.arm).unwrap();
            let quality = if arm >= kind { 1.0 } else { 0.25 } - (world.unit() * 3.0).floor() / 8.0;
            let cost = [0.001, 0.003, 0.01][arm];
            router.feedback(&choice.id.to_string(), quality, Some(cost), None).unwrap();
            let why = choice.why;
            let expect = json!({"arm": choice.arm, "reason": why.reason, "probability": why.probability});
            steps.push(json!({"type": TYPES[kind], "text": text, "expect": expect, "quality": quality, "cost": cost}));
            if reloads && step % RELOAD_EVERY == 0 {
                router = Router::load(INSTANCE, &router.save().unwrap()).unwrap();
                steps.push(json!("reload"));
            }
        }
        if recording.state.is_empty() {
            recording.state = router.save().unwrap();
        }
        recording.transcripts.push((head, steps));
    }
    recording
}

pub fn colony(reloads: bool) -> Recording {
    let models = json!([
        {"name": "small", "input_price": 0.1, "output_price": 0.4},
        {"name": "large", "input_price": 3.0, "output_price": 15.0},
    ]);
    let config = json!({"models": models, "seed": 3});
    let heads = [
        json!({"name": "default", "config": config}),
        json!({"name": "paper", "config": {"models": models, "routing": {"policy": "paper"}, "seed": 4}}),
        json!({"name": "loaded", "config": config, "load": "colony.holo"}),
    ];
    let mut recording = Recording { transcripts: Vec::new(), state: Vec::new() };
    let mut world = Rng::new(2);
    for head in heads {
        let config = head["config"].to_string();
        let mut colony = if head["load"].is_string() {
            Colony::load(&config, INSTANCE + 1, &recording.state).unwrap()
        } else {
            Colony::new(&config, INSTANCE).unwrap()
        };
        let mut steps = Vec::new();
        for step in 1..=40 {
            steps.push(colony_step(&mut colony, &mut world, step));
            if reloads && step % RELOAD_EVERY == 0 {
                colony = Colony::load(&config, INSTANCE, &colony.save().unwrap()).unwrap();
                steps.push(json!("reload"));
            }
        }
        if recording.state.is_empty() {
            recording.state = colony.save().unwrap();
        }
        recording.transcripts.push((head, steps));
    }
    recording
}

fn colony_step(colony: &mut Colony, world: &mut Rng, step: usize) -> Value {
    let (kind, text) = task(world);
    let right = if kind == 2 { "蟻\0🐜" } else { "42" };
    let replies = json!({"small": if kind == 0 { right } else { "7" }, "large": right});
    let mut options = json!({"type": TYPES[kind]});
    let is_scored_later = step.is_multiple_of(5);
    if !is_scored_later {
        options["expected"] = json!(right);
    }
    if step.is_multiple_of(8) {
        options["species"] = json!("sso");
    }
    let (outcome, requests) = run(colony, &text, &options, &replies);
    let Outcome { id, swarm, species, model, answer, quality, calls, cost, .. } = outcome;
    let expect = json!({"swarm": swarm, "species": species, "model": model, "answer": answer,
                        "quality": quality, "calls": calls, "cost": cost, "requests": requests});
    let mut step = json!({"text": text, "options": options, "replies": replies, "expect": expect});
    if is_scored_later {
        let quality = if answer.as_deref() == Some(right) { 0.875 } else { 0.125 };
        assert!(colony.feedback(NOW, &id.to_string(), quality).unwrap());
        step["feedback"] = json!(quality);
    }
    step
}

fn run(colony: &mut Colony, text: &str, options: &Value, replies: &Value) -> (Outcome, Value) {
    let usage = json!({"usage": {"input_tokens": 10, "output_tokens": 5}}).to_string();
    let mut requests = Vec::new();
    colony.submit(NOW, text, Some(&options.to_string())).unwrap();
    loop {
        match colony.poll().unwrap().expect("no call fails, so nothing waits") {
            Output::Call { id, request, .. } => {
                let turns = request.messages.iter().map(|turn| turn.content.len());
                let bytes = request.system.len() + turns.sum::<usize>();
                requests.push((request.model.clone(), request.role.clone(), bytes));
                colony.reply(NOW, id, replies[&*request.model].as_str().unwrap(), Some(&usage)).unwrap();
            }
            Output::Done(outcome) => {
                requests.sort();
                return (*outcome, json!(requests));
            }
            _ => {}
        }
    }
}

#[test]
fn saving_and_loading_changes_no_choice() {
    assert_eq!(router(true).steps(), router(false).steps());
    assert_eq!(colony(true).steps(), colony(false).steps());
}
