//! Downloading models into the cache.

use std::env;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::iter;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::Url;
use reqwest::blocking::{Client, Response};
use sha2::{Digest, Sha256};

use crate::Error;
use crate::catalog::{PinnedFile, Release};

/// Where named models come from and where they are kept.
#[derive(Clone)]
pub struct Hub {
    endpoint: Url,
    cache: PathBuf,
}

impl Hub {
    /// A server with Hugging Face's download addresses, and a folder to keep its files in.
    pub fn new(endpoint: &str, cache: impl Into<PathBuf>) -> Result<Self, Error> {
        match Url::parse(endpoint) {
            Ok(endpoint) if matches!(endpoint.scheme(), "http" | "https") => {
                Ok(Self { endpoint, cache: cache.into() })
            }
            // The value is not repeated, because it may hold a password.
            _ => Err(Error::Environment(
                "the model hub's address (HF_ENDPOINT) must be a URL that starts with https:// or http://"
                    .into(),
            )),
        }
    }

    /// `HF_ENDPOINT` or else huggingface.co, and `HOLOBIONT_CACHE` or else the user's cache folder.
    pub fn from_env() -> Result<Self, Error> {
        let setting = |name| env::var_os(name).filter(|value| !value.is_empty());
        let cache = setting("HOLOBIONT_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("holobiont")))
            .ok_or_else(|| {
                Error::Environment(
                    "this user has no cache folder to keep models in; set HOLOBIONT_CACHE".into(),
                )
            })?;
        let endpoint = setting("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        Self::new(&endpoint.to_string_lossy(), cache)
    }

    pub(crate) fn folder(&self, release: &Release) -> PathBuf {
        self.cache.join("models").join(release.name).join(release.revision)
    }

    pub(crate) fn has(&self, release: &Release) -> bool {
        release.files.iter().all(|file| self.has_file(release, file))
    }

    /// A file gets its name only once its checksum is verified, so here its size is proof enough.
    fn has_file(&self, release: &Release, file: &PinnedFile) -> bool {
        fs::metadata(self.folder(release).join(file.name)).is_ok_and(|found| found.len() == file.bytes)
    }

    pub(crate) fn fetch(&self, release: &Release) -> Result<(), Error> {
        if self.has(release) {
            return Ok(());
        }
        let folder = self.folder(release);
        let _lock = lock_folder(&folder)?;
        // Whoever held the lock before may have done the work.
        let missing: Vec<_> = release.files.iter().filter(|file| !self.has_file(release, file)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let progress = progress_bar(release.name, missing.iter().map(|file| file.bytes).sum());
        for file in missing {
            let url = self.url(release, file);
            write_atomically(&folder.join(file.name), |write| download(&url, file, &progress, write))?;
        }
        Ok(())
    }

    fn url(&self, release: &Release, file: &PinnedFile) -> Url {
        let mut url = self.endpoint.clone();
        let base = self.endpoint.path().trim_end_matches('/');
        url.set_path(&format!("{base}/{}/resolve/{}/{}", release.repository, release.revision, file.name));
        url
    }
}

/// Waits to be the only writer of `folder`. The system releases the lock if the process is killed.
pub(crate) fn lock_folder(folder: &Path) -> Result<File, Error> {
    let lock = || {
        fs::create_dir_all(folder)?;
        let file = File::create(folder.join(".lock"))?;
        file.lock()?;
        Ok(file)
    };
    lock().map_err(|cause| Error::cache(folder, cause))
}

type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Makes `path` appear whole or not at all. The caller holds the folder's lock, which lets the partial
/// file have a fixed name: what a killed process left behind is overwritten instead of piling up.
pub(crate) fn write_atomically(
    path: &Path,
    fill: impl FnOnce(Sink) -> Result<(), Error>,
) -> Result<(), Error> {
    let failed = |cause| Error::cache(path, cause);
    let partial = path.with_added_extension("part");
    let mut file = File::create(&partial).map_err(failed)?;
    let written = fill(&mut |bytes| file.write_all(bytes).map_err(failed))
        .and_then(|()| file.sync_all().map_err(failed));
    drop(file);
    if written.is_err() {
        let _ = fs::remove_file(&partial);
    }
    written.and_then(|()| fs::rename(&partial, path).map_err(failed))
}

fn download(url: &Url, file: &PinnedFile, progress: &ProgressBar, write: Sink) -> Result<(), Error> {
    let failed = |reason| Error::Download {
        url: format!("{}{}", url.origin().ascii_serialization(), url.path()),
        reason,
    };
    // The blocking client's 30 s time-out applies to each read, so only a stalled download trips it.
    let mut body = Client::builder()
        .build()
        .and_then(|client| client.get(url.clone()).send())
        .and_then(Response::error_for_status)
        .map_err(|error| failed(root_cause(&error.without_url())))?
        .take(file.bytes + 1);

    let mut checksum = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = body.read(&mut buffer).map_err(|error| failed(root_cause(&error)))?;
        if count == 0 {
            break;
        }
        checksum.update(&buffer[..count]);
        write(&buffer[..count])?;
        progress.inc(count as u64);
    }
    if format!("{:x}", checksum.finalize()) != file.sha256 {
        return Err(failed("what arrived does not have the expected checksum".into()));
    }
    Ok(())
}

fn root_cause(error: &dyn std::error::Error) -> String {
    iter::successors(error.source(), |cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar(model: &'static str, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "Fetching {msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left",
    )
    .expect("the template is valid");
    ProgressBar::new(bytes).with_style(style).with_message(model).with_finish(ProgressFinish::AndClear)
}
