use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use holobiont_core::{Budget, Code, Colony, Config, Input, Output, Period, Reply, Task};

use crate::{Host, NOW, child, config, contents, keyed, task, with_calls};

#[test]
fn feedback_counts_once_in_any_process_and_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let [mut one, mut other] = [1, 2].map(|instance| Host::open(&path, config(), instance).unwrap());
    let id = one.run(task()).unwrap().id;
    assert_eq!(other.step(|colony| colony.feedback(NOW, id, 0.25)), Ok(true));
    other.store.compact(&mut other.colony).unwrap();
    assert_eq!(one.step(|colony| colony.feedback(NOW, id, 1.0)), Ok(false));
    drop((one, other));
    let mut later = Host::open(&path, config(), 3).unwrap();
    assert_eq!(later.step(|colony| colony.feedback(NOW, id, 1.0)), Ok(false));
    assert_eq!(later.colony.report().quality, Some(0.25));
}

#[test]
fn a_running_task_outlives_another_processs_compaction() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let [mut one, mut other] = [1, 2].map(|instance| Host::open(&path, config(), instance).unwrap());
    let outputs = one.submit(keyed("a", "Six sevens?")).1.unwrap();
    other.run(task()).unwrap();
    other.store.compact(&mut other.colony).unwrap();
    assert_eq!(one.finish(outputs).unwrap().quality, Some(1.0));
    assert_eq!((one.spent_calls(), other.spent_calls()), (2, 2));
}

#[test]
fn a_recorded_reply_is_not_asked_for_again() {
    let folder = tempfile::tempdir().unwrap();
    let (path, task) = (folder.path().join("state.db"), keyed("a", "Six sevens?").by("dbo"));
    let mut first = Host::open(&path, config(), 1).unwrap();
    let Some(Output::Call { id, .. }) = first.submit(task.clone()).1.unwrap().pop() else {
        panic!("no call")
    };
    first.step(|colony| colony.handle(NOW, Input::Reply(id, Reply::from("a draft with \0 in it"))));
    drop(first);
    let mut second = Host::open(&path, config(), 2).unwrap();
    assert_eq!(second.run(task).unwrap().answer.as_deref(), Some("42"));
    assert_eq!(second.calls, 4);
}

#[test]
fn a_step_that_changes_nothing_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = Host::open(&folder.path().join("state.db"), config(), 1).unwrap();
    host.run(task()).unwrap();
    let before = contents(folder.path());
    (0..100).for_each(|tick| host.step(|colony| colony.handle(NOW + tick, Input::Tick)));
    assert!(contents(folder.path()) == before);
}

#[test]
fn a_panic_in_a_step_leaves_the_file_unlocked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let mut host = Host::open(&path, config(), 1).unwrap();
    let step = std::panic::AssertUnwindSafe(|| host.step(|_| std::panic::resume_unwind(Box::new(()))));
    assert!(std::panic::catch_unwind(step).is_err());
    Host::open(&path, config(), 2).unwrap().run(task()).unwrap();
}

#[test]
fn the_file_stays_bounded_and_released_text_leaves_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = Host::open(&folder.path().join("state.db"), config(), 1).unwrap();
    let holds = |text: &str| {
        contents(folder.path()).iter().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
    };
    let mut largest = 0;
    for number in 0..60 {
        host.run(keyed("key", format!("secret-{number}. ").repeat(10_000))).unwrap();
        host.step(|colony| colony.release("key"));
        largest = folder
            .path()
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum::<u64>()
            .max(largest);
    }
    assert!(largest < 4 << 20, "{largest} bytes, for 6.6 MB of tasks");
    host.run(keyed("kept", "still-wanted")).unwrap();
    assert!(holds("secret-59") && !holds("secret-1."));
    host.store.compact(&mut host.colony).unwrap();
    assert!(holds("still-wanted") && !holds("secret"));
}

#[test]
fn eight_processes_that_open_at_once_keep_to_one_budget() {
    if let Some(path) = std::env::var_os("STORE") {
        return spend_all(path.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let start = |_| {
        child("sharing::eight_processes_that_open_at_once_keep_to_one_budget", &path)
            .stdin(Stdio::piped())
            .spawn()
    };
    let mut children: Vec<_> = (0..8).map(start).map(Result::unwrap).collect();
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    let mut ids = Vec::new();
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        let text = String::from_utf8(output.stdout).unwrap();
        ids.extend(text.lines().filter_map(|line| Some(line.split_once("answered ")?.1.to_owned())));
    }
    assert_eq!((ids.len(), ids.iter().collect::<BTreeSet<_>>().len()), (120, 120));
    let mut host = Host::open(&path, config(), 0).unwrap();
    assert_eq!((host.spent_calls(), host.colony.report().tasks), (120, 120));
}

/// Reopens and compacts now and then, as recycled workers do.
fn spend_all(path: &Path) {
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    for life in 0.. {
        let mut host = Host::open(path, with_calls(120), u64::from(std::process::id()) << 16 | life).unwrap();
        for _ in 0..5 {
            let outcome = host.run(task()).unwrap();
            if let Some(error) = outcome.stopped {
                return assert_eq!(error.code, Code::BudgetExhausted);
            }
            println!("answered {}", outcome.id);
        }
        host.store.compact(&mut host.colony).unwrap();
    }
}

#[test]
fn a_state_keeps_the_last_budget_that_was_stated() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let answered = |config, instance| {
        let mut host = Host::open(&path, config, instance).unwrap();
        (0..2).filter(|_| host.run(task()).unwrap().stopped.is_none()).count()
    };
    let configs = [config(), with_calls(3), config(), with_calls(6), config(), config()];
    assert_eq!(
        (1..).zip(configs).map(|(instance, config)| answered(config, instance)).collect::<Vec<_>>(),
        [2, 1, 0, 2, 1, 0]
    );
}

#[test]
fn neither_a_period_alone_nor_another_list_of_accounts_lifts_a_cap() {
    let folder = tempfile::tempdir().unwrap();
    let answered = |name: &str, config, account: Option<&str>| {
        let mut host = Host::open(&folder.path().join(name), config, 1).unwrap();
        let task = Task { account: account.map(Into::into), ..task() };
        (0..3).filter(|_| host.run(task.clone()).unwrap().stopped.is_none()).count()
    };
    let daily = Config { budget: Budget { per: Period::Day, ..Budget::default() }, ..config() };
    assert_eq!([with_calls(1), daily].map(|config| answered("period.db", config, None)), [1, 0]);

    let listing = |accounts: &[(&str, Option<u64>)]| {
        let entry = |&(name, calls): &(&str, _)| (name.into(), Budget { calls, ..Budget::default() });
        Config { accounts: accounts.iter().map(entry).collect(), ..config() }
    };
    assert_eq!(answered("accounts.db", listing(&[("ana", Some(1)), ("*", Some(2))]), Some("ana")), 1);
    assert_eq!(answered("accounts.db", listing(&[("bo", None)]), Some("bo")), 2);
    assert_eq!(answered("accounts.db", listing(&[("ana", None)]), Some("ana")), 0);

    // Nor does a cap that was taken away come back for a process that lists no one.
    assert_eq!(answered("lowered.db", listing(&[("ana", Some(100)), ("*", Some(1))]), None), 3);
    assert_eq!(answered("lowered.db", listing(&[("*", Some(1))]), None), 3);
    assert_eq!(answered("lowered.db", config(), Some("ana")), 1);
}

#[test]
fn only_spending_that_has_no_cap_goes_without_a_flush() {
    let flushed = |config, task| {
        let mut colony = Colony::new(config, 1).unwrap();
        colony.join(1).unwrap();
        colony.take_journal();
        colony.submit(NOW, task).unwrap();
        let mut steps = Vec::new();
        loop {
            let outputs: Vec<_> = std::iter::from_fn(|| colony.poll()).collect();
            steps.push(colony.journal_must_last());
            colony.take_journal();
            for output in outputs {
                match output {
                    Output::Call { id, .. } => colony.handle(NOW, Input::Reply(id, Reply::from("42"))),
                    Output::Done(_) => return steps,
                    _ => {}
                }
            }
        }
    };
    assert_eq!(flushed(config(), task().by("sso")), [false, false, false, true]);
    assert_eq!(flushed(with_calls(100), task().by("sso")), [true; 4]);
    assert_eq!(flushed(config(), keyed("k", "q").by("sso")), [true; 4]);
}

#[test]
fn a_key_runs_in_one_process_at_a_time_and_is_free_as_soon_as_that_has_gone() {
    let folder = tempfile::tempdir().unwrap();
    let [mut first, mut second] =
        [1, 2].map(|instance| Host::open(&folder.path().join("state.db"), config(), instance).unwrap());
    first.submit(keyed("k", "q")).1.unwrap();
    let refusal = second.step(|colony| colony.submit(crate::NOW + 3_600_000, keyed("k", "q"))).unwrap_err();
    assert!(refusal.message.contains("running already in another process"));
    drop(first);
    assert_eq!(second.run(keyed("k", "q")).unwrap().stopped, None);
}

#[test]
fn a_closed_store_holds_no_file_and_catches_up_when_it_is_used_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let mut host = Host::open(&path, config(), 1).unwrap();
    let outputs = host.submit(keyed("k", "q")).1.unwrap();
    host.store.close(&mut host.colony).unwrap();
    assert!(folder.path().read_dir().unwrap().count() > 1, "a task is running");
    host.finish(outputs).unwrap();
    host.store.close(&mut host.colony).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    Host::open(&path, config(), 2).unwrap().run(task()).unwrap();
    host.run(task()).unwrap();
    assert_eq!(host.spent_calls(), 3);
    host.store.close(&mut host.colony).unwrap();
    std::fs::remove_file(&path).unwrap();
    assert_eq!(host.submit(task()).1.unwrap_err().code, Code::Storage);
}
