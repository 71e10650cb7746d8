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
    /// Of an account, a task's id and a quality: feedback that counts only if the task was that account's.
    /// Gives `false` for a repeat.
    FeedbackFrom(String, String, f64),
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
    /// Of a text and a type: teaches the network that types untyped tasks.
    #[cfg(feature = "intuition")]
    Teach(String, String),
    /// Gives the network's `Guess` at the type of a text.
    #[cfg(feature = "intuition")]
    Guess(String),
    /// Erases lessons from the network. Gives their number.
    #[cfg(feature = "intuition")]
    Forget(holobiont_core::intuition::Forget),
    /// Moves what the network learned of late to its slow layer.
    #[cfg(feature = "intuition")]
    Consolidate,
    /// Gives the network's `IntuitionStatus`.
    #[cfg(feature = "intuition")]
    IntuitionStatus,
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
            Self::FeedbackFrom(account, id, quality) => {
                to_json(&colony.feedback_from(now, &account, id.parse()?, quality)?)
            }
            Self::Release(key) => to_json(&colony.release(&key)),
            Self::Freeze(frozen) => to_json(&colony.freeze(frozen)),
            Self::Listen(on) => to_json(&colony.listen(on)),
            Self::WarmStart(outcomes) => to_json(&colony.warm_start(&outcomes)?),
            Self::SetModels(models) => to_json(&colony.set_models(models)?),
            #[cfg(feature = "intuition")]
            Self::Teach(text, task_type) => to_json(&colony.teach(&text, &task_type)?),
            #[cfg(feature = "intuition")]
            Self::Guess(text) => to_json(&colony.intuition().guess(&text)?),
            #[cfg(feature = "intuition")]
            Self::Forget(what) => to_json(&colony.forget(what)?),
            #[cfg(feature = "intuition")]
            Self::Consolidate => to_json(&colony.consolidate()?),
            #[cfg(feature = "intuition")]
            Self::IntuitionStatus => to_json(&colony.intuition().status()),
            Self::KillQueen => to_json(&colony.kill_queen(now)),
            Self::Join(replica) => to_json(&colony.join(replica)?),
        })
    }
}
