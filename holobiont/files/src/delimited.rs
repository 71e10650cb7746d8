//! Tables written as CSV, with any of the usual separators.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use csv::StringRecord;
use holobiont_core::Result;

use super::row::{Row, Syntax};
use super::{Source, names};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Stands in for the separator of a table with one column, whose cells may hold any of the usual ones.
const NO_SEPARATOR: u8 = 0x1f;
/// How many lines of titles may stand above the header.
const TITLE_LINES: usize = 50;
/// How many of the known columns an error names.
const NAMED: usize = 7;

pub(super) fn rows(source: &Source, known: &[&str]) -> Result<Vec<Row>> {
    let (line, separator, header) = find_header(source, known)?;
    let start = source.offset_of(line);
    let mut text = &source.text[start..];
    let tightened;
    if header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' ') || name.is_empty()) {
        tightened = without_padding(text, separator.into());
        text = &tightened;
    }
    let mut records = Records { reader: reader(text, separator), text, source, line: source.line_at(start) };
    let (header_line, header) = records.next()?.unwrap_or_default();
    let columns: Vec<Arc<str>> = header.iter().map(|name| name.trim().into()).collect();
    let mut seen = BTreeSet::new();
    if let Some(name) = columns.iter().find(|name| !name.is_empty() && !seen.insert(names::fold(name))) {
        return Err(source.error(header_line, format_args!("there are two columns named `{name:.64}`")));
    }
    // A first column with no name is a row index; cells past the last name come from a stray separator.
    let width = columns.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut rows = Vec::new();
    while let Some((line, record)) = records.next()? {
        let cells = || record.iter().map(str::trim);
        if cells().all(str::is_empty) || cells().eq(columns.iter().map(|name| &**name)) {
            continue;
        }
        if cells().skip(width).any(|cell| !cell.is_empty()) {
            let (found, separator) = (record.len(), char::from(separator));
            let advice =
                format_args!("a cell that holds {separator:?} needs straight double quotes around it");
            return Err(
                source.error(line, format_args!("{found} cells, but the header has {width}; {advice}"))
            );
        }
        if cells().zip(cells().skip(1)).any(|(cell, next)| is_cut_quotation(cell, next)) {
            return Err(
                source.error(line, "curly quotes do not hold a cell together; use straight double quotes")
            );
        }
        let named = columns.iter().zip(cells()).filter(|(name, _)| !name.is_empty());
        let fields = named.map(|(name, cell)| (name.clone(), cell.into())).collect();
        rows.push(Row { place: source.place(line), syntax: Syntax::Delimited { separator }, fields });
    }
    Ok(rows)
}

/// Whether two cells are the halves of one that was typed between curly quotes.
fn is_cut_quotation(cell: &str, next: &str) -> bool {
    cell.starts_with('“') && !cell.contains('”') && next.ends_with('”') && !next.contains('“')
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

/// The first line and separator that give the most `known` columns, those with no other columns first.
fn find_header<'a>(source: &'a Source, known: &[&str]) -> Result<(&'a str, u8, StringRecord)> {
    let lines = || source.text.lines().filter(|line| !line.trim().is_empty());
    let mut candidates = Vec::new();
    for line in lines().take(TITLE_LINES) {
        // What follows is inside a quoted cell, which may well hold a table of its own.
        if !candidates.is_empty() && line.matches('"').count() % 2 == 1 {
            break;
        }
        for separator in SEPARATORS {
            let Some(Ok(record)) = reader(line, separator).into_records().next() else { continue };
            let matches =
                known.iter().filter(|name| record.iter().any(|cell| names::same(cell, name))).count();
            let filled = || record.iter().filter(|cell| !cell.trim().is_empty());
            // `text` alone heads a table of one column. Any other name alone may be a title, such as "Questions".
            let is_all_known = matches == filled().count()
                && (matches > 1 || filled().any(|cell| names::same(cell, "text")));
            let separator = if record.len() == 1 { NO_SEPARATOR } else { separator };
            candidates.extend((matches > 0).then_some(((is_all_known, matches), (line, separator, record))));
        }
    }
    candidates.into_iter().min_by_key(|(rank, _)| Reverse(*rank)).map(|(_, header)| header).ok_or_else(|| {
        let (first, known) = (lines().next().unwrap_or_default(), known[..known.len().min(NAMED)].join(", "));
        let message = format_args!(
            "a CSV file needs a header row that names its columns ({known}), not \"{first:.80}\""
        );
        source.error(source.line_of(first), message)
    })
}

/// Drops the spaces that people type after a separator, which would hide a cell's opening quote.
fn without_padding(text: &str, separator: char) -> String {
    let (mut quoted, mut between_cells) = (false, false);
    let keep = |c: &char| {
        let padding = between_cells && *c == ' ';
        quoted ^= *c == '"';
        between_cells = padding || !quoted && *c == separator;
        !padding
    };
    text.chars().filter(keep).collect()
}

struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    text: &'a str,
    source: &'a Source,
    /// The line that the reader has reached.
    line: usize,
}

impl Records<'_> {
    /// The next record and its line.
    fn next(&mut self) -> Result<Option<(usize, StringRecord)>> {
        let mut record = StringRecord::new();
        let from = self.reader.position().byte() as usize;
        if !self.reader.read_record(&mut record).map_err(|cause| self.source.error(self.line, cause))? {
            return Ok(None);
        }
        let read = &self.text[from..self.reader.position().byte() as usize];
        let written = read.trim_start_matches('\n');
        let line = self.line + (read.len() - written.len());
        self.line += read.matches('\n').count();
        if !quotes_are_sound(written, &record) {
            let message =
                "a cell that begins with a double quote must end with one, and any inside it must be doubled";
            return Err(self.source.error(line, message));
        }
        Ok(Some((line, record)))
    }
}

/// The reader accepts anything: after a quote that is never closed, it takes all further rows for one cell.
fn quotes_are_sound(mut written: &str, record: &StringRecord) -> bool {
    record.iter().all(|cell| {
        let mut length = cell.len();
        if let Some(inside) = written.strip_prefix('"') {
            let escaped = cell.replace('"', "\"\"");
            let rest = inside.strip_prefix(escaped.trim_end_matches(' '));
            if !rest.is_some_and(|rest| rest.trim_start_matches(' ').starts_with('"')) {
                return false;
            }
            length = escaped.len() + 2;
        }
        written = written.get(length + 1..).unwrap_or_default();
        true
    })
}
