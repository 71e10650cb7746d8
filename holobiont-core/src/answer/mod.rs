//! Reading what models write: comparing answers, fitting them to a schema, and quoting them as data.

mod compare;
mod normalise;
mod quote;
mod schema;

pub(crate) use compare::{agreement, is_expected};
pub(crate) use quote::quote;
pub(crate) use schema::fit;

use serde_json::Value;

/// The JSON in a reply, with its text: all of the reply, or else its first code block.
fn json_in(reply: &str) -> Option<(&str, Value)> {
    let fenced = || {
        let (_language, code) = reply.split_once("```")?.1.split_once('\n')?;
        Some(code.split_once("```")?.0)
    };
    let mut candidates = core::iter::once(reply).chain(core::iter::once_with(fenced).flatten());
    candidates.find_map(|text| Some((text.trim(), serde_json::from_str(text).ok()?)))
}

/// Equality of JSON values, under which 1 and 1.0 are the same number.
fn same_json(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_json(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same_json(a, b)))
        }
        _ => a == b,
    }
}
