//! The latest turns of each chat with a persona. They are never saved.

use std::collections::VecDeque;

use holobiont::{Message, Text};

const CONVERSATIONS: usize = 256;
/// Older turns make way, so that a long chat keeps fitting a small model. The persona's memory still has them.
const BYTES: usize = 16 << 10;

#[derive(Clone, PartialEq)]
pub struct Key {
    pub persona: Text,
    pub user: Text,
    pub name: Text,
}

#[derive(Clone)]
pub struct Conversation {
    key: Key,
    /// Keeps its turns on one model, and says nothing of who speaks.
    pub id: Text,
    pub turns: Vec<Message>,
}

/// The least recently used first.
#[derive(Default)]
pub struct Conversations(VecDeque<Conversation>);

impl Conversations {
    pub fn open(&mut self, key: Key) -> Conversation {
        let old = self.0.iter().position(|old| old.key == key).and_then(|at| self.0.remove(at));
        let new =
            || Conversation { key, id: format!("mcp-{:x}", fastrand::u64(..)).into(), turns: Vec::new() };
        let conversation = old.unwrap_or_else(new);
        self.0.drain(..(self.0.len() + 1).saturating_sub(CONVERSATIONS));
        self.0.push_back(conversation.clone());
        conversation
    }

    /// Does nothing if the conversation has been forgotten in the meantime.
    pub fn extend(&mut self, id: &Text, said: Text, answer: Text) {
        let Some(Conversation { turns, .. }) = self.0.iter_mut().find(|other| other.id == *id) else {
            return;
        };
        turns.extend([Message::user(said), Message::assistant(answer)]);
        while turns.len() > 2 && turns.iter().map(|turn| turn.content.len()).sum::<usize>() > BYTES {
            turns.drain(..2);
        }
    }

    pub fn forget(&mut self, user: &str) {
        self.0.retain(|conversation| *conversation.key.user != *user);
    }
}
