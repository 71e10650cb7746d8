//! Which files of a folder are cards, and the record of proposals that lies with them.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use holobiont_core::knowledge::Growth;
use holobiont_core::{Code, Error, Result};
use walkdir::WalkDir;

use super::{Reader, skill};
use crate::text::{NO_DOCUMENTS, is_document};
use crate::{FILE_BYTES, Source, json};

const READ: [&str; 12] =
    ["md", "markdown", "mdx", "txt", "csv", "tsv", "json", "jsonl", "ndjson", "yaml", "yml", "toml"];
/// Files about the folder itself.
const ABOUT: [&str; 5] = ["readme", "license", "licence", "changelog", "plugin"];
const GROWTH: &str = "growth.json";

pub(super) fn storage(path: &Path, cause: impl Display) -> Error {
    Error::new(Code::Storage, format!("{}: {cause}", path.display()))
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Reader {
    pub(super) fn walk(&mut self, root: &Path) -> Result<()> {
        if !root.is_dir() {
            return self.file(root);
        }
        let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|cause| storage(root, cause))?;
            let (path, name) = (entry.path(), lower_name(entry.path()));
            let is_aside = entry.depth() > 0 && (name.starts_with(['.', '~']) || name == "__macosx");
            if entry.file_type().is_dir() {
                if is_aside || entry.depth() > 0 && name.ends_with(skill::BUNDLES) {
                    entries.skip_current_dir();
                } else if let Some(manifest) = skill::manifest_in(path) {
                    entries.skip_current_dir();
                    self.file(&manifest)?;
                }
                continue;
            }
            let (stem, kind) = name.trim_end_matches(".gz").rsplit_once('.').unwrap_or_default();
            if is_aside || ABOUT.contains(&stem) || !entry.file_type().is_file() {
                continue;
            } else if name == GROWTH || name.ends_with(&format!(".{GROWTH}")) {
                self.growth_files.push(path.to_owned());
            } else if READ.contains(&kind) {
                self.file(path)?;
            } else if is_document(kind) {
                self.notes.push(format!("{}: {NO_DOCUMENTS}", path.display()));
            }
        }
        Ok(())
    }
}

/// Where the proposals for the cards at a path are kept: `cards/growth.json`, or `faq.growth.json` for `faq.csv`.
pub fn growth_file(cards: &Path) -> PathBuf {
    if cards.is_dir() { cards.join(GROWTH) } else { cards.with_extension(GROWTH) }
}

/// The record in that file, which is empty if there is no file.
pub fn read_growth(path: &Path) -> Result<Growth> {
    if !path.exists() {
        return Ok(Growth::default());
    }
    let source = Source::read(path, FILE_BYTES)?;
    serde_json::from_str(&source.text).map_err(|cause| match cause.is_data() {
        true => source.error(cause.line(), json::cause(&cause)),
        false => json::syntax_error(&source, &cause),
    })
}

/// Replaces the record. A crash leaves the old one or the new one.
pub fn write_growth(path: &Path, growth: &Growth) -> Result<()> {
    let text = serde_json::to_string_pretty(growth).map_err(|cause| storage(path, cause))? + "\n";
    let mut file = scratch_beside(path).tempfile_in(parent(path)).map_err(|cause| storage(path, cause))?;
    file.write_all(text.as_bytes())
        .and_then(|()| file.as_file().sync_all())
        .map_err(|cause| storage(path, cause))?;
    file.persist(path).map(drop).map_err(|cause| storage(path, cause.error))
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// For a file that will take the place of `path`: as readable as that is, or as any new file would be.
fn scratch_beside(path: &Path) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    if let Ok(old) = path.metadata() {
        builder.permissions(old.permissions());
    }
    builder
}
