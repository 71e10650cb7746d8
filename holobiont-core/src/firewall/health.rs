//! Whether a model is worth waiting for.

use crate::error::error;
use crate::{Error, Failure, FailureKind};

/// The longest that calls wait for a model that brings no reply at all. Providers' own clients give up here too.
const PATIENCE_MS: u64 = 120_000;
/// A pause longer than this is worth another model.
const LONG_PAUSE_MS: u64 = 10_000;
/// How long a model is left alone before one call tries it again.
const REST_MS: u64 = 30_000;
/// A model that has never been reached is more likely misconfigured than in an outage, so nobody waits for it.
const UNREACHED_REST_MS: u64 = 5_000;
const QUOTA_REST_MS: u64 = 300_000;
/// Failures in a row, of the kind that is nobody's fault in particular, before a model is avoided.
const FAULTS: u32 = 3;

#[derive(Debug, Default)]
pub(crate) struct Health {
    /// Cool-downs since the last reply.
    bad_rounds: u32,
    bad_since: u64,
    reopened_at: u64,
    has_ever_replied: bool,
    faults: u32,
    avoided_until: u64,
    down: Option<(Error, u64)>,
}

impl Health {
    /// Tells whether that ends a bad spell.
    pub fn replied(&mut self) -> bool {
        let was_failing = self.bad_rounds > 0;
        // A reply that was under way before the quota ran out does not bring it back.
        *self = Self { down: self.down.take(), has_ever_replied: true, ..Self::default() };
        was_failing
    }

    /// `pause` is the cool-down that this failure began, if it began one.
    pub fn failed(&mut self, now: u64, started: u64, model: &str, failure: &Failure, pause: Option<u64>) {
        // Nobody tried the model in between, so this is not the same bad spell.
        if started > self.reopened_at + 2 * REST_MS {
            self.bad_rounds = 0;
        }
        self.reopened_at = self.reopened_at.max(now + pause.unwrap_or(0));
        let rest = match (failure.kind, pause) {
            (FailureKind::Quota, _) => Some(QUOTA_REST_MS),
            (FailureKind::Unauthorized | FailureKind::NotFound, _) => Some(REST_MS),
            (FailureKind::Other, _) => {
                self.faults += 1;
                if self.faults >= FAULTS {
                    self.avoided_until = now + REST_MS;
                }
                None
            }
            (FailureKind::Unavailable, Some(_))
                if !self.has_ever_replied && self.bad_rounds + 1 >= FAULTS =>
            {
                Some(UNREACHED_REST_MS)
            }
            (_, Some(pause)) => self.cooled(now, pause),
            (_, None) => None,
        };
        if let Some(rest) = rest {
            self.down = Some((describe(model, failure), now + rest));
        }
    }

    fn cooled(&mut self, now: u64, pause: u64) -> Option<u64> {
        if self.bad_rounds == 0 {
            self.bad_since = now;
        }
        self.bad_rounds += 1;
        if self.bad_rounds > 1 || pause > LONG_PAUSE_MS {
            self.avoided_until = now + pause;
        }
        (now + pause - self.bad_since > PATIENCE_MS).then_some(pause.max(REST_MS))
    }

    pub fn bad_rounds(&self) -> u32 {
        self.bad_rounds
    }

    /// Why no call may go to the model now.
    pub fn down(&self, now: u64) -> Option<&Error> {
        self.down.as_ref().filter(|(_, until)| now < *until).map(|(error, _)| error)
    }

    /// Whether calls should go elsewhere if they can. After a bad spell, one call tries the model while the rest still do.
    pub fn is_avoided(&self, now: u64, is_being_tried: bool) -> bool {
        now < self.avoided_until || (self.bad_rounds > 1 && is_being_tried) || self.down(now).is_some()
    }
}

/// The error that a caller sees for `failure`.
pub(crate) fn describe(model: &str, failure: &Failure) -> Error {
    let cause = &failure.message;
    match failure.kind {
        FailureKind::Quota => {
            error!(QuotaExhausted, "model {model:?} has no balance or quota left: {cause:.2000}")
        }
        FailureKind::Unauthorized => error!(Unauthorized, "model {model:?} refused the key: {cause:.2000}"),
        _ => error!(ModelFailed, "model {model:?} failed: {cause:.2000}"),
    }
}
