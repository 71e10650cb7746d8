//! Ctrl-C, and other requests to stop.

#[cfg(unix)]
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

/// What shells report for a command that Ctrl-C ended.
pub const STATUS: u8 = 130;

/// Ends a command that was asked to stop, saying what became of its work.
#[derive(Debug)]
pub struct Interrupted(pub String);

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Interrupted {}

/// From when it is made, a request to stop no longer ends the process by itself.
pub struct Interrupts {
    #[cfg(unix)]
    signals: [Signal; 2],
    #[cfg(windows)]
    ctrl_c: tokio::signal::windows::CtrlC,
}

#[cfg(unix)]
static ARE_HEARD: AtomicBool = AtomicBool::new(false);

#[cfg(unix)]
impl Interrupts {
    /// Whether the command has taken it on itself to stop when it is asked to.
    pub fn are_heard() -> bool {
        ARE_HEARD.load(Ordering::Relaxed)
    }

    pub fn listen() -> io::Result<Self> {
        // Passing a limit on file size then fails the write, as a full disk does.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        ARE_HEARD.store(true, Ordering::Relaxed);
        Ok(Self { signals })
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { ctrl_c: tokio::signal::windows::ctrl_c()? })
    }

    pub async fn next(&mut self) {
        self.ctrl_c.recv().await;
    }
}
