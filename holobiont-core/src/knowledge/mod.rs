//! What is known before any model is called: a deck of cards ([`Knowledge`]) and past records ([`Memory`]).
//!
//! Both stand alone. They read no clock and use no randomness: the same calls in the same order give the
//! same results and the same saved bytes.
//!
//! | part | job |
//! |---|---|
//! | `cards` | routing a question, the gate, feedback and growth |
//! | `memory` | each user's records, and their recall |
//! | `persona` | who answers, and in what words |
//! | `words`, `postings`, `input` | what those share: a text's words, the inverted index, checks on input |
//! | `edit`, `grounding` | for a colony: changes as data, and what a result says of this stage |

mod cards;
mod edit;
mod grounding;
mod input;
mod memory;
mod persona;
mod postings;
mod words;

pub(crate) use {
    cards::Reliance,
    input::{estimate_tokens, within_tokens},
    persona::{Character, Cursor, Voice},
    words::{fingerprint_of, leans_on_earlier_turns},
};
pub use {
    cards::{
        Anchoring, BlindSpot, Calibration, Candidate, Card, Change, DeckReport, DeckSettings, Exclusion,
        Explanation, Finding, Gap, Grade, Growth, Knowledge, Mode, Problem, Proposal, Question, Reason,
        Route, Scan, Sentence, State, Subject, Support, Test, Trust, Verdict, Why,
    },
    edit::{DeckEdit, Edited, MemoryEdit},
    grounding::{Action, Cited, FunctionCall, FunctionResult, Grounding},
    memory::{Cue, Filter, Layer, Link, Memory, MemorySettings, Note, Recalled, Record, Via},
    persona::{Persona, Value},
};

pub use crate::trial::Standing;
