use std::env::{self, VarError};
use std::fmt;

use holobiont_core::{Code, Error, Result};

/// Stands where a secret was.
pub(super) const HIDDEN: &str = "[hidden]";

/// An API key. It cannot be printed, serialised or read back.
#[derive(Clone)]
pub struct Key(String);

impl Key {
    /// A key, without the white space that came along when it was pasted.
    pub fn new(key: &str) -> Result<Self> {
        let key = key.trim();
        if key.is_empty() {
            return Err(invalid("the key is empty"));
        }
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(invalid("the key holds a space, a line break or a character outside ASCII"));
        }
        if key.starts_with(['"', '\'']) {
            return Err(invalid("the key is in quotation marks; leave them out"));
        }
        Ok(Self(key.into()))
    }

    /// The key in the environment variable `variable`.
    pub fn from_env(variable: &str) -> Result<Self> {
        // People put the key itself where its variable's name belongs, so only a usual name is quoted.
        let usual = variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        let place = match usual && (variable.contains('_') || variable.len() < 16) {
            true => format!("the environment variable {variable}"),
            false => "the key's environment variable (give its name, not the key)".into(),
        };
        match env::var(variable) {
            Ok(key) => Self::new(&key).map_err(|error| error.at(place)),
            Err(VarError::NotPresent) => Err(invalid(format!("{place} is not set"))),
            Err(VarError::NotUnicode(_)) => Err(invalid(format!("{place} does not hold text"))),
        }
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HIDDEN)
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidConfig, message)
}

/// How much of `text` comes before an ending that could be the start of `key`.
pub(super) fn safe_length(text: &str, key: &str) -> usize {
    // A key is ASCII, so it can only begin at the boundary of a character.
    let bytes = text.as_bytes();
    (bytes.len().saturating_sub(key.len())..bytes.len())
        .find(|&start| key.as_bytes().starts_with(&bytes[start..]))
        .unwrap_or(bytes.len())
}

/// Hides a key in a stream of text, wherever its pieces are cut.
pub(super) struct Veil<'a> {
    key: Option<&'a str>,
    /// The end of the text so far, if the key could begin there.
    held: String,
}

impl<'a> Veil<'a> {
    pub(super) fn new(key: Option<&'a str>) -> Self {
        Self { key, held: String::new() }
    }

    /// Gives `pass` as much as is known not to be part of the key.
    pub(super) fn feed(&mut self, text: &str, mut pass: impl FnMut(&str)) {
        let Some(key) = self.key else { return pass(text) };
        self.held.push_str(text);
        if self.held.contains(key) {
            self.held = self.held.replace(key, HIDDEN);
        }
        let safe = safe_length(&self.held, key);
        pass(&self.held[..safe]);
        self.held.drain(..safe);
    }

    /// What was held back, and has turned out not to be the key.
    pub(super) fn rest(self) -> String {
        self.held
    }
}

/// Hides `secret` in `message`, and any eight bytes of it in a row: an echo may be cut or escaped.
pub(super) fn scrub(message: &str, secret: &str) -> String {
    // Anything shorter is a placeholder, and would match inside ordinary words.
    if secret.len() < 4 {
        return message.into();
    }
    let width = secret.len().min(8);
    let mut hidden = vec![false; message.len()];
    for (start, window) in message.as_bytes().windows(width).enumerate() {
        if secret.as_bytes().windows(width).any(|part| part == window) {
            hidden[start..start + width].fill(true);
        }
    }
    let mut clean = String::new();
    for (position, character) in message.char_indices() {
        if !hidden[position] {
            clean.push(character);
        } else if !clean.ends_with(HIDDEN) {
            clean.push_str(HIDDEN);
        }
    }
    clean
}
