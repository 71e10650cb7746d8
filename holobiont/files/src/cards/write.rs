//! Writes cards out. Each is read back before anything is written, so that none changes on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use holobiont_core::knowledge::{Card, Mode, Test};
use holobiont_core::{Code, Error, Json, Result, Text};
use serde_json::{Value, json};

use super::folder::{parent, storage};
use super::record::{self, Field};
use super::skill::{self, Origin};
use super::tables::FORMULA;
use super::{CardFiles, Reader, natural_id};
use crate::Source;

/// A form in which cards are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One file, with a heading for each card.
    Markdown,
    /// One row for each card, and one for each term with synonyms.
    Csv,
    /// An object with `cards` and `synonyms`.
    Json,
    /// A folder with an Agent Skill for each card.
    Skills,
}

impl Format {
    /// By the path's extension. A path with none is a folder of skills.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|kind| kind.to_string_lossy().to_lowercase()).as_deref() {
            Some("md" | "markdown") => Ok(Self::Markdown),
            Some("csv") => Ok(Self::Csv),
            Some("json") => Ok(Self::Json),
            None => Ok(Self::Skills),
            Some(_) => {
                let message =
                    "cards are written as .md, .csv or .json or, with no extension, as a folder of skills";
                Err(Error::new(Code::InvalidValue, message).at(path.display()))
            }
        }
    }
}

impl CardFiles {
    /// Writes the cards and synonyms in the [`Format`] of `path`, and never over anything that is there. The
    /// other files of skills go with them: beside `cards.json`, into `cards.files`.
    pub fn write(&self, path: &Path) -> Result<()> {
        let format = Format::of(path)?;
        let cards: Vec<_> = self.cards.iter().map(tidy).collect::<Result<_>>()?;
        let names = skill_names(&cards);
        let (mut texts, mut bundles) = (Vec::new(), Vec::new());
        let home = if format == Format::Skills { path.to_owned() } else { skill::bundles_of(path) };
        for (card, name) in cards.iter().zip(&names) {
            if let Some(origin) = Origin::of(card).filter(|origin| origin.bundled) {
                let from = self.bundles.get(&card.id).ok_or_else(|| {
                    let message = "its skill has other files, which are not at hand; read the cards from where those are";
                    Error::new(Code::InvalidValue, message).at(format_args!("card {:.64?}", card.id))
                })?;
                bundles.push((
                    from,
                    if format == Format::Skills { name.clone() } else { skill::slug(&origin.name) },
                ));
            }
            if format == Format::Skills {
                let text = skill::manifest(card, name)?;
                let again = skill::card(&Source::new(skill::MANIFEST.into(), "md", &text), false)?;
                unchanged(&skill::bare(card), Some(&skill::bare(&again)))?;
                texts.push((Path::new(name).join(skill::MANIFEST), text));
            }
        }
        let (kind, text) = match format {
            Format::Markdown => ("md", markdown(&cards, &self.synonyms)),
            Format::Csv => ("csv", csv(&cards, &self.synonyms)),
            Format::Json => ("json", whole_json(&cards, &self.synonyms)),
            Format::Skills => ("csv", csv(&[], &self.synonyms)),
        };
        if format != Format::Skills {
            let again = read_back(kind, &text)?.cards;
            cards.iter().enumerate().try_for_each(|(at, card)| unchanged(card, again.get(at)))?;
        } else if !self.synonyms.is_empty() {
            texts.push(("synonyms.csv".into(), text.clone()));
        }

        let has_folder = format == Format::Skills || !bundles.is_empty();
        let is_taken =
            |path: &Path| path.exists() && fs::read_dir(path).map_or(true, |mut all| all.next().is_some());
        if let Some(taken) =
            [path, &home].into_iter().take(1 + usize::from(has_folder)).find(|path| is_taken(path))
        {
            return Err(storage(taken, "it is there already, and is left as it is; name a new place"));
        }
        // All is written aside and then moved, so that a failure leaves nothing half done.
        let stage = fs::create_dir_all(parent(path)).and_then(|()| tempfile::tempdir_in(parent(path)));
        let stage = stage.map_err(|cause| storage(path, cause))?;
        let (folder, file) = (stage.path().join("folder"), stage.path().join("file"));
        bundles.iter().try_for_each(|(from, name)| skill::copy_bundle(from, &folder.join(name)))?;
        let publish = || {
            for (name, text) in &texts {
                fs::create_dir_all(parent(&folder.join(name)))?;
                fs::write(folder.join(name), text)?;
            }
            if has_folder {
                fs::create_dir_all(&folder).and_then(|()| fs::rename(&folder, &home))?;
            }
            if format == Format::Skills {
                Ok(())
            } else {
                fs::write(&file, &text).and_then(|()| fs::rename(&file, path))
            }
        };
        publish().map_err(|cause| storage(path, cause))
    }
}

/// The card without what no file keeps: space around its texts, and the layout of its metadata.
fn tidy(card: &Card) -> Result<Card> {
    let mut card = card.clone();
    card.id = if card.id.is_empty() { card.title.clone() } else { card.id };
    let lists = [&mut card.when, &mut card.not_when, &mut card.parts].into_iter().flat_map(|list| {
        list.retain(|text| !text.trim().is_empty());
        list
    });
    let names = [&mut card.function, &mut card.domain, &mut card.scope, &mut card.source, &mut card.version];
    let texts = [&mut card.id, &mut card.title, &mut card.answer, &mut card.body];
    for text in lists.chain(names.into_iter().flatten()).chain(texts) {
        *text = text.trim().replace("\r\n", "\n").replace('\r', "\n").into();
    }
    card.scope.take_if(|scope| scope.is_empty());
    for value in card.metadata.values_mut() {
        *value = Json::try_from(&value.value())?;
    }
    Ok(card)
}

fn read_back(extension: &str, text: &str) -> Result<CardFiles> {
    let mut reader = Reader::default();
    reader.text(&Source::new("the export".into(), extension, text.trim_start_matches('\u{feff}')))?;
    reader.finish()
}

fn unchanged(card: &Card, again: Option<&Card>) -> Result<()> {
    match again == Some(card) {
        true => Ok(()),
        false => {
            Err(Error::new(Code::InvalidValue, format!("card {:.64?} would change in this format", card.id)))
        }
    }
}

fn skill_names(cards: &[Card]) -> Vec<String> {
    let (mut taken, mut uses) = (BTreeSet::new(), BTreeMap::<String, usize>::new());
    let name = |card: &Card| {
        let stem = skill::slug(&Origin::of(card).map_or(card.id.to_string(), |origin| origin.name));
        let mut name = stem.clone();
        while !taken.insert(name.clone()) {
            let count = uses.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(2);
            name = skill::slug(&format!("{stem:.56}-{count}"));
        }
        name
    };
    cards.iter().map(name).collect()
}

/// Each term with its phrases.
fn by_term(synonyms: &BTreeMap<Text, Text>) -> BTreeMap<&str, Vec<&str>> {
    let mut terms = BTreeMap::<_, Vec<_>>::new();
    synonyms.iter().for_each(|(phrase, term)| terms.entry(&**term).or_default().push(&**phrase));
    terms
}

fn whole_json(cards: &[Card], synonyms: &BTreeMap<Text, Text>) -> String {
    #[derive(serde::Serialize)]
    struct Whole<'a> {
        cards: &'a [Card],
        synonyms: BTreeMap<&'a str, Vec<&'a str>>,
    }
    let whole = Whole { cards, synonyms: by_term(synonyms) };
    serde_json::to_string_pretty(&whole).expect("its keys are text") + "\n"
}

/// A card's fields, in the order in which they are written. A list holds texts or, for odd tests, objects.
fn fields(card: &Card) -> [(Field, Value); 15] {
    let tests: Vec<_> =
        card.tests.iter().map(|test| shorthand(test).map_or_else(|| json!(test), Value::from)).collect();
    // Through text, since a float that is widened first gains digits.
    let embeddings =
        serde_json::to_string(&card.embeddings).and_then(|text| text.parse()).unwrap_or_default();
    [
        (Field::Id, json!(card.id)),
        (Field::Title, json!(card.title)),
        (Field::When, json!(card.when)),
        (Field::NotWhen, json!(card.not_when)),
        (Field::Answer, json!(card.answer)),
        (Field::Parts, json!(card.parts)),
        (Field::Body, json!(card.body)),
        (Field::Function, json!(card.function)),
        (Field::Mode, json!((card.mode != Mode::Answer).then_some(card.mode))),
        (Field::Domain, json!(card.domain)),
        (Field::Scope, json!(card.scope)),
        (Field::Source, json!(card.source)),
        (Field::Version, json!(card.version)),
        (Field::Tests, tests.into()),
        (Field::Embeddings, embeddings),
    ]
}

fn all_fields(card: &Card) -> impl Iterator<Item = (Field, Value)> {
    let is_empty = |value: &Value| [Value::Null, json!(""), json!([]), json!({})].contains(value);
    let metadata = card.metadata.iter().map(|(name, value)| (name.clone(), value.value())).collect();
    fields(card).into_iter().chain([(Field::Metadata, metadata)]).filter(move |(_, value)| !is_empty(value))
}

fn shorthand(test: &Test) -> Option<String> {
    let expect = test.expect.iter().map(|text| format!(" => {text}")).collect::<String>();
    let text = format!("{}{}{expect}", if test.excluded { "not: " } else { "" }, test.question);
    (record::test(&text) == *test).then_some(text)
}

/// A value as JSON, which for a text has an escape in it so that it is read as JSON.
fn escaped(value: &Value) -> String {
    let json = value.to_string();
    match value.is_string() && !json.contains('\\') {
        true => format!("\"\\u0020{}", &json[1..]),
        false => json,
    }
}

/// A value as people would type it, if it would be read as the same.
fn plain(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| record::typed(text) == *value && !text.starts_with('\''))
}

fn csv(cards: &[Card], synonyms: &BTreeMap<Text, Text>) -> String {
    let cell = |field: Field, value: &Value| {
        let is_entry = |text: &&str| {
            !text.contains(field.separators()) && !text.contains('\n') && record::bulleted(text).is_none()
        };
        let text = match value {
            Value::Array(items) => {
                let lines: Option<Vec<_>> = items.iter().map(|item| plain(item).filter(is_entry)).collect();
                lines.map(|lines| lines.join("\n")).filter(|text| record::typed(text).is_string())
            }
            _ => plain(value).map(str::to_owned),
        };
        let text = text.unwrap_or_else(|| escaped(value));
        if text.starts_with(FORMULA) { format!("'{text}") } else { text }
    };
    let terms = by_term(synonyms).into_iter();
    let terms =
        terms.map(|(term, phrases)| vec![(Field::Term, json!(term)), (Field::Synonyms, json!(phrases))]);
    let rows: Vec<Vec<_>> = cards.iter().map(|card| all_fields(card).collect()).chain(terms).collect();
    let columns: BTreeSet<_> = rows.iter().flatten().map(|(field, _)| *field).collect();
    // The mark tells spreadsheets that this is UTF-8.
    let mut writer = csv::Writer::from_writer(Vec::from("\u{feff}"));
    let mut written = writer.write_record(columns.iter().map(|field| field.name()));
    for row in &rows {
        let value = |column: &Field| {
            row.iter().find(|(field, _)| field == column).map(|(field, value)| cell(*field, value))
        };
        written =
            written.and(writer.write_record(columns.iter().map(|column| value(column).unwrap_or_default())));
    }
    let bytes = written.ok().and_then(|()| writer.into_inner().ok()).expect("memory takes any row");
    String::from_utf8(bytes).expect("every cell is text")
}

fn markdown(cards: &[Card], synonyms: &BTreeMap<Text, Text>) -> String {
    let terms = by_term(synonyms)
        .into_iter()
        .map(|(term, phrases)| format!("  {}: {}\n", json!(term), json!(phrases)));
    let front = (!synonyms.is_empty()).then(|| format!("---\nsynonyms:\n{}---\n", terms.collect::<String>()));
    let mut ids = BTreeSet::new();
    let sections = cards.iter().map(|card| {
        // A second card of one name would be given another id.
        let may_be_brief = ids.insert(natural_id(card));
        let brief = Some(section(card, false)).filter(|_| may_be_brief);
        let is_faithful =
            |text: &String| read_back("md", text).is_ok_and(|again| again.cards == [card.clone()]);
        brief.filter(is_faithful).unwrap_or_else(|| section(card, true))
    });
    front.into_iter().chain(sections).collect::<Vec<_>>().join("\n")
}

/// An `exact` section names the card in full, and keeps its answer from being read as anything else.
fn section(card: &Card, exact: bool) -> String {
    let one_line = |value: &Value| {
        plain(value).filter(|text| !text.contains('\n')).map_or_else(|| escaped(value), str::to_owned)
    };
    let is_faq = !exact
        && card.title.is_empty()
        && card.when.first() == Some(&card.id)
        && card.id.ends_with(['?', '？']);
    let heading = if card.title.is_empty() { &card.id } else { &card.title };
    let mut text = format!("## {}\n\n", heading.replace('\n', " "));
    let length = text.len();
    if exact && card.title.is_empty() {
        text += "Title:\n";
    }
    for (field, mut value) in all_fields(card) {
        if let (Field::When, Value::Array(items), true) = (field, &mut value, is_faq) {
            items.remove(0);
        }
        let name = field.name().replace('_', " ");
        let name = name[..1].to_uppercase() + &name[1..];
        match (field, &value) {
            (Field::Answer, _) => {}
            (Field::Title, _) if !exact => {}
            (Field::Id, _) if !exact && (is_faq || card.id == card.title) => {}
            (_, Value::Array(items)) if items.is_empty() => {}
            (_, Value::Array(items)) if field != Field::Embeddings => {
                text += &format!("{name}:\n");
                text.extend(items.iter().map(|item| format!("- {}\n", one_line(item))));
                text += "\n";
            }
            // Two spaces end the line when the page is rendered.
            _ => text += &format!("{name}: {}  \n", one_line(&value)),
        }
    }
    if text.len() > length {
        text = text.trim_end().to_owned() + "\n\n";
    }
    let answer = json!(card.answer);
    match exact && !card.answer.is_empty() {
        true if card.answer.contains('\n') || card.answer == "---".into() => {
            text + "Answer: " + &escaped(&answer) + "\n"
        }
        true => text + "Answer: " + &one_line(&answer) + "\n",
        false => (text + &card.answer).trim_end().to_owned() + "\n",
    }
}
