//! Reading what models write: comparing answers, fitting them to a schema, and quoting them as data.

mod compare;
mod normalise;
mod quote;
mod schema;

pub(crate) use compare::{agreement, is_expected};
pub(crate) use quote::quote;
pub(crate) use schema::fit;

use serde_json::Value;

/// The JSON value that `text` starts with, and its text.
fn leading_json(text: &str) -> Option<(&str, Value)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((text[..values.byte_offset()].trim(), value))
}

/// A reply that is JSON, or whose first code block is.
fn whole_json(reply: &str) -> Option<(&str, Value)> {
    if let Ok(value) = serde_json::from_str(reply) {
        return Some((reply.trim(), value));
    }
    let block = reply.split_once("```")?.1.trim_start_matches(char::is_alphabetic).trim_start();
    leading_json(block).filter(|(json, _)| block[json.len()..].trim_start().starts_with("```"))
}

/// The same or, failing that, the first object or array among its words.
fn json_in(reply: &str) -> Option<(&str, Value)> {
    whole_json(reply).or_else(|| leading_json(&reply[reply.find(['{', '['])?..]))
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
