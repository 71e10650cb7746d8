//! Cancelling, watching, changing and stopping a colony.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use holobiont::competition::Recorded;
use holobiont::intuition::Forget;
use holobiont::provider::Protocol::Anthropic;
use holobiont::trace::Kind;
use holobiont::{Code, Colony, Model, Provider, Reply, Run};

use super::{colony, config, stopped, task, until};
use crate::mock::{Mock, Script};

#[tokio::test]
async fn cancelling_hangs_up_on_every_call_and_reports_the_spend() {
    let mock = Mock::start(|call| if call.prompt() == "Hi" { Script::text("ok") } else { Script::hang() });
    let mut config = config(&["m"]);
    // Both ends of each connection count against this process's open files.
    config.models[0].concurrency = 100;
    let colony = colony(config, &mock).await;
    let runs: Vec<_> = (0..1000).map(|number| colony.run(task(number))).collect();
    let flying = colony.status().await.unwrap().calls_in_flight;
    until("the calls", async || mock.in_flight() >= flying).await;
    runs.iter().for_each(Run::cancel);
    let outcomes: Vec<_> = join_all(runs).await.into_iter().map(Result::unwrap).collect();
    assert!(outcomes.iter().all(|outcome| stopped(outcome) == Some(Code::Cancelled)));
    until("the hang-ups", async || mock.in_flight() == 0).await;
    let status = colony.status().await.unwrap();
    assert_eq!((status.running, status.queued, status.calls_in_flight, status.reserved.calls), (0, 0, 0, 0));
    assert!(flying > 0 && status.spent.calls >= flying as u64);
    assert_eq!(outcomes.iter().map(|outcome| outcome.calls).sum::<u64>(), status.spent.calls);
    assert_eq!(colony.run("Hi").await.unwrap().answer.as_deref(), Some("ok"));
}

#[tokio::test]
async fn text_that_comes_after_a_cancel_is_harmless() {
    let kept = Arc::new(Mutex::new(None));
    let keeper = kept.clone();
    let provider = Provider::streaming(move |_, chunks| {
        *keeper.lock().unwrap() = Some(chunks);
        std::future::pending()
    });
    let colony = Colony::builder(config(&["m"])).provider("m", provider).build().await.unwrap();
    let answer = colony.stream("Hi");
    until("the call", async || kept.lock().unwrap().is_some()).await;
    colony.cancel_all();
    let before = colony.status().await.unwrap().spent;
    kept.lock().unwrap().take().unwrap().send("late");
    let (pieces, outcome) = super::read(answer).await;
    assert_eq!((pieces.len(), stopped(&outcome)), (0, Some(Code::Cancelled)));
    assert_eq!(colony.status().await.unwrap().spent, before);
}

#[tokio::test]
async fn dropping_a_run_cancels_it() {
    let mock = Mock::start(|_| Script::hang());
    let colony = colony(config(&["m"]), &mock).await;
    let run = colony.run(task(0).by("aco"));
    until("three drafts", async || mock.in_flight() == 3).await;
    drop(run);
    until("the hang-ups", async || mock.in_flight() == 0).await;
    assert_eq!((colony.status().await.unwrap().running, mock.count()), (0, 3));
}

#[tokio::test]
async fn the_last_handle_and_task_take_the_colony_with_them() {
    let token = Arc::new(());
    let held = token.clone();
    let provider = Provider::from_fn(move |_| std::future::ready(Ok(Reply::from(format!("{held:?}")))));
    let run = Colony::builder(config(&["m"])).provider("m", provider).build().await.unwrap().run("Hi");
    assert_eq!(stopped(&run.await.unwrap()), None);
    until("the provider's end", async || Arc::strong_count(&token) == 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_reader_loses_no_event_and_shutdown_waits_for_running_tasks() {
    let mock = Mock::start(|_| Script::text("ok").after(Duration::from_millis(10)));
    let colony = colony(config(&["m"]), &mock).await;
    let events = colony.events();
    (0..200).for_each(|number| colony.run(task(number).expecting("ok")).detach());
    let shutdown = colony.shutdown();
    assert!(colony.run("Too late").await.unwrap_err().message.contains("shut down"));
    shutdown.await.unwrap();
    let events: Vec<_> = events.collect().await;
    assert!(events.iter().zip(0..).all(|(event, seq)| event.seq == seq));
    assert_eq!(events.iter().filter(|event| event.kind == Kind::TaskEnd).count(), 200);
    assert_eq!(colony.report().await.unwrap().quality, Some(1.0));
    assert!(colony.freeze(true).await.is_err() && colony.shutdown().await.is_ok());
}

#[tokio::test]
async fn models_change_while_a_call_is_in_flight() {
    let mock = Mock::start(|call| Script::text(&*call.model).after(Duration::from_millis(100)));
    let colony = colony(config(&["old"]), &mock).await;
    let first = colony.run(task(0));
    until("the call", async || mock.count() == 1).await;
    assert_eq!(colony.set_models([]).await.unwrap_err().code, Code::InvalidConfig);
    colony.set_models([(Model::new("new"), mock.provider(Anthropic, "new"))]).await.unwrap();
    let (first, second) = tokio::try_join!(first, colony.run(task(1))).unwrap();
    assert_eq!((first.answer.as_deref(), second.answer.as_deref()), (Some("old"), Some("new")));
}

#[tokio::test]
async fn a_frozen_colony_serves_what_a_warm_start_taught_it() {
    let mock = Mock::start(|_| Script::text("ok"));
    let colony = colony(config(&["poor", "good"]), &mock).await;
    let recorded = |(arm, quality): (&str, f64)| Recorded {
        task_type: "math".into(),
        text: "".into(),
        arm: arm.into(),
        quality,
        cost: Some(15.0),
    };
    colony
        .warm_start([("poor", 0.0), ("good", 1.0)].repeat(50).into_iter().map(recorded).collect())
        .await
        .unwrap();
    colony.freeze(true).await.unwrap();
    for number in 0..20 {
        let outcome = colony.run(task(number).of_type("math").expecting("ok")).await.unwrap();
        assert_eq!(outcome.model.as_deref(), Some("good"));
    }
}

#[tokio::test]
async fn no_task_starts_while_the_queen_is_dead() {
    let colony = colony(config(&["m"]), &Mock::start(|_| Script::hang())).await;
    colony.kill_queen().await.unwrap();
    let _waiting = colony.run("Hi");
    let status = colony.status().await.unwrap();
    assert_eq!((status.queen, status.queued, status.running), (None, 1, 0));
}

#[tokio::test]
async fn a_type_is_taught_guessed_and_forgotten() {
    let colony = colony(config(&["m"]), &Mock::start(|_| Script::hang())).await;
    let untaught = colony.intuition_status().await.unwrap();
    colony.teach("my card was declined", "payments").await.unwrap();
    colony.teach("where is my parcel", "shipping").await.unwrap();
    colony.consolidate().await.unwrap();
    let guess = async || colony.guess("the card was declined").await.unwrap().label;
    assert_eq!(guess().await.as_deref(), Some("payments"));
    assert_ne!(colony.intuition_status().await.unwrap(), untaught);
    assert_eq!(colony.forget(Forget::Label("payments".into())).await, Ok(1));
    assert_ne!(guess().await.as_deref(), Some("payments"));
}
