//! All that is seldom asked of a colony.

use holobiont_core::competition::Recorded;
use holobiont_core::{Colony, Model, Task};
use serde::Deserialize;

use crate::{Input, Result, to_json};

/// What [`Colony::command`](super::Colony::command) takes. One that names no result gives `null`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ColonyCommand {
    /// Gives a `Status`.
    Status,
    /// Gives a `Report`.
    Report,
    /// Gives the report as a table, in a string.
    ReportText,
    /// Gives the `Trails`.
    Trails,
    /// Gives the latest `Fossil`s.
    Fossils,
    /// Gives the `Config`, with its defaults filled in.
    Config,
    /// Gives the `Task`s that are saved under a key.
    Resumable,
    /// Refuses a task that submitting would refuse, and spends nothing.
    Validate(Box<Task>),
    /// Forgets what is saved under a task's key.
    Release(String),
    /// Stops or resumes exploring.
    Freeze(bool),
    /// Turns events on or off.
    Listen(bool),
    /// Learns from outcomes that were recorded earlier.
    WarmStart(Vec<Recorded>),
    /// Makes these the models.
    SetModels(Vec<Model>),
    /// Stops the queen's heartbeat, to study succession.
    KillQueen,
    /// Starts the journal, as the replica of this number.
    Join(u64),
}

impl ColonyCommand {
    pub(super) fn run(self, colony: &mut Colony, now: u64) -> Result<String> {
        colony.handle(now, Input::Tick);
        Ok(match self {
            Self::Status => to_json(&colony.status()),
            Self::Report => to_json(&colony.report()),
            Self::ReportText => to_json(&colony.report().to_string()),
            Self::Trails => to_json(&colony.trails()),
            Self::Fossils => to_json(&colony.fossils().collect::<Vec<_>>()),
            Self::Config => to_json(colony.config()),
            Self::Resumable => to_json(&colony.resumable().collect::<Vec<_>>()),
            Self::Validate(task) => to_json(&colony.validate(&task)?),
            Self::Release(key) => to_json(&colony.release(&key)),
            Self::Freeze(frozen) => to_json(&colony.freeze(frozen)),
            Self::Listen(on) => to_json(&colony.listen(on)),
            Self::WarmStart(outcomes) => to_json(&colony.warm_start(&outcomes)?),
            Self::SetModels(models) => to_json(&colony.set_models(models)?),
            Self::KillQueen => to_json(&colony.kill_queen(now)),
            Self::Join(replica) => to_json(&colony.join(replica)),
        })
    }
}
