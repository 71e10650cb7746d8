//! The network that names the types of untyped tasks.

use holobiont_core::intuition::{Forget, Guess, Status};
use holobiont_core::{Result, Text};

use super::Colony;

impl Colony {
    /// Teaches the type of a text, which no teacher overrules. The text goes into saved state.
    pub fn teach(&self, text: &str, task_type: &str) -> impl Future<Output = Result<()>> + use<> {
        let (text, task_type) = (Text::from(text), Text::from(task_type));
        self.change(move |core, _| core.teach(&text, &task_type))
    }

    /// Erases lessons from the network, and tells how many.
    pub fn forget(&self, what: Forget) -> impl Future<Output = Result<u64>> + use<> {
        self.change(|core, _| core.forget(what))
    }

    /// Rehearses the network's lessons, and folds its fast layer into the slow one. Tasks wait meanwhile.
    pub fn consolidate(&self) -> impl Future<Output = Result<()>> + use<> {
        self.change(|core, _| core.consolidate())
    }

    /// The type that the network sees in a text. It calls no model and learns nothing.
    pub async fn guess(&self, text: &str) -> Result<Guess> {
        let text = Text::from(text);
        self.read_latest(move |core| core.intuition().guess(&*text)).await?
    }

    /// How the network stands.
    pub async fn intuition_status(&self) -> Result<Status> {
        self.read_latest(|core| core.intuition().status()).await
    }
}
