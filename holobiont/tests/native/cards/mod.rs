//! Card files.

mod reading;
mod writing;

use std::fs;
use std::path::PathBuf;

use holobiont::core::knowledge::Card;
use holobiont::input::CardFiles;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Shelf(TempDir);

impl Shelf {
    fn of(files: &[(&str, &str)]) -> Self {
        let shelf = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| shelf.write(name, text));
        shelf
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn read(&self, name: &str) -> CardFiles {
        CardFiles::read([self.path(name)]).unwrap_or_else(|error| panic!("{error}"))
    }
}

fn cards(list: Value) -> Vec<Card> {
    serde_json::from_str(&list.to_string()).unwrap()
}

#[track_caller]
fn read(name: &str, text: &str) -> CardFiles {
    Shelf::of(&[(name, text)]).read(name)
}
