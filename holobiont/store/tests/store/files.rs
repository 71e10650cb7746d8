use std::fs;

use holobiont_core::competition::{Arm, Router, Routing};
use holobiont_core::{Code, Colony, Reply};
use holobiont_store::{read_file, save_file};

use crate::{Host, config, contents, task};

fn snapshots() -> [Vec<u8>; 2] {
    let mut colony = Colony::new(config(), 1).unwrap();
    let before = colony.save();
    colony.run(task(), |_: &_| Ok(Reply::from("4\u{0}2"))).unwrap();
    [before, colony.save()]
}

#[test]
fn a_snapshot_replaces_an_earlier_one_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/colony.holo");
    for bytes in snapshots() {
        save_file(&path, &bytes).unwrap();
        assert_eq!(read_file(&path).unwrap(), bytes);
    }
    assert_eq!(contents(path.parent().unwrap()).len(), 1);
}

#[cfg(unix)]
#[test]
fn state_is_private_and_a_link_stays_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link, [before, after]) =
        (folder.path().join("a.holo"), folder.path().join("link"), snapshots());
    save_file(&path, &before).unwrap();
    symlink(&path, &link).unwrap();
    save_file(&link, &after).unwrap();
    assert!(link.is_symlink());
    assert_eq!(read_file(&path).unwrap(), after);

    let mut host = Host::open(&folder.path().join("a.db"), config(), 1).unwrap();
    host.run(task()).unwrap();
    for name in ["a.holo", "a.db", "a.db-wal", "a.db-shm"] {
        assert_eq!(
            fs::metadata(folder.path().join(name)).unwrap().permissions().mode() & 0o777,
            0o600,
            "{name}"
        );
    }
}

#[test]
fn nothing_but_sound_state_of_the_same_kind_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (path, [sound, new]) = (folder.path().join("colony.holo"), snapshots());
    let changed = |at: usize| {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x40;
        bytes
    };
    let router = Router::new(vec![Arm::from("a")], Routing::default(), 0, 1).unwrap().save();
    let cases = [
        (sound[..sound.len() / 2].to_vec(), Code::DamagedState, "cut short"),
        (changed(100), Code::DamagedState, "checksum"),
        (changed(4), Code::NewerState, "upgrade"),
        (b"My thesis, chapter 1".to_vec(), Code::DamagedState, "not state"),
        (b"SQLite format 3\0 and so on".to_vec(), Code::DamagedState, "SQLite"),
        (router, Code::DamagedState, "a router"),
    ];
    for (old, code, cause) in cases {
        fs::write(&path, &old).unwrap();
        let error = save_file(&path, &new).unwrap_err();
        assert_eq!(error.code, code, "{error}");
        assert!(error.message.contains(cause) && error.message.contains("colony.holo"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), old);
    }
}
