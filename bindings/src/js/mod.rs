//! What the Node and WebAssembly crates share, in the types that JavaScript has.
//!
//! A crossing costs more than a step of the colony, so all inputs take one method and all outputs leave
//! in one string. A task is named by its id's serial, and text that is left out is empty.

mod frame;
mod log;
mod replica;
#[cfg(all(feature = "intuition", feature = "knowledge"))]
mod stage;

use self::frame::Frames;
use self::replica::Replica;
#[cfg(all(feature = "intuition", feature = "knowledge"))]
pub use self::stage::Stage;
use crate::{Code, Error, Id, Input, Output, Result, WorkId};

/// The message of the exception that carries `error`.
pub fn thrown(error: &Error) -> String {
    format!("holobiont/{}: {}", error.code.name(), error.message)
}

/// A [colony](crate::Colony) for the JavaScript driver.
#[derive(Debug)]
pub struct Colony {
    /// For all that needs no help here.
    pub handle: crate::Colony,
    instance: u64,
    replica: Option<Replica>,
    /// What the driver may act on.
    outputs: Vec<Output>,
    frames: Frames,
}

impl Colony {
    /// Wraps a `handle` that was made with `instance`.
    pub fn new(handle: crate::Colony, instance: u64) -> Self {
        Self { handle, instance, replica: None, outputs: Vec::new(), frames: Frames::default() }
    }

    /// Accepts a task, and returns its serial.
    pub fn submit(&mut self, now: f64, text: &str, options: &str) -> Result<f64> {
        Ok(self.handle.submit(now as u64, text, Some(options))?.serial as f64)
    }

    /// Takes in what happened. The driver's `Input` names the kinds.
    ///
    /// | kind | `subject` | `text` | `details` |
    /// |---|---|---|---|
    /// | 0, a reply | the work | its text | the rest of it |
    /// | 1, a chunk | the work | its text | |
    /// | 2, a failure | the work | | a `FailureReport` |
    /// | 3, a score | the work | | the number |
    /// | 4, a check's error | the work | its message | |
    /// | 5, a tool's result | the work | its text | |
    /// | 6, a tool's error | the work | its message | |
    /// | 7, a cancellation | the task | | |
    /// | 8, a tick | | | |
    pub fn input(&mut self, now: f64, kind: u8, subject: f64, text: &str, details: &str) -> Result<()> {
        let (now, work) = (now as u64, WorkId(subject as u64));
        let input = match kind {
            0 => return self.handle.reply(now, work, text, Some(details)),
            1 => Input::Chunk(work, text.into()),
            2 => return self.handle.fail(now, work, details),
            3 => Input::Checked(work, Ok(details.parse().unwrap_or(f64::NAN))),
            4 => Input::Checked(work, Err(text.into())),
            5 => Input::ToolResult(work, Ok(text.into())),
            6 => Input::ToolResult(work, Err(text.into())),
            7 => Input::Cancel(Id { instance: self.instance, serial: subject as u64 }),
            8 => Input::Tick,
            _ => return Err(Error::new(Code::Internal, format!("there is no input of kind {kind}"))),
        };
        self.handle.handle(now, input)
    }

    /// The next deadline and all that there is to do, as one [frame].
    pub fn drain(&mut self) -> Result<&str> {
        while self.replica.is_none()
            && let Some(output) = self.handle.poll()?
        {
            self.outputs.push(output);
        }
        let frame = self.frames.write(self.handle.deadline(), &self.outputs);
        self.outputs.clear();
        Ok(frame)
    }

    /// Keeps the state in the host's key-value store: takes a [report](replica::Report) of the last
    /// [errand](replica::Errand), and returns the next. From the first call on, only this releases outputs.
    pub fn exchange(&mut self, now: f64, report: u8, value: Option<&[u8]>) -> Result<Vec<u8>> {
        let now = now as u64;
        let replica = match &mut self.replica {
            Some(replica) => replica,
            none => none.insert(Replica::join(&mut self.handle, now, self.instance)?),
        };
        let errand = replica.advance(&mut self.handle, now, replica::Report::decode(report, value));
        self.outputs.append(&mut replica.released);
        errand.map(replica::Errand::encode)
    }
}
