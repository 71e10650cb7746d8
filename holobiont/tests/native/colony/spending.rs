//! What is counted, and where it stops.

use std::time::Duration;

use futures_util::future::join_all;
use holobiont::provider::Protocol::Anthropic;
use holobiont::{Budget, Code, Config, Job, Model, Task};
use serde_json::json;

use super::{builder, colony, config, read, stopped, task, until};
use crate::mock::{Mock, Script};
use crate::provider::tool;

#[tokio::test]
async fn a_model_that_asks_for_a_tool_for_ever_is_stopped_by_default() {
    let mock = Mock::start(|_| Script::tools([("a", "search", "{}")]).saying("Probably 42."));
    let colony = colony(Config::new([Model::new("m")]), &mock).await;
    let outcome = colony
        .run(Job::new("Find it.").tool(tool("search"), |_| async { Ok("nothing".into()) }))
        .await
        .unwrap();
    assert_eq!(
        (stopped(&outcome), outcome.answer.as_deref()),
        (Some(Code::TaskCapReached), Some("Probably 42."))
    );
    assert_eq!((mock.count(), outcome.calls, outcome.input_tokens), (9, 9, 90));
}

/// A budget of $1, and a call that may cost $0.40.
fn one_dollar() -> Config {
    let models = vec![Model { max_tokens: 1000, ..Model::new("m").priced(0.0, 400.0) }];
    Config { models, budget: Budget { cost: Some(1.0), ..Budget::default() }, ..config(&[]) }
}

#[tokio::test]
async fn only_calls_whose_worst_case_fits_the_budget_start() {
    let mock = Mock::start(|_| Script::text("ok").usage(10, 1000).after(Duration::from_millis(50)));
    let colony = colony(one_dollar(), &mock).await;
    let outcomes = join_all((0..8).map(|number| colony.run(task(number)))).await;
    let refused = outcomes.iter().flatten().filter(|outcome| stopped(outcome) == Some(Code::BudgetExhausted));
    assert_eq!((mock.count(), refused.count()), (2, 6));
    assert!((colony.status().await.unwrap().spent.cost - 0.8).abs() < 1e-9);
}

#[tokio::test]
async fn reservations_settle_to_the_real_cost_on_failure_too() {
    let mock = Mock::start(|call| match call.index % 2 {
        0 => Script::error(400, "invalid_request_error", "No."),
        _ => Script::text("ok").usage(10, 25),
    });
    let colony = colony(one_dollar(), &mock).await;
    join_all((0..8).map(|number| colony.run(task(number)))).await;
    let status = colony.status().await.unwrap();
    assert_eq!((mock.count(), status.reserved.cost), (8, 0.0));
    assert!((status.spent.cost - 4.0 * 0.01).abs() < 1e-9, "{status:?}");
}

#[tokio::test]
async fn cached_tokens_that_a_stream_reports_twice_are_paid_once() {
    let mock = Mock::start(|call| {
        let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 1000, "output_tokens": 5});
        let block = json!({"type": "text", "text": "ok"});
        let events = [
            json!({"type": "message_start", "message": {"usage": usage}}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
        ];
        match call.stream {
            true => Script::events(&events),
            false => Script::json(json!({"content": [block], "usage": usage})),
        }
    });
    let model = Model { cached_price: Some(0.3), ..Model::new("m").priced(3.0, 15.0) };
    let colony = builder(Config::new([model]), &mock, Anthropic).build().await.unwrap();
    for outcome in [read(colony.stream("Hi")).await.1, colony.run("Hi").await.unwrap()] {
        assert_eq!((outcome.input_tokens, outcome.call_log[0].cached_tokens), (1003, 1000));
        assert!((outcome.cost * 1e6 - (3.0 * 3.0 + 1000.0 * 0.3 + 5.0 * 15.0)).abs() < 1e-6);
    }
}

#[tokio::test]
async fn every_draft_is_counted_and_missing_usage_is_estimated() {
    let mock =
        Mock::start(|call| if call.index < 4 { Script::text("ok") } else { Script::text("ok").no_usage() });
    let colony = colony(Config::new([Model::new("m").priced(1.0, 1.0)]), &mock).await;
    let counted = colony.run(task(0).by("aco")).await.unwrap();
    assert_eq!(
        (counted.calls, counted.input_tokens, counted.output_tokens, counted.estimated),
        (4, 40, 20, false)
    );
    let uncounted = colony.run(task(1).by("aco")).await.unwrap();
    assert!(uncounted.estimated && uncounted.cost > 0.0);
}

#[tokio::test]
async fn a_conversation_stays_on_one_of_two_equal_models() {
    let mock = Mock::start(|_| Script::text("ok"));
    let colony = colony(config(&["a", "b"]), &mock).await;
    for turn in 0..50 {
        colony.run(Task { conversation: Some("chat".into()), ..task(turn).expecting("ok") }).await.unwrap();
    }
    let calls = mock.calls();
    assert!(calls.len() == 50 && calls.iter().all(|call| call.model == calls[0].model));
}

#[tokio::test]
async fn a_call_that_outlasts_the_deadline_is_hung_up_on_and_billed() {
    let mock = Mock::start(|_| Script::hang());
    let colony = colony(config(&["m"]), &mock).await;
    let mut task = task(0);
    task.budget.deadline_ms = Some(300);
    let outcome = colony.run(task).await.unwrap();
    assert_eq!((stopped(&outcome), outcome.calls, outcome.estimated), (Some(Code::DeadlinePassed), 1, true));
    until("the hang-up", async || mock.in_flight() == 0).await;
}
