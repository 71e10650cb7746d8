//! The scoring of one answer.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Audit, Seat, judge};
use crate::step::{Fact, Length, Need, Purpose, Recourse, Step, Terms};
use crate::{Error, Message, Scorer, Task, Text};

/// Judges whose scores lie further apart than this did not see the same thing.
const SPLIT: f64 = 0.5;

/// An answer, with all that is needed to score it.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub task: &'a Task,
    pub tool_turns: &'a [Message],
    pub answer: &'a str,
    pub panel: &'a [Seat],
    pub judge_tokens: u32,
    /// A number that neither the task nor the answer can know.
    pub nonce: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    pub quality: Option<f64>,
    pub scorer: Option<Scorer>,
    /// By seat; `None` where the judge failed, could not be read, or does not count.
    pub judges: Vec<Option<f64>>,
    pub is_split: bool,
    pub audits: Vec<(Text, Audit)>,
    /// Why there is no quality, if something went wrong.
    pub error: Option<Error>,
}

impl Verdict {
    pub fn by(scorer: Scorer, quality: f64) -> Self {
        Self { quality: Some(quality), scorer: Some(scorer), ..Self::default() }
    }
}

/// A seat's replies on the real and the planted answer: `None` with no reply, `Some(None)` if unreadable.
type Replies = [Option<Option<f64>>; 2];

#[derive(Debug, Default)]
pub(crate) struct Scoring {
    verdict: Verdict,
    awaited: usize,
    label: String,
    replies: Vec<Replies>,
}

impl Scoring {
    /// Scoring that has nothing left to do.
    pub fn settled(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }

    pub fn begin(case: Case<'_>, answer: &Text, needs: &mut Vec<(Step, Need)>) -> Self {
        if case.task.check {
            needs.push((Step::new(Purpose::Check, 0, 0), Need::Check(answer.clone())));
            return Self { awaited: 1, ..Self::default() };
        }
        if let Some(expected) = &case.task.expected {
            return Self::settled(Verdict::by(
                Scorer::Expected,
                crate::answer::is_expected(answer, expected).into(),
            ));
        }
        if case.panel.is_empty() {
            return Self::default();
        }
        let (brief, label) = case.brief();
        let terms =
            Terms { length: Length::Exactly(case.judge_tokens), resample: false, recourse: Recourse::Stay };
        let before = needs.len();
        for (at, seat) in case.panel.iter().enumerate() {
            let planted = seat.audited.then(|| (Purpose::Audit, case.planted_answer()));
            for (purpose, answer) in [(Purpose::Judge, case.answer)].into_iter().chain(planted) {
                let request = judge::request(&seat.model, at, &brief, answer, &label);
                needs.push((Step::new(purpose, 0, at), Need::Call(request.into(), terms)));
            }
        }
        Self {
            awaited: needs.len() - before,
            label,
            replies: alloc::vec![[None; 2]; case.panel.len()],
            ..Self::default()
        }
    }

    pub fn absorb(&mut self, step: Step, fact: Fact, answer: &str) {
        self.awaited -= 1;
        match fact {
            Fact::Checked(quality) => self.verdict = Verdict::by(Scorer::Check, quality),
            Fact::Replied { reply, .. } => {
                let replies = &mut self.replies[usize::from(step.index)];
                replies[usize::from(step.purpose == Purpose::Audit)] =
                    Some(judge::read(&reply, &self.label, answer));
            }
            Fact::Failed(error) => self.verdict.error = Some(error),
            Fact::ToolRan { .. } | Fact::Found(_) => {}
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.awaited > 0
    }

    /// The verdict, from whatever has come in.
    pub fn conclude(self, panel: &[Seat]) -> Verdict {
        let mut verdict = self.verdict;
        let seats = || panel.iter().zip(&self.replies);
        let mut unproven: Vec<&Text> = Vec::new();
        for (seat, replies) in seats().filter(|(seat, _)| seat.audited) {
            let audit = replies[0].zip(replies[1]).map(|(real, planted)| Audit::of(real, planted));
            verdict.audits.extend(audit.map(|audit| (seat.model.clone(), audit)));
            unproven.extend(audit.is_none_or(|audit| audit == Audit::Failed).then_some(&seat.model));
        }
        let counted = |(seat, replies): (&Seat, &Replies)| {
            replies[0]?.filter(|_| seat.counts && !unproven.contains(&&seat.model))
        };
        verdict.judges = seats().map(counted).collect();
        let mut scores: Vec<f64> = verdict.judges.iter().flatten().copied().collect();
        crate::order::sort_by(&mut scores, f64::total_cmp);
        if let (Some(lowest), Some(highest)) = (scores.first(), scores.last()) {
            let median = (scores[(scores.len() - 1) / 2] + scores[scores.len() / 2]) / 2.0;
            verdict = Verdict {
                quality: Some(median),
                scorer: Some(Scorer::Judges),
                error: None,
                is_split: highest - lowest > SPLIT,
                ..verdict
            };
        }
        verdict
    }
}
