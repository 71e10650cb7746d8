//! Checks on what the host passes in, and the arithmetic of its embeddings.

use crate::{
    error::{Result, ensure},
    limits,
};

pub(super) fn check_size(what: &str, size: usize, unit: &str, limit: usize) -> Result<()> {
    ensure!(size <= limit, LimitExceeded, "{what} has {size} {unit}, and the limit is {limit}");
    Ok(())
}

pub(super) fn check_name(what: &str, name: Option<&str>) -> Result<()> {
    let Some(name) = name else { return Ok(()) };
    ensure!(!name.trim().is_empty(), InvalidValue, "{what} is empty");
    check_size(what, name.len(), "bytes", limits::NAME_BYTES)
}

pub(super) fn check_share(what: &str, value: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&value), InvalidValue, "{what} must be from 0 to 1, not {value}");
    Ok(())
}

/// Checks an embedding against the `width` of those before it, which the first one sets.
pub(super) fn check_embedding(embedding: Option<&[f32]>, width: &mut Option<usize>) -> Result<()> {
    let Some(embedding) = embedding else { return Ok(()) };
    check_size("an embedding", embedding.len(), "numbers", limits::EMBEDDING)?;
    ensure!(
        dot(embedding, embedding).is_normal(),
        InvalidValue,
        "an embedding must hold finite numbers of ordinary size, not all zero"
    );
    let (length, width) = (embedding.len(), *width.get_or_insert(embedding.len()));
    ensure!(
        length == width,
        InvalidValue,
        "an embedding has {length} numbers and the earlier ones have {width}: use one embedding model"
    );
    Ok(())
}

/// The reciprocal of a checked embedding's length.
pub(super) fn scale(embedding: &[f32]) -> f32 {
    1.0 / libm::sqrtf(dot(embedding, embedding))
}

/// Adds in eight lanes: a fixed order that vectorises.
pub(super) fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        lanes = core::array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    left_rest.iter().zip(right_rest).map(|(left, right)| left * right).chain(lanes).sum()
}

/// Four ASCII characters make a token, and any other character makes one alone.
pub(crate) fn estimate_tokens(text: &str) -> usize {
    text.chars().map(quarters).sum::<usize>().div_ceil(4)
}

/// The longest start of a text that has no more than so many `tokens`.
pub(crate) fn within_tokens(text: &str, tokens: usize) -> &str {
    let mut used = 0;
    let is_over = |character| {
        used += quarters(character);
        used > tokens.saturating_mul(4)
    };
    &text[..text.find(is_over).unwrap_or(text.len())]
}

fn quarters(character: char) -> usize {
    if character.is_ascii() { 1 } else { 4 }
}

/// For `skip_serializing_if`.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
