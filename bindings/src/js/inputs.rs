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
//! | 7, a cancellation | the task | | |
//! | 8, a tick | | | |

use crate::{Code, Colony, Error, Id, Input, Result, WorkId};

/// Gives `colony` each input in turn, up to one that it refuses.
pub(super) fn give(colony: &mut Colony, instance: u64, mut batch: &[u8]) -> Result<()> {
    let garbled = || Error::new(Code::Internal, "the driver wrote an input that cannot be read");
    while !batch.is_empty() {
        let (kind, now, subject, text, details) = next(&mut batch).ok_or_else(garbled)?;
        let work = WorkId(subject);
        match kind {
            0 => colony.reply(now, work, text, Some(details)),
            1 => colony.handle(now, Input::Chunk(work, text.into())),
            2 => colony.fail(now, work, details),
            3 => colony.handle(now, Input::Checked(work, Ok(serde_json::from_str(text).unwrap_or(f64::NAN)))),
            4 => colony.handle(now, Input::Checked(work, Err(text.into()))),
            5 => colony.handle(now, Input::ToolResult(work, Ok(text.into()))),
            6 => colony.handle(now, Input::ToolResult(work, Err(text.into()))),
            7 => colony.handle(now, Input::Cancel(Id { instance, serial: subject })),
            8 => colony.handle(now, Input::Tick),
            _ => Err(garbled()),
        }?;
    }
    Ok(())
}

fn next<'a>(batch: &mut &'a [u8]) -> Option<(u8, u64, u64, &'a str, &'a str)> {
    Some((*batch.split_off_first()?, count(batch)?, count(batch)?, text(batch)?, text(batch)?))
}

fn count(batch: &mut &[u8]) -> Option<u64> {
    Some(f64::from_le_bytes(batch.split_off(..8)?.try_into().ok()?) as u64)
}

fn text<'a>(batch: &mut &'a [u8]) -> Option<&'a str> {
    let length = u32::from_le_bytes(batch.split_off(..4)?.try_into().ok()?);
    str::from_utf8(batch.split_off(..length as usize)?).ok()
}
