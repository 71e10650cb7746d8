//! Whether an answer is the expected one, and whether two answers say the same.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;

use super::normalise::{conclusion, is_currency, is_number, normalise, opens_with_number, same_tokens};
use super::{json_in, same_json, whole_json};

const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
const OPPOSITES: [[&str; 2]; 2] = [["yes", "no"], ["true", "false"]];

/// Marks that dress a sentence and carry none of its meaning.
fn is_dressing(c: char) -> bool {
    ".,;:!?'\"`()[]‘’“”。，、：；！？".contains(c)
}

/// Whether `answer` gives `expected`, in whatever sentence, case or spelling of a number.
pub(crate) fn is_expected(answer: &str, expected: &str) -> bool {
    let expected = expected.trim();
    gives(answer, expected) || has_decimal_comma(expected) && gives(answer, &expected.replace(',', "."))
}

/// As spreadsheets save numbers in much of the world. `1,250` is left to mean thousands.
fn has_decimal_comma(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = text.trim_start_matches('-').split_once(',');
    parts
        .is_some_and(|(whole, part)| is_digits(whole) && is_digits(part) && (part.len() != 3 || whole == "0"))
}

fn gives(answer: &str, expected: &str) -> bool {
    if answer.trim() == expected {
        return true;
    }
    if let Some(wanted) = structured(expected) {
        return json_in(answer).is_some_and(|(_, given)| same_json(&given, &wanted));
    }
    let is_meant = |c: char| !is_dressing(c) && !is_currency(c) && (c != '-' || expected.contains(" -"));
    let mut symbols: Vec<char> = expected.chars().filter(|&c| !c.is_alphanumeric() && is_meant(c)).collect();
    crate::order::sort_by(&mut symbols, Ord::cmp);
    let wanted = normalise(expected, is_meant);
    let stated = conclusion(answer);
    let concluded = stated.unwrap_or(answer);
    // C, C++ and C# differ whichever of them is expected.
    let given = normalise(concluded, |c| matches!(c, '+' | '#') || symbols.binary_search(&c).is_ok());
    let word = wanted.trim();
    if word.is_empty() || given == wanted {
        return !word.is_empty();
    }
    let mut words = given.split_whitespace();
    if !word.contains(' ') && (is_number(word) || spelled(word).is_some()) {
        let comes_first = stated.is_some_and(|stated| opens_with_number(stated) && !stated.contains('='));
        let mut numbers = words.clone().filter(|token| is_number(token));
        let in_digits = if comes_first { numbers.next() } else { numbers.next_back() };
        let Some(number) = in_digits.or_else(|| words.rfind(|token| spelled(token).is_some())) else {
            return false;
        };
        let digits =
            |token: &str| spelled(token).map_or_else(|| String::from(token), |value| value.to_string());
        // "twenty one" is not 1.
        let is_part = given
            .split_whitespace()
            .rev()
            .skip_while(|token| *token != number)
            .nth(1)
            .and_then(spelled)
            .is_some();
        return digits(number) == digits(word)
            && !is_part
            && is_affirmed(&given, &[" ", number, " "].concat());
    }
    if let Some(pair) = OPPOSITES.iter().find(|pair| pair.contains(&word)) {
        return words.find(|token| pair.contains(token)) == Some(word) && is_affirmed(&given, &wanted);
    }
    if word.len() == 1 && word.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return chosen_letter(concluded, stated.is_some())
            .is_some_and(|letter| letter.eq_ignore_ascii_case(word));
    }
    is_affirmed(&given, &wanted)
}

fn spelled(word: &str) -> Option<usize> {
    NUMBER_WORDS
        .split(' ')
        .position(|known| known == word)
        .map(|at| if at > 20 { (at - 18) * 10 } else { at })
}

/// Whether `wanted` stands in `given` at least once without a negation before it.
fn is_affirmed(given: &str, wanted: &str) -> bool {
    let negated = |at: usize| [" not", "n t"].iter().any(|negation| given[..at].ends_with(negation));
    given.match_indices(wanted).any(|(at, _)| !negated(at))
}

/// The option that an answer to a multiple-choice question picks: its first letter that stands alone as a
/// capital or as in "b)". Unless the answer `was_stated`, the "A" or "I" that begins a sentence is none.
fn chosen_letter(answer: &str, was_stated: bool) -> Option<&str> {
    let mut words = answer.split_whitespace().enumerate().peekable();
    while let Some((at, word)) = words.next() {
        let letter = word.trim_matches(|c: char| !c.is_alphanumeric());
        let in_prose =
            words.peek().is_some_and(|(_, next)| next.starts_with(char::is_lowercase) && *next != "is");
        let is_word = matches!(word, "A" | "I") && in_prose && !(was_stated && at == 0);
        let is_marked = |c: char| c.is_ascii_uppercase() || (c.is_ascii_lowercase() && word.contains(')'));
        if letter.len() == 1 && letter.starts_with(is_marked) && !is_word {
            return Some(letter);
        }
    }
    None
}

/// How far two answers say the same, in `0..=1`: field by field for JSON, and otherwise all or nothing.
///
/// It errs toward 0: a false disagreement costs a call, a false agreement a wrong answer.
pub(crate) fn agreement(a: &str, b: &str) -> f64 {
    if a.trim().is_empty() || b.trim().is_empty() {
        return 0.0;
    }
    if a == b {
        return 1.0;
    }
    if let Some(a) = structured(a)
        && let Some(b) = structured(b)
    {
        return shared_fields(&a, &b);
    }
    let essence = |answer| {
        let bare = conclusion(answer)
            .unwrap_or(answer)
            .trim_matches(|c: char| c.is_whitespace() || ".!*\"'`。".contains(c));
        let option = bare.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        option.filter(|letter| letter.len() == 1).unwrap_or(bare)
    };
    f64::from(same_tokens(essence(a), essence(b)))
}

fn structured(text: &str) -> Option<Value> {
    memchr::memchr2(b'{', b'[', text.as_bytes())?;
    whole_json(text).map(|(_, value)| value).filter(|value| value.is_object() || value.is_array())
}

fn shared_fields(a: &Value, b: &Value) -> f64 {
    let (shared, fields) = match (a, b) {
        (Value::Object(a), Value::Object(b)) => (
            a.iter().filter_map(|(key, a)| Some(shared_fields(a, b.get(key)?))).sum(),
            a.len() + b.keys().filter(|key| !a.contains_key(*key)).count(),
        ),
        (Value::Array(a), Value::Array(b)) => {
            (a.iter().zip(b).map(|(a, b)| shared_fields(a, b)).sum(), a.len().max(b.len()))
        }
        _ => (f64::from(same_json(a, b)), 1),
    };
    if fields == 0 { 1.0 } else { shared / fields as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expected_answer_is_found_however_it_is_dressed() {
        for (answer, expected) in [
            ("The capital is **Lima**.", "lima"),
            ("17 + 25 = 42.", "42"),
            ("It costs $1,250.50", "1250.5"),
            ("The answer is 42, from 6 times 7", "42"),
            ("Answer: 6 * 7 = 42", "42"),
            ("So x is -3", "-3"),
            ("about .5", "0.5"),
            ("It is 1250.5", "1250,50"),
            ("Es sind 0,5 Liter.", "0,5"),
            ("There are four.", "4"),
            ("A good guess is (B).", "B"),
            ("b", "(B)"),
            ("Yes, there is no doubt.", "yes"),
            ("首都是北京。", "北京"),
            ("ÉCOLE", "école"),
            ("```json\n{\"b\": 2.0, \"a\": 1}\n```", r#"{"a":1,"b":2}"#),
            ("It is written in C++.", "C++"),
            ("The answer is A because B is too small.", "A"),
            ("The answer is b) Lima", "B"),
            ("The balance is -$5.", "-5"),
            ("18 dollars", "$18"),
            ("It is 4.", "four"),
            ("forty", "40"),
            ("Jean Paul", "Jean-Paul"),
            ("The answer is as follows:\n\nParis", "Paris"),
            ("Paris. I hope this answer is helpful!", "Paris"),
            ("The answer is found by adding 17 and 25, giving 42.", "42"),
        ] {
            assert!(is_expected(answer, expected), "{answer:?} gives {expected:?}");
        }
    }

    #[test]
    fn a_near_miss_is_wrong() {
        for (answer, expected) in [
            ("142", "42"),
            ("The answer is not 42.", "42"),
            ("The answer is A because B is too small.", "B"),
            ("The balance is -$5.", "5"),
            ("twenty-one", "1"),
            ("42 less 2 is 40", "42"),
            ("-42", "42"),
            ("10-3", "-3"),
            ("4.2", "42"),
            ("1.25", "1,250"),
            ("Limassol", "Lima"),
            ("It is not Lima.", "Lima"),
            ("It isn't Lima.", "Lima"),
            ("Lima is large. The answer is Quito.", "Lima"),
            ("A fair guess is C.", "A"),
            ("No, though some say yes.", "yes"),
            ("That is not true.", "true"),
            ("a - b", "a + b"),
            ("", "..."),
            (r#"{"a": 1, "b": 3}"#, r#"{"a":1,"b":2}"#),
        ] {
            assert!(!is_expected(answer, expected), "{answer:?} does not give {expected:?}");
        }
    }

    #[test]
    fn answers_agree_on_their_conclusions() {
        assert_eq!(agreement("6 × 7, so the answer is 42.", "Final answer: **42.0**"), 1.0);
        assert_eq!(agreement("The answer is (C)", "c"), 1.0);
        assert_eq!(agreement("return a - b", "return a * b"), 0.0);
        assert_eq!(agreement("Approve order 123", "Reject order 123"), 0.0);
        assert_eq!(agreement("", ""), 0.0);
        for frame in ["The answer is as follows:\n\n#", "#. I hope this answer is helpful!", "# [1]"] {
            assert_eq!(agreement(&frame.replace('#', "Quito"), &frame.replace('#', "Lima")), 0.0, "{frame}");
        }
    }

    #[test]
    fn structured_answers_agree_field_by_field() {
        let baseline = r#"{"name": "Ana", "age": 30, "tags": ["a", "b"], "city": "Porto"}"#;
        assert_eq!(agreement(baseline, r#"{"age": 30.0, "name": "Ana", "tags": ["a", "c"]}"#), 2.5 / 4.0);
    }
}
