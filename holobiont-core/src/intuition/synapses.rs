//! Weights between two sets of neurons, as 16-bit integers.

use alloc::vec::Vec;
use core::mem;

use serde::{Deserialize, Serialize};

/// The stored value of a weight of 1.
pub(super) const UNIT: f32 = 1024.0;
/// Dense rows, and the sums that they are added to, come in whole blocks of this many targets.
pub(super) const BLOCK: usize = 32;

fn add(sum: &mut i16, weight: i16, activity: i16) {
    *sum = sum.saturating_add(((i32::from(weight) * i32::from(activity)) >> 16) as i16);
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
fn add_block(sums: &mut [i16; BLOCK], weights: &[i16; BLOCK], activity: i16) {
    for lane in 0..BLOCK {
        add(&mut sums[lane], weights[lane], activity);
    }
}

/// WebAssembly is built for size, and then the compiler vectorises no loop.
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[inline(always)]
fn add_block(sums: &mut [i16; BLOCK], weights: &[i16; BLOCK], activity: i16) {
    use bytemuck::cast;
    use core::arch::wasm32::*;
    let ([a, b, c, d], [e, f, g, h]): ([v128; 4], [v128; 4]) = (cast(*sums), cast(*weights));
    let activity = i16x8_splat(activity);
    let add = |sums, weights| {
        let (low, high) =
            (i32x4_extmul_low_i16x8(weights, activity), i32x4_extmul_high_i16x8(weights, activity));
        // A shuffle could pick the upper halves too, but V8 makes that several times slower.
        i16x8_add_sat(sums, i16x8_narrow_i32x4(i32x4_shr(low, 16), i32x4_shr(high, 16)))
    };
    *sums = cast([add(a, e), add(b, f), add(c, g), add(d, h)]);
}

/// The synapses that leave one neuron.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Row {
    /// Targets in ascending order, with their weights.
    Sparse(Vec<(u16, i16)>),
    /// A weight for every target, once an eighth have one: several times quicker to read.
    Dense(Vec<i16>),
}

impl Default for Row {
    fn default() -> Self {
        Self::Sparse(Vec::new())
    }
}

impl Row {
    fn of(mut synapses: Vec<(u16, i16)>) -> Self {
        synapses.shrink_to_fit();
        let mut row = Self::Sparse(synapses);
        row.fill_in();
        row
    }

    fn iter(&self) -> impl Iterator<Item = (u16, i16)> {
        let (sparse, dense) = match self {
            Self::Sparse(synapses) => (&synapses[..], &[][..]),
            Self::Dense(weights) => (&[][..], &weights[..]),
        };
        sparse
            .iter()
            .copied()
            .chain((0..=u16::MAX).zip(dense.iter().copied()).filter(|&(_, weight)| weight != 0))
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Sparse(synapses) => 5 * synapses.len(),
            Self::Dense(weights) => 2 * weights.len(),
        }
    }

    fn add(&mut self, target: u16, change: i16) {
        match self {
            Self::Dense(weights) => {
                let target = usize::from(target);
                if target >= weights.len() {
                    let width = (target + 1).next_multiple_of(BLOCK);
                    weights.reserve_exact(width - weights.len());
                    weights.resize(width, 0);
                }
                weights[target] = weights[target].saturating_add(change);
            }
            Self::Sparse(synapses) => match synapses.binary_search_by_key(&target, |&(target, _)| target) {
                Ok(at) => synapses[at].1 = synapses[at].1.saturating_add(change),
                Err(at) => {
                    if synapses.len() == synapses.capacity() {
                        synapses.reserve_exact(2 + synapses.len() / 4);
                    }
                    synapses.insert(at, (target, change));
                    self.fill_in();
                }
            },
        }
    }

    fn fill_in(&mut self) {
        let Self::Sparse(synapses) = self else { return };
        let width = synapses.last().map_or(0, |&(target, _)| usize::from(target) + 1);
        if synapses.len() >= 8 && 8 * synapses.len() >= width {
            let mut weights = alloc::vec![0; width.next_multiple_of(BLOCK)];
            synapses.iter().for_each(|&(target, weight)| weights[usize::from(target)] = weight);
            *self = Self::Dense(weights);
        }
    }
}

/// One row of weights for each source neuron. Rows that were never written take no room.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Synapses {
    rows: Vec<Row>,
    #[serde(skip)]
    row_bytes: usize,
}

impl Synapses {
    /// The same on every target, because it decides when lessons are dropped.
    pub fn bytes(&self) -> usize {
        56 * self.rows.len() + self.row_bytes
    }

    pub fn count(&self) -> usize {
        self.rows.iter().map(|row| row.iter().count()).sum()
    }

    pub fn leaving(&self, source: u32) -> impl Iterator<Item = (u16, i16)> {
        self.rows.get(source as usize).into_iter().flat_map(Row::iter)
    }

    /// Adds each active source's weights, times its activity ÷ 2¹⁶, to the sums of their targets.
    /// Staying in 16 bits lets any processor do eight targets in one step.
    pub fn drive(&self, active: &[(u32, i16)], sums: &mut [i16]) {
        if self.rows.is_empty() {
            return;
        }
        // Much of the time goes on waiting for memory, and short loops let it wait for many rows at once.
        let rows = active.iter().filter_map(|&(source, _)| self.rows.get(source as usize));
        core::hint::black_box(rows.filter(|row| matches!(row, Row::Dense(_))).count());
        let (mut sparse, mut dense) = (Vec::with_capacity(active.len()), Vec::with_capacity(active.len()));
        for &(source, activity) in active {
            match self.rows.get(source as usize) {
                Some(Row::Sparse(synapses)) => sparse.push((&synapses[..], activity)),
                Some(Row::Dense(weights)) => dense.push((weights.as_chunks::<BLOCK>().0, activity)),
                None => {}
            }
        }
        core::hint::black_box(
            sparse.iter().filter_map(|row| row.0.first()).fold(0, |all, first| all ^ first.1),
        );
        let blocks = dense.iter().flat_map(|row| row.0);
        core::hint::black_box(blocks.fold(0, |all, block| all ^ block[0] ^ block[BLOCK - 1]));
        for (at, sums) in sums.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let mut block = *sums;
            for &(blocks, activity) in &dense {
                let Some(weights) = blocks.get(at) else { continue };
                add_block(&mut block, weights, activity);
            }
            *sums = block;
        }
        for (synapses, activity) in sparse {
            synapses
                .iter()
                .for_each(|&(target, weight)| add(&mut sums[usize::from(target)], weight, activity));
        }
    }

    pub fn add(&mut self, source: u32, changes: impl IntoIterator<Item = (u16, i16)>) {
        if source as usize >= self.rows.len() {
            self.rows.resize_with(source as usize + 1, Row::default);
        }
        let row = &mut self.rows[source as usize];
        self.row_bytes -= row.bytes();
        changes
            .into_iter()
            .filter(|&(_, change)| change != 0)
            .for_each(|(target, change)| row.add(target, change));
        self.row_bytes += row.bytes();
    }

    pub fn absorb(&mut self, other: Self) {
        if self.rows.is_empty() {
            *self = other;
        } else {
            (0..).zip(other.rows).for_each(|(source, row)| self.add(source, row.iter()));
        }
    }

    /// Renumbers the sources, and drops those without a new number.
    pub fn move_sources(&mut self, number: impl Fn(usize) -> Option<u32>) {
        for (source, row) in mem::take(&mut self.rows).into_iter().enumerate() {
            if let Some(moved) = number(source).filter(|_| row.bytes() > 0) {
                self.rows.resize_with(self.rows.len().max(moved as usize + 1), Row::default);
                self.rows[moved as usize] = row;
            }
        }
        self.rows.shrink_to_fit();
        self.recount();
    }

    /// Renumbers the targets, whose order must stay, and drops the synapses without a new one.
    pub fn move_targets(&mut self, number: impl Fn(u16, i16) -> Option<u16>) {
        for row in &mut self.rows {
            *row = Row::of(
                row.iter().filter_map(|(target, weight)| Some((number(target, weight)?, weight))).collect(),
            );
        }
        self.recount();
    }

    /// Readies weights that were just read, and says whether they join only neurons that exist.
    pub fn admit(&mut self, sources: usize, targets: usize) -> bool {
        self.recount();
        let fits = |row: &Row| match row {
            Row::Dense(weights) => {
                weights.len() <= targets.next_multiple_of(BLOCK)
                    && weights.len().is_multiple_of(BLOCK)
                    && weights.iter().skip(targets).all(|&weight| weight == 0)
            }
            Row::Sparse(synapses) => {
                synapses.is_sorted_by(|a, b| a.0 < b.0)
                    && synapses.iter().all(|&(to, _)| usize::from(to) < targets)
            }
        };
        self.rows.len() <= sources && self.rows.iter().all(fits)
    }

    fn recount(&mut self) {
        self.row_bytes = self.rows.iter().map(Row::bytes).sum();
    }
}
