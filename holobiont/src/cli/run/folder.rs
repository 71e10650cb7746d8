//! A run's folder: who has it, which run is in it, and how its files are replaced.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use holobiont::viz::files::{CALLS, HISTORY, REPORT};
use serde::{Deserialize, Serialize};

use super::answers::{self, Answers, Earlier};
use super::{Item, digest, summary, trace};
use crate::cli::terminal;

const MANIFEST: &str = ".run.json";
const STATE: &str = "state.db";
const OWN: &str = "run:";

pub struct Folder {
    path: PathBuf,
    /// The state file that the user named.
    state: Option<PathBuf>,
    pub manifest: Manifest,
    /// The system drops it when the process ends, however it ends.
    _lock: File,
}

/// What a run must remember between its lives.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// Begins the key of each of this folder's tasks, in a state that other runs may share.
    owner: String,
    /// How many runs the folder has had before this one.
    generation: u64,
    /// A digest of the settings that shape answers.
    settings: String,
    finished: bool,
    pub heartbeats: u64,
    pub queen_killed: bool,
}

impl Folder {
    pub fn lock(path: &Path, state: Option<&Path>) -> Result<Self> {
        let open = || fs::create_dir_all(path).and_then(|()| File::create(path.join(".lock")));
        let lock = open().with_context(|| format!("cannot write to the folder {}", path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another run is using {}; wait for it, or give this one its own --out", path.display())
            }
            locked => locked.with_context(|| format!("cannot lock {}", path.display()))?,
        }
        let manifest = match fs::read(path.join(MANIFEST)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Manifest::default()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        let manifest = manifest.with_context(|| format!("cannot read {}", path.join(MANIFEST).display()))?;
        Ok(Self { path: path.to_owned(), state: state.map(Path::to_owned), manifest, _lock: lock })
    }

    /// Whether the run in the folder at `path` was made with these settings.
    pub fn has_run_of(path: &Path, settings: &str) -> bool {
        let manifest =
            fs::read(path.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        manifest.is_some_and(|manifest: Manifest| manifest.settings == settings)
    }

    /// Goes on with the run that is here or, if this is another, moves that one aside.
    ///
    /// An unfinished run goes on under changed settings, unless it `is_strict`.
    pub fn take_up(
        &mut self,
        items: &[Item],
        settings: String,
        fresh: bool,
        is_strict: bool,
    ) -> Result<Answers> {
        let is_ours = !self.manifest.owner.is_empty();
        let has_changed = is_ours && self.manifest.settings != settings;
        let mut earlier = Earlier::default();
        let reason = if fresh {
            Some("Starting afresh")
        } else if !is_ours {
            Some("The folder holds other results")
        } else if has_changed && (self.manifest.finished || is_strict) {
            Some("The settings have changed, so this is a new run")
        } else {
            earlier = Earlier::read(&self.file(answers::FILE), items)?;
            earlier.is_of_other_tasks().then_some("These are other tasks, so this is a new run")
        };
        if let Some(reason) = reason {
            earlier = Earlier::default();
            let moved =
                self.move_aside().with_context(|| format!("cannot move files in {}", self.path.display()))?;
            if let Some(place) = moved {
                terminal::note(format_args!("{reason}. The earlier files are now in {}.", place.display()));
            }
            let owner = match is_ours {
                true => std::mem::take(&mut self.manifest.owner),
                false => digest(&fs::canonicalize(&self.path)?.display().to_string()),
            };
            self.manifest =
                Manifest { owner, generation: self.manifest.generation + 1, ..Manifest::default() };
        } else if has_changed && earlier.keeps_any() {
            terminal::note(
                "note: the settings have changed, and earlier answers are kept; --fresh answers all again",
            );
        }
        self.manifest.settings = settings;
        let answers = Answers::open(&self.path, items, earlier)?;
        self.set_finished(answers.all_final())?;
        Ok(answers)
    }

    fn move_aside(&self) -> io::Result<Option<PathBuf>> {
        let named = self.state.as_ref().and_then(|state| fs::canonicalize(state).ok());
        let state_is_named = named.is_some() && named == fs::canonicalize(self.file(STATE)).ok();
        let has_own_state = !self.manifest.owner.is_empty() && !state_is_named;
        let state = ["state.db-shm", "state.db-wal", STATE].into_iter().filter(|_| has_own_state);
        // The answers go last: while they are here, a run that died in the middle of this does it again.
        let others = summary::FILES.into_iter().chain([
            trace::FILE,
            CALLS,
            HISTORY,
            REPORT,
            answers::SUPERSEDED,
            answers::FILE,
        ]);
        let names: Vec<_> = state.chain(others).filter(|name| self.file(name).exists()).collect();
        let mut places = (1..).map(|number: u64| self.file("earlier").join(number.to_string()));
        let Some(place) = places.find(|place| !place.exists()).filter(|_| !names.is_empty()) else {
            return Ok(None);
        };
        fs::create_dir_all(&place)?;
        names.iter().try_for_each(|name| fs::rename(self.file(name), place.join(name)))?;
        Ok(Some(place))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The state file that was named, or else the folder's own.
    pub fn state(&self) -> PathBuf {
        self.state.clone().unwrap_or_else(|| self.file(STATE))
    }

    /// A task's calls draw their seeds from its key. So in a state of its own, that does not depend on the folder.
    pub fn key(&self, task: &str) -> String {
        match self.state {
            Some(_) => format!("{}:{}:{task}", self.manifest.owner, self.manifest.generation),
            None => format!("{OWN}{task}"),
        }
    }

    pub fn owns(&self, key: &str) -> bool {
        key.starts_with(if self.state.is_some() { &self.manifest.owner } else { OWN })
    }

    pub fn set_finished(&mut self, finished: bool) -> Result<()> {
        self.manifest.finished = finished;
        self.save_manifest()
    }

    pub fn save_manifest(&self) -> Result<()> {
        self.write_json(MANIFEST, &self.manifest)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        write_json(&self.file(name), value)
    }
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        Ok(writeln!(file)?)
    })
}

/// Writes a file so that a reader, or a crash, finds the old contents or the new.
pub fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    // The folder is locked, so one name serves, and a crash leaves no more than one behind.
    let draft = path.with_file_name(".draft");
    let attempt = || -> Result<()> {
        let mut file = BufWriter::new(File::create(&draft)?);
        write(&mut file)?;
        file.into_inner()?.sync_all()?;
        Ok(fs::rename(&draft, path)?)
    };
    attempt().inspect_err(|_| drop(fs::remove_file(&draft))).with_context(|| unwritable(path))
}

pub fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
