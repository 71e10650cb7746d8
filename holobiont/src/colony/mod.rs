//! The core's state machine on tokio. Nothing here decides anything: it carries inputs in and work out.

mod builder;
mod contemplation;
mod driver;
mod events;
mod exchanges;
mod host;
mod intuition;
mod job;
mod knowledge;
mod run;
mod work;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::{fmt, panic};

use holobiont_core::competition::{Recorded, Report, Trails};
use holobiont_core::trace::{Kind, Kinds};
use holobiont_core::{
    Code, Colony as Core, Config, Error, Fossil, Id, Input, Model, Result, Status, Task, Text,
};
use tokio::sync::{mpsc, oneshot};

pub use self::builder::Builder;
use self::driver::{Command, Inbox};
pub use self::events::Events;
pub use self::exchanges::{Exchange, Exchanges};
pub use self::job::{BoxError, Job};
use self::job::{Check, Functions};
pub use self::knowledge::{ColonyKnowledge, ColonyMemory};
pub use self::run::{Answer, Piece, Run};
use crate::{Provider, clock};

type Providers = HashMap<Text, Provider>;

/// Routes tasks to models and strategies, runs them side by side, scores the answers and learns.
///
/// Clones are handles to one colony. Tasks and changes take effect in the order in which their
/// methods were called, whether or not the futures that they return are awaited.
#[derive(Clone)]
pub struct Colony {
    inbox: Inbox,
    check: Option<Check>,
    functions: Functions,
}

impl Colony {
    /// Starts to build a colony with these settings.
    pub fn builder(config: Config) -> Builder {
        Builder::new(config)
    }

    /// Starts a task. Await the [`Run`] for its outcome, or drop it to cancel.
    pub fn run(&self, job: impl Into<Job>) -> Run {
        Run::start(&self.inbox, job.into().or_check(self.check.as_ref()))
    }

    /// Starts a task whose answer is read as it comes.
    pub fn stream(&self, job: impl Into<Job>) -> Answer {
        let mut job = job.into();
        job.task.stream = true;
        self.run(job).into()
    }

    /// Refuses a task that [`run`](Self::run) would refuse for what it says, and spends nothing.
    pub async fn validate(&self, job: impl Into<Job>) -> Result<()> {
        let job = job.into().or_check(self.check.as_ref());
        self.inspect(move |core| job.validate().and_then(|()| core.validate(&job.task))).await?
    }

    /// Scores a finished task, now or days later. Gives `false` if it has had feedback already.
    pub fn feedback(&self, id: Id, quality: f64) -> impl Future<Output = Result<bool>> + use<> {
        self.change(move |core, _| core.feedback(clock::now(), id, quality))
    }

    /// [`feedback`](Self::feedback) that counts only if the task was `account`'s. Any other id is unknown to it.
    pub fn feedback_from(
        &self,
        account: &str,
        id: Id,
        quality: f64,
    ) -> impl Future<Output = Result<bool>> + use<> {
        let account = Text::from(account);
        self.change(move |core, _| core.feedback_from(clock::now(), &account, id, quality))
    }

    /// Learns from outcomes that were recorded earlier. If one is refused, none is learned.
    pub fn warm_start(&self, outcomes: Vec<Recorded>) -> impl Future<Output = Result<()>> + use<> {
        self.change(move |core, _| core.warm_start(&outcomes))
    }

    /// Stops or resumes exploring. Learning goes on.
    pub fn freeze(&self, frozen: bool) -> impl Future<Output = Result<()>> + use<> {
        self.apply(move |core| core.freeze(frozen))
    }

    /// Makes these the models. Calls in flight finish, and what was learned of a model is kept under its name.
    pub fn set_models<M>(&self, models: M) -> impl Future<Output = Result<()>> + use<M>
    where
        M: IntoIterator<Item = (Model, Provider)>,
    {
        let named = models.into_iter().map(|(mut model, provider)| {
            provider.describe(&mut model);
            (model.clone(), (model.name, provider))
        });
        let (models, named) = named.unzip();
        self.change(move |core, providers| core.set_models(models).map(|()| *providers = named))
    }

    /// Stops the queen's heartbeat, to study succession.
    pub fn kill_queen(&self) -> impl Future<Output = Result<()>> + use<> {
        self.apply(|core| core.kill_queen(clock::now()))
    }

    /// Forgets the text, replies and outcome that are kept under a task's [`key`](Task::key).
    pub fn release<K: Into<Text>>(&self, key: K) -> impl Future<Output = Result<()>> + use<K> {
        let key = key.into();
        self.apply(move |core| core.release(&key))
    }

    /// The tasks that are kept under a key, finished or not. Run one again to go on with it.
    pub async fn resumable(&self) -> Result<Vec<Task>> {
        self.read_latest(|core| core.resumable().cloned().collect()).await
    }

    /// How things stand.
    pub async fn status(&self) -> Result<Status> {
        self.read_latest(|core| core.status()).await
    }

    /// What has been served, and how that compares with the baseline.
    pub async fn report(&self) -> Result<Report> {
        self.read_latest(|core| core.report()).await
    }

    /// The trails at the three scales.
    pub async fn trails(&self) -> Result<Trails> {
        self.read_latest(|core| core.trails()).await
    }

    /// The latest fossils, oldest first.
    pub async fn fossils(&self) -> Result<Vec<Fossil>> {
        self.read_latest(|core| core.fossils().cloned().collect()).await
    }

    /// Writes the state to a file for [`Builder::load`]. A crash leaves the old file or the new one.
    pub async fn save(&self, path: impl Into<PathBuf>) -> Result<()> {
        let (path, bytes) = (path.into(), self.read_latest(|core| core.save()).await?);
        blocking(move || holobiont_store::save_file(path, &bytes)).await?
    }

    /// Reads the state machine itself. Every task waits while `read` runs.
    pub async fn inspect<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Core) -> T + Send + 'static,
    ) -> Result<T> {
        self.read(|core| read(core)).await
    }

    /// Every event from now until shutdown. They are kept until they are read, so read them or drop this.
    pub fn events(&self) -> Events {
        self.listen(Kinds::ALL)
    }

    /// Like [`events`](Self::events), for these kinds alone. Kinds that nobody wants cost nothing.
    pub fn events_of(&self, kinds: &[Kind]) -> Events {
        self.listen(Kinds::of(kinds))
    }

    fn listen(&self, kinds: Kinds) -> Events {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.send(Command::Listen(kinds, sender));
        Events(receiver)
    }

    /// Every model call from now on, with its prompt and reply. They too are kept until they are read.
    pub fn exchanges(&self) -> Exchanges {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.send(Command::Overhear(sender));
        Exchanges(receiver)
    }

    /// Cancels every task. Each [`Run`] still gives its outcome, with what it had spent.
    pub fn cancel_all(&self) {
        self.send(Command::CancelAll);
    }

    /// Refuses new tasks, waits for the running ones and closes the state file. Fails if anything is unsaved.
    ///
    /// The colony can still be read and [`save`](Self::save)d afterwards.
    pub fn shutdown(&self) -> impl Future<Output = Result<()>> + use<> {
        let (sender, receiver) = oneshot::channel();
        self.send(Command::Shutdown(sender));
        async { receiver.await.map_err(|_| gone())? }
    }

    /// Reads after catching up with the other processes on the state file.
    pub(crate) async fn read_latest<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Core) -> T + Send + 'static,
    ) -> Result<T> {
        self.send(Command::Input(Input::Tick));
        self.read(read).await
    }

    /// The core is lent mutably only because it builds its network on first use.
    async fn read<T: Send + 'static>(&self, read: impl FnOnce(&mut Core) -> T + Send + 'static) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.send(Command::Read(Box::new(move |core| {
            let _ = sender.send(catch_unwind(AssertUnwindSafe(|| read(core))));
        })));
        // A panic is the caller's own, so it goes on there.
        Ok(receiver.await.map_err(|_| gone())?.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }

    fn apply<F>(&self, change: F) -> impl Future<Output = Result<()>> + use<F>
    where
        F: FnOnce(&mut Core) + Send + 'static,
    {
        self.change(|core, _| {
            change(core);
            Ok(())
        })
    }

    /// Makes a change, whose result is given once it has been saved.
    fn change<T, F>(&self, change: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut Core, &mut Providers) -> Result<T> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        self.send(Command::Change(Box::new(move |open| {
            let result = open.and_then(|(core, providers)| change(core, providers));
            Box::new(move |saved| drop(sender.send(result.and_then(|value| saved.map(|()| value)))))
        })));
        async { receiver.await.map_err(|_| gone())? }
    }

    /// If the driver is gone the command is dropped, and so whoever waits for it is told.
    fn send(&self, command: Command) {
        let _ = self.inbox.send(command);
    }
}

impl fmt::Debug for Colony {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Colony").finish_non_exhaustive()
    }
}

/// Runs `work` where it may wait for the disk.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| gone())
}

fn gone() -> Error {
    Error::new(Code::Internal, "the colony has stopped: its runtime was shut down, or it panicked")
}
