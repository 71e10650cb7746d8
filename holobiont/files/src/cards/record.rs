//! One card as a file has it: names and values. Every format comes through here.

use holobiont_core::knowledge::{Card, Mode, Test};
use holobiont_core::{Json, Result, Text};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Place, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Id,
    Title,
    Question,
    When,
    Keywords,
    NotWhen,
    Answer,
    Parts,
    Body,
    Function,
    Mode,
    Domain,
    Scope,
    Source,
    Version,
    Tests,
    Embeddings,
    Metadata,
    Term,
    Synonyms,
}

/// Each field's own name, and then what else people call it.
#[rustfmt::skip]
const NAMES: [(Field, &[&str]); 20] = [
    (Field::Question, &["question", "questions", "q", "query", "frage", "pregunta", "pergunta", "domanda", "vraag", "问题", "問題", "質問"]),
    (Field::Answer, &["answer", "answers", "a", "response", "reply", "execute", "definition", "antwort", "réponse", "respuesta", "resposta", "risposta", "antwoord", "答案", "回答"]),
    (Field::Id, &["id", "intent"]),
    (Field::Title, &["title", "name"]),
    (Field::When, &["when", "examples", "example", "triggers", "utterance", "utterances", "patterns", "alternative questions"]),
    (Field::NotWhen, &["not_when", "not for", "exclusions"]),
    (Field::Tests, &["tests", "test"]),
    (Field::Keywords, &["keywords"]),
    (Field::Parts, &["parts"]),
    (Field::Body, &["body", "text", "content"]),
    (Field::Function, &["function"]),
    (Field::Mode, &["mode"]),
    (Field::Domain, &["domain"]),
    (Field::Scope, &["scope"]),
    (Field::Source, &["source"]),
    (Field::Version, &["version"]),
    (Field::Embeddings, &["embeddings"]),
    (Field::Metadata, &["metadata"]),
    (Field::Term, &["term"]),
    (Field::Synonyms, &["synonyms", "synonym", "phrase"]),
];

impl Field {
    /// A sheet may number its columns: "Question 1", "Question 2".
    pub fn named(name: &str) -> Option<Self> {
        let name = names::fold(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':'));
        let is_it = |known: &&str| known.chars().filter(|c| !matches!(c, '_' | ' ')).eq(name.chars());
        NAMES.iter().find(|(_, known)| known.iter().any(is_it)).map(|(field, _)| *field)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(field, _)| *field == self).map_or("", |(_, names)| names[0])
    }

    /// The names by which a header is recognised, the usual ones first.
    pub fn all_names() -> Vec<&'static str> {
        let (own, others) =
            (NAMES.iter().map(|(_, names)| names[0]), NAMES.iter().flat_map(|(_, names)| &names[1..]));
        own.chain(others.copied()).collect()
    }

    /// What parts the entries of a list that is typed as one text, beside a new line. A sentence may hold a comma.
    pub fn separators(self) -> &'static [char] {
        match self {
            Self::When | Self::Tests => &['|', ';', '；'],
            Self::NotWhen | Self::Keywords | Self::Synonyms => &['|', ';', '；', ',', '，', '、'],
            Self::Question | Self::Parts => &['|'],
            _ => &[],
        }
    }
}

/// A text from a cell or a line. A list or an object may be written as JSON, and so may a text with escapes.
pub(super) fn typed(text: &str) -> Value {
    let text = text.trim();
    let may_be_json = text.starts_with(['[', '{']) || text.starts_with('"') && text.contains('\\');
    may_be_json.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_else(|| text.into())
}

pub(super) struct Record {
    pub place: Place,
    pub fields: Vec<(String, Value)>,
}

impl Record {
    fn values(&self, field: Field) -> impl Iterator<Item = &Value> {
        self.fields.iter().filter(move |(name, _)| Field::named(name) == Some(field)).map(|(_, value)| value)
    }

    /// The entries that give one field.
    pub fn only(&self, field: Field) -> impl Iterator<Item = (String, Value)> {
        self.values(field).map(move |value| (field.name().to_owned(), value.clone()))
    }

    pub fn has(&self, field: Field) -> bool {
        self.values(field).any(|value| !is_blank(value))
    }

    /// Its phrases, each with its term, if it is an entry of the synonym table and no card.
    pub fn synonyms(&self) -> Result<Option<Vec<(Text, Text)>>> {
        if !self.has(Field::Term) || self.has(Field::Answer) || self.has(Field::Body) {
            return Ok(None);
        }
        let mut pairs = Vec::new();
        for term in self.values(Field::Term) {
            for phrases in self.values(Field::Synonyms) {
                pairs.extend(
                    self.list(Field::Synonyms, phrases)?.into_iter().map(|phrase| (phrase, text(term))),
                );
            }
        }
        Ok(Some(pairs))
    }

    pub fn card(&self) -> Result<Card> {
        let (mut card, mut given) = (Card::default(), Vec::new());
        for (name, value) in self.fields.iter().filter(|(_, value)| !is_blank(value)) {
            let Some(field) = Field::named(name) else {
                self.refuse_slip(name)?;
                card.metadata.insert(name.clone(), self.json(name, value)?);
                continue;
            };
            if field.separators().is_empty() && given.contains(&field) {
                return Err(self
                    .place
                    .error(format_args!("`{name:.64}` gives the card a second `{}`", field.name())));
            }
            given.push(field);
            match field {
                Field::Id => card.id = text(value),
                Field::Title | Field::Term => card.title = text(value),
                Field::Answer => card.answer = self.prose(name, value)?,
                Field::Body => card.body = self.prose(name, value)?,
                Field::Question | Field::When | Field::Keywords | Field::Synonyms => {
                    card.when.extend(self.list(field, value)?);
                }
                Field::NotWhen => card.not_when.extend(self.list(field, value)?),
                Field::Parts => card.parts.extend(self.list(field, value)?),
                Field::Tests => card.tests.extend(self.tests(value)?),
                Field::Function => card.function = Some(text(value)),
                Field::Mode => card.mode = self.mode(value)?,
                Field::Domain => card.domain = Some(text(value)),
                Field::Scope => card.scope = Some(text(value)),
                Field::Source => card.source = Some(text(value)),
                Field::Version => card.version = Some(text(value)),
                Field::Embeddings => card.embeddings = self.parse(name, value)?,
                Field::Metadata => match value {
                    Value::Object(entries) => {
                        for (key, value) in entries {
                            card.metadata.insert(key.clone(), self.json(name, value)?);
                        }
                    }
                    _ => drop(card.metadata.insert(name.clone(), self.json(name, value)?)),
                },
            }
        }
        Ok(card)
    }

    /// Sheets have columns of their own, so an unknown name is an error only if it looks like a slip.
    fn refuse_slip(&self, name: &str) -> Result<()> {
        let needed =
            [Field::Question, Field::Answer, Field::NotWhen, Field::Function, Field::Title, Field::When];
        let absent = needed.into_iter().filter(|field| self.values(*field).next().is_none());
        match names::closest(name, absent.map(Field::name)) {
            Some(meant) => {
                Err(self.place.error(format_args!("unknown field `{name:.64}`; did you mean `{meant}`?")))
            }
            None => Ok(()),
        }
    }

    fn prose(&self, name: &str, value: &Value) -> Result<Text> {
        match value {
            Value::Array(lines) if lines.len() == 1 => self.prose(name, &lines[0]),
            Value::Array(_) | Value::Object(_) => Err(self
                .place
                .error(format_args!("`{name:.64}` must be one text; a list of points is `parts`"))),
            _ => Ok(text(value)),
        }
    }

    pub fn list(&self, field: Field, value: &Value) -> Result<Vec<Text>> {
        let entries: Vec<Text> = match value {
            Value::Array(items) if items.iter().all(|item| !item.is_array() && !item.is_object()) => {
                items.iter().map(text).collect()
            }
            Value::Array(_) | Value::Object(_) => {
                let hint = "in YAML, an entry that holds \": \" needs double quotes around it";
                return Err(self
                    .place
                    .error(format_args!("`{}` must be a list of texts ({hint})", field.name())));
            }
            _ if field == Field::Question => {
                entries(&unwrapped(&text(value)), field.separators()).map(Text::from).collect()
            }
            _ => entries(&text(value), field.separators()).map(Text::from).collect(),
        };
        Ok(entries.into_iter().filter(|entry| !entry.is_empty()).collect())
    }

    fn tests(&self, value: &Value) -> Result<Vec<Test>> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.test(item)).collect(),
            Value::Object(_) => Ok(vec![self.test(value)?]),
            _ => Ok(entries(&text(value), Field::Tests.separators()).map(test).collect()),
        }
    }

    fn test(&self, value: &Value) -> Result<Test> {
        match value {
            // As YAML reads `- not: a question`.
            Value::Object(fields) if fields.len() == 1 && fields.contains_key("not") => {
                Ok(Test { question: text(&fields["not"]), excluded: true, ..Test::default() })
            }
            Value::Object(_) | Value::Array(_) => self.parse("tests", value),
            _ => Ok(test(&text(value))),
        }
    }

    fn mode(&self, value: &Value) -> Result<Mode> {
        serde_json::from_value(text(value).to_lowercase().into()).map_err(|_| {
            self.place
                .error(format_args!("`mode` must be answer, context or decline, not {:.40?}", text(value)))
        })
    }

    fn parse<T: DeserializeOwned>(&self, name: &str, value: &Value) -> Result<T> {
        T::deserialize(value)
            .map_err(|cause| self.place.error(format_args!("`{name:.64}`: {:.300}", cause.to_string())))
    }

    fn json(&self, name: &str, value: &Value) -> Result<Json> {
        Json::try_from(value).map_err(|error| error.at(format_args!("{}: `{name:.64}`", self.place)))
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

pub(super) fn text(value: &Value) -> Text {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Null => Text::default(),
        other => other.to_string().into(),
    }
}

/// The text after a list's bullet or number.
pub(super) fn bulleted(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match after_number.len() < line.len() {
        true => after_number.strip_prefix(['.', ')']),
        false => line.strip_prefix(['-', '*', '+', '•']),
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map(str::trim)
}

/// One question may run over several lines, and its first ("Hello!") must not become a question by itself.
fn unwrapped(text: &str) -> String {
    const MARKS: [char; 2] = ['?', '？'];
    let is_list = !text.ends_with(MARKS) || text.lines().all(|line| bulleted(line).is_some());
    let end = |line: &str| if is_list || line.ends_with(MARKS) { "\n" } else { " " };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(|line| [line, end(line)]).collect()
}

fn entries<'a>(text: &'a str, separators: &'static [char]) -> impl Iterator<Item = &'a str> {
    let lines = text.lines().map(|line| bulleted(line).unwrap_or(line));
    lines.flat_map(move |line| line.split(separators)).map(str::trim).filter(|entry| !entry.is_empty())
}

/// A question, `not: a question`, or `a question => what the answer must hold`.
pub(super) fn test(written: &str) -> Test {
    let denied = written.split_once(':').filter(|(word, _)| word.trim().eq_ignore_ascii_case("not"));
    let rest = denied.map_or(written, |(_, question)| question);
    let (question, expect) = rest.split_once("=>").map_or((rest, None), |(asked, said)| (asked, Some(said)));
    Test {
        question: question.trim().into(),
        excluded: denied.is_some(),
        expect: expect.map(|text| text.trim().into()),
        embedding: None,
    }
}
