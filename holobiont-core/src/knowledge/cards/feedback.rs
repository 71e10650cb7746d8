//! Learning from outcomes: what to match, how sure to be, and whom to trust.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Knowledge, Mode, Question, Reason, State, Subject, Trust};
use crate::{
    Text,
    error::{Result, ensure, error},
    knowledge::{
        fingerprint_of,
        input::{check_embedding, check_name, check_share, check_size},
    },
    limits,
};

/// What turned out to be true of a question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CardVerdict"))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// This card is the right one, whichever was routed to.
    Right(Text),
    /// This card is wrong. Another may be right.
    Wrong(Text),
    /// Nothing showed that this card is right. It is a miss for the gate, and changes no match.
    Doubt(Text),
    /// No card answers it.
    NoCard,
}

impl Verdict {
    pub(super) fn card(&self) -> Option<&Text> {
        match self {
            Self::Right(card) | Self::Wrong(card) | Self::Doubt(card) => Some(card),
            Self::NoCard => None,
        }
    }

    /// Whether `card` was the right one, if this tells.
    pub(super) fn on(&self, card: &str) -> Option<bool> {
        match self {
            Self::Right(right) => Some(**right == *card),
            Self::Wrong(wrong) | Self::Doubt(wrong) => (**wrong == *card).then_some(false),
            Self::NoCard => Some(false),
        }
    }

    /// Whether an `earlier` verdict on the same question still adds something.
    fn leaves(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Wrong(one), Self::Wrong(other) | Self::Right(other))
            | (Self::Right(one), Self::Wrong(other)) => one != other,
            (Self::Wrong(_), Self::NoCard) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lesson {
    pub question: Question,
    pub print: u64,
    pub verdict: Verdict,
}

impl Knowledge {
    /// Says how a question should have gone. The deck learns to match it, recalibrates when enough is new,
    /// and, if a card would have answered it alone, counts the outcome towards the trust in that card and
    /// its source.
    ///
    /// The question's text is kept. Repeating a verdict counts again for trust only.
    pub fn feedback(&mut self, question: impl Into<Question>, verdict: Verdict) -> Result<()> {
        let question = question.into();
        question.check(self.learned.width)?;
        verdict.card().map(|id| self.known(id)).transpose()?;
        self.keep_refusals(&question, &verdict)?;
        let search = self.index.search(&question, false);
        let route = self.decide(&question, &search);
        if (route.state == State::Accept || route.why.reason == Reason::LowTrust)
            && let Some(id) = &route.card
            && let Some(right) = verdict.on(id).filter(|_| !matches!(verdict, Verdict::Doubt(_)))
        {
            self.credit(id, right);
        }
        self.learn(question, verdict)
    }

    /// Feedback may come from a client or its model, and only the owner lifts a refusal that they wrote.
    fn keep_refusals(&self, question: &Question, verdict: &Verdict) -> Result<()> {
        let asked = fingerprint_of(&question.text);
        for card in self.index.verbatim.get(asked).iter().map(|&(slot, _)| &self.index.entry(slot).card) {
            let is_written =
                || card.when.iter().chain([&card.title]).any(|text| fingerprint_of(text) == asked);
            ensure!(
                card.mode != Mode::Decline || verdict.on(&card.id) != Some(false) || !is_written(),
                InvalidValue,
                "card {:.64?} declines this very question, and feedback cannot change that: edit the card",
                card.id
            );
        }
        Ok(())
    }

    /// Counts an outcome towards the trust in a card and in its source.
    pub(super) fn credit(&mut self, id: &str, right: bool) {
        let source = self.card(id).and_then(|card| card.source.clone());
        self.learned.trust.observe(Subject::Card, id, right.into());
        source.iter().for_each(|source| self.learned.trust.observe(Subject::Source, source, right.into()));
    }

    /// Keeps a verdict on a card of the deck as a lesson.
    pub(super) fn learn(&mut self, question: Question, verdict: Verdict) -> Result<()> {
        question.check(self.learned.width)?;
        let print = fingerprint_of(&question.text);
        // A doubt adds nothing to what is known.
        let is_doubt = matches!(verdict, Verdict::Doubt(_));
        let repeats = |old: &Lesson| old.print == print && (old.verdict == verdict || is_doubt);
        if print == 0 || question.is_long() || self.learned.lessons.iter().any(repeats) {
            return Ok(());
        }
        check_embedding(question.embedding.as_deref(), &mut self.learned.width)?;
        if matches!(verdict, Verdict::Right(_)) {
            self.learned.blind_spots.erase(|other, _| other == print);
        }
        // The oldest go an eighth at a time, because their cards are indexed anew.
        let excess = if self.learned.lessons.len() >= limits::LESSONS { limits::LESSONS / 8 } else { 0 };
        self.unlearn(|place, old| place < excess || (old.print == print && !verdict.leaves(&old.verdict)));
        let lesson = Lesson { question, print, verdict };
        self.index.teach([&lesson]);
        self.learned.lessons.push(lesson);
        self.learned.new_lessons = self.learned.new_lessons.saturating_add(1);
        self.calibrate_if_stale();
        Ok(())
    }

    /// Counts an outcome, with a quality from 0 to 1, towards the trust in a card, source or model.
    pub fn observe(&mut self, subject: Subject, name: &str, quality: f64) -> Result<()> {
        check_name("the name", Some(name))?;
        check_share("a quality", quality)?;
        if subject == Subject::Card {
            self.known(name)?;
        } else if self.trust(subject, name).rounds == 0 {
            check_size("the record of trust", self.learned.trust.names(subject) + 1, "names", limits::CARDS)?;
        }
        self.learned.trust.observe(subject, name, quality);
        Ok(())
    }

    /// The standing of a card, source or model.
    pub fn trust(&self, subject: Subject, name: &str) -> Trust {
        self.learned.trust.standing(subject, name)
    }

    /// The standing of everything that has an outcome.
    pub fn standings(&self) -> Vec<Trust> {
        self.learned.trust.standings()
    }

    /// Erases a user's questions from the lessons, blind spots and proposals, and returns their number.
    pub fn forget_user(&mut self, user: &str) -> usize {
        let lessons = self.unlearn(|_, lesson| lesson.question.user.as_deref() == Some(user));
        if lessons > 0 {
            self.calibrate();
        }
        let proposed = self.forget_proposals_of(|asked| asked.user.as_deref() == Some(user));
        lessons + proposed + self.learned.blind_spots.erase(|_, spot| spot.user.as_deref() == Some(user))
    }

    pub(super) fn unlearn(&mut self, unwanted: impl Fn(usize, &Lesson) -> bool) -> usize {
        let mut places = 0..;
        let dropped = self
            .learned
            .lessons
            .extract_if(.., |lesson| places.next().is_some_and(|place| unwanted(place, lesson)));
        let cards: Vec<_> = dropped.map(|lesson| lesson.verdict.card().cloned()).collect();
        let count = cards.len();
        if count > 0 {
            self.index.reteach(&crate::order::set(cards), &self.learned.lessons);
        }
        count
    }

    fn known(&self, id: &str) -> Result<()> {
        self.card(id).map(drop).ok_or_else(|| error!(UnknownName, "there is no card with the id {id:.64?}"))
    }
}
