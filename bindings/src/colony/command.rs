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
    /// Gives the `Arm`s that the router chooses from, and that a task's `species` may name.
    Swarms,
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
    /// Acts on the colony's cards, and gives what that command gives.
    #[cfg(feature = "knowledge")]
    Knowledge(crate::KnowledgeCommand),
    /// Acts on a memory of the colony, and gives what that command gives.
    #[cfg(feature = "knowledge")]
    Memory {
        /// What to do.
        command: crate::MemoryCommand,
        /// Whose memory it is. Left out, that of tasks with no persona.
        persona: Option<String>,
        /// The time to act at, if it is not the present.
        now: Option<u64>,
    },
    /// Erases all that is kept of a user. Gives the number of things erased.
    #[cfg(feature = "knowledge")]
    ForgetUser(String),
    /// Gives every `Persona`.
    #[cfg(feature = "knowledge")]
    Personas,
    /// Adds a persona, or replaces the one of its name.
    #[cfg(feature = "knowledge")]
    SetPersona(Box<holobiont_core::knowledge::Persona>),
    /// Erases the persona of this name, and its memory. Gives whether there was one.
    #[cfg(feature = "knowledge")]
    RemovePersona(String),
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
            Self::Swarms => to_json(&colony.swarms()),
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
            #[cfg(feature = "knowledge")]
            Self::Knowledge(command) => command.run(colony, &mut Default::default())?,
            #[cfg(feature = "knowledge")]
            Self::Memory { command, persona, now: at } => {
                command.run(&mut (colony, persona.as_deref()), at.unwrap_or(now))?
            }
            #[cfg(feature = "knowledge")]
            Self::ForgetUser(user) => to_json(&colony.forget_user(&user)?),
            #[cfg(feature = "knowledge")]
            Self::Personas => to_json(&colony.personas().collect::<Vec<_>>()),
            #[cfg(feature = "knowledge")]
            Self::SetPersona(persona) => to_json(&colony.set_persona(*persona)?),
            #[cfg(feature = "knowledge")]
            Self::RemovePersona(name) => to_json(&colony.remove_persona(&name)?),
            Self::KillQueen => to_json(&colony.kill_queen(now)),
            Self::Join(replica) => to_json(&colony.join(replica)?),
        })
    }
}
