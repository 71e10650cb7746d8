//! From a file to its text.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use holobiont_core::{Code, Error, Result};

/// The largest table that is read, after unpacking.
pub const FILE_BYTES: usize = 1 << 30;
/// People keep tables and FAQs in these.
const DOCUMENTS: [&str; 9] = ["xlsx", "xls", "ods", "numbers", "docx", "doc", "rtf", "pdf", "html"];
pub const NO_DOCUMENTS: &str =
    "this kind of file cannot be read; save it as CSV (\"CSV UTF-8\") or plain text";

pub fn is_document(extension: &str) -> bool {
    DOCUMENTS.contains(&extension)
}

/// Where something was written.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
}

impl Place {
    pub fn error(&self, message: impl Display) -> Error {
        Error::new(Code::InvalidValue, format!("{self}: {message}"))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A file's text, with `\n` for every line end.
#[derive(Debug)]
pub struct Source {
    /// What errors call it.
    pub name: Arc<str>,
    /// In lower case, and without a final `.gz`.
    pub extension: String,
    /// The text.
    pub text: String,
    /// Where each line after the first begins.
    line_starts: Vec<u32>,
}

impl Source {
    /// Reads a file of up to `limit` bytes, which may be gzipped, and UTF-8 or UTF-16.
    pub fn read(path: &Path, limit: usize) -> Result<Self> {
        let name: Arc<str> = path.display().to_string().into();
        let lower = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let unpacked = lower.strip_suffix(".gz");
        let extension = unpacked.unwrap_or(&lower).rsplit_once('.').unwrap_or_default().1;
        if is_document(extension) {
            return Err(Error::new(Code::InvalidValue, NO_DOCUMENTS).at(&name));
        }
        let bytes = bytes(path, unpacked.is_some(), limit).map_err(|error| error.at(&name))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let mut source = Self::new(name, extension, &text);
        // UTF-16 without its byte-order mark passes for UTF-8, with a NUL beside each letter.
        if malformed || text.bytes().take(2).any(|byte| byte == 0) {
            let line = source.line_at(source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            let message =
                "this is not UTF-8 text; save the file as UTF-8 (from a spreadsheet, as \"CSV UTF-8\")";
            return Err(source.error(line, message));
        }
        if extension == "json" {
            // Comments and trailing commas become spaces, so every offset stays as it was.
            let mut plain = source.text.clone();
            if json_strip_comments::strip(&mut plain).is_ok() {
                source.text = plain;
            }
        }
        Ok(source)
    }

    /// Text that is in memory already.
    pub fn new(name: Arc<str>, extension: &str, text: &str) -> Self {
        let mut text = match text.contains('\r') {
            true => text.replace("\r\n", "\n").replace('\r', "\n"),
            false => text.to_owned(),
        };
        // A code fence comes along when a file is copied from a page. Its lines stay, empty.
        if text.starts_with("```")
            && let Some(fenced) = text.trim_end().strip_suffix("\n```")
        {
            text = fenced[fenced.find('\n').unwrap_or(fenced.len())..].to_owned();
        }
        let line_starts = text.match_indices('\n').map(|(at, _)| at as u32 + 1).collect();
        Self { name, extension: extension.to_owned(), text, line_starts }
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.line_starts.partition_point(|start| *start as usize <= offset)
    }

    /// The line on which `part`, a slice of the text, begins.
    pub fn line_of(&self, part: &str) -> usize {
        self.line_at(self.offset_of(part))
    }

    pub fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// The file's name without its folder and extensions.
    pub fn stem(&self) -> &str {
        let name = Path::new(self.name.strip_suffix(".gz").unwrap_or(&self.name));
        name.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    pub fn place(&self, line: usize) -> Place {
        Place { file: self.name.clone(), line }
    }

    /// An error that names the file and the line.
    pub fn error(&self, line: usize, message: impl Display) -> Error {
        self.place(line).error(message)
    }
}

fn bytes(path: &Path, gzipped: bool, limit: usize) -> Result<Vec<u8>> {
    let unreadable = |cause| Error::new(Code::Storage, format!("cannot read it: {cause}"));
    let too_large =
        || Error::new(Code::LimitExceeded, format!("it is over the limit of {} MiB", limit >> 20));
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > limit as u64 {
        return Err(too_large());
    }
    let reader: Box<dyn Read> =
        if gzipped { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}
