//! Backpressure for one model: a window of calls at once, a pace, and one cool-down for all.

use super::limit::Limit;

/// Calls at once before anything is known. The window then doubles with each round of replies.
const FIRST_WINDOW: f64 = 16.0;
/// Load is the share of a call's time that is spent queueing at the provider.
const HIGH_LOAD: f64 = 0.85;
const LOW_LOAD: f64 = 0.60;
const CUT: f64 = 0.5;
const CANCEL_PAUSE_MS: u64 = 20;
const FIRST_PAUSE_MS: u64 = 500;
const LONGEST_OWN_PAUSE_MS: u64 = 8_000;
const LONGEST_PAUSE_MS: u64 = 86_400_000;

/// Issued with each call, to be shown when it ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Permit {
    pub started: u64,
    /// Calls that started before the last cut failed for the same reason as the one that caused it.
    round: u32,
    /// Calls in flight as it started, itself included.
    crowd: u32,
}

/// A failure that says the provider has had enough.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setback {
    /// A 429, as against an outage or a time-out.
    pub throttled: bool,
    pub retry_after_ms: Option<u64>,
    /// Cool-downs since the last reply.
    pub bad_rounds: u32,
    /// In `0..1`.
    pub jitter: f64,
}

#[derive(Debug)]
pub(crate) struct Gate {
    ceiling: f64,
    window: f64,
    /// Below this the window grows by one for each reply, and above it by one for each round of replies.
    threshold: f64,
    in_flight: u32,
    round: u32,
    opens_at: u64,
    limit: Limit,
    /// Milliseconds per token: the recent mean, and the lowest that mean has been.
    slowness: Option<(f64, f64)>,
}

impl Gate {
    pub fn new(concurrency: u32) -> Self {
        let ceiling = f64::from(concurrency);
        Self {
            ceiling,
            window: FIRST_WINDOW.min(ceiling),
            threshold: ceiling,
            in_flight: 0,
            round: 0,
            opens_at: 0,
            limit: Limit::default(),
            slowness: None,
        }
    }

    pub fn set_concurrency(&mut self, concurrency: u32) {
        self.ceiling = f64::from(concurrency);
        self.window = self.window.min(self.ceiling);
    }

    pub fn window(&self) -> u32 {
        (self.window as u32).min(self.limit.at_once())
    }

    pub fn in_flight(&self) -> u32 {
        self.in_flight
    }

    /// When the cool-down ends.
    pub fn opens_at(&self) -> u64 {
        self.opens_at
    }

    /// When the next call may start; `None` until one in flight has ended.
    pub fn next_opening(&self, backpressure: bool) -> Option<u64> {
        if !backpressure {
            return (f64::from(self.in_flight) < self.ceiling).then_some(0);
        }
        (self.in_flight < self.window()).then_some(self.opens_at.max(self.limit.next_start()))
    }

    pub fn start(&mut self, now: u64) -> Permit {
        self.in_flight += 1;
        self.limit.start(now);
        Permit { started: now, round: self.round, crowd: self.in_flight }
    }

    /// A call ended in a way that says nothing of the provider's capacity.
    pub fn release(&mut self) {
        self.in_flight -= 1;
    }

    /// A call was given up while others wait. Callers cancel in batches, one by one, and a call that
    /// is started only to be cancelled is still billed, so the next waits a moment.
    pub fn abandon(&mut self, now: u64) {
        self.release();
        self.opens_at = self.opens_at.max(now + CANCEL_PAUSE_MS);
    }

    /// A stream has begun, so the provider has taken the call. Streams last long, and a window that grew
    /// only as they ended would keep readers waiting for minutes.
    pub fn accepted(&mut self, permit: Permit) {
        let is_full = f64::from(2 * self.in_flight) > self.window;
        if permit.round == self.round && is_full && self.window < self.threshold {
            self.window = (self.window + 2.0).min(self.threshold).min(self.ceiling);
        }
    }

    /// Tells whether the window was cut for load.
    pub fn replied(&mut self, now: u64, permit: Permit, output_tokens: u64) -> bool {
        let was_full = f64::from(2 * self.in_flight.max(permit.crowd)) > self.window;
        self.release();
        let load = self.load(now - permit.started, output_tokens);
        if permit.round != self.round {
            return false;
        }
        self.limit.succeeded(permit.crowd);
        if load > HIGH_LOAD && self.window >= 2.0 && was_full {
            self.window *= CUT;
            self.threshold = self.window;
            self.round = self.round.wrapping_add(1);
            return true;
        }
        if (load < LOW_LOAD || self.window < 2.0) && was_full {
            let growth = if self.window < self.threshold { 1.0 } else { self.window.recip() };
            self.window = (self.window + growth).min(self.ceiling);
        }
        false
    }

    /// Queueing theory's ρ = 1 − service time / response time, taking the best recent speed as the service time.
    fn load(&mut self, latency: u64, output_tokens: u64) -> f64 {
        // The constants stand for the time to a first token, and keep a fast model's jitter from counting.
        let slowness = (latency as f64 + 200.0) / (output_tokens as f64 + 20.0);
        let (recent, lowest) = self.slowness.get_or_insert((slowness, slowness));
        *recent += 0.1 * (slowness - *recent);
        // The floor doubles in about 35 rounds, so that a model that has become slower for good is not squeezed for ever.
        *lowest = recent.min(*lowest * (1.0 + 0.02 / self.window));
        1.0 - *lowest / *recent
    }

    /// Returns the cool-down, if this begins one.
    pub fn pushed_back(&mut self, now: u64, permit: Permit, setback: Setback) -> Option<u64> {
        self.release();
        let asked = setback.retry_after_ms.map(|pause| pause.min(LONGEST_PAUSE_MS));
        let asks_for_more = now + asked.unwrap_or(0) > self.opens_at.max(now) + FIRST_PAUSE_MS;
        let doubled = (FIRST_PAUSE_MS << setback.bad_rounds.min(8)).min(LONGEST_OWN_PAUSE_MS);
        let own = (doubled as f64 * (1.0 - 0.25 * setback.jitter)) as u64;
        let pause = (permit.round == self.round || asks_for_more).then_some(asked.unwrap_or(own).max(1));
        self.opens_at = self.opens_at.max(now + pause.or(asked).unwrap_or(0));
        if setback.throttled {
            self.limit.refused(now, permit.started, permit.crowd - 1, self.opens_at);
        }
        pause?;
        self.round = self.round.wrapping_add(1);
        if !setback.throttled && self.window >= 2.0 {
            self.threshold = self.window.max(self.threshold.min(FIRST_WINDOW)) * CUT;
        }
        // With nothing to set a pace by, one call tries the model, and the rest follow as replies come.
        if !setback.throttled || !self.limit.has_evidence() {
            self.window = 1.0;
        }
        pause
    }
}
