use std::collections::BTreeSet;

use crate::competition::{Arm, Goal, Query, Reason, Recorded, Router, Routing};
use crate::{Code, Id, Rng};

use super::{bare, decide, flip, learn, of_type, outcome, solo};

fn by_quality() -> Routing {
    Goal::weighted(0.0).into()
}

/// Runs tasks on which `good` is far better than the rest, and returns the choices.
fn train(router: &mut Router, good: &str, tasks: usize) -> Vec<String> {
    let task = |_| {
        let choice = router.choose(&of_type("math")).unwrap();
        router.feedback(choice.id, if &*choice.arm == good { 0.9 } else { 0.2 }, Some(1.0), None).unwrap();
        choice.arm.to_string()
    };
    (0..tasks).map(task).collect()
}

fn favourite(router: &Router) -> String {
    let mut router = router.clone();
    router.freeze(true);
    router.choose(&of_type("math")).unwrap().arm.to_string()
}

#[test]
fn feedback_counts_once_even_after_a_restart() {
    let mut router = bare(&["a", "b"], Routing { max_pending: 3, ..Routing::default() }, 0);
    let ids: Vec<_> = (0..4).map(|_| router.choose(&of_type("math")).unwrap().id).collect();
    assert_eq!(router.feedback(ids[3], 1.0, None, None), Ok(true));
    let mut router = Router::load(&router.save(), 2).unwrap();
    assert_eq!(router.feedback(ids[3], 0.0, None, None), Ok(false));
    assert_eq!(router.feedback(ids[1], 0.5, None, None), Ok(true));
    assert_eq!((router.report().tasks, router.report().quality), (2, Some(0.75)));
    assert_eq!(router.feedback(ids[0], 1.0, None, None).unwrap_err().code, Code::ExpiredId);
    let never = Id { instance: 9, serial: 1 };
    assert_eq!(router.feedback(never, 1.0, None, None).unwrap_err().code, Code::UnknownId);
    assert!(!ids.contains(&router.choose(&of_type("math")).unwrap().id));
}

#[test]
fn bad_feedback_is_named_and_leaves_the_id_open() {
    let mut router = bare(&["a"], Routing::default(), 0);
    let id = router.choose(&of_type("")).unwrap().id;
    let bad = [
        (f64::NAN, 1.0, 1.0, "quality"),
        (1.5, 1.0, 1.0, "quality"),
        (1.0, -1.0, 1.0, "cost"),
        (1.0, 1.0, f64::INFINITY, "latency_ms"),
    ];
    for (quality, cost, latency, field) in bad {
        let error = router.feedback(id, quality, Some(cost), Some(latency)).unwrap_err();
        assert!(error.code == Code::InvalidValue && error.message.contains(field), "{error}");
    }
    assert_eq!(router.agreement(id, 1.0, None).unwrap_err().code, Code::InvalidValue);
    assert!(!router.has_signal());
    assert_eq!(router.feedback(id, 1.0, None, None), Ok(true));
    assert!(router.has_signal());
    assert_eq!(&*router.report().types[0].task_type, "general");
}

#[test]
fn bad_settings_arms_and_queries_are_refused_by_name() {
    for field in [
        "tolerance",
        "shadow_share",
        "rho",
        "alpha",
        "beta",
        "initial_tau",
        "non_niche_tau",
        "tau_delta_factor",
        "cost_weight",
    ] {
        let routing = serde_json::from_str(&format!(r#"{{"{field}": -1}}"#)).unwrap();
        let error = Router::new(vec!["a".into()], routing, 0, 0).unwrap_err();
        assert!(error.code == Code::InvalidConfig && error.message.contains(field), "{error}");
    }
    assert_eq!(serde_json::from_str::<Routing>(r#"{"initialTau": 0.5}"#).unwrap().initial_tau, 0.5);
    for arms in [vec![], vec!["a".into(), "a".into()], vec!["".into()]] {
        assert_eq!(Router::new(arms, Routing::default(), 0, 0).unwrap_err().code, Code::InvalidConfig);
    }
    let mut router = bare(&["a", "b"], Routing::default(), 0);
    let mut code = |query: Query<'_>| router.choose(&query).unwrap_err().code;
    assert_eq!(code(Query { eligible: Some(&[true]), ..Query::default() }), Code::InvalidValue);
    assert_eq!(code(Query { eligible: Some(&[false, false]), ..Query::default() }), Code::InvalidTask);
    assert_eq!(code(Query { embedding: Some(&[f32::NAN]), ..Query::default() }), Code::InvalidValue);
    assert_eq!(code(of_type(&"x".repeat(513))), Code::LimitExceeded);
}

#[test]
fn choices_go_on_after_a_save_as_if_there_had_been_none() {
    for routing in
        [by_quality(), Routing::paper(), Routing { baseline: Some("a".into()), ..Routing::default() }]
    {
        let mut router = bare(&["a", "b", "c"], routing, 7);
        train(&mut router, "b", 30);
        let mut loaded = Router::load(&router.save(), 1).unwrap();
        assert_eq!(train(&mut loaded, "c", 100), train(&mut router, "c", 100));
        assert_eq!(loaded.save(), router.save());
    }
}

#[test]
fn state_that_does_not_fit_itself_is_refused() {
    let mut router = bare(&["a", "b"], Routing::paper(), 0);
    train(&mut router, "a", 5);
    for list in ["/known", "/paper/species", "/paper/scales/app/cells", "/paper/types/rows"] {
        let mut state = serde_json::to_value(&router).unwrap();
        state.pointer_mut(list).unwrap().as_array_mut().unwrap().pop();
        let mut damaged: Router = serde_json::from_value(state).unwrap();
        assert_eq!(damaged.reopen(Routing::paper(), 1).unwrap_err().code, Code::DamagedState, "{list}");
    }
}

#[test]
fn a_change_of_policy_and_back_loses_nothing() {
    let mut router = bare(&["a", "b", "c"], by_quality(), 0);
    train(&mut router, "c", 60);
    let before = router.trails();
    router.reopen(Routing::paper(), 1).unwrap();
    train(&mut router, "a", 60);
    router.reopen(by_quality(), 1).unwrap();
    assert_eq!((router.trails(), favourite(&router)), (before, "c".into()));
}

#[test]
fn an_absent_arm_keeps_its_evidence_and_a_removed_one_does_not() {
    let mut router = bare(&["a", "b", "c"], by_quality(), 0);
    train(&mut router, "b", 100);
    router.set_arms(vec!["c".into(), "a".into()]).unwrap();
    assert!(!train(&mut router, "b", 20).contains(&"b".into()));
    router.set_arms(vec!["c".into(), "a".into(), "b".into()]).unwrap();
    let trials = |router: &mut Router| {
        let decision = decide(router, &Query { eligible: Some(&[false, false, true]), ..of_type("math") });
        assert_eq!((decision.arm, &*decision.ticket.arm), (2, "b"));
        decision.why.candidates[0].trials
    };
    assert!(trials(&mut router) > 30.0);

    let late = router.choose(&of_type("math")).unwrap();
    router.remove_arm("b").unwrap();
    assert_eq!((&*late.arm, router.feedback(late.id, 1.0, None, None)), ("b", Ok(true)));
    assert_eq!(router.remove_arm("b").unwrap_err().code, Code::UnknownName);
    router.add_arm(Arm::from("b")).unwrap();
    assert_eq!(trials(&mut router), 0.0);
}

#[test]
fn a_warm_start_skips_the_cold_mistakes_and_is_all_or_nothing() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let record = |arm: &str| Recorded {
        task_type: "math".into(),
        arm: arm.into(),
        quality: if arm == "e" { 0.9 } else { 0.2 },
        cost: Some(1.0),
        ..Recorded::default()
    };
    let log: Vec<_> = names.iter().cycle().take(120).map(|arm| record(arm)).collect();
    let mistakes = |log: &[Recorded]| {
        let run = |seed| {
            let mut router = bare(&names, by_quality(), seed);
            router.warm_start(log).unwrap();
            assert_eq!(router.report().tasks, 0);
            train(&mut router, "e", 20).iter().filter(|arm| *arm != "e").count()
        };
        (0..10).map(run).sum::<usize>()
    };
    assert!(mistakes(&log) * 4 < mistakes(&[]));

    let mut router = bare(&names, by_quality(), 0);
    let error = router.warm_start(&[record("a"), record("z")]).unwrap_err();
    assert!(error.message.starts_with("outcome 2: ") && !router.has_signal(), "{error}");
}

#[test]
fn a_frozen_router_stops_exploring() {
    let explored = |frozen| {
        let mut router = bare(&["a"], by_quality(), 0);
        train(&mut router, "a", 5);
        router.add_arm("new".into()).unwrap();
        router.freeze(frozen);
        let task = |_: &usize| {
            let choice = router.choose(&of_type("math")).unwrap();
            router.feedback(choice.id, if &*choice.arm == "a" { 0.6 } else { 0.1 }, Some(1.0), None).unwrap();
            choice.why.reason == Reason::Exploring || &*choice.arm == "new"
        };
        (0..100).filter(task).count()
    };
    assert!(explored(false) > 0);
    assert_eq!(explored(true), 0);
}

#[test]
fn a_conversation_keeps_its_model_until_that_fails() {
    let fresh = || Router::new(vec![solo("a"), solo("b")], Routing::default(), 0, 1).unwrap();
    let talk = |router: &mut Router, conversation, eligible: &[bool]| {
        let mut rng = Rng::new(1);
        let turn = |_| {
            let decision =
                decide(router, &Query { conversation, eligible: Some(eligible), ..of_type("chat") });
            let lesson = outcome(&decision, flip(&mut rng, 0.5), 1.0);
            learn(router, &lesson);
            (decision.arm, lesson)
        };
        let (arms, lessons): (BTreeSet<_>, Vec<_>) = (0..50).map(turn).unzip();
        (Vec::from_iter(arms), lessons)
    };
    assert_eq!(talk(&mut fresh(), None, &[true, true]).0, [0, 1]);

    let mut router = fresh();
    let (first, early) = talk(&mut router, Some("ana"), &[true, true]);
    let [first] = first[..] else { panic!("it changed model") };
    let (_, moved) = talk(&mut router, Some("ana"), &[first != 0, first != 1]);
    assert_eq!(talk(&mut router, Some("ana"), &[true, true]).0, [1 - first]);

    // Another process learns of the move from the lessons alone, in whatever order they come.
    let mut other = fresh();
    moved.iter().chain(&early).for_each(|lesson| learn(&mut other, lesson));
    let next = decide(&mut other, &Query { conversation: Some("ana"), ..of_type("chat") });
    assert_eq!((next.arm, next.why.reason), (1 - first, Reason::Conversation));
}

#[test]
fn judging_thins_out_once_the_choice_is_clear_but_still_notices_a_change() {
    let (mut router, mut rng) = (bare(&["a", "b"], by_quality(), 0), Rng::new(1));
    let mut run = |tasks, qualities: [f64; 2]| {
        let (mut judged, mut on_a) = (0, 0);
        for _ in 0..tasks {
            let decision = decide(&mut router, &of_type("math"));
            on_a += usize::from(decision.arm == 0);
            if router.worth_judging(&decision) {
                judged += 1;
                learn(&mut router, &outcome(&decision, flip(&mut rng, qualities[decision.arm]), 1.0));
            }
        }
        (judged, on_a)
    };
    assert!(run(5, [0.9, 0.5]).0 >= 4);
    run(500, [0.9, 0.5]);
    let (judged, on_a) = run(1000, [0.9, 0.5]);
    assert!((50..250).contains(&judged) && on_a > 900, "{judged} judged, {on_a} on a");
    run(1500, [0.1, 0.5]);
    assert!(run(200, [0.1, 0.5]).1 < 40);
}

#[test]
fn a_choice_explains_itself() {
    let mut router = bare(&["a", "b"], by_quality(), 0);
    train(&mut router, "b", 50);
    router.freeze(true);
    let why = router.choose(&of_type("math")).unwrap().why.to_string();
    assert!(why.starts_with("Chose b because it serves the goal best. Expected: quality 0."), "{why}");
    assert!(why.contains("at a cost of 1.00, from "), "{why}");
}

#[test]
fn state_stays_bounded_however_many_types_come() {
    let routing = Routing { max_pending: 10, baseline: Some("a".into()), ..Routing::default() };
    let mut router = bare(&["a", "b"], routing, 0);
    let mut size_after = |types: std::ops::Range<usize>| {
        for number in types {
            let id = router.choose(&of_type(&format!("{number:06}"))).unwrap().id;
            router.feedback(id, 0.5, Some(1.0), None).unwrap();
        }
        router.save().len()
    };
    let (early, late) = (size_after(0..8192), size_after(8192..16_384));
    assert!(late < early + early / 10, "{early} bytes, then {late}");
    assert_eq!(router.report().tasks, 16_384);
}
