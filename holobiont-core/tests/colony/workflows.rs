//! Species with stages that call no model.

use holobiont_core::knowledge::Action;
use holobiont_core::*;
use serde_json::{Value, json};

use crate::knowledge::{REFUND, known, note, of, remember, shop};
use crate::sim::*;

fn flow(stages: Value) -> Config {
    shop(json!({"species": [{"name": "flow", "stages": stages}]}))
}

#[test]
fn cards_memory_and_a_function_feed_a_model() {
    let stages = json!([
        {"role": "faq", "kind": "cards", "stop_if": "answered"},
        {"role": "past", "kind": "memory"},
        {"role": "account", "function": "account", "reads": ["faq"]},
        {"role": "reply", "reads": ["faq", "past", "account"]},
    ]);
    let mut sim = Sim::new(flow(stages), |_| say("ok"));
    sim.function =
        Box::new(|call| Ok(format!("gold tier, {}", call["inputs"]["faq"].as_str().unwrap().len() > 9)));
    remember(&mut sim.colony, note("ana", "Had a refund for a lamp"));

    let alone = sim.run(of("ana", "I want a refund").by("flow"));
    assert_eq!((alone.answer.as_deref(), alone.calls, alone.model.clone()), (Some(REFUND), 0, None));
    assert_eq!(known(&alone).action, Action::Answered);

    let outcome = sim.run(of("ana", "is a refund possible").by("flow"));
    let prompt = sim.calls[0].prompt();
    assert_eq!(
        [REFUND, "lamp", "gold tier, true"].map(|part| prompt.matches(part).count()),
        [1; 3],
        "{prompt}"
    );
    assert_eq!(
        (outcome.calls, known(&outcome).action, known(&outcome).memories.len()),
        (1, Action::Context, 1)
    );
    assert_eq!(known(&sim.run(Task::new("can I sue my landlord").by("flow"))).action, Action::Declined);
}

#[test]
fn a_model_feeds_the_memory_and_a_function() {
    let stages =
        json!([{"role": "fact"}, {"role": "keep", "kind": "remember"}, {"role": "send", "function": "send"}]);
    let mut sim = Sim::new(flow(stages), |_| say("Ana has a cat"));
    sim.function = Box::new(|call| Ok(format!("sent {}", call["inputs"]["keep"])));
    let outcome = sim.run(Task { stream: true, ..of("ana", "my cat woke me") }.by("flow"));
    assert_eq!(sim.streams[&outcome.id], r#"sent "Ana has a cat""#);
    let kept = sim.colony.memory(None).unwrap().timeline(START, Some("ana"), &Default::default()).unwrap();
    assert_eq!(&*kept[0].text, "Ana has a cat");

    sim.function = Box::new(|_| Err("the mail is down".into()));
    let outcome = sim.run(Task::new("my cat woke me").by("flow"));
    assert_eq!(
        (code(&outcome), outcome.answer.as_deref()),
        (Some(Code::FunctionFailed), Some("Ana has a cat"))
    );
}

#[test]
fn a_workflow_runs_only_when_it_is_named_and_resumes_without_repeating_a_function() {
    let config = flow(json!([{"role": "pay", "function": "pay"}, {"role": "reply"}]));
    let mut sim = Sim::new(config.clone(), |_| say("wrong"));
    sim.function = Box::new(|_| unreachable!());
    (0..60).for_each(|n| drop(sim.run(checked(Task::new(format!("sum {n}"))))));

    let task = Task { key: Some("k".into()), ..Task::new("settle up") }.by("flow");
    sim.function = Box::new(|_| Ok("paid".into()));
    sim.model = Box::new(|_| hang());
    sim.submit(task.clone());
    sim.pass(10);
    let mut sim = Sim::of(Colony::load(config, 2, &sim.colony.save()).unwrap(), |seen| say(seen.prompt()));
    assert!(sim.run(task).answer.unwrap().contains("paid"));
}

#[test]
fn a_faulty_stage_is_refused_by_name() {
    for (stage, complaint) in [
        (json!({"kind": "cards", "prompt": "x"}), "takes only"),
        (json!({"kind": "function"}), "names a `function`"),
        (json!({"kind": "memory", "stop_if": "answered"}), "only cards or a function"),
        (json!({"kind": "cards"}), "looks something up"),
    ] {
        let mut stage = stage;
        stage["role"] = "odd".into();
        let message = Colony::new(flow(json!([stage])), 1).unwrap_err().message;
        assert!(message.contains("\"odd\"") && message.contains(complaint), "{message}");
    }
}
