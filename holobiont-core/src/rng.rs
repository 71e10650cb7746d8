use serde::{Deserialize, Serialize};

/// A seeded random stream that is the same on every target and survives a save.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rng(u64);

impl Rng {
    /// The stream of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        let mut stream = fastrand::Rng::with_seed(self.0);
        let bits = stream.u64(..);
        self.0 = stream.get_seed();
        bits
    }

    /// Uniform in `0..1`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in `0..bound`; 0 when `bound` is 0. The draw does not depend on the width of `usize`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// An unrelated stream for each `label`, so that one consumer's draws never shift another's.
    #[must_use]
    pub fn fork(&self, label: u64) -> Self {
        Self(self.clone().bits() ^ Self(label).bits().rotate_left(32))
    }
}
