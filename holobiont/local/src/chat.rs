//! What goes into a model and what comes out.

use crate::Error;

/// Who said a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The person or program that asks.
    User,
    /// The model.
    Assistant,
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Who said it.
    pub role: Role,
    /// What was said. The spelling of a special token, such as `<|im_end|>`, is ordinary text here.
    pub content: String,
}

/// A conversation for the model to continue.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The system prompt. `None` or an empty one uses the one in the model's chat template.
    pub system: Option<String>,
    /// The conversation so far, oldest first.
    pub messages: Vec<Message>,
    /// The most tokens to write. `None` allows as many as the context holds.
    pub max_tokens: Option<usize>,
    /// `None` or 0 always takes the likeliest token.
    pub temperature: Option<f64>,
    /// Decides the draws when there is a temperature.
    pub seed: u64,
}

impl Request {
    /// A conversation of one message from the user.
    pub fn user(text: impl Into<String>) -> Self {
        let message = Message { role: Role::User, content: text.into() };
        Self { messages: vec![message], ..Self::default() }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.messages.is_empty() {
            return Err(Error::InvalidRequest("a request needs at least one message".into()));
        }
        match self.temperature {
            Some(temperature) if !(0.0..f64::INFINITY).contains(&temperature) => Err(Error::InvalidRequest(
                format!("temperature must be a number from 0 up, not {temperature}"),
            )),
            _ => Ok(()),
        }
    }
}

/// Why the model stopped writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It finished its answer.
    End,
    /// It reached `max_tokens` or filled its context.
    Length,
    /// The callback asked it to stop.
    Cancelled,
}

/// The model's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// All the pieces that were streamed, joined.
    pub text: String,
    /// The length of the whole prompt, chat markup included.
    pub input_tokens: usize,
    /// The tokens written, including the one that ends the answer.
    pub output_tokens: usize,
    /// Why it stopped.
    pub stop: Stop,
}
