//! Causal attention over the keys and values of the tokens read so far.
//!
//! Each query is computed alone, so a token's result does not depend on which others are read with it.

use candle_core::{Device, Result, Tensor};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

/// One layer's keys and values.
#[derive(Clone)]
pub(super) struct KvCache {
    heads: Vec<Head>,
    head_size: usize,
}

/// `head_size` numbers for each token.
#[derive(Clone, Default)]
struct Head {
    keys: Vec<f32>,
    values: Vec<f32>,
}

impl KvCache {
    pub fn new(heads: usize, head_size: usize) -> Self {
        Self { heads: vec![Head::default(); heads], head_size }
    }

    pub fn prefix(&self, tokens: usize) -> Self {
        let end = tokens * self.head_size;
        let heads = self
            .heads
            .iter()
            .map(|head| Head { keys: head.keys[..end].to_vec(), values: head.values[..end].to_vec() });
        Self { heads: heads.collect(), head_size: self.head_size }
    }

    /// Adds tokens and lets each attend to itself and all before it. Every tensor has a row for each token.
    pub fn attend(&mut self, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let size = self.head_size;
        let earlier = self.heads[0].keys.len() / size;
        let numbers = |tensor: &Tensor| tensor.flatten_all()?.to_vec1::<f32>();
        let kv_heads = self.heads.len();
        for (index, (key, value)) in
            numbers(keys)?.chunks(size).zip(numbers(values)?.chunks(size)).enumerate()
        {
            let head = &mut self.heads[index % kv_heads];
            head.keys.extend_from_slice(key);
            head.values.extend_from_slice(value);
        }

        let (tokens, width) = queries.dims2()?;
        let query_heads = width / size;
        let arch = Arch::new();
        let mut output = vec![0.0; tokens * width];
        output.par_chunks_mut(size).zip(numbers(queries)?.par_chunks(size)).enumerate().for_each(
            |(index, (output, query))| {
                let head = &self.heads[index % query_heads / (query_heads / kv_heads)];
                let visible = (earlier + index / query_heads + 1) * size;
                arch.dispatch(Query {
                    query,
                    keys: &head.keys[..visible],
                    values: &head.values[..visible],
                    output,
                });
            },
        );
        Tensor::from_vec(output, (tokens, width), &Device::Cpu)
    }
}

/// The mean of the values, weighted by the softmax of their keys' likeness to the query.
struct Query<'a> {
    query: &'a [f32],
    keys: &'a [f32],
    values: &'a [f32],
    output: &'a mut [f32],
}

// Inlined, and free of closures, so that it is compiled with the instructions that `dispatch` chose.
impl WithSimd for Query<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let size = self.query.len();
        let scale = (size as f32).sqrt().recip();
        let mut weights = vec![0.0; self.keys.len() / size];
        let mut highest = f32::NEG_INFINITY;
        for (weight, key) in weights.iter_mut().zip(self.keys.chunks_exact(size)) {
            *weight = scale * dot(simd, self.query, key);
            highest = highest.max(*weight);
        }
        let mut total = 0.0;
        for weight in &mut weights {
            *weight = (*weight - highest).exp();
            total += *weight;
        }
        for (weight, value) in weights.iter().zip(self.values.chunks_exact(size)) {
            let share = weight / total;
            for (output, value) in self.output.iter_mut().zip(value) {
                *output += share * value;
            }
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (S::as_simd_f32s(a), S::as_simd_f32s(b));
    let mut sums = simd.splat_f32s(0.0);
    for (&a, &b) in a.iter().zip(b) {
        sums = simd.mul_add_e_f32s(a, b, sums);
    }
    let mut sum = simd.reduce_sum_f32s(sums);
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_textbook_formula_however_the_tokens_are_split() -> Result<()> {
        let (tokens, heads, kv_heads, size) = (7, 4, 2, 10);
        let waves = |heads: usize, step: f32| {
            let numbers = (0..tokens * heads * size).map(|index| (index as f32 * step).sin());
            Tensor::from_iter(numbers, &Device::Cpu)?.reshape((tokens, heads * size))
        };
        let (queries, keys, values) = (waves(heads, 0.7)?, waves(kv_heads, 1.3)?, waves(kv_heads, 2.9)?);
        let attend = |cache: &mut KvCache, first, count| {
            let part = |tensor: &Tensor| tensor.narrow(0, first, count);
            cache.attend(&part(&queries)?, &part(&keys)?, &part(&values)?)
        };

        let mut cache = KvCache::new(kv_heads, size);
        let whole = attend(&mut cache, 0, tokens)?;
        let resumed = attend(&mut cache.prefix(3), 3, 4)?;
        assert_eq!(resumed.to_vec2::<f32>()?, whole.to_vec2::<f32>()?[3..]);

        for (token, head) in (0..tokens).flat_map(|token| (0..heads).map(move |head| (token, head))) {
            let own = |tensor: &Tensor| tensor.narrow(0, token, 1)?.narrow(1, head * size, size);
            let seen = |tensor: &Tensor| {
                tensor.narrow(0, 0, token + 1)?.narrow(1, head / 2 * size, size)?.contiguous()
            };
            let scores = (own(&queries)?.matmul(&seen(&keys)?.t()?)? / (size as f64).sqrt())?;
            let expected = candle_nn::ops::softmax(&scores, 1)?.matmul(&seen(&values)?)?;
            assert!((own(&whole)? - expected)?.abs()?.max_all()?.to_scalar::<f32>()? < 1e-5);
        }
        Ok(())
    }
}
