//! A place in JSON text. `serde_json` reads every string and number; this only follows the brackets.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt::{self, Write};

use serde::de::{self, Deserialize, Expected, IgnoredAny, Unexpected, Visitor};

/// As deep as `serde_json` goes.
const DEPTH: usize = 128;

/// Why reading stopped. It is one word wide, since every field of every type has a way out that carries it.
#[derive(Debug)]
#[allow(clippy::box_collection, reason = "for its width")]
pub(super) struct Fault(Box<String>);

pub(super) type Result<T> = core::result::Result<T, Fault>;

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for Fault {}

impl de::Error for Fault {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new(message.to_string()))
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let (expected, found) = (expected.to_string(), found.to_string());
        Self::custom(format_args!("expected {}; found {}", in_words(&expected), in_words(&found)))
    }

    #[cold]
    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match found {
            // Too large a number is a whole number too, so here the type's name tells more.
            Unexpected::Unsigned(number) => {
                Self::custom(format_args!("{number} is out of range for {expected}"))
            }
            _ => Self::invalid_type(found, expected),
        }
    }

    #[cold]
    #[inline(never)]
    fn missing_field(field: &'static str) -> Self {
        Self::custom(format_args!("missing field `{field}`"))
    }

    #[cold]
    #[inline(never)]
    fn duplicate_field(field: &'static str) -> Self {
        Self::custom(format_args!("duplicate field `{field}`"))
    }
}

/// What those who do not write Rust call a type.
fn in_words(rust: &str) -> &str {
    match rust {
        "f32" | "f64" => "a number",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number from 0",
        "sequence" | "a sequence" => "a list",
        "map" | "a map" => "an object",
        "unit" | "unit value" => "null",
        "unit variant" => "a name alone",
        _ => rust,
    }
}

impl From<serde_json::Error> for Fault {
    #[cold]
    fn from(cause: serde_json::Error) -> Self {
        let mut message = cause.to_string();
        // It counts from the start of one value.
        if let Some(position) = message.rfind(" at line ").filter(|_| cause.line() > 0) {
            message.truncate(position);
        }
        Self(Box::new(message))
    }
}

/// A value that holds no others.
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(Cow<'a, str>),
}

/// A list or an object that has been entered.
struct Level {
    closer: u8,
    /// How many of its items have been begun.
    count: usize,
    /// Where the latest began: in an object, at its key.
    item: usize,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    levels: heapless::Vec<Level, DEPTH>,
    /// The latest string, kept here so that no caller has one to drop.
    string: Cow<'a, str>,
    /// What [`close`](Self::close) found amiss, and where.
    deferred: Option<(String, Fault)>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, levels: heapless::Vec::new(), string: Cow::Borrowed(""), deferred: None }
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    pub fn parse<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let mut values = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let value = values.next().ok_or_else(malformed)??;
        self.at += values.byte_offset();
        Ok(value)
    }

    /// Passes over a value, and gives its text.
    #[inline(never)]
    pub fn skip(&mut self) -> Result<&'a str> {
        self.peek();
        let start = self.at;
        self.parse::<IgnoredAny>()?;
        Ok(&self.text[start..self.at])
    }

    #[inline(never)]
    pub fn take_null(&mut self) -> bool {
        let is_next = self.peek() == Some(b'n') && self.text[self.at..].starts_with("null");
        self.at += 4 * usize::from(is_next);
        is_next
    }

    #[inline(never)]
    pub fn scalar(&mut self, expected: &dyn Expected) -> Result<Scalar<'a>> {
        match self.peek() {
            Some(b'[') => Err(de::Error::invalid_type(Unexpected::Seq, expected)),
            Some(b'{') => Err(de::Error::invalid_type(Unexpected::Map, expected)),
            _ => self.parse(),
        }
    }

    /// The fault of the next value being what it is.
    #[cold]
    pub fn mismatch(&mut self, expected: &dyn Expected) -> Fault {
        let scalar = self.scalar(expected);
        let found = match scalar {
            Err(fault) => return fault,
            Ok(Scalar::Null) => Unexpected::Unit,
            Ok(Scalar::Bool(value)) => Unexpected::Bool(value),
            Ok(Scalar::Unsigned(value)) => Unexpected::Unsigned(value),
            Ok(Scalar::Signed(value)) => Unexpected::Signed(value),
            Ok(Scalar::Float(value)) => Unexpected::Float(value),
            Ok(Scalar::Text(ref value)) => Unexpected::Str(value),
        };
        de::Error::invalid_type(found, expected)
    }

    #[inline(never)]
    pub fn string(&mut self, expected: &dyn Expected) -> Result<&str> {
        self.read_string(expected)?;
        Ok(&self.string)
    }

    fn read_string(&mut self, expected: &dyn Expected) -> Result<()> {
        if self.peek() != Some(b'"') {
            return Err(self.mismatch(expected));
        }
        // Most are names, which are short and have no escapes.
        let rest = &self.text[self.at + 1..];
        let end = rest.bytes().take(32).position(|byte| matches!(byte, b'"' | b'\\' | ..b' '));
        if let Some(end) = end.filter(|&end| rest.as_bytes()[end] == b'"') {
            self.at += end + 2;
            self.string = Cow::Borrowed(&rest[..end]);
        } else if let Scalar::Text(string) = self.scalar(expected)? {
            self.string = string;
        }
        Ok(())
    }

    /// Enters a list or an object.
    #[inline(never)]
    pub fn open(&mut self, opener: u8) -> Result<()> {
        let (closer, expected) = if opener == b'[' { (b']', &"a list") } else { (b'}', &"an object") };
        if !self.take(opener) {
            return Err(self.mismatch(expected));
        }
        let level = Level { closer, count: 0, item: self.at };
        self.levels.push(level).map_err(|_| de::Error::custom("it is nested too deeply"))
    }

    /// Moves to the next item. If there is none, it leaves the list or object.
    #[inline(never)]
    pub fn advance(&mut self) -> Result<bool> {
        let next = self.peek();
        let level = self.levels.last_mut().ok_or_else(malformed)?;
        if next == Some(level.closer) {
            self.at += 1;
            self.levels.pop();
            return Ok(false);
        }
        if level.count > 0 {
            next.filter(|&next| next == b',').ok_or_else(malformed)?;
            self.at += 1;
        }
        (level.count, level.item) = (level.count + 1, self.at);
        Ok(true)
    }

    /// Moves to the value of an object's next key, and gives the key.
    #[inline(never)]
    pub fn key(&mut self) -> Result<Option<&str>> {
        if !self.advance()? {
            return Ok(None);
        }
        self.read_string(&"a key")?;
        if self.take(b':') { Ok(Some(&self.string)) } else { Err(malformed()) }
    }

    /// Leaves a list or an object that must have no more items. If it has, the fault waits for
    /// [`explain`](Self::explain), so that no caller needs code to drop what it has just read.
    #[inline(never)]
    pub fn close(&mut self) {
        if !matches!(self.advance(), Ok(false)) && self.deferred.is_none() {
            let count = self.levels.pop().map_or(0, |level| level.count.saturating_sub(1));
            let fault = de::Error::custom(format_args!("too many items, expected {count}"));
            self.deferred = Some((self.path(), fault));
            self.at = self.text.len();
        }
    }

    /// Whether all of the text has been read, and soundly.
    #[inline(never)]
    pub fn is_done(&mut self) -> bool {
        self.peek().is_none() && self.levels.is_empty() && self.deferred.is_none()
    }

    /// The path of the value at which reading stopped, which may be empty, and why it stopped.
    pub fn explain(&mut self, fault: Option<Fault>) -> (String, String) {
        if let Err(syntax) = serde_json::from_str::<IgnoredAny>(self.text) {
            return (String::new(), syntax.to_string());
        }
        let (path, fault) =
            self.deferred.take().unwrap_or_else(|| (self.path(), fault.unwrap_or_else(malformed)));
        (path, *fault.0)
    }

    #[cold]
    fn path(&self) -> String {
        let mut path = String::new();
        for level in self.levels.iter().filter(|level| level.count > 0) {
            if level.closer == b']' {
                let _ = write!(path, "[{}]", level.count - 1);
            } else if let Ok(key) = Cursor::new(&self.text[level.item..]).string(&"a key") {
                path.extend([if path.is_empty() { "" } else { "." }, key]);
            }
        }
        path
    }
}

/// Bad syntax, which [`Cursor::explain`] has `serde_json` describe.
#[cold]
pub(super) fn malformed() -> Fault {
    de::Error::custom("an item is missing")
}

impl<'a> Deserialize<'a> for Scalar<'a> {
    fn deserialize<D: de::Deserializer<'a>>(deserializer: D) -> core::result::Result<Self, D::Error> {
        deserializer.deserialize_any(AnyScalar)
    }
}

struct AnyScalar;

macro_rules! scalars {
    ($($visit:ident($($value:ident: $type:ty)?) => $scalar:expr,)*) => {
        $(fn $visit<E>(self, $($value: $type)?) -> core::result::Result<Scalar<'a>, E> {
            Ok($scalar)
        })*
    };
}

impl<'a> Visitor<'a> for AnyScalar {
    type Value = Scalar<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a scalar")
    }

    scalars! {
        visit_unit() => Scalar::Null,
        visit_bool(value: bool) => Scalar::Bool(value),
        visit_u64(value: u64) => Scalar::Unsigned(value),
        visit_i64(value: i64) => Scalar::Signed(value),
        visit_f64(value: f64) => Scalar::Float(value),
        visit_borrowed_str(value: &'a str) => Scalar::Text(Cow::Borrowed(value)),
        visit_str(value: &str) => Scalar::Text(Cow::Owned(value.into())),
    }
}
