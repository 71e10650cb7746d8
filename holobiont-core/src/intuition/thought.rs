//! Contemplation: the gate, the teacher and the lesson, as steps that a host drives.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Write;

use serde::{Deserialize, Serialize};

use super::checkpoint::packed;
use super::cue::{self, Cue};
use super::lessons::Source;
use super::teacher::Choice;
use super::{Answer, Guess, Intuition, Query, Question, Signals, Similar};
use crate::error::{Result, ensure};
use crate::{Rng, Text, limits};

const MAX_DEPTH: u32 = 16;

/// How a contemplation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The network was sure, and answered alone.
    Alone,
    /// The teacher gave the network's label.
    Agreed,
    /// The teacher gave another label, or said that none fits.
    Disagreed,
    /// The network was unsure and no teacher answered. The label is its best guess.
    Unsure,
}

/// One look at a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contemplation {
    /// The teacher's label if it answered, and else the network's.
    pub label: Option<Text>,
    /// Who decided.
    pub verdict: Verdict,
    /// What the network thought before any teacher spoke.
    pub guess: Guess,
    /// Why the teacher's answer could not be used.
    pub failure: Option<String>,
    /// How the memory neurons settled.
    pub signals: Signals,
    /// The past lessons that stayed most active, strongest first.
    pub similar: Vec<Similar>,
}

/// Several looks at a text, each taking up the result of the one before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reflection {
    /// The label of the last round that the teacher answered, or else of the first.
    pub label: Option<Text>,
    /// Whether it stopped because a round repeated the one before.
    pub stable: bool,
    /// The share of rounds that ended on `label`.
    pub stability: f64,
    /// Every round, of which there is at least one.
    pub rounds: Vec<Contemplation>,
}

/// A contemplation under way. It borrows nothing, so any number may wait for their teachers at once.
#[derive(Clone, Debug)]
pub struct Thought {
    text: Text,
    context: Text,
    depth: usize,
    rounds: Vec<Contemplation>,
    question: Option<Question>,
    evidence: Option<f32>,
    specimen: Specimen,
}

/// What is kept of a text that may become a lesson.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Specimen {
    text: Text,
    identity: u64,
    #[serde(with = "packed")]
    embedding: Vec<i8>,
}

/// All that a [`Thought`] changes, as a record for a journal. It holds text only if a teacher gave a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experience {
    verdict: Verdict,
    evidence: Option<f32>,
    guess: Option<Text>,
    lesson: Option<(Specimen, Text)>,
    /// Whether a later round changed the teacher's mind, so that its first answer is no evidence.
    retracted: bool,
}

impl Experience {
    /// Names the lesson in it, if there is one.
    pub(crate) fn identity(&self) -> Option<u64> {
        self.lesson.as_ref().map(|(specimen, _)| specimen.identity)
    }
}

impl Thought {
    /// What to ask the teacher next. None once the thought is finished.
    pub fn question(&self) -> Option<&Question> {
        self.question.as_ref()
    }

    /// The result so far.
    pub fn reflection(&self) -> Reflection {
        let label = self.label().cloned();
        let agreeing = self.rounds.iter().filter(|round| round.label == label).count();
        let stability = agreeing as f64 / self.rounds.len() as f64;
        Reflection { label, stable: self.is_stable(), stability, rounds: self.rounds.clone() }
    }

    /// What there is to learn. Only the first round counts: there the teacher saw nothing of the network's.
    pub fn experience(&self) -> Experience {
        let first = &self.rounds[0];
        let retracted = first.label.as_ref() != self.label();
        let label = first.label.clone().filter(|_| first.was_answered() && !retracted);
        let lesson = label.map(|label| (self.specimen.clone(), label));
        let (verdict, guess) = (first.verdict, first.guess.label.clone());
        Experience { verdict, evidence: self.evidence, guess, lesson, retracted }
    }

    fn label(&self) -> Option<&Text> {
        self.rounds.iter().rfind(|round| round.was_answered()).unwrap_or(&self.rounds[0]).label.as_ref()
    }

    fn is_stable(&self) -> bool {
        let [.., a, b] = &self.rounds[..] else { return false };
        (a.verdict, &a.label, &a.guess.label) == (b.verdict, &b.label, &b.guess.label)
            && self.question.is_none()
    }
}

impl Contemplation {
    fn was_answered(&self) -> bool {
        matches!(self.verdict, Verdict::Agreed | Verdict::Disagreed)
    }

    fn report(&self) -> String {
        let [yours, guess] = [&self.label, &self.guess.label].map(|label| label.as_deref().unwrap_or("none"));
        let mut report =
            alloc::format!("You said: {yours}\nA classifier said: {guess}\nEither may be wrong.");
        for Similar { text, label, .. } in &self.similar {
            let _ = write!(
                report,
                "\nA similar text was labelled {label}: {:?}",
                crate::text::ends(text, 400)[0]
            );
        }
        report
    }
}

impl Intuition {
    /// Labels a text, asking `teacher` only when unsure or for an audit. Its answer becomes a lesson.
    pub fn contemplate<'a>(
        &mut self,
        query: impl Into<Query<'a>>,
        teacher: impl FnMut(&Question) -> Answer,
    ) -> Result<Contemplation> {
        Ok(self.metacontemplate(query, 1, teacher)?.rounds.swap_remove(0))
    }

    /// Contemplates up to `depth` times, and stops when a round repeats the one before. In a later round
    /// the network reads the text together with the last label, and the teacher is shown both opinions
    /// and the similar lessons.
    pub fn metacontemplate<'a>(
        &mut self,
        query: impl Into<Query<'a>>,
        depth: u32,
        mut teacher: impl FnMut(&Question) -> Answer,
    ) -> Result<Reflection> {
        let mut thought = self.think(query, depth)?;
        while let Some(answer) = thought.question().map(&mut teacher) {
            self.hear(&mut thought, answer);
        }
        self.conclude(thought)
    }

    /// Begins a contemplation of up to `depth` rounds. While it has a [`question`](Thought::question), put
    /// that to the teacher and [`hear`](Self::hear) the answer; then, or at once if there is no teacher,
    /// [`conclude`](Self::conclude). Only that last step changes the network.
    pub fn think<'a>(&self, query: impl Into<Query<'a>>, depth: u32) -> Result<Thought> {
        ensure!(
            (1..=MAX_DEPTH).contains(&depth),
            InvalidValue,
            "depth must be from 1 to {MAX_DEPTH}, not {depth}"
        );
        let query = query.into();
        let (context, most) = (query.context.unwrap_or_default(), limits::TASK_BYTES);
        ensure!(context.len() <= most, LimitExceeded, "the context has more than {most} bytes");
        let cue = self.cue(query)?;
        let (guess, evidence) = self.judge(&cue);
        let mut dice =
            Rng::new(self.settings.seed).fork(cue.identity).fork(self.tally.alone ^ self.tally.agreed << 32);
        let is_users = evidence.is_none() && guess.confidence == 1.0;
        let asks = !guess.sure || (!is_users && dice.unit() < self.audit_share());
        let rounds = alloc::vec![self.look(&cue, guess)];
        let specimen =
            Specimen { text: (*cue.text).into(), identity: cue.identity, embedding: cue.embedding };
        let (text, context, depth) = (query.text.into(), context.into(), depth as usize);
        let mut thought = Thought { text, context, depth, rounds, question: None, evidence, specimen };
        match asks {
            true => thought.question = Some(self.question(&thought, "")),
            false => self.go_on(&mut thought),
        }
        Ok(thought)
    }

    /// Gives a thought the answer to its question. Without an open question it does nothing.
    pub fn hear(&self, thought: &mut Thought, answer: Answer) {
        let (Some(_), Some(round)) = (thought.question.take(), thought.rounds.last_mut()) else { return };
        let label = match answer {
            Answer::Label(label) => Ok(Some(label)),
            Answer::NoLabel => Ok(None),
            Answer::Reply(reply) => self.choice().read(&reply).map_err(String::from),
            Answer::Failed(why) => Err(why),
        };
        let check = |label: Text| self.check_label(&label).map(Text::from).map_err(|error| error.to_string());
        match label.and_then(|label| label.map(check).transpose()) {
            Ok(label) => {
                round.verdict = if label == round.guess.label { Verdict::Agreed } else { Verdict::Disagreed };
                round.label = label;
                self.go_on(thought);
            }
            Err(why) => round.failure = Some(why),
        }
    }

    /// Learns from a thought and gives its result.
    pub fn conclude(&mut self, thought: Thought) -> Result<Reflection> {
        self.absorb(&thought.experience())?;
        Ok(thought.reflection())
    }

    /// Learns from a thought that this network or a copy of it had. Copies that absorb the same
    /// experiences in the same order stay identical.
    pub fn absorb(&mut self, experience: &Experience) -> Result<()> {
        let Experience { verdict, evidence, guess, lesson, retracted } = experience;
        let label = lesson.as_ref().map(|(_, label)| self.check_label(label)).transpose()?;
        if let Some((Specimen { text, embedding, .. }, _)) = lesson {
            let fits = text.len() <= cue::TEXT_BYTES && embedding.len() <= limits::EMBEDDING;
            ensure!(fits, DamagedState, "a recorded lesson is longer than any that is kept");
            self.check_embedding(embedding)?;
        }
        let (count, was_answered) = match verdict {
            Verdict::Alone => (&mut self.tally.alone, false),
            Verdict::Agreed => (&mut self.tally.agreed, true),
            Verdict::Disagreed => (&mut self.tally.disagreed, true),
            Verdict::Unsure => (&mut self.tally.unsure, false),
        };
        *count = count.saturating_add(1);
        if let Some(evidence) = *evidence {
            let test = (was_answered && !retracted).then(|| self.test(guess.as_deref(), label));
            self.note(evidence, test);
        }
        if let (Some((specimen, _)), Some(label)) = (lesson, label) {
            self.learn(specimen.cue(&specimen.text), label, Source::Teacher);
        }
        Ok(())
    }

    /// The gate has least to go on just after it opens, so the first sure guesses are audited more often.
    fn audit_share(&self) -> f64 {
        const EARLY: f64 = 2500.0;
        self.settings.audit * libm::sqrt(EARLY / (self.tally.alone as f64 + 25.0)).max(1.0)
    }

    fn look(&self, cue: &Cue, guess: Guess) -> Contemplation {
        let (signals, similar) = self.network.recall(cue);
        let verdict = if guess.sure { Verdict::Alone } else { Verdict::Unsure };
        Contemplation { label: guess.label.clone(), verdict, guess, failure: None, signals, similar }
    }

    /// Adds rounds until one needs the teacher, or the thought is stable or deep enough.
    fn go_on(&self, thought: &mut Thought) {
        while thought.rounds.len() < thought.depth && !thought.is_stable() && thought.question.is_none() {
            let Some(last) = thought.rounds.last() else { return };
            let text = [&*thought.specimen.text, last.label.as_deref().unwrap_or_default()].join("\n");
            let cue = thought.specimen.cue(&text);
            let guess = self.judge(&cue).0;
            // The network has just been told the label, so being sure of it cannot replace the teacher.
            let guess = Guess { sure: guess.sure && !last.was_answered(), ..guess };
            thought.question = last.was_answered().then(|| self.question(thought, &last.report()));
            thought.rounds.push(self.look(&cue, guess));
        }
    }

    fn choice(&self) -> Choice<'_> {
        // In alphabetical order, which tells nothing of the guess and lets a provider cache the prompt.
        let mut labels: Vec<&str> =
            self.settings.labels.iter().chain(self.labels()).map(|it| it.trim()).collect();
        crate::order::sort_by(&mut labels, Ord::cmp);
        labels.dedup();
        Choice { is_open: self.settings.labels.is_empty() && labels.len() < limits::LABELS, labels }
    }

    fn question(&self, thought: &Thought, review: &str) -> Question {
        let mut request =
            self.choice().request(&self.settings.instructions, &thought.text, &thought.context, review);
        request.seed = Rng::new(thought.specimen.identity).fork(thought.rounds.len() as u64).bits() as u32;
        Question { text: thought.text.clone(), request }
    }
}

impl Specimen {
    fn cue<'a>(&self, text: &'a str) -> Cue<'a> {
        Cue {
            text: text.into(),
            keys: cue::encode(text).0,
            embedding: self.embedding.clone(),
            identity: self.identity,
        }
    }
}
