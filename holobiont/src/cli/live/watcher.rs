//! Keeps the board up to date with a colony.

use std::time::Duration;

use holobiont::Colony;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep_until};

use super::Shared;
use super::board::{Glance, KINDS};

const PAUSE: Duration = Duration::from_millis(200);
/// Tasks wait while the colony is read, so the pause is this many times as long as that took, within bounds.
const PAUSE_FACTOR: u32 = 50;

pub fn spawn(colony: Colony, board: Shared) -> AbortHandle {
    let mut events = colony.events_of(KINDS);
    board.lock().running.clear();
    let watch = async move {
        let mut next_look = Instant::now();
        loop {
            tokio::select! {
                biased;
                () = sleep_until(next_look) => {
                    let Ok((glance, took)) = colony.inspect(look).await else { return };
                    board.lock().colony = Some(glance);
                    next_look = Instant::now() + (took * PAUSE_FACTOR).clamp(PAUSE, 10 * PAUSE);
                }
                event = events.next() => match event {
                    Some(event) => board.lock().hear(event),
                    None => return,
                },
            }
        }
    };
    tokio::spawn(watch).abort_handle()
}

fn look(colony: &holobiont::core::Colony) -> (Glance, Duration) {
    let started = Instant::now();
    let glance =
        Glance { status: colony.status(), budget: colony.config().budget, trails: colony.trails().meta };
    (glance, started.elapsed())
}
