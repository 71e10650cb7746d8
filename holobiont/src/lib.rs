//! Holobiont learns which model and which multi-call strategy to use for each kind of task.

mod clock;
mod colony;
pub mod eval;
pub mod provider;
pub mod serve;
pub mod settings;
pub mod viz;

pub use colony::{
    Answer, BoxError, Builder, Colony, ColonyKnowledge, ColonyMemory, Events, Exchange, Exchanges, Job,
    Piece, Run,
};
/// The state machine behind this crate, which makes every decision and does no I/O.
pub use holobiont_core as core;
pub use holobiont_core::{
    AccountStatus, Budget, CallRecord, Code, Config, Consulting, Error, Extras, Failure, FailureKind, Fossil,
    Id, Json, Judges, Mechanisms, Message, Mode, Model, ModelStatus, Native, Outcome, Period, Phase,
    Recalling, Reply, Request, Result, Scorer, Speaker, Species, Spend, Stage, StageKind, Status, Stop,
    StopIf, Task, TaskBudget, Text, Tool, ToolCall, Usage, competition, intuition, knowledge, limits, trace,
};
/// Reads the files that people write.
pub use holobiont_files as input;
pub use provider::Provider;

/// The manual's examples run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/rust.md")]
    mod rust {}
}
