//! Card files: Markdown, CSV, JSON, YAML and TOML, and Agent Skills folders.

mod folder;
mod markdown;
mod record;
mod skill;
mod tables;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use holobiont_core::knowledge::{Card, DeckEdit, Growth, Knowledge};
use holobiont_core::{Code, Error, Result, Text, limits};
use serde::Serialize;

pub use self::folder::{growth_file, read_growth, write_growth};
use self::record::Record;
pub use self::write::Format;
use crate::{FILE_BYTES, Place, Source};

/// Rows that share an answer of this many bytes are one card. A shorter one, such as "Yes.", is a coincidence.
const SHARED_ANSWER: usize = 24;

/// All that some card files hold.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("faq.csv");
/// std::fs::write(&path, "Question;Answer\nDo you ship to Spain?;Yes, in five days.").unwrap();
/// let mut deck = holobiont_files::CardFiles::read([path])?.deck()?;
/// assert_eq!(deck.route("do you ship to spain")?.answer.as_deref(), Some("Yes, in five days."));
/// # Ok::<(), holobiont_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
pub struct CardFiles {
    /// In the order written, with the approved changes of `growth` made. No two have the same id.
    pub cards: Vec<Card>,
    /// Everyday phrases, each with the term that the cards use for it.
    pub synonyms: BTreeMap<Text, Text>,
    /// What was left out, and why.
    pub notes: Vec<String>,
    /// The record of proposals that lies with the first path.
    #[serde(skip)]
    pub growth: Growth,
    /// Every such record that applies, whether or not there is a file yet.
    #[serde(skip)]
    pub growth_files: Vec<PathBuf>,
    /// The file and line of each card that was written in one.
    #[serde(skip)]
    pub places: BTreeMap<Text, String>,
    /// For each card that is a skill, the folder that holds its other files.
    #[serde(skip)]
    pub bundles: BTreeMap<Text, PathBuf>,
}

impl CardFiles {
    /// Reads files, and folders with all that is in them. A path with no card or synonym is an error.
    pub fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut reader = Reader::default();
        for path in paths {
            let (path, before) = (path.as_ref(), reader.entries);
            reader.growth_files.push(growth_file(path));
            reader.walk(path)?;
            if reader.entries == before {
                let why = reader.notes.last().map(|note| format!(" ({note})")).unwrap_or_default();
                let message = format!("there are no cards in it{why}");
                return Err(Error::new(Code::InvalidValue, message).at(path.display()));
            }
        }
        let mut files = reader.finish()?;
        let records = files.growth_files.iter().map(|path| read_growth(path)).collect::<Result<Vec<_>>>()?;
        records.iter().for_each(|growth| growth.apply(&mut files.cards));
        files.growth = records.into_iter().next().unwrap_or_default();
        Ok(files)
    }

    /// A deck of these cards and synonyms, with the default settings.
    pub fn deck(&self) -> Result<Knowledge> {
        let mut deck = Knowledge::default();
        self.fill(&mut deck).map(|()| deck)
    }

    /// Makes `deck` hold just these cards and those that it has grown, and adds the synonyms to its own.
    pub fn fill(&self, deck: &mut Knowledge) -> Result<()> {
        self.edits(deck).into_iter().try_for_each(|edit| deck.edit(edit).map(drop))
    }

    /// What [`fill`](Self::fill) does to `deck`, for one that changes only by edits, as a colony's does.
    pub fn edits(&self, deck: &Knowledge) -> [DeckEdit; 3] {
        let mut settings = deck.settings().clone();
        settings.synonyms.extend(self.synonyms.clone());
        let growth = if *deck.growth() == Growth::default() { &self.growth } else { deck.growth() };
        let mut cards = self.cards.clone();
        growth.apply(&mut cards);
        [DeckEdit::Configure(settings), DeckEdit::SetGrowth(growth.clone()), DeckEdit::SetCards(cards)]
    }
}

/// A card on its way. Its id is empty if the file gave none.
struct Found {
    card: Card,
    place: Place,
    bundle: Option<PathBuf>,
}

#[derive(Default)]
struct Reader {
    found: Vec<Found>,
    synonyms: BTreeMap<Text, Text>,
    notes: Vec<String>,
    growth_files: Vec<PathBuf>,
    /// So that a file which is named twice is read once.
    seen: BTreeSet<PathBuf>,
    /// Entries of any kind, repeated ones included.
    entries: usize,
}

impl Reader {
    fn file(&mut self, path: &Path) -> Result<()> {
        if !self.seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())) {
            self.entries += 1;
            return Ok(());
        }
        let (source, before) = (Source::read(path, FILE_BYTES)?, self.found.len());
        if skill::is_manifest(path) {
            return self.keep(skill::read(&source, path.parent().unwrap_or(Path::new("")))?);
        }
        self.text(&source)?;
        for found in &mut self.found[before..] {
            found.bundle = skill::bundle_beside(path, &found.card);
        }
        Ok(())
    }

    fn text(&mut self, source: &Source) -> Result<()> {
        match source.extension.as_str() {
            "md" | "markdown" | "mdx" => markdown::read(source, self),
            "txt" if markdown::has_cards(&source.text) => markdown::read(source, self),
            _ => tables::read(source, self),
        }
    }

    /// Takes one row, section or object. `follows` says that it is a row under the last one.
    fn record(&mut self, record: Record, follows: bool) -> Result<()> {
        if let Some(pairs) = record.synonyms()? {
            return pairs
                .into_iter()
                .try_for_each(|(phrase, term)| self.synonym(phrase, term, &record.place));
        }
        let (card, place) = (record.card()?, record.place);
        let last = self.found.last_mut().filter(|last| follows && last.place.file == place.file);
        match last {
            Some(last) if continues(&last.card, &card) => merge(&mut last.card, card, &place),
            _ if card.id.is_empty() && says_nothing(&card) => {
                self.notes.push(format!("{place}: left out, since it has no answer"));
                Ok(())
            }
            _ => self.keep(Found { card, place, bundle: None }),
        }
    }

    fn keep(&mut self, found: Found) -> Result<()> {
        if self.found.len() >= limits::CARDS {
            let message = format!("{}: there are more than {} cards", found.place, limits::CARDS);
            return Err(Error::new(Code::LimitExceeded, message));
        }
        self.entries += 1;
        self.found.push(found);
        Ok(())
    }

    fn synonym(&mut self, phrase: Text, term: Text, place: &Place) -> Result<()> {
        self.entries += 1;
        match self.synonyms.insert(phrase.clone(), term.clone()) {
            Some(other) if other != term => {
                Err(place.error(format_args!("{phrase:.64?} stands for both {other:.64?} and {term:.64?}")))
            }
            _ => Ok(()),
        }
    }

    /// Joins the rows of one id, names the cards that have none, and checks each.
    fn finish(self) -> Result<CardFiles> {
        let (mut kept, mut by_id) = (Vec::<Found>::new(), BTreeMap::<Text, usize>::new());
        for found in self.found {
            match by_id.get(&found.card.id).map(|&first| &mut kept[first]) {
                Some(first) if first.place.file == found.place.file => {
                    merge(&mut first.card, found.card, &found.place)?;
                }
                Some(Found { card, place, .. }) => {
                    return Err(found
                        .place
                        .error(format_args!("the id {:.64?} is already used at {place}", card.id)));
                }
                None => {
                    by_id.extend((!found.card.id.is_empty()).then(|| (found.card.id.clone(), kept.len())));
                    kept.push(found);
                }
            }
        }
        let mut files = CardFiles {
            synonyms: self.synonyms,
            notes: self.notes,
            growth_files: self.growth_files,
            ..CardFiles::default()
        };
        let mut uses = BTreeMap::<Text, usize>::new();
        for Found { mut card, place, bundle } in kept {
            let name = natural_id(&card);
            if card.id.is_empty() && name.is_empty() {
                return Err(place.error("this answer has no `question`, `title` or `id`"));
            }
            while card.id.is_empty() {
                let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                let id: Text = if *count == 1 { name.clone() } else { format!("{name} ({count})").into() };
                if by_id.insert(id.clone(), 0).is_none() {
                    card.id = id;
                }
            }
            card.validate().map_err(|error| error.at(&place))?;
            files.places.insert(card.id.clone(), place.to_string());
            files.bundles.extend(bundle.map(|folder| (card.id.clone(), folder)));
            files.cards.push(card);
        }
        Ok(files)
    }
}

/// The id of a card that was given none: its title, or else the first thing that it is matched by.
fn natural_id(card: &Card) -> Text {
    let mut names = [&card.title].into_iter().chain(&card.when).chain([&card.body]);
    let name = names.find(|name| !name.is_empty()).map_or("", |name| name.lines().next().unwrap_or_default());
    format!("{name:.120}").trim_end().into()
}

fn says_nothing(card: &Card) -> bool {
    card.reply().is_empty()
        && card.function.is_none()
        && card.mode != holobiont_core::knowledge::Mode::Decline
}

/// Whether a row is another question for the card above it.
fn continues(above: &Card, row: &Card) -> bool {
    let is_nameless = row.id.is_empty() && row.title.is_empty();
    let (like, unlike) = ((&row.answer, &row.domain, row.mode), (&above.answer, &above.domain, above.mode));
    is_nameless && row.answer.len() >= SHARED_ANSWER && like == unlike && above.id.is_empty()
}

/// Adds a row to the card that it belongs to. Lists grow; anything else may be given once, or repeated.
fn merge(card: &mut Card, row: Card, place: &Place) -> Result<()> {
    fn once<T: Default + PartialEq>(kept: &mut T, new: T) -> bool {
        let agrees = new == T::default() || *kept == T::default() || *kept == new;
        if *kept == T::default() {
            *kept = new;
        }
        agrees
    }
    let agreements = [
        ("title", once(&mut card.title, row.title)),
        ("answer", once(&mut card.answer, row.answer)),
        ("body", once(&mut card.body, row.body)),
        ("parts", once(&mut card.parts, row.parts)),
        ("function", once(&mut card.function, row.function)),
        ("mode", once(&mut card.mode, row.mode)),
        ("domain", once(&mut card.domain, row.domain)),
        ("scope", once(&mut card.scope, row.scope)),
    ];
    if let Some((name, _)) = agreements.iter().find(|(_, agrees)| !agrees) {
        let id = if card.id.is_empty() { natural_id(card) } else { card.id.clone() };
        return Err(place.error(format_args!("the card {id:.64?} is given above with another `{name}`")));
    }
    once(&mut card.source, row.source);
    once(&mut card.version, row.version);
    card.when.extend(row.when);
    card.tests.extend(row.tests);
    card.embeddings.extend(row.embeddings);
    let new: Vec<_> = row.not_when.into_iter().filter(|phrase| !card.not_when.contains(phrase)).collect();
    card.not_when.extend(new);
    for (name, value) in row.metadata {
        card.metadata.entry(name).or_insert(value);
    }
    Ok(())
}
