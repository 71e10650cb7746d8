//! The one text featuriser: [`fold`] a text, then read its [`tokens`] or its hashed [`features`].
//!
//! It needs no dictionary and no knowledge of the language. Only folding allocates.
//! Hashes are saved with what was learned from them, so they must never change.

mod features;
mod fold;
#[cfg(feature = "knowledge")]
mod stem;
mod tokens;

pub(crate) use features::{Kind, features, hash, join};
pub(crate) use fold::{ends, fold};
#[cfg(feature = "knowledge")]
pub(crate) use stem::stem;
pub(crate) use tokens::{Class, Token, spaced_words, tokens};
