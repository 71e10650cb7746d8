//! Multiplying by a weight matrix, which is nearly all of a model's work.
//!
//! Writing a token streams every weight through the processor once, so its speed is set by their size.
//! candle multiplies either 32-bit floats, twice the size that the models are published in, or quantised
//! weights, which change the answers and read prompts slowly. Here the weights stay 16-bit brain floats
//! in memory and are widened in registers: such a float is the upper half of a 32-bit one.
//!
//! Every output is summed in the order of its inputs, so it has the same bits however many rows or
//! threads share the work.

use std::array;

use candle_core::{Device, Result, Tensor};
use half::bf16;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

/// Panels in a block, the unit of work for a thread.
const BLOCK_PANELS: usize = 4;

/// Rows multiplied together: their 12 sums and the weights fill the 16 registers of AVX2.
const TILE_ROWS: usize = 6;

pub(super) struct Linear {
    /// Panels of `2 * lanes` outputs. A panel has one vector for each input, in which lane `i` holds the
    /// weight of output `i` in its lower half and that of output `lanes + i` in its upper half.
    packed: Vec<u32>,
    arch: Arch,
    lanes: usize,
    inputs: usize,
    outputs: usize,
}

impl Linear {
    /// Packs a matrix of brain floats with one row for each output.
    pub fn new(weights: &Tensor) -> Result<Self> {
        Self::for_arch(weights, Arch::new())
    }

    fn for_arch(weights: &Tensor, arch: Arch) -> Result<Self> {
        let (outputs, inputs) = weights.dims2()?;
        let weights = weights.flatten_all()?.to_vec1::<bf16>()?;
        let lanes = arch.dispatch(Lanes);
        let padded_outputs = outputs.next_multiple_of(BLOCK_PANELS * 2 * lanes);
        let mut packed = vec![0; padded_outputs / 2 * inputs];
        for (panel, rows) in packed.chunks_mut(lanes * inputs).zip(weights.chunks(2 * lanes * inputs)) {
            for (output, row) in rows.chunks(inputs).enumerate() {
                let (lane, shift) = (output % lanes, output / lanes * 16);
                for (vector, weight) in panel.chunks_exact_mut(lanes).zip(row) {
                    vector[lane] |= u32::from(weight.to_bits()) << shift;
                }
            }
        }
        Ok(Self { packed, arch, lanes, inputs, outputs })
    }

    /// The weights of the given outputs, one row each. For an embedding matrix, these are tokens' vectors.
    pub fn rows(&self, outputs: &[u32]) -> Result<Tensor> {
        let mut rows = Vec::with_capacity(outputs.len() * self.inputs);
        for output in outputs.iter().map(|&output| output as usize) {
            if output >= self.outputs {
                candle_core::bail!("token {output} is outside its vocabulary of {}", self.outputs);
            }
            let panel = &self.packed[output / (2 * self.lanes) * self.lanes * self.inputs..];
            let (lane, shift) = (output % self.lanes, output / self.lanes % 2 * 16);
            let vectors = panel.chunks_exact(self.lanes).take(self.inputs);
            rows.extend(vectors.map(|vector| f32::from_bits(vector[lane] >> shift << 16)));
        }
        Tensor::from_vec(rows, (outputs.len(), self.inputs), &Device::Cpu)
    }

    /// `(rows, inputs)` to `(rows, outputs)`.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let rows = input.dim(0)?;
        let input = input.reshape(rows * self.inputs)?.to_vec1::<f32>()?;
        let width = BLOCK_PANELS * 2 * self.lanes;

        let mut blocks = vec![0.0; rows * self.outputs.next_multiple_of(width)];
        blocks.par_chunks_mut(rows * width).zip(self.packed.par_chunks(width / 2 * self.inputs)).for_each(
            |(output, weights)| {
                self.arch.dispatch(Block { input: &input, inputs: self.inputs, weights, output });
            },
        );

        let mut output = Vec::with_capacity(blocks.len());
        for row in 0..rows {
            for block in blocks.chunks(rows * width) {
                output.extend_from_slice(&block[row * width..][..width]);
            }
            output.truncate((row + 1) * self.outputs);
        }
        Tensor::from_vec(output, (rows, self.outputs), &Device::Cpu)
    }
}

struct Lanes;

impl WithSimd for Lanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F32_LANES
    }
}

/// Every row of the input times one block of weights.
struct Block<'a> {
    input: &'a [f32],
    inputs: usize,
    weights: &'a [u32],
    output: &'a mut [f32],
}

// Everything below is inlined so that it is compiled with the instructions that `dispatch` chose.
impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (weights, _) = S::as_simd_u32s(self.weights);
        let (output, _) = S::as_mut_simd_f32s(self.output);
        let tiles = self.input.chunks(TILE_ROWS * self.inputs);
        for (input, output) in tiles.zip(output.chunks_mut(TILE_ROWS * BLOCK_PANELS * 2)) {
            // Fewer rows leave registers free for more panels, whose sums do not wait for each other.
            match input.len() / self.inputs {
                1 => tile::<S, 1, 4>(simd, input, weights, output),
                2 => tile::<S, 2, 2>(simd, input, weights, output),
                3 => tile::<S, 3, 1>(simd, input, weights, output),
                4 => tile::<S, 4, 1>(simd, input, weights, output),
                5 => tile::<S, 5, 1>(simd, input, weights, output),
                _ => tile::<S, TILE_ROWS, 1>(simd, input, weights, output),
            }
        }
    }
}

/// `ROWS` rows times one block, `PANELS` panels at a time.
#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const PANELS: usize>(
    simd: S,
    input: &[f32],
    weights: &[S::u32s],
    output: &mut [S::f32s],
) {
    let inputs = input.len() / ROWS;
    let rows: [&[f32]; ROWS] = array::from_fn(|row| &input[row * inputs..][..inputs]);
    let (half_width, upper_half) = (simd.splat_u32s(16), simd.splat_u32s(0xffff_0000));
    for first in (0..BLOCK_PANELS).step_by(PANELS) {
        let panels: [&[S::u32s]; PANELS] =
            array::from_fn(|panel| &weights[(first + panel) * inputs..][..inputs]);
        let mut sums = [[[simd.splat_f32s(0.0); 2]; PANELS]; ROWS];
        for index in 0..inputs {
            for (panel, vectors) in panels.iter().enumerate() {
                let lower = simd.transmute_f32s_u32s(simd.wrapping_dyn_shl_u32s(vectors[index], half_width));
                let upper = simd.transmute_f32s_u32s(simd.and_u32s(vectors[index], upper_half));
                for (row, sums) in rows.iter().zip(&mut sums) {
                    let value = simd.splat_f32s(row[index]);
                    sums[panel][0] = simd.mul_add_e_f32s(value, lower, sums[panel][0]);
                    sums[panel][1] = simd.mul_add_e_f32s(value, upper, sums[panel][1]);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            output[(row * BLOCK_PANELS + first) * 2..][..PANELS * 2].copy_from_slice(sums.as_flattened());
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::DType;

    use super::*;

    /// Small whole numbers, whose products and sums are exact in any order.
    fn matrix(rows: usize, columns: usize) -> Tensor {
        let values = (0..rows * columns).map(|index| (index * index % 251) as f32 - 125.0);
        Tensor::from_iter(values, &Device::Cpu).unwrap().reshape((rows, columns)).unwrap()
    }

    #[test]
    fn agrees_with_candle_at_every_awkward_size() {
        for arch in [Arch::new(), Arch::Scalar] {
            for (outputs, inputs) in [(1, 1), (17, 3), (64, 32), (131, 45)] {
                let weights = matrix(outputs, inputs);
                let linear = Linear::for_arch(&weights.to_dtype(DType::BF16).unwrap(), arch).unwrap();
                let every_output = Vec::from_iter(0..outputs as u32);
                assert_eq!(
                    linear.rows(&every_output).unwrap().to_vec2::<f32>().unwrap(),
                    weights.to_vec2::<f32>().unwrap()
                );
                assert!(linear.rows(&[outputs as u32]).is_err());
                for rows in 1..=2 * TILE_ROWS + 1 {
                    let input = matrix(rows, inputs);
                    let expected = input.matmul(&weights.t().unwrap()).unwrap();
                    assert_eq!(
                        linear.forward(&input).unwrap().to_vec2::<f32>().unwrap(),
                        expected.to_vec2::<f32>().unwrap()
                    );
                }
            }
        }
    }
}
