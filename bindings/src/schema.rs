//! One JSON Schema of all that crosses the facade. Other languages' types are generated from it.

use holobiont_core::competition::{Arm, Report, Trails};
use holobiont_core::eval::Evaluation;
use holobiont_core::intuition::{self, Guess, Reflection};
use holobiont_core::knowledge::{self, Anchoring, BlindSpot, DeckReport, Explanation, Recalled, Trust};
use holobiont_core::trace::Event;
use holobiont_core::{Config, Fossil, Reply, Status, Task};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::{Choice, ChoiceOptions, ColonyCommand, Command, FailureReport, Outcome, Request, RouterCommand};
use crate::{IntuitionCommand, KnowledgeCommand, MemoryCommand};

type GivenToStages =
    (IntuitionCommand, intuition::Answer, KnowledgeCommand, MemoryCommand, knowledge::Note, knowledge::Cue);
type FromIntuition = (Guess, Reflection, intuition::Status);
type FromKnowledge = (
    Explanation,
    Anchoring,
    DeckReport,
    Trust,
    BlindSpot,
    Recalled,
    knowledge::Record,
    knowledge::FunctionCall,
);
type FromGrowth = (knowledge::Scan, knowledge::Proposal);
type Given = (Config, Task, Reply, FailureReport, ChoiceOptions, ColonyCommand, RouterCommand, Command);
type Returned = (Outcome, Request, Choice, Status, Report, Trails, Fossil, Event, Evaluation);

/// An arm, or only its name.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "ArmSpec")]
#[expect(dead_code, reason = "it only describes what `ArmSpec` accepts")]
pub(crate) enum NameOrArm {
    Name(String),
    Arm(Arm),
}

/// Every type, under `definitions`. In one that a host gives, a field with a default may be left out;
/// in one that it gets back, every field is there.
pub fn schema() -> Value {
    let mut types = definitions::<(Given, GivenToStages)>(SchemaSettings::draft07().for_deserialize());
    // A budget comes back in a status too, but it is the giving that has to be easy.
    let budget = types.remove_entry("Budget");
    types.extend(definitions::<(Returned, FromIntuition, FromKnowledge, FromGrowth)>(
        SchemaSettings::draft07().for_serialize(),
    ));
    types.extend(budget);
    json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Holobiont", "definitions": types})
}

fn definitions<T: JsonSchema>(settings: SchemaSettings) -> Map<String, Value> {
    let mut generator = settings.with_transform(RecursiveTransform(portable)).into_generator();
    generator.subschema_for::<T>();
    generator.take_definitions(true)
}

/// Drops what means something only in Rust: the widths of numbers, and rustdoc's links.
fn portable(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = unlinked(description);
    }
}

fn unlinked(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, (name, after))) =
        text.split_once("[`").and_then(|(before, link)| Some((before, link.split_once("`]")?)))
    {
        plain += &format!("{before}`{}`", name.replace("::", "."));
        text =
            after.strip_prefix('(').and_then(|target| target.split_once(')')).map_or(after, |(_, rest)| rest);
    }
    plain + text
}
