use alloc::format;
use alloc::string::String;
use core::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// Money is counted in whole billionths of a dollar, so that reserving and releasing leave no residue.
const NANOS_PER_DOLLAR: f64 = 1e9;

/// What has been spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Spend {
    /// Model calls.
    pub calls: u64,
    /// Input and output tokens together.
    pub tokens: u64,
    /// Dollars; 0 where no model has a price.
    pub cost: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Amount {
    pub calls: u64,
    pub tokens: u64,
    pub nanos: u64,
}

impl Amount {
    pub fn new(calls: u64, tokens: u64, dollars: f64) -> Self {
        Self { calls, tokens, nanos: (dollars * NANOS_PER_DOLLAR + 0.5) as u64 }
    }

    pub fn dollars(self) -> f64 {
        self.nanos as f64 / NANOS_PER_DOLLAR
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    /// Whether it is no less than `other` in calls, tokens and money alike.
    pub fn covers(self, other: Self) -> bool {
        (other - self).is_zero()
    }

    pub fn least(self, other: Self) -> Self {
        self.combine(other, u64::min)
    }

    pub fn most(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    pub fn times(self, factor: u64) -> Self {
        self.combine(self, |count, _| count.saturating_mul(factor))
    }

    pub fn divided(self, parts: u64) -> Self {
        self.combine(self, |count, _| count / parts)
    }

    fn combine(self, other: Self, by: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            calls: by(self.calls, other.calls),
            tokens: by(self.tokens, other.tokens),
            nanos: by(self.nanos, other.nanos),
        }
    }
}

impl From<Amount> for Spend {
    fn from(amount: Amount) -> Self {
        Self { calls: amount.calls, tokens: amount.tokens, cost: amount.dollars() }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Amount {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The most that may be spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Caps(Amount);

impl Caps {
    pub fn new(calls: Option<u64>, tokens: Option<u64>, dollars: Option<f64>) -> Self {
        Self(Amount::new(
            calls.unwrap_or(u64::MAX),
            tokens.unwrap_or(u64::MAX),
            dollars.unwrap_or(f64::INFINITY),
        ))
    }

    pub fn are_none(self) -> bool {
        self == Self::new(None, None, None)
    }

    pub fn allow(self, amount: Amount) -> bool {
        self.0.covers(amount)
    }

    /// As much of `amount` as any cap is set on.
    pub fn mask(self, amount: Amount) -> Amount {
        amount.combine(self.0, |count, cap| if cap == u64::MAX { 0 } else { count })
    }

    /// What the caps that are set leave after `used`.
    pub fn room(self, used: Amount) -> Amount {
        self.mask(self.0 - used)
    }

    /// Says which cap `next` would pass.
    pub fn explain(self, spent: Amount, next: Amount) -> String {
        let (Self(cap), total) = (self, spent + next);
        if total.calls > cap.calls {
            format!("all {} of its calls are used (`calls`)", cap.calls)
        } else if total.tokens > cap.tokens {
            format!(
                "{} of {} tokens are used, and the next call could take {} (`tokens`)",
                spent.tokens, cap.tokens, next.tokens
            )
        } else {
            format!(
                "${} of ${} is spent, and the next call could cost ${} (`cost`)",
                spent.dollars(),
                cap.dollars(),
                next.dollars()
            )
        }
    }
}
