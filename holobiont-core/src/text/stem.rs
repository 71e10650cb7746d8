//! A light English stemmer.

use super::{hash, join};

/// Endings that turn one part of speech into another, longest first.
const DERIVED: [&str; 12] =
    ["ication", "ation", "ment", "ness", "ity", "ion", "ate", "ive", "ful", "al", "ly", "y"];

/// One hash for the forms of a folded English word: `cancel`, `cancelled` and `cancellations` share theirs.
/// Words of other alphabets keep their own.
pub(crate) fn stem(word: &str) -> u64 {
    if word.len() <= 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return hash(word);
    }
    let word = singular(word);
    let inflected = ["ing", "ed"].iter().find_map(|ending| word.strip_suffix(ending));
    match inflected.filter(|root| root.len() > 1 && root.bytes().any(is_vowel) && !word.ends_with("eed")) {
        Some(root) if is_short(root) => with_silent_e(root),
        Some(root) => underived(root),
        None => match word.strip_suffix('e') {
            Some(root) if is_short(root) && root.len() > 2 => with_silent_e(root),
            _ => underived(word),
        },
    }
}

fn singular(word: &str) -> &str {
    let keeps_its_s = ["ss", "us", "is"].iter().any(|ending| word.ends_with(ending)) || word == "news";
    if keeps_its_s { word } else { word.strip_suffix('s').unwrap_or(word) }
}

/// Keeps `plane` and `planed` apart from `plan` and `planned`.
fn with_silent_e(root: &str) -> u64 {
    match root {
        "us" => hash("use"),
        "ag" => hash("age"),
        _ => join(hash(root), 0),
    }
}

fn underived(word: &str) -> u64 {
    let long_enough = |root: &&str| root.len() >= 5;
    let mut root = DERIVED
        .iter()
        .chain(&["at", "iv", "iti", "itie"])
        .find_map(|ending| word.strip_suffix(ending).filter(long_enough))
        .unwrap_or(word);
    while root.len() > 3 {
        match root.as_bytes() {
            [.., b'e' | b'i' | b'y'] => root = &root[..root.len() - 1],
            [.., before, last] if before == last => root = &root[..root.len() - 1],
            _ => break,
        }
    }
    hash(root)
}

/// Whether a root is one syllable that ends in a single vowel and a single consonant.
fn is_short(root: &str) -> bool {
    match root.as_bytes() {
        [onset @ .., vowel, last] => {
            is_vowel(*vowel)
                && !is_vowel(*last)
                && !matches!(last, b'w' | b'x')
                && !onset.iter().copied().any(is_vowel)
        }
        _ => false,
    }
}

fn is_vowel(byte: u8) -> bool {
    matches!(byte, b'a' | b'e' | b'i' | b'o' | b'u' | b'y')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_share_a_stem() {
        for forms in [
            "cancel cancels cancelled canceling cancellations",
            "live lives lived living",
            "plan plans planned planning",
            "policy policies",
            "verify verified verification",
            "create created creating",
            "use uses used using",
            "box boxes",
            "address addresses",
            "deliver delivered delivery deliveries",
        ] {
            let mut stems = forms.split(' ').map(stem);
            let first = stems.next();
            assert!(stems.all(|other| Some(other) == first), "{forms}");
        }
    }

    #[test]
    fn other_words_stay_apart() {
        for (one, other) in [("plan", "plane"), ("car", "care"), ("not", "note"), ("new", "news")] {
            assert_ne!(stem(one), stem(other), "{one}");
        }
    }
}
