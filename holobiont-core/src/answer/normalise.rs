//! One spelling for each word and number, so that answers can be compared as strings.

use alloc::string::String;

/// What follows a reply's last "the answer is" or "Answer:". If that opens with a number or an option,
/// the lines after it only explain.
pub(super) fn conclusion(reply: &str) -> Option<&str> {
    const MARKER: &str = "answer";
    let concludes = |at: usize| {
        reply.get(at..at + MARKER.len()).filter(|word| word.eq_ignore_ascii_case(MARKER))?;
        let before = reply[..at].trim_end_matches(['*', '#', ' ']);
        let follows = |word: &str| {
            before
                .get(before.len().wrapping_sub(word.len())..)
                .is_some_and(|end| end.eq_ignore_ascii_case(word))
        };
        let is_announced = before.is_empty()
            || ["\n", ".", "the", "final", "correct", "right", "my"].into_iter().any(follows);
        let rest = reply[at + MARKER.len()..].trim_start_matches(['*', ' ']);
        let is = rest.strip_prefix("is").filter(|rest| !rest.starts_with(char::is_alphanumeric));
        let stated = is.or_else(|| rest.strip_prefix(':'))?.trim_start_matches([':', '*', ' ', '\n']);
        Some(stated).filter(|stated| is_announced && !stated.is_empty())
    };
    let stated = memchr::memchr2_iter(b'a', b'A', reply.as_bytes()).rev().find_map(concludes)?;
    let paragraph = stated.split("\n\n").next().unwrap_or(stated);
    let is_bare = paragraph.trim_matches(|c: char| !c.is_alphanumeric()).chars().count() == 1
        || opens_with_number(paragraph);
    Some(if is_bare && !paragraph.contains('\n') { paragraph } else { stated })
}

pub(super) fn opens_with_number(text: &str) -> bool {
    starts_with_digit(text.trim_start_matches(|c: char| !c.is_alphanumeric()))
}

pub(super) fn is_currency(c: char) -> bool {
    matches!(c, '$' | '€' | '£' | '¥' | '₹')
}

/// The words, numbers and `kept` symbols of `text`, in lower case, each with a space on both sides.
pub(super) fn normalise(text: &str, kept: impl Fn(char) -> bool) -> String {
    let mut tokens = String::with_capacity(text.len() + 2);
    tokens.push(' ');
    let mut rest = text;
    let mut after_operand = false;
    while let Some(first) = rest.chars().next() {
        if first == ' ' {
            (rest, after_operand) = (&rest[1..], false);
            continue;
        }
        let negative = matches!(first, '-' | '−') && !after_operand;
        let signless = &rest[first.len_utf8()..];
        let unsigned = if negative { signless.strip_prefix(is_currency).unwrap_or(signless) } else { rest };
        let is_fraction = !after_operand && unsigned.strip_prefix('.').is_some_and(starts_with_digit);
        let before = tokens.len();
        rest = if starts_with_digit(unsigned) || is_fraction {
            push_number(&mut tokens, negative, unsigned)
        } else if is_letter(first) {
            let (word, rest) = rest.split_at(rest.find(|c| !is_letter(c)).unwrap_or(rest.len()));
            if word.is_ascii() {
                tokens.push_str(word);
                tokens[before..].make_ascii_lowercase();
            } else {
                tokens.extend(word.chars().flat_map(char::to_lowercase));
            }
            rest
        } else {
            if first.is_alphanumeric() || !first.is_whitespace() && kept(first) {
                tokens.push(first);
            }
            &rest[first.len_utf8()..]
        };
        if tokens.len() > before {
            tokens.push(' ');
        }
        after_operand = first.is_alphanumeric() || first == ')' || is_number(tokens[before..].trim_end());
    }
    tokens
}

/// Whether a normalised token is a number.
pub(super) fn is_number(token: &str) -> bool {
    starts_with_digit(token.strip_prefix('-').unwrap_or(token))
}

/// Scripts that put no spaces between words (Thai, Lao, Chinese, Japanese) count each character as one.
fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !matches!(c, '\u{e00}'..='\u{eff}' | '\u{3000}'..='\u{9fff}' | '\u{20000}'..)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Writes the number that `text` starts with, less its thousands commas and trailing zeros.
fn push_number<'a>(tokens: &mut String, negative: bool, text: &'a str) -> &'a str {
    if negative {
        tokens.push('-');
    }
    let (whole, mut rest) = split_digits(text);
    tokens.push_str(if whole.is_empty() { "0" } else { whole });
    while let Some((group, after)) = rest.strip_prefix(',').map(split_digits)
        && group.len() == 3
    {
        tokens.push_str(group);
        rest = after;
    }
    if let Some((fraction, after)) = rest.strip_prefix('.').map(split_digits)
        && !fraction.is_empty()
    {
        let significant = fraction.trim_end_matches('0');
        if !significant.is_empty() {
            tokens.push('.');
            tokens.push_str(significant);
        }
        rest = after;
    }
    rest
}
