//! Intuition in the pipeline.

use holobiont_core::intuition::Forget;
use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

fn text(n: usize) -> String {
    match n % 2 {
        0 => format!("What is the sum of {n} and {}? Reply with the number.", n * 7),
        _ => format!("Translate into French the sentence that follows: room {n} is free"),
    }
}

fn taught() -> Config {
    parse(json!({"models": [{"name": "m"}, {"name": "t", "answers": false}], "intuition": {"teacher": "t"}}))
}

fn teacher(call: &Seen) -> Script {
    say(if !call.is("teacher") {
        "ok"
    } else if call.prompt().contains("sum") {
        "math"
    } else {
        "french"
    })
}

#[test]
fn the_teacher_names_the_types_until_the_network_can() {
    let mut sim = Sim::new(taught(), teacher);
    let outcomes: Vec<_> = (0..300).map(|n| sim.run(Task::new(text(n)))).collect();
    assert!(
        outcomes
            .iter()
            .zip(["math", "french"].iter().cycle())
            .all(|(outcome, kind)| *outcome.task_type == **kind)
    );
    assert_eq!((outcomes[0].typed_by, outcomes[0].calls), (Some(TypedBy::Teacher), 2));
    let alone = outcomes[200..]
        .iter()
        .filter(|outcome| (outcome.typed_by, outcome.calls) == (Some(TypedBy::Network), 1));
    assert!(alone.count() >= 75);
}

#[test]
fn the_teacher_is_not_asked_about_a_typed_task_or_one_that_it_may_not_see() {
    let mut sim = Sim::new(taught(), teacher);
    assert_eq!(sim.run(Task::new(text(0)).of_type("own")).typed_by, None);
    assert_eq!(&*sim.run(Task { allow: Some(vec!["m".into()]), ..Task::new(text(0)) }).task_type, "general");
    assert_eq!(sim.count("teacher"), 0);
}

#[test]
fn a_teacher_that_fails_costs_the_task_only_its_type() {
    let mut sim =
        Sim::new(taught(), |call| if call.is("teacher") { fail(FailureKind::Quota) } else { say("ok") });
    let outcome = sim.run(Task::new(text(0)));
    assert_eq!(
        (&*outcome.task_type, outcome.stopped, sim.colony.intuition().labels().len()),
        ("general", None, 0)
    );

    sim.model = Box::new(|_| hang());
    sim.pass(DAY);
    let id = sim.submit(Task::new(text(0)));
    sim.tell(Input::Cancel(id));
    assert_eq!((code(&sim.outcomes[&id]), sim.aborted), (Some(Code::Cancelled), 1));
}

#[test]
fn a_resumed_task_does_not_ask_the_teacher_again() {
    let task = Task { key: Some("k".into()), ..Task::new(text(0)) };
    let mut sim = Sim::new(taught(), teacher);
    sim.submit(task.clone());
    sim.pass(150);
    let mut resumed = Sim::of(Colony::load(taught(), 2, &sim.colony.save()).unwrap(), teacher);
    let outcome = resumed.run(task);
    assert_eq!((&*outcome.task_type, outcome.calls, resumed.calls.len()), ("math", 2, 1));
}

#[test]
fn the_users_label_reaches_every_process_and_can_be_erased() {
    let [mut here, mut there] = [1, 2].map(|instance| Colony::new(taught(), instance).unwrap());
    here.join(0).unwrap();
    here.teach("PRIVATE sum", "billing").unwrap();
    there.merge(&here.take_journal().unwrap()).unwrap();
    let mut sim = Sim::of(there, teacher);
    assert_eq!((&*sim.run("PRIVATE sum").task_type, sim.count("teacher")), ("billing", 0));
    assert_eq!(here.forget(Forget::Label("billing".into())), Ok(1));
    sim.colony.merge(&here.take_journal().unwrap()).unwrap();
    assert!(sim.colony.intuition().labels().is_empty());
}

#[test]
fn with_no_labels_and_no_teacher_types_emerge_and_are_routed_apart() {
    let config = Config { compete: Some(vec!["solo".into()]), ..config(&["adder", "linguist"]) };
    let run = |config| {
        let mut sim = Sim::new(config, |call| {
            say(if call.is("adder") == call.prompt().contains("sum") { "right" } else { "wrong" })
        });
        let outcomes: Vec<_> = (0..300).map(|n| sim.run(checked(Task::new(text(n))))).collect();
        (mean_quality(&outcomes[200..]), outcomes[299].typed_by)
    };
    let (with, without) = with_and_without(|on| &mut on.intuition, config, run);
    assert!(
        with.0 > 0.9 && with.1 == Some(TypedBy::Emergence) && with.0 >= without.0 && without.1.is_none(),
        "{with:?} {without:?}"
    );
}
