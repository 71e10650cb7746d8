use holobiont_core::*;
use serde_json::{Value, json};

use crate::sim::*;

/// A call may cost $0.40.
fn dear(budget: Value) -> Config {
    parse(
        json!({"models": [{"name": "m", "input_price": 0, "output_price": 400, "max_tokens": 1000}], "budget": budget}),
    )
}

fn costing(dollars: f64) -> Script {
    reply(Reply::from("ok").with_usage(10, (dollars * 2500.0) as u64))
}

fn answered(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| outcome.stopped.is_none()).count()
}

#[test]
fn calls_side_by_side_cannot_pass_the_budget() {
    for (cost, affordable) in [(0.4, 2), (0.1, 7)] {
        let mut sim = Sim::new(dear(json!({"cost": 1})), move |_| costing(cost));
        let outcomes = sim.run_all(vec![solo("q"); 8]);
        assert_eq!(
            (sim.calls.iter().filter(|call| call.at == 0).count(), answered(&outcomes)),
            (2, affordable)
        );
        assert_eq!(code(&outcomes[7]), Some(Code::BudgetExhausted));
        let status = sim.colony.status();
        assert!(
            (status.spent.cost - cost * affordable as f64).abs() < 1e-9
                && status.reserved == Spend::default()
        );
    }
}

#[test]
fn a_failed_call_settles_to_what_it_may_have_cost() {
    let used = Failure { usage: Usage::new(10, 250), ..Failure::new(FailureKind::Other, "broke") };
    for (script, cost) in
        [(fail(FailureKind::Rejected), 0.0), (hang().then(1, Act::Fail(used)), 0.1), (hang(), 0.8)]
    {
        let mut sim = Sim::new(dear(json!({"cost": 1})), move |_| script.clone());
        let outcome = sim.run("q");
        assert!(
            (outcome.cost - cost).abs() < 1e-9 && (sim.colony.status().spent.cost - cost).abs() < 1e-9,
            "{outcome:?}"
        );
    }
}

#[test]
fn cached_tokens_have_their_own_price() {
    let config =
        parse(json!({"models": [{"name": "m", "input_price": 10, "output_price": 20, "cached_price": 1}]}));
    let usage = Usage { cached_tokens: 1000, ..Usage::new(1003, 5) };
    let outcome = Sim::new(config, move |_| reply(Reply { usage, ..Reply::from("ok") })).run("q");
    assert!((outcome.cost - 1130e-6).abs() < 1e-12 && outcome.input_tokens == 1003);
}

#[test]
fn an_unpriced_model_is_never_free() {
    let mixed = Config::new([Model::new("unpriced"), Model::new("priced").priced(2.0, 2.0)]);
    let outcome = Sim::new(mixed, |_| say("ok")).run("q");
    assert!((outcome.cost - 30e-6).abs() < 1e-12 && outcome.estimated);
    let sized = parse(json!({"models": [{"name": "m", "size": 3}]}));
    assert_eq!(Sim::new(sized, |_| say("ok")).run("q").cost, 45.0);
}

#[test]
fn a_daily_or_monthly_budget_starts_again_with_the_calendar() {
    for (per, expected) in [("day", [2, 2, 2, 2]), ("month", [2, 0, 0, 2]), ("total", [2, 0, 0, 0])] {
        let mut sim = Sim::new(dear(json!({"calls": 2, "per": per})), |_| say("ok"));
        // 15, 16 and 31 January, and 1 February.
        let served = [0, 1, 15, 1].map(|days| {
            sim.pass(days * DAY);
            answered(&sim.run_all(vec![solo("q"); 3]))
        });
        assert_eq!(served, expected, "{per}");
    }
}

#[test]
fn setting_the_clock_back_does_not_refill_a_day() {
    let mut sim = Sim::new(dear(json!({"calls": 1, "per": "day"})), |_| say("ok"));
    let served = [0, 1, 0].map(|days| {
        sim.skew = days * DAY as i64;
        sim.run("q").stopped.is_none()
    });
    assert_eq!(served, [true, true, false]);
}

#[test]
fn at_its_cap_a_task_gives_the_best_answer_so_far_the_spend_and_the_reason() {
    for (budget, field, calls) in [
        (json!({"calls": 4}), "`calls`", 4),
        (json!({"cost": 0.65}), "`cost`", 3),
        (json!({"tokens": 2050}), "`tokens`", 3),
    ] {
        let mut sim =
            Sim::new(dear(json!({})), |call| reply(Reply::from(&*call.request.role).with_usage(10, 250)));
        let outcome =
            sim.run(Task { budget: serde_json::from_value(budget).unwrap(), ..Task::new("q").by("sso") });
        assert_eq!((code(&outcome), outcome.calls), (Some(Code::TaskCapReached), calls), "{field}");
        assert_eq!(outcome.answer.as_deref(), Some(if calls > 3 { "reviser" } else { "spider" }));
        assert!(outcome.stopped.unwrap().message.contains(field));
    }
}

#[test]
fn notes_are_never_given_as_an_answer() {
    let task =
        Task { budget: TaskBudget { calls: Some(1), ..TaskBudget::default() }, ..Task::new("q").by("abc") };
    assert_eq!(Sim::new(config(&["m"]), |_| say("two approaches")).run(task).answer, None);
}

#[test]
fn a_deadline_ends_the_task_with_what_it_has() {
    let mut sim = Sim::new(config(&["m"]), |call| if call.is("ant") { say("draft") } else { hang() });
    let outcome = sim.run(Task {
        budget: TaskBudget { deadline_ms: Some(250), ..TaskBudget::default() },
        ..Task::new("q").by("aco")
    });
    assert_eq!(
        (code(&outcome), outcome.answer.as_deref(), sim.elapsed, sim.aborted),
        (Some(Code::DeadlinePassed), Some("draft"), 250, 1)
    );
}

#[test]
fn a_model_that_the_budget_cannot_pay_for_is_passed_over() {
    let mut config = dear(json!({"cost": 0.3}));
    config.models.push(Model::new("cheap").priced(1.0, 1.0));
    assert_eq!(Sim::new(config, |_| say("ok")).run("q").model.as_deref(), Some("cheap"));
}

#[test]
fn input_that_a_provider_adds_is_reserved_once_it_has_been_seen() {
    let config = parse(json!({"models": [{"name": "m", "max_tokens": 10}], "budget": {"tokens": 12_000}}));
    let mut sim = Sim::new(config, |_| reply(Reply::from("ok").with_usage(5000, 10)));
    sim.run("q");
    sim.run_all(vec![solo("q"); 5]);
    assert_eq!(sim.colony.status().spent.tokens, 10_020);
}

#[test]
fn the_default_caps_leave_room_for_a_long_prompt() {
    let mut sim = Sim::new(Config::new([Model::new("m").priced(15.0, 75.0)]), |_| say("ok"));
    assert_eq!(sim.run(Task::new("word ".repeat(600_000))).stopped, None);
}

#[test]
fn a_daily_budget_needs_a_clock() {
    let mut colony = Colony::new(dear(json!({"calls": 1, "per": "day"})), 1).unwrap();
    assert!(colony.run("q", |_| Ok("ok".into())).unwrap_err().message.contains("needs a clock"));
}
