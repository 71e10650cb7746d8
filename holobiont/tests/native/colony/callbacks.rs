//! The user's own functions.

use holobiont::provider::Protocol::OpenAi;
use holobiont::{Code, Colony, Config, Job, Model, Provider, Reply, Task};

use super::{builder, colony, config, read, stopped, task};
use crate::mock::{Mock, Script};
use crate::provider::{WAYS, tool};

#[tokio::test]
async fn a_tasks_own_check_replaces_the_colonys() {
    let mock = Mock::start(|call| Script::text(call.prompt()));
    let colony = builder(config(&["m"]), &mock, OpenAi)
        .check(|task, answer| async move { Ok((task.text == answer).into()) });
    let colony = colony.build().await.unwrap();
    assert_eq!(colony.run(task(0)).await.unwrap().quality, Some(1.0));
    assert_eq!(
        colony.run(Job::new(task(1)).check(|_, _| async { Ok(0.25) })).await.unwrap().quality,
        Some(0.25)
    );
}

#[tokio::test]
async fn a_check_that_fails_or_panics_leaves_the_answer_unscored() {
    let mock = Mock::start(|_| Script::text("ok"));
    let colony = colony(config(&["m"]), &mock).await;
    let failing = Job::new(task(0)).check(|_, _| async { Err("no compiler".into()) });
    let panicking = Job::new(task(1)).check(|_, _| async { panic!("no compiler") });
    for job in [failing, panicking] {
        let outcome = colony.run(job).await.unwrap();
        assert_eq!((outcome.answer.as_deref(), outcome.quality), (Some("ok"), None));
        assert!(outcome.stopped.is_some_and(|error| error.code == Code::CheckFailed && error.message.contains("no compiler")));
    }
}

#[tokio::test]
async fn a_panic_in_a_tool_is_an_error_for_the_model_to_read() {
    let mock = Mock::start(|call| {
        if call.index == 0 { Script::tools([("a", "f", "{}")]) } else { Script::text(call.prompt()) }
    });
    let job = Job::new("Hi").tool(tool("f"), |_| async { panic!("out of range") });
    let outcome = colony(config(&["m"]), &mock).await.run(job).await.unwrap();
    assert_eq!(outcome.answer.as_deref(), Some("Error: it panicked: out of range"));
}

#[tokio::test]
async fn a_panic_in_a_provider_fails_that_call_only() {
    let provider = Provider::from_fn(|request| {
        assert_ne!(&*request.messages[0].content, "Task 0", "bad luck");
        async { Ok(Reply::from("ok")) }
    });
    let colony = Colony::builder(config(&["m"])).provider("m", provider).build().await.unwrap();
    let (unlucky, lucky) = tokio::try_join!(colony.run(task(0)), colony.run(task(1))).unwrap();
    assert_eq!((stopped(&unlucky), lucky.answer.as_deref()), (Some(Code::ModelFailed), Some("ok")));
    assert!(unlucky.stopped.unwrap().message.contains("bad luck"));
}

#[tokio::test]
async fn a_function_streams_in_its_own_pieces_or_in_one() {
    let whole = Provider::from_fn(|_| async { Ok(Reply::from("ab")) });
    let piecewise = Provider::streaming(|_, chunks| async move {
        ["a", "b"].into_iter().for_each(|piece| chunks.send(piece));
        Ok(Reply::default())
    });
    for (provider, expected) in [(whole, &["ab"][..]), (piecewise, &["a", "b"])] {
        let colony =
            Colony::builder(Config::default()).model(Model::new("m"), provider).build().await.unwrap();
        let (pieces, outcome) = read(colony.stream("Hi")).await;
        assert_eq!(pieces, expected);
        assert_eq!(outcome.answer.as_deref(), Some("ab"));
    }
}

#[tokio::test]
async fn empty_arguments_and_an_unknown_stop_reason_do_no_harm() {
    for (protocol, stream) in WAYS {
        let mock = Mock::start(|call| match call.index {
            0 => Script::tools([("a", "f", "")]).finish("novel"),
            _ => Script::text(call.prompt()).finish("novel"),
        });
        let colony = builder(config(&["m"]), &mock, protocol).build().await.unwrap();
        let job = Job::new(Task { stream, ..task(0) })
            .tool(tool("f"), |arguments| async move { Ok(arguments.to_string()) });
        let outcome = colony.run(job).await.unwrap();
        assert_eq!((outcome.answer.as_deref(), stopped(&outcome)), (Some("{}"), None));
    }
}

#[tokio::test]
async fn a_missing_function_is_refused_before_anything_is_spent() {
    let mock = Mock::start(|_| Script::text("ok"));
    let colony = colony(config(&["m"]), &mock).await;
    for task in [Task { tools: vec![tool("f")], ..task(0) }, Task { check: true, ..task(1) }] {
        assert_eq!(colony.validate(task.clone()).await.unwrap_err().code, Code::InvalidTask);
        assert_eq!(colony.run(task).await.unwrap_err().code, Code::InvalidTask);
    }
    assert_eq!(mock.count(), 0);
    let error = Colony::builder(config(&["m"])).build().await.unwrap_err();
    assert_eq!(error.message, r#"model "m" has no provider"#);
    let misspelt = Colony::builder(config(&["m"])).provider("n", mock.provider(OpenAi, "m"));
    assert_eq!(misspelt.build().await.unwrap_err().code, Code::UnknownName);
}
