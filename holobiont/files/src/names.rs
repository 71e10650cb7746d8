//! Names as people type them.

use unicode_normalization::UnicodeNormalization;

/// Whether two names differ only in letter case, spaces and punctuation between words.
pub(crate) fn same(one: &str, other: &str) -> bool {
    // Every field that a row lacks is compared with all that it has, and the first letters mostly settle it.
    if let ([one, ..], [other, ..]) = (one.as_bytes(), other.as_bytes())
        && one.is_ascii_alphabetic()
        && other.is_ascii_alphabetic()
        && !one.eq_ignore_ascii_case(other)
    {
        return false;
    }
    one == other || letters(one).eq(letters(other))
}

pub(crate) fn fold(name: &str) -> String {
    letters(name).collect()
}

/// What the spellings of one type or arm share. They may differ in case, in a final full stop, and in how
/// their letters are encoded.
pub(crate) fn label(name: &str) -> String {
    let name = name.trim().trim_end_matches('.');
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkc().flat_map(char::to_lowercase).collect()
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '"')).flat_map(char::to_lowercase)
}

/// The known name of which `name` is most likely a misspelling.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = letters(name).take(64).collect();
    let slips = |known: &str| strsim::osa_distance(&name, &fold(known));
    let near = known.into_iter().filter(|known| slips(known) <= (known.len() / 4).min(3));
    near.min_by_key(|known| slips(known))
}
