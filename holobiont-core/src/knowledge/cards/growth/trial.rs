//! Tries a change on a copy of the deck.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use super::{Change, Proposal, Standing};
use crate::knowledge::fingerprint_of;
use crate::{
    Text,
    knowledge::{BlindSpot, Card, Knowledge, Question, State, Test, Verdict},
};

/// A deck that turns away less than this share of its excluded tests is too eager, and may not catch more.
const TURNED_AWAY: f64 = 0.9;
/// The most faults that a proposal lists.
const FAULTS: usize = 5;

/// A question whose outcome is known.
struct Case {
    question: Question,
    verdict: Verdict,
    /// Whether it is from feedback, and so must be routed as if it had never been taught.
    taught: bool,
}

impl Case {
    fn holds(&self, reached: Option<&Text>) -> bool {
        match reached {
            Some(card) => self.verdict.on(card) != Some(false),
            None => !matches!(self.verdict, Verdict::Right(_)),
        }
    }
}

impl Knowledge {
    /// Fills in how a proposal fares. The held-out questions that it catches become tests of its card.
    pub(super) fn try_out(&self, proposal: &mut Proposal, held_out: &[BlindSpot]) {
        match self.with(proposal) {
            Ok(after) => {
                let mut faults = after.shortfalls(proposal, held_out);
                faults.extend(self.regressions(&after, proposal));
                faults.extend(self.new_conflicts(&after, &proposal.card));
                faults.extend(self.too_eager().filter(|_| proposal.change != Change::Exclusion));
                proposal.faults.extend(faults.into_iter().take(FAULTS));
            }
            Err(fault) => proposal.faults.push(fault),
        }
        proposal.status = if proposal.faults.is_empty() { Standing::Pending } else { Standing::Failed };
    }

    fn with(&self, proposal: &Proposal) -> Result<Self, String> {
        let (id, old) = (&proposal.card.id, self.card(&proposal.card.id));
        if proposal.change == Change::NewCard && old.is_some() {
            return Err(format!("there is a card {id:?} already"));
        }
        let card = proposal.applied_to(old).ok_or_else(|| format!("there is no card {id:?}"))?;
        let mut after = self.clone();
        after.add(card).map_err(|error| error.message)?;
        Ok(after)
    }

    /// Where the changed deck fails the very questions that the change is for.
    fn shortfalls(&self, proposal: &mut Proposal, held_out: &[BlindSpot]) -> Vec<String> {
        let Proposal { card, change, questions, .. } = proposal;
        let mut faults = Vec::new();
        let drafted_from =
            |spot: &&BlindSpot| *change == Change::Exclusion || card.when.contains(&spot.question);
        for spot in questions.iter().filter(drafted_from) {
            let is_caught = self.reached(&spot.into(), false).as_ref() == Some(&card.id);
            if is_caught == (*change == Change::Exclusion) {
                faults.push(format!("it does not settle {:.80?}", spot.question));
            }
        }
        let mut wordings = BTreeSet::new();
        let unseen = held_out.iter().filter(|spot| wordings.insert(fingerprint_of(&spot.question)));
        let caught = unseen.filter(|&spot| self.reached(&spot.into(), true).as_ref() == Some(&card.id));
        let caught: Vec<_> = caught.map(|spot| Test::from(&*spot.question)).collect();
        if 2 * caught.len() < wordings.len() {
            faults.push(format!(
                "it catches {} of {} like questions that it never saw",
                caught.len(),
                wordings.len()
            ));
        }
        card.tests.extend(caught);
        faults
    }

    /// Tests and questions with feedback that went right before the change, and go wrong after it.
    fn regressions(&self, after: &Self, proposal: &mut Proposal) -> Vec<String> {
        let own = crate::order::set(proposal.questions.iter().map(|spot| fingerprint_of(&spot.question)));
        // That no card answered a question is what the proposal is there to change.
        let others = |case: &Case| {
            case.verdict != Verdict::NoCard || !own.contains(&fingerprint_of(&case.question.text))
        };
        let mut faults = Vec::new();
        proposal.tried = 0;
        for case in self.cases().filter(others) {
            proposal.tried += 1;
            let reached = after.reached(&case.question, case.taught);
            if !case.holds(reached.as_ref()) && case.holds(self.reached(&case.question, case.taught).as_ref())
            {
                let goal = reached.map_or("no card".into(), |id| format!("card {id:?}"));
                faults.push(format!("{:.80?} would go to {goal}", case.question.text));
            }
        }
        faults
    }

    fn cases(&self) -> impl Iterator<Item = Case> {
        let tests = self.cards().flat_map(|card| {
            card.tests.iter().map(|test| Case {
                question: Question { domain: card.domain.clone(), ..test.into() },
                verdict: if test.excluded { Verdict::Wrong } else { Verdict::Right }(card.id.clone()),
                taught: false,
            })
        });
        tests.chain(self.learned.lessons.iter().map(|lesson| Case {
            question: lesson.question.clone(),
            verdict: lesson.verdict.clone(),
            taught: true,
        }))
    }

    /// What [`check`](Self::check) would newly find in the examples of the card and of its neighbours.
    fn new_conflicts(&self, after: &Self, added: &Card) -> Vec<String> {
        let texts = added.when.iter().chain([&added.title]);
        let routes = texts.filter_map(|text| self.peek(&(&**text).into()).ok());
        let near = routes.flat_map(|route| route.why.candidates).map(|candidate| candidate.card);
        let problem = |deck: &Self, id: &str, when: &Text| {
            let slot =
                deck.index.slot(id).filter(|_| deck.card(id).is_some_and(|card| card.when.contains(when)));
            deck.check_when(slot?, when)
        };
        let mut faults = Vec::new();
        for id in crate::order::set(near.chain([added.id.clone()])) {
            let Some(card) = after.card(&id) else { continue };
            for when in card.when.iter().filter(|when| problem(self, &id, when).is_none()) {
                faults
                    .extend(problem(after, &id, when).map(|(_, message)| format!("card {id:?}: {message}")));
            }
            // A title is claimed word for word too, and no other check reads it.
            let title = Question { domain: card.domain.clone(), ..(&*card.title).into() };
            let owns = |deck: &Self| deck.peek(&title).is_ok_and(|route| route.state == State::Accept);
            if id != added.id && owns(self) && !owns(after) {
                faults.push(format!("card {id:?} has the title {:.80?} already", card.title));
            }
        }
        faults
    }

    fn too_eager(&self) -> Option<String> {
        let excluded = self.cases().filter(|case| !case.taught && matches!(case.verdict, Verdict::Wrong(_)));
        let held: Vec<_> =
            excluded.map(|case| case.holds(self.reached(&case.question, false).as_ref())).collect();
        let (all, turned_away) = (held.len(), held.iter().filter(|held| **held).count());
        ((turned_away as f64) < TURNED_AWAY * all as f64).then(|| {
            format!("the deck turns away only {turned_away} of its {all} excluded tests; mend that before it grows")
        })
    }
}
