//! One spelling for the many ways to type a text.

use alloc::string::String;

use unicode_normalization::UnicodeNormalization;

/// Removes what varies between two people who type the same words: case, width, ligatures, accents,
/// apostrophes and invisible characters. `Ｄon’t CAFÉ` becomes `dont cafe`.
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    if text.is_ascii() {
        push_ascii(text, &mut folded);
        return folded;
    }
    // Spaces and ideographs have one form and join with nothing, so only what lies between them needs tables.
    let mut start = 0;
    for (at, fixed) in text.char_indices().filter(|&(_, c)| c == ' ' || is_ideograph(c)) {
        push_any(&text[start..at], &mut folded);
        folded.push(fixed);
        start = at + fixed.len_utf8();
    }
    push_any(&text[start..], &mut folded);
    folded
}

/// Whether it is one of the unified Han characters in which nearly all Chinese is written.
pub(super) fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{4E00}'..='\u{9FFF}')
}

fn push_ascii(text: &str, folded: &mut String) {
    let start = folded.len();
    text.split('\'').for_each(|part| folded.push_str(part));
    folded[start..].make_ascii_lowercase();
}

fn push_any(text: &str, folded: &mut String) {
    match text {
        "" => {}
        _ if text.is_ascii() => push_ascii(text, folded),
        _ => push_unicode(text, folded),
    }
}

/// Going through upper case joins what lower case alone leaves apart: ß and ss, ς and σ, ı and i.
fn push_unicode(text: &str, folded: &mut String) {
    let letters = text.nfkd().filter(|&c| !is_optional(c));
    folded.extend(letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc());
}

fn is_optional(c: char) -> bool {
    matches!(c,
        '\'' | '’' | 'ʼ'
        | '\u{300}'..='\u{36F}' // Latin, Greek and Cyrillic accents
        | '\u{591}'..='\u{5BD}' | '\u{5C1}'..='\u{5C2}' // Hebrew points
        | '\u{640}' | '\u{64B}'..='\u{652}' | '\u{670}' // Arabic stretching and short vowels
        | '\u{AD}' | '\u{200C}'..='\u{200F}' | '\u{2060}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}')
}

/// The start and the end of a text, about `bytes` in all: a long request says what it wants at one of
/// the two. A text that fits comes back whole, with an empty end.
pub(crate) fn ends(text: &str, bytes: usize) -> [&str; 2] {
    if text.len() <= bytes {
        return [text, ""];
    }
    let (head, tail) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    [&text[..head], &text[tail..]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ways_of_typing_a_word_fold_to_one() {
        for (typed, plain) in [
            ("Ｄon’t CAFÉ", "don't cafe"),
            ("cafe\u{301}", "café"),
            ("Straße", "STRASSE"),
            ("ΟΔΟΣ", "οδός"),
            ("İSTANBUL", "istanbul"),
            ("\u{FEFF}ﬁne", "fine"),
            ("ｶﾞｽ", "ガス"),
            ("كَتَبَ", "كتب"),
        ] {
            assert_eq!(fold(typed), fold(plain));
        }
        assert_ne!(fold("ガス"), fold("カス"));
        assert_eq!(fold("한국어"), "한국어");
    }

    #[test]
    fn the_short_cuts_change_nothing() {
        let alphabet: alloc::vec::Vec<_> =
            "aZ' 字鿿？ß\u{301}\u{3099}\u{94D}カｶﾞΣ한\u{1100}\u{1161}".chars().collect();
        let mut rng = crate::Rng::new(1);
        for _ in 0..2000 {
            let text: String = (0..6).map(|_| alphabet[rng.below(alphabet.len())]).collect();
            let mut by_tables = String::new();
            push_unicode(&text, &mut by_tables);
            assert_eq!(fold(&text), by_tables);
        }
    }

    #[test]
    fn a_long_text_is_cut_between_characters() {
        assert_eq!(ends("short", 8), ["short", ""]);
        assert_eq!(ends("一二三四五", 8), ["一", "五"]);
    }
}
