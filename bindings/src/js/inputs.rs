//! A batch of inputs, as `node/src/inputs.ts` writes them one after another. Numbers are little-endian.
//!
//! | bytes | holds |
//! |---|---|
//! | 1 | the kind |
//! | 8 | the time, as a float |
//! | 8 | the subject, as a float |
//! | 4, any | the length of the text, and the text |
//! | 4, any | the same for the details |
//!
//! | kind | subject | text | details |
//! |---|---|---|---|
//! | 0, a reply | the work | its text | the rest of it |
//! | 1, a chunk | the work | its text | |
//! | 2, a failure | the work | | a `FailureReport` |
//! | 3, a score | the work | the number | |
//! | 4, a check's error | the work | its message | |
//! | 5, a tool's result | the work | its text | |
//! | 6, a tool's error | the work | its message | |
//! | 7, a cancellation | the ticket | | |
//! | 8, a tick | | | |
//! | 9, a task | its ticket | its text | the rest of it |
//!
//! A task's turns come before it. Each is only a kind and a text: 10 for a user's words, 11 for a model's, 12 for JSON.

use super::Colony;
use crate::{Code, Error, Input, Result, Turns, WorkId};

impl Colony {
    /// Takes in a batch. It stops at a reply or a failure whose details are refused, so such a one comes last.
    pub fn input(&mut self, mut batch: &[u8]) -> Result<()> {
        let mut turns = Turns::default();
        while let Some(&kind) = batch.split_off_first() {
            match kind {
                10 => turns.user(text(&mut batch)?),
                11 => turns.assistant(text(&mut batch)?),
                12 => turns.other(text(&mut batch)?),
                _ => self.give(kind, &mut batch, &mut turns)?,
            }
        }
        Ok(())
    }

    fn give(&mut self, kind: u8, batch: &mut &[u8], turns: &mut Turns) -> Result<()> {
        let (now, subject, text, details) = (count(batch)?, count(batch)?, text(batch)?, text(batch)?);
        let (colony, work, ticket) = (&mut self.handle, WorkId(subject), subject as usize);
        match kind {
            0 => colony.reply(now, work, text, Some(details)),
            1 => colony.handle(now, Input::Chunk(work, text.into())),
            2 => colony.fail(now, work, details),
            3 => colony.handle(now, Input::Checked(work, Ok(serde_json::from_str(text).unwrap_or(f64::NAN)))),
            4 => colony.handle(now, Input::Checked(work, Err(text.into()))),
            5 => colony.handle(now, Input::ToolResult(work, Ok(text.into()))),
            6 => colony.handle(now, Input::ToolResult(work, Err(text.into()))),
            7 => self.tickets.id(ticket).map_or(Ok(()), |id| colony.handle(now, Input::Cancel(id))),
            8 => colony.handle(now, Input::Tick),
            9 => {
                match colony.converse(now, std::mem::take(turns), text, Some(details)) {
                    Ok(id) => self.tickets.issue(ticket, id),
                    Err(refusal) => self.refusals.push((ticket, refusal)),
                }
                Ok(())
            }
            _ => Err(garbled()),
        }
    }
}

fn garbled() -> Error {
    Error::new(Code::Internal, "the driver wrote an input that cannot be read")
}

fn bytes<const N: usize>(batch: &mut &[u8]) -> Result<[u8; N]> {
    let (bytes, rest) = batch.split_first_chunk().ok_or_else(garbled)?;
    *batch = rest;
    Ok(*bytes)
}

fn count(batch: &mut &[u8]) -> Result<u64> {
    Ok(f64::from_le_bytes(bytes(batch)?) as u64)
}

fn text<'a>(batch: &mut &'a [u8]) -> Result<&'a str> {
    let length = u32::from_le_bytes(bytes(batch)?) as usize;
    batch.split_off(..length).and_then(|text| str::from_utf8(text).ok()).ok_or_else(garbled)
}
