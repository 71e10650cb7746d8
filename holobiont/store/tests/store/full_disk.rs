//! A limit on file size makes writes fail as they do on a full disk. It binds a whole process, so these
//! tests run in one of their own.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use holobiont_core::{Code, Output};
use holobiont_store::{read_file, save_file};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{Host, child, config, contents, keyed, task, with_calls};

fn alone(test: &str, body: fn(&Path)) {
    if let Some(path) = std::env::var_os("STORE") {
        return body(path.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    let child = child(test, &folder.path().join("state"));
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#]).arg(child.get_program()).args(child.get_args());
    let output = shell.env("STORE", folder.path().join("state")).output().unwrap();
    let passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
    assert!(passed, "{}", String::from_utf8_lossy(&output.stderr));
}

fn limit_files(bytes: Option<u64>) {
    let maximum = getrlimit(Resource::Fsize).maximum;
    setrlimit(Resource::Fsize, Rlimit { current: bytes.or(maximum), maximum }).unwrap();
}

#[test]
fn a_step_fails_and_the_next_one_makes_up_for_it() {
    alone("full_disk::a_step_fails_and_the_next_one_makes_up_for_it", |path| {
        let mut host = Host::open(path, config(), 1).unwrap();
        host.run(task()).unwrap();
        limit_files(Some(100_000));
        let error = host.submit(keyed("big", "word ".repeat(40_000))).1.unwrap_err();
        assert_eq!(error.code, Code::Storage);
        assert!(error.message.contains("disk is full"), "{error}");
        limit_files(None);
        let outputs = host.store.step(&mut host.colony, |_| ()).1.unwrap();
        assert_eq!(host.finish(outputs).unwrap().quality, Some(1.0));
        drop(host);
        let mut host = Host::open(path, config(), 2).unwrap();
        assert_eq!((host.spent_calls(), host.colony.report().tasks), (2, 2));
    });
}

#[test]
fn a_call_that_was_never_saved_cannot_pass_the_budget() {
    alone("full_disk::a_call_that_was_never_saved_cannot_pass_the_budget", |path| {
        let [mut one, mut other] = [1, 2].map(|instance| Host::open(path, with_calls(1), instance).unwrap());
        limit_files(Some(100_000));
        one.submit(keyed("big", "word ".repeat(40_000))).1.unwrap_err();
        limit_files(None);
        other.run(task()).unwrap();
        other.store.compact(&mut other.colony).unwrap();
        let outputs = one.store.step(&mut one.colony, |_| ()).1.unwrap();
        assert!(!outputs.iter().any(|output| matches!(output, Output::Call { .. })));
        assert_eq!(one.finish(outputs).unwrap().stopped.unwrap().code, Code::BudgetExhausted);
        assert_eq!((one.calls, other.spent_calls()), (0, 1));
    });
}

#[test]
fn a_snapshot_that_does_not_fit_leaves_the_old_one() {
    alone("full_disk::a_snapshot_that_does_not_fit_leaves_the_old_one", |path| {
        let mut colony = holobiont_core::Colony::new(config(), 1).unwrap();
        let old = colony.save();
        save_file(path, &old).unwrap();
        colony.run(keyed("big", "word ".repeat(40_000)), |_: &_| Ok("42".into())).unwrap();
        limit_files(Some(100_000));
        assert_eq!(save_file(path, &colony.save()).unwrap_err().code, Code::Storage);
        assert_eq!(read_file(path).unwrap(), old);
        assert_eq!(contents(path.parent().unwrap()).len(), 1);
    });
}
