//! Sharing the cores among calls.
//!
//! One call per core runs at a time, over all models; the rest wait in order of arrival. Calls side by
//! side fill the gaps in which a single one cannot use every core, but more than that only take memory
//! and make every answer late.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// A pool of our own, so that callers who wait on rayon's global threads cannot starve it.
pub(crate) static CORES: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .thread_name(|index| format!("holobiont-local-{index}"))
        .build()
        .expect("the system can start threads")
});

/// Running calls, then waiting ones.
static QUEUE: Mutex<VecDeque<u64>> = Mutex::new(VecDeque::new());
static QUEUE_MOVED: Condvar = Condvar::new();
static NEXT_TICKET: AtomicU64 = AtomicU64::new(0);

/// A place in the queue, given up on drop.
pub(crate) struct Turn(u64);

impl Turn {
    /// Waits for a turn, or returns `None` once `still_wanted` breaks.
    pub fn wait(mut still_wanted: impl FnMut() -> ControlFlow<()>) -> Option<Self> {
        let turn = Self(NEXT_TICKET.fetch_add(1, Ordering::Relaxed));
        queue().push_back(turn.0);
        while !turn.comes_within(CANCEL_CHECK_INTERVAL) {
            still_wanted().continue_value()?;
        }
        Some(turn)
    }

    fn comes_within(&self, patience: Duration) -> bool {
        let running = CORES.current_num_threads();
        let waiting = |queue: &mut VecDeque<u64>| !queue.iter().take(running).any(|&ticket| ticket == self.0);
        let (_queue, wait) = QUEUE_MOVED
            .wait_timeout_while(queue(), patience, waiting)
            .unwrap_or_else(PoisonError::into_inner);
        !wait.timed_out()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        queue().retain(|&ticket| ticket != self.0);
        QUEUE_MOVED.notify_all();
    }
}

fn queue() -> MutexGuard<'static, VecDeque<u64>> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}
