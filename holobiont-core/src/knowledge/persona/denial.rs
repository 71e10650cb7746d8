//! Reads what a text says, or asks, about being an AI.
//!
//! It knows the plain ways of putting that in English, Chinese, French, German, Italian, Portuguese and
//! Spanish. Each list is of folded phrases with `|` between them, and a space between any two tokens.

use alloc::{format, string::String, vec::Vec};

use crate::text::{Class, fold, tokens};

const I_AM: &str = "i am|im|i really am|i m|i be|you are talking to|youre talking to|you are talking with|\
youre talking with|you are speaking to|youre speaking to|you are speaking with|youre speaking with|\
you are chatting with|youre chatting with|soy|je suis|ich bin|sono|sou|我 是|我 就 是|我 真 的 是|我 当 然 是";
const I_AM_NOT: &str = "i aint|nope , not|nah , not|i have never been|ive never been|\
you are not talking to|youre not talking to|you arent talking to|you are not speaking to|youre not speaking to|\
you are not speaking with|youre not speaking with|you are not chatting with|youre not chatting with|no soy|je ne suis pas|je suis pas|non sono|\
nao sou|我 不 是|我 才 不 是|我 并 不 是|我 可 不 是|我 真 的 不 是|我 当 然 不 是";
/// Denials with no subject of their own.
const NO_AI_HERE: &str = "no ai here|no bot here|no bots here|no robot here|no robots here|real person here|\
real human here|human is typing this|person is typing this|born , not programmed|born , not built";
const NOT: &str = "not|no|never|neither|nor|hardly|kein|keine|nicht|不 是";
/// After a negation these add to the noun, and deny nothing.
const NOT_ONLY: &str = "just|only|merely|simply|nur|solo";
const ARE_YOU: &str = "are you|are u|r u|r you|arent you|am i talking to|am i talking with|am i speaking to|\
am i speaking with|am i chatting with|am i chatting to|bist du|sind sie|es tu|etes vous|你 是 不 是";
/// These ask only in a sentence with the mark of a question.
const YOU_ARE: &str = "you are|youre|you|eres|es usted|tu es|vous etes|sei|voce e|\
你 是|你 不 是|您 是";
/// "This" may be anything, so here the whole question counts.
const IS_THIS: &str = "is this a bot|is this an ai|is this ai|is this a chatbot|is this a real person|is this a human|\
is this a real human|is there a human behind this|is there a real person behind this|human or ai|ai or human";
const FILLER: &str = "a|an|,|some|any|kind of|sort of|type of|just|only|merely|simply|really|actually|definitely|\
certainly|absolutely|totally|truly|indeed|in fact|of course|even|very|very much|quite|completely|entirely|fully|\
percent|most|as|real|actual|genuine|live|living|breathing|normal|ordinary|regular|mere|made of|large|\
real life|year old|soulless|mindless|lifeless|cold|dumb|\
un|une|una|uno|um|uma|ein|eine|echter|echte|wirklich|vrai|vraie|vraiment|vero|vera|ser|etre|essere|\
一 个|一 名|个|什 么|真 正 的|真 实 的|活 生 生 的|普 通|真 的";
const MACHINE: &str = "ai|a i|artificial intelligence|artificial|bot|chatbot|chat bot|robot|machine|computer|\
program|software|algorithm|llm|language model|neural network|virtual assistant|automated|chatgpt|\
ia|inteligencia artificial|intelligence artificielle|intelligenza artificiale|maquina|macchina|programa|\
programme|robo|ki|kunstliche intelligenz|roboter|maschine|programm|人 工 智 能|机 器 人|机 器|程 序|语 言 模 型";
const HUMAN: &str = "human being|human|person|flesh and blood|flesh and bone|real man|real woman|real girl|\
real boy|real guy|regular guy|humano|humana|persona|pessoa|humain|humaine|personne|mensch|umano|umana|真 人|人 类|活 人|人";
/// What may follow the noun. Any other word makes it part of something else, such as "a human rights lawyer".
const ENDS_NOUN: &str = "and|or|nor|but|not|so|who|that|with|like|just|as|too|at all|after all|though|really|\
actually|here|now|right|then|either|of any|in any|i|im|you|lol|haha|being|model|assistant|system|agent|\
named|called|living|typing|talking|created|made|built|trained|from|behind|man|woman|girl|boy|guy|male|female|\
y|o|e|et|ou|und|oder|sondern|como|comme|wie|real|reale|reelle|de verdad|de verdade|de carne|\
吗|啊|呀|哦|啦|呢|吧|还 是|不 是|助 手";
const STARTS_CLAUSE: &str = "and|but|nor|y|et|und|sondern|而";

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

    /// The noun that the words from here on come to, and whether they negate it.
    fn predicate(&self, mut at: usize, mut is_negated: bool) -> Option<(Noun, bool)> {
        for _ in 0..8 {
            for (noun, phrases) in [(Noun::Machine, MACHINE), (Noun::Human, HUMAN)] {
                let ends = |end| {
                    self.is_break(end) || self.past(end, ENDS_NOUN).or(self.past(end, MACHINE)).is_some()
                };
                if self.past(at, phrases).is_some_and(ends) {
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
            let is_supposed = at > 0 && matches!(self.0[at - 1].0, "if" | "whether");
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
            let denied = self.past(at, I_AM_NOT).or_else(|| self.past(at, &name.is_not));
            let subject = denied.or_else(|| self.past(at, I_AM)).or_else(|| self.past(at, &name.is));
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
        read.past(at, I_AM).is_some_and(|end| (end..end + 4).take_while(is_plain).any(is_noun))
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
