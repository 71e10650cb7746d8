//! Each mechanism, beside the same colony without it.

use holobiont_core::trace::Kind;
use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

fn run_many(sim: &mut Sim, tasks: usize, task: impl Fn(usize) -> Task) -> Vec<Outcome> {
    (0..tasks).map(|n| sim.run(task(n))).collect()
}

#[test]
fn a_trait_answers_its_trouble_and_fades_when_that_is_over() {
    let run = |config| {
        let mut sim = Sim::new(config, |call| {
            say(if call.request.system.contains("tests that") { "right" } else { "wrong" })
        });
        let troubled = run_many(&mut sim, 100, |_| checked(solo("q").of_type("code")));
        assert!(sim.run(solo("q").of_type("prose")).traits.is_empty());
        assert!(sim.calls.iter().all(|call| call.request.system.matches("tests that").count() <= 1));
        sim.model = Box::new(|_| say("right"));
        let calm = run_many(&mut sim, 30, |_| checked(solo("q").of_type("code")));
        assert!(calm[15..].iter().all(|outcome| outcome.traits.is_empty()));
        mean_quality(&troubled)
    };
    let (with, without) = with_and_without(|on| &mut on.traits, config(&["m"]), run);
    assert!(with > 0.35 && without == 0.0, "{with}");
}

#[test]
fn each_trait_is_fed_by_its_own_trouble() {
    let judged = parse(json!({"models": [{"name": "m"}], "judges": {"models": ["m"], "audit": false}}));
    let cut = reply(Reply { stop: Stop::Length, ..Reply::from("and so") });
    let cases = [
        ("colony_deliberation", config(&["m"]), Task::new("q").by("vote"), ["a", "b", "b"].map(say).to_vec()),
        ("test_driven_foraging", config(&["m"]), checked(solo("q")), vec![say("wrong")]),
        ("systematic_pathfinding", config(&["m"]), solo("q"), vec![cut]),
        ("colony_review", judged, solo("q"), ["a", "Score: 1", "Score: 9", "Score: 9"].map(say).to_vec()),
        ("verification_ritual", config(&["m"]), solo("q").expecting("right"), vec![say("wrong")]),
    ];
    for (name, config, task, scripts) in cases {
        let mut scripts = scripts.into_iter().cycle();
        let mut sim = Sim::new(config, move |_| scripts.next().unwrap());
        let outcomes = run_many(&mut sim, 14, |_| task.clone());
        assert_eq!((outcomes[3].traits.len(), &outcomes[13].traits[..]), (0, &[name.into()][..]));
    }
}

#[test]
fn a_deterministic_model_is_not_given_a_task_that_it_has_just_failed() {
    let config = parse(json!({
        "models": [{"name": "cheap", "temperature": 0}, {"name": "dear", "temperature": 0, "size": 20}],
        "compete": ["solo"],
        "routing": {"cost_weight": 0.5, "mechanisms": {"neighbourhoods": false}},
    }));
    let run = |config| {
        let mut sim = Sim::new(config, |call| {
            say(if call.is("cheap") && call.prompt() == "hard" { "wrong" } else { "right" })
        });
        let text = |n: usize| if n % 40 == 39 { "hard".into() } else { format!("easy {n}") };
        run_many(&mut sim, 400, |n| checked(Task::new(text(n))))
            .iter()
            .filter(|outcome| outcome.quality == Some(0.0))
            .count()
    };
    let (with, without) = with_and_without(|on| &mut on.engrams, config, run);
    assert!(with == 1 && without >= 4, "{with} {without}");
}

#[test]
fn a_cascade_leaves_out_a_deterministic_model_that_has_just_failed_the_task() {
    let model =
        |name, price| json!({"name": name, "temperature": 0, "input_price": price, "output_price": price});
    let config = parse(json!({"models": [model("dear", 30), model("fair", 10), model("cheap", 1)]}));
    let run = |config| {
        let is_doomed = |call: &Seen| call.is("cheap") && call.prompt() == "hard";
        let mut sim = Sim::new(config, move |call| say(if is_doomed(call) { "wrong" } else { "right" }));
        let text = |n: usize| if n % 40 == 39 { "hard".into() } else { format!("easy {n}") };
        assert_eq!(mean_quality(&run_many(&mut sim, 400, |n| checked(Task::new(text(n))))), 1.0);
        sim.calls.iter().filter(|call| is_doomed(call)).count()
    };
    let (with, without) = with_and_without(|on| &mut on.engrams, config, run);
    assert!(with == 1 && without >= 4, "{with} {without}");
}

#[test]
fn a_split_verdict_stays_out_of_the_trails_until_feedback_settles_it() {
    let config = parse(json!({"models": [{"name": "m"}], "judges": {"models": ["m"], "audit": false}}));
    let run = |config| {
        let mut replies = ["an answer", "Score: 0", "Score: 1", "Score: 10"].into_iter();
        let mut sim = Sim::new(config, move |_| say(replies.next().unwrap()));
        let outcome = sim.run("q");
        let learned = sim.colony.report().quality;
        sim.colony.feedback(START, outcome.id, 1.0).unwrap();
        (outcome.quality, learned, sim.colony.report().quality)
    };
    let results = with_and_without(|on| &mut on.consolidation_gate, config, run);
    assert_eq!(results, ((Some(0.1), None, Some(1.0)), (Some(0.1), Some(0.1), Some(1.0))));
}

fn transitions(sim: &Sim) -> Vec<String> {
    sim.payloads(Kind::PhaseTransition).iter().map(|payload| payload["to"].as_str().unwrap().into()).collect()
}

#[test]
fn a_change_in_the_tasks_or_in_their_outcomes_turns_the_colony_nomadic() {
    const BEFORE: &str = "what is the sum of these two numbers, please";
    for (text, task_type, answer) in [
        (BEFORE, "law", "right"),
        ("traduis cette phrase en allemand", "math", "right"),
        (BEFORE, "math", "wrong"),
    ] {
        let run = |config| {
            let mut sim = Sim::new(config, |_| say("right"));
            run_many(&mut sim, 256, |n| checked(solo(&format!("{BEFORE} {n}")).of_type("math")));
            assert_eq!(transitions(&sim), ["statary"]);
            sim.model = Box::new(move |_| say(answer));
            run_many(&mut sim, 128, |n| checked(solo(&format!("{text} {n}")).of_type(task_type)));
            transitions(&sim)
        };
        let (with, without) = with_and_without(|on| &mut on.drift_monitor, config(&["m"]), run);
        assert!(
            with == ["statary", "nomadic", "statary"] && without == ["statary"],
            "{text} {task_type} {answer}: {with:?}"
        );
    }
}

#[test]
fn a_steady_mix_of_tasks_is_no_drift() {
    let (mut sim, mut rng) = (Sim::new(config(&["m"]), |_| say("right")), Rng::new(3));
    for _ in 0..2000 {
        let text = format!("{} {} {}", rng.bits(), rng.bits(), rng.bits());
        sim.run(checked(solo(&text).of_type(format!("type {}", rng.below(40)))));
    }
    assert_eq!(transitions(&sim), ["statary"]);
}

/// A colony whose `aco` does well and then badly, unless its prompt holds `cure`.
fn in_decline(config: Config, cure: &'static str) -> (Sim, f64) {
    let mut sim = Sim::new(config, |_| say("right"));
    let task = |_| checked(Task::new("q").by("aco"));
    run_many(&mut sim, 100, task);
    assert!(sim.payloads(Kind::Mutation).is_empty());
    sim.model = Box::new(move |call| say(if call.request.system.contains(cure) { "right" } else { "wrong" }));
    let outcomes = run_many(&mut sim, 300, task);
    assert!(outcomes.iter().all(|outcome| outcome.calls == 4), "no mutation adds a call");
    (sim, mean_quality(&outcomes[250..]))
}

#[test]
fn a_mutant_that_wins_replaces_its_parent() {
    let run = |config| {
        let (sim, quality) = in_decline(config, "Recompute every figure");
        (quality, sim.saw_pattern("predation"))
    };
    assert_eq!(with_and_without(|on| &mut on.mutation, config(&["m"]), run), ((1.0, true), (0.0, false)));
}

#[test]
fn a_mutant_that_does_not_win_is_discarded() {
    let (mut sim, _) = in_decline(config(&["m"]), "nothing helps");
    assert!(
        sim.payloads(Kind::Mutation).iter().any(|payload| payload["event"] == "discarded")
            && !sim.saw_pattern("predation")
    );
    sim.colony.freeze(true);
    sim.run(Task::new("q").by("aco"));
    assert!(sim.calls.last().unwrap().request.system.ends_with(&*sim.calls[3].request.system));
}

#[test]
fn a_cheap_drafter_and_a_dear_finisher_are_both_used_where_that_pays() {
    let config =
        parse(json!({"models": [{"name": "dear", "size": 20}, {"name": "cheap"}], "compete": ["aco"]}));
    let run = |config| {
        let mut sim = Sim::new(config, |call| {
            say(if call.is("joiner") && call.is("dear") { "right" } else { "wrong" })
        });
        let outcomes = run_many(&mut sim, 200, |_| checked("q".into()));
        assert!(mean_quality(&outcomes[100..]) > 0.9);
        (outcomes[100..].iter().map(|outcome| outcome.cost).sum::<f64>(), sim.saw_pattern("mutualism"))
    };
    let (with, without) = with_and_without(|on| &mut on.mutualism, config, run);
    assert!(with.0 < 0.6 * without.0 && with.1 && !without.1, "{with:?} {without:?}");
}
