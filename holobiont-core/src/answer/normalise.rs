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
    // The marker is sought by its rarest letter.
    let mut starts =
        memchr::memchr2_iter(b'w', b'W', reply.as_bytes()).filter_map(|at| at.checked_sub(3)).rev();
    let stated = starts.find_map(concludes)?;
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
    let (mut reader, mut tokens) = (Tokens::new(text, &kept), String::with_capacity(text.len() + 2));
    tokens.push(' ');
    while reader.push_next(&mut tokens) {
        tokens.push(' ');
    }
    tokens
}

/// Whether two texts have the same tokens, symbols too, and at least one. It stops at the first that differs.
pub(super) fn same_tokens(a: &str, b: &str) -> bool {
    let mut sides = [a, b].map(|text| (Tokens::new(text, &|_| true), String::new()));
    let mut has_any = false;
    loop {
        let [a, b] = sides.each_mut().map(|(reader, token)| {
            token.clear();
            reader.push_next(token).then_some(token)
        });
        if a != b || a.is_none() {
            return a == b && has_any;
        }
        has_any = true;
    }
}

struct Tokens<'a> {
    rest: &'a str,
    after_operand: bool,
    kept: &'a dyn Fn(char) -> bool,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str, kept: &'a dyn Fn(char) -> bool) -> Self {
        Self { rest: text, after_operand: false, kept }
    }

    /// Appends the next token, and tells whether there was one.
    fn push_next(&mut self, tokens: &mut String) -> bool {
        let before = tokens.len();
        while tokens.len() == before {
            let Self { rest, after_operand, kept } = *self;
            let Some(first) = rest.chars().next() else { return false };
            if first == ' ' {
                (self.rest, self.after_operand) = (&rest[1..], false);
                continue;
            }
            let negative = matches!(first, '-' | '−') && !after_operand;
            let signless = &rest[first.len_utf8()..];
            let unsigned =
                if negative { signless.strip_prefix(is_currency).unwrap_or(signless) } else { rest };
            let is_fraction = !after_operand && unsigned.strip_prefix('.').is_some_and(starts_with_digit);
            self.rest = if starts_with_digit(unsigned) || is_fraction {
                push_number(tokens, negative, unsigned)
            } else if is_letter(first) {
                push_word(tokens, rest)
            } else {
                if first.is_alphanumeric() || !first.is_whitespace() && kept(first) {
                    tokens.push(first);
                }
                signless
            };
            self.after_operand = first.is_alphanumeric() || first == ')' || is_number(&tokens[before..]);
        }
        true
    }
}

/// Writes the word that `text` starts with, in lower case.
fn push_word<'a>(tokens: &mut String, text: &'a str) -> &'a str {
    let (word, rest) = text.split_at(text.find(|c| !is_letter(c)).unwrap_or(text.len()));
    if word.is_ascii() {
        let before = tokens.len();
        tokens.push_str(word);
        tokens[before..].make_ascii_lowercase();
    } else {
        tokens.extend(word.chars().flat_map(char::to_lowercase));
    }
    rest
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
