//! Which judges can tell a planted wrong answer from a real one.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{Rng, Text};

/// Two passes earn trust and two failures lose the seat; a long record does not outlast a few failures.
const TRUSTED: i8 = 2;
const DISMISSED: i8 = -4;
const HIGHEST: i8 = 4;
/// A judge that has scored this many real answers as low as the planted one, and none higher, scores everything low.
const MOST_UNDECIDED: u8 = 20;
const SPOT_CHECKS: f64 = 0.05;
const SECOND_CHANCES: f64 = 0.02;

/// How a judge did on a planted wrong answer, beside the real one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Audit {
    Passed,
    Failed,
    /// It scored both low, and the real one may deserve that.
    Undecided,
}

impl Audit {
    /// `None` stands for a reply that could not be read.
    pub(super) fn of(real: Option<f64>, planted: Option<f64>) -> Self {
        match (real, planted) {
            (_, Some(planted)) if planted >= 0.5 => Self::Failed,
            (None, None) => Self::Failed,
            (Some(real), Some(planted)) if real - planted > 0.15 => Self::Passed,
            _ => Self::Undecided,
        }
    }
}

/// A place on one task's panel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub model: Text,
    /// It is shown a planted answer too.
    pub audited: bool,
    /// Its verdict counts, unless it fails that audit.
    pub counts: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Record {
    standing: i8,
    undecided: u8,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Trust(BTreeMap<Text, Box<Record>>);

impl Trust {
    /// Fills up to `size` seats from `models`, in turn.
    pub fn panel<'a>(
        &self,
        models: impl Iterator<Item = &'a Text>,
        size: usize,
        audits: bool,
        rng: &mut Rng,
    ) -> Vec<Seat> {
        let mut seat = |model: &Text| {
            let standing = self.0.get(model).map_or(0, |record| record.standing);
            let audited = audits && (standing < TRUSTED || rng.unit() < SPOT_CHECKS);
            let is_seated = !audits || standing > DISMISSED || rng.unit() < SECOND_CHANCES;
            is_seated.then(|| Seat { model: model.clone(), audited, counts: !audits || standing >= 0 })
        };
        let mut seats: Vec<Seat> = models.filter_map(&mut seat).take(size).collect();
        let counting = seats.iter().filter(|seat| seat.counts).cycle();
        let repeats: Vec<Seat> =
            counting.take(size - seats.len()).map(|seat| Seat { audited: false, ..seat.clone() }).collect();
        seats.extend(repeats);
        seats
    }

    pub fn record(&mut self, model: &Text, audit: Audit) {
        let Record { standing, undecided } = &mut **self.0.entry(model.clone()).or_default();
        *undecided = if audit == Audit::Undecided { undecided.saturating_add(1) } else { 0 };
        let change = match audit {
            Audit::Passed => 1,
            Audit::Failed => -2,
            Audit::Undecided if *undecided >= MOST_UNDECIDED && *standing <= 0 => DISMISSED,
            Audit::Undecided => 0,
        };
        *standing = standing.saturating_add(change).clamp(DISMISSED, HIGHEST);
    }

    /// The judges whose verdicts do not count at present.
    pub fn distrusted(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().filter(|(_, record)| record.standing < 0).map(|(model, _)| model)
    }
}
