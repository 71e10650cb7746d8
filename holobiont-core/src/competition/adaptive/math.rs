//! Arithmetic that gives the same bits on every target.

pub(super) use libm::sqrtf as sqrt;

/// Stands in for a cost of zero in a ratio.
pub(super) const TINY: f32 = 1e-20;

/// The natural logarithm of a positive number, to within 0.006: enough for a bonus, and much faster than `logf`.
pub(super) fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() >> 23) as i32 - 127;
    let fraction = f32::from_bits(x.to_bits() & 0x007f_ffff | 0x3f80_0000) - 1.0;
    (exponent as f32 + fraction * (1.3466 - 0.3466 * fraction)) * core::f32::consts::LN_2
}

/// (1 + x/256)²⁵⁶: within 4% of eˣ for x up to ±4, where it matters, and much faster than `expf`.
pub(super) fn exp(x: f32) -> f32 {
    (0..8).fold(1.0 + x.max(-40.0) / 256.0, |power, _| square(power))
}

pub(super) const fn square(x: f32) -> f32 {
    x * x
}

/// The position of the highest score, the first of equals.
pub(super) fn highest(scores: impl Iterator<Item = (usize, f32)>) -> Option<usize> {
    scores.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(at, _)| at)
}
