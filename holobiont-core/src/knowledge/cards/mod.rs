//! Cards. A question passes through `lexicon`, `search` (over `index` and `profile`), `gate` and `route`.

mod blind_spots;
mod card;
mod check;
mod context;
mod deck;
mod explain;
mod feedback;
mod gate;
mod growth;
mod index;
mod lexicon;
mod logistic;
mod profile;
mod reliance;
mod route;
mod search;
mod trust;
mod verify;

pub use blind_spots::BlindSpot;
pub use card::{Card, Mode, Question, Test};
pub use check::{DeckReport, Finding, Grade, Problem};
pub use deck::{DeckSettings, Knowledge};
pub use explain::Explanation;
pub use feedback::Verdict;
pub use gate::Calibration;
pub use growth::{Change, Gap, Growth, Proposal, Scan};
pub(crate) use reliance::Reliance;
pub use route::{Candidate, Exclusion, Reason, Route, State, Why};
pub use trust::{Subject, Trust};
pub use verify::{Anchoring, Sentence, Support};
