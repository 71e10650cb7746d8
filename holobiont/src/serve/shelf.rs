//! Where decisions outlast their process: in a file, or in the store of its fleet. All of it blocks.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holobiont_core::{Code, Error, Id, Result};
use holobiont_store::{Address, Logbook};

use super::body;
use super::decisions::Decision;

/// A file of this size is set aside under another name, in place of the one before it.
const FILE_BYTES: u64 = 64 << 20;
/// The most of one batch that go to a fleet's store, whose first job is the colony.
const FLEET_BATCH: usize = 50;

/// Where a server keeps why each request went where it did.
#[derive(Clone, Debug)]
pub enum Shelf {
    /// As JSON Lines. Several servers may share one.
    File(PathBuf),
    /// In a fleet's store, where every replica finds them.
    Fleet(Box<Address>),
}

impl Shelf {
    /// The one that goes with a colony's `state`.
    pub fn beside(state: impl AsRef<Path>) -> Result<Self> {
        let file = || Self::File(state.as_ref().with_added_extension("decisions"));
        Ok(Address::of(&state)?.map_or_else(file, |address| Self::Fleet(address.into())))
    }

    pub(super) fn open(self) -> Result<OpenShelf> {
        match self {
            Self::File(path) => append(&path, &[]).map(|()| OpenShelf::File(path)),
            Self::Fleet(address) => Ok(OpenShelf::Fleet(Logbook::new(*address).into())),
        }
    }
}

pub(super) enum OpenShelf {
    File(PathBuf),
    Fleet(Box<Logbook>),
}

impl OpenShelf {
    pub fn keep(&mut self, decisions: &[Arc<Decision>]) -> Result<()> {
        let line = |decision: &Arc<Decision>| {
            let mut line = Vec::new();
            body::write(&mut line, decision);
            line.push(b'\n');
            line
        };
        match self {
            Self::File(path) => append(path, &decisions.iter().map(line).collect::<Vec<_>>().concat()),
            Self::Fleet(logbook) => logbook
                .append(decisions.iter().take(FLEET_BATCH).map(|decision| (decision.id, line(decision)))),
        }
    }

    pub fn find(&mut self, id: Id) -> Result<Option<Decision>> {
        Ok(match self {
            Self::File(path) => search(path, id).or_else(|| search(&older(path), id)),
            // The store may have closed a connection that lay idle.
            Self::Fleet(logbook) => logbook
                .get(id)
                .or_else(|_| logbook.get(id))?
                .and_then(|line| serde_json::from_slice(&line).ok()),
        })
    }
}

fn older(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

/// The file is opened for each batch and written in one piece, so several servers can share it.
fn append(path: &Path, lines: &[u8]) -> Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.len() > FILE_BYTES) {
        let _ = fs::rename(path, older(path));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.create(true).append(true).open(path).and_then(|mut file| file.write_all(lines));
    written.map_err(|cause| Error::new(Code::Storage, cause.to_string()).at(path.display()))
}

fn search(path: &Path, id: Id) -> Option<Decision> {
    let start = format!("{{\"id\":\"{id}\"");
    let mut lines = BufReader::new(File::open(path).ok()?).split(b'\n').map_while(io::Result::ok);
    lines.find_map(|line| line.starts_with(start.as_bytes()).then(|| serde_json::from_slice(&line).ok())?)
}
