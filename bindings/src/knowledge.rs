//! The handle of a deck of cards.

use std::collections::BTreeMap;
use std::path::PathBuf;

use holobiont_core::Text;
use holobiont_core::knowledge::{
    self, Card, DeckEdit, DeckSettings, Edited, FunctionResult, Gap, Question, Route, Subject, Verdict,
};
use serde::Deserialize;

use crate::guard::Guard;
use crate::json::{from_json, or_default};
use crate::{Code, Result, to_json};

/// [Cards](knowledge::Knowledge) that answer questions with no model call.
#[derive(Debug)]
pub struct Knowledge {
    deck: Guard<knowledge::Knowledge>,
    /// The folders of the skills that were read, whose other files go with them when they are written.
    bundles: BTreeMap<Text, PathBuf>,
}

/// What [`Knowledge::command`] takes. One that names no result gives `null`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum KnowledgeCommand {
    /// Gives the `Route` of a question, and logs it if it is a blind spot.
    Route(Question),
    /// Gives every `Card`.
    Cards,
    /// Gives the number of cards.
    Count,
    /// Gives the `Card` with this id, or `null`.
    Card(Text),
    /// Adds a card, or replaces the one with its id. Gives the replaced one, or `null`.
    Add(Box<Card>),
    /// Removes the card with this id. Gives it, or `null`.
    Remove(Text),
    /// Makes these the cards.
    SetCards(Vec<Card>),
    /// Gives the `DeckSettings`.
    Settings,
    /// Replaces the settings.
    Configure(DeckSettings),
    /// Gives a `RouteExplanation`.
    Explain(Question),
    /// Gives the text of the related cards, for a model's prompt, or `null`.
    Context(Question),
    /// Learns which card a question needs.
    Feedback(Question, Verdict),
    /// Gives the `Anchoring` in the cards of a model's answer to a question.
    Verify(Question, String),
    /// Runs the cards' tests but not their functions, and gives a `DeckReport`.
    Check,
    /// Gives the `FunctionCall`s that test the cards' functions.
    FunctionTests,
    /// As `check`, with the results of those calls.
    CheckGiven(Vec<FunctionResult>),
    /// Makes the cards those in these files and folders. Gives notes on what was left out.
    #[cfg(feature = "store")]
    Read(Vec<PathBuf>),
    /// Writes the cards and synonyms as a new `.md`, `.csv` or `.json` file, or a folder of skills.
    #[cfg(feature = "store")]
    Write(PathBuf),
    /// Gives a `GrowthScan` of the gaps that have come up at least this many times.
    Scan(u32),
    /// Gives the `Proposal` for a gap and a model's reply to its prompt. With `true`, it is kept for approval.
    Propose(Box<Gap>, String, bool),
    /// Gives every `Proposal` that was kept.
    Proposals,
    /// Puts the proposal with this number into the deck, with another answer if one is given. Gives it.
    Approve(u32, Option<String>),
    /// Turns down the proposal with this number. Gives it.
    Reject(u32),
    /// Takes the approved proposal with this number out of the deck. Gives it.
    RollBack(u32),
    /// Fits the confidence afresh.
    Calibrate,
    /// Gives the `DeckCalibration` of questions with an embedding, or of those without.
    Calibration(bool),
    /// Counts an outcome, from 0 to 1, towards the trust in something of this name.
    Observe(Subject, Text, f64),
    /// Gives the `Trust` in something of this name.
    Trust(Subject, Text),
    /// Gives every `Trust`.
    Standings,
    /// Gives the `BlindSpot`s.
    BlindSpots,
    /// Drops a question from the blind spots. Gives whether it was one.
    DismissBlindSpot(Text),
    /// Erases a user's questions. Gives their number.
    ForgetUser(Text),
}

/// A deck that stands alone, or a colony's, where every change must go through the journal.
pub(crate) trait Deck {
    fn read(&mut self) -> &knowledge::Knowledge;
    fn edit(&mut self, edit: DeckEdit) -> Result<Edited>;
    fn route(&mut self, question: Question) -> Result<Route>;
}

impl Deck for knowledge::Knowledge {
    fn read(&mut self) -> &Self {
        self
    }

    fn edit(&mut self, edit: DeckEdit) -> Result<Edited> {
        self.edit(edit)
    }

    fn route(&mut self, question: Question) -> Result<Route> {
        self.route(question)
    }
}

impl Deck for holobiont_core::Colony {
    fn read(&mut self) -> &knowledge::Knowledge {
        self.knowledge()
    }

    fn edit(&mut self, edit: DeckEdit) -> Result<Edited> {
        self.edit_knowledge(edit)
    }

    fn route(&mut self, question: Question) -> Result<Route> {
        self.route(question)
    }
}

impl KnowledgeCommand {
    /// `bundles` are the folders of the skills that were read.
    #[cfg_attr(
        not(feature = "store"),
        expect(unused_variables, reason = "there are no files without `store`")
    )]
    pub(crate) fn run(self, deck: &mut dyn Deck, bundles: &mut BTreeMap<Text, PathBuf>) -> Result<String> {
        Ok(match self {
            Self::Route(question) => to_json(&deck.route(question)?),
            Self::Cards => to_json(&deck.read().cards().collect::<Vec<_>>()),
            Self::Count => to_json(&deck.read().len()),
            Self::Card(id) => to_json(&deck.read().card(&id)),
            Self::Settings => to_json(deck.read().settings()),
            Self::Explain(question) => to_json(&deck.read().explain(&question)?),
            Self::Context(question) => {
                let deck = deck.read();
                to_json(&deck.context(&deck.peek(&question)?))
            }
            Self::Verify(question, answer) => to_json(&deck.read().verify(&question, &answer)?),
            Self::Check => to_json(&deck.read().check()),
            Self::FunctionTests => to_json(&deck.read().function_tests()),
            Self::CheckGiven(results) => to_json(&deck.read().check_given(&results)),
            Self::Calibration(embedded) => to_json(&deck.read().calibration(embedded)),
            Self::Trust(subject, name) => to_json(&deck.read().trust(subject, &name)),
            Self::Standings => to_json(&deck.read().standings()),
            Self::BlindSpots => to_json(&deck.read().blind_spots()),
            Self::Scan(times) => to_json(&deck.read().scan(times)),
            Self::Proposals => to_json(&deck.read().growth().proposals()),
            #[cfg(feature = "store")]
            Self::Read(paths) => {
                let files = holobiont_files::CardFiles::read(paths)?;
                files.edits(deck.read()).into_iter().try_for_each(|edit| deck.edit(edit).map(drop))?;
                *bundles = files.bundles;
                to_json(&files.notes)
            }
            #[cfg(feature = "store")]
            Self::Write(path) => {
                let deck = deck.read();
                let (cards, synonyms) = (deck.cards().cloned().collect(), deck.settings().synonyms.clone());
                let files = holobiont_files::CardFiles {
                    cards,
                    synonyms,
                    bundles: bundles.clone(),
                    ..Default::default()
                };
                to_json(&files.write(&path)?)
            }
            Self::Propose(gap, reply, keep) => to_json(&deck.edit(DeckEdit::Propose(gap, reply, keep))?),
            Self::Approve(number, answer) => to_json(&deck.edit(DeckEdit::Approve(number, answer))?),
            Self::Reject(number) => to_json(&deck.edit(DeckEdit::Reject(number))?),
            Self::RollBack(number) => to_json(&deck.edit(DeckEdit::RollBack(number))?),
            Self::Add(card) => to_json(&deck.edit(DeckEdit::Add(card))?),
            Self::Remove(id) => to_json(&deck.edit(DeckEdit::Remove(id))?),
            Self::SetCards(cards) => to_json(&deck.edit(DeckEdit::SetCards(cards))?),
            Self::Configure(settings) => to_json(&deck.edit(DeckEdit::Configure(settings))?),
            Self::Feedback(question, verdict) => to_json(&deck.edit(DeckEdit::Feedback(question, verdict))?),
            Self::Calibrate => to_json(&deck.edit(DeckEdit::Calibrate)?),
            Self::Observe(subject, name, quality) => {
                to_json(&deck.edit(DeckEdit::Observe(subject, name, quality))?)
            }
            Self::DismissBlindSpot(question) => to_json(&deck.edit(DeckEdit::DismissBlindSpot(question))?),
            Self::ForgetUser(user) => to_json(&deck.edit(DeckEdit::ForgetUser(user))?),
        })
    }
}

impl Knowledge {
    fn of(deck: Guard<knowledge::Knowledge>) -> Self {
        Self { deck, bundles: BTreeMap::new() }
    }

    /// A deck, from a JSON list of `Card`s and `DeckSettings` as JSON.
    pub fn new(cards: &str, settings: Option<&str>) -> Result<Self> {
        Guard::new(|| {
            let cards: Vec<Card> =
                from_json(cards, Code::InvalidConfig).map_err(|error| error.at("`cards`"))?;
            knowledge::Knowledge::with_settings(cards, or_default(settings, Code::InvalidConfig)?)
        })
        .map(Self::of)
    }

    /// The deck that [`save`](Self::save) gave these bytes.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        Guard::new(|| knowledge::Knowledge::load(bytes)).map(Self::of)
    }

    /// Finds the card for a question. `options` is the rest of a `Question`, as JSON.
    pub fn route(&mut self, text: &str, options: Option<&str>) -> Result<Route> {
        self.deck.with(|deck| {
            deck.route(Question { text: text.into(), ..or_default(options, Code::InvalidValue)? })
        })
    }

    /// Runs a [`KnowledgeCommand`], given as JSON, and returns its result as JSON.
    pub fn command(&mut self, command: &str) -> Result<String> {
        self.deck.with(|deck| {
            from_json::<KnowledgeCommand>(command, Code::InvalidValue)?.run(deck, &mut self.bundles)
        })
    }

    /// The cards and all that was learned, which holds questions that were asked.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.deck.with(|deck| Ok(deck.save()))
    }
}
