//! A model in memory, and the loop that makes it write.

use std::ops::ControlFlow;
use std::path::Path;

use crate::chatml::ChatMl;
use crate::folder::Folder;
use crate::llama::{Llama, Sequence};
use crate::prefixes::Prefixes;
use crate::sampler::Sampler;
use crate::turn::{CORES, Turn};
use crate::{Error, Reply, Request, Stop};

/// Prompt tokens read in one pass: enough to hide the cost of streaming the weights, and few enough
/// that a cancellation is soon noticed.
const PROMPT_CHUNK: usize = 60;

type OnText<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

pub(crate) struct Engine {
    chat: ChatMl,
    llama: Llama,
    prefixes: Prefixes,
}

impl Engine {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let folder = Folder::open(path)?;
        let weights = folder.weights()?;
        let (chat, llama) =
            CORES.join(|| ChatMl::load(&folder), || Llama::load(folder.config.clone(), weights));
        Ok(Self {
            chat: chat?,
            llama: llama.map_err(|error| {
                Error::invalid_model(path, format!("its weights do not match config.json ({error})"))
            })?,
            prefixes: Prefixes::default(),
        })
    }

    pub fn generate(&self, request: &Request, on_text: OnText) -> Result<Reply, Error> {
        let prompt = self.chat.prompt(request)?;
        let mut reply = Reply {
            text: String::new(),
            input_tokens: prompt.len(),
            output_tokens: 0,
            stop: Stop::Cancelled,
        };
        let Some(_turn) = Turn::wait(|| on_text("")) else {
            return Ok(reply);
        };
        // The last token is always read afresh, because its scores are not kept.
        let known = self.prefixes.longest(&prompt[..prompt.len() - 1]);
        let mut sequence = known.unwrap_or_else(|| self.llama.empty_sequence());
        reply.stop = self.write(request, &prompt, &mut sequence, &mut reply, on_text)?;
        self.prefixes.keep(sequence);
        Ok(reply)
    }

    fn write(
        &self,
        request: &Request,
        prompt: &[u32],
        sequence: &mut Sequence,
        reply: &mut Reply,
        on_text: OnText,
    ) -> Result<Stop, Error> {
        let mut unread = prompt[sequence.tokens().len()..].to_vec();
        while unread.len() > PROMPT_CHUNK {
            CORES.install(|| self.llama.read(sequence, &unread[..PROMPT_CHUNK])).map_err(Error::inference)?;
            unread.drain(..PROMPT_CHUNK);
            if on_text("").is_break() {
                return Ok(Stop::Cancelled);
            }
        }

        let room = self.llama.context() - prompt.len();
        let limit = request.max_tokens.map_or(room, |wanted| wanted.min(room));
        let mut sampler = Sampler::new(request);
        let mut decoder = self.chat.tokenizer.decode_stream(true);
        while reply.output_tokens < limit {
            let logits = CORES.install(|| self.llama.predict(sequence, &unread)).map_err(Error::inference)?;
            let token = sampler.choose(&logits)?;
            reply.output_tokens += 1;
            if self.chat.ends_answer(token) {
                return Ok(Stop::End);
            }
            // A token can end in the middle of a character; the decoder holds it back until the rest comes.
            let piece = decoder.step(token).map_err(Error::inference)?.unwrap_or_default();
            reply.text.push_str(&piece);
            if on_text(&piece).is_break() {
                return Ok(Stop::Cancelled);
            }
            unread = vec![token];
        }
        Ok(Stop::Length)
    }
}
