//! Numbers as spreadsheets and people write them.

/// What R, pandas, spreadsheets and databases write for a missing number.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "nan", "null", "none"];
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
const MARKS: [char; 2] = ['.', ','];

/// How to read a lone mark before three digits, as in `1,200` and `1.200`.
#[derive(Clone, Copy)]
pub(crate) struct Notation {
    /// The mark that the file's syntax suggests for fractions.
    pub decimal: char,
    /// Whether the number counts something, so that the other mark can only part thousands.
    pub is_count: bool,
}

/// A finite number, none if the text says that it is missing, or what is wrong with the text.
pub(crate) fn parse(text: &str, notation: Notation) -> Result<Option<f64>, &'static str> {
    const NO_NUMBER: &str = "is not a number";
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    if notation.decimal == '.'
        && let Ok(number) = text.parse::<f64>()
        && number.is_finite()
    {
        return Ok(Some(number));
    } else if is("true") || is("false") {
        return Ok(Some(is("true").into()));
    } else if MISSING.into_iter().any(is) {
        return Ok(None);
    }
    let (text, exponent) = text.strip_suffix('%').map_or((text, ""), |number| (number, "e-2"));
    let text = text.trim_matches(CURRENCIES).trim();
    let (whole, fraction) = match text.rfind(MARKS).map(|at| text.split_at(at)) {
        None => (text, ""),
        Some((whole, rest)) if whole.contains(&rest[..1]) => (text, ""),
        Some((whole, rest)) if rest.starts_with(notation.decimal) || whole.contains(parts_groups) => {
            (whole, &rest[1..])
        }
        Some((whole, rest)) => match ungrouped(text) {
            None => (whole, &rest[1..]),
            Some(_) if notation.is_count => (text, ""),
            Some(_) => {
                return Err(
                    "could mean thousands or a fraction; leave out the mark, or give a fraction a final 0",
                );
            }
        },
    };
    let whole = ungrouped(whole).unwrap_or_else(|| whole.into());
    let point = if fraction.is_empty() { "" } else { "." };
    match format!("{whole}{point}{fraction}{exponent}").parse() {
        Ok(number) if f64::is_finite(number) => Ok(Some(number)),
        _ => Err(NO_NUMBER),
    }
}

fn parts_groups(c: char) -> bool {
    MARKS.contains(&c) || c.is_whitespace()
}

/// The digits of a whole number that is written in groups of three.
fn ungrouped(text: &str) -> Option<String> {
    let groups: Vec<_> = text.split(parts_groups).collect();
    let first = groups[0].trim_start_matches('-');
    let is_group = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && groups[1..].iter().all(is_group);
    is_grouped.then(|| groups.concat())
}
