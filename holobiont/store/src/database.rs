//! The SQLite file: one numbered log whose first entry is a snapshot and whose others are batches.

use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use holobiont_core::{Code, Error, Result};
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, params};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"HOLO");
const VERSION: i32 = 1;
/// How long another process may hold the lock. A step holds it for about a millisecond.
const PATIENCE: Duration = Duration::from_secs(30);
const NAP: Duration = Duration::from_micros(500);

const SCHEMA: &str = "
    CREATE TABLE colony (opens INTEGER NOT NULL, config TEXT NOT NULL) STRICT;
    CREATE TABLE log (seq INTEGER PRIMARY KEY, is_snapshot INTEGER NOT NULL, bytes BLOB NOT NULL) STRICT;";

/// An entry of the log.
pub(crate) struct Entry<'a> {
    pub seq: i64,
    pub is_snapshot: bool,
    pub bytes: &'a [u8],
}

#[derive(Debug)]
pub(crate) struct Database {
    connection: Connection,
    path: PathBuf,
    /// The process that opened it. SQLite's locks do not pass to a forked child.
    process: u32,
}

impl Database {
    /// Opens the file without changing it, making an empty one if `create` is set and there is none.
    pub fn open(path: &Path, create: bool) -> Result<Self> {
        let unopenable = |cause| Error::new(Code::Storage, format!("cannot open it: {cause}"));
        if create {
            create_private(path).map_err(unopenable)?;
        }
        // SQLite gives relative names such as `:memory:` meanings of their own.
        let path = fs::canonicalize(path).map_err(unopenable)?;
        if !path.is_file() {
            return Err(Error::new(Code::Storage, "this is not a regular file"));
        }
        // SQLite would take either of these for a new database. The write-ahead log is looked at first,
        // since a process that is creating the file writes it last.
        let (logged, length) = (length(&crate::sibling(&path, "-wal")), length(&path));
        if length == 1 {
            return Err(foreign());
        } else if length == 0 && logged > 0 {
            return Err(damaged("it is empty, but its write-ahead log (`-wal`) is not"));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&path, flags).map_err(explain)?;
        // Closing would fold a log that a crash left into a file that we may be about to refuse.
        connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, logged > 0).map_err(explain)?;
        // SQLite's own handler backs off to 100 ms, and so starves a process beside a busy one.
        connection.busy_handler(Some(nap)).map_err(explain)?;
        let database = Self { connection, path, process: std::process::id() };
        database.run("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")?;
        if database.is_blank()? && create {
            // Has no effect once there is a table.
            database.run("PRAGMA auto_vacuum = FULL")?;
        }
        Ok(database)
    }

    /// With links followed, so that every process has the same name for it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether nothing was ever stored. Anything but that or a store of ours is an error.
    pub fn is_blank(&self) -> Result<bool> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        let identity = self.connection.query_row(sql, [], |row| <(i32, i32, i64)>::try_from(row));
        match identity.map_err(explain)? {
            (0, 0, 0) => Ok(true),
            (APPLICATION_ID, VERSION, _) => Ok(false),
            (APPLICATION_ID, version, _) if version > VERSION => Err(Error::new(
                Code::NewerState,
                format!("it has format {version}, and this release reads up to {VERSION}: upgrade Holobiont"),
            )),
            _ => Err(Error::new(Code::DamagedState, "this is another program's SQLite database")),
        }
    }

    pub fn create_tables(&self) -> Result<()> {
        self.run(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; {SCHEMA}
             INSERT INTO colony VALUES (0, '')"
        ))
    }

    /// Looks for damage outside the entries, which have checksums of their own.
    pub fn verify(&self) -> Result<()> {
        // SQLite pads a last page that was cut, so it would not notice.
        let partial_page = !length(&self.path).is_multiple_of(self.value::<u32>("PRAGMA page_size")?.into());
        if partial_page && length(&crate::sibling(&self.path, "-wal")) == 0 {
            return Err(damaged("it is cut short"));
        }
        match self.value::<String>("PRAGMA quick_check(1)")?.as_str() {
            "ok" => Ok(()),
            finding => Err(damaged(finding.lines().last().unwrap_or_default())),
        }
    }

    /// Takes the file into use, once it is known to be sound.
    pub fn adopt(&self) -> Result<()> {
        self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map_err(explain)?;
        // Changing the mode does not wait for the lock as other statements do.
        let started = Instant::now();
        loop {
            match self.connection.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(())) {
                Err(cause) if is_busy(&cause) && started.elapsed() < PATIENCE => std::thread::sleep(NAP),
                result => break result.map_err(explain)?,
            }
        }
        // SQLite would have to know before a step whether to flush it, so from here on `flush` does that.
        self.run("PRAGMA synchronous = NORMAL")
    }

    /// Makes all that is committed survive a power cut. No other process waits for it.
    pub fn flush(&self) -> Result<()> {
        // SQLite holds no lock on this file, so closing it drops none.
        let log = OpenOptions::new().write(true).open(crate::sibling(&self.path, "-wal"));
        log.and_then(|log| log.sync_data())
            .map_err(|cause| Error::new(Code::Storage, format!("the disk is full or failing ({cause})")))
    }

    /// The settings of the colony that opened the file last, as JSON.
    pub fn config(&self) -> Result<String> {
        self.value("SELECT config FROM colony")
    }

    /// Counts one more opening, and returns the count.
    pub fn register(&self, config: Option<&str>) -> Result<u64> {
        let sql = "UPDATE colony SET opens = opens + 1, config = coalesce(?, config) RETURNING opens";
        self.connection.query_row(sql, [config], |row| row.get(0)).map(i64::cast_unsigned).map_err(explain)
    }

    /// Takes the write lock. It is held until the transaction is committed or dropped.
    pub fn begin(&self) -> Result<Transaction<'_>> {
        if self.process != std::process::id() {
            let message = "it was opened before this process forked; drop that store and open it again";
            return Err(Error::new(Code::Storage, message));
        }
        self.run_cached("BEGIN IMMEDIATE")?;
        Ok(Transaction(self))
    }

    /// Visits the entries after `seq`, in order.
    pub fn read_after(&self, seq: i64, mut visit: impl FnMut(Entry) -> Result<()>) -> Result<()> {
        let sql = "SELECT seq, is_snapshot, bytes FROM log WHERE seq > ? ORDER BY seq";
        let mut statement = self.connection.prepare_cached(sql).map_err(explain)?;
        let mut rows = statement.query([seq]).map_err(explain)?;
        while let Some(row) = rows.next().map_err(explain)? {
            let bytes = row.get_ref(2).map_err(explain)?.as_blob().map_err(damaged)?;
            visit(Entry {
                seq: row.get(0).map_err(explain)?,
                is_snapshot: row.get(1).map_err(explain)?,
                bytes,
            })?;
        }
        Ok(())
    }

    /// Adds an entry. A snapshot takes the place of all before it.
    pub fn append(&self, entry: &Entry) -> Result<()> {
        if entry.is_snapshot {
            self.run("DELETE FROM log")?;
        }
        let mut insert =
            self.connection.prepare_cached("INSERT INTO log VALUES (?, ?, ?)").map_err(explain)?;
        insert.execute(params![entry.seq, entry.is_snapshot, entry.bytes]).map(drop).map_err(explain)
    }

    /// Empties the write-ahead log, which still holds copies of what was deleted.
    pub fn scrub(&self) -> Result<()> {
        // Being refused is no failure: the process that is checkpointing now does the same work.
        self.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)").map(drop)
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(explain)
    }

    fn run_cached(&self, sql: &str) -> Result<()> {
        let run = self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute([]));
        run.map(drop).map_err(explain)
    }

    fn value<T: FromSql>(&self, sql: &str) -> Result<T> {
        self.connection.query_row(sql, [], |row| row.get(0)).map_err(explain)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A forked child must not tidy away the log of a parent that is still using it.
        if self.process != std::process::id() {
            let _ = self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }
}

/// The write lock. Dropping it, in a panic too, undoes whatever was not committed.
pub(crate) struct Transaction<'a>(&'a Database);

impl Transaction<'_> {
    pub fn commit(self) -> Result<()> {
        self.0.run_cached("COMMIT")
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.0.connection.is_autocommit() {
            let _ = self.0.run("ROLLBACK");
        }
    }
}

/// SQLite would make the file readable by everyone. Its side files take this one's permissions.
fn create_private(path: &Path) -> std::io::Result<()> {
    // Closing the new file would drop the locks of another thread that had already opened it.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock();
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(()),
    }
}

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

fn nap(naps: i32) -> bool {
    std::thread::sleep(NAP);
    NAP * naps.unsigned_abs() < PATIENCE
}

fn is_busy(cause: &rusqlite::Error) -> bool {
    cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::DamagedState, format!("the saved state is damaged: {cause}"))
}

fn foreign() -> Error {
    let message = "this is not a Holobiont state file, or its start is damaged (a snapshot from `save` is read with `load`)";
    Error::new(Code::DamagedState, message)
}

fn explain(cause: rusqlite::Error) -> Error {
    let storage = |message: &str| Error::new(Code::Storage, format!("{message} ({cause})"));
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => foreign(),
        Some(ErrorCode::DatabaseCorrupt) => damaged("it is cut short or was altered"),
        // Our statements are fixed, so a missing table or a value of the wrong type is the file's fault.
        Some(ErrorCode::Unknown) | None => damaged(cause),
        Some(ErrorCode::DatabaseBusy) => storage("another process has kept it locked for 30 seconds"),
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            storage("the disk is full or failing; everything saved so far is intact")
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            storage("the file and its folder must be writable")
        }
        Some(_) => storage("cannot use it"),
    }
}
