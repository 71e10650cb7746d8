//! All that the command prints passes through here, so that no text from a model or a file acts on a terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use super::live;

/// Control characters, and those that reorder the text around them.
fn is_active(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out active characters, in the form that JSON reads back.
pub fn harmless(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for c in text.chars().filter(|c| *c != '\r') {
        if is_active(c) {
            let _ = write!(clean, "\\u{:04x}", u32::from(c));
        } else {
            clean.push(c);
        }
    }
    clean
}

/// A name from a file, short enough for a column.
pub fn label(name: &str) -> String {
    let ellipsis = if name.chars().nth(48).is_some() { "…" } else { "" };
    harmless(&format!("{name:.48}{ellipsis}").replace(['\n', '\t'], " "))
}

/// Writes to standard output at once. A reader that has had enough, such as `head`, is no error.
pub fn print(text: impl Display) -> Result<()> {
    let (text, mut out) = (harmless(&text.to_string()), io::stdout());
    match live::aside(&text, || out.write_all(text.as_bytes()).and_then(|()| out.flush())) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    line(serde_json::to_string(value)?)
}

/// Writes a line to standard error.
pub fn note(text: impl Display) {
    let text = harmless(&format!("{text}\n"));
    let _ = live::aside(&text, || io::stderr().write_all(text.as_bytes()));
}

/// Columns under their `header`, aligned right unless their position is among the `words`.
pub fn table<R>(header: &[&str], words: &[usize], rows: impl IntoIterator<Item = R>) -> String
where
    R: IntoIterator<Item = String>,
{
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().take(header.len())));
    for (position, column) in table.column_iter_mut().enumerate() {
        let alignment = if words.contains(&position) { CellAlignment::Left } else { CellAlignment::Right };
        column.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    table.trim_fmt()
}

/// Dollars to three significant digits or, where no model has a price, weighted tokens.
pub fn cost(amount: f64, priced: bool) -> String {
    if !priced {
        return format!("{amount:.0}");
    }
    let decimals = if amount > 0.0 { (2.0 - amount.log10().floor()).clamp(2.0, 8.0) } else { 2.0 };
    format!("${amount:.*}", decimals as usize)
}

/// Such as "1 task" and "2 tasks".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
