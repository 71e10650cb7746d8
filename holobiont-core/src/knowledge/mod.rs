//! What is known before any model is called: a deck of cards ([`Knowledge`]) and past records ([`Memory`]).
//!
//! Both stand alone. They read no clock and use no randomness: the same calls in the same order give the
//! same results and the same saved bytes.

mod cards;
mod edit;
mod grounding;
mod input;
mod memory;
mod persona;
mod postings;
mod words;

pub use cards::{
    Anchoring, BlindSpot, Calibration, Candidate, Card, DeckReport, DeckSettings, Exclusion, Explanation,
    Finding, Grade, Knowledge, Mode, Problem, Question, Reason, Route, Sentence, State, Subject, Support,
    Test, Trust, Verdict, Why,
};
pub use cards::{Change, Gap, Growth, Proposal, Scan, Standing};
pub use memory::{Cue, Filter, Layer, Link, Memory, MemorySettings, Note, Recalled, Record, Via};
pub(crate) use words::leans_on_earlier_turns;
pub(crate) use {
    cards::{Reliance, print},
    input::{estimate_tokens, within_tokens},
    persona::{Character, Cursor, Voice},
};
pub use {
    edit::{DeckEdit, Edited, MemoryEdit},
    grounding::{Action, Cited, FunctionCall, FunctionResult, Grounding},
    persona::{Persona, Value},
};
