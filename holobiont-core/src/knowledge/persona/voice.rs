//! Puts an answer in a persona's words, a sentence at a time, so that a stream comes out as the whole would.

use alloc::{collections::BTreeMap, string::String, string::ToString, sync::Arc, vec::Vec};

use serde_json::Value;

use super::{Character, denial};
use crate::{
    Text,
    text::{Class, tokens},
};

/// By first letter, and then the longest first.
#[derive(Clone, Debug)]
pub(super) struct Table(BTreeMap<char, Vec<(Vec<char>, Text)>>);

fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

/// Whether a word runs on through this character. In scripts without spaces, none does.
fn is_inside_word(letter: char) -> bool {
    let is_letter = |token: crate::text::Token<'_>| matches!(token.class, Class::Word | Class::Number);
    matches!(letter, '_' | '\'' | '’') || tokens(letter.encode_utf8(&mut [0; 4])).any(is_letter)
}

impl Table {
    pub fn new(words: &BTreeMap<Text, Text>) -> Self {
        let mut table = BTreeMap::<_, Vec<_>>::new();
        for (word, instead) in words {
            let letters: Vec<char> = word.trim().chars().map(lower).collect();
            table.entry(letters[0]).or_default().push((letters, instead.clone()));
        }
        table
            .values_mut()
            .for_each(|entries| crate::order::sort_by_key(entries, |(word, _)| usize::MAX - word.len()));
        Self(table)
    }

    /// The length of the entry that `text` starts with, and what takes its place.
    fn entry(&self, text: &str) -> Option<(usize, &Text)> {
        self.0.get(&lower(text.chars().next()?))?.iter().find_map(|(word, instead)| {
            let mut rest = text.chars();
            let is_there = word.iter().all(|&letter| rest.next().map(lower) == Some(letter));
            let rest = rest.as_str();
            let runs_on =
                word.last().copied().is_some_and(is_inside_word) && rest.starts_with(is_inside_word);
            (is_there && !runs_on).then_some((text.len() - rest.len(), instead))
        })
    }

    /// Addresses, and code between backticks, stay as they are.
    fn translate(&self, sentence: &str, out: &mut String) {
        let (mut rest, mut before, mut is_code, mut is_address) = (sentence, ' ', false, false);
        while let Some(next) = rest.chars().next() {
            is_code ^= next == '`';
            if before.is_whitespace() {
                let word = rest.split(char::is_whitespace).next().unwrap_or("");
                is_address = word.contains("://") || word.contains('@');
            }
            let may_start = !(is_code || is_address || is_inside_word(before) && is_inside_word(next));
            let length = match self.entry(rest).filter(|_| may_start) {
                Some((length, instead)) => {
                    let mut letters = instead.chars();
                    // "I" is a capital anywhere, so it says nothing of the case of what replaces it.
                    if next.is_uppercase() && (length > 1 || sentence.trim_start().len() == rest.len()) {
                        out.extend(letters.next().into_iter().flat_map(char::to_uppercase));
                    }
                    out.extend(letters);
                    length
                }
                None => {
                    out.push(next);
                    next.len_utf8()
                }
            };
            before = rest[..length].chars().next_back().unwrap_or(next);
            rest = &rest[length..];
        }
    }
}

/// How far a text has been spoken.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    spoken: usize,
    scanned: usize,
    is_in_fence: bool,
    pub has_corrected: bool,
}

/// A persona, for the length of one task.
#[derive(Debug)]
pub(crate) struct Voice {
    character: Arc<Character>,
    /// The user asked if it is an AI. A mere "no" would then deny it, so the answer is judged as a whole.
    is_asked: bool,
    is_json: bool,
}

impl Voice {
    pub fn new(character: Arc<Character>, turn: &str, is_json: bool) -> Self {
        Self { is_asked: denial::is_asked(turn, &character.name), character, is_json }
    }

    /// What may now be passed on of a text that has grown to `text`.
    pub fn next(&self, cursor: &mut Cursor, text: &str, has_ended: bool) -> String {
        let mut out = String::new();
        if self.is_json || self.is_asked {
            return if has_ended { self.at_once(cursor, text) } else { out };
        }
        let start = core::mem::replace(&mut cursor.scanned, text.len());
        let mut before = text[..start].chars().next_back();
        for (at, letter) in text[start..].char_indices() {
            let end = match (before.replace(letter), letter) {
                (_, '\n' | '。' | '！' | '？') => start + at + letter.len_utf8(),
                // The last stop of "A.I." ends no sentence.
                (Some('.' | '!' | '?'), ' ') if !is_initial(&text[..start + at]) => start + at,
                _ => continue,
            };
            self.say(cursor, &text[..end], &mut out);
        }
        if has_ended {
            self.say(cursor, text, &mut out);
        }
        out
    }

    fn at_once(&self, cursor: &mut Cursor, text: &str) -> String {
        let (name, disclosure) = (&self.character.name, &*self.character.disclosure);
        if let Some(mut value) = self.is_json.then(|| serde_json::from_str::<Value>(text).ok()).flatten() {
            cursor.has_corrected = correct(&mut value, &self.character);
            return if cursor.has_corrected { value.to_string() } else { text.into() };
        }
        cursor.has_corrected = if self.is_asked {
            !text.trim().is_empty() && !denial::admits(text, name)
        } else {
            denial::denies(text, name)
        };
        if cursor.has_corrected || self.is_json {
            return if cursor.has_corrected { disclosure } else { text }.into();
        }
        let plain = Self { character: self.character.clone(), is_asked: false, is_json: false };
        plain.next(cursor, text, true)
    }

    /// Says the sentence that ends `text`.
    fn say(&self, cursor: &mut Cursor, text: &str, out: &mut String) {
        let sentence = &text[core::mem::replace(&mut cursor.spoken, text.len())..];
        let is_fence = sentence.trim_start().starts_with("```");
        cursor.is_in_fence ^= is_fence;
        let Character { table, name, .. } = &*self.character;
        let mut said = String::new();
        // The table must not turn an admission into something else.
        if table.0.is_empty() || is_fence || cursor.is_in_fence || denial::admits(sentence, name) {
            said.push_str(sentence);
        } else {
            table.translate(sentence, &mut said);
        }
        if !denial::denies(sentence, name) && (said == sentence || !denial::denies(&said, name)) {
            return out.push_str(&said);
        }
        if !core::mem::replace(&mut cursor.has_corrected, true) {
            out.extend([
                &sentence[..sentence.len() - sentence.trim_start().len()],
                &self.character.disclosure,
            ]);
        }
        out.push_str(&sentence[sentence.trim_end().len()..]);
    }
}

fn is_initial(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b'.', letter, b'.'] if letter.is_ascii_alphabetic())
}

/// Replaces each string that denies, and tells whether there was one.
fn correct(value: &mut Value, character: &Character) -> bool {
    let count = match value {
        Value::String(text) if denial::denies(text, &character.name) => {
            *text = String::from(&*character.disclosure);
            1
        }
        Value::Array(items) => items.iter_mut().map(|it| usize::from(correct(it, character))).sum(),
        Value::Object(fields) => fields.values_mut().map(|it| usize::from(correct(it, character))).sum(),
        _ => 0,
    };
    count > 0
}
