//! When a card may answer alone.
//!
//! Every test, and every question with feedback, is routed as if it were new. A logistic model of the
//! results gives the confidence. The threshold is the lowest confidence above which they were right often
//! enough, with a margin for luck.

use alloc::{collections::BTreeMap, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Question,
    logistic::{self, Trial, chance, log_odds},
    search::Search,
};
use crate::{Text, knowledge::postings::Slot};

const SIGNALS: usize = 6;
/// The weights of a deck with no evidence: round figures near those that unlike decks arrive at.
const PRIOR: [f64; SIGNALS] = [-2.5, 11.0, 7.0, -5.0, -2.0, -3.0];
/// The margin for luck, in standard errors: one-sided, four times in five.
const MARGIN: f64 = 0.84;
/// The model's part in the estimate of precision. A count alone is noisy over a few dozen trials.
const SMOOTHING: f64 = 0.7;
/// No fewer answers than this establish anything.
const FEWEST: usize = 10;
/// Sure answers do not pay for one whose own risk is more than this many times the allowed risk.
const WORST_RISK: f64 = 2.5;
/// The newest lessons, and as many tests, are the evidence.
const EVIDENCE: usize = 2048;
/// The gate is fitted again when one in this many of the lessons, or of the cards, is new.
const STALE: usize = 16;

/// What is known of the best match, as if the card in slot `absent` were not in the deck: a constant, its
/// score, its lead, how near a known mistake is, its coverage, and the question's brevity.
pub(super) fn signals(search: &Search, absent: Option<Slot>) -> [f64; SIGNALS] {
    let mut matches = search.matches.iter().filter(|found| Some(found.slot) != absent);
    let Some(best) = matches.next() else { return [0.0; SIGNALS] };
    let lead = best.score - matches.next().map_or(0.0, |second| second.score);
    let (mistake, brevity) = (best.unwanted.max(search.uncovered), 1.0 / search.words.max(1) as f32);
    [1.0, best.score, lead, mistake, best.fit.coverage, brevity].map(f64::from)
}

/// What tests and feedback have established.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "DeckCalibration"))]
pub struct Calibration {
    /// The confidence from which cards answer alone, or `None` while they answer only verbatim questions.
    pub threshold: Option<f64>,
    /// The trials that it rests on.
    pub trials: usize,
    /// Those of them that reach the threshold.
    pub answered: usize,
    /// Those of the answered that were right.
    pub right: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Gate {
    weights: [f64; SIGNALS],
    /// How much better or worse than the deck each card has done, in log-odds.
    pub offsets: BTreeMap<Text, f64>,
    calibration: Calibration,
}

impl Default for Gate {
    fn default() -> Self {
        Self { weights: PRIOR, offsets: BTreeMap::new(), calibration: Calibration::default() }
    }
}

impl Gate {
    pub fn confidence(&self, signals: &[f64; SIGNALS], card: &str) -> f64 {
        chance(log_odds(signals, &self.weights) + self.offsets.get(card).unwrap_or(&0.0))
    }

    pub fn threshold(&self, precision: f64) -> Option<f64> {
        if precision == 0.0 { Some(0.0) } else { self.calibration.threshold }
    }

    pub fn is_sound(&self) -> bool {
        self.weights.iter().chain(self.offsets.values()).all(|number| number.abs() < 1e6)
    }

    fn fit(mut trials: Vec<Trial<SIGNALS>>, precision: f64, id: impl Fn(Slot) -> Text) -> Self {
        trials.sort_by_key(|trial| trial.group);
        let fitted = logistic::fit(&trials, PRIOR);
        let mut results: Vec<_> =
            fitted.chances.into_iter().zip(trials.iter().map(|trial| trial.right)).collect();
        results.sort_by(|one, other| other.0.total_cmp(&one.0));
        let offsets = fitted.offsets.into_iter().map(|(slot, offset)| (id(slot), offset)).collect();
        Self { weights: fitted.weights, offsets, calibration: establish(&results, precision) }
    }
}

/// Finds the threshold, from each trial's confidence and outcome, the most confident first.
fn establish(results: &[(f64, bool)], precision: f64) -> Calibration {
    let mut calibration = Calibration { trials: results.len(), ..Calibration::default() };
    let (mut answered, mut right, mut expected) = (0, 0, 0.0);
    for equals in results.chunk_by(|one, next| one.0 == next.0) {
        let confidence = equals[0].0;
        if 1.0 - confidence > WORST_RISK * (1.0 - precision) {
            break;
        }
        answered += equals.len();
        right += equals.iter().filter(|(_, right)| *right).count();
        expected += confidence * equals.len() as f64;
        let (count, counted) = (answered as f64, right as f64);
        let estimate = (SMOOTHING * expected + (1.0 - SMOOTHING) * counted) / count;
        // The score test behind Wilson's interval.
        let luck = MARGIN * libm::sqrt(precision * (1.0 - precision) / count);
        if answered >= FEWEST && counted >= precision * count && estimate - luck >= precision {
            calibration = Calibration { threshold: Some(confidence), answered, right, ..calibration };
        }
    }
    calibration
}

impl Knowledge {
    /// Fits the gate to all tests and feedback now. This happens by itself once a sixteenth of the
    /// evidence, or of the cards, is new.
    pub fn calibrate(&mut self) {
        let mut trials = [Vec::new(), Vec::new()];
        let mut record =
            |question: &Question, search: &Search, absent, right: &dyn Fn(&str) -> Option<bool>| {
                let best = search.matches.iter().find(|found| Some(found.slot) != absent);
                if let Some(best) = best.filter(|best| best.is_related() && !best.verbatim)
                    && let Some(right) = right(&self.index.entry(best.slot).card.id)
                {
                    let trial = Trial { signals: signals(search, absent), group: best.slot, right };
                    trials[usize::from(question.embedding.is_some())].push(trial);
                }
            };
        for lesson in self.learned.lessons.iter().rev().take(EVIDENCE) {
            let search = self.index.search(&lesson.question, true);
            record(&lesson.question, &search, None, &|card| lesson.verdict.on(card));
        }
        let tests = self.index.tested.iter().flat_map(|&slot| {
            let card = &self.index.entry(slot).card;
            card.tests.iter().map(move |test| (slot, &*card.id, test))
        });
        let stride = tests.clone().count().div_ceil(EVIDENCE).max(1);
        for (slot, id, test) in tests.step_by(stride) {
            let question = Question::from(test);
            let search = self.index.search(&question, false);
            if test.excluded {
                record(&question, &search, None, &|card| (card == id).then_some(false));
            } else {
                record(&question, &search, None, &|card| Some(card == id));
                // Owners test what a deck covers, and users ask what it does not. Without its card, a test
                // is such a question.
                if search.matches.first().is_some_and(|best| best.slot == slot && !best.verbatim) {
                    record(&question, &search, Some(slot), &|_| Some(false));
                }
            }
        }
        let id = |slot| self.index.entry(slot).card.id.clone();
        self.learned.gates = trials.map(|trials| Gate::fit(trials, self.settings.precision, id));
        (self.learned.new_lessons, self.learned.new_cards) = (0, 0);
    }

    /// What is established, for questions with an embedding or for those without.
    pub fn calibration(&self, embedded: bool) -> Calibration {
        self.learned.gates[usize::from(embedded)].calibration
    }

    /// Embeddings change the scale of scores, so questions with one have a gate of their own.
    pub(super) fn gate(&self, question: &Question) -> &Gate {
        &self.learned.gates[usize::from(question.embedding.is_some())]
    }

    pub(super) fn calibrate_if_stale(&mut self) {
        let evidence = self.learned.lessons.len().min(EVIDENCE).max(self.calibration(false).trials);
        if self.learned.new_lessons > evidence / STALE || self.learned.new_cards > self.len() / STALE {
            self.calibrate();
        }
    }
}
