use alloc::string::String;

use unicode_normalization::UnicodeNormalization;

/// Removes what varies between two people who type the same words: case, width, ligatures, accents,
/// apostrophes and invisible characters. `Ｄon’t CAFÉ` becomes `dont cafe`.
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    if text.is_ascii() {
        text.split('\'').for_each(|part| folded.push_str(part));
        folded.make_ascii_lowercase();
    } else {
        // Going through upper case joins what lower case alone leaves apart: ß and ss, ς and σ, ı and i.
        let letters = text.nfkd().filter(|&c| !is_optional(c));
        folded.extend(letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc());
    }
    folded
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
    fn a_long_text_is_cut_between_characters() {
        assert_eq!(ends("short", 8), ["short", ""]);
        assert_eq!(ends("一二三四五", 8), ["一", "五"]);
    }
}
