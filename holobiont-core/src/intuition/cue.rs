//! What the network perceives of a text.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::table::deduplicate;
use crate::error::{Result, ensure};
use crate::limits;
use crate::text::{self, Class, Kind};

/// How much of a text is read and kept: half from its start and half from its end.
pub(super) const TEXT_BYTES: usize = 2048;
/// The words that get the finer features. A longer text has evidence enough without them.
const FINE_WORDS: usize = 48;
/// How far apart two words may stand and still count as near.
const REACH: usize = 5;

/// The kinds of input neuron. A key holds its kind in the low bits.
#[derive(Clone, Copy)]
enum Sense {
    Word,
    Pair,
    Gram,
    Symbol,
    /// The first four letters of a word, which its other forms share in many languages.
    Stem,
    /// Two words near each other, in either order.
    Near,
    /// Two neighbouring letters.
    Letters,
    Glyph,
}

/// How strongly the neuron with this key fires, before its rarity counts.
pub(super) fn gain(key: u32) -> f32 {
    [1.3, 0.55, 0.45, 0.5, 1.0, 0.45, 0.27, 1.1][key as usize % 8]
}

/// Never 0.
fn key(sense: Sense, hash: u64) -> u32 {
    (hash as u32) << 3 | 1 << 31 | sense as u32
}

/// A text and its embedding, checked and encoded.
pub(super) struct Cue<'a> {
    /// The part of the text that is read.
    pub text: Cow<'a, str>,
    /// The keys of its input neurons, each once.
    pub keys: Vec<u32>,
    /// The direction of the embedding. Empty if there is none.
    pub embedding: Vec<i8>,
    /// Equal for texts that differ only in case, accents or spacing.
    pub identity: u64,
}

impl<'a> Cue<'a> {
    pub fn new(text: &'a str, embedding: Option<&[f32]>) -> Result<Self> {
        let (bytes, most) = (text.len(), limits::TASK_BYTES);
        ensure!(bytes <= most, LimitExceeded, "the text has {bytes} bytes, and the limit is {most}");
        let embedding = embedding.map_or(Ok(Vec::new()), quantise)?;
        let (excerpt, unread) =
            match text::ends(text, if bytes > TEXT_BYTES { TEXT_BYTES - 2 } else { bytes }) {
                [whole, ""] => (Cow::Borrowed(whole), 0),
                ends => (Cow::Owned(ends.join("\n")), text::hash(text)),
            };
        let (keys, mut identity) = encode(&excerpt);
        if text.trim().is_empty() {
            identity = embedding.iter().fold(identity, |hash, &value| text::join(hash, value as u64));
        }
        Ok(Self { text: excerpt, keys, embedding, identity: identity ^ unread })
    }
}

/// The keys of an excerpt, and a hash of its tokens.
pub(super) fn encode(excerpt: &str) -> (Vec<u32>, u64) {
    let folded = text::fold(excerpt);
    let mut keys = Vec::with_capacity(4 * folded.len() + 8);
    text::features(&folded, |kind, hash| {
        let sense = match kind {
            Kind::Word => Sense::Word,
            Kind::Pair => Sense::Pair,
            Kind::Gram => Sense::Gram,
            Kind::Glyph => Sense::Glyph,
            Kind::Symbol => Sense::Symbol,
        };
        keys.push(key(sense, hash));
    });

    let (mut identity, mut words, mut recent) = (0, 0, [0; REACH]);
    for token in text::tokens(&folded) {
        let hash = text::hash(token.text);
        identity = text::join(identity, hash);
        if token.class == Class::Symbol || words == FINE_WORDS {
            continue;
        }
        let near = |&other: &u64| key(Sense::Near, text::join(hash.min(other), hash.max(other)));
        keys.extend(recent[..words.min(REACH)].iter().map(near));
        recent[words % REACH] = hash;
        words += 1;
        if token.class != Class::Glyph {
            let stem =
                token.text.char_indices().nth(4).map_or(hash, |(end, _)| text::hash(&token.text[..end]));
            keys.push(key(Sense::Stem, stem));
            let letters = token.text.chars().take(24).map(u64::from).chain([0]);
            letters.fold(0, |previous, letter| {
                keys.push(key(Sense::Letters, text::join(previous, letter)));
                letter
            });
        }
    }
    if keys.is_empty() {
        // Saying nothing is a feature too.
        keys.push(key(Sense::Symbol, 0));
    }
    deduplicate(&mut keys);
    (keys, identity)
}

fn quantise(embedding: &[f32]) -> Result<Vec<i8>> {
    let (length, most) = (embedding.len(), limits::EMBEDDING);
    ensure!(length <= most, LimitExceeded, "the embedding has {length} numbers, and the limit is {most}");
    ensure!(length > 0, InvalidValue, "the embedding is empty");
    ensure!(
        embedding.iter().all(|value| value.is_finite()),
        InvalidValue,
        "the embedding holds NaN or infinity"
    );
    let largest = embedding.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    Ok(embedding.iter().map(|value| round(value / largest * 127.0) as i8).collect())
}

/// The nearest integer, saturating. It is several times quicker than `libm::roundf`.
pub(super) fn round(value: f32) -> i16 {
    (value + 0.5f32.copysign(value)) as i16
}
