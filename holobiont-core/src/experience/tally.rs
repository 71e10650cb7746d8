use serde::{Deserialize, Serialize};

/// A count, a mean and a spread.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub count: f64,
    sum: f64,
    squares: f64,
}

impl Tally {
    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.squares += value * value;
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.count.max(1.0)
    }

    /// The variance of the mean of values in `0..=1`. One imagined coin toss keeps a few equal values from seeming certain.
    pub fn variance_of_mean(&self) -> f64 {
        let scatter = (self.squares - self.sum * self.mean()).max(0.0);
        (scatter + 0.25) / (self.count * self.count).max(1.0)
    }
}
