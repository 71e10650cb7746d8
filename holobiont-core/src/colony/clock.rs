//! Time: time-outs, deadlines, and the queen's heartbeat.

use alloc::vec::Vec;

use super::Colony;
use super::shared::Record;
use super::timers::Timer;
use crate::error::error;
use crate::experience::Monitor;
use crate::trace::{Kind, json};

/// A longer step is a clock being set, not time passing, and must not use up the range of `u64`.
const LONGEST_STEP_MS: u64 = 1 << 36;
/// The year 37,000, which leaves room to add any span to a time.
const LATEST_MS: u64 = 1 << 50;
/// How often the holds of dead processes are looked for.
const SWEEP_MS: u64 = 10_000;
/// How often a colony that waits for other processes' reservations looks at the journal again.
pub(super) const OUTBID_RETRY_MS: u64 = 50;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    /// The host's time, for budgets and traces.
    pub wall: u64,
    /// Time that never runs backward, for everything that waits.
    pub steady: u64,
    is_set: bool,
    next_sweep: u64,
}

impl Colony {
    /// When the colony next needs [`Input::Tick`](super::Input::Tick), in the host's time; `None` while
    /// it has no task. Ask after [`poll`](Self::poll) has run dry.
    pub fn deadline(&self) -> Option<u64> {
        let Clock { wall, steady, .. } = self.clock;
        self.by_serial.first_key_value()?;
        let waiting = self.lanes.iter().filter(|lane| lane.queue.waiting() > 0);
        let openings = waiting.filter_map(|lane| lane.gate.next_opening(self.config.mechanisms.backpressure));
        let next = (openings.filter(|&at| at > steady))
            .chain(self.timers.next())
            .chain(self.outbid_since.map(|_| steady + OUTBID_RETRY_MS))
            .chain(self.desks.retry_at)
            .chain(
                self.member.as_ref().filter(|member| member.is_awaited()).map(|_| steady + OUTBID_RETRY_MS),
            )
            .fold(steady + self.queen.beat_in(), u64::min);
        Some(wall + next.saturating_sub(steady))
    }

    pub(super) fn set_clock(&mut self, now: u64) {
        let now = now.min(LATEST_MS);
        let step =
            if self.clock.is_set { now.saturating_sub(self.clock.wall).min(LONGEST_STEP_MS) } else { 0 };
        self.clock = Clock { wall: now, steady: self.clock.steady + step, is_set: true, ..self.clock };
        (self.trace.now, self.trace.task) = (now, None);
        if step == 0 || self.by_serial.is_empty() {
            return;
        }
        // A replica's envoy shows that it is alive.
        let is_beat = step >= self.queen.beat_in() && self.member.is_none();
        if is_beat {
            self.renew_claims(now);
        }
        if is_beat
            && (!self.config.budget.caps().are_none() || !self.config.accounts.is_empty())
            && self.lanes.iter().any(|lane| lane.gate.in_flight() > 0)
        {
            self.commit(Record::Alive);
        }
        if self.queen.elapse(step) {
            self.elect();
        }
    }

    /// Acts on one thing that is overdue, and tells whether there was one.
    pub(super) fn fire_timer(&mut self) -> bool {
        let now = self.clock.steady;
        if self.desks.retry_at.is_some_and(|at| at <= now) {
            self.retry_parked();
            return true;
        }
        self.timers.weed(|timer| match timer {
            Timer::Deadline(job) => self.jobs.get(job).is_some(),
            Timer::Expiry(work) => self.work.get(work).is_some(),
        });
        let Some(timer) = self.timers.pop_due(now) else {
            return self.clock.is_set && now >= self.clock.next_sweep && self.sweep();
        };
        match timer {
            Timer::Deadline(job) => {
                self.interrupt(job, error!(DeadlinePassed, "the task's deadline passed (`deadline_ms`)"))
            }
            Timer::Expiry(work) => self.for_work(work, |colony, job| colony.expired(job, work)),
        }
        true
    }

    /// This colony's own calls time out before their holds lapse, so what is left is other processes'.
    fn sweep(&mut self) -> bool {
        self.clock.next_sweep = self.clock.steady + SWEEP_MS;
        let lapsed: Vec<_> = self.shared.ledger.lapsed(self.clock.wall).collect();
        lapsed.iter().for_each(|&(hold, amount)| self.commit(Record::Settled(hold, amount)));
        !lapsed.is_empty()
    }

    /// An agent is live from its first scored answer for as long as its model is listed and not down.
    fn elect(&mut self) {
        let (mechanisms, now) = (self.config.mechanisms, self.clock.steady);
        let live = self
            .lanes
            .iter()
            .filter(|lane| mechanisms.election && lane.is_listed && lane.health.down(now).is_none());
        let merits = live
            .filter_map(|lane| Some((&lane.model.name, *self.shared.fossils.merit.get(&lane.model.name)?)));
        let predecessor = self.queen.name.clone();
        let merit = self.queen.succeed(merits);
        if !mechanisms.checkpoints {
            self.shared.monitor = Monitor::default();
            self.shared.engrams.unconsolidated.clear();
        }
        let inherited = self.shared.engrams.unconsolidated.len();
        self.trace.emit(Kind::SuccessionEvent, || {
            json!({"from": predecessor, "to": self.queen.name, "sumQ": merit, "inheritedEpisodes": inherited})
        });
        self.consolidate_episodes();
    }
}
