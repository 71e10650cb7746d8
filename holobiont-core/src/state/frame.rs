//! The envelope of everything that is saved.
//!
//! | bytes | holds |
//! |---|---|
//! | 4 | `HOLO` |
//! | 2 | the format's version |
//! | 1 | the [`Content`] |
//! | 8 | the length of the body |
//! | any | the body, which is JSON, so that a later release can add fields and still read this |
//! | 4 | the CRC-32 of all before it |
//!
//! Numbers are little-endian.

use alloc::vec::Vec;

use serde::{Serialize, de::DeserializeOwned};

use crate::error::{Result, ensure, error};

const MAGIC: &[u8; 4] = b"HOLO";
const VERSION: u16 = 1;
const HEADER: usize = 15;

/// What a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Colony = 1,
    Router = 2,
    Journal = 3,
    Fleet = 4,
    #[cfg(feature = "intuition")]
    Intuition = 7,
    #[cfg(feature = "knowledge")]
    Knowledge = 8,
    #[cfg(feature = "knowledge")]
    Memory = 9,
}

impl Content {
    fn describe(tag: u8) -> &'static str {
        match tag {
            1 => "a colony",
            2 => "a router",
            3 => "a part of a journal",
            4 => "a part of a fleet's state",
            7 => "an intuition",
            8 => "a deck of cards",
            9 => "a memory",
            _ => "something unknown",
        }
    }
}

pub(crate) fn seal(content: Content, body: &impl Serialize) -> Vec<u8> {
    let body = serde_json::to_vec(body).expect("saved state has only text and numbers as keys");
    let length = (body.len() as u64).to_le_bytes();
    let mut frame = Vec::with_capacity(HEADER + body.len() + 4);
    for part in [MAGIC, &VERSION.to_le_bytes()[..], &[content as u8], &length, &body] {
        frame.extend_from_slice(part);
    }
    let checksum = crate::crc::hash(&frame);
    frame.extend_from_slice(&checksum.to_le_bytes());
    frame
}

/// Says what intact saved state holds, such as "a colony", without reading its body.
pub fn verify_state(frame: &[u8]) -> Result<&'static str> {
    unseal(frame).map(|(tag, _)| Content::describe(tag))
}

fn unseal(frame: &[u8]) -> Result<(u8, &[u8])> {
    let ours = frame.iter().zip(MAGIC).all(|(byte, magic)| byte == magic);
    ensure!(ours, DamagedState, "this is not state that Holobiont saved");
    let cut_short = || error!(DamagedState, "the saved state is cut short, at {} bytes", frame.len());
    let (covered, checksum) = frame.split_last_chunk::<4>().ok_or_else(cut_short)?;
    let (header, body) = covered.split_first_chunk::<HEADER>().ok_or_else(cut_short)?;
    let [_, _, _, _, low, high, tag, length @ ..] = *header;
    let version = u16::from_le_bytes([low, high]);
    ensure!(
        version <= VERSION,
        NewerState,
        "the saved state has format {version}, and this release reads up to {VERSION}: upgrade Holobiont"
    );
    if (body.len() as u64) < u64::from_le_bytes(length) {
        return Err(cut_short());
    }
    let intact = crate::crc::hash(covered) == u32::from_le_bytes(*checksum);
    ensure!(intact, DamagedState, "the saved state is damaged: its checksum does not match");
    Ok((tag, body))
}

pub(crate) fn open<T: DeserializeOwned>(content: Content, frame: &[u8]) -> Result<T> {
    let (tag, body) = unseal(frame)?;
    ensure!(
        tag == content as u8,
        DamagedState,
        "the saved state is {}, not {}",
        Content::describe(tag),
        Content::describe(content as u8)
    );
    let damaged =
        |cause: &dyn core::fmt::Display| error!(DamagedState, "the saved state is damaged: {cause}");
    // All other JSON is read from text, so this way there is one reader's code.
    let body = str::from_utf8(body).map_err(|cause| damaged(&cause))?;
    serde_json::from_str(body).map_err(|cause| damaged(&cause))
}
