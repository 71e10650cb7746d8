//! What the stage does with an answer: gives it the persona's voice, holds it against the cards, and keeps
//! what its score can teach.

use alloc::boxed::Box;
use alloc::format;

use super::briefing::{has_earlier_turns, is_follow_up};
use super::library::{Case, Entry};
use crate::colony::job::{Job, Spawned};
use crate::colony::shared::{Record, Resumable};
use crate::colony::{Colony, Output};
use crate::knowledge::{Action, Cursor, Layer, MemoryEdit, Note, Reason, Reliance, Subject, Support};
use crate::{Outcome, Scorer, Text, limits};

impl Job {
    /// Puts the answer of the attempt at work in the persona's words.
    pub(in crate::colony) fn voice_answer(&mut self) {
        let is_served = self.attempts.len() == 1;
        let answer = self.attempts.last_mut().and_then(|attempt| attempt.answer.as_mut());
        let Some((consultation, answer)) = self.consultation.as_mut().zip(answer) else { return };
        let Some(voice) = &consultation.voice else { return };
        let mut cursor = Cursor::default();
        let voiced = voice.next(&mut cursor, &answer.text, true).into();
        let unvoiced = core::mem::replace(&mut answer.text, voiced);
        if is_served {
            (consultation.unvoiced, consultation.grounding.corrected) =
                (Some(unvoiced), cursor.has_corrected);
        }
    }

    /// What the reader may have, now that `chunk` has made the stream `streamed`.
    pub(in crate::colony) fn voice_chunk(&mut self, streamed: &str, chunk: Text) -> Text {
        let Some(consultation) = &mut self.consultation else { return chunk };
        let Some(voice) = &consultation.voice else { return chunk };
        if streamed.len() == chunk.len() {
            consultation.cursor = Cursor::default();
        }
        voice.next(&mut consultation.cursor, streamed, false).into()
    }
}

impl Colony {
    /// Passes on what the persona has held back of a stream that has ended.
    pub(in crate::colony) fn finish_stream(&mut self, job: &mut Job, streamed: &str) {
        let Some(consultation) = job.consultation.as_mut().filter(|_| !streamed.is_empty()) else { return };
        let rest =
            consultation.voice.as_ref().map(|voice| voice.next(&mut consultation.cursor, streamed, true));
        if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
            job.has_streamed = true;
            self.outputs.push_back(Output::Chunk { task: job.id, text: rest.into() });
        }
    }

    /// Adds the stage's part to a result.
    pub(in crate::colony) fn ground(&self, job: &mut Job, outcome: &mut Outcome) {
        let Some(consultation) = &mut job.consultation else { return };
        consultation.credit_card(outcome);
        let has_card = matches!(consultation.grounding.action, Action::Answered | Action::Declined);
        // In a workflow, a card's function may have failed and left the task to a later stage.
        if has_card && (outcome.model.is_some() || outcome.answer.is_none()) {
            (consultation.grounding.action, consultation.was_turned_down) = (Action::None, true);
        }
        let mut grounding = consultation.grounding.clone();
        if let Some((voice, (torn, _))) = consultation.voice.as_ref().zip(job.torn.as_ref()) {
            let mut cursor = Cursor::default();
            outcome.answer = Some(voice.next(&mut cursor, torn, true).into());
            grounding.corrected = cursor.has_corrected;
        }
        let answer = consultation.unvoiced.as_ref().or(outcome.answer.as_ref());
        if let Some((held, question)) =
            self.shared.library.holdings.as_ref().zip(consultation.question.as_ref())
            && let Some(answer) = answer.filter(|text| consultation.lone.is_none() && !text.is_empty())
        {
            if matches!(grounding.action, Action::Answered | Action::Declined) {
                grounding.support = Some(Support::Anchored);
                consultation.reliance = grounding.card.clone().map(Reliance::Rests);
            } else if let Ok(anchoring) = held.deck.verify(question, answer) {
                // The best card may be one that a model cannot be shown, which has only a function.
                let was_shown =
                    !consultation.was_turned_down && grounding.cards.first() == grounding.card.as_ref();
                // A lesson holds for everyone, so the question alone must have led the model to the card.
                let task = &job.brief.task;
                let is_tied = grounding.why.as_ref().is_some_and(|why| why.reason == Reason::Ambiguous);
                let had_hints = has_earlier_turns(task) || !grounding.memories.is_empty();
                let had_help = (is_tied && had_hints) || is_follow_up(task) || task.has_opaque_turns();
                let can_tell = was_shown && !had_help;
                consultation.reliance =
                    held.deck.reliance(&grounding.cards, answer, &anchoring).filter(|_| can_tell);
                grounding.support = Some(anchoring.support);
                grounding.warnings.extend(anchoring.sentences.into_iter().flat_map(|it| it.warnings));
                let doubted =
                    outcome.model.as_ref().filter(|model| held.deck.trust(Subject::Model, model).low);
                if let Some(model) = doubted.filter(|_| anchoring.support == Support::Anchored) {
                    grounding.support = Some(Support::Partial);
                    grounding.warnings.push(format!("model {model:?} has been wrong too often of late"));
                }
            }
        }
        outcome.knowledge = Some(Box::new(grounding));
    }

    /// Records what feedback on an ended task will need, and the user's turn if it is to be remembered.
    pub(in crate::colony) fn keep_consultation(&mut self, job: &Job, outcome: &Outcome) {
        let Some(consultation) = job.consultation.as_ref().filter(|_| outcome.answer.is_some()) else {
            return;
        };
        let task = &job.brief.task;
        if let Some(key) = task.key.clone().filter(|_| consultation.lone.is_some()) {
            let (task, spawned) = (task.clone(), Spawned::default());
            self.commit(Record::Opened(
                key,
                Resumable { task, spawned, notes: [].into(), outcome: None }.into(),
            ));
        }
        if let Some(question) = &consultation.question {
            let may_keep = !job.is_forgotten && question.text.len() <= limits::QUESTION_BYTES;
            let card = consultation.reliance.clone().filter(|_| may_keep).map(|it| (question.clone(), it));
            // Judges are models, and a model's opinion of a model does not open the gate.
            let is_sure = matches!(outcome.scored_by, Some(Scorer::Check | Scorer::Expected));
            let passed = outcome.quality.filter(|_| is_sure).map(|quality| quality >= job.brief.pass_mark);
            if outcome.stopped.is_none() {
                let case = Case { model: outcome.model.clone(), card, passed };
                let _ = self.enter(Entry::Answered(
                    job.id,
                    case,
                    self.config.routing.max_pending.min(limits::CASES),
                ));
            }
        }
        // Only the user's words are kept: an answer repeats other records, which could then not be forgotten.
        let is_turn = consultation.grounding.action != Action::Declined && !task.is_in_tool_loop();
        if consultation.remembers && is_turn {
            self.remember_for(job, task.question(), Layer::Context);
        }
    }

    /// Keeps a text in the memory of the task's user and persona, unless the memory refuses it.
    pub(super) fn remember_for(&mut self, job: &Job, text: &str, layer: Layer) {
        let task = &job.brief.task;
        if job.is_forgotten || text.trim().is_empty() {
            return;
        }
        let episode =
            task.conversation.clone().filter(|name| layer == Layer::Context && !name.trim().is_empty());
        let note = Note { user: task.user.clone(), episode, layer, ..text.into() };
        let _ = self.edit_memory(self.clock.wall, task.persona.as_deref(), MemoryEdit::Remember(note.into()));
    }
}
