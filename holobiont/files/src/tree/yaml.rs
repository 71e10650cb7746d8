//! YAML, which is also the front matter of Markdown files.

use std::fmt;

use holobiont_core::Result;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Scalar;
use serde_saphyr::Spanned;

use super::{Node, Value, join};
use crate::Source;

impl Node {
    /// Parses `text`, which is a part of `source`.
    pub(crate) fn from_yaml(source: &Source, text: &str) -> Result<Self> {
        let above = source.line_of(text) - 1;
        // An answer may well be "no".
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let root = serde_saphyr::from_str_with_options(text, options).map_err(|cause| {
            let (line, message) = (cause.location().map_or(1, |at| at.line() as usize), cause.to_string());
            let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let hint = match text.contains(['\t', '\u{a0}']) {
                true => "it has a tab or a no-break space, where YAML takes plain spaces",
                false => "a text that holds \": \" or begins with a sign needs double quotes around it",
            };
            source.error(above + line, format_args!("not valid YAML: {message:.200} ({hint})"))
        })?;
        Ok(Self::from_written(source, text, above, root, String::new()))
    }

    fn from_written(source: &Source, text: &str, above: usize, written: Spanned<Yaml>, path: String) -> Self {
        let child = |written, path| Self::from_written(source, text, above, written, path);
        let value = match written.value {
            Yaml::Table(fields) => Value::Table(
                fields
                    .into_iter()
                    .map(|(key, value)| (key.clone(), child(value, join(&path, &key))))
                    .collect(),
            ),
            Yaml::List(items) => Value::List(
                items
                    .into_iter()
                    .enumerate()
                    .map(|(at, item)| child(item, format!("{path}[{at}]")))
                    .collect(),
            ),
            // Version 1.10 is not 1.1, and card 007 is not 7.
            Yaml::Scalar(Scalar::Number(number)) => {
                let span = written.defined.span();
                let range = span.byte_offset().zip(span.byte_len());
                let typed =
                    range.and_then(|(start, length)| text.get(start as usize..(start + length) as usize));
                let differs = typed.filter(|typed| *typed != number.to_string());
                Value::Scalar(differs.map_or(number.into(), Scalar::from))
            }
            Yaml::Scalar(value) => Value::Scalar(value),
        };
        Self { place: source.place(above + (written.referenced.line() as usize).max(1)), path, value }
    }
}

enum Yaml {
    Scalar(Scalar),
    List(Vec<Spanned<Self>>),
    Table(Vec<(String, Spanned<Self>)>),
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Yaml, E> {
            Ok(Yaml::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Scalar::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Yaml::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Yaml::Table)
    }
}
