//! A conversation, turn by turn. It crosses whole with every task, which as JSON would cost far more than the task.

use holobiont_core::Message;

use crate::{Code, Error, Result, from_json};

/// The `messages` of a task for [`Colony::converse`](super::Colony::converse).
#[derive(Debug, Default)]
pub struct Turns {
    messages: Vec<Message>,
    left_out: usize,
    fault: Option<Error>,
}

impl Turns {
    /// Adds a user's words.
    pub fn user(&mut self, content: &str) {
        self.messages.push(Message::user(content));
    }

    /// Adds a model's words.
    pub fn assistant(&mut self, content: &str) {
        self.messages.push(Message::assistant(content));
    }

    /// Adds any `Message`, as JSON. If it is none, the task will be refused.
    pub fn other(&mut self, json: &str) {
        let place = self.messages.len() + self.left_out;
        match from_json(json, Code::InvalidTask) {
            Ok(message) => self.messages.push(message),
            Err(error) => drop(self.fault.get_or_insert_with(|| match error.message.strip_prefix('`') {
                Some(path_onward) => Error::new(error.code, format!("`messages[{place}].{path_onward}")),
                None => error.at(format_args!("`messages[{place}]`")),
            })),
        }
    }

    /// Counts a turn that the host dealt with itself, so that an error names a later one by its place.
    pub fn leave_out(&mut self) {
        self.left_out += 1;
    }

    pub(super) fn into_messages(self) -> Result<Option<Vec<Message>>> {
        self.fault.map_or(Ok(Some(self.messages).filter(|messages| !messages.is_empty())), Err)
    }
}
