//! k-winners-take-all.

use alloc::vec::Vec;

/// The share of its activation that a winner carries into the next round.
const CARRY: f32 = 0.7;

/// Lets activation flow through a graph while only the strongest neurons stay on. A round reads only the
/// winners' edges, so its cost does not depend on the size of the graph.
#[derive(Clone, Debug, Default)]
pub struct Settler {
    /// Zero between rounds.
    potentials: Vec<f32>,
    touched: Vec<u32>,
    ranks: Vec<u64>,
}

impl Settler {
    /// For a graph of this many neurons.
    pub fn new(neurons: usize) -> Self {
        Self { potentials: alloc::vec![0.0; neurons], ..Self::default() }
    }

    /// One round. Each neuron sums its `input`, 0.7 of its own activation and what the `winners` send
    /// along their `edges`. The `k` with the largest positive sums become the winners, in order of
    /// index, divided by the largest. The lower index wins a tie. Neurons outside the graph are ignored.
    ///
    /// Says whether the same neurons won again.
    pub fn round<E: IntoIterator<Item = (u32, f32)>>(
        &mut self,
        winners: &mut Vec<(u32, f32)>,
        k: usize,
        input: &[(u32, f32)],
        edges: impl Fn(u32) -> E,
    ) -> bool {
        let Self { potentials, touched, ranks } = self;
        let potentials = &mut potentials[..];
        let mut excite = |neuron: u32, amount: f32| {
            if let Some(potential) = potentials.get_mut(neuron as usize) {
                *potential += amount;
                touched.push(neuron);
            }
        };
        for &(winner, activation) in &*winners {
            edges(winner).into_iter().for_each(|(target, weight)| excite(target, weight * activation));
        }
        winners.iter().for_each(|&(winner, activation)| excite(winner, CARRY * activation));
        input.iter().for_each(|&(neuron, drive)| excite(neuron, drive));

        // Positive floats order as their bits do, so a potential and its index make one integer to rank.
        // The bar rises whenever the candidates are cut back to k, and soon few pass it.
        let mut bar = f32::MIN_POSITIVE;
        for neuron in touched.drain(..) {
            let potential = core::mem::take(&mut potentials[neuron as usize]);
            if potential >= bar {
                ranks.push(u64::from(potential.to_bits()) << 32 | u64::from(!neuron));
                if ranks.len() / 3 > k {
                    bar = keep_best(ranks, k);
                }
            }
        }
        if ranks.len() > k {
            keep_best(ranks, k);
        }

        let largest = ranks.iter().max().map_or(1.0, |&rank| potential(rank));
        ranks.sort_unstable_by_key(|&rank| !rank as u32);
        let repeated = ranks.iter().map(|&rank| !rank as u32).eq(winners.iter().map(|winner| winner.0));
        winners.clear();
        winners.extend(ranks.drain(..).map(|rank| (!rank as u32, potential(rank) / largest)));
        repeated
    }
}

/// Cuts more than `k` ranks back to the best `k`, and gives the potential of the best that was cut.
fn keep_best(ranks: &mut Vec<u64>, k: usize) -> f32 {
    let cut = *ranks.select_nth_unstable_by(k, |a, b| b.cmp(a)).1;
    ranks.truncate(k);
    potential(cut)
}

fn potential(rank: u64) -> f32 {
    f32::from_bits((rank >> 32) as u32)
}
