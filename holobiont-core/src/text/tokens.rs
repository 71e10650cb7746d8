//! Splits a text in any script.

use alloc::string::String;

use unicode_normalization::char::is_combining_mark;

use super::fold::{fold, is_ideograph};

/// What a token is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A run of letters, or of letters and digits.
    Word,
    /// A run of digits.
    Number,
    /// One character, with its marks, of a script that puts no spaces between words.
    Glyph,
    /// One punctuation mark, sign or emoji.
    Symbol,
}

/// A piece of a folded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub class: Class,
}

/// The tokens of a folded text, in order.
pub(crate) fn tokens(folded: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut rest = folded;
    core::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{200B}');
        let first = rest.chars().next()?;
        let is_word = is_letter(first);
        let continues = |c: char| (is_word && is_letter(c)) || is_mark(c);
        let after_first = &rest[first.len_utf8()..];
        let text;
        (text, rest) = rest.split_at(rest.len() - after_first.trim_start_matches(continues).len());
        let class = match is_word {
            true if text.chars().all(char::is_numeric) => Class::Number,
            true => Class::Word,
            false if is_ideograph(first) || first.is_alphanumeric() => Class::Glyph,
            false => Class::Symbol,
        };
        Some(Token { text, class })
    })
}

/// The folded words of a text, each between spaces. One such string is in another only as whole words.
pub(crate) fn spaced_words(text: &str) -> String {
    let folded = fold(text);
    let words = tokens(&folded).filter(|token| token.class != Class::Symbol);
    words.flat_map(|token| [" ", token.text]).chain([" "]).collect()
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || (!c.is_ascii() && !is_unspaced(c) && c.is_alphanumeric())
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && !is_ideograph(c) && is_combining_mark(c)
}

fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{E00}'..='\u{EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{2E80}'..='\u{A4CF}' // Han, kana, Bopomofo, Yi
        | '\u{AC00}'..='\u{D7AF}' // Hangul has spaces, but joins its particles to the word
        | '\u{F900}'..='\u{FAFF}'
        | '\u{20000}'..='\u{3FFFF}')
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    fn split(text: &str) -> Vec<&str> {
        tokens(text).map(|token| token.text).collect()
    }

    #[test]
    fn every_script_is_split() {
        assert_eq!(split(" pay $20, ok?\n"), ["pay", "$", "20", ",", "ok", "?"]);
        assert_eq!(split("用iphone15付款🙂"), ["用", "iphone15", "付", "款", "🙂"]);
        assert_eq!(split("नमस्ते दुनिया"), ["नमस्ते", "दुनिया"]);
        assert_eq!(split("ที่นี่"), ["ที่", "นี่"]);
        assert!(split(" \t\0").is_empty());
    }

    #[test]
    fn tokens_are_classed() {
        let classes: Vec<_> = tokens("a1 12 字。").map(|token| token.class).collect();
        assert_eq!(classes, [Class::Word, Class::Number, Class::Glyph, Class::Symbol]);
    }
}
