//! Gathers what a request holds beyond a task, as the extras that carry it to a model.

use std::borrow::Cow;
use std::collections::BTreeMap;

use holobiont_core::{Extras, Json, Message, Speaker, Text};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::object::Object;
use crate::provider::Protocol;
use crate::serve::error::Refusal;

/// What a budget reserves for an image. Its bytes say nothing, and the dearest models count about this many.
const IMAGE_TOKENS: u64 = 50_000;
/// More names than this would not help anyone.
const MOST_NAMES: usize = 16;
/// Fields by which some server would write more, or on another model, than a budget has reserved for.
const BEYOND_BUDGETS: [&str; 6] = ["n", "best_of", "n_cmpl", "n_predict", "max_new_tokens", "models"];

pub(super) struct Cargo<'a> {
    /// The client's protocol.
    own: Protocol,
    fields: BTreeMap<Cow<'a, str>, &'a RawValue>,
    /// The same in the other protocol, as far as it has words for them.
    translation: BTreeMap<&'static str, Value>,
    translated: Vec<Text>,
    untranslated: Vec<Text>,
    tokens: u64,
}

impl<'a> Cargo<'a> {
    pub fn new(own: Protocol) -> Self {
        let (translated, untranslated) = Default::default();
        Self {
            own,
            fields: BTreeMap::new(),
            translation: BTreeMap::new(),
            translated,
            untranslated,
            tokens: 0,
        }
    }

    fn other(&self) -> Protocol {
        match self.own {
            Protocol::Anthropic => Protocol::OpenAi,
            Protocol::OpenAi => Protocol::Anthropic,
        }
    }

    /// A field that goes along to a model of the client's protocol, and that no answer depends on.
    pub fn hint(&mut self, name: impl Into<Cow<'a, str>>, value: &'a RawValue) {
        self.fields.insert(name.into(), value);
    }

    /// A field that must arrive, and that the other protocol calls `other`.
    pub fn translate(&mut self, name: &'static str, value: &'a RawValue, other: (&'static str, Value)) {
        self.hint(name, value);
        self.translation.insert(other.0, other.1);
        note(&mut self.translated, name);
    }

    /// The translation of a field that has been given, to add to.
    pub fn translation_of(&mut self, name: &'static str) -> &mut Value {
        self.translation.entry(name).or_default()
    }

    /// Something that must arrive, and that both protocols can say.
    pub fn require(&mut self, name: &str) {
        note(&mut self.translated, name);
    }

    pub fn image(&mut self) {
        self.tokens += IMAGE_TOKENS;
    }

    /// Something that only the client's protocol can say.
    pub fn foreign(&mut self, name: &str, value: &RawValue) {
        self.tokens += value.get().len() as u64;
        note(&mut self.untranslated, name);
    }

    /// Text that a model reads, though no message's `content` has it.
    pub fn unseen(&mut self, value: &RawValue) {
        self.tokens += value.get().len() as u64;
    }

    /// A field that only the client's protocol has.
    pub fn foreign_field(&mut self, name: impl Into<Cow<'a, str>>, value: &'a RawValue) {
        let name = name.into();
        self.foreign(&name, value);
        self.hint(name, value);
    }

    /// Each protocol has its own meaning for a conversation that the assistant ends.
    pub fn last_turn(&mut self, messages: &[Message]) {
        if messages.last().is_some_and(|last| last.role == Speaker::Assistant) {
            self.foreign("messages that end with the assistant's turn", RawValue::NULL);
        }
    }

    /// Has `message` sent as `own` in the client's protocol and, if given, as `other` in the other.
    pub fn keep(
        &self,
        message: &mut Message,
        own: &impl Serialize,
        other: Option<Value>,
    ) -> Result<(), Refusal> {
        message.native.insert(self.own.name().into(), to_json(own)?);
        if let Some(other) = other {
            message.native.insert(self.other().name().into(), to_json(&other)?);
        }
        Ok(())
    }

    /// The extras, with all the fields of the request that nothing has taken.
    pub fn finish(mut self, request: Object<'a>) -> Result<Extras, Refusal> {
        for (name, value) in request.rest() {
            if BEYOND_BUDGETS.contains(&&*name) {
                return Err(Refusal::field(
                    &name,
                    "it is not supported: a request gets one answer, within its budget",
                ));
            }
            self.foreign_field(name, value);
        }
        let mut extras = Extras { tokens: Some(self.tokens), ..Extras::default() };
        let is_required = !self.translated.is_empty() || !self.untranslated.is_empty();
        if is_required || !self.fields.is_empty() {
            extras.fields.insert(self.own.name().into(), to_json(&self.fields)?);
        }
        if is_required && self.untranslated.is_empty() {
            extras.fields.insert(self.other().name().into(), to_json(&self.translation)?);
        }
        // A refusal should name what stands in the way.
        extras.required = if self.untranslated.is_empty() { self.translated } else { self.untranslated };
        Ok(extras)
    }
}

fn note(names: &mut Vec<Text>, name: &str) {
    if names.len() < MOST_NAMES && names.iter().all(|known| **known != *name) {
        names.push(name.into());
    }
}

fn to_json(value: &impl Serialize) -> Result<Json, Refusal> {
    Ok(serde_json::to_string(value).expect("every key is a string").parse()?)
}
