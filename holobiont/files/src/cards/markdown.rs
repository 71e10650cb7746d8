//! Cards as Markdown: a heading, some lines of `Name: value`, and the answer.

use holobiont_core::Result;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::Value;

use super::record::{self, Field, Record, bulleted};
use super::{Reader, tables};
use crate::{Source, front_matter};

/// A line of `Q:` ranks below every heading.
const ASKED: usize = 7;
/// Front matter with one of these describes one card. Other front matter holds for all cards in the file.
const OF_ONE_CARD: [Field; 7] = [
    Field::When,
    Field::Question,
    Field::Keywords,
    Field::Function,
    Field::Tests,
    Field::Answer,
    Field::Body,
];
const SHARED: [Field; 6] =
    [Field::Mode, Field::Domain, Field::Scope, Field::Source, Field::Version, Field::NotWhen];

struct Heading {
    level: usize,
    text: String,
    start: usize,
    end: usize,
}

/// Whether a plain text is laid out as cards, and is no table.
pub(super) fn has_cards(text: &str) -> bool {
    !headings(text).is_empty()
}

pub(super) fn read(source: &Source, reader: &mut Reader) -> Result<()> {
    let (front, body) = front_matter::split(source)?;
    let place = |part: &str| source.place(source.line_of(part));
    let mut whole = Record { place: place(&source.text), fields: Vec::new() };
    if let Some(front) = &front {
        whole.fields = tables::of_node(front)?.fields;
        if let Some(table) = front.get("synonyms").filter(|node| node.to_json().is_object()) {
            tables::synonyms(table, reader)?;
            whole.fields.retain(|(name, _)| Field::named(name) != Some(Field::Synonyms));
        }
    }
    let headings = headings(body);
    if headings.is_empty() && whole.fields.is_empty() && body.trim().is_empty() {
        return Ok(());
    }
    if headings.is_empty() || OF_ONE_CARD.iter().any(|field| whole.has(*field)) {
        let top = headings.first().filter(|top| top.level < ASKED && body[..top.start].trim().is_empty());
        let (title, text) = match top {
            Some(top) if !whole.has(Field::Title) => (top.text.clone(), &body[top.end..]),
            _ => (source.stem().replace(['-', '_'], " "), body),
        };
        if !whole.has(Field::Title) {
            whole.fields.push(("title".into(), title.into()));
        }
        whole.fields.extend(section(source, text)?);
        return reader.record(whole, false);
    }
    let shared: Vec<_> = SHARED.iter().flat_map(|field| whole.only(*field)).collect();
    let mut at = 0;
    while let Some(heading) = headings.get(at) {
        let until =
            |next: usize| &body[heading.end..headings.get(next).map_or(body.len(), |next| next.start)];
        let mut record =
            Record { place: place(&body[heading.start..]), fields: section(source, until(at + 1))? };
        at += 1;
        // A card that says when it applies keeps the headings below it, unless they are cards like it.
        let is_card = |record: &Record| record.fields.iter().any(|(name, _)| name != "answer");
        let is_inside = |next: usize| {
            headings.get(next).is_some_and(|below| {
                let text = &body[below.end..headings.get(next + 1).map_or(body.len(), |after| after.start)];
                let has_fields = text.lines().find(|line| !line.trim().is_empty()).and_then(field).is_some();
                below.level > heading.level && below.level < ASKED && !has_fields && !is_question(&below.text)
            })
        };
        if (is_card(&record) || is_question(&heading.text)) && is_inside(at) {
            at = (at..).find(|next| !is_inside(*next)).unwrap_or(at);
            record.fields = section(source, until(at))?;
        }
        if record.fields.is_empty() && heading.level < ASKED && !is_question(&heading.text) {
            continue;
        }
        name_by(heading, &mut record);
        let inherited = shared.iter().filter(|(name, _)| {
            Field::named(name).is_some_and(|field| field == Field::NotWhen || !record.has(field))
        });
        let inherited: Vec<_> = inherited.cloned().collect();
        record.fields.extend(inherited);
        reader.record(record, false)?;
    }
    Ok(())
}

fn is_question(text: &str) -> bool {
    text.ends_with(['?', '？'])
}

/// A heading is the card's first question if it is one, and else its title, unless it just repeats the id.
fn name_by(heading: &Heading, record: &mut Record) {
    let is_id = record.only(Field::Id).any(|(_, id)| *record::text(&id) == *heading.text);
    if record.fields.iter().any(|(name, _)| Field::named(name) == Some(Field::Title)) || is_id {
        return;
    }
    let is_asked = heading.level == ASKED || is_question(&heading.text);
    let text = Value::from(&*heading.text);
    record
        .fields
        .insert(0, if is_asked { ("question".into(), vec![text].into()) } else { ("title".into(), text) });
}

/// The headings that are in no list, quotation or code, the lines of `Q:`, and questions in bold on a line.
fn headings(text: &str) -> Vec<Heading> {
    let (mut found, mut depth, mut open) = (Vec::<Heading>::new(), 0, false);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match &event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                // A rule straight under an answer makes a heading of it, which nobody means.
                open = text[range.clone()].starts_with('#')
                    || !text[range.clone()].trim_end().contains("\n-")
                    || range.start == 0
                    || is_question(text[range.clone()].lines().next().unwrap_or_default());
                match open {
                    true => found.push(Heading {
                        level: *level as usize,
                        text: String::new(),
                        start: range.start,
                        end: range.end,
                    }),
                    false => found.extend(asked_lines(text, range.start, range.end)),
                }
            }
            Event::End(TagEnd::Heading(_)) => open = false,
            Event::Text(part) | Event::Code(part) if open => {
                found.last_mut().into_iter().for_each(|last| last.text += part)
            }
            Event::Start(Tag::Paragraph) if depth == 0 => {
                found.extend(asked_lines(text, range.start, range.end))
            }
            _ => {}
        }
        depth += usize::from(matches!(event, Event::Start(_)));
        depth -= usize::from(matches!(event, Event::End(_)));
    }
    for heading in &mut found {
        let text = bulleted(&heading.text).unwrap_or(&heading.text).trim();
        let asked = field(text).filter(|(field, _)| *field == Field::Question);
        heading.text = asked.map_or(text, |(_, question)| question).to_owned();
    }
    found
}

fn asked_lines(text: &str, start: usize, end: usize) -> impl Iterator<Item = Heading> {
    let mut at = start;
    text[start..end].split_inclusive('\n').filter_map(move |line| {
        let start = at;
        at += line.len();
        let bold = line.trim().strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
        let question = match field(line) {
            Some((Field::Question, question)) => question.trim_matches('*'),
            _ => bold.filter(|text| is_question(text))?,
        };
        Some(Heading { level: ASKED, text: question.trim().to_owned(), start, end: at })
    })
}

/// A line such as `Not when: gift card` or `- **When:** …`. Words that begin ordinary sentences are no fields.
fn field(line: &str) -> Option<(Field, &str)> {
    let (name, value) = bulleted(line).unwrap_or(line).split_once([':', '：'])?;
    let bare = name.trim().trim_matches(['*', '_']);
    let is_prose = ["name", "example", "text", "content", "term", "definition", "phrase", "query"];
    let field = Field::named(bare).filter(|_| !is_prose.contains(&&*bare.to_lowercase()))?;
    let closing = &name.trim_start()
        [..name.trim_start().len() - name.trim_start().trim_start_matches(['*', '_']).len()];
    Some((field, value.strip_prefix(closing).unwrap_or(value).trim()))
}

/// The fields at the top of a section, and the rest as its answer.
fn section(source: &Source, text: &str) -> Result<Vec<(String, Value)>> {
    let offset = |part: &str| source.offset_of(part) - source.offset_of(text);
    let (mut fields, mut answer, mut is_marked) = (Vec::new(), "", false);
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    while let Some(line) = lines.next() {
        match field(line) {
            None => answer = &text[offset(line)..],
            Some((Field::Answer, value)) => (answer, is_marked) = (&text[offset(value)..], true),
            Some((name, "")) => {
                let (mut items, mut end) = (Vec::new(), None);
                // The list ends at an empty line, since the answer may be a list too.
                let is_item = |next: &&str, end: Option<usize>| {
                    let is_field = bulleted(line).is_some()
                        && !next.starts_with(char::is_whitespace)
                        && field(next).is_some();
                    bulleted(next).is_some() && !is_field && end.is_none_or(|end| offset(next) == end + 1)
                };
                while let Some(item) = lines.next_if(|next| is_item(next, end)) {
                    end = Some(offset(item) + item.len());
                    items.extend(bulleted(item).map(record::typed));
                }
                fields.push((
                    name.name().to_owned(),
                    if items.is_empty() { Value::Null } else { items.into() },
                ));
                continue;
            }
            Some((name, value)) => {
                fields.push((name.name().to_owned(), record::typed(value)));
                continue;
            }
        }
        break;
    }
    let is_late = |line: &&str| {
        matches!(field(line), Some((Field::NotWhen | Field::Tests | Field::Function, _) | (Field::When, "")))
    };
    if let Some(late) = answer.lines().find(is_late).filter(|_| !is_marked) {
        let message =
            "fields go above the answer; if this line is a part of it, begin the answer with `Answer:`";
        return Err(source.error(source.line_of(late), message));
    }
    let answer = answer.trim_end();
    let answer = answer.strip_suffix("\n---").unwrap_or(answer).trim();
    if !answer.is_empty() && answer != "---" {
        let escaped = Some(record::typed(answer)).filter(|value| is_marked && value.is_string());
        fields.push(("answer".into(), escaped.unwrap_or_else(|| answer.into())));
    }
    Ok(fields)
}
