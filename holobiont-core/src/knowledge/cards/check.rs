//! Validation of a whole deck.

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Calibration, Card, Knowledge, Mode, Question, State, Test, route::RIVAL};
use crate::{Text, knowledge::postings::Slot, text::fold};

/// The verdict on a deck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    /// Nothing was found.
    Pass,
    /// It works, but something deserves a look.
    Revise,
    /// Something does not work as written.
    Fail,
}

/// What is wrong with a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Problem {
    /// Fail: it has no answer, body, parts or function.
    NothingToSay,
    /// Fail: it has nothing to be matched by.
    Unreachable,
    /// Fail: its `not_when` rules out its own `when`.
    ExcludesItself,
    /// Fail: another card has the same `when`.
    Conflict,
    /// Fail: one of its tests goes elsewhere.
    TestMissed,
    /// Fail: it catches a test that it should leave.
    TestCaught,
    /// Fail: its answer lacks what a test expects, or its function failed.
    WrongAnswer,
    /// Revise: another card fits one of its `when` better than it does, or feedback has overruled one.
    Overlap,
}

/// One problem of one card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    /// The card's id.
    pub card: Text,
    /// What is wrong.
    pub problem: Problem,
    /// How bad that is.
    pub grade: Grade,
    /// The particulars, for people.
    pub message: String,
}

/// The result of [`Knowledge::check`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DeckReport {
    /// The worst grade of any finding.
    pub grade: Grade,
    /// In the order of the cards.
    pub findings: Vec<Finding>,
    /// The tests that were run.
    pub tests: usize,
    /// Those that passed.
    pub passed: usize,
    /// Tests whose question was routed, but whose function nobody ran.
    pub not_run: usize,
    /// What is established for questions without an embedding.
    pub calibration: Calibration,
}

type Found = (Problem, String);

impl Knowledge {
    /// Looks for conflicts and faulty exclusions, and runs each card's tests. Functions are not run.
    pub fn check(&self) -> DeckReport {
        self.check_with(|_, _| None)
    }

    /// Like [`check`](Self::check), and has the host `run` a card's function on each of its tests. That
    /// gives the answer or a failure, or `None` to leave it unrun.
    pub fn check_with(
        &self,
        mut run: impl FnMut(&Card, &Test) -> Option<Result<String, String>>,
    ) -> DeckReport {
        let calibration = self.calibration(false);
        let mut report = DeckReport {
            grade: Grade::Pass,
            findings: Vec::new(),
            tests: 0,
            passed: 0,
            not_run: 0,
            calibration,
        };
        for (slot, entry) in self.index.entries() {
            let card = &entry.card;
            let mut found = Vec::new();
            if card.mode != Mode::Decline && card.function.is_none() && card.reply().trim().is_empty() {
                found.push((Problem::NothingToSay, "it has no answer, body, parts or function".into()));
            }
            if entry.wanted.length() == 0 && card.when.is_empty() && card.embeddings.is_empty() {
                found.push((Problem::Unreachable, "it has no title, when or body to be matched by".into()));
            }
            found.extend(card.when.iter().filter_map(|when| self.check_when(slot, when)));
            for test in &card.tests {
                let failure = self.check_routing(card, test).or_else(|| {
                    let answer = match (test.excluded, &card.function) {
                        (true, _) => return None,
                        (false, None) => Some(Ok(card.reply())),
                        (false, Some(_)) => run(card, test),
                    };
                    report.not_run += usize::from(answer.is_none());
                    check_answer(test, answer?)
                });
                report.tests += 1;
                report.passed += usize::from(failure.is_none());
                found.extend(failure);
            }
            for (problem, message) in found {
                let grade = if problem == Problem::Overlap { Grade::Revise } else { Grade::Fail };
                report.grade = report.grade.max(grade);
                report.findings.push(Finding { card: card.id.clone(), problem, grade, message });
            }
        }
        report.passed -= report.not_run;
        report
    }

    pub(super) fn check_when(&self, slot: Slot, when: &str) -> Option<Found> {
        let card = &self.index.entry(slot).card;
        let search = self.index.search(&Question { domain: card.domain.clone(), ..when.into() }, false);
        if let Some((_, place)) = search.excluded.iter().find(|(found, _)| found.slot == slot) {
            let message =
                format!("its not_when {:?} rules out its own when {when:.80?}", card.not_when[*place]);
            return Some((Problem::ExcludesItself, message));
        }
        let own = search.matches.iter().find(|found| found.slot == slot);
        let rival = search.matches.iter().find(|found| found.slot != slot);
        match (own, rival.map(|rival| (rival, &self.index.entry(rival.slot).card.id))) {
            _ if search.print == 0 => None,
            (_, Some((rival, id))) if rival.verbatim => {
                Some((Problem::Conflict, format!("card {id:?} also claims {when:.80?}")))
            }
            (Some(own), Some((rival, id))) if RIVAL * rival.score > own.score => Some((
                Problem::Overlap,
                format!("questions like its when {when:.80?} will go to card {id:?}"),
            )),
            (Some(_), _) if !search.known_uncovered => None,
            _ => Some((Problem::Overlap, format!("feedback has said that it is wrong for {when:.80?}"))),
        }
    }

    /// The card that would answer a question, or be its first context.
    pub(super) fn reached(&self, question: &Question, untaught: bool) -> Option<Text> {
        let route = self.decide(question, &self.index.search(question, untaught));
        route.card.filter(|_| matches!(route.state, State::Accept | State::Defer))
    }

    fn check_routing(&self, card: &Card, test: &Test) -> Option<Found> {
        let question = Question { domain: card.domain.clone(), ..test.into() };
        let text = &test.question;
        match self.reached(&question, false) {
            Some(id) if id == card.id => test
                .excluded
                .then(|| (Problem::TestCaught, format!("it catches {text:.80?}, which it should leave"))),
            _ if test.excluded => None,
            Some(id) => Some((Problem::TestMissed, format!("its test {text:.80?} goes to card {id:?}"))),
            None => Some((Problem::TestMissed, format!("its test {text:.80?} goes to no card"))),
        }
    }
}

fn check_answer(test: &Test, answer: Result<String, String>) -> Option<Found> {
    let text = &test.question;
    let message = match (answer, &test.expect) {
        (Err(cause), _) => format!("its function failed on {text:.80?}: {cause:.200}"),
        (Ok(answer), Some(expected)) if !fold(&answer).contains(&fold(expected)) => {
            format!("its answer to {text:.80?} lacks {expected:.80?}")
        }
        _ => return None,
    };
    Some((Problem::WrongAnswer, message))
}
