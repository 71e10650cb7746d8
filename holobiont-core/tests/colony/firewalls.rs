use holobiont_core::trace::Kind;
use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

#[test]
fn a_429_brings_one_shared_cool_down_and_a_staggered_release() {
    let run = |config| {
        let mut sim =
            Sim::new(config, |call| if call.at < 2000 { throttle(Some(2000)) } else { say("right") });
        let outcomes = sim.run_all(vec![checked(solo("q")); 100]);
        (sim, outcomes)
    };
    let ((sim, outcomes), (unguarded, _)) = with_and_without(|on| &mut on.backpressure, config(&["m"]), run);
    assert_eq!((mean_quality(&outcomes), sim.colony.report().quality), (1.0, Some(1.0)));
    assert!(!sim.calls.iter().any(|call| (1..2010).contains(&call.at)));
    assert_eq!(sim.calls.iter().filter(|call| call.at == 2010).count(), 1);
    assert_eq!(sim.payloads(Kind::FirewallBackpressure).len(), 1);
    assert!(sim.calls.len() <= 132 && unguarded.calls.len() > 1000 && sim.elapsed < 5000, "{}", sim.elapsed);
}

#[test]
fn a_model_that_slows_under_load_is_given_fewer_calls() {
    // Past 20 at once this server thrashes.
    let run = |config| {
        let mut sim = Sim::new(config, |call| {
            say("ok").taking(500 + (call.beside.saturating_sub(20) as u64).pow(2) * 5)
        });
        sim.run_all(vec![solo("q"); 2000]);
        sim.elapsed
    };
    let (guarded, unguarded) = with_and_without(|on| &mut on.backpressure, config(&["m"]), run);
    assert!(guarded * 2 < unguarded, "{guarded} {unguarded}");
}

#[test]
fn a_passing_outage_is_retried() {
    let run = |config| {
        Sim::new(config, |call| if call.at < 1000 { fail(FailureKind::Unavailable) } else { say("ok") })
            .run("q")
    };
    let (with, without) = with_and_without(|on| &mut on.retries, config(&["m"]), run);
    assert_eq!((code(&with), with.calls, code(&without)), (None, 1, Some(Code::ModelFailed)));
}

#[test]
fn what_cannot_succeed_is_tried_once() {
    use FailureKind::*;
    for (kind, expected) in [
        (Quota, Code::QuotaExhausted),
        (Unauthorized, Code::Unauthorized),
        (NotFound, Code::ModelFailed),
        (Rejected, Code::ModelFailed),
        (Other, Code::ModelFailed),
    ] {
        let mut sim = Sim::new(config(&["m"]), move |_| fail(kind));
        assert_eq!((code(&sim.run("q")), sim.calls.len()), (Some(expected), 1), "{kind:?}");
    }
}

#[test]
fn a_model_without_quota_is_skipped_by_every_task_until_it_has_rested() {
    let run = |config| {
        let mut sim = Sim::new(config, |call| {
            if call.is("a") && call.at < 1000 { fail(FailureKind::Quota) } else { say("ok") }
        });
        let answered = (0..20).filter(|_| sim.run("q").answer.is_some()).count();
        let attempts = sim.count("a");
        sim.pass(600_000);
        (answered, attempts, sim.run("q").model)
    };
    let (with, without) = with_and_without(|on| &mut on.failover, config(&["a", "b"]), run);
    assert_eq!((with, without), ((20, 1, Some("a".into())), (0, 1, Some("a".into()))));
}

#[test]
fn a_call_fails_over_when_the_cool_down_outlasts_its_deadline() {
    let mut sim =
        Sim::new(config(&["a", "b"]), |call| if call.is("a") { throttle(Some(5000)) } else { say("ok") });
    let outcome = sim
        .run(Task { budget: TaskBudget { deadline_ms: Some(1000), ..TaskBudget::default() }, ..solo("q") });
    assert_eq!((outcome.model.as_deref(), outcome.stopped), (Some("b"), None));
}

#[test]
fn a_dead_model_does_not_hold_a_long_queue_for_long() {
    for (has_ever_replied, patience) in [(true, 130_000), (false, 2_000)] {
        let mut sim = Sim::new(config(&["m"]), |_| say("ok"));
        if has_ever_replied {
            sim.run("q");
        }
        sim.model = Box::new(|_| fail(FailureKind::Unavailable));
        let outcomes = sim.run_all(vec![solo("q"); 2000]);
        assert!(outcomes.iter().all(|outcome| code(outcome) == Some(Code::ModelFailed)));
        assert!(sim.elapsed < patience && sim.calls.len() < 100, "{} {}", sim.elapsed, sim.calls.len());
    }
}

#[test]
fn a_long_queue_outlasts_a_short_outage() {
    let mut sim = Sim::new(config(&["m"]), |call| {
        if (200..40_000).contains(&call.at) { fail(FailureKind::Unavailable) } else { say("ok") }
    });
    let outcomes = sim.run_all(vec![solo("q"); 1000]);
    assert_eq!(outcomes.iter().filter(|outcome| outcome.stopped.is_some()).count(), 0);
}

#[test]
fn a_call_that_hangs_is_timed_out_and_moved() {
    let config = parse(json!({"models": [{"name": "a", "timeout_ms": 1000}, {"name": "b"}]}));
    let mut sim = Sim::new(config, |call| if call.is("a") { hang() } else { say("ok") });
    assert_eq!((sim.run("q").model.as_deref(), sim.aborted), (Some("b"), 2));
}

#[test]
fn an_outage_does_not_damage_learned_quality() {
    let config = Config { compete: Some(vec!["solo".into()]), ..config(&["good", "poor"]) };
    let healthy = |call: &Seen| say(if call.is("good") { "right" } else { "wrong" });
    let mut sim = Sim::new(config, healthy);
    (0..60).for_each(|_| drop(sim.run(checked("q".into()))));
    sim.model =
        Box::new(move |call| if call.is("good") { fail(FailureKind::Unavailable) } else { healthy(call) });
    assert!((0..200).all(|_| sim.run(checked("q".into())).answer.is_some()));
    assert!(sim.colony.fossils().all(|fossil| *fossil.swarm == *"poor" || fossil.quality == 1.0));
    sim.model = Box::new(healthy);
    sim.pass(60_000);
    assert!(mean_quality(&Vec::from_iter((0..20).map(|_| sim.run(checked("q".into()))))) >= 0.95);
}

#[test]
fn a_species_goes_on_with_the_drafts_that_it_has() {
    let mut first = true;
    let mut sim = Sim::new(config(&["m"]), move |_| {
        if std::mem::take(&mut first) { fail(FailureKind::Rejected) } else { say("wrong") }
    });
    let outcome = sim.run(checked(Task::new("q").by("aco")));
    assert_eq!((outcome.stopped, outcome.quality, sim.colony.status().learning), (None, Some(0.0), false));
}

#[test]
fn a_flood_of_one_species_does_not_starve_another() {
    let run = |config| {
        let mut sim = Sim::new(config, |_| say("ok"));
        (0..200).for_each(|_| _ = sim.submit(Task::new("q").by("sso")));
        sim.run(solo("q"));
        (sim.elapsed, sim.saw_pattern("amensalism"))
    };
    let config = parse(json!({"models": [{"name": "m", "concurrency": 4}]}));
    let (with, without) = with_and_without(|on| &mut on.bulkheads, config, run);
    assert!(with == (200, true) && without.0 > 30_000, "{with:?} {without:?}");
}

#[test]
fn a_full_queue_refuses_clearly_and_recovers() {
    let mut sim = Sim::new(Config { max_tasks: 2, ..config(&["m"]) }, |_| say("ok"));
    sim.submit("q");
    sim.submit("q");
    assert_eq!(sim.colony.submit(START, "q".into()).unwrap_err().code, Code::QueueFull);
    sim.finish();
    assert_eq!(sim.run("q").stopped, None);
}

#[test]
fn pooling_spares_allocations() {
    let run = |config| {
        let mut colony = Colony::new(config, 1).unwrap();
        let mut task = || drop(colony.run(Task::new("q").by("sso"), |_| Ok("draft".into())));
        task();
        allocation_counter::measure(|| (0..20).for_each(|_| task())).count_total / 20
    };
    let (with, without) = with_and_without(|on| &mut on.pooling, config(&["m"]), run);
    assert!(with + 5 <= without, "{with} {without}");
}

#[test]
fn identical_deterministic_calls_in_flight_are_paid_once() {
    let run = |config| {
        let mut sim = Sim::new(config, |_| say("ok"));
        let outcomes = sim.run_all(["same", "same", "same", "other"].map(solo));
        assert!(outcomes.iter().all(|outcome| outcome.answer.as_deref() == Some("ok")));
        (
            outcomes.iter().map(|outcome| outcome.calls).sum::<u64>(),
            sim.calls.len(),
            sim.saw_pattern("commensalism"),
        )
    };
    let deterministic = parse(json!({"models": [{"name": "m", "temperature": 0}]}));
    assert_eq!(
        with_and_without(|on| &mut on.commensalism, deterministic, run),
        ((2, 2, true), (4, 4, false))
    );
    assert_eq!(run(config(&["m"])), (4, 4, false));
}

#[test]
fn a_shared_call_outlives_the_task_that_began_it() {
    let mut sim = Sim::new(parse(json!({"models": [{"name": "m", "temperature": 0}]})), |_| say("ok"));
    let [first, second] = ["same"; 2].map(|text| sim.submit(solo(text)));
    sim.tell(Input::Cancel(first));
    sim.finish();
    assert_eq!(sim.outcomes[&second].answer.as_deref(), Some("ok"));
}

#[test]
fn models_come_and_go_while_tasks_run() {
    let mut sim = Sim::new(parse(json!({"models": [{"name": "old", "concurrency": 1}]})), |_| say("ok"));
    let ids = [(); 3].map(|()| sim.submit(solo("q")));
    sim.colony.set_models(vec![Model::new("new")]).unwrap();
    sim.drain();
    sim.finish();
    assert_eq!(ids.map(|id| sim.outcomes[&id].model.as_deref().unwrap()), ["old", "new", "new"]);
}

#[test]
fn a_backlog_for_one_model_does_not_hold_up_tasks_for_another() {
    let mut sim =
        Sim::new(parse(json!({"models": [{"name": "slow", "concurrency": 1}, {"name": "fast"}]})), |_| {
            say("ok")
        });
    let only = |model: &str| Task { allow: Some(vec![model.into()]), ..Task::new("q") };
    (0..200).for_each(|_| _ = sim.submit(only("slow")));
    sim.run(only("fast"));
    assert_eq!(sim.elapsed, 100);
}

#[test]
fn an_outage_long_ago_takes_no_retry_from_the_next() {
    let mut script = "ok 503 503 503 503 ok".split(' ');
    let mut sim = Sim::new(config(&["m"]), move |_| {
        if script.next() == Some("ok") { say("ok") } else { fail(FailureKind::Unavailable) }
    });
    let answered = [(); 3].map(|()| {
        sim.pass(DAY);
        sim.run("q").answer.is_some()
    });
    assert_eq!(answered, [true, false, true]);
}

#[test]
fn a_choice_names_the_models_that_it_had_to_leave_out() {
    let model = |name, price| Model::new(name).priced(price, price);
    let config = Config::new([model("dear", 1000.0), model("down", 1.0), model("well", 1.0)]);
    let mut sim = Sim::new(config, |call| if call.is("down") { throttle(Some(60_000)) } else { say("ok") });
    assert_eq!(sim.run("q").why.left_out, []);
    let capped =
        || Task { budget: TaskBudget { cost: Some(0.1), ..TaskBudget::default() }, ..Task::new("q") };
    sim.run(capped());
    let why = sim.run(capped()).why.to_string();
    let causes = "Left out down, since it is failing or rate limited. Left out dear, since a call to it might pass a cap.";
    assert!(why.starts_with("Chose well because") && why.contains(causes), "{why}");
}

#[test]
fn an_answer_does_not_wait_for_a_shadow_run_whose_model_is_in_trouble() {
    let mut config = config(&["today", "other"]);
    (config.routing.baseline, config.compete) = (Some("today".into()), Some(vec!["solo".into()]));
    let mut sim =
        Sim::new(config, |call| if call.is("other") { throttle(Some(90_000)) } else { say("right") });
    let outcomes: Vec<_> = (0..30).map(|_| sim.run(checked(Task::new("q")))).collect();
    assert!(sim.count("other") > 0 && sim.elapsed < 30_000, "{}", sim.elapsed);
    assert!(outcomes.iter().all(|outcome| outcome.stopped.is_none() && outcome.lost.is_none()));
}
