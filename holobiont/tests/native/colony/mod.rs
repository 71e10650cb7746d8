//! The async colony, with its models behind HTTP.

mod callbacks;
mod control;
mod dashboard;
mod judging;
mod knowledge;
mod outages;
mod spending;
mod state;
mod streams;

use std::time::Duration;

use holobiont::provider::Protocol;
use holobiont::{Answer, Builder, Code, Colony, Config, Model, Outcome, Piece, Task};

use crate::mock::Mock;

/// `config`, with `mock` behind each of its models.
fn builder(config: Config, mock: &Mock, protocol: Protocol) -> Builder {
    let names: Vec<_> = config.models.iter().map(|model| model.name.clone()).collect();
    names.iter().fold(Colony::builder(config), |builder, name| {
        builder.provider(name.clone(), mock.provider(protocol, name))
    })
}

/// Models of these names, of which only single calls compete.
fn config(models: &[&str]) -> Config {
    Config { compete: Some(vec!["solo".into()]), ..Config::new(models.iter().map(|name| Model::new(*name))) }
}

async fn colony(config: Config, mock: &Mock) -> Colony {
    builder(config, mock, Protocol::OpenAi).build().await.unwrap()
}

/// A task that is like no other.
fn task(number: usize) -> Task {
    Task::new(format!("Task {number}"))
}

fn stopped(outcome: &Outcome) -> Option<Code> {
    outcome.stopped.as_ref().map(|error| error.code)
}

async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), wait)
        .await
        .unwrap_or_else(|_| panic!("never saw: {what}"));
}

/// A stream's pieces, with `<discard>` for each restart, and its outcome.
async fn read(mut answer: Answer) -> (Vec<String>, Outcome) {
    let mut pieces = Vec::new();
    loop {
        match answer.next().await.unwrap().unwrap() {
            Piece::Text(text) => pieces.push(text.to_string()),
            Piece::Discard => pieces.push("<discard>".into()),
            Piece::Done(outcome) => {
                assert_eq!(answer.next().await, None);
                return (pieces, *outcome);
            }
        }
    }
}
