//! Providers that turn calls away.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use holobiont::provider::Protocol::{Anthropic, OpenAi};
use holobiont::{Code, Colony, Config, FailureKind, Model};

use super::{colony, config, stopped, task};
use crate::mock::{KEY, Mock, Script};

#[tokio::test]
async fn a_rate_limit_is_one_shared_pause_that_costs_no_quality() {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let log = arrivals.clone();
    let mock = Mock::start(move |_| {
        let mut arrivals = log.lock().unwrap();
        arrivals.push(Instant::now());
        match arrivals[0].elapsed() < Duration::from_secs(2) {
            true => Script::error(429, "rate_limit_error", "Slow down").header("retry-after", "2"),
            false => Script::text("ok").after(Duration::from_millis(20)),
        }
    });
    let colony = colony(config(&["m"]), &mock).await;
    let outcomes = join_all((0..100).map(|number| colony.run(task(number).expecting("ok")))).await;
    for outcome in outcomes {
        let outcome = outcome.unwrap();
        assert_eq!((outcome.quality, outcome.calls), (Some(1.0), 1));
        assert!(outcome.call_log.len() <= 2, "a task knocked twice during the pause");
    }
    assert_eq!(colony.report().await.unwrap().quality, Some(1.0));
    let arrivals = arrivals.lock().unwrap();
    let released = &arrivals[arrivals.len() - 100..];
    assert!(released[99] - released[0] > Duration::from_millis(20), "all came back at once");
}

#[tokio::test]
async fn an_empty_account_is_asked_once_and_another_provider_stands_in() {
    let broke = Mock::start(|_| Script::error(429, "insufficient_quota", "Check your plan"));
    let sound = Mock::start(|_| Script::text("ok"));
    let both = Colony::builder(config(&["broke", "sound"]))
        .provider("broke", broke.provider(OpenAi, "a"))
        .provider("sound", sound.provider(Anthropic, "b"));
    let both = both.build().await.unwrap();
    for number in 0..10 {
        assert_eq!(both.run(task(number)).await.unwrap().model.as_deref(), Some("sound"));
    }
    assert_eq!(broke.count(), 1);

    let outcome = colony(config(&["m"]), &broke).await.run("Hi").await.unwrap();
    assert_eq!((stopped(&outcome), outcome.calls, broke.count()), (Some(Code::QuotaExhausted), 0, 2));
}

#[tokio::test]
async fn a_call_that_hangs_is_timed_out_and_tried_again() {
    let mock = Mock::start(|call| if call.index == 0 { Script::hang() } else { Script::text("ok") });
    let colony = colony(Config::new([Model { timeout_ms: 1500, ..Model::new("m") }]), &mock).await;
    let outcome = colony.run("Hi").await.unwrap();
    assert_eq!(
        (outcome.answer.as_deref(), outcome.call_log[0].failure),
        (Some("ok"), Some(FailureKind::Timeout))
    );
}

#[tokio::test]
async fn a_refused_key_is_named_but_shown_nowhere() {
    let mock = Mock::start(|_| Script::error(401, "invalid_api_key", &format!("Incorrect key {KEY}")));
    let colony = colony(config(&["m"]), &mock).await;
    let mut events = colony.events();
    let outcome = colony.run("Hi").await.unwrap();
    assert_eq!((stopped(&outcome), mock.count()), (Some(Code::Unauthorized), 1));
    let events: Vec<_> = std::iter::from_fn(|| events.try_next()).collect();
    let all = format!("{outcome:?} {events:?} {:?}", colony.status().await);
    assert!(all.contains("Incorrect key") && !all.contains(KEY));
}
