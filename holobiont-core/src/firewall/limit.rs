//! Finds the limit behind a provider's 429s, and stays just under it.
//!
//! The limit may be on calls per second, with any allowance for bursts, or on calls at once, and a 429
//! does not say which. Meeting it costs a cool-down, so it is met as seldom as possible: the first
//! 429 gives a lower bound, a quick search upward gives a second, and from those two the kind and size
//! are taken. After that the limit is tried again only rarely, in case it has been raised.

use alloc::collections::VecDeque;

const STARTS_KEPT: usize = 1024;
/// No provider allows fewer than three calls a minute, nor counts them for longer than a few.
const LONGEST_GAP_MS: f64 = 20_000.0;
const STALE_MS: u64 = 300_000;
/// Refusals that go on after the pace was lowered this often have some other cause.
const MOST_STEPS_BACK: u8 = 5;
const MARGIN: f64 = 0.99;
/// How far a rate is lowered when a refusal comes at it, and the calls before that prove no other.
const STEP_BACK: f64 = 0.96;
/// A known limit is not tried again before this many cool-downs' worth of time, nor before this many calls.
const CALM_PAUSES: f64 = 40.0;
const CALM_CALLS: f64 = 100.0;
/// By this age a limit has been passed hundreds of times over, and so is gone.
const OUTGROWN: f64 = 12.0;

#[derive(Clone, Copy, Debug, Default)]
enum Belief {
    #[default]
    Unlimited,
    /// At least `rate`, in calls per millisecond; the pace rises, ever faster, until the next 429.
    Searching {
        rate: f64,
        span: f64,
        crowd: u32,
    },
    /// `span` is in calls.
    Rate {
        rate: f64,
        span: f64,
    },
    AtOnce {
        calls: u32,
        span: f64,
    },
}

/// A run of 429s whose lesson has yet to be drawn.
#[derive(Clone, Copy, Debug)]
struct Refusal {
    /// The fewest other calls in flight with which one was refused.
    crowd: u32,
    at: u64,
    /// When the cool-down ends.
    until: u64,
    /// When the call that tries the provider after the cool-down started.
    probed_at: Option<u64>,
    /// How long a 429 takes to come back.
    delay: u64,
}

#[derive(Debug, Default)]
pub(super) struct Limit {
    belief: Belief,
    /// When the calls since the last refusal started, less those that were refused.
    starts: VecDeque<u64>,
    /// The most calls in flight with which one of those succeeded.
    largest_crowd: u32,
    /// No burst that the provider allows is larger.
    burst: f64,
    refusal: Option<Refusal>,
    /// Spans gone by since the belief was formed, counted in calls so that idle time proves nothing.
    age: f64,
    steps_back: u8,
    next_start: f64,
}

impl Limit {
    pub fn next_start(&self) -> u64 {
        self.next_start as u64
    }

    pub fn at_once(&self) -> u32 {
        match self.belief {
            Belief::AtOnce { calls, .. } if self.age >= 1.0 => {
                calls + 1 + (f64::from(calls) * 0.05 * (self.age - 1.0) * self.age) as u32
            }
            Belief::AtOnce { calls, .. } => calls,
            _ => u32::MAX,
        }
    }

    /// Whether any call has got through since the last refusal was made sense of.
    pub fn has_evidence(&self) -> bool {
        !self.starts.is_empty()
    }

    fn pace(&self) -> Option<f64> {
        match self.belief {
            Belief::Searching { rate, .. } => Some(rate * search_factor(self.age)),
            Belief::Rate { rate, .. } => {
                Some(rate * (MARGIN + (1.0 - MARGIN) * self.age * self.age * self.age * self.age))
            }
            Belief::Unlimited | Belief::AtOnce { .. } => None,
        }
    }

    pub fn start(&mut self, now: u64) {
        if now > self.next_start() + STALE_MS
            && self.refusal.is_none_or(|refusal| now > refusal.until + STALE_MS)
        {
            *self = Self::default();
        }
        if let Some(refusal) = &mut self.refusal {
            let Some(probed_at) = refusal.probed_at else {
                // The rest follow once this one has had time to be refused, and has not been.
                refusal.probed_at = Some(now);
                self.next_start = (now + 2 * refusal.delay + 10) as f64;
                return;
            };
            let refusal = *refusal;
            self.believe(refusal, probed_at);
        }
        if self.starts.len() == STARTS_KEPT {
            self.starts.pop_front();
        }
        self.starts.push_back(now);
        let gap = self.pace().map_or(0.0, f64::recip).min(LONGEST_GAP_MS);
        // A timer that fires late must not slow the pace, nor a long rest earn a burst.
        self.next_start = self.next_start.max(now as f64 - gap.max(4.0)) + gap;
        self.age += match self.belief {
            Belief::Unlimited => return,
            Belief::Searching { span, .. } => (gap / span).max(0.25 / self.burst).min(1.0),
            Belief::Rate { span, .. } | Belief::AtOnce { span, .. } => span.recip(),
        };
        if self.age > OUTGROWN {
            self.belief = Belief::Unlimited;
        }
    }

    /// `crowd` counts the call itself.
    pub fn succeeded(&mut self, crowd: u32) {
        self.largest_crowd = self.largest_crowd.max(crowd);
    }

    /// `crowd` leaves out the call itself.
    pub fn refused(&mut self, now: u64, started: u64, crowd: u32, until: u64) {
        let first = Refusal { crowd, at: now, until, probed_at: None, delay: (now - started).min(1000) };
        let refusal = self.refusal.get_or_insert(first);
        refusal.until = until;
        if refusal.probed_at.take_if(|probed_at| *probed_at == started).is_none() {
            refusal.crowd = refusal.crowd.min(crowd);
            let position = self.starts.iter().rposition(|start| *start == started);
            position.map(|position| self.starts.remove(position));
        }
    }

    fn believe(&mut self, refusal: Refusal, reopened: u64) {
        let pause = refusal.until.saturating_sub(refusal.at).max(1) as f64;
        // Each recent stretch of calls bounds the rate from below in two ways: all got through in that
        // time plus the pause, and all but a burst got through in that time alone.
        let stretches = (1..)
            .zip(self.starts.iter().rev())
            .map(|(calls, &start)| (f64::from(calls), refusal.at.saturating_sub(start) as f64));
        let with_pause = stretches
            .clone()
            .map(|(calls, time)| (calls / (time + pause), calls))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let less_burst =
            stretches.map(|(calls, time)| (calls - self.burst) / time.max(1.0)).fold(0.0, f64::max);
        if let Some((rate, calls)) = with_pause {
            let span = |rate: f64| (CALM_PAUSES * pause.min(4000.0) * rate).max(CALM_CALLS);
            let crowd = refusal.crowd;
            let is_same_crowd = |earlier: u32| {
                crowd > 0
                    && crowd.abs_diff(earlier) <= earlier / 16
                    && self.largest_crowd <= crowd + crowd / 16
            };
            self.belief = match self.belief {
                Belief::Searching { crowd: earlier, .. } | Belief::AtOnce { calls: earlier, .. }
                    if is_same_crowd(earlier) =>
                {
                    Belief::AtOnce { calls: crowd.min(earlier), span: span(rate.max(less_burst)) }
                }
                _ if self.steps_back >= MOST_STEPS_BACK => Belief::Unlimited,
                Belief::Unlimited | Belief::AtOnce { .. } => {
                    self.burst = calls;
                    // A burst that was refused at once says little of the rate, which may be far higher.
                    let was_instant = calls / rate < 1.1 * pause;
                    Belief::Searching {
                        rate,
                        span: pause.min(1000.0) * if was_instant { 0.4 } else { 1.0 },
                        crowd,
                    }
                }
                Belief::Searching { rate: known, .. } | Belief::Rate { rate: known, .. } => {
                    let found = rate.max(less_burst).min(self.pace().unwrap_or(f64::MAX));
                    // A refusal that comes only above the known rate says nothing against it.
                    let held = match self.belief {
                        _ if (self.starts.len() as f64) < self.burst => 0.0,
                        Belief::Searching { span, .. } => {
                            known * search_factor((self.age - 1000.0 / span).max(0.0))
                        }
                        _ if self.age > 1.0 => known,
                        _ => known * STEP_BACK,
                    };
                    let rate = found.max(held);
                    Belief::Rate { rate, span: span(rate) }
                }
            };
        }
        let starts_afresh =
            self.starts.len() as f64 >= 1.5 * CALM_CALLS || matches!(self.belief, Belief::Unlimited);
        self.steps_back = if starts_afresh { 0 } else { self.steps_back.saturating_add(1) };
        self.starts.clear();
        self.starts.push_back(reopened);
        (self.refusal, self.largest_crowd, self.age) = (None, 0, 0.0);
    }
}

/// Gentle at first, since the limit is usually near: 1.08 after one span, 1.5 after three, 17 after seven.
fn search_factor(age: f64) -> f64 {
    libm::exp2(0.1 * age + 0.01 * age * age * age)
}
