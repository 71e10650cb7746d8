//! The router's handle.

use std::fmt;

use holobiont_core::competition::{self, Arm, Choice, Query, Recorded, Routing};
use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};

use crate::guard::Guard;
use crate::json::{from_json, or_default};
use crate::{Code, Error, Result, to_json};

/// A [router](competition::Router) on its own: choose, then feedback.
#[derive(Debug)]
pub struct Router(Guard<competition::Router>);

/// What is seldom said of a task when its arm is chosen.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ChoiceOptions {
    /// The host's own embedding of the text.
    pub embedding: Option<Vec<f32>>,
    /// Tasks with one key stay on one arm until it fails.
    pub conversation: Option<String>,
    /// The only arms that may take the task.
    pub allow: Option<Vec<String>>,
    /// Whether running the task twice would repeat a side effect, which rules out a shadow run.
    pub unrepeatable: bool,
}

/// What [`Router::command`] takes. One that names no result gives `null`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum RouterCommand {
    /// Gives the `Arm`s.
    Arms,
    /// Gives the `Routing`, with its defaults filled in.
    Routing,
    /// Gives a `Report`.
    Report,
    /// Gives the report as a table, in a string.
    ReportText,
    /// Gives the `Trails`.
    Trails,
    /// Replaces the settings, and keeps what was learned.
    SetRouting(Box<Routing>),
    /// Makes these the arms.
    SetArms(Vec<ArmSpec>),
    /// Adds an arm after the others.
    AddArm(ArmSpec),
    /// Removes an arm, and forgets what was learned of it.
    RemoveArm(String),
    /// Stops or resumes exploring.
    Freeze(bool),
    /// Learns from outcomes that were recorded earlier.
    WarmStart(Vec<Recorded>),
    /// Scores a shadow run by its agreement with the answer that was served. Gives `false` for a repeat.
    Agreement {
        /// The shadow run's.
        id: String,
        /// From 0 to 1.
        agreement: f64,
        /// What it cost.
        cost: Option<f64>,
    },
    /// Counts the cost of a choice whose quality will never be known. Gives `false` for a repeat.
    Unscored {
        /// The choice's.
        id: String,
        /// What it cost.
        cost: f64,
        /// How long it took.
        latency_ms: Option<f64>,
    },
}

impl Router {
    /// A router that knows nothing yet. `arms` is a JSON list of names or `Arm`s, and `routing` is a
    /// `Routing` as JSON. Give each a random `instance`.
    pub fn new(arms: &str, routing: Option<&str>, seed: u64, instance: u64) -> Result<Self> {
        Guard::new(|| {
            let arms = from_json(arms, Code::InvalidConfig).map_err(|error| error.at("`arms`"))?;
            competition::Router::new(plain(arms), or_default(routing, Code::InvalidConfig)?, seed, instance)
        })
        .map(Self)
    }

    /// The router that [`save`](Self::save) gave these bytes, with its arms and settings.
    pub fn load(instance: u64, bytes: &[u8]) -> Result<Self> {
        Guard::new(|| competition::Router::load(bytes, instance)).map(Self)
    }

    /// Chooses an arm. The type and the text may be empty. `options` are [`ChoiceOptions`] as JSON.
    pub fn choose(&mut self, task_type: &str, text: &str, options: Option<&str>) -> Result<Choice> {
        self.0.with(|router| {
            let options: ChoiceOptions = or_default(options, Code::InvalidTask)?;
            let eligible = options.allow.map(|allowed| eligible(router.arms(), &allowed)).transpose()?;
            router.choose(&Query {
                task_type,
                text,
                embedding: options.embedding.as_deref(),
                conversation: options.conversation.as_deref(),
                eligible: eligible.as_deref(),
                unrepeatable: options.unrepeatable,
                ..Query::default()
            })
        })
    }

    /// Reports how a choice or a shadow run went. Returns `false` for a repeat.
    pub fn feedback(
        &mut self,
        id: &str,
        quality: f64,
        cost: Option<f64>,
        latency_ms: Option<f64>,
    ) -> Result<bool> {
        self.0.with(|router| router.feedback(id.parse()?, quality, cost, latency_ms))
    }

    /// Runs a [`RouterCommand`], given as JSON, and returns its result as JSON.
    pub fn command(&mut self, command: &str) -> Result<String> {
        self.0.with(|router| {
            Ok(match from_json(command, Code::InvalidValue)? {
                RouterCommand::Arms => to_json(&router.arms()),
                RouterCommand::Routing => to_json(router.routing()),
                RouterCommand::Report => to_json(&router.report()),
                RouterCommand::ReportText => to_json(&router.report().to_string()),
                RouterCommand::Trails => to_json(&router.trails()),
                RouterCommand::SetRouting(routing) => to_json(&router.set_routing(*routing)?),
                RouterCommand::SetArms(arms) => to_json(&router.set_arms(plain(arms))?),
                RouterCommand::AddArm(arm) => to_json(&router.add_arm(arm.0)?),
                RouterCommand::RemoveArm(name) => to_json(&router.remove_arm(&name)?),
                RouterCommand::Freeze(frozen) => to_json(&router.freeze(frozen)),
                RouterCommand::WarmStart(outcomes) => to_json(&router.warm_start(&outcomes)?),
                RouterCommand::Agreement { id, agreement, cost } => {
                    to_json(&router.agreement(id.parse()?, agreement, cost)?)
                }
                RouterCommand::Unscored { id, cost, latency_ms } => {
                    to_json(&router.unscored(id.parse()?, cost, latency_ms)?)
                }
            })
        })
    }

    /// All of its state, the ids that wait for feedback included.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.with(|router| Ok(router.save()))
    }

    /// Makes a forked child's copy its own: new ids and a new random stream.
    pub fn fork(&mut self, instance: u64) -> Result<()> {
        self.0.with(|router| {
            router.reseed(instance);
            router.reopen(router.routing().clone(), instance)
        })
    }
}

fn eligible(arms: &[Arm], allowed: &[String]) -> Result<Vec<bool>> {
    let mut eligible = vec![false; arms.len()];
    for name in allowed {
        let unknown = || Error::new(Code::UnknownName, format!("`allow`: there is no arm named {name:.64?}"));
        eligible[arms.iter().position(|arm| *arm.name == **name).ok_or_else(unknown)?] = true;
    }
    Ok(eligible)
}

/// An arm, or only its name.
#[derive(Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "crate::schema::NameOrArm"))]
pub struct ArmSpec(Arm);

fn plain(arms: Vec<ArmSpec>) -> Vec<Arm> {
    arms.into_iter().map(|arm| arm.0).collect()
}

// An untagged enum would not say which of an arm's fields is wrong.
impl<'de> Deserialize<'de> for ArmSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrArm;

        impl<'de> Visitor<'de> for NameOrArm {
            type Value = Arm;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an arm or its name")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Arm, E> {
                Ok(name.into())
            }

            fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Arm, A::Error> {
                Arm::deserialize(MapAccessDeserializer::new(fields))
            }
        }

        deserializer.deserialize_any(NameOrArm).map(Self)
    }
}
