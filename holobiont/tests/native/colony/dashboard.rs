//! What a colony lets others overhear, and the dashboard that is made of it.

use holobiont::Id;
use holobiont::trace::Kind;
use holobiont::viz::Dashboard;
use serde_json::{Value, json};

use super::*;
use crate::mock::Script;

/// Serves its data on loopback, and gives a function that reads the report.
async fn serve(dashboard: &Dashboard) -> impl AsyncFn() -> Value + use<> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, dashboard.data::<()>()).into_future());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    async move || {
        let response = client.get(format!("http://{address}/dashboard/report")).send().await.unwrap();
        serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
    }
}

#[tokio::test]
async fn listeners_hear_only_their_kinds_and_exchanges_hold_the_text() {
    let mock = Mock::start(|_| Script::text("Lima"));
    let colony = colony(config(&["m"]), &mock).await;
    let (mut ends, mut exchanges) = (colony.events_of(&[Kind::TaskEnd]), colony.exchanges());
    let outcome = colony.run("Capital of Peru?").await.unwrap();
    // It is the first event that was built at all.
    assert_eq!(ends.try_next().map(|event| (event.kind, event.seq)), Some((Kind::TaskEnd, 0)));
    let exchange = exchanges.try_next().unwrap();
    assert_eq!((exchange.task, &*exchange.request.messages[0].content), (outcome.id, "Capital of Peru?"));
    assert_eq!(&*exchange.result.unwrap().unwrap().text, "Lima");

    let mut all = colony.events();
    colony.run(task(1)).await.unwrap();
    assert_eq!(all.try_next().unwrap().kind, Kind::TaskStart);
    assert_eq!((ends.try_next().unwrap().kind, ends.try_next()), (Kind::TaskEnd, None));
}

#[tokio::test]
async fn feedback_counts_whether_it_comes_before_or_after_the_record() {
    let mock = Mock::start(|_| Script::text("a secret reply"));
    let colony = colony(config(&["m"]), &mock).await;
    let dashboard = Dashboard::watch(&colony);
    let get = serve(&dashboard).await;
    let (first, second) =
        (colony.run("a secret").await.unwrap(), colony.run("another secret").await.unwrap());
    dashboard.record(&first);
    colony.feedback(second.id, 0.25).await.unwrap();
    colony.feedback(first.id, 1.0).await.unwrap();
    until("the feedback", async || get().await[0]["total"][1] == 1).await;
    dashboard.record(&second);
    dashboard.record(&second);
    let report = get().await;
    assert_eq!(report[0]["total"].as_array().unwrap()[..3], [json!(2), json!(2), json!(1.25)]);

    assert_eq!(
        report[1][1].as_array().unwrap()[..4],
        [json!(second.id), json!("general"), json!("m"), json!(0.25)]
    );
    assert!(!report.to_string().contains("secret"));
    until("the trails", async || get().await[0]["trails"]["meta"]["general"]["solo"].is_array()).await;
}

#[tokio::test]
async fn it_stays_bounded_however_many_tasks_and_types_come() {
    let mock = Mock::start(|_| Script::text("yes"));
    let colony = colony(config(&["m"]), &mock).await;
    let dashboard = Dashboard::watch(&colony);
    let get = serve(&dashboard).await;
    let mut outcome = colony.run(task(0)).await.unwrap();
    for serial in 1..=30_000 {
        (outcome.id, outcome.task_type) = (Id { instance: 7, serial }, format!("type {serial}").into());
        dashboard.record(&outcome);
    }
    let report = get().await;
    assert!(report[0]["total"][0] == 30_000 && report.to_string().len() < 100_000);
    assert_eq!((&report[1][0][0], &report[1][199][1]), (&json!("7-29801"), &json!("type 30000")));
}
