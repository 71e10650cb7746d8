use std::fs;
use std::path::Path;

use holobiont_core::{Code, Colony};
use holobiont_store::Store;
use rusqlite::Connection;

use crate::{Host, config, contents, task};

/// Spoils a used store, and checks that opening it fails and changes nothing.
#[track_caller]
fn assert_refused(code: Code, cause: &str, spoil: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    let mut host = Host::open(&path, config(), 1).unwrap();
    (0..3).for_each(|_| drop(host.run(task()).unwrap()));
    drop(host);
    spoil(&path);
    let before = contents(folder.path());
    for error in [Host::open(&path, config(), 2).err(), Store::reopen(&path, 2).err()] {
        let error = error.expect("it was accepted");
        assert_eq!(error.code, code, "{error}");
        assert!(error.message.contains(cause) && error.message.contains("state.db"), "{error}");
        assert!(contents(folder.path()) == before, "the files changed: {error}");
    }
}

fn edit(change: impl FnOnce(&mut Vec<u8>)) -> impl FnOnce(&Path) {
    |path| {
        let mut bytes = fs::read(path).unwrap();
        change(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
}

fn sql(statements: &str) -> impl FnOnce(&Path) {
    move |path| Connection::open(path).unwrap().execute_batch(statements).unwrap()
}

#[test]
fn a_truncated_file_is_refused_wherever_it_was_cut() {
    for kept in [1, 15, 50, 100, 4096, 5000, 8192] {
        assert_refused(Code::DamagedState, "damaged", edit(|bytes| bytes.truncate(kept)));
    }
    for lost in [1, 100, 4096] {
        assert_refused(Code::DamagedState, "cut short", edit(|bytes| bytes.truncate(bytes.len() - lost)));
    }
}

#[test]
fn an_altered_file_is_refused() {
    let flip = |bytes: &mut Vec<u8>| {
        let at = bytes.windows(7).position(|part| part == b"settled").unwrap();
        bytes[at] ^= 1;
    };
    assert_refused(Code::DamagedState, "checksum", edit(flip));
    assert_refused(Code::DamagedState, "damaged", edit(|bytes| bytes[4096..].fill(0xab)));
    assert_refused(Code::DamagedState, "missing", sql("DELETE FROM log WHERE seq = 3"));
    assert_refused(Code::DamagedState, "no snapshot", sql("DELETE FROM log"));
    assert_refused(Code::DamagedState, "damaged", sql("DROP TABLE log"));
}

#[test]
fn a_newer_file_is_refused() {
    assert_refused(Code::NewerState, "upgrade", sql("PRAGMA user_version = 2"));
    let newer_frame = "UPDATE log SET bytes = unhex('484F4C4FFF00' || substr(hex(bytes), 13)) WHERE seq = 2";
    assert_refused(Code::NewerState, "upgrade", sql(newer_frame));
}

#[test]
fn a_refused_file_keeps_the_log_that_a_crash_left() {
    assert_refused(Code::NewerState, "upgrade", |path| {
        let connection = Connection::open(path).unwrap();
        connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        connection.execute_batch("PRAGMA user_version = 2").unwrap();
    });
}

#[test]
fn somebody_elses_file_is_refused() {
    let snapshot = Colony::new(config(), 1).unwrap().save();
    for bytes in [b"id,text\n1,Hello\n".to_vec(), snapshot] {
        assert_refused(Code::DamagedState, "not a Holobiont state file", edit(|old| *old = bytes));
    }
    for mode in ["DELETE", "WAL"] {
        assert_refused(Code::DamagedState, "another program", |path| {
            fs::remove_file(path).unwrap();
            sql(&format!("PRAGMA journal_mode = {mode}; CREATE TABLE customers (name)"))(path);
        });
    }
}

#[test]
fn an_empty_file_is_a_new_store_but_reopening_makes_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.db");
    assert_eq!(Store::reopen(&path, 1).unwrap_err().code, Code::Storage);
    assert!(!path.exists());
    fs::write(&path, "").unwrap();
    Host::open(&path, config(), 1).unwrap().run(task()).unwrap();
    let (_, colony) = Store::reopen(&path, 2).unwrap();
    assert_eq!((colony.config(), colony.report().tasks), (&config(), 1));
}
