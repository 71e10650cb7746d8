//! Job control and echo, on Unix.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::getpgrp;
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr};
use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::screen::Screen;
use crate::cli::interrupt::Interrupts;

/// From now on, a signal that ends or suspends the process gives the terminal back first.
pub fn guard() -> io::Result<()> {
    static IS_GUARDED: AtomicBool = AtomicBool::new(false);
    if !IS_GUARDED.swap(true, Ordering::Relaxed) {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT, SIGTSTP])?;
        std::thread::Builder::new().spawn(move || {
            for signal in &mut signals {
                if !(matches!(signal, SIGINT | SIGTERM) && Interrupts::are_heard()) {
                    let mut screen = Screen::lock();
                    screen.leave();
                    let _ = emulate_default_handler(signal);
                }
            }
        })?;
    }
    Ok(())
}

/// A job in the background must leave the terminal to the shell.
pub fn is_in_foreground() -> bool {
    tcgetpgrp(io::stderr()).map_or(true, |group| group == getpgrp())
}

/// While it lives, keys that are pressed are not echoed over the view.
pub struct Silence(Termios);

impl Silence {
    pub fn new() -> io::Result<Self> {
        let before = tcgetattr(io::stderr())?;
        let mut silent = before.clone();
        silent.local_modes.remove(LocalModes::ECHO);
        tcsetattr(io::stderr(), OptionalActions::Now, &silent)?;
        Ok(Self(before))
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        let _ = tcsetattr(io::stderr(), OptionalActions::Now, &self.0);
    }
}
