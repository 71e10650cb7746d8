//! A card, its tests, and a question.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use crate::{
    Json, Text,
    error::{Result, ensure},
    knowledge::{
        input::{check_embedding, check_name, check_size, is_default},
        words::words,
    },
    limits,
    text::fold,
};

/// What a card does with a question that it is accepted for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CardMode"))]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Answers it, with no model call.
    #[default]
    Answer,
    /// Gives a model something to answer from.
    Context,
    /// Refuses it, in the words of the card's answer.
    Decline,
}

/// One thing that is known, and when it applies. Only an `id` or a `title` is required.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Card {
    /// Unique in the deck. Left empty, it is the title.
    pub id: Text,
    /// Its name, which is matched too.
    #[serde(alias = "name", skip_serializing_if = "str::is_empty")]
    pub title: Text,
    /// Questions and phrases that it should catch.
    #[serde(alias = "examples", alias = "triggers", skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Text>,
    /// Phrases that rule it out, whatever its score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_when: Vec<Text>,
    /// What it says. This is matched only if the card has neither `when` nor `body`.
    #[serde(alias = "execute", skip_serializing_if = "str::is_empty")]
    pub answer: Text,
    /// Sub-points of the answer. They are not matched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Text>,
    /// A passage that is matched, for a card that is a document.
    #[serde(alias = "text", skip_serializing_if = "str::is_empty")]
    pub body: Text,
    /// The name of a host function that gives the answer. The host runs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<Text>,
    /// Whether it answers, adds context or declines.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// Its subject group. A question may be kept to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<Text>,
    /// The limits within which the answer holds, to show with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Text>,
    /// Where it comes from. Cards of one source share its trust.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Text>,
    /// The owner's label for this revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Text>,
    /// Questions that measure it. They are never matched against.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
    /// The host's embeddings, usually of the title and of each `when`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub embeddings: Vec<Vec<f32>>,
    /// Anything else that should travel with the card.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, Json>,
}

/// A question that a card should catch, or should leave. A plain string is one that it should catch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CardTest"))]
#[serde(from = "WrittenTest")]
pub struct Test {
    /// As a user would put it.
    pub question: Text,
    /// Whether the card must *not* be the one that it goes to.
    #[serde(skip_serializing_if = "is_default")]
    pub excluded: bool,
    /// Text that the answer must contain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Text>,
    /// The host's embedding of the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedding: Option<Vec<f32>>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "WrittenCardTest"))]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "a test is a question, or has `question` and optionally `excluded`, `expect`, `embedding`"
)]
enum WrittenTest {
    Plain(Text),
    Full { question: Text, excluded: Option<bool>, expect: Option<Text>, embedding: Option<Vec<f32>> },
}

impl From<WrittenTest> for Test {
    fn from(written: WrittenTest) -> Self {
        match written {
            WrittenTest::Plain(question) => Self { question, ..Self::default() },
            WrittenTest::Full { question, excluded, expect, embedding } => {
                Self { question, excluded: excluded.unwrap_or_default(), expect, embedding }
            }
        }
    }
}

impl From<&str> for Test {
    fn from(question: &str) -> Self {
        Self { question: question.into(), ..Self::default() }
    }
}

impl Card {
    /// Whether a question that is kept to `domain` sees it.
    pub(super) fn is_in(&self, domain: Option<&str>) -> bool {
        domain.zip(self.domain.as_deref()).is_none_or(|(asked, own)| asked.eq_ignore_ascii_case(own))
    }

    /// A card that gives `answer` to questions like those in `when`.
    pub fn new<'a>(id: &str, when: impl IntoIterator<Item = &'a str>, answer: &str) -> Self {
        let when = when.into_iter().map(Text::from).collect();
        Self { id: id.into(), when, answer: answer.into(), ..Self::default() }
    }

    /// All that the card says: its answer, or else its body, and then its parts, one a line.
    pub fn reply(&self) -> String {
        let mut reply = String::from(if self.answer.is_empty() { &*self.body } else { &*self.answer });
        for part in &self.parts {
            reply.extend([if reply.is_empty() { "- " } else { "\n- " }, part]);
        }
        reply
    }

    /// Refuses a card that a deck would refuse for what it says.
    pub fn validate(&self) -> Result<()> {
        self.clone().checked(&mut None).map(drop)
    }

    /// The prose that is matched. Answers cause false matches, so they serve only when nothing else can.
    pub(super) fn passage(&self) -> &str {
        if self.when.is_empty() && self.body.is_empty() { &self.answer } else { &self.body }
    }

    /// Fills in the id and checks everything.
    pub(super) fn checked(mut self, width: &mut Option<usize>) -> Result<Self> {
        if self.id.is_empty() {
            self.id = self.title.clone();
        }
        ensure!(!self.id.is_empty(), InvalidValue, "a card needs an id or a title");
        self.check(width).map_err(|error| error.at(format_args!("card {:.64?}", self.id)))?;
        Ok(self)
    }

    fn check(&self, width: &mut Option<usize>) -> Result<()> {
        check_name("its id", Some(&self.id))?;
        for (what, name) in [
            ("its function", &self.function),
            ("its domain", &self.domain),
            ("its source", &self.source),
            ("its version", &self.version),
        ] {
            check_name(what, name.as_deref())?;
        }
        let lists = [&self.when, &self.not_when, &self.parts];
        let entries = lists.map(Vec::len).iter().sum::<usize>() + self.tests.len() + self.embeddings.len();
        check_size("it", entries, "entries in its lists", limits::CARD_ENTRIES)?;
        let texts = lists.into_iter().flatten().chain([&self.title, &self.answer, &self.body]);
        let tests = self.tests.iter().flat_map(|test| test.expect.iter().chain([&test.question]));
        let metadata = self.metadata.iter().map(|(name, value)| name.len() + value.as_str().len());
        let bytes = texts.chain(tests).chain(&self.scope).map(|text| text.len()).chain(metadata).sum();
        check_size("it", bytes, "bytes of text", limits::CARD_BYTES)?;
        for phrase in &self.not_when {
            check_size("a not_when", phrase.len(), "bytes", limits::NAME_BYTES)?;
            let has_words = words(&fold(phrase)).next().is_some();
            ensure!(has_words, InvalidValue, "the not_when {phrase:.64?} has no word to look for");
        }
        let of_tests = self.tests.iter().filter_map(|test| test.embedding.as_ref());
        self.embeddings.iter().chain(of_tests).try_for_each(|vector| check_embedding(Some(vector), width))
    }
}

/// What a user asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    /// The words.
    pub text: Text,
    /// Keeps the search to cards of this domain and cards of none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<Text>,
    /// Who asked, so that [`forget_user`](super::Knowledge::forget_user) can erase the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Text>,
    /// The host's embedding of the text, from the model that embedded the cards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedding: Option<Vec<f32>>,
}

impl Question {
    pub(super) fn check(&self, mut width: Option<usize>) -> Result<()> {
        check_size("the question", self.text.len(), "bytes", limits::TASK_BYTES)?;
        check_name("the domain", self.domain.as_deref())?;
        check_name("the user", self.user.as_deref())?;
        check_embedding(self.embedding.as_deref(), &mut width)
    }

    pub(super) fn is_long(&self) -> bool {
        self.text.len() > limits::QUESTION_BYTES
    }
}

impl From<&str> for Question {
    fn from(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl From<&Test> for Question {
    fn from(test: &Test) -> Self {
        Self { text: test.question.clone(), embedding: test.embedding.clone(), ..Self::default() }
    }
}
