//! What a colony lets others overhear, and the dashboard that is made of it.

use holobiont::Id;
use holobiont::trace::Kind;
use holobiont::viz::Dashboard;
use serde_json::{Value, json};

use super::*;
use crate::mock::Script;

/// Serves its data on loopback, and gives a function that reads from there.
async fn serve(dashboard: &Dashboard) -> impl AsyncFn(&str) -> Value + use<> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, dashboard.data::<()>()).into_future());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    async move |path: &str| {
        let response = client.get(format!("http://{address}/dashboard/{path}")).send().await.unwrap();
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
    until("the feedback", async || get("report").await[0]["total"][1] == 1).await;
    dashboard.record(&second);
    dashboard.record(&second);
    let report = get("report").await;
    assert_eq!(report[0]["total"].as_array().unwrap()[..3], [json!(2), json!(2), json!(1.25)]);

    for prefix in ["", "chatcmpl-", "msg_"] {
        let detail = get(&format!("tasks/{prefix}{}", second.id)).await;
        assert_eq!((&detail["quality"], &detail["scoredBy"]), (&json!(0.25), &json!("feedback")));
        assert!(!json!([&report, detail]).to_string().contains("secret"));
    }
    until("the trails", async || get("report").await[0]["trails"]["meta"]["general"]["solo"].is_array())
        .await;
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
    let report = get("report").await;
    assert!(report[0]["total"][0] == 30_000 && report.to_string().len() < 100_000);
    assert_eq!(get("tasks/7-20001").await["type"], "type 20001");
    assert!(get("tasks/7-20000").await["error"]["message"].as_str().unwrap().contains("latest 10000"));
}
