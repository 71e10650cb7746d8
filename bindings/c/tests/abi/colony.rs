//! The ways in which a run can go.

use std::sync::Barrier;
use std::thread;

use serde_json::json;

use super::*;

fn colony(timeout_ms: u64) -> Owned<HolobiontColony> {
    let config = c(json!({"models": [{"name": "a", "timeout_ms": timeout_ms}]}));
    take(|out| unsafe { holobiont_colony_new(config.as_ptr(), null(), out) })
}

fn reply(colony: &HolobiontColony, output: &HolobiontOutput, text: &str) -> HolobiontCode {
    match output.kind {
        HolobiontKind::HolobiontCall => unsafe {
            holobiont_colony_reply(colony, output.work, view(text), null())
        },
        _ => HOLOBIONT_OK,
    }
}

#[test]
fn threads_share_a_colony_and_each_gets_its_own_answer() {
    let (owned, all_calling) = (colony(600_000), &Barrier::new(2));
    let colony = &*owned;
    thread::scope(|threads| {
        for name in ["ant", "bee"] {
            threads.spawn(move || {
                let (code, outcome) =
                    run(colony, name, json!({"species": "solo", "expected": name}), |output| {
                        if output.kind == HolobiontKind::HolobiontCall {
                            all_calling.wait();
                        }
                        reply(colony, output, name)
                    });
                ok(code);
                assert_eq!(text(outcome.answer), name);
            });
        }
    });
}

#[test]
fn a_call_may_be_answered_later_from_another_thread() {
    let owned = colony(600_000);
    let colony = &*owned;
    let (code, outcome) = thread::scope(|threads| {
        run(colony, "Hi", json!({"species": "sso", "expected": "late"}), |output| {
            if let (HolobiontKind::HolobiontCall, work) = (output.kind, output.work) {
                threads
                    .spawn(move || ok(unsafe { holobiont_colony_reply(colony, work, view("late"), null()) }));
            }
            HOLOBIONT_OK
        })
    });
    ok(code);
    assert_eq!((text(outcome.answer).as_str(), outcome.calls), ("late", 7));
}

#[test]
fn a_call_that_is_never_answered_is_aborted_and_tried_again() {
    let (colony, mut seen) = (colony(1_000), Vec::new());
    let (code, _) = run(&colony, "Hi", json!({"species": "solo", "expected": "x"}), |output| {
        seen.push((output.kind, output.work));
        if seen.len() == 1 { HOLOBIONT_OK } else { reply(&colony, output, "x") }
    });
    ok(code);
    assert_eq!(seen[1], (HolobiontKind::HolobiontAbort, seen[0].1));
}

#[test]
fn a_request_is_given_whole_on_demand() {
    let colony = colony(600_000);
    let (code, outcome) = run(&colony, "Hi", json!({"species": "solo", "temperature": 0.5}), |output| {
        let whole = take(|out| unsafe { holobiont_request_json(output.request, out) });
        reply(&colony, output, &string(whole.0))
    });
    ok(code);
    let request: serde_json::Value = serde_json::from_str(&text(outcome.answer)).unwrap();
    assert_eq!((&request["temperature"], &request["messages"][0]["content"]), (&json!(0.5), &json!("Hi")));
}

#[test]
fn checks_tools_and_streams_reach_the_callback() {
    let (colony, mut pieces) = (colony(600_000), String::new());
    let options = json!({"species": "solo", "check": true, "tools": [{"name": "add"}]});
    let asks =
        c(json!({"stop": "tool_calls", "tool_calls": [{"id": "1", "name": "add", "arguments": "{}"}]}));
    let (code, outcome) = run(&colony, "Add.", options, |output| unsafe {
        match output.kind {
            HolobiontKind::HolobiontCall => match (*output.request).message_count {
                1 => holobiont_colony_reply(colony.0, output.work, view(""), asks.as_ptr()),
                count => reply(&colony, output, &text((*(*output.request).messages.add(count - 1)).content)),
            },
            HolobiontKind::HolobiontTool => {
                holobiont_colony_tool_result(colony.0, output.work, view(&string(output.tool)), false)
            }
            HolobiontKind::HolobiontCheck => holobiont_colony_score(colony.0, output.work, 0.75, null()),
            _ => HOLOBIONT_OK,
        }
    });
    ok(code);
    assert_eq!((text(outcome.answer).as_str(), outcome.quality), ("add", 0.75));

    let (code, _) =
        run(&colony, "Hi", json!({"species": "solo", "stream": true, "expected": "ab"}), |output| {
            match output.kind {
                HolobiontKind::HolobiontCall => ["a", "b"].into_iter().for_each(|piece| {
                    ok(unsafe { holobiont_colony_chunk(colony.0, output.work, view(piece)) })
                }),
                HolobiontKind::HolobiontChunk => pieces += &text(output.text),
                _ => {}
            }
            reply(&colony, output, "ab")
        });
    ok(code);
    assert_eq!(pieces, "ab");
}

#[test]
fn a_task_with_no_answer_is_an_error_with_an_outcome() {
    let colony = colony(600_000);
    let report = cr#"{"kind": "unauthorized", "message": "wrong key"}"#;
    let (code, outcome) = run(&colony, "Hi", "{}", |output| unsafe {
        holobiont_colony_fail(colony.0, output.work, report.as_ptr())
    });
    assert_eq!((code, outcome.stopped), (HOLOBIONT_UNAUTHORIZED, HOLOBIONT_UNAUTHORIZED));
    assert!(outcome.answer.data.is_null() && string(holobiont_last_error()).contains("wrong key"));
}

#[test]
fn a_callbacks_error_cancels_the_task() {
    let colony = colony(600_000);
    let (code, outcome) = run(&colony, "Hi", "{}", |output| unsafe {
        holobiont_colony_reply(colony.0, output.work, holobiont_text(c"\xff".as_ptr()), null())
    });
    assert_eq!((code, outcome.0), (HOLOBIONT_INVALID_VALUE, null_mut()));
    assert!(string(holobiont_last_error()).contains("not UTF-8"));
    assert_eq!(unsafe { holobiont_colony_timeout_ms(colony.0) }, -1, "nothing is left running");
}

#[test]
fn a_state_file_outlives_its_colony() {
    let folder = format!("{}/c-{}", env!("CARGO_TARGET_TMPDIR"), holobiont_bindings::new_instance());
    std::fs::create_dir_all(&folder).unwrap();
    let (config, state) =
        (c(json!({"models": [{"name": "a"}], "budget": {"calls": 1}})), c(format!("{folder}/state.db")));
    let stops = ["one", "two"].map(|task| {
        let colony = take(|out| unsafe { holobiont_colony_new(config.as_ptr(), state.as_ptr(), out) });
        let (code, outcome) =
            run(&colony, task, json!({"expected": "x"}), |output| reply(&colony, output, "x"));
        ok(code);
        outcome.stopped
    });
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!(stops, [HOLOBIONT_OK, HOLOBIONT_BUDGET_EXHAUSTED]);
}

#[test]
fn cancelling_a_submitted_task_aborts_its_call() {
    let colony = colony(600_000);
    let poll = || take(|out| unsafe { holobiont_colony_poll(colony.0, out) });
    let options = cr#"{"species": "solo"}"#;
    let id = take(|out| unsafe { holobiont_colony_submit(colony.0, view("Hi"), options.as_ptr(), out) });
    let call = poll();
    ok(unsafe { holobiont_colony_cancel(colony.0, id.0) });
    let (abort, done) = (poll(), poll());
    assert_eq!((abort.kind, abort.work), (HolobiontKind::HolobiontAbort, call.work));
    assert_eq!(unsafe { (*done.outcome).stopped }, HOLOBIONT_CANCELLED);
    ok(reply(&colony, &call, "too late"));
    assert!(poll().0.is_null());
}
