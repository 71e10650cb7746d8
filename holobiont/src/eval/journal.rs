//! A file of JSON Lines that only grows, and that one process at a time may hold.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use holobiont_core::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Keeps what has been paid for. A crash can cost it no more than the line that was being written.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The bytes of its whole lines.
    length: u64,
}

impl Journal {
    /// Opens or creates the file, and gives `take` each line that is in it.
    pub fn open<T: DeserializeOwned>(path: &Path, mut take: impl FnMut(T)) -> Result<Self> {
        let fault = |cause: io::Error| storage(path, cause);
        let file = File::options().read(true).append(true).create(true).open(path).map_err(fault)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => storage(path, "another process is using it"),
            TryLockError::Error(cause) => fault(cause),
        })?;
        let (mut reader, mut line, mut length) = (BufReader::new(&file), Vec::new(), 0);
        for number in 1.. {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(fault)?;
            if !line.ends_with(b"\n") {
                break;
            }
            length += line.len() as u64;
            if !line.trim_ascii().is_empty() {
                take(serde_json::from_slice(&line).map_err(|cause| {
                    let message = format!("this line is damaged ({cause}); delete it to go on");
                    Error::new(Code::DamagedState, message).at(format_args!("{}:{number}", path.display()))
                })?);
            }
        }
        let mut journal = Self { path: path.to_owned(), file, length };
        // An editor may have dropped the last line break. Anything else after it was torn by a crash.
        match serde_json::from_slice(&line) {
            Ok(last) => {
                take(last);
                journal.length += line.len() as u64;
                journal.write(b"\n")?;
            }
            Err(_) => journal.file.set_len(length).map_err(fault)?,
        }
        Ok(journal)
    }

    /// Adds a line. If that fails, the file is left as it was.
    pub fn append(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value).map_err(|cause| storage(&self.path, cause))?;
        line.push(b'\n');
        self.write(&line)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if let Err(cause) = self.file.write_all(bytes) {
            let _ = self.file.set_len(self.length);
            return Err(storage(&self.path, cause));
        }
        self.length += bytes.len() as u64;
        Ok(())
    }
}

fn storage(path: &Path, cause: impl ToString) -> Error {
    Error::new(Code::Storage, cause.to_string()).at(path.display())
}
