//! What outlives a process.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use holobiont::provider::Protocol::OpenAi;
use holobiont::{Budget, Code, Colony, Config, Id, Job, Provider, Task};
use tempfile::tempdir;

use super::{builder, colony, config, stopped, task, until};
use crate::mock::{KEY, Mock, Script};

/// Fails every write to the journal, as a full disk does.
const FILL_DISK: &str =
    "CREATE TRIGGER no_room BEFORE INSERT ON log BEGIN SELECT RAISE(FAIL, 'no room'); END";

async fn open(config: Config, mock: &Mock, path: &Path) -> Colony {
    builder(config, mock, OpenAi).state(path).build().await.unwrap()
}

fn keyed(task: Task) -> Task {
    Task { key: Some("k".into()), ..task }
}

#[tokio::test]
async fn feedback_counts_once_at_once_or_after_a_restart() {
    let (mock, folder) = (Mock::start(|_| Script::text("ok")), tempdir().unwrap());
    let path = folder.path().join("state.db");
    let before = open(config(&["m"]), &mock, &path).await;
    let (first, second) = tokio::try_join!(before.run(task(0)), before.run(task(1))).unwrap();
    assert_eq!(
        (before.feedback(first.id, 1.0).await, before.feedback(first.id, 0.0).await),
        (Ok(true), Ok(false))
    );
    before.shutdown().await.unwrap();

    let after = open(config(&["m"]), &mock, &path).await;
    assert_eq!(
        (after.feedback(first.id, 0.0).await, after.feedback(second.id, 0.5).await),
        (Ok(false), Ok(true))
    );
    assert_eq!(after.report().await.unwrap().quality, Some(0.75));
    assert_eq!(after.feedback(Id { instance: 1, serial: 1 }, 1.0).await.unwrap_err().code, Code::UnknownId);
}

#[tokio::test]
async fn whatever_saves_loads_and_a_truncated_file_is_an_error() {
    let (mock, folder) = (Mock::start(|_| Script::text("a\0b")), tempdir().unwrap());
    let path = folder.path().join("colony.holo");
    let load = || builder(config(&["m"]), &mock, OpenAi).load(&path);
    let colony = colony(config(&["m"]), &mock).await;
    let unscorable = colony.run(Job::new(task(0)).check(|_, _| async { Ok(f64::NAN) })).await.unwrap();
    assert_eq!(stopped(&unscorable), Some(Code::CheckFailed));
    assert_eq!(colony.feedback(unscorable.id, f64::NAN).await.unwrap_err().code, Code::InvalidValue);
    let outcome = colony.run(keyed(task(1))).await.unwrap();
    colony.save(&path).await.unwrap();

    let loaded = load().await.unwrap();
    assert_eq!(loaded.trails().await, colony.trails().await);
    let again = tokio::try_join!(loaded.run(keyed(task(1))), loaded.run(keyed(task(1)))).unwrap();
    assert_eq!((outcome.answer.as_deref(), mock.count()), (Some("a\0b"), 2));
    assert_eq!(again, (outcome.clone(), outcome));

    let bytes = fs::read(&path).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains(KEY));
    fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    let error = load().await.unwrap_err();
    assert!(error.code == Code::DamagedState && error.message.contains("colony.holo"), "{error}");
}

#[test]
fn a_task_whose_runtime_died_goes_on_without_repeating_a_recorded_call() {
    let is_first_life = Arc::new(AtomicBool::new(true));
    let hangs = is_first_life.clone();
    let mock =
        Mock::start(
            move |call| {
                if call.index >= 3 && hangs.load(SeqCst) { Script::hang() } else { Script::text("ok") }
            },
        );
    let folder = tempdir().unwrap();
    let path = folder.path().join("state.db");
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    runtime().block_on(async {
        open(config(&["m"]), &mock, &path).await.run(keyed(task(0).by("aco"))).detach();
        until("the last call", async || mock.count() == 4).await;
    });
    is_first_life.store(false, SeqCst);
    runtime().block_on(async {
        let colony = open(config(&["m"]), &mock, &path).await;
        let unfinished = colony.resumable().await.unwrap().remove(0);
        assert_eq!((colony.run(unfinished).await.unwrap().answer.as_deref(), mock.count()), (Some("ok"), 5));
        drop(colony.release("k"));
        colony.shutdown().await.unwrap();
        assert_eq!(open(config(&["m"]), &mock, &path).await.resumable().await, Ok(vec![]));
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn colonies_on_one_file_keep_to_one_budget_and_take_each_others_feedback() {
    let (mock, folder) = (Mock::start(|_| Script::text("ok")), tempdir().unwrap());
    let path = folder.path().join("state.db");
    let config = Config { budget: Budget { calls: Some(25), ..Budget::default() }, ..config(&["m"]) };
    let colonies = [open(config.clone(), &mock, &path).await, open(config, &mock, &path).await];
    let first = colonies[0].run("Hi").await.unwrap();
    let outcomes = join_all((0..60).map(|number| colonies[number % 2].run(task(number)))).await;
    assert_eq!(outcomes.iter().flatten().filter(|outcome| outcome.answer.is_some()).count(), 24);
    assert_eq!((mock.count(), colonies[1].status().await.unwrap().spent.calls), (25, 25));
    assert_eq!(colonies[1].feedback(first.id, 1.0).await, Ok(true));
    assert_eq!(colonies[0].feedback(first.id, 1.0).await, Ok(false));
}

#[tokio::test]
async fn a_file_that_cannot_be_written_stops_the_spending_and_loses_no_answer() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("state.db");
    let file = path.clone();
    let sql = move |sql: &str| rusqlite::Connection::open(&file).unwrap().execute_batch(sql).unwrap();
    let fill_disk = sql.clone();
    let mock = Mock::start(move |call| {
        if call.prompt() == "Last words" {
            fill_disk(FILL_DISK);
        }
        if call.prompt() == "Slow" { Script::hang() } else { Script::text("ok") }
    });
    let colony = open(config(&["m"]), &mock, &path).await;
    let slow = colony.run("Slow");
    until("the slow call", async || mock.count() == 1).await;
    let in_hand = colony.run("Last words").await.unwrap();
    assert_eq!((in_hand.answer.as_deref(), stopped(&in_hand)), (Some("ok"), None));
    assert_eq!(stopped(&slow.await.unwrap()), Some(Code::Storage));
    let refused = colony.run("More").await.unwrap();
    assert_eq!((stopped(&refused), refused.calls, mock.count()), (Some(Code::Storage), 0, 2));
    assert_eq!(colony.freeze(false).await.unwrap_err().code, Code::Storage);

    sql("DROP TRIGGER no_room");
    assert_eq!(stopped(&colony.run("Again").await.unwrap()), None);
    let other = open(config(&["m"]), &mock, &path).await;
    assert_eq!(
        (other.status().await.unwrap().spent.calls, other.feedback(in_hand.id, 1.0).await),
        (3, Ok(true))
    );

    sql(FILL_DISK);
    assert_eq!(colony.shutdown().await.unwrap_err().code, Code::Storage);
}

#[tokio::test]
async fn replies_that_follow_each_other_closely_share_a_flush() {
    let folder = tempdir().unwrap();
    let (path, calls) = (folder.path().join("state.db"), AtomicU64::new(0));
    let staggered = Provider::from_fn(move |_| {
        let pause = Duration::from_millis(calls.fetch_add(1, SeqCst) % 2 * 2);
        tokio::time::sleep(pause).map(|()| Ok("ok".into()))
    });
    let colony = Colony::builder(config(&["m"])).provider("m", staggered).state(&path).build().await.unwrap();
    let file = rusqlite::Connection::open(&path).unwrap();
    let commits = || file.query_row("SELECT count(*) FROM log", [], |row| row.get::<_, i64>(0)).unwrap();
    // A busy machine may stretch the pause in some rounds.
    for _ in 0..100 {
        let before = commits();
        join_all((0..2).map(|number| colony.run(task(number)))).await;
        if commits() - before == 2 {
            return;
        }
    }
    panic!("two tasks always took more than one commit for their reservations and one for their results");
}
