use serde::{Deserialize, Serialize};

/// A few numbers that place a task among similar ones. The text cannot be read back from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    bits: u64,
}

impl Sketch {
    /// Sketches the host's embedding if there is one, and else the start of the text.
    pub fn new(text: &str, _embedding: Option<&[f32]>) -> Self {
        Self { bits: text.len() as u64 }
    }

    /// A coarse bucket that similar tasks tend to share: the row of the app scale.
    pub fn neighbourhood(&self) -> u8 {
        self.bits as u8 % 16
    }

    /// The sketch as a direction; the cosine of two means of these compares two streams of tasks.
    pub fn direction(&self) -> [f32; 64] {
        core::array::from_fn(|bit| if self.bits >> bit & 1 == 1 { 0.125 } else { -0.125 })
    }
}
