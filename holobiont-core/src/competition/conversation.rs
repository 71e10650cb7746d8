//! Keeps a conversation on one model, so that the provider's prompt cache keeps working.

use serde::{Deserialize, Serialize};

use super::recent::Recent;
use super::{Arm, Thread};
use crate::Text;

/// At least this many of the latest conversations are remembered.
const CONVERSATIONS: usize = 16_384;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Pin {
    model: Text,
    moves: u32,
}

/// The model of each recent conversation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Pins(Recent<u64, Pin, CONVERSATIONS>);

/// FNV-1a, so that saved state holds no conversation's key.
pub(super) fn hash(key: &str) -> u64 {
    key.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl Pins {
    pub fn model(&self, key: u64) -> Option<&Text> {
        self.0.get(&key).map(|pin| &pin.model)
    }

    /// The thread of a turn that `arm` takes.
    pub fn thread(&self, key: u64, arm: &Arm) -> Thread {
        let moves = |pin: &Pin| pin.moves.saturating_add(u32::from(arm.only_model() != Some(&pin.model)));
        Thread { key, moves: self.0.get(&key).map_or(0, moves) }
    }

    /// Late feedback on a turn from before a move does not move the conversation back.
    pub fn pin(&mut self, thread: Thread, arm: &Arm) {
        if let Some(model) = arm.only_model() {
            let pin = self.0.touch(&thread.key);
            if thread.moves >= pin.moves {
                *pin = Pin { model: model.clone(), moves: thread.moves };
            }
        }
    }
}
