//! Answers that are read as they come.

use holobiont::{Code, Job, Piece, Task};
use serde_json::json;

use super::{builder, colony, config, read, stopped, until};
use crate::mock::{Mock, PROTOCOLS, Script};
use crate::provider::tool;

fn breaking_once() -> Mock {
    Mock::start(|call| match call.index {
        0 => Script::text("one two three").break_after(2).stay_open(),
        _ => Script::text("afresh"),
    })
}

#[tokio::test]
async fn a_stream_that_breaks_ends_with_that_error() {
    for protocol in PROTOCOLS {
        let mock = breaking_once();
        let colony = builder(config(&["a", "b"]), &mock, protocol).build().await.unwrap();
        let (pieces, outcome) = read(colony.stream("Count.")).await;
        assert_eq!((pieces.concat().as_str(), mock.count(), outcome.calls), ("one two ", 1, 1));
        assert!(outcome.stopped.unwrap().message.contains("Overloaded"));
    }
}

#[tokio::test]
async fn a_stream_starts_again_only_if_asked_and_says_so() {
    for protocol in PROTOCOLS {
        let mock = breaking_once();
        let colony = builder(config(&["a", "b"]), &mock, protocol).build().await.unwrap();
        let (pieces, outcome) =
            read(colony.stream(Task { restart_stream: true, ..Task::new("Count.") })).await;
        assert_eq!(pieces, ["one ", "two ", "<discard>", "afresh"]);
        assert_eq!((outcome.answer.as_deref(), stopped(&outcome)), (Some("afresh"), None));
    }
}

#[tokio::test]
async fn a_streamed_task_runs_both_its_tool_calls_and_returns_their_ids() {
    for protocol in PROTOCOLS {
        let mock = Mock::start(|call| match call.index {
            0 => Script::tools([("id-1", "double", r#"{"x":2}"#), ("id-2", "double", r#"{"x":21}"#)]),
            _ => Script::text("4 and 42"),
        });
        let colony = builder(config(&["m"]), &mock, protocol).build().await.unwrap();
        let double = |arguments: serde_json::Value| async move {
            Ok((arguments["x"].as_i64().ok_or("no x")? * 2).to_string())
        };
        let (pieces, outcome) =
            read(colony.stream(Job::new("Double them.").tool(tool("double"), double))).await;
        assert_eq!((pieces.concat().as_str(), outcome.calls), ("4 and 42", 2));
        let sent = mock.calls()[1].body["messages"].clone();
        let results = match sent[2]["content"].as_array() {
            Some(blocks) => {
                blocks.iter().map(|block| json!([block["tool_use_id"], block["content"]])).collect()
            }
            None => Vec::from([2, 3].map(|turn| json!([sent[turn]["tool_call_id"], sent[turn]["content"]]))),
        };
        assert_eq!(results, [json!(["id-1", "4"]), json!(["id-2", "42"])]);
    }
}

#[tokio::test]
async fn text_is_passed_on_before_the_reply_ends_and_dropping_the_stream_hangs_up() {
    let mock =
        Mock::start(|_| Script::events(&[json!({"choices": [{"delta": {"content": "Once"}}]})]).stay_open());
    let colony = colony(config(&["m"]), &mock).await;
    let mut answer = colony.stream("Tell a story.");
    assert_eq!(answer.next().await, Some(Ok(Piece::Text("Once".into()))));
    assert_eq!(mock.in_flight(), 1);
    drop(answer);
    until("the hang-up", async || mock.in_flight() == 0).await;
}

#[tokio::test]
async fn a_refused_task_streams_its_error_and_ends() {
    let colony = colony(config(&["m"]), &Mock::start(|_| Script::hang())).await;
    let mut answer = colony.stream(" ");
    assert_eq!(answer.next().await.unwrap().unwrap_err().code, Code::InvalidTask);
    assert_eq!(answer.next().await, None);
}
