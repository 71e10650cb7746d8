//! Borrows the terminal, and gives it back whatever happens.
//!
//! The view is on the alternate screen, but the terminal never enters raw mode and no key is read. So Ctrl-C
//! is still a signal, and what is typed ahead still reaches the shell.

use std::io::{self, BufWriter, Stderr};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{mem, panic};

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

use super::board::Entry;
#[cfg(unix)]
use super::signals::{self, Silence};
use super::{Shared, draw};

/// Also the wait for the first frame, so that a quick command never shows one.
const FRAME: Duration = Duration::from_millis(200);
const PAINTER: &str = "live view";

static SCREEN: Mutex<Screen> = Mutex::new(Screen { shown: None, is_wanted: false, notes: Vec::new() });

pub(super) struct Screen {
    shown: Option<Shown>,
    is_wanted: bool,
    /// What was printed since the last frame, which hides it.
    notes: Vec<String>,
}

struct Shown {
    terminal: ratatui::Terminal<CrosstermBackend<BufWriter<Stderr>>>,
    #[cfg(unix)]
    _silence: Silence,
}

impl Shown {
    fn new() -> io::Result<Self> {
        let shown = Self {
            terminal: ratatui::Terminal::new(CrosstermBackend::new(BufWriter::new(io::stderr())))?,
            #[cfg(unix)]
            _silence: Silence::new()?,
        };
        execute!(io::stderr(), EnterAlternateScreen, Clear(ClearType::All))?;
        Ok(shown)
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        let _ = self.terminal.show_cursor();
        let _ = execute!(io::stderr(), LeaveAlternateScreen, cursor::Show);
    }
}

impl Screen {
    pub(super) fn lock() -> MutexGuard<'static, Self> {
        SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Until the next frame.
    pub(super) fn leave(&mut self) {
        self.shown = None;
    }

    pub(super) fn close(&mut self) {
        (self.shown, self.is_wanted) = (None, false);
    }

    fn paint(&mut self, board: &Shared) -> io::Result<()> {
        #[cfg(unix)]
        if !signals::is_in_foreground() {
            return Ok(());
        }
        if self.is_wanted {
            let mut shown = self.shown.take().map_or_else(Shown::new, Ok)?;
            mem::take(&mut self.notes).into_iter().for_each(|note| board.lock().log(Entry::News(note)));
            shown.terminal.draw(|frame| draw::view(frame, &board.lock()))?;
            self.shown = Some(shown);
        }
        Ok(())
    }
}

/// Runs `print` on the ordinary screen, where its `text` stays after the view has gone.
pub fn aside<T>(text: &str, print: impl FnOnce() -> T) -> T {
    let mut screen = Screen::lock();
    screen.leave();
    if screen.is_wanted && screen.notes.len() < 100 {
        screen.notes.extend(text.lines().find(|line| !line.is_empty()).map(|line| format!("{line:.300}")));
    }
    print()
}

/// Draws a board until it is dropped.
pub(super) struct Painter(Option<(Sender<()>, JoinHandle<()>)>);

impl Painter {
    pub(super) fn start(board: Shared) -> io::Result<Self> {
        #[cfg(unix)]
        signals::guard()?;
        guard_against_panics();
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name(PAINTER.into()).spawn(move || {
            while stopped.recv_timeout(FRAME) == Err(RecvTimeoutError::Timeout) {
                if Screen::lock().paint(&board).is_err() {
                    break;
                }
            }
        })?;
        Screen::lock().is_wanted = true;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
        Screen::lock().close();
    }
}

/// A panic's message would vanish with the alternate screen.
fn guard_against_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            // The painter holds the lock, and drops what it shows as it unwinds.
            if thread::current().name() == Some(PAINTER) {
                let _ = execute!(io::stderr(), LeaveAlternateScreen);
            } else {
                Screen::lock().close();
            }
            report(panic);
        }));
    });
}
