//! Hashed words, pairs and character n-grams.

use super::{Class, tokens};

/// Stands for the start and the end of a text or a word.
const EDGE: u64 = 1;
/// A longer word is a key or an encoded file, whose tail says nothing.
const WORD_CHARS: usize = 32;

/// What a feature was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// A word or a number, or two neighbouring glyphs.
    Word,
    /// Two neighbouring tokens other than two glyphs, or a token at the start or end of the text.
    Pair,
    /// Three or four neighbouring characters of a word.
    Gram,
    /// One glyph.
    Glyph,
    /// One punctuation mark, sign or emoji.
    Symbol,
}

/// Calls `emit` with the kind and hash of every feature of a folded text, repeats included.
/// The hash of a word is [`hash`] of it. Pairs reach across symbols.
pub(crate) fn features(folded: &str, mut emit: impl FnMut(Kind, u64)) {
    let (mut previous, mut after_glyph) = (EDGE, false);
    for token in tokens(folded) {
        let own = hash(token.text);
        let is_glyph = token.class == Class::Glyph;
        if token.class == Class::Symbol {
            emit(Kind::Symbol, own);
            after_glyph = false;
            continue;
        }
        emit(if is_glyph { Kind::Glyph } else { Kind::Word }, own);
        emit(if is_glyph && after_glyph { Kind::Word } else { Kind::Pair }, join(previous, own));
        if !is_glyph {
            grams(token.text, |gram| emit(Kind::Gram, gram));
        }
        (previous, after_glyph) = (own, is_glyph);
    }
    if previous != EDGE {
        emit(Kind::Pair, join(previous, EDGE));
    }
}

/// Calls `emit` with the hash of each run of three and of four characters in `<word>`.
fn grams(word: &str, mut emit: impl FnMut(u64)) {
    const BITS: u32 = 21;
    const THREE: u64 = (1 << (3 * BITS)) - 1;
    let mut window = EDGE;
    for (seen, c) in word.chars().take(WORD_CHARS).map(u64::from).chain([EDGE]).enumerate() {
        if seen >= 2 {
            emit(join(window, c));
        }
        window = (window << BITS | c) & THREE;
        if seen >= 1 {
            emit(mix(window));
        }
    }
}

/// FNV-1a, mixed so that any of its bits may serve as a shorter hash.
pub(crate) fn hash(text: &str) -> u64 {
    mix(text
        .bytes()
        .fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)))
}

/// The hash of `first` followed by `second`.
pub(crate) fn join(first: u64, second: u64) -> u64 {
    mix(mix(first).wrapping_add(second))
}

/// The finaliser of SplitMix64.
fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 31
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    fn of(kind: Kind, text: &str) -> Vec<u64> {
        let mut found = Vec::new();
        features(text, |made_from, hash| found.extend((made_from == kind).then_some(hash)));
        found
    }

    #[test]
    fn a_text_has_words_pairs_and_grams() {
        assert_eq!(of(Kind::Word, "my card!"), [hash("my"), hash("card")]);
        assert_eq!(of(Kind::Pair, "my card!").len(), 3);
        assert_eq!(of(Kind::Pair, "my card!"), of(Kind::Pair, "my, card"));
        assert_eq!(of(Kind::Gram, "card").len(), 4 + 3);
        features("", |kind, _| panic!("an empty text has a {kind:?}"));
    }

    #[test]
    fn a_typo_keeps_some_grams() {
        let right = of(Kind::Gram, "declined");
        assert_eq!(of(Kind::Gram, "declimed").iter().filter(|gram| right.contains(gram)).count(), 8);
    }

    #[test]
    fn neighbouring_glyphs_are_words_within_a_clause() {
        assert_eq!(of(Kind::Word, "退款,好"), [join(hash("退"), hash("款"))]);
        assert_eq!(of(Kind::Glyph, "退款,好").len(), 3);
    }
}
