//! Reads typed values from JSON: settings, commands and saved state alike.
//!
//! `serde_json` copies its parser into each type that it reads, once for an object and once for a list, and
//! tracking an error's path makes a third copy. That was over a quarter of the WebAssembly module. Here what is
//! generic only passes a visitor on, and all the work is in the one [`Cursor`].

use core::iter;

use serde::de::value::{MapDeserializer, StrDeserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;

use super::cursor::{Cursor, Fault, Result, Scalar, malformed};
use crate::{Code, Error};

/// Parses `json`. An error has the code `code` and names the path of the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &str, code: Code) -> crate::Result<T> {
    let mut cursor = Cursor::new(json);
    match T::deserialize(&mut cursor) {
        Ok(value) if cursor.is_done() => Ok(value),
        read => Err(refusal(&mut cursor, read.err(), code)),
    }
}

#[cold]
#[inline(never)]
fn refusal(cursor: &mut Cursor<'_>, fault: Option<Fault>, code: Code) -> Error {
    match cursor.explain(fault) {
        (path, message) if path.is_empty() => Error::new(code, message),
        (path, message) => Error::new(code, message).at(format_args!("`{path}`")),
    }
}

/// Forwards the methods that take only a visitor.
macro_rules! forward {
    ($to:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$to(visitor)
        })*
    };
}

impl<'de> Cursor<'de> {
    #[inline(never)]
    fn visit_scalar<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.scalar(&visitor)? {
            Scalar::Null => visitor.visit_unit(),
            Scalar::Bool(value) => visitor.visit_bool(value),
            Scalar::Unsigned(value) => visitor.visit_u64(value),
            Scalar::Signed(value) => visitor.visit_i64(value),
            Scalar::Float(value) => visitor.visit_f64(value),
            Scalar::Text(value) => visitor.visit_str(&value),
        }
    }

    /// Closes what `read` was the last item of.
    fn closed<T>(&mut self, read: Result<T>) -> Result<T> {
        if read.is_ok() {
            self.close();
        }
        read
    }
}

impl<'de> Deserializer<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b'{') => self.deserialize_map(visitor),
            _ => self.visit_scalar(visitor),
        }
    }

    forward!(visit_scalar: deserialize_unit deserialize_bool deserialize_f64);
    forward!(visit_scalar: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(visit_scalar: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward!(deserialize_str: deserialize_char deserialize_string deserialize_identifier);
    forward!(deserialize_any: deserialize_bytes deserialize_byte_buf);

    /// By way of an `f64` it would be rounded twice.
    #[inline(never)]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'-' | b'0'..=b'9') => visitor.visit_f32(self.parse()?),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    #[inline(never)]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let string = self.string(&visitor)?;
        visitor.visit_str(string)
    }

    #[inline(never)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.take_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.skip()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.visit_scalar(visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        // A `RawValue` goes by a name that no type can have, and takes its text as a map's entry of that name.
        if let [b'$', ..] = name.as_bytes() {
            return visitor.visit_map(MapDeserializer::new(iter::once((name, self.skip()?))));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.open(b'[')?;
        visitor.visit_seq(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        let read = self.deserialize_seq(visitor);
        self.closed(read)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.open(b'{')?;
        visitor.visit_map(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        let has_content = self.peek() == Some(b'{');
        let read = visitor.visit_enum(Variant { cursor: self, has_content });
        if has_content { self.closed(read) } else { read }
    }
}

impl<'de> SeqAccess<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.advance()? { seed.deserialize(&mut **self).map(Some) } else { Ok(None) }
    }
}

impl<'de> MapAccess<'de> for &mut Cursor<'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.key()?.map(|key| seed.deserialize(Key(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut **self)
    }
}

/// `"name"`, or `{"name": content}`.
struct Variant<'a, 'de> {
    cursor: &'a mut Cursor<'de>,
    has_content: bool,
}

impl<'a, 'de> Variant<'a, 'de> {
    #[inline(never)]
    fn name(&mut self) -> Result<&str> {
        if !self.has_content {
            return self.cursor.string(&"a name, or an object of one name and its value");
        }
        self.cursor.open(b'{')?;
        self.cursor.key()?.ok_or_else(malformed)
    }

    #[inline(never)]
    fn content(self) -> Result<&'a mut Cursor<'de>> {
        let bare =
            || de::Error::invalid_type(Unexpected::UnitVariant, &"an object of that name and its value");
        self.has_content.then_some(self.cursor).ok_or_else(bare)
    }
}

impl<'de> EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(Key(self.name()?))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;

    #[inline(never)]
    fn unit_variant(self) -> Result<()> {
        if self.has_content { de::Deserialize::deserialize(self.cursor) } else { Ok(()) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.content()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.content()?.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        self.content()?.deserialize_map(visitor)
    }
}

/// An object's key, which may stand for a whole number.
struct Key<'a>(&'a str);

impl Key<'_> {
    fn visit_number<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0.parse() {
            Ok(number) => visitor.visit_u64(number),
            Err(_) => visitor.visit_str(self.0),
        }
    }
}

impl<'de> Deserializer<'de> for Key<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.0)
    }

    forward!(visit_number: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(StrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;
    use alloc::string::String;
    use alloc::vec::Vec;

    use serde::Deserialize;

    use super::*;
    use crate::{Json, Rng};

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        name: Option<String>,
        pair: (u8, f32),
        by_number: BTreeMap<u64, Shape>,
        shapes: Vec<Shape>,
        raw: Option<Json>,
        any: serde_json::Value,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    enum Shape {
        Dot,
        Line(f64),
        Span(i32, bool),
        Box { side: u8 },
    }

    const SAMPLE: &str = r#" {"n\u0061me": "a \"long\" name, of more than thirty-two bytes: é", "pair": [1, 7.038531e-26],
        "by_number": {"7": "Dot"}, "raw": {"b": [1, {}], "a": null}, "any": [{"a": [-1, 0.1, null, ""]}],
        "shapes": [{"Dot": null}, {"Line": 1e3}, {"Span": [-2, true]}, {"Box": {"side": 4, "other": [{}]}}]} "#;

    fn read(json: &str) -> crate::Result<Sample> {
        from_json(json, Code::InvalidValue)
    }

    #[test]
    fn it_agrees_with_serde_json_on_sound_and_damaged_text() {
        assert_eq!(read(SAMPLE), Ok(serde_json::from_str(SAMPLE).unwrap()));
        let (mut rng, marks) =
            (Rng::new(0), ["", "{", "}", "[", "]", ",", ":", "\"", "\\", " ", "\n", "0", "é"]);
        for _ in 0..20_000 {
            let mut json = String::from(SAMPLE);
            for _ in 0..=rng.below(2) {
                let start = json.floor_char_boundary(rng.below(json.len()));
                let end = json.floor_char_boundary(start + rng.below(4));
                json.replace_range(start..end, marks[rng.below(marks.len())]);
            }
            // A key that is a number may have leading zeros here.
            if !json.contains("\"0") {
                assert_eq!(read(&json).ok(), serde_json::from_str(&json).ok(), "{json}");
            }
        }
    }

    #[test]
    fn an_error_names_its_place() {
        for (json, message) in [
            ("[]", "expected an object; found a list"),
            (r#"{"name": 1}"#, "`name`: expected a string; found integer `1`"),
            (r#"{"pair": [null]}"#, "`pair[0]`: expected a whole number from 0; found null"),
            (r#"{"pair": [1, "a"]}"#, r#"`pair[1]`: expected a number; found string "a""#),
            (r#"{"pair": [1]}"#, "`pair`: invalid length 1, expected a tuple of size 2"),
            (r#"{"pair": [1, 2, 3], "name": "a"}"#, "`pair`: too many items, expected 2"),
            (r#"{"shapes": ["Dot", {"Box": {}}]}"#, "`shapes[1].Box`: missing field `side`"),
            (r#"{"name": "a",}"#, "key must be a string at line 1 column 14"),
            ("{} {}", "trailing characters at line 1 column 4"),
        ] {
            assert_eq!(read(json).unwrap_err().message, message);
        }
        let deep = ["{\"any\": ", &"[".repeat(9999), &"]".repeat(9999), "}"].concat();
        assert!(read(&deep).unwrap_err().message.ends_with("nested too deeply"));
    }
}
