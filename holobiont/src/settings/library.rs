//! The cards, personas and host functions that a config names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use holobiont_core::knowledge::Persona;
use holobiont_core::{Result, Text};

use super::Settings;
use crate::input::tree::{Node, Value};
use crate::input::{self, CardFiles};

/// Where a config's knowledge comes from. The cards and personas themselves are in [`Settings::colony`].
#[derive(Clone, Debug, Default)]
pub struct Library {
    /// The files and folders of cards. Proposals are kept with the first.
    pub card_files: Vec<PathBuf>,
    /// What was left out of them, and why.
    pub notes: Vec<String>,
    /// The shell command of each host function.
    pub functions: BTreeMap<Text, String>,
    /// The config's folder, in which those commands run.
    pub folder: PathBuf,
}

/// The entries of a list, or else the one value.
fn each(node: &Node) -> &[Node] {
    if let Value::List(items) = &node.value { items } else { std::slice::from_ref(node) }
}

impl Settings {
    pub(super) fn read_library(&mut self, root: &Node, folder: &Path) -> Result<()> {
        self.library.folder = folder.to_owned();
        if let Some(functions) = root.get("functions") {
            self.library.functions = functions.read()?;
        }
        if let Some(cards) = root.get("cards") {
            let written = each(cards).iter().filter(|node| node.as_str().is_none());
            self.colony.cards = Some(written.map(Node::read).collect::<Result<_>>()?);
            let named = each(cards).iter().filter_map(Node::as_str);
            self.add_cards(&named.map(|name| folder.join(name)).collect::<Vec<_>>())?;
        }
        if let Some(personas) = root.get("personas") {
            let read = |node: &Node| match node.as_str() {
                Some(name) => input::personas(&folder.join(name)),
                None => Ok(vec![node.read::<Persona>()?]),
            };
            self.colony.personas =
                Some(each(personas).iter().map(read).collect::<Result<Vec<_>>>()?.concat());
        }
        Ok(())
    }

    /// Adds the cards and synonyms in these files and folders. A synonym of the config's own comes first.
    pub fn add_cards(&mut self, paths: &[PathBuf]) -> Result<()> {
        let is_known = |path: &&PathBuf| {
            let place = path.canonicalize().ok();
            place.is_some() && self.library.card_files.iter().any(|known| known.canonicalize().ok() == place)
        };
        let paths: Vec<_> = paths.iter().filter(|path| !is_known(path)).cloned().collect();
        if paths.is_empty() {
            return Ok(());
        }
        let files = CardFiles::read(&paths)?;
        self.colony.cards.get_or_insert_default().extend(files.cards);
        for (phrase, term) in files.synonyms {
            self.colony.knowledge.synonyms.entry(phrase).or_insert(term);
        }
        self.library.card_files.extend(paths);
        self.library.notes.extend(files.notes);
        Ok(())
    }
}
