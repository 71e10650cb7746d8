//! A plan, and how it is followed.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::Text;

/// The order in which a cascade or a vote asks, and when it stops.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// The models to ask, in order. One may come more than once.
    pub models: Vec<Text>,
    /// With no `pass_mark`, it stops once this many answers agree.
    pub quorum: u8,
    /// It stops at the first answer to which the check gives this much.
    pub pass_mark: Option<f64>,
    /// For each of `models`, the weight of its answer if the plan runs out. Left out, each has 1.
    pub trust: Vec<f64>,
}

/// One answer in a cascade or a vote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rung {
    /// Who gave it.
    pub model: Text,
    /// What it cost.
    pub cost: f64,
    /// The check's score, if the task has a check.
    pub checked: Option<f64>,
    /// The position of the first rung with the same answer: its own, if the answer was new.
    pub same_as: u8,
    /// Whether it agrees with the answer that was given in the end.
    pub given: bool,
}

impl Plan {
    /// The rung whose answer to give, or `None` if the next model should be asked.
    pub fn settle(&self, rungs: &[Rung]) -> Option<usize> {
        let agreeing = |rung: &Rung| rungs.iter().filter(|other| other.same_as == rung.same_as).count();
        let settled = match self.pass_mark {
            Some(mark) => rungs.iter().position(|rung| rung.checked >= Some(mark)),
            None => rungs.iter().rposition(|rung| agreeing(rung) >= usize::from(self.quorum)),
        };
        settled.or_else(|| if rungs.len() >= self.models.len() { self.best(rungs) } else { None })
    }

    /// The rung whose answer to give when no more can be asked: the best checked, then the most
    /// trusted, counting all who gave it, then the latest.
    pub(crate) fn best(&self, rungs: &[Rung]) -> Option<usize> {
        let trust = |rung: &Rung| {
            let position = self.models.iter().position(|model| *model == rung.model);
            position.and_then(|at| self.trust.get(at)).copied().unwrap_or(1.0)
        };
        let support =
            |rung: &Rung| rungs.iter().filter(|other| other.same_as == rung.same_as).map(trust).sum::<f64>();
        let score = |rung: &Rung| rung.checked.unwrap_or(0.0);
        let order =
            |a: &Rung, b: &Rung| score(a).total_cmp(&score(b)).then(support(a).total_cmp(&support(b)));
        (0..rungs.len()).max_by(|&a, &b| order(&rungs[a], &rungs[b]))
    }
}
