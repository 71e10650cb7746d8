//! A task's place among similar ones.

use core::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const WIDTH: usize = 64;
/// How many bytes are read from a text's start, and from its end, where a long prompt asks its question.
const HEAD: usize = 128;
const TAIL: usize = 64;
/// From this lead byte on, UTF-8 holds scripts that are written without spaces.
const UNSPACED: u8 = 0xe3;
const GOLDEN: u32 = 0x9e37_79b1;

/// A few numbers that place a task among similar ones. The text cannot be read back from it.
///
/// It is a count sketch: each word, or each number of an embedding, adds to one of 64 sums with a
/// pseudo-random sign, which roughly keeps the angle between two tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sketch([i8; WIDTH]);

impl Default for Sketch {
    fn default() -> Self {
        Self([0; WIDTH])
    }
}

impl Sketch {
    /// Sketches the host's embedding if there is one, and else the two ends of the text.
    pub fn new(text: &str, embedding: Option<&[f32]>) -> Self {
        match embedding {
            Some(numbers) if !numbers.is_empty() => Self::of_embedding(numbers),
            _ => Self::of_text(text.as_bytes()),
        }
    }

    fn of_text(text: &[u8]) -> Self {
        let (head, rest) = text.split_at(text.len().min(HEAD));
        let mut sums = [0_i8; WIDTH];
        for part in [head, &rest[rest.len().saturating_sub(TAIL)..]] {
            words(part, |hash| {
                let sum = &mut sums[(hash >> 26) as usize];
                *sum = sum.saturating_add(1 - (hash >> 24 & 2) as i8);
            });
        }
        Self(sums)
    }

    fn of_embedding(numbers: &[f32]) -> Self {
        let mut sums = [0.0_f32; WIDTH];
        for (block, numbers) in (1_u32..).zip(numbers.chunks(WIDTH)) {
            let key = block.wrapping_mul(GOLDEN);
            for (at, (sum, number)) in (0_u32..).zip(sums.iter_mut().zip(numbers)) {
                let sign = (key ^ key >> 15 ^ at << 9).wrapping_mul(key | 1).wrapping_mul(GOLDEN) & 1 << 31;
                // Scaled down so that no sum of finite numbers overflows.
                *sum += f32::from_bits(number.to_bits() ^ sign) / 1024.0;
            }
        }
        let largest = sums.iter().fold(f32::MIN_POSITIVE, |largest, sum| largest.max(sum.abs()));
        Self(sums.map(|sum| (sum / largest * 127.0) as i8))
    }

    /// Whether there was nothing to sketch.
    pub fn is_empty(&self) -> bool {
        self.0 == [0; WIDTH]
    }

    /// A coarse bucket, below 16, that similar tasks tend to share.
    pub fn neighbourhood(&self) -> u8 {
        let side = |sums: &[i8]| u8::from(sums.iter().map(|&sum| i32::from(sum)).sum::<i32>() > 0);
        self.0.chunks(WIDTH / 4).fold(0, |bucket, sums| bucket << 1 | side(sums))
    }

    /// The sketch as a unit vector, or zeros if it is empty. The cosine of two means of these compares
    /// two streams of tasks.
    pub fn direction(&self) -> [f32; 64] {
        let squares: i32 = self.0.iter().map(|&sum| i32::from(sum) * i32::from(sum)).sum();
        let scale = 1.0 / libm::sqrtf(squares.max(1) as f32);
        self.0.map(|sum| f32::from(sum) * scale)
    }
}

/// Each byte in lower case, or 0 if it is no part of a word.
const LETTERS: [u8; 256] = {
    let (mut letters, mut at) = ([0; 256], 0);
    while at < letters.len() {
        let byte = at as u8;
        if byte.is_ascii_alphanumeric() || !byte.is_ascii() {
            letters[at] = byte.to_ascii_lowercase();
        }
        at += 1;
    }
    letters
};

/// Calls `found` with a hash of each word in the first [`HEAD`] bytes, ignoring ASCII case. In an unspaced
/// script a character is a word.
pub(super) fn words(text: &[u8], found: impl FnMut(u32)) {
    // No branch depends on the text: one at the end of each word would be mispredicted.
    let (mut hashes, mut count, mut hash) = ([0_u32; HEAD], 0, 0_u32);
    for &byte in &text[..text.len().min(HEAD)] {
        let letter = LETTERS[usize::from(byte)];
        let boundary = letter.wrapping_sub(1) >= UNSPACED - 1;
        hashes[count % HEAD] = hash;
        count += usize::from(boundary & (hash != 0));
        hash = (hash.rotate_left(7) & u32::from(boundary).wrapping_sub(1)).wrapping_add(letter.into());
    }
    let mix = |hash: u32| (hash ^ hash.wrapping_mul(GOLDEN) >> 15).wrapping_mul(GOLDEN);
    hashes[..count].iter().copied().chain((hash != 0).then_some(hash)).map(mix).for_each(found);
}

/// Written as hexadecimal digits, or as nothing if it is empty.
impl Serialize for Sketch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble & 15)];
        let digits = self.0.map(|sum| [digit(sum as u8 >> 4), digit(sum as u8)]);
        let digits = if self.is_empty() { &[] } else { digits.as_flattened() };
        serializer.serialize_str(str::from_utf8(digits).unwrap_or_default())
    }
}

impl<'de> Deserialize<'de> for Sketch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Digits)
    }
}

struct Digits;

impl de::Visitor<'_> for Digits {
    type Value = Sketch;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a sketch: {} hexadecimal digits, or none", 2 * WIDTH)
    }

    fn visit_str<E: de::Error>(self, digits: &str) -> Result<Sketch, E> {
        if !digits.is_empty() && digits.len() != 2 * WIDTH {
            return Err(E::invalid_length(digits.len(), &self));
        }
        let mut sketch = Sketch::default();
        for (at, digit) in digits.chars().enumerate() {
            let value =
                digit.to_digit(16).ok_or_else(|| E::invalid_value(de::Unexpected::Char(digit), &self))?;
            sketch.0[at / 2] = sketch.0[at / 2] << 4 | value as i8;
        }
        Ok(sketch)
    }
}
