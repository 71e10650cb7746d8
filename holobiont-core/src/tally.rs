use serde::{Deserialize, Serialize};

/// The count, sum and sum of squares of some numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Tally {
    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.squares += value * value;
    }

    /// Adds `value`, and lets the past fade so that it never outweighs `memory` values.
    pub fn add_fading(&mut self, value: f64, memory: f64) {
        self.add(value);
        self.fade(memory);
    }

    /// Counts an event or its absence as `weight` of an observation, and lets the past fade.
    pub fn add_share(&mut self, happened: bool, weight: f64, memory: f64) {
        let value = if happened { weight } else { 0.0 };
        *self = Self { count: self.count + weight, sum: self.sum + value, squares: self.squares + value };
        self.fade(memory);
    }

    fn fade(&mut self, memory: f64) {
        if self.count > memory {
            let keep = memory / self.count;
            *self = Self { count: memory, sum: self.sum * keep, squares: self.squares * keep };
        }
    }

    /// Adds a quality, or puts it in the place of the one that it corrects.
    pub fn score(&mut self, quality: f64, replaces: Option<f64>, memory: f64) {
        match replaces {
            None => self.add_fading(quality, memory),
            Some(old) => {
                self.sum = (self.sum + quality - old).min(self.count).max(0.0);
                self.squares = (self.squares + quality * quality - old * old).max(0.0);
            }
        }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }

    /// The mean, had there also been `weight` values equal to `prior`.
    pub fn shrunk(&self, prior: f64, weight: f64) -> f64 {
        (self.sum + prior * weight) / (self.count + weight)
    }

    /// The sum of squared distances from the mean.
    pub fn spread(&self) -> f64 {
        (self.squares - self.sum * self.mean().unwrap_or(0.0)).max(0.0)
    }
}
