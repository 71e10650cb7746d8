//! Streams, tools, schemas, cancelling, and what is refused.

use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

fn streamed(task: Task) -> Task {
    Task { stream: true, ..task }
}

fn with_tools(task: Task) -> Task {
    Task { tools: vec![Tool { name: "look".into(), description: "".into(), parameters: None }], ..task }
}

fn ask_tools(text: &str, calls: &[(&str, &str, &str)]) -> Script {
    let call = |&(id, name, arguments): &(&str, &str, &str)| ToolCall {
        id: id.into(),
        name: name.into(),
        arguments: arguments.into(),
    };
    reply(Reply {
        tool_calls: calls.iter().map(call).collect(),
        stop: Stop::ToolCalls,
        ..Reply::from(text).with_usage(10, 5)
    })
}

fn broken_stream() -> Script {
    let failure = Failure::new(FailureKind::Unavailable, "overloaded");
    hang().then(10, Act::Chunk("Once ")).then(20, Act::Chunk("upon")).then(30, Act::Fail(failure))
}

#[test]
fn only_the_answering_call_is_streamed() {
    let mut sim = Sim::new(config(&["m"]), |_| {
        hang().then(1, Act::Chunk("a ")).then(2, Act::Chunk("b")).then(3, Act::Reply("".into()))
    });
    let outcome = sim.run(streamed(Task::new("q").by("aco")));
    assert_eq!((outcome.answer.as_deref(), &*sim.streams[&outcome.id]), (Some("a b"), "a b"));
    assert_eq!(
        sim.calls.iter().map(|call| call.request.stream).collect::<Vec<_>>(),
        [false, false, false, true]
    );
}

#[test]
fn a_reader_gets_the_whole_answer_from_a_model_that_does_not_stream() {
    for species in ["solo", "vote"] {
        let mut sim = Sim::new(config(&["m"]), |_| say("whole"));
        let outcome = sim.run(streamed(Task::new("q").by(species)));
        assert_eq!(sim.streams[&outcome.id], "whole");
    }
}

#[test]
fn a_broken_stream_ends_promptly_with_its_error() {
    let mut sim = Sim::new(config(&["a", "b"]), |_| broken_stream());
    let outcome = sim.run(streamed(solo("q")));
    assert_eq!((sim.elapsed, sim.calls.len(), outcome.answer.as_deref()), (30, 1, Some("Once upon")));
    assert!(
        outcome.stopped.unwrap().message.contains("overloaded") && outcome.estimated && outcome.cost > 0.0
    );
}

#[test]
fn a_stream_may_opt_to_start_again() {
    let mut sim =
        Sim::new(config(&["a", "b"]), |call| if call.is("a") { broken_stream() } else { say("The end") });
    let outcome = sim.run(Task { restart_stream: true, ..streamed(solo("q")) });
    assert_eq!((&*sim.streams[&outcome.id], outcome.stopped), ("The end", None));
}

#[test]
fn tools_run_and_their_results_go_back_in_order() {
    let mut sim = Sim::new(config(&["m"]), |call| match call.request.messages.len() {
        1 => ask_tools(
            "",
            &[("1", "look", ""), ("2", "gone", "{}"), ("3", "look", "{oops"), ("4", "look", r#"{"at": 2}"#)],
        ),
        _ => say("seen"),
    });
    assert_eq!(sim.run(with_tools("q".into())).answer.as_deref(), Some("seen"));
    let run: Vec<_> = sim.tools_run.iter().map(|call| (&*call.id, &*call.arguments)).collect();
    assert_eq!(run, [("1", "{}"), ("4", r#"{"at": 2}"#)]);
    let results = &sim.calls[1].request.messages[2..];
    let results: Vec<_> =
        results.iter().map(|turn| (turn.tool_call_id.as_deref().unwrap(), turn.is_error)).collect();
    assert_eq!(results, [("1", false), ("2", true), ("3", true), ("4", false)]);
}

#[test]
fn a_model_that_asks_for_tools_for_ever_meets_a_small_cap() {
    let mut sim = Sim::new(config(&["m"]), |_| ask_tools("Probably 7.", &[("1", "look", "{}")]));
    let outcome = sim.run(with_tools("q".into()));
    assert_eq!(
        (code(&outcome), outcome.answer.as_deref()),
        (Some(Code::TaskCapReached), Some("Probably 7."))
    );
    assert_eq!((outcome.calls, outcome.input_tokens, sim.tools_run.len()), (9, 90, 8));
}

#[test]
fn a_tool_loop_never_changes_model() {
    let mut sim = Sim::new(config(&["a", "b"]), |call| match call.request.messages.len() {
        1 => ask_tools("", &[("1", "look", "{}")]),
        _ => fail(FailureKind::Quota),
    });
    assert_eq!((code(&sim.run(with_tools("q".into()))), sim.count("b")), (Some(Code::QuotaExhausted), 0));
}

#[test]
fn only_the_answering_call_is_offered_tools() {
    let mut sim = Sim::new(config(&["m"]), |_| say("ok"));
    sim.run(with_tools(Task::new("q").by("aco")));
    assert_eq!(sim.calls.iter().map(|call| call.request.tools.len()).collect::<Vec<_>>(), [0, 0, 0, 1]);
}

fn wanting_json(task: Task) -> Task {
    Task { output: Some(r#"{"type": "object", "required": ["n"]}"#.parse().unwrap()), ..task }
}

#[test]
fn a_schema_can_fail_an_answer_but_earns_it_nothing() {
    let run =
        |script: Script| Sim::new(config(&["m"]), move |_| script.clone()).run(wanting_json("q".into()));
    let fitting = run(say("```json\n{\"n\": 1}\n```"));
    assert_eq!(
        (fitting.answer.as_deref(), fitting.quality, fitting.stopped),
        (Some("{\"n\": 1}"), None, None)
    );
    let misfit = run(say("{}"));
    assert_eq!(
        (code(&misfit), misfit.quality, misfit.scored_by),
        (Some(Code::SchemaMismatch), Some(0.0), Some(Scorer::Schema))
    );
    assert_eq!(
        code(&run(reply(Reply { stop: Stop::Length, ..Reply::from("{\"n\": ") }))),
        Some(Code::ReplyTruncated)
    );
}

#[test]
fn cancelling_leaves_nothing_in_flight_and_a_late_reply_is_harmless() {
    let mut sim = Sim::new(config(&["m"]), |_| hang());
    let ids: Vec<_> = (0..1000).map(|n| sim.submit(solo(&format!("q{n}")))).collect();
    let late = *sim.in_flight.first().unwrap();
    for id in &ids {
        sim.tell(Input::Cancel(*id));
    }
    assert_eq!(sim.calls.len(), 16, "no call starts only to be cancelled");
    let before = sim.colony.status();
    sim.tell(Input::Reply(late, "too late".into()));
    assert_eq!(sim.colony.status(), before);
    assert!(ids.iter().all(|id| code(&sim.outcomes[id]) == Some(Code::Cancelled)));
    assert_eq!(
        (sim.aborted, before.calls_in_flight, before.running + before.queued),
        (sim.calls.len(), 0, 0)
    );
    assert_eq!(sim.outcomes.values().map(|outcome| outcome.calls).sum::<u64>(), before.spent.calls);
    assert_eq!(
        (before.spent.calls, before.reserved, sim.colony.deadline()),
        (sim.calls.len() as u64, Spend::default(), None)
    );
}

#[test]
fn a_bad_task_is_refused_with_the_cause() {
    let colony = Colony::new(config(&["m"]), 1).unwrap();
    for (task, code, message) in [
        (Task::new(" "), Code::InvalidTask, "`text` is empty"),
        (Task::new("q").by("wasp"), Code::UnknownName, "no species named \"wasp\"; there are: solo,"),
        (
            Task { allow: Some(vec!["x".into()]), ..solo("q") },
            Code::UnknownName,
            "`allow`: there is no model",
        ),
        (Task { allow: Some(vec![]), ..solo("q") }, Code::InvalidTask, "`allow` names no model"),
        (with_tools(Task::new("q").by("vote")), Code::InvalidTask, "cannot carry `tools`"),
        (Task::new("x".repeat(limits::TASK_BYTES + 1)), Code::LimitExceeded, "the limit is 16777216"),
        (Task { embedding: Some(vec![f32::NAN]), ..solo("q") }, Code::InvalidValue, "`embedding`"),
    ] {
        let error = colony.validate(&task).unwrap_err();
        assert!(error.code == code && error.message.contains(message), "{error}");
    }
    let nested = format!("{}{}", "[".repeat(65), "]".repeat(65));
    assert_eq!(nested.parse::<Json>().unwrap_err().code, Code::LimitExceeded);
}

#[test]
fn a_bad_config_is_refused_with_the_field() {
    for (config, message) in [
        (json!({}), "at least one model"),
        (json!({"models": [{"name": "m"}, {"name": "m"}]}), "two named \"m\""),
        (json!({"models": [{"name": "m", "input_price": 1}]}), "both `input_price` and `output_price`"),
        (json!({"models": [{"name": "m"}], "budget": {"cost": 1}}), "model \"m\" has no price"),
        (json!({"models": [{"name": "m"}], "routing": {"mean_cost": 1}}), "`routing.mean_cost` is in money"),
        (
            json!({"models": [{"name": "m"}], "judges": {"models": ["j"]}}),
            "`judges.models`: there is no model",
        ),
        (json!({"models": [{"name": "m"}], "compete": ["wasp"]}), "`compete`: there is no species"),
    ] {
        let error = Colony::new(parse(config), 1).unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn an_oversized_reply_or_stream_is_refused() {
    let huge: &'static str = "x".repeat(limits::REPLY_BYTES / 2 + 1).leak();
    let mut sim = Sim::new(config(&["m"]), move |call| match call.request.stream {
        true => hang().then(1, Act::Chunk(huge)).then(2, Act::Chunk(huge)),
        false => say(huge.repeat(2)),
    });
    assert_eq!(code(&sim.run("q")), Some(Code::LimitExceeded));
    assert_eq!((code(&sim.run(streamed("q".into()))), sim.aborted), (Some(Code::LimitExceeded), 1));
}

#[test]
fn the_blocking_run_takes_a_closure() {
    let mut colony = Colony::new(config(&["m"]), 1).unwrap();
    let mut calls = 0;
    let outcome = colony.run(Task::new("17 + 25?").by("sso").expecting("42"), |_| {
        calls += 1;
        if calls == 1 { Err(Failure::new(FailureKind::Unavailable, "503")) } else { Ok("It is 42.".into()) }
    });
    let outcome = outcome.unwrap();
    assert_eq!((outcome.quality, outcome.calls, calls), (Some(1.0), 7, 8));
}

#[test]
fn a_tool_is_not_run_on_arguments_that_break_its_schema() {
    let parameters = r#"{"properties": {"confirm": {"type": "boolean"}}}"#.parse().ok();
    let tools = vec![Tool { name: "pay".into(), description: "".into(), parameters }];
    let mut sim = Sim::new(config(&["m"]), |call| match call.request.messages.len() {
        1 => ask_tools("", &[("1", "pay", r#"{"confirm": "false"}"#)]),
        _ => say(call.prompt()),
    });
    let answer = sim.run(Task { tools, ..Task::new("q") }).answer.unwrap();
    assert!(
        sim.tools_run.is_empty() && answer.contains("The arguments do not fit the schema: $.confirm"),
        "{answer}"
    );
}

#[test]
fn tool_calls_are_handed_back_unscored_and_unrun() {
    let mut sim =
        Sim::new(config(&["m"]), |_| ask_tools("", &[("a", "look", "{\"x\":1}"), ("", "look", "")]));
    let task = Task { return_tool_calls: true, output: Some("{}".parse().unwrap()), ..checked(solo("q")) };
    let outcome = sim.run(with_tools(task));
    let calls: Vec<_> = outcome.tool_calls.iter().map(|call| (&*call.id, &*call.arguments)).collect();
    assert_eq!(calls, [("a", "{\"x\":1}"), ("call_1", "{}")]);
    assert_eq!((outcome.finish, code(&outcome), outcome.quality), (Stop::ToolCalls, None, None));
    assert!(sim.tools_run.is_empty() && sim.colony.feedback(sim.now(), outcome.id, 1.0).unwrap());
}

#[test]
fn required_extras_reach_one_call_on_a_model_that_can_be_sent_them() {
    let models = json!([{"name": "bare"}, {"name": "a", "protocol": "anthropic"}, {"name": "o", "protocol": "openai", "tools": false}]);
    let mut sim = Sim::new(parse(json!({"models": models})), |_| say("right"));
    let extras = json!({"fields": {"openai": {"seed": 1}}, "required": ["seed"]});
    let task: Task =
        serde_json::from_str(&json!({"text": "q", "check": true, "extras": extras}).to_string()).unwrap();
    (0..30).for_each(|_| assert_eq!(sim.run(task.clone()).calls, 1));
    assert!(sim.calls.iter().all(|seen| seen.is("o") && seen.request.extras == task.extras));

    let refusal = |task: Task| sim.colony.validate(&task).unwrap_err().message;
    assert!(refusal(task.clone().by("sso")).contains("only a single call can carry `seed`"));
    assert!(refusal(Task { allow: Some(vec!["a".into()]), ..task.clone() }).contains("carries `seed`"));
    assert!(refusal(with_tools(task.clone())).contains("can call `tools`"));

    sim.model = Box::new(|_| fail(FailureKind::Rejected));
    assert_eq!(code(&sim.run(task)), Some(Code::ModelFailed));
    assert!(sim.calls.iter().all(|seen| seen.is("o")), "a model stood in that could not be sent the extras");
}

#[test]
fn a_conversation_stays_on_the_model_that_began_it() {
    let mut sim = Sim::new(config(&["a", "b"]), |_| say("right"));
    sim.run(checked(solo("warm-up")));
    let first = Task { conversation: Some("chat".into()), ..solo("q") };
    assert_eq!(sim.run(Task { stay_on: Some("b".into()), ..first.clone() }).model.as_deref(), Some("b"));
    assert_eq!(sim.run(first).model.as_deref(), Some("b"));
}

#[test]
fn streams_that_have_begun_make_room_for_more() {
    let mut sim = Sim::new(config(&["m"]), |_| {
        hang().then(100, Act::Chunk("Once")).then(60_000, Act::Reply(Reply::default()))
    });
    sim.run_all((0..1000).map(|_| streamed(solo("q"))));
    assert!(sim.calls.iter().all(|seen| seen.at < 1000));
}
