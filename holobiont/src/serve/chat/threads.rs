//! Keeps a conversation on one model, though neither protocol names conversations.
//!
//! A request goes on with one if its last answer is one that this server gave, to the same key and after the
//! same first question. A prompt with worked examples looks like a conversation too, but stays free to be routed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use holobiont_core::{Outcome, Speaker, Task, Text, ToolCall};

/// How many answers are remembered, each until another takes its slot.
const SLOTS: usize = 1 << 16;

type Slot = Option<(u64, Text)>;

/// The models that gave recent answers, by a hash of each.
pub(in crate::serve) struct Threads(Mutex<Vec<Slot>>);

impl Default for Threads {
    fn default() -> Self {
        Self(vec![None; SLOTS].into())
    }
}

/// A hash of who began a conversation, and with what.
#[derive(Clone, Copy)]
pub(super) struct Thread(u64);

impl Thread {
    fn answered(self, text: &str, calls: &[ToolCall]) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.0, text.trim(), calls.first().map(|call| &call.id)).hash(&mut hasher);
        hasher.finish()
    }
}

impl Threads {
    /// Has `task` stay on the model of its conversation, if it goes on with one.
    pub(super) fn follow(&self, task: &mut Task) -> Thread {
        let asked = task.messages.iter().find(|message| message.role == Speaker::User);
        let mut hasher = DefaultHasher::new();
        (&task.account, asked.map_or(&task.text, |message| &message.content)).hash(&mut hasher);
        let thread = Thread(hasher.finish());
        if let Some(last) = task.messages.iter().rfind(|message| message.role == Speaker::Assistant) {
            let hash = thread.answered(&last.content, &last.tool_calls);
            let slot = self.slots()[hash as usize % SLOTS].clone();
            task.stay_on =
                task.stay_on.take().or(slot.filter(|(known, _)| *known == hash).map(|(_, model)| model));
        }
        thread
    }

    pub(super) fn note(&self, thread: Thread, outcome: &Outcome) {
        if let Some((answer, model)) = outcome.answer.as_ref().zip(outcome.model.clone()) {
            let hash = thread.answered(answer, &outcome.tool_calls);
            self.slots()[hash as usize % SLOTS] = Some((hash, model));
        }
    }

    fn slots(&self) -> MutexGuard<'_, Vec<Slot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
