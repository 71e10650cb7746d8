use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::{Error, Request};

/// Chooses each next token.
pub(crate) struct Sampler {
    temperature: f64,
    random: StdRng,
}

impl Sampler {
    pub fn new(request: &Request) -> Self {
        Self { temperature: request.temperature.unwrap_or(0.0), random: StdRng::seed_from_u64(request.seed) }
    }

    pub fn choose(&mut self, logits: &[f32]) -> Result<u32, Error> {
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(Error::inference("its scores are not numbers, so its weights are probably damaged"));
        }
        let likeliest = (0..logits.len())
            .max_by(|&a, &b| logits[a].total_cmp(&logits[b]))
            .expect("the vocabulary is not empty");
        if self.temperature == 0.0 {
            return Ok(likeliest as u32);
        }
        let weights =
            logits.iter().map(|logit| (f64::from(logit - logits[likeliest]) / self.temperature).exp());
        Ok(self.random.sample(WeightedIndex::new(weights).map_err(Error::inference)?) as u32)
    }
}
