//! One snapshot in a plain file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use holobiont_core::{Code, Error, Result, verify_state};

const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// Reads what [`save_file`] wrote, and checks that it is whole.
pub fn read_file(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let path = path.as_ref();
    let read = || {
        let bytes = contents(path)?;
        verify_state(&bytes)?;
        Ok(bytes)
    };
    read().map_err(|error: Error| error.at(path.display()))
}

/// Writes a colony's or a router's `save()` to `path`, readable by its owner alone.
///
/// At every moment the file holds either the old state or the new. It is replaced only if it is empty or
/// holds sound state of the same kind: anything else may be somebody's only copy.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    let save = || {
        let kind = verify_state(bytes)?;
        // Following a link keeps it a link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
        if target.exists() {
            ensure_replaceable(&target, kind).map_err(|error| {
                Error::new(error.code, format!("{error}; it was left as it is, and nothing was saved"))
            })?;
        }
        replace(&target, bytes).map_err(unwritable)
    };
    save().map_err(|error| error.at(path.display()))
}

fn ensure_replaceable(path: &Path, kind: &str) -> Result<()> {
    let old = contents(path)?;
    if old.is_empty() {
        return Ok(());
    }
    match verify_state(&old)? {
        old_kind if old_kind == kind => Ok(()),
        old_kind => Err(Error::new(Code::DamagedState, format!("it holds {old_kind}, not {kind}"))),
    }
}

/// The file's bytes, or only its first few if they show that it is something else.
fn contents(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause| Error::new(Code::Storage, format!("cannot read it: {cause}"));
    let database = || {
        let message = "this is a SQLite database, not a snapshot; a colony opens its database as its `state`";
        Error::new(Code::DamagedState, message)
    };
    // Closing any descriptor of a database drops the locks that this process holds on it.
    if crate::sibling(path, "-shm").exists() {
        return Err(database());
    }
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(Error::new(Code::Storage, "this is not a regular file"));
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    (&mut file).take(SQLITE_MAGIC.len() as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes == SQLITE_MAGIC {
        return Err(database());
    }
    if bytes.starts_with(b"HOLO") {
        file.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    Ok(bytes)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().prefix(".holobiont-").tempfile_in(folder)?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    // The rename is on disk only once the folder is.
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

fn unwritable(cause: io::Error) -> Error {
    Error::new(Code::Storage, format!("cannot save: {cause}"))
}
