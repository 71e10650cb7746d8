//! Conversations as tokens, in the ChatML markup.

use tokenizers::{AddedToken, Tokenizer};

use crate::folder::Folder;
use crate::{Error, Request, Role};

const START: &str = "<|im_start|>";
const END: &str = "<|im_end|>";

pub(crate) struct ChatMl {
    pub tokenizer: Tokenizer,
    start: u32,
    end: u32,
    opening: Option<u32>,
    other_endings: Vec<u32>,
    default_system: Option<String>,
    longest_token_bytes: usize,
    context: usize,
}

impl ChatMl {
    pub fn load(folder: &Folder) -> Result<Self, Error> {
        let file = folder.tokenizer_file();
        let invalid = |reason| Error::invalid_model(&file, reason);
        let mut tokenizer = Tokenizer::from_file(&file).map_err(invalid)?;
        let (Some(start), Some(end)) = (tokenizer.token_to_id(START), tokenizer.token_to_id(END)) else {
            return Err(invalid(format!("it lacks ChatML's {START} and {END} tokens").into()));
        };
        // Markup is added by id alone, so that no text can close its own message and forge another.
        tokenizer
            .add_special_tokens([START, END].map(|token| AddedToken::from(token, true)))
            .map_err(invalid)?;
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).map_err(invalid)?;

        let template = folder.chat_template.as_deref().unwrap_or_default();
        Ok(Self {
            start,
            end,
            opening: folder.config.bos_token.filter(|_| template.contains("bos_token")),
            other_endings: folder.config.eos_tokens.clone(),
            default_system: default_system(template),
            longest_token_bytes: tokenizer.get_vocab(true).keys().map(String::len).max().unwrap_or(1),
            context: folder.config.context,
            tokenizer,
        })
    }

    /// The tokens up to where the assistant starts to speak, with room left for at least one more.
    pub fn prompt(&self, request: &Request) -> Result<Vec<u32>, Error> {
        let own = request.system.as_ref().filter(|text| !text.is_empty());
        let system = own.or(self.default_system.as_ref()).map(|text| ("system", text));
        let turns = system.into_iter().chain(request.messages.iter().map(|message| match message.role {
            Role::User => ("user", &message.content),
            Role::Assistant => ("assistant", &message.content),
        }));

        let mut tokens = Vec::from_iter(self.opening);
        for (role, text) in turns {
            // Refuses a huge text without the time and memory that tokenising it would take.
            self.check_fits(tokens.len() + text.len() / self.longest_token_bytes)?;
            tokens.push(self.start);
            self.append(&mut tokens, &format!("{role}\n{text}"))?;
            tokens.push(self.end);
            self.append(&mut tokens, "\n")?;
        }
        tokens.push(self.start);
        self.append(&mut tokens, "assistant\n")?;
        self.check_fits(tokens.len())?;
        Ok(tokens)
    }

    pub fn ends_answer(&self, token: u32) -> bool {
        token == self.end || self.other_endings.contains(&token)
    }

    fn append(&self, tokens: &mut Vec<u32>, text: &str) -> Result<(), Error> {
        tokens.extend(self.tokenizer.encode_fast(text, false).map_err(Error::inference)?.get_ids());
        Ok(())
    }

    fn check_fits(&self, tokens: usize) -> Result<(), Error> {
        if tokens >= self.context {
            return Err(Error::PromptTooLong { tokens, context: self.context });
        }
        Ok(())
    }
}

/// The system message that a template spells out in full, for conversations that have none.
fn default_system(template: &str) -> Option<String> {
    template
        .replace("\\n", "\n")
        .split(&format!("{START}system\n"))
        .skip(1)
        .filter_map(|rest| Some(rest.split_once(END)?.0))
        .find(|text| !text.contains(['{', '}', '[', '+', '~']))
        .map(String::from)
}
