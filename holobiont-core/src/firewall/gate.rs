//! Backpressure for one model: how many calls at once, how fast, and one cool-down for all.
//!
//! A provider may limit calls at once or calls per second, and a 429 does not say which. So both a
//! window and a pace are cut to just under what got through, and both creep up again: slowly at first,
//! since finding the limit costs a rejected call and a cool-down, and ever faster while none comes.

/// Calls at once before anything is known. The window then doubles with each round of replies.
const FIRST_WINDOW: f64 = 16.0;
/// Load is the share of a call's time that is spent queueing at the provider.
const HIGH_LOAD: f64 = 0.85;
const LOW_LOAD: f64 = 0.60;
const CUT: f64 = 0.5;
/// How far under the rate that got through the pace is set.
const MARGIN: f64 = 0.97;
/// After this many replies with no 429 the pace is back at the rate that met one.
const CALM_REPLIES: f64 = 400.0;
/// Fewer replies than this between two 429s say nothing of a rate.
const FEWEST_FOR_A_RATE: u32 = 8;
const FIRST_PAUSE_MS: u64 = 500;
const LONGEST_OWN_PAUSE_MS: u64 = 8_000;
const LONGEST_PAUSE_MS: u64 = 86_400_000;

/// Issued with each call, to be shown when it ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Permit {
    pub started: u64,
    /// Calls that started before the last cut failed for the same reason as the one that caused it.
    round: u32,
    /// Calls in flight with it.
    company: u32,
}

/// The calls between two cool-downs.
#[derive(Clone, Copy, Debug, Default)]
struct Spell {
    began: Option<u64>,
    accepted: u32,
}

#[derive(Debug)]
pub(crate) struct Gate {
    ceiling: f64,
    window: f64,
    /// Below this the window grows by one for each reply, and above it by one for each round of them or less.
    threshold: f64,
    in_flight: u32,
    round: u32,
    opens_at: u64,
    spell: Spell,
    /// Calls per millisecond that got through before the last cool-down.
    rate: Option<f64>,
    next_start: f64,
    /// Replies since the last cut.
    calm: u32,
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
            spell: Spell::default(),
            rate: None,
            next_start: 0.0,
            calm: 0,
            slowness: None,
        }
    }

    pub fn set_concurrency(&mut self, concurrency: u32) {
        self.ceiling = f64::from(concurrency);
        self.window = self.window.min(self.ceiling);
    }

    pub fn window(&self) -> u32 {
        self.window as u32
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
        (self.in_flight < self.window()).then_some(self.opens_at.max(self.next_start as u64))
    }

    pub fn start(&mut self, now: u64) -> Permit {
        self.in_flight += 1;
        self.spell.began.get_or_insert(now);
        self.spell.accepted = self.spell.accepted.saturating_add(1);
        if let Some(rate) = self.rate {
            let calm = f64::from(self.calm) / CALM_REPLIES;
            let gap = 1.0 / (rate * (MARGIN + (1.0 - MARGIN) * calm * calm * calm));
            // A timer that fires late must not slow the pace, nor a long rest earn a burst.
            self.next_start = self.next_start.max(now as f64 - gap.max(4.0)) + gap;
        }
        Permit { started: now, round: self.round, company: self.in_flight }
    }

    /// A call ended in a way that says nothing of the provider's capacity.
    pub fn release(&mut self) {
        self.in_flight -= 1;
    }

    /// Tells whether the window was cut for load.
    pub fn replied(&mut self, now: u64, permit: Permit, output_tokens: u64) -> bool {
        let was_full = 2 * self.in_flight.max(permit.company) > self.window();
        self.release();
        let load = self.load(now - permit.started, output_tokens);
        if permit.round != self.round {
            return false;
        }
        self.calm = self.calm.saturating_add(1);
        if load > HIGH_LOAD && self.window >= 2.0 && was_full {
            self.cut_to(self.window * CUT);
            self.slowness = self.slowness.map(|(recent, lowest)| (recent * CUT, lowest));
            return true;
        }
        if load < LOW_LOAD && was_full {
            let calm = f64::from(self.calm) / CALM_REPLIES;
            let growth =
                if self.window < self.threshold { 1.0 } else { (calm * calm / CALM_REPLIES).min(1.0) };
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
        // The floor rises slowly, so that a model that has become slower for good is not squeezed for ever.
        *lowest = recent.min(*lowest * 1.002);
        1.0 - *lowest / *recent
    }

    fn cut_to(&mut self, window: f64) {
        self.window = window.clamp(1.0, self.ceiling);
        self.threshold = self.window;
        self.round = self.round.wrapping_add(1);
        self.calm = 0;
    }

    /// A call met a 429 (`throttled`), an outage or a time-out. Returns the pause, if this begins or extends one.
    ///
    /// `bad_rounds` counts the cool-downs since the last reply, and `jitter` lies in `0..1`.
    pub fn pushed_back(&mut self, now: u64, permit: Permit, setback: Setback) -> Option<u64> {
        self.release();
        let asked = setback.retry_after_ms.map(|pause| pause.min(LONGEST_PAUSE_MS));
        if permit.round != self.round {
            self.opens_at = self.opens_at.max(now + asked.unwrap_or(0).min(LONGEST_OWN_PAUSE_MS));
            return None;
        }
        let doubled = (FIRST_PAUSE_MS << setback.bad_rounds.min(8)).min(LONGEST_OWN_PAUSE_MS);
        let pause = asked.unwrap_or((doubled as f64 * (1.0 - 0.25 * setback.jitter)) as u64).max(1);
        self.opens_at = now + pause;
        let spell = core::mem::take(&mut self.spell);
        let accepted = spell.accepted.saturating_sub(1);
        if setback.throttled && accepted >= FEWEST_FOR_A_RATE {
            self.rate = Some(f64::from(accepted) / (self.opens_at - spell.began.unwrap_or(now)) as f64);
        }
        let bearable = if setback.throttled { f64::from(permit.company - 1) } else { self.window * CUT };
        let threshold = if self.calm == 0 { self.threshold.min(self.ceiling) } else { bearable };
        // One call tries the model first; the rest follow as replies come.
        self.cut_to(1.0);
        self.threshold = threshold.max(1.0);
        Some(pause)
    }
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
