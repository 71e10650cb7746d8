//! The handle of a deck of cards.

use std::collections::BTreeMap;
use std::path::PathBuf;

use holobiont_core::Text;
use holobiont_core::knowledge::{self, Card, DeckSettings, Gap, Question, Route, Subject, Verdict};
use serde::Deserialize;

use crate::guard::Guard;
use crate::json::{from_json, or_default};
use crate::{Code, Result, to_json};

/// [Cards](knowledge::Knowledge) that answer questions with no model call.
#[derive(Debug)]
pub struct Knowledge {
    deck: Guard<knowledge::Knowledge>,
    /// The folders of the skills that were read, whose other files go with them when they are written.
    #[cfg_attr(not(feature = "store"), expect(dead_code, reason = "there are no files without `store`"))]
    bundles: BTreeMap<Text, PathBuf>,
}

/// What [`Knowledge::command`] takes. One that names no result gives `null`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum KnowledgeCommand {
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
    /// Runs the cards' tests, and gives a `DeckReport`.
    Check,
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
        use KnowledgeCommand as Command;
        self.deck.with(|deck| {
            Ok(match from_json(command, Code::InvalidValue)? {
                Command::Cards => to_json(&deck.cards().collect::<Vec<_>>()),
                Command::Count => to_json(&deck.len()),
                Command::Card(id) => to_json(&deck.card(&id)),
                Command::Add(card) => to_json(&deck.add(*card)?),
                Command::Remove(id) => to_json(&deck.remove(&id)),
                Command::SetCards(cards) => to_json(&deck.set_cards(cards)?),
                Command::Settings => to_json(deck.settings()),
                Command::Configure(settings) => to_json(&deck.configure(settings)?),
                Command::Explain(question) => to_json(&deck.explain(&question)?),
                Command::Context(question) => to_json(&deck.context(&deck.peek(&question)?)),
                Command::Feedback(question, verdict) => to_json(&deck.feedback(question, verdict)?),
                Command::Verify(question, answer) => to_json(&deck.verify(&question, &answer)?),
                Command::Check => to_json(&deck.check()),
                #[cfg(feature = "store")]
                Command::Read(paths) => {
                    let files = holobiont_files::CardFiles::read(paths)?;
                    files.fill(deck)?;
                    self.bundles = files.bundles;
                    to_json(&files.notes)
                }
                #[cfg(feature = "store")]
                Command::Write(path) => {
                    let (cards, synonyms) =
                        (deck.cards().cloned().collect(), deck.settings().synonyms.clone());
                    let bundles = self.bundles.clone();
                    to_json(
                        &holobiont_files::CardFiles { cards, synonyms, bundles, ..Default::default() }
                            .write(&path)?,
                    )
                }
                Command::Scan(times) => to_json(&deck.scan(times)),
                Command::Propose(gap, reply, keep) => to_json(&deck.propose(&gap, &reply, keep)?),
                Command::Proposals => to_json(&deck.growth().proposals()),
                Command::Approve(number, answer) => to_json(&deck.approve(number, answer.as_deref())?),
                Command::Reject(number) => to_json(&deck.reject(number)?),
                Command::RollBack(number) => to_json(&deck.roll_back(number)?),
                Command::Calibrate => to_json(&deck.calibrate()),
                Command::Calibration(embedded) => to_json(&deck.calibration(embedded)),
                Command::Observe(subject, name, quality) => to_json(&deck.observe(subject, &name, quality)?),
                Command::Trust(subject, name) => to_json(&deck.trust(subject, &name)),
                Command::Standings => to_json(&deck.standings()),
                Command::BlindSpots => to_json(&deck.blind_spots()),
                Command::DismissBlindSpot(question) => to_json(&deck.dismiss_blind_spot(&question)),
                Command::ForgetUser(user) => to_json(&deck.forget_user(&user)),
            })
        })
    }

    /// The cards and all that was learned, which holds questions that were asked.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.deck.with(|deck| Ok(deck.save()))
    }
}
