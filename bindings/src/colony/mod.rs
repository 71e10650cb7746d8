//! The colony's handle.

mod command;
mod engine;
#[cfg(feature = "store")]
mod joined;
#[cfg(feature = "store")]
mod stored;
mod turns;

use holobiont_core::{Config, Reply, Task};

pub use self::command::ColonyCommand;
use self::engine::Engine;
#[cfg(feature = "store")]
pub use self::joined::Until;
pub use self::turns::Turns;
use crate::guard::Guard;
use crate::json::{from_json, quickly};
use crate::{Code, FailureReport, Id, Input, Output, Result, WorkId};

/// A [colony](holobiont_core::Colony), with or without a store.
///
/// After any call into it, [`poll`](Self::poll) until there is nothing, then wait no longer than
/// [`deadline`](Self::deadline). `now` is in milliseconds since 1970.
#[derive(Debug)]
pub struct Colony(Guard<Engine>);

fn parse(config: &str) -> Result<Config> {
    from_json(config, Code::InvalidConfig)
}

impl Colony {
    /// A colony that knows nothing yet, from a `Config` as JSON. Give each a random `instance`.
    pub fn new(config: &str, instance: u64) -> Result<Self> {
        Guard::new(|| holobiont_core::Colony::new(parse(config)?, instance).map(Engine::Alone)).map(Self)
    }

    /// The colony that [`save`](Self::save) gave these bytes, under today's `config`.
    pub fn load(config: &str, instance: u64, bytes: &[u8]) -> Result<Self> {
        let load = || holobiont_core::Colony::load(parse(config)?, instance, bytes);
        Guard::new(|| load().map(Engine::Alone)).map(Self)
    }

    /// A colony whose state is in a SQLite file that processes share. Its methods may block on the disk.
    /// Inputs wait for the next other call, so those that are given together are saved together.
    ///
    /// If `path` is a `redis://` URL, it is a replica of that fleet instead. Then only [`flush`](Self::flush) waits
    /// for the network, and all other waiting is on a [`receipt`](Self::receipt).
    #[cfg(feature = "store")]
    pub fn open(config: &str, instance: u64, path: &std::path::Path) -> Result<Self> {
        Guard::new(|| Engine::open(holobiont_core::Colony::new(parse(config)?, instance)?, path)).map(Self)
    }

    /// In a fleet, something to wait on away from the host's locks and event loop; `None` if there is no need.
    #[cfg(feature = "store")]
    pub fn receipt(&mut self, until: Until) -> Result<Option<crate::Receipt>> {
        self.0
            .with(|engine| Ok(if let Engine::Joined(joined) = engine { joined.receipt(until) } else { None }))
    }

    /// Whether it is a replica of a fleet.
    #[cfg(feature = "store")]
    pub fn is_in_fleet(&mut self) -> bool {
        self.0.with(|engine| Ok(matches!(engine, Engine::Joined(_)))).unwrap_or(false)
    }

    /// The instance id that is in its ids. A replica's differs a little from the one that it was given.
    pub fn instance(&mut self) -> Result<u64> {
        self.0.with(|engine| Ok(engine.core(|core| core.instance())))
    }

    /// Accepts a task. `options` is the rest of a `Task`, as JSON. Exactly one [`Output::Done`] follows.
    pub fn submit(&mut self, now: u64, text: &str, options: Option<&str>) -> Result<Id> {
        self.converse(now, Turns::default(), text, options)
    }

    /// [`submit`](Self::submit), with the task's `messages` given apart.
    pub fn converse(&mut self, now: u64, turns: Turns, text: &str, options: Option<&str>) -> Result<Id> {
        self.0.with(|engine| {
            let mut task: Task = quickly(options, Code::InvalidTask)?;
            if !text.is_empty() {
                task.text = text.into();
            }
            if let Some(messages) = turns.into_messages()? {
                task.messages = messages;
            }
            engine.submit(now, task)
        })
    }

    /// Answers an [`Output::Call`]. `details` is the rest of a `Reply`, as JSON. If they are refused the
    /// call is still open: [`fail`](Self::fail) it.
    pub fn reply(&mut self, now: u64, work: WorkId, text: &str, details: Option<&str>) -> Result<()> {
        self.0.with(|engine| {
            let mut reply: Reply = quickly(details, Code::InvalidValue)?;
            if !text.is_empty() {
                reply.text = text.into();
            }
            engine.handle(now, Input::Reply(work, reply));
            Ok(())
        })
    }

    /// Answers an [`Output::Call`] that brought no reply, with a [`FailureReport`] as JSON.
    pub fn fail(&mut self, now: u64, work: WorkId, report: &str) -> Result<()> {
        self.0.with(|engine| {
            let report: FailureReport = from_json(report, Code::InvalidValue)?;
            engine.handle(now, Input::Failed(work, report.classify(now)));
            Ok(())
        })
    }

    /// Takes in any input: a chunk, a check's score, a tool's result, a cancellation, a tick.
    pub fn handle(&mut self, now: u64, input: Input) -> Result<()> {
        self.0.with(|engine| {
            engine.handle(now, input);
            Ok(())
        })
    }

    /// The next thing for the host to do or to know.
    ///
    /// On an error, give it to every waiting caller and cancel their tasks. If it is [`Code::Storage`],
    /// nothing is lost: outputs come once a later call can save, so ignore those of tasks that you gave up.
    pub fn poll(&mut self) -> Result<Option<Output>> {
        self.0.with(Engine::poll)
    }

    /// When to send [`Input::Tick`], in the host's clock. `None` while it is idle.
    pub fn deadline(&mut self) -> Option<u64> {
        self.0.with(|engine| Ok(engine.core(|core| core.deadline()))).unwrap_or(None)
    }

    /// Scores a finished task. Returns `false` for a repeat.
    pub fn feedback(&mut self, now: u64, id: &str, quality: f64) -> Result<bool> {
        self.0.with(|engine| engine.step(|core| core.feedback(now, id.parse()?, quality)))
    }

    /// Runs a [`ColonyCommand`], given as JSON, and returns its result as JSON.
    pub fn command(&mut self, now: u64, command: &str) -> Result<String> {
        self.0.with(|engine| {
            let command: ColonyCommand = from_json(command, Code::InvalidValue)?;
            engine.step(|core| command.run(core, now))
        })
    }

    /// All that it has learned and spent.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.with(|engine| engine.step(|core| Ok(core.save())))
    }

    /// Its cards, as a [`Knowledge`](crate::Knowledge) that stands alone would save them.
    #[cfg(feature = "knowledge")]
    pub fn save_knowledge(&mut self) -> Result<Vec<u8>> {
        self.0.with(|engine| engine.step(|core| Ok(core.knowledge().save())))
    }

    /// One of its memories, as a [`Memory`](crate::Memory) that stands alone would save it.
    #[cfg(feature = "knowledge")]
    pub fn save_memory(&mut self, persona: Option<&str>) -> Result<Vec<u8>> {
        self.0.with(|engine| engine.step(|core| Ok(core.memory(persona)?.save())))
    }

    /// Whether the journal that has yet to be taken erases text, so that a snapshot must replace what is stored.
    pub fn journal_erases(&mut self) -> Result<bool> {
        self.0.with(|engine| Ok(engine.unstored()?.journal_erases()))
    }

    /// After [`ColonyCommand::Join`], for a host that keeps the state itself: what changed since last time.
    pub fn take_journal(&mut self) -> Result<Option<Vec<u8>>> {
        self.0.with(|engine| Ok(engine.unstored()?.take_journal()))
    }

    /// Takes in a batch of another process's journal: each once, in the order in which they were stored.
    pub fn merge(&mut self, batch: &[u8]) -> Result<()> {
        self.0.with(|engine| engine.unstored()?.merge(batch))
    }

    /// Replaces the shared state by what another process saved. Running tasks go on.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.0.with(|engine| engine.unstored()?.restore(snapshot))
    }

    /// Makes a forked child's copy its own: new ids, random streams and connection, and no running tasks.
    pub fn fork(&mut self, instance: u64) -> Result<()> {
        self.0.with(|engine| engine.fork(instance))
    }

    /// In a forked child, closes the parent's connection to the store. Do so for every handle before any
    /// opens a file, since SQLite shares its locks among a process's connections.
    pub fn disconnect(&mut self) -> Result<()> {
        self.0.with(|engine| {
            engine.disconnect();
            Ok(())
        })
    }

    /// Saves what is unsaved, compacts the state file and, if idle, lets go of it until the next call; or leaves the
    /// fleet. Call it before dropping the handle.
    pub fn flush(&mut self) -> Result<()> {
        self.0.with(Engine::flush)
    }
}
