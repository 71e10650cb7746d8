//! `holobiont cards`

mod check;
mod grow;
mod route;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use holobiont::input::{self, CardFiles};
use holobiont::knowledge::Knowledge;
use holobiont::settings::Settings;

pub use self::route::because;
use super::{block_on, state, terminal};

pub const EXAMPLES: &str = "\
Examples:
  holobiont cards check cards/
  holobiont cards route \"Can I get my money back?\" --cards cards/
  holobiont cards grow --config holobiont.toml --state colony.db";

#[derive(clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Route(route::Args),
    /// Gathers Agent Skills, sheets or other card files into one new file
    #[command(after_help = "Example:\n  holobiont cards import skills/ faq.csv --to all.md")]
    Import {
        /// Files and folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// A new .md, .csv or .json file. The other files of skills go beside it, into a folder NAME.files
        #[arg(long, value_name = "FILE")]
        to: PathBuf,
    },
    /// Writes the cards in force as Agent Skills, or as one file
    #[command(after_help = "Example:\n  holobiont cards export cards/ --to skills")]
    Export {
        /// The same as --cards
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// A new folder for the skills, or a new .md, .csv or .json file
        #[arg(long, value_name = "PATH")]
        to: PathBuf,
        #[command(flatten)]
        deck: Deck,
    },
    Grow(grow::Args),
    /// Lists the proposals that `grow --save` has kept
    #[command(after_help = "Example:\n  holobiont cards proposals --cards cards/")]
    Proposals {
        /// Prints JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        deck: Deck,
    },
    /// Puts a proposal among the cards, if it still breaks nothing
    #[command(
        after_help = "Example:\n  holobiont cards approve 1 --answer \"Park behind the shop.\" --cards cards/"
    )]
    Approve {
        /// Takes the place of the drafted answer
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        answer: Option<String>,
        #[command(flatten)]
        proposal: grow::Which,
    },
    /// Turns a proposal down, so that its questions are not taken up again
    #[command(after_help = "Example:\n  holobiont cards reject 1 --cards cards/")]
    Reject(grow::Which),
    /// Takes an approved proposal out again
    #[command(after_help = "Example:\n  holobiont cards rollback 1 --cards cards/")]
    Rollback(grow::Which),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Check(args) => block_on(check::run(args)),
        Command::Route(args) => route::run(&args),
        Command::Import { paths, to } => {
            let files = CardFiles::read(paths)?;
            note_all(&files.notes);
            write(&files, &to)
        }
        Command::Export { paths, to, deck } => {
            let (settings, deck) = deck.open(&paths)?;
            let (cards, synonyms) = (deck.cards().cloned().collect(), deck.settings().synonyms.clone());
            write(&CardFiles { cards, synonyms, ..CardFiles::read(settings.library.card_files)? }, &to)
        }
        Command::Grow(args) => block_on(grow::run(args)),
        Command::Proposals { json, deck } => grow::list(&deck, json),
        Command::Approve { answer, proposal } => {
            proposal.decide(|deck, number| deck.approve(number, answer.as_deref()))
        }
        Command::Reject(proposal) => proposal.decide(Knowledge::reject),
        Command::Rollback(proposal) => proposal.decide(Knowledge::roll_back),
    }
}

fn write(files: &CardFiles, to: &Path) -> Result<()> {
    files.write(to)?;
    terminal::line(format_args!("Wrote {} to {}.", terminal::count(files.cards.len(), "card"), to.display()))
}

/// A sheet may have hundreds of rows with no answer.
pub fn note_all(notes: &[String]) {
    const SHOWN: usize = 5;
    notes.iter().take(SHOWN).for_each(|note| terminal::note(format_args!("note: {note}")));
    if notes.len() > SHOWN {
        terminal::note(format_args!("note: and {} more", notes.len() - SHOWN));
    }
}

/// Which cards a command that calls no model is about.
#[derive(clap::Args)]
#[command(next_help_heading = "Cards")]
pub struct Deck {
    /// A file or folder of cards, beside those of the config; may be repeated
    #[arg(long, value_name = "PATH")]
    cards: Vec<PathBuf>,
    /// The config that names the cards, their settings and their functions
    #[arg(long, short, value_name = "FILE", env = "HOLOBIONT_CONFIG")]
    config: Option<PathBuf>,
    /// What the cards have learned. Left out, it is what `chat` and `mcp` keep for these cards, if anything
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
}

impl Deck {
    pub fn settings(&self, paths: &[PathBuf]) -> Result<Settings> {
        let mut settings = self.config.as_ref().map(Settings::load).transpose()?.unwrap_or_default();
        settings.add_cards(&[paths, &self.cards].concat())?;
        note_all(&settings.library.notes);
        Ok(settings)
    }

    fn open(&self, paths: &[PathBuf]) -> Result<(Settings, Knowledge)> {
        let settings = self.settings(paths)?;
        let deck = deck_of(&settings, state_of(&settings, self.state.as_deref()).as_deref())?;
        Ok((settings, deck))
    }
}

fn state_of(settings: &Settings, given: Option<&Path>) -> Option<PathBuf> {
    given.map(Path::to_owned).or_else(|| state::usual(settings).ok().filter(|path| path.exists()))
}

/// The cards as they are written now, with what a state has learned of them. The state is only read.
fn deck_of(settings: &Settings, state: Option<&Path>) -> Result<Knowledge> {
    let saved = state.map(|path| state::with_colony(path, |colony, _| colony.knowledge().clone()));
    let mut deck = match (saved.transpose()?, settings.colony.cards.clone()) {
        (Some(mut deck), Some(cards)) => {
            deck.configure(settings.colony.knowledge.deck())?;
            deck.set_cards(cards).map(|()| deck)?
        }
        (None, Some(cards)) => Knowledge::with_settings(cards, settings.colony.knowledge.deck())?,
        (saved, None) => saved.unwrap_or_default(),
    };
    ensure!(!deck.is_empty(), "there are no cards; name some with --cards, or a config that has `cards`");
    if let Ok(file) = growth_file(settings) {
        deck.set_growth(input::read_growth(&file)?);
    }
    Ok(deck)
}

fn growth_file(settings: &Settings) -> Result<PathBuf> {
    let first = settings.library.card_files.first();
    Ok(input::growth_file(
        first.context("proposals are kept beside the cards; name a file or folder of them")?,
    ))
}
