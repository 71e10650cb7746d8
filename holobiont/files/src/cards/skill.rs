//! Agent Skills: a folder with a `SKILL.md` and any other files.
//!
//! A skill's front matter travels in its card, word for word. A card's fields travel in its skill's `metadata`.

use std::fs;
use std::path::{Path, PathBuf};

use holobiont_core::knowledge::{Card, Mode};
use holobiont_core::{Code, Error, Json, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use walkdir::WalkDir;

use super::Found;
use super::folder::storage;
use super::record;
use crate::{Source, front_matter};

pub(super) const MANIFEST: &str = "SKILL.md";
/// Beside `cards.json`, the files of its skills are in `cards.files`.
pub(super) const BUNDLES: &str = ".files";
/// The key of [`Origin`] in a card's metadata.
pub(super) const ORIGIN: &str = "skill";
/// The key of the card in a skill's metadata.
const CARD: &str = "holobiont-card";
const NAME_CHARS: usize = 64;
const DESCRIPTION_CHARS: usize = 1024;

/// What a skill has and a card has no field for.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Origin {
    pub name: String,
    /// All that stood above the instructions.
    head: String,
    /// Whether other files belong to it.
    pub bundled: bool,
}

impl Origin {
    pub fn of(card: &Card) -> Option<Self> {
        serde_json::from_str(card.metadata.get(ORIGIN)?.as_str()).ok()
    }
}

pub(super) fn is_manifest(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(MANIFEST))
}

pub(super) fn manifest_in(folder: &Path) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).filter(|path| is_manifest(path)).min()
}

pub(super) fn bundles_of(file: &Path) -> PathBuf {
    file.with_extension(&BUNDLES[1..])
}

pub(super) fn bundle_beside(file: &Path, card: &Card) -> Option<PathBuf> {
    let origin = Origin::of(card).filter(|origin| origin.bundled)?;
    Some(bundles_of(file).join(slug(&origin.name))).filter(|folder| folder.is_dir())
}

/// A valid name of a skill, which is also safe as the name of a folder.
pub(super) fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "card".to_owned() } else { words.join("-") };
    name[..name.len().min(NAME_CHARS)].trim_end_matches('-').to_owned()
}

pub(super) fn read(source: &Source, folder: &Path) -> Result<Found> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let entries = fs::read_dir(folder).map_err(|cause| storage(folder, cause))?;
    let bundled = entries.flatten().any(|entry| is_bundled(&entry.path()));
    Ok(Found {
        card: card(source, bundled)?,
        place: source.place(1),
        bundle: bundled.then(|| folder.to_owned()),
    })
}

/// Whether an entry at the top of a skill's folder is one of its other files.
fn is_bundled(path: &Path) -> bool {
    !is_manifest(path) && path.file_name().is_some_and(|name| name != ".git" && name != "growth.json")
}

pub(super) fn card(source: &Source, bundled: bool) -> Result<Card> {
    let (front, body) = front_matter::split(source)?;
    let front =
        front.ok_or_else(|| source.error(1, "a skill begins with front matter between two lines of ---"))?;
    let required = |key: &str| {
        let text = front.get(key).map(|node| record::text(&node.to_json())).filter(|text| !text.is_empty());
        text.ok_or_else(|| source.error(1, format_args!("a skill needs a `{key}` in its front matter")))
    };
    let (name, description, text) = (required("name")?, required("description")?, body.trim());
    let mut card = match front.get("metadata").and_then(|metadata| metadata.get(CARD)) {
        Some(node) => {
            let json = node.as_str().unwrap_or_default();
            let mut card: Card = serde_json::from_str(json).map_err(|cause| node.error(cause))?;
            // The text and the description may have been edited since.
            card.answer = text.strip_suffix(tail(&card).trim()).unwrap_or(text).trim().into();
            if *description != *describe(&card) && !card.when.contains(&description) {
                card.when.push(description);
            }
            card
        }
        // Instructions for an agent are no answer to a user.
        None => Card {
            title: name.replace('-', " ").into(),
            mode: Mode::Context,
            ..Card::new(&name, [&*description], text)
        },
    };
    let head = &source.text[..source.offset_of(body.trim_start())];
    if bundled || *name != *slug(&name) || head.trim_end() != fresh_head(&card, &name, Map::new())?.trim_end()
    {
        let origin = Origin { name: name.to_string(), head: head.to_owned(), bundled };
        let origin = serde_json::to_value(origin).map_err(unwritable)?;
        card.metadata.insert(ORIGIN.into(), Json::try_from(&origin)?);
    }
    Ok(card)
}

/// The text of a card's `SKILL.md`. A skill that has not been changed since it was read comes back as it was.
pub(super) fn manifest(card: &Card, name: &str) -> Result<String> {
    let mut front = Map::new();
    if let Some(origin) = Origin::of(card) {
        let source = Source::new(MANIFEST.into(), "md", &format!("{}{}\n", origin.head, card.answer));
        let is_intact = self::card(&source, origin.bundled).is_ok_and(|again| bare(&again) == bare(card));
        if is_intact && origin.name == name {
            return Ok(source.text);
        }
        if let (Some(node), _) = front_matter::split(&source)?
            && let Value::Object(fields) = node.to_json()
        {
            front = fields;
        }
    }
    let text = format!("{}{}", card.answer, tail(card));
    Ok(format!("{}{}\n", fresh_head(card, name, front)?, text.trim()))
}

/// The card without what its skill's own front matter holds.
pub(super) fn bare(card: &Card) -> Card {
    let mut bare = card.clone();
    if Origin::of(card).is_some() {
        bare.metadata.remove(ORIGIN);
    }
    bare
}

/// Front matter for a card, which keeps whatever else is in `others`.
fn fresh_head(card: &Card, name: &str, mut others: Map<String, Value>) -> Result<String> {
    #[derive(Serialize)]
    struct Front<'a> {
        name: &'a str,
        description: &'a str,
        #[serde(flatten)]
        others: Map<String, Value>,
        metadata: Map<String, Value>,
    }
    others.remove("name");
    let old =
        others.remove("description").map(|old| record::text(&old)).filter(|old| card.when.contains(old));
    let description = old.map_or_else(|| describe(card), |old| old.to_string());
    let mut metadata =
        if let Some(Value::Object(fields)) = others.remove("metadata") { fields } else { Map::new() };
    let fields = serde_json::to_string(&Card { answer: "".into(), ..bare(card) }).map_err(unwritable)?;
    metadata.insert(CARD.into(), fields.into());
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    let front = Front { name, description: &description, others, metadata };
    Ok(format!("---\n{}---\n\n", serde_saphyr::to_string_with_options(&front, options).map_err(unwritable)?))
}

/// What an agent chooses the skill by. The exclusions come before the examples, which may be cut short.
fn describe(card: &Card) -> String {
    let name = if card.title.is_empty() { &card.id } else { &card.title };
    let mut text = name.trim_end_matches('.').to_owned() + if name.ends_with(['?', '!']) { "" } else { "." };
    for (lead, phrases) in [("Not for", &card.not_when), ("Use when the user asks", &card.when)] {
        if !phrases.is_empty() {
            let quoted: Vec<_> = phrases.iter().map(|phrase| format!("\"{phrase}\"")).collect();
            text += &format!(" {lead} {}.", quoted.join(", "));
        }
    }
    format!("{:.DESCRIPTION_CHARS$}", text.replace('\n', " ")).trim().to_owned()
}

/// What an agent should read after the answer.
fn tail(card: &Card) -> String {
    let list = |items: &[holobiont_core::Text]| {
        items.iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
    };
    let sections = [
        ("", card.body.to_string()),
        ("", list(&card.parts)),
        ("## Holds for\n\n", card.scope.as_deref().unwrap_or_default().to_owned()),
        ("## Not for\n\n", list(&card.not_when)),
        (
            "## Function\n\n",
            card.function.iter().map(|name| format!("The answer comes from `{name}`.")).collect(),
        ),
        (
            "## Decline\n\n",
            if card.mode == Mode::Decline { "Do not help with this topic.".into() } else { String::new() },
        ),
    ];
    sections
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(heading, text)| format!("\n\n{heading}{text}"))
        .collect()
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidValue, format!("a card cannot be written as a skill: {cause}"))
}

/// Copies a skill's other files, with their permissions. A link stays a link, so nothing outside is copied.
pub(super) fn copy_bundle(from: &Path, to: &Path) -> Result<()> {
    let entries =
        WalkDir::new(from).into_iter().filter_entry(|entry| entry.depth() != 1 || is_bundled(entry.path()));
    // Listed first, since the copy may lie inside what it copies.
    for entry in entries.collect::<Result<Vec<_>, _>>().map_err(|cause| storage(from, cause))? {
        let target = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        let copied = match entry.file_type() {
            kind if kind.is_dir() || entry.depth() == 0 => fs::create_dir_all(&target),
            kind if kind.is_file() => fs::copy(entry.path(), &target).map(drop),
            #[cfg(unix)]
            kind if kind.is_symlink() => {
                fs::read_link(entry.path()).and_then(|link| std::os::unix::fs::symlink(link, &target))
            }
            _ => Err(std::io::Error::other("it is not an ordinary file")),
        };
        copied.map_err(|cause| storage(entry.path(), cause))?;
    }
    Ok(())
}
