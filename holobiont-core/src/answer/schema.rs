//! The part of JSON Schema that describes structured output. No validator for it builds without `std`.
//!
//! A keyword that is not known here, such as `pattern` or `format`, fails nothing.

use alloc::format;
use alloc::string::{String, ToString};
use core::cell::Cell;

use serde_json::{Map, Value};

use super::{json_in, same_json};
use crate::error::{Result, error};
use crate::{Json, limits};

/// The JSON in `answer`, if it fits `schema`.
pub(crate) fn fit<'a>(answer: &'a str, schema: &Json) -> Result<&'a str> {
    let (text, value) = json_in(answer).ok_or_else(|| error!(SchemaMismatch, "the answer is not JSON"))?;
    let root = schema.value();
    let steps = Cell::new(100_000 + 16 * text.len());
    let validator = Validator { root: &root, steps: &steps, depth: 0 };
    match validator.check(&value, &root) {
        _ if steps.get() == 0 => {
            Err(error!(LimitExceeded, "the output schema branches or refers to itself without end"))
        }
        Ok(()) => Ok(text),
        Err(Misfit { path, problem }) => {
            Err(error!(SchemaMismatch, "the answer does not fit the schema: ${path:.200} {problem:.200}"))
        }
    }
}

struct Misfit {
    path: String,
    problem: String,
}

type Fit = core::result::Result<(), Misfit>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Fit {
    if holds { Ok(()) } else { Err(Misfit { path: String::new(), problem: problem() }) }
}

#[derive(Clone, Copy)]
struct Validator<'a> {
    root: &'a Value,
    /// References and alternatives can multiply without bound, so the work is metered.
    steps: &'a Cell<usize>,
    depth: usize,
}

impl Validator<'_> {
    fn check(mut self, value: &Value, schema: &Value) -> Fit {
        self.depth += 1;
        let steps = if self.depth > 4 * limits::NESTING { 0 } else { self.steps.get().saturating_sub(1) };
        self.steps.set(steps);
        require(steps > 0 && *schema != false, || "is not allowed".into())?;
        let Some(schema) = schema.as_object() else { return Ok(()) };
        schema.iter().try_for_each(|(keyword, rule)| self.apply(value, keyword, rule, schema))
    }

    fn apply(self, value: &Value, keyword: &str, rule: &Value, schema: &Map<String, Value>) -> Fit {
        let mut listed = rule.as_array().map_or(core::slice::from_ref(rule), |list| list).iter();
        let fits = |schema: &&Value| self.check(value, schema).is_ok();
        let holds = match (keyword, value) {
            ("$ref", _) => {
                let target = rule.as_str().and_then(|path| self.root.pointer(path.strip_prefix('#')?));
                return target.map_or(Ok(()), |target| self.check(value, target));
            }
            ("allOf", _) => return listed.try_for_each(|schema| self.check(value, schema)),
            ("required", Value::Object(fields)) => {
                let missing = listed.filter_map(Value::as_str).find(|name| !fields.contains_key(*name));
                return require(missing.is_none(), || format!("lacks {:?}", missing.unwrap_or_default()));
            }
            ("properties", Value::Object(fields)) => {
                return fields.iter().try_for_each(|(name, field)| self.descend(name, field, rule.get(name)));
            }
            ("additionalProperties", Value::Object(fields)) if !schema.contains_key("patternProperties") => {
                let declared =
                    |name: &str| schema.get("properties").is_some_and(|known| known.get(name).is_some());
                let mut extra = fields.iter().filter(|(name, _)| !declared(name));
                return extra.try_for_each(|(name, field)| self.descend(name, field, Some(rule)));
            }
            ("items" | "prefixItems", Value::Array(items)) => {
                let prefix = schema.get("prefixItems").and_then(Value::as_array).map_or(0, |list| list.len());
                let schema_at =
                    |at: usize| if rule.is_array() { rule.get(at) } else { (at >= prefix).then_some(rule) };
                return items
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, item)| self.descend(&at, item, schema_at(at)));
            }
            // Branches may differ only in keywords that are not known here, so more than one may fit.
            ("anyOf" | "oneOf", _) => listed.any(|schema| fits(&schema)),
            ("type", _) => {
                let nullable = value.is_null() && schema.get("nullable").is_some_and(|flag| *flag == true);
                nullable || listed.filter_map(Value::as_str).any(|name| has_type(value, name))
            }
            ("enum", _) => listed.any(|allowed| same_json(value, allowed)),
            ("const", _) => same_json(value, rule),
            _ => rule.as_f64().is_none_or(|bound| within(value, keyword, bound)),
        };
        require(holds, || {
            format!(
                "breaks `{keyword}`: {}",
                if rule.is_array() { "none fits".into() } else { rule.to_string() }
            )
        })
    }

    fn descend(self, key: &dyn core::fmt::Display, value: &Value, schema: Option<&Value>) -> Fit {
        let fit = schema.map_or(Ok(()), |schema| self.check(value, schema));
        fit.map_err(|misfit| Misfit { path: format!(".{key}{}", misfit.path), ..misfit })
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "number" => value.is_number(),
        "integer" => value.as_f64().is_some_and(|number| number == libm::trunc(number)),
        "boolean" => value.is_boolean(),
        "null" => value.is_null(),
        _ => true,
    }
}

fn within(value: &Value, keyword: &str, bound: f64) -> bool {
    let number = value.as_f64();
    let length = || value.as_str().map(|text| text.chars().count() as f64);
    let items = || value.as_array().map(|items| items.len() as f64);
    match keyword {
        "minimum" => number.is_none_or(|n| n >= bound),
        "maximum" => number.is_none_or(|n| n <= bound),
        "exclusiveMinimum" => number.is_none_or(|n| n > bound),
        "exclusiveMaximum" => number.is_none_or(|n| n < bound),
        "minLength" => length().is_none_or(|n| n >= bound),
        "maxLength" => length().is_none_or(|n| n <= bound),
        "minItems" => items().is_none_or(|n| n >= bound),
        "maxItems" => items().is_none_or(|n| n <= bound),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    const ORDER: &str = r##"{
        "type": "object", "required": ["id", "lines"], "additionalProperties": false,
        "properties": {
            "id": {"type": "integer", "minimum": 1},
            "note": {"anyOf": [{"type": "string", "maxLength": 3}, {"type": "null"}]},
            "lines": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/line"}}
        },
        "$defs": {"line": {"properties": {"size": {"enum": ["S", "L"]}}}}
    }"##;

    fn misfit(answer: &str) -> String {
        fit(answer, &ORDER.parse().unwrap()).unwrap_err().message
    }

    #[test]
    fn a_fitting_answer_is_taken_out_of_its_code_block() {
        let json = r#"{"id": 2.0, "note": null, "lines": [{"size": "S"}]}"#;
        assert_eq!(fit(&format!("Here:\n```json\n{json}\n```"), &ORDER.parse().unwrap()), Ok(json));
    }

    #[test]
    fn json_is_found_in_whatever_frame() {
        let json = r#"{"code": "```py\nx\n```"}"#;
        for frame in ["```json\n#\n```", "```#```", "Here it is: #. Enjoy!"] {
            assert_eq!(fit(&frame.replace('#', json), &"{}".parse().unwrap()), Ok(json), "{frame}");
        }
    }

    #[test]
    fn a_misfit_is_named_with_its_path() {
        assert!(misfit("twelve").contains("not JSON"));
        assert!(misfit(r#"{"id": 1}"#).contains(r#"$ lacks "lines""#));
        assert!(misfit(r#"{"id": 0, "lines": [{}]}"#).contains("$.id breaks `minimum`"));
        assert!(misfit(r#"{"id": 1.5, "lines": [{}]}"#).contains("$.id breaks `type`"));
        assert!(misfit(r#"{"id": 1, "lines": [{"size": "M"}]}"#).contains("$.lines.0.size breaks `enum`"));
        assert!(misfit(r#"{"id": 1, "lines": [{}], "note": "long"}"#).contains("$.note breaks `anyOf`"));
        assert!(misfit(r#"{"id": 1, "lines": [{}], "x": 1}"#).contains("$.x is not allowed"));
    }

    #[test]
    fn a_schema_that_loops_is_refused() {
        let schema = r##"{"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}"##.parse().unwrap();
        assert_eq!(fit("1", &schema).unwrap_err().code, Code::LimitExceeded);
    }
}
