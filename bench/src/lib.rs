//! What the benchmarks share.

pub mod embeddings;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde::de::DeserializeOwned;

/// The rows of a gzipped JSON Lines file.
pub fn read_jsonl<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    let rows = serde_json::Deserializer::from_reader(BufReader::new(GzDecoder::new(file))).into_iter();
    rows.collect::<Result<_, _>>().with_context(|| path.display().to_string())
}

/// `0..count`, shuffled by Fisher–Yates with SplitMix64.
pub fn order(count: usize, mut seed: u64) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    for at in (1..count).rev() {
        seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        order.swap(at, ((mixed ^ mixed >> 31) % (at as u64 + 1)) as usize);
    }
    order
}
