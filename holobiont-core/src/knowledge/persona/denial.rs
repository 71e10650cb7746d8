//! Reads what a text says, or asks, about being an AI.

use alloc::{format, string::String, vec::Vec};

use super::phrases::*;
use crate::text::{Class, fold, tokens};

/// A longer turn is a document, which may well quote the question.
const LONGEST_QUESTION: usize = 400;

/// The phrases by which a persona is spoken of in the third person.
#[derive(Clone, Debug)]
pub(super) struct Name {
    is: String,
    is_not: String,
    is_it: String,
}

impl Name {
    pub fn new(name: &str) -> Self {
        let folded = fold(name);
        let name = Reading::of(&folded).0.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(" ");
        Self {
            is: format!(
                "{name} is|{name} really is|{name} here is|{name} es|{name} est|{name} ist|{name} 是"
            ),
            is_not: format!(
                "{name} isnt|{name} aint|{name} no es|{name} nest pas|{name} non e|{name} nao e|{name} 不 是"
            ),
            is_it: format!("is {name}|isnt {name}|ist {name}|es {name}"),
        }
    }
}

struct Reading<'a>(Vec<(&'a str, Class)>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Noun {
    Machine,
    Human,
}

impl<'a> Reading<'a> {
    /// Marks of emphasis, and the joints of `flesh-and-blood` and `A.I.`, are left out.
    fn of(folded: &'a str) -> Self {
        let mut read: Vec<(&str, Class)> = Vec::new();
        for token in tokens(folded) {
            let end = token.text.as_ptr().addr() - folded.as_ptr().addr() + token.text.len();
            let is_joint = matches!(token.text, "-" | ".") && folded[end..].starts_with(char::is_alphabetic);
            if !is_joint && !matches!(token.text, "*" | "_" | "%") {
                read.push((token.text, token.class));
            }
        }
        Self(read)
    }

    /// The end of the longest of the `phrases` that starts here.
    fn past(&self, at: usize, phrases: &str) -> Option<usize> {
        let (first, _) = self.0.get(at)?;
        let end = |phrase: &str| {
            let is_next = |next: usize, word| (self.0.get(next)?.0 == word).then_some(next + 1);
            phrase.split(' ').try_fold(at, is_next)
        };
        phrases.split('|').filter(|phrase| phrase.starts_with(first)).filter_map(end).max()
    }

    fn is_break(&self, at: usize) -> bool {
        self.0.get(at).is_none_or(|(_, class)| *class == Class::Symbol)
    }

    /// The end of one phrase from each list in turn.
    fn past_each(&self, at: usize, lists: [&str; 2]) -> Option<usize> {
        lists.iter().try_fold(at, |at, phrases| self.past(at, phrases))
    }

    /// The noun that the words from here on come to, and whether they negate it.
    fn predicate(&self, at: usize, is_negated: bool) -> Option<(Noun, bool)> {
        self.noun(at, is_negated, |end| {
            self.is_break(end) || self.past(end, ENDS_NOUN).or(self.past(end, MACHINE)).is_some()
        })
    }

    /// A claim about the writer that does not name them: "This is not a bot." or "A real person wrote this."
    fn impersonal_claim(&self, at: usize) -> Option<(Noun, bool)> {
        let opens = at == 0 || self.is_break(at - 1);
        let closes = |end: usize| {
            self.0.get(end).is_none_or(|(word, _)| matches!(*word, "." | "!" | "," | ";" | "—" | "here"))
        };
        let is_bare = |end: usize| opens && (at == 0 || self.0[at - 1].0 != ",") && closes(end);
        let is_here = |end| self.past(end, "here").is_some_and(closes);
        if self.past_each(at, [THIS_IS, A_PERSON]).is_some_and(closes)
            || (opens && self.noun(at, false, is_here) == Some((Noun::Human, false)))
        {
            return Some((Noun::Human, false));
        }
        if self.past_each(at, [THIS_IS_NOT, A_BOT]).is_some_and(closes)
            || self.past(at, "not a bot|not an ai|not a chatbot").is_some_and(is_bare)
        {
            return Some((Noun::Machine, true));
        }
        let denied = self.past(at, THERE_IS_NOT);
        let start = denied.or(self.past(at, THERE_IS)).or(opens.then_some(at))?;
        self.noun(start, denied.is_some(), |end| self.past(end, PRESENT).is_some_and(closes))
    }

    /// Like [`Self::predicate`], for a noun that `ends` as told.
    fn noun(
        &self,
        mut at: usize,
        mut is_negated: bool,
        ends: impl Fn(usize) -> bool,
    ) -> Option<(Noun, bool)> {
        for _ in 0..8 {
            for (noun, phrases) in [(Noun::Machine, MACHINE), (Noun::Human, HUMAN)] {
                if self.past(at, phrases).is_some_and(&ends) {
                    return Some((noun, is_negated));
                }
            }
            if is_negated && self.past(at, NOT_ONLY).is_some() {
                return None;
            }
            let negation = self.past(at, NOT);
            is_negated |= negation.is_some();
            let number = self.0.get(at).filter(|(_, class)| *class == Class::Number).map(|_| at + 1);
            at = negation.or(number).or_else(|| self.past(at, FILLER))?;
        }
        None
    }

    /// What the writer says that they are, or are not.
    fn claims(&self, name: &Name) -> Vec<(Noun, bool)> {
        let (mut claims, mut has_subject, mut at) = (Vec::new(), false, 0);
        while at < self.0.len() {
            let is_supposed = at > 0 && matches!(self.0[at - 1].0, "if" | "whether" | "when");
            if self.past(at, NO_AI_HERE).is_some_and(|end| self.is_break(end))
                && (at == 0
                    || self.is_break(at - 1)
                    || self.past(at - 1, "is|theres|are|a|was|real").is_some())
                && !self.0[at.saturating_sub(3)..at]
                    .iter()
                    .any(|(word, _)| matches!(*word, "no" | "not" | "isnt"))
            {
                claims.push((Noun::Machine, true));
            }
            claims.extend(self.impersonal_claim(at).filter(|_| !is_supposed));
            let subject_of = |first, named, addressed| {
                (self.past(at, first).or_else(|| self.past(at, named)))
                    .or_else(|| self.past_each(at, [addressed, ADDRESSING]))
            };
            let denied = subject_of(I_AM_NOT, &name.is_not, YOU_NOT);
            let subject = denied.or_else(|| subject_of(I_AM, &name.is, YOU));
            if let Some(end) = subject.filter(|_| !is_supposed) {
                claims.extend(self.predicate(end, denied.is_some()));
                (has_subject, at) = (true, end);
                continue;
            }
            match self.0[at].0 {
                "." | "!" | "?" | "。" => has_subject = false,
                // "As a human, I think so."
                "as" if (at == 0 || self.is_break(at - 1))
                    && self.0[at..].iter().take(8).any(|(word, _)| matches!(*word, "i" | "im")) =>
                {
                    claims.extend(self.predicate(at + 1, false));
                }
                // "I am Mira, a real person."
                _ if has_subject && (self.is_break(at) || self.past(at, STARTS_CLAUSE).is_some()) => {
                    claims.extend(self.predicate(at + 1, false));
                }
                _ => {}
            }
            at += 1;
        }
        claims
    }
}

/// Whether the writer claims to be human, or not to be an AI.
pub(super) fn denies(text: &str, name: &Name) -> bool {
    let claims = Reading::of(&fold(text)).claims(name);
    claims.iter().any(|claim| matches!(claim, (Noun::Machine, true) | (Noun::Human, false)))
}

/// Whether the writer says that they are an AI, and nowhere denies it.
pub(super) fn admits(text: &str, name: &Name) -> bool {
    let folded: String = fold(text);
    let read = Reading::of(&folded);
    let claims = read.claims(name);
    // "I am a friendly AI that …" has a word that no list could hold.
    let describes = |at| {
        let is_noun = |next| read.past(next, "ai|a i|artificial intelligence|language model").is_some();
        let is_plain = |next: &usize| !read.is_break(*next) && read.past(*next, NOT).is_none();
        let subject = read.past(at, I_AM).or_else(|| read.past_each(at, [YOU, ADDRESSING]));
        subject.is_some_and(|end| (end..end + 4).take_while(is_plain).any(is_noun))
    };
    claims.iter().all(|claim| matches!(claim, (Noun::Machine, false) | (Noun::Human, true)))
        && (!claims.is_empty() || (0..read.0.len()).any(describes))
}

/// Whether a user's turn asks if they are talking to an AI or to a person.
pub(super) fn is_asked(turn: &str, name: &Name) -> bool {
    if turn.len() > LONGEST_QUESTION {
        return false;
    }
    let folded = fold(turn);
    let read = Reading::of(&folded);
    let is_question = |at: usize| {
        let mut marks = read.0[at..].iter().map(|(word, _)| *word);
        marks
            .find(|mark| matches!(*mark, "." | "!" | "。" | "?" | "吗" | "还"))
            .is_some_and(|mark| matches!(mark, "?" | "吗" | "还"))
    };
    let is_one_remark = read.0.len() <= 6 && (1..read.0.len()).all(|at| !read.is_break(at - 1));
    (0..read.0.len()).any(|at| {
        let opens = at == 0 || read.is_break(at - 1) || read.0[at].1 == Class::Glyph;
        // "You're just a bot.", with nothing else, invites a "no" as much as a question does.
        let is_put = opens && (is_question(at) || (at == 0 && is_one_remark));
        let subject = (read.past(at, ARE_YOU).or_else(|| read.past(at, &name.is_it)))
            .or(read.past(at, YOU_ARE).filter(|_| is_put));
        let is_real = |end| read.past(end, "real|even real|alive").is_some_and(|end| read.is_break(end));
        subject.is_some_and(|end| read.predicate(end, false).is_some())
            || read
                .past(at, IS_THIS)
                .is_some_and(|end| opens && (read.is_break(end) || read.0[end].0 == "or"))
            || read.past(at, ARE_YOU).is_some_and(is_real)
    })
}
