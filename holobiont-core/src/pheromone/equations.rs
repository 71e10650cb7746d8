//! The paper's four equations, and trait activation.

use core::fmt;

use serde::{Deserialize, Serialize};

/// No trail grows past this, even where nothing evaporates.
pub const MAX_TAU: f64 = 1e6;

/// A fainter trail is gone. Left alone, it would decay into subnormal numbers, which are slow.
const FAINTEST: f64 = 1e-100;

/// Past this, the weights of equation 2 could overflow.
const MAX_EXPONENT: f64 = 16.0;

/// Why input was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// A number is NaN, negative or too large.
    OutOfRange {
        /// What the number stands for.
        name: &'static str,
        /// The number.
        value: f64,
        /// The largest that is allowed.
        max: f64,
    },
    /// A row or column does not exist, or two lists that belong together differ in length.
    Shape,
    /// The storage has no room left.
    Full,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRange { name, value, max } => {
                write!(f, "`{name}` must be from 0 to {max}, not {value}")
            }
            Self::Shape => f.write_str("a row, column or list does not fit the shape of the trails"),
            Self::Full => f.write_str("the storage of the trails is full"),
        }
    }
}

impl core::error::Error for Fault {}

#[inline]
pub(crate) fn within(name: &'static str, value: f64, max: f64) -> Result<f64, Fault> {
    if (0.0..=max).contains(&value) { Ok(value) } else { Err(Fault::OutOfRange { name, value, max }) }
}

/// Equation 1: τ ← (1 − ρ)·τ + Δτ. Whatever it is given, the result lies in `0..=MAX_TAU`.
#[inline]
pub fn update(tau: f64, rho: f64, deposit: f64) -> f64 {
    let next = (1.0 - rho) * tau + deposit;
    if next >= FAINTEST { next.min(MAX_TAU) } else { 0.0 }
}

/// The α and β of equation 2: how much the trail and the heuristic count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(f64, f64)", into = "(f64, f64)")]
pub struct Exponents {
    alpha: f64,
    beta: f64,
}

impl Exponents {
    /// Each must be from 0 to 16.
    pub fn new(alpha: f64, beta: f64) -> Result<Self, Fault> {
        Ok(Self { alpha: within("alpha", alpha, MAX_EXPONENT)?, beta: within("beta", beta, MAX_EXPONENT)? })
    }
}

impl Default for Exponents {
    fn default() -> Self {
        Self { alpha: 1.0, beta: 2.0 }
    }
}

impl TryFrom<(f64, f64)> for Exponents {
    type Error = Fault;

    fn try_from((alpha, beta): (f64, f64)) -> Result<Self, Fault> {
        Self::new(alpha, beta)
    }
}

impl From<Exponents> for (f64, f64) {
    fn from(exponents: Exponents) -> Self {
        (exponents.alpha, exponents.beta)
    }
}

#[inline]
fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        1.0 => base,
        2.0 => base * base,
        _ => libm::pow(base, exponent),
    }
}

/// Equation 2: writes P(j) = τⱼ^α·ηⱼ^β / Σₖ τₖ^α·ηₖ^β to `chances`.
///
/// An η of 0 keeps a candidate out, and at least one must be in. If none of those has a trail,
/// their chances are equal.
#[inline]
pub fn probabilities(
    tau: &[f64],
    eta: &[f64],
    exponents: Exponents,
    chances: &mut [f64],
) -> Result<(), Fault> {
    if tau.len() != eta.len() || tau.len() != chances.len() {
        return Err(Fault::Shape);
    }
    let (mut strongest, mut entrants) = (0.0, 0u32);
    for (&tau, &eta) in tau.iter().zip(eta) {
        within("tau", tau, MAX_TAU)?;
        if within("eta", eta, MAX_TAU)? > 0.0 {
            strongest = if tau > strongest { tau } else { strongest };
            entrants += 1;
        }
    }
    if entrants == 0 {
        return Err(Fault::Shape);
    }
    // A common factor cancels, and keeps a high power of faint trails from rounding to zero.
    let scale = if exponents.alpha > 1.0 && strongest >= FAINTEST { 1.0 / strongest } else { 1.0 };
    let mut total = 0.0;
    for ((chance, &tau), &eta) in chances.iter_mut().zip(tau).zip(eta) {
        *chance =
            if eta > 0.0 { power(tau * scale, exponents.alpha) * power(eta, exponents.beta) } else { 0.0 };
        total += *chance;
    }
    for (chance, &eta) in chances.iter_mut().zip(eta) {
        if total > 0.0 {
            *chance /= total;
        } else if eta > 0.0 {
            *chance = 1.0 / f64::from(entrants);
        }
    }
    Ok(())
}

/// Equation 3: a parent receives the mean of its children's deposits, and nothing if it has none.
pub fn upward(deposits: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = deposits.into_iter().fold((0.0, 0.0), |(sum, count), each| (sum + each, count + 1.0));
    if count > 0.0 { sum / count } else { 0.0 }
}

/// Equation 4: a child's η·(1 + τ/Στ), where τ is its parent's trail and Στ the sum of the parent's row.
#[inline]
pub fn downward(eta: f64, parent: f64, row_sum: f64) -> f64 {
    if row_sum > 0.0 { eta * (1.0 + parent / row_sum) } else { eta }
}

/// How active a trait is: 0 up to `low`, 1 from `high`, and linear between. NaN gives 0.
pub fn activation(concentration: f64, low: f64, high: f64) -> f64 {
    if concentration >= high {
        1.0
    } else if concentration > low && high > low {
        (concentration - low) / (high - low)
    } else {
        0.0
    }
}
