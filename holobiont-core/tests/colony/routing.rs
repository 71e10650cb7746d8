//! The router as the colony uses it.

use std::collections::BTreeSet;

use holobiont_core::competition::{Reason, Recorded};
use holobiont_core::trace::Kind;
use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

fn dear_and_cheap() -> Config {
    Config::new([Model::new("dear").priced(10.0, 10.0), Model::new("cheap").priced(1.0, 1.0)])
}

fn cheap_fails_hard_tasks(call: &Seen) -> Script {
    say(if call.is("cheap") && call.prompt().lines().last().is_some_and(|task| task.starts_with("hard")) {
        "wrong"
    } else {
        "right"
    })
}

#[test]
fn with_no_signal_it_makes_one_call_on_the_first_model_and_says_so() {
    let mut sim = Sim::new(dear_and_cheap(), |_| say("ok"));
    for _ in 0..30 {
        let outcome = sim.run("q");
        assert_eq!((&*outcome.swarm, outcome.calls, outcome.why.reason), ("dear", 1, Reason::NotLearning));
    }
}

#[test]
fn it_learns_which_model_each_type_needs() {
    let mut sim = Sim::new(dear_and_cheap(), cheap_fails_hard_tasks);
    let outcomes: Vec<_> = ["easy", "hard"]
        .repeat(150)
        .into_iter()
        .map(|kind| sim.run(Task::new(kind).of_type(kind).expecting("right")))
        .collect();
    let late = &outcomes[200..];
    let easy_on_cheap =
        late.iter().filter(|outcome| (&*outcome.task_type, &*outcome.swarm) == ("easy", "cheap")).count();
    assert!(mean_quality(late) >= 0.93 && easy_on_cheap >= 45, "{} {easy_on_cheap}", mean_quality(late));
}

#[test]
fn it_finds_a_species_where_single_calls_fall_short() {
    let mut sim = Sim::new(config(&["m"]), |call| say(if call.is("joiner") { "right" } else { "wrong" }));
    let outcomes: Vec<_> = (0..400).map(|_| sim.run(checked("q".into()))).collect();
    assert!(
        outcomes[0].calls == 1 && mean_quality(&outcomes[300..]) > 0.85,
        "{}",
        mean_quality(&outcomes[300..])
    );
}

#[test]
fn a_warm_start_spares_the_first_mistakes() {
    let mut sim = Sim::new(dear_and_cheap(), cheap_fails_hard_tasks);
    let recorded =
        |arm: &str, cost| Recorded { arm: arm.into(), quality: 1.0, cost: Some(cost), ..Recorded::default() };
    sim.colony.warm_start(&vec![[recorded("dear", 1e-2), recorded("cheap", 1e-3)]; 50].concat()).unwrap();
    assert_eq!(sim.run("q").model.as_deref(), Some("cheap"));
}

#[test]
fn the_papers_policy_follows_the_papers_example() {
    let mut sim =
        Sim::new(parse(json!({"models": [{"name": "m"}], "routing": {"policy": "paper"}})), |_| say("ok"));
    sim.check = Box::new(|_| Ok(0.8));
    let first = sim.run(checked(Task::new("q").of_type("code")));
    assert_eq!(first.why.reason, Reason::Tie);
    let trails = sim.colony.trails();
    for (species, tau) in ["aco", "abc", "sso", "fa", "dbo"].into_iter().zip([0.27, 0.27, 0.27, 0.09, 0.09]) {
        let tau = if *first.species == *species { 0.39 } else { tau };
        assert!((trails.meta["code"][species] - tau).abs() < 1e-12, "{species}");
    }
    assert!((0..10).all(|_| sim.run(checked(Task::new("q").of_type("code"))).species == first.species));
    for kind in
        [Kind::MetaRouting, Kind::SignalDeposit, Kind::Eq1Evaporation, Kind::Eq3Aggregation, Kind::Eq4Bias]
    {
        assert!(!sim.payloads(kind).is_empty(), "{kind:?}");
    }
}

#[test]
fn streams_and_tools_get_single_calls_unless_told_otherwise() {
    let most_calls = |task: Task, stream_any_species| {
        let mut sim = Sim::new(Config { stream_any_species, ..config(&["m"]) }, |_| say("wrong"));
        (0..200).map(|_| sim.run(checked(task.clone())).calls).max().unwrap()
    };
    let streamed = Task { stream: true, ..Task::new("q") };
    let tools = vec![Tool { name: "t".into(), description: "".into(), parameters: None }];
    assert_eq!(
        (most_calls(streamed.clone(), false), most_calls(Task { tools, ..Task::new("q") }, true)),
        (1, 1)
    );
    assert!(most_calls(streamed, true) > 1);
}

#[test]
fn a_conversation_keeps_one_model_until_it_fails() {
    let mut sim = Sim::new(config(&["a", "b"]), |_| say("right"));
    let turns = |sim: &mut Sim| -> BTreeSet<_> {
        (0..50)
            .map(|_| {
                sim.run(checked(Task { conversation: Some("chat".into()), ..Task::new("q") })).model.unwrap()
            })
            .collect()
    };
    assert_eq!(turns(&mut sim), ["a".into()].into());
    sim.model = Box::new(|call| if call.is("a") { fail(FailureKind::Quota) } else { say("right") });
    assert_eq!(turns(&mut sim), ["b".into()].into());
    sim.model = Box::new(|_| say("right"));
    sim.pass(DAY);
    assert_eq!(turns(&mut sim), ["b".into()].into());
}

#[test]
fn allow_binds_exploring_judges_shadows_and_failover() {
    for routing in [json!({}), json!({"baseline": "a"}), json!({"baseline": "b"}), json!({"policy": "paper"})]
    {
        let config = parse(
            json!({"models": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "judges": {"models": ["a", "c"]}, "routing": routing}),
        );
        let mut rng = Rng::new(1);
        let mut sim = Sim::new(config, move |call| match rng.below(8) {
            0 => fail(FailureKind::Rejected),
            _ if call.is("judge") => crate::verdicts::sound_judge(call),
            n => say(if n > 4 { "right" } else { "wrong" }),
        });
        for n in 0..150 {
            sim.run("public");
            let task = Task { allow: Some(vec!["b".into(), "c".into()]), ..Task::new("secret") };
            sim.run(if n % 10 == 0 { task.by("cascade") } else { task });
        }
        assert!(sim.calls.iter().all(|call| !(call.is("a") && call.prompt().contains("secret"))));
    }
}

#[test]
fn in_shadow_mode_a_challenger_answers_only_where_it_has_proved_itself() {
    for is_checked in [true, false] {
        let mut config = dear_and_cheap();
        config.routing.baseline = Some("dear".into());
        let mut sim = Sim::new(config, cheap_fails_hard_tasks);
        let run = |kind: &str| sim.run(Task { check: is_checked, ..Task::new(kind).of_type(kind) });
        let outcomes: Vec<_> = ["easy", "hard"].repeat(1000).into_iter().map(run).collect();
        assert!(outcomes.iter().all(|outcome| outcome.answer.as_deref() == Some("right")));
        assert_eq!(
            [outcomes[0].model.as_deref(), outcomes[1998].model.as_deref()],
            [Some("dear"), Some("cheap")]
        );
        assert!(sim.calls.iter().all(|call| call.request.system.is_empty() || !call.is("answer")));
        assert!(sim.colony.report().against_baseline.unwrap().saving.unwrap().estimate > 0.1);
    }
}

#[test]
fn misfits_alone_do_not_send_it_looking_for_dearer_swarms() {
    let mut rng = Rng::new(1);
    let mut sim = Sim::new(dear_and_cheap(), move |_| say(if rng.below(20) == 0 { "oops" } else { "{}" }));
    let task = Task { output: Some("{}".parse().unwrap()), ..Task::new("q") };
    assert!((0..200).all(|_| *sim.run(task.clone()).swarm == *"dear"));
}

#[test]
fn swarms_that_miss_the_deadline_are_avoided_and_lose_no_quality() {
    let mut sim = Sim::new(config(&["slow", "fast"]), |call| {
        say("right").taking(if call.is("slow") { 900 } else { 50 })
    });
    let task = checked(Task {
        budget: TaskBudget { deadline_ms: Some(300), ..TaskBudget::default() },
        ..Task::new("q")
    });
    let missed = (0..200).filter(|_| sim.run(task.clone()).stopped.is_some()).count();
    assert!(missed < 15 && sim.colony.report().quality == Some(1.0), "{missed}");
}

#[test]
fn a_model_that_loops_on_tools_loses_the_type() {
    let call = ToolCall { name: "t".into(), ..ToolCall::default() };
    let looping = reply(Reply { tool_calls: vec![call], ..Reply::default() });
    let mut sim =
        Sim::new(dear_and_cheap(), move |call| if call.is("cheap") { looping.clone() } else { say("right") });
    let task = checked(Task {
        tools: vec![Tool { name: "t".into(), description: "".into(), parameters: None }],
        ..Task::new("q")
    });
    assert!((0..100).filter(|_| sim.run(task.clone()).answer.is_none()).count() < 15);
}

#[test]
fn a_cheap_model_that_fails_hard_types_soon_gets_the_easy_one() {
    let gets_it = |seed: &u64| {
        let mut rng = Rng::new(*seed);
        let config = Config { seed: *seed, compete: Some(vec!["solo".into()]), ..dear_and_cheap() };
        let mut sim = Sim::new(config, move |call| {
            let chance = match (call.prompt(), call.is("cheap")) {
                ("easy", _) => 0.99,
                (_, true) => 0.3,
                (_, false) => 0.8,
            };
            say(if rng.unit() < chance { "right" } else { "wrong" })
        });
        let run = |kind: &str| sim.run(Task::new(kind).of_type(kind).expecting("right"));
        let outcomes: Vec<_> = ["easy", "hard", "harder"].repeat(30).into_iter().map(run).collect();
        outcomes[45..].iter().step_by(3).filter(|outcome| *outcome.swarm == *"cheap").count() >= 10
    };
    assert!((0..20).filter(gets_it).count() >= 15);
}
