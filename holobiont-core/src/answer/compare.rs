//! Whether an answer is the expected one, and whether two answers say the same.

use serde_json::Value;

use super::normalise::{conclusion, is_number, normalise};
use super::{json_in, same_json};

const SMALL_NUMBERS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
];
const OPPOSITES: [[&str; 2]; 2] = [["yes", "no"], ["true", "false"]];

/// Marks that dress a sentence and carry none of its meaning.
fn is_dressing(c: char) -> bool {
    ".,;:!?'\"`()[]‘’“”。，、：；！？".contains(c)
}

/// Whether `answer` gives `expected`, in whatever sentence, case or spelling of a number.
pub(crate) fn is_expected(answer: &str, expected: &str) -> bool {
    let expected = expected.trim();
    if answer.trim() == expected {
        return true;
    }
    if let Some(wanted) = structured(expected) {
        return json_in(answer).is_some_and(|(_, given)| same_json(&given, &wanted));
    }
    let mut symbols: alloc::vec::Vec<char> =
        expected.chars().filter(|c| !c.is_alphanumeric() && !is_dressing(*c)).collect();
    symbols.sort_unstable();
    let wanted = normalise(expected, |c| !is_dressing(c));
    // C, C++ and C# differ whichever of them is expected.
    let kept = |c| matches!(c, '+' | '#') || symbols.binary_search(&c).is_ok();
    let concluded = conclusion(answer);
    let given = normalise(concluded, kept);
    let word = wanted.trim();
    if word.is_empty() {
        return false;
    }
    if given == wanted {
        return true;
    }
    let mut words = given.split_whitespace();
    if is_number(word) && !word.contains(' ') {
        let was_stated = concluded.len() < answer.len() && !concluded.contains('=');
        let mut numbers = words.clone().filter(|token| is_number(token));
        return match if was_stated { numbers.next() } else { numbers.next_back() } {
            Some(number) => number == word,
            None => {
                words.rev().find_map(|w| SMALL_NUMBERS.iter().position(|n| *n == w))
                    == Some(word.parse().unwrap_or(usize::MAX))
            }
        };
    }
    if let Some(pair) = OPPOSITES.iter().find(|pair| pair.contains(&word)) {
        return words.find(|token| pair.contains(token)) == Some(word) && is_affirmed(&given, &wanted);
    }
    if word.len() == 1 && word.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return chosen_letter(concluded).is_some_and(|letter| letter.eq_ignore_ascii_case(word));
    }
    is_affirmed(&given, &wanted)
}

/// Whether `wanted` stands in `given` at least once without a negation before it.
fn is_affirmed(given: &str, wanted: &str) -> bool {
    let negated = |at: usize| [" not", "n t"].iter().any(|negation| given[..at].ends_with(negation));
    given.match_indices(wanted).any(|(at, _)| !negated(at))
}

/// The option that an answer to a multiple-choice question picks: its first capital letter that stands
/// alone and is not the "A" or "I" that begins a sentence.
fn chosen_letter(answer: &str) -> Option<&str> {
    let mut words = answer.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let letter = word.trim_matches(|c: char| !c.is_alphanumeric());
        let in_prose = words.peek().is_some_and(|next| next.starts_with(char::is_lowercase) && *next != "is");
        let is_word = matches!(word, "A" | "I") && in_prose;
        if letter.len() == 1 && letter.starts_with(|c: char| c.is_ascii_uppercase()) && !is_word {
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
    if let (Some(a), Some(b)) = (structured(a), structured(b)) {
        return shared_fields(&a, &b);
    }
    let essence = |answer| {
        let bare = conclusion(answer).trim_matches(|c: char| c.is_whitespace() || ".!*\"'`。".contains(c));
        let option = bare.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        normalise(option.filter(|letter| letter.len() == 1).unwrap_or(bare), |_| true)
    };
    let (a, b) = (essence(a), essence(b));
    f64::from(a == b && !a.trim().is_empty())
}

fn structured(text: &str) -> Option<Value> {
    json_in(text).map(|(_, value)| value).filter(|value| value.is_object() || value.is_array())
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
            ("There are four.", "4"),
            ("A good guess is (B).", "B"),
            ("b", "(B)"),
            ("Yes, there is no doubt.", "yes"),
            ("首都是北京。", "北京"),
            ("ÉCOLE", "école"),
            ("```json\n{\"b\": 2.0, \"a\": 1}\n```", r#"{"a":1,"b":2}"#),
            ("It is written in C++.", "C++"),
        ] {
            assert!(is_expected(answer, expected), "{answer:?} gives {expected:?}");
        }
    }

    #[test]
    fn a_near_miss_is_wrong() {
        for (answer, expected) in [
            ("142", "42"),
            ("42 less 2 is 40", "42"),
            ("-42", "42"),
            ("10-3", "-3"),
            ("4.2", "42"),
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
    }

    #[test]
    fn structured_answers_agree_field_by_field() {
        let baseline = r#"{"name": "Ana", "age": 30, "tags": ["a", "b"], "city": "Porto"}"#;
        assert_eq!(agreement(baseline, r#"{"age": 30.0, "name": "Ana", "tags": ["a", "c"]}"#), 2.5 / 4.0);
    }
}
