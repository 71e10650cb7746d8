use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use holobiont_core::{Code, Colony, Config, Error, Input, Output, Result};

use crate::database::{Database, Entry, damaged};
use crate::presence::Presence;

/// The journal is compacted when it outgrows both this and the last snapshot. So the file stays within
/// about twice the state's size, and compacting costs no more than the writing that led to it.
const JOURNAL_FLOOR: usize = 1 << 20;

/// A colony's state in a SQLite file that any number of processes on one machine may share.
///
/// Every call into the colony goes through [`Store::step`], which is one transaction. A reservation is
/// therefore in the file, and seen by every process, before its call starts, and a reply or a result is
/// there before anyone sees it. Each step is also flushed, unless it only counts spending that has no cap.
///
/// A store belongs to the process that opened it. After a fork, drop it and then open the file again.
#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    /// The same with links followed, which no change of directory affects.
    real_path: PathBuf,
    /// `None` while it is closed.
    database: Option<Database>,
    log: Log,
    /// From its first task with a key on.
    presence: Option<Presence>,
}

/// How far the colony and the file agree.
#[derive(Debug, Default)]
struct Log {
    position: Position,
    /// Batches taken from the colony that are not in the file yet, since writing them failed.
    unsaved: Vec<Vec<u8>>,
    /// Outputs that nobody may act on until those batches are.
    withheld: Vec<Output>,
    /// Whether the disk must have all that is written before anybody acts.
    needs_flush: bool,
}

/// The last entry that the colony has, and the size of the file up to it.
#[derive(Clone, Copy, Debug, Default)]
struct Position {
    seq: i64,
    snapshot_bytes: usize,
    journal_bytes: usize,
}

impl Store {
    /// Gives `colony` the state in the file at `path`, or starts that file if it is missing or empty.
    ///
    /// A file that is damaged, newer or not Holobiont's is refused and left as it is.
    pub fn open(path: impl AsRef<Path>, colony: &mut Colony) -> Result<Self> {
        let path = path.as_ref();
        let config = serde_json::to_string(colony.config()).expect("settings have only text as keys");
        Database::open(path, true)
            .and_then(|database| Self::join(path, database, colony, Some(&config)))
            .map_err(|error| refusal(path, error))
    }

    /// Opens an existing file with the settings that it was last opened with: for reports and feedback,
    /// which call no model. `instance` is as in [`Colony::new`].
    pub fn reopen(path: impl AsRef<Path>, instance: u64) -> Result<(Self, Colony)> {
        let path = path.as_ref();
        let reopen = || {
            let database = open_existing(path)?;
            let config: Config = serde_json::from_str(&database.config()?).map_err(damaged)?;
            let mut colony = Colony::new(config, instance)?;
            Ok((Self::join(path, database, &mut colony, None)?, colony))
        };
        reopen().map_err(|error| refusal(path, error))
    }

    fn join(path: &Path, database: Database, colony: &mut Colony, config: Option<&str>) -> Result<Self> {
        let mut log = Log::default();
        let transaction = database.begin()?;
        if database.is_blank()? {
            database.create_tables()?;
            log.position.append(&database, true, &colony.save())?;
        } else {
            database.verify()?;
            log.catch_up(&database, colony)?;
            if log.position.seq == 0 {
                return Err(damaged("it holds no snapshot"));
            }
        }
        colony.join(database.register(config)?)?;
        // Its budgets and cards, if they are news.
        colony.take_journal().iter().try_for_each(|batch| log.position.append(&database, false, batch))?;
        transaction.commit()?;
        database.adopt()?;
        let real_path = database.path().to_owned();
        Ok(Self { path: path.to_owned(), real_path, database: Some(database), log, presence: None })
    }

    /// The file, as it was named when opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Catches up with other processes, lets `act` give the colony its inputs, saves what changed, and
    /// returns the colony's outputs. A step that changes nothing writes nothing.
    ///
    /// `act` always runs, while the file is locked: keep it short. If the step fails, on a full disk say,
    /// nothing is lost: its outputs are kept back, and come from the next step that succeeds. A host that
    /// drains [`Colony::poll`] in `act` instead must start no call from a step that failed.
    pub fn step<T>(
        &mut self,
        colony: &mut Colony,
        act: impl FnOnce(&mut Colony) -> T,
    ) -> (T, Result<Vec<Output>>) {
        let (value, saved) = self.transact(colony, false, act);
        (value, saved.map(|()| self.log.release()))
    }

    /// Replaces the journal by a snapshot now, which erases the text of released tasks from the disk.
    /// Steps do so by themselves from time to time; call this before closing. Any outputs come from the next step.
    pub fn compact(&mut self, colony: &mut Colony) -> Result<()> {
        self.transact(colony, true, |_| ()).1
    }

    /// Compacts the file and, unless tasks are running, lets go of it, so that it can be moved or deleted.
    /// A later step opens it again.
    pub fn close(&mut self, colony: &mut Colony) -> Result<()> {
        if self.database.is_some() {
            self.compact(colony)?;
        }
        if colony.deadline().is_none() {
            // Whatever is there next time is read from its start.
            (self.database, self.presence, self.log.position) = (None, None, Position::default());
        }
        Ok(())
    }

    fn transact<T>(
        &mut self,
        colony: &mut Colony,
        compact: bool,
        act: impl FnOnce(&mut Colony) -> T,
    ) -> (T, Result<()>) {
        let Self { path, real_path, database, log, presence } = self;
        let database = match database.take().map_or_else(|| reconnect(real_path), Ok) {
            Ok(open) => database.insert(open),
            Err(error) => return (act(colony), Err(refusal(path, error))),
        };
        let caught_up = database.begin().and_then(|lock| log.catch_up(database, colony).map(|()| lock));
        if caught_up.is_ok() {
            colony.review_claims(|instance| Presence::is_alive(database.path(), instance));
        }
        let value = act(colony);
        let saved = caught_up.and_then(|transaction| {
            if colony.holds_keys() && presence.is_none() {
                *presence = Some(Presence::show(database.path(), colony.instance())?);
            }
            log.withheld.extend(std::iter::from_fn(|| colony.poll()));
            let erases = colony.journal_erases();
            log.needs_flush |= colony.journal_must_last();
            log.unsaved.extend(colony.take_journal());
            let mut position = log.position;
            let journal_bytes = position.journal_bytes + log.unsaved.iter().map(Vec::len).sum::<usize>();
            let is_due = erases || journal_bytes > position.snapshot_bytes.max(JOURNAL_FLOOR);
            if is_due || compact && journal_bytes > 0 {
                position.append(database, true, &colony.save())?;
            } else {
                log.unsaved.iter().try_for_each(|batch| position.append(database, false, batch))?;
            }
            transaction.commit()?;
            log.position = position;
            log.unsaved.clear();
            if log.needs_flush {
                database.flush()?;
                log.needs_flush = false;
            }
            if compact {
                database.scrub()?;
            } else if is_due {
                // The step is saved whatever happens here, and the next compaction tries again.
                let _ = database.scrub();
            }
            Ok(())
        });
        (value, saved.map_err(|error| error.at(path.display())))
    }
}

impl Log {
    /// Gives the colony what other processes wrote.
    fn catch_up(&mut self, database: &Database, colony: &mut Colony) -> Result<()> {
        let before = self.position.seq;
        database.read_after(before, |entry| {
            if entry.is_snapshot {
                colony.restore(entry.bytes)?;
                self.unsaved.iter().try_for_each(|batch| colony.merge(batch))?;
            } else if self.position.seq > 0 && entry.seq == self.position.seq + 1 {
                colony.merge(entry.bytes)?;
            } else {
                return Err(damaged("a part of its journal is missing"));
            }
            self.position.pass(&entry);
            Ok(())
        })?;
        if self.position.seq > before && !self.unsaved.is_empty() {
            self.withdraw_calls(colony);
        }
        Ok(())
    }

    /// Others spent without seeing the reservations that could not be saved, so those are made afresh.
    fn withdraw_calls(&mut self, colony: &mut Colony) {
        let now = UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64);
        for output in self.withheld.extract_if(.., |output| matches!(output, Output::Call { .. })) {
            if let Output::Call { id, .. } = output {
                colony.handle(now, Input::Withdrawn(id));
            }
        }
    }

    /// The outputs, less any call that was given up while it was kept back.
    fn release(&mut self) -> Vec<Output> {
        let mut outputs = std::mem::take(&mut self.withheld);
        let aborted: BTreeSet<_> = outputs
            .iter()
            .filter_map(|output| if let Output::Abort(id) = output { Some(*id) } else { None })
            .collect();
        outputs.retain(|output| !matches!(output, Output::Call { id, .. } if aborted.contains(id)));
        outputs
    }
}

impl Position {
    fn append(&mut self, database: &Database, is_snapshot: bool, bytes: &[u8]) -> Result<()> {
        let entry = Entry { seq: self.seq + 1, is_snapshot, bytes };
        database.append(&entry)?;
        self.pass(&entry);
        Ok(())
    }

    fn pass(&mut self, entry: &Entry) {
        self.seq = entry.seq;
        if entry.is_snapshot {
            (self.snapshot_bytes, self.journal_bytes) = (entry.bytes.len(), 0);
        } else {
            self.journal_bytes += entry.bytes.len();
        }
    }
}

fn open_existing(path: &Path) -> Result<Database> {
    let database = Database::open(path, false)?;
    match database.is_blank()? {
        true => Err(Error::new(Code::Storage, "no colony has been saved here yet")),
        false => Ok(database),
    }
}

fn reconnect(path: &Path) -> Result<Database> {
    let database = open_existing(path)?;
    database.adopt().map(|()| database)
}

fn refusal(path: &Path, error: Error) -> Error {
    let advice = match error.code {
        Code::DamagedState => "; it was left as it is: restore a copy, or name another file",
        _ => "",
    };
    Error::new(error.code, format!("{}: {error}{advice}", path.display()))
}
