//! `holobiont forget`, and the part of forgetting that lies outside a state: proposals for cards.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use holobiont::Colony;
use holobiont::input::{self, CardFiles};
use holobiont::knowledge::{Card, DeckEdit};

use super::cards::Deck;
use super::{state, terminal};

/// Erases all that is kept of a user: memories, questions, and proposals for cards
///
/// With no --state, it goes through the states that `chat` and `mcp` keep in your data folder.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  holobiont forget ana --state colony.db --config holobiont.toml")]
pub struct Args {
    /// As it was given to --user
    user: String,
    #[command(flatten)]
    deck: Deck,
}

pub fn run(Args { user, deck }: &Args) -> Result<()> {
    ensure!(!user.trim().is_empty(), "the user is empty");
    let card_files = deck.settings(&[])?.library.card_files;
    let (mut count, changed) = from_proposals(&card_files, user)?;
    let mut has_cards = false;
    for path in deck.state.clone().map_or_else(state::all_usual, |path| vec![path]) {
        count += state::with_colony(&path, |colony, _| {
            has_cards |= !colony.knowledge().is_empty();
            for card in &changed {
                if colony.knowledge().card(&card.id).is_some() {
                    colony.edit_knowledge(DeckEdit::Add(card.clone().into()))?;
                }
            }
            colony.forget_user(user)
        })??;
    }
    if has_cards && card_files.is_empty() {
        terminal::note(
            "note: if you have run `cards grow --save`, add --cards or --config to reach its proposals",
        );
    }
    terminal::line(format_args!("Erased {} of {}.", terminal::count(count, "item"), terminal::label(user)))
}

/// Forgets a user in a running colony, and in the proposals that lie with its cards.
pub async fn everywhere(colony: &Colony, card_files: &[PathBuf], user: &str) -> Result<usize> {
    let (count, changed) = from_proposals(card_files, user)?;
    for card in changed {
        if colony.knowledge().card(&card.id).await?.is_some() {
            colony.knowledge().add(card).await?;
        }
    }
    Ok(count + colony.forget_user(user).await?)
}

/// How many of the user's questions the proposals held, and the cards that have lost some.
fn from_proposals(card_files: &[PathBuf], user: &str) -> Result<(usize, Vec<Card>)> {
    let (mut count, mut changed) = (0, Vec::new());
    for file in card_files.iter().map(|path| input::growth_file(path)) {
        let mut growth = input::read_growth(&file)?;
        let erased = growth.forget_user(user);
        if erased > 0 {
            let before = CardFiles::read(card_files)?.cards;
            let before: BTreeMap<_, _> = before.iter().map(|card| (&card.id, card)).collect();
            input::write_growth(&file, &growth)?;
            let after = CardFiles::read(card_files)?.cards.into_iter();
            changed.extend(after.filter(|card| before.get(&card.id) != Some(&card)));
            count += erased;
        }
    }
    Ok((count, changed))
}
