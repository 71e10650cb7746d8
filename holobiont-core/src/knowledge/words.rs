//! A text as the words that cards and memory are matched by.

use alloc::string::String;

use crate::{
    limits,
    text::{Class, Token, ends, fold, hash, join, stem, tokens},
};

/// One word, number or glyph of a folded text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// The same for all forms of the word.
    pub stem: u64,
    pub class: Class,
    /// Whether it is grammar, which says little about a topic. A few cards are too few to learn that from.
    pub common: bool,
    /// Whether it is a glyph straight after another.
    pub continues: bool,
}

/// The folded question, or the two ends of a long one.
pub(super) fn gist(text: &str) -> String {
    match ends(text, limits::QUESTION_BYTES) {
        [whole, ""] => fold(whole),
        parts => fold(&parts.join(" ")),
    }
}

pub(super) fn words(folded: &str) -> impl Iterator<Item = Word<'_>> {
    let mut after_glyph = false;
    tokens(folded).filter_map(move |token| {
        let (text, class) = (token.text, token.class);
        let continues = core::mem::replace(&mut after_glyph, class == Class::Glyph) && after_glyph;
        let (stem, common) = match class {
            Class::Symbol => return None,
            Class::Word => (stem(text), is_common(text)),
            Class::Number => (hash(text), false),
            Class::Glyph => (hash(text), text.starts_with(is_common_glyph)),
        };
        Some(Word { text, stem, class, common, continues })
    })
}

/// Equal for texts that differ only in spacing and the punctuation of a sentence. `C++` is not `C#`.
pub(super) fn fingerprint(folded: &str) -> u64 {
    digest(tokens(folded))
}

/// The fingerprint of a question as it was asked, by which a journal names it without its text.
pub(crate) fn fingerprint_of(question: &str) -> u64 {
    fingerprint(&fold(question))
}

/// The fingerprint of the example that has `{number}` wherever this text has a number, if it has one.
pub(super) fn template(folded: &str) -> Option<u64> {
    let blanked = tokens(folded)
        .flat_map(|token| tokens(if token.class == Class::Number { "{number}" } else { token.text }));
    folded.contains(|letter: char| letter.is_ascii_digit()).then(|| digest(blanked))
}

fn digest<'a>(tokens: impl Iterator<Item = Token<'a>>) -> u64 {
    tokens
        .filter(|token| !matches!(token.text, "." | "," | "?" | "!" | "。" | "、" | "¿" | "¡"))
        .fold(0, |so_far, token| join(so_far, hash(token.text)))
}

/// Whether a turn may mean something else in another conversation, as "how long does that take?" does.
pub(crate) fn leans_on_earlier_turns(turn: &str) -> bool {
    let folded = gist(turn);
    let points_back = |word: Word| {
        let pointers = "it that thats this they them these those one ones same instead 它 这 那 這";
        pointers.split(' ').any(|pointer| pointer == word.text)
    };
    let goes_on = ["and ", "what about ", "how about "].iter().any(|start| folded.trim().starts_with(start));
    goes_on || words(&folded).any(points_back) || words(&folded).filter(|word| !word.common).count() < 2
}

/// Negations are absent on purpose: they change what is asked.
#[rustfmt::skip]
fn is_common(word: &str) -> bool {
    matches!(word.as_bytes(),
        b"a" | b"about" | b"all" | b"also" | b"am" | b"an" | b"and" | b"any" | b"are" | b"as" | b"at" | b"be"
        | b"been" | b"being" | b"but" | b"by" | b"can" | b"could" | b"did" | b"do" | b"does" | b"doing"
        | b"for" | b"from" | b"get" | b"got" | b"had" | b"has" | b"have" | b"he" | b"her" | b"him" | b"his"
        | b"how" | b"i" | b"if" | b"im" | b"in" | b"into" | b"is" | b"it" | b"its" | b"ive" | b"just"
        | b"know" | b"let" | b"like" | b"may" | b"me" | b"might" | b"much" | b"must" | b"my" | b"need"
        | b"of" | b"on" | b"or" | b"our" | b"please" | b"shall" | b"she" | b"should" | b"so" | b"some"
        | b"tell" | b"than" | b"that" | b"thats" | b"the" | b"their" | b"them" | b"then" | b"there"
        | b"these" | b"they" | b"this" | b"those" | b"to" | b"us" | b"very" | b"want" | b"was" | b"we"
        | b"were" | b"what" | b"whats" | b"when" | b"where" | b"which" | b"who" | b"why" | b"will" | b"with"
        | b"would" | b"you" | b"your")
}

#[rustfmt::skip]
fn is_common_glyph(glyph: char) -> bool {
    matches!(glyph,
        '的' | '了' | '是' | '在' | '我' | '你' | '他' | '她' | '它' | '们' | '吗' | '呢' | '吧' | '啊' | '么' | '什'
        | '怎' | '为' | '哪' | '这' | '那' | '个' | '和' | '与' | '就' | '都' | '也' | '还' | '该' | '要' | '会' | '能'
        | '有' | '谁' | '們' | '嗎' | '麼' | '為' | '這' | '個' | '與' | '還' | '該' | '會' | '誰')
}
