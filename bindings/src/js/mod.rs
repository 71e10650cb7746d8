//! What the Node and WebAssembly crates share, in the types that JavaScript has.
//!
//! A crossing costs more than a step of the colony, so a turn's inputs come in one batch and many outputs
//! leave in one [frame]. A task is named by a [ticket](tickets), and text that is left out is empty.

mod frame;
mod inputs;
mod log;
mod replica;
#[cfg(all(feature = "intuition", feature = "knowledge"))]
mod stage;
mod tickets;

use std::collections::VecDeque;

use self::frame::Frames;
use self::replica::Replica;
#[cfg(all(feature = "intuition", feature = "knowledge"))]
pub use self::stage::Stage;
use self::tickets::Tickets;
use crate::{Error, Output, Result};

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
    /// With a key-value store, the outputs that the driver may act on.
    released: VecDeque<Output>,
    tickets: Tickets,
    refusals: Vec<(usize, Error)>,
    /// What cut the last frame short.
    fault: Option<Error>,
    frames: Frames,
}

impl Colony {
    /// Wraps a `handle` that was made with `instance`.
    pub fn new(handle: crate::Colony, instance: u64) -> Self {
        Self {
            handle,
            instance,
            replica: None,
            released: VecDeque::new(),
            tickets: Tickets::default(),
            refusals: Vec::new(),
            fault: None,
            frames: Frames::default(),
        }
    }

    /// Takes in a batch of [inputs], and gives a [frame] of what there is to do.
    ///
    /// A frame must be read once it is begun, since it names slots and retires tickets. So an error that comes
    /// meanwhile only ends it early, and is the next call's.
    pub fn drain(&mut self, batch: &[u8], figures: &mut [f64]) -> Result<&str> {
        self.input(batch)?;
        self.fault.take().map_or(Ok(()), Err)?;
        self.frames.begin();
        let mut next =
            || if self.replica.is_some() { Ok(self.released.pop_front()) } else { self.handle.poll() };
        while !self.frames.is_full()
            && let Some(output) = next().unwrap_or_else(|fault| {
                self.fault = Some(fault);
                None
            })
        {
            self.frames.output(&output, &mut self.tickets, self.instance);
        }
        self.refusals.drain(..).for_each(|(ticket, error)| self.frames.refusal(ticket, &error));
        if self.fault.is_none() {
            self.frames.end_batch(self.handle.deadline());
        }
        Ok(self.frames.finish(figures))
    }

    /// The last frame's figures again, for when they did not fit.
    pub fn figures(&self, figures: &mut [f64]) {
        self.frames.copy_figures(figures);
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
        self.released.extend(replica.released.drain(..));
        errand.map(replica::Errand::encode)
    }
}

/// A [router](crate::Router) for the JavaScript package.
#[derive(Debug)]
pub struct Router {
    /// For all that needs no help here.
    pub handle: crate::Router,
    frames: Frames,
}

impl Router {
    /// Wraps `handle`.
    pub fn new(handle: crate::Router) -> Self {
        Self { handle, frames: Frames::default() }
    }

    /// Chooses an arm, and gives the choice as a [frame].
    pub fn choose(
        &mut self,
        task_type: &str,
        text: &str,
        options: &str,
        figures: &mut [f64],
    ) -> Result<&str> {
        self.frames.write_choice(&self.handle.choose(task_type, text, Some(options))?);
        Ok(self.frames.finish(figures))
    }

    /// The last frame's figures again, for when they did not fit.
    pub fn figures(&self, figures: &mut [f64]) {
        self.frames.copy_figures(figures);
    }
}
