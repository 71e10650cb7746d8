//! `holobiont forget`, and the part of forgetting that lies outside a state: proposals for cards.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use holobiont::input::{self, CardFiles};
use holobiont::knowledge::{Card, DeckEdit, Proposal, Standing};
use holobiont::{Colony, Text};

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
    let (mut count, grown) = from_proposals(&card_files, user)?;
    let mut has_cards = false;
    for path in deck.state.clone().map_or_else(state::all_usual, |path| vec![path]) {
        count += state::with_colony(&path, |colony, _| {
            has_cards |= !colony.knowledge().is_empty();
            for (id, card) in grown.clone() {
                if colony.knowledge().card(&id).is_some() {
                    colony.edit_knowledge(
                        card.map_or(DeckEdit::Remove(id), |card| DeckEdit::Add(card.into())),
                    )?;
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
    let (count, grown) = from_proposals(card_files, user)?;
    let deck = colony.knowledge();
    for (id, card) in grown {
        match card {
            _ if deck.card(&id).await?.is_none() => None,
            Some(card) => deck.add(card).await?,
            None => deck.remove(&id).await?,
        };
    }
    Ok(count + colony.forget_user(user).await?)
}

/// Erases the user's questions from the proposals. Gives their number, and each card that a proposal has been
/// part of as it is now, or `None` if it is gone: a state may still hold the earlier one.
fn from_proposals(card_files: &[PathBuf], user: &str) -> Result<(usize, BTreeMap<Text, Option<Card>>)> {
    let (mut count, mut grown) = (0, BTreeMap::new());
    for file in CardFiles::read(card_files)?.growth_files {
        let mut growth = input::read_growth(&file)?;
        let was_in =
            |proposal: &&Proposal| matches!(proposal.status, Standing::Approved | Standing::RolledBack);
        grown.extend(
            growth.proposals().iter().filter(was_in).map(|proposal| (proposal.card.id.clone(), None)),
        );
        let erased = growth.forget_user(user);
        if erased > 0 {
            input::write_growth(&file, &growth)?;
            count += erased;
        }
    }
    for card in CardFiles::read(card_files)?.cards {
        grown.entry(card.id.clone()).and_modify(|now| *now = Some(card));
    }
    Ok((count, grown))
}
