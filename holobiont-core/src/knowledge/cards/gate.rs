//! When a card may answer alone.
//!
//! Every test, and every question with feedback, is routed as if it were new. A logistic model of the
//! feedback gives the confidence. The threshold is the lowest confidence above which the trials were
//! right often enough, with a margin for luck.

use alloc::{collections::BTreeMap, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    Knowledge, Question,
    logistic::{self, Fitted, Trial, chance, log_odds},
    search::Search,
};
use crate::{Text, knowledge::postings::Slot};

const SIGNALS: usize = 6;
/// The weights of a deck with no evidence: round figures near those that unlike decks arrive at.
const PRIOR: [f64; SIGNALS] = [-3.0, 11.0, 12.0, -5.0, -2.0, -3.0];
/// The margin for luck, in standard errors: one-sided, four times in five.
const MARGIN: f64 = 0.84;
/// The model's part in the estimate of precision. A count alone is noisy over a few dozen trials.
const SMOOTHING: f64 = 0.7;
/// No fewer answers than this establish anything.
const FEWEST: usize = 10;
/// Sure answers do not pay for one whose own risk is more than this many times the allowed risk.
const WORST_RISK: f64 = 1.0;
/// The same where tests are the evidence. They cannot foresee the near misses of real traffic, so they vouch
/// only for the clearest matches.
const WORST_TESTED_RISK: f64 = 0.05;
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
    let coverage = best.fit.coverage * best.fit.wording_share();
    [1.0, best.score, lead, mistake, coverage, brevity].map(f64::from)
}

#[derive(Default)]
struct Evidence {
    /// From feedback. Only this shows real traffic, so only this is fitted.
    lived: Vec<Trial<SIGNALS>>,
    tests: Vec<Trial<SIGNALS>>,
    /// Owners test what a deck covers, and users also ask what it does not. Without its card, a test is such
    /// a question.
    decoys: Vec<Trial<SIGNALS>>,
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

    fn fit(
        Evidence { mut lived, tests, decoys }: Evidence,
        precision: f64,
        id: impl Fn(Slot) -> Text,
    ) -> Self {
        crate::order::sort_by_key(&mut lived, |trial| trial.group);
        let Fitted { weights, mut offsets, chances } = logistic::fit(&lived, PRIOR);
        let lived: Vec<_> = chances.into_iter().zip(lived.iter().map(|trial| trial.right)).collect();
        let staged = tests.iter().chain(&decoys).map(|trial| {
            let offset = offsets.get(&trial.group).unwrap_or(&0.0);
            (chance(log_odds(&trial.signals, &weights) + offset), trial.right)
        });
        let all: Vec<_> = staged.chain(lived.iter().copied()).collect();
        // A card pays for each test that it wrongly takes, and the more, the surer it was.
        for (trial, (confidence, _)) in tests.iter().zip(&all).filter(|(trial, _)| !trial.right) {
            *offsets.entry(trial.group).or_default() -= confidence;
        }
        let by_feedback =
            Some(establish(lived, precision, WORST_RISK)).filter(|found| found.threshold.is_some());
        Self {
            weights,
            offsets: offsets.into_iter().map(|(slot, offset)| (id(slot), offset)).collect(),
            calibration: by_feedback.unwrap_or_else(|| establish(all, precision, WORST_TESTED_RISK)),
        }
    }
}

/// Finds the threshold, from each trial's confidence and outcome.
fn establish(mut results: Vec<(f64, bool)>, precision: f64, worst_risk: f64) -> Calibration {
    results.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut calibration = Calibration { trials: results.len(), ..Calibration::default() };
    let (mut answered, mut right, mut expected) = (0, 0, 0.0);
    for equals in results.chunk_by(|one, next| one.0 == next.0) {
        let confidence = equals[0].0;
        if 1.0 - confidence > worst_risk * (1.0 - precision) {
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
        let mut evidence: [Evidence; 2] = Default::default();
        for lesson in self.learned.lessons.iter().rev().take(EVIDENCE) {
            let search = self.index.search(&lesson.question, true);
            let evidence = &mut evidence[usize::from(lesson.question.embedding.is_some())];
            evidence.lived.extend(self.trial(&search, None, |card| lesson.verdict.on(card)));
        }
        let tests = self.index.tested.iter().flat_map(|&slot| {
            let card = &self.index.entry(slot).card;
            card.tests.iter().map(move |test| (slot, &*card.id, test))
        });
        let stride = tests.clone().count().div_ceil(EVIDENCE).max(1);
        for (slot, id, test) in tests.step_by(stride) {
            let search = self.index.search(&test.into(), false);
            let evidence = &mut evidence[usize::from(test.embedding.is_some())];
            if test.excluded {
                evidence.tests.extend(self.trial(&search, None, |card| (card == id).then_some(false)));
            } else if let Some(trial) = self.trial(&search, None, |card| Some(card == id)) {
                evidence.tests.push(trial);
                evidence
                    .decoys
                    .extend(self.trial(&search, Some(slot), |_| Some(false)).filter(|_| trial.right));
            }
        }
        let id = |slot| self.index.entry(slot).card.id.clone();
        self.learned.gates = evidence.map(|evidence| Gate::fit(evidence, self.settings.precision, id));
        (self.learned.new_lessons, self.learned.new_cards) = (0, 0);
    }

    /// A search as evidence, if the gate would have decided it and it is known whether its card was `right`.
    fn trial(
        &self,
        search: &Search,
        absent: Option<Slot>,
        right: impl Fn(&str) -> Option<bool>,
    ) -> Option<Trial<SIGNALS>> {
        let best = search.matches.iter().find(|found| Some(found.slot) != absent)?;
        let right =
            right(&self.index.entry(best.slot).card.id).filter(|_| best.is_related() && !best.verbatim)?;
        Some(Trial { signals: signals(search, absent), group: best.slot, right })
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
        let evidence = self.learned.lessons.len().max(self.index.tested.len()).min(EVIDENCE);
        if self.learned.new_lessons > evidence / STALE || self.learned.new_cards > self.len() / STALE {
            self.calibrate();
        }
    }
}
