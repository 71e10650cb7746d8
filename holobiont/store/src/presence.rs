//! Which processes on a state file are alive. Each that runs a task with a key holds a lock on an empty file beside
//! it, which the system lets go however the process ends.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use holobiont_core::{Code, Error, Result};

#[derive(Debug)]
pub(crate) struct Presence {
    path: PathBuf,
    _lock: File,
    process: u32,
}

fn path_of(database: &Path, instance: u64) -> PathBuf {
    crate::sibling(database, &format!("-live-{instance:x}"))
}

impl Presence {
    pub fn show(database: &Path, instance: u64) -> Result<Self> {
        let path = path_of(database, instance);
        let lock =
            File::create(&path).and_then(|file| file.try_lock_shared().map(|()| file).map_err(Into::into));
        let lock = lock.map_err(|cause| {
            Error::new(Code::Storage, format!("cannot make a lock file beside it: {cause}"))
        })?;
        Ok(Self { path, _lock: lock, process: std::process::id() })
    }

    /// It also tidies up after the dead.
    pub fn is_alive(database: &Path, instance: u64) -> bool {
        let path = path_of(database, instance);
        match File::open(&path).map_err(TryLockError::Error).and_then(|file| file.try_lock()) {
            Ok(()) => {
                let _ = fs::remove_file(path);
                false
            }
            Err(TryLockError::Error(cause)) => cause.kind() != ErrorKind::NotFound,
            Err(TryLockError::WouldBlock) => true,
        }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
