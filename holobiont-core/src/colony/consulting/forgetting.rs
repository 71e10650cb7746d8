//! A user's words reach more than the memory: the log of blind spots, the lessons of the deck and of
//! intuition, answers that wait for feedback, and resumable tasks. Forgetting goes to all of them.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use super::library::Entry;
use crate::colony::Colony;
use crate::colony::claims::Claim;
use crate::colony::shared::Resumable;
use crate::error::ensure;
use crate::knowledge::{MemoryEdit, Record, fingerprint_of};
use crate::text::spaced_words;
use crate::{Result, Text};

/// Records that are about to be erased.
pub(super) struct Doomed {
    user: Option<Text>,
    ids: BTreeSet<Text>,
    /// As [`spaced_words`], so that forgetting "hi" does not reach "this".
    texts: Vec<String>,
}

impl Doomed {
    fn is_in(&self, text: &str) -> bool {
        let text = spaced_words(text);
        self.texts.iter().any(|doomed| text.contains(doomed))
    }
}

impl Colony {
    /// Erases all that is kept of a user: their records in every memory, their blind spots and lessons, and
    /// their resumable tasks. Returns how many things that was. Their running tasks end as usual, and leave no text.
    pub fn forget_user(&mut self, user: &str) -> Result<usize> {
        ensure!(!user.trim().is_empty(), InvalidValue, "the user is empty");
        let count = self.enter(Entry::ForgotUser(user.into()))?.count();
        let mut dropped = Vec::new();
        for &key in self.by_serial.values() {
            let job = &mut self.jobs[key];
            if job.brief.task.user.as_deref() == Some(user) {
                job.is_forgotten = true;
                if let Some(key) = job.brief.task.key.take() {
                    self.claimed.remove(&key);
                    dropped.push(Claim::Dropped(key, job.id));
                }
            }
        }
        dropped.into_iter().for_each(|claim| self.tell_claim(claim));
        let released = self.release_where(|kept| kept.task.user.as_deref() == Some(user));
        Ok(count + released + self.forget_lessons(Some(user), None))
    }

    /// What an edit is about to erase, if anything.
    pub(super) fn doomed(&mut self, persona: Option<&str>, edit: &MemoryEdit) -> Result<Option<Doomed>> {
        let memory = self.memory(persona)?;
        let (user, records): (_, Vec<&Record>) = match edit {
            MemoryEdit::Forget { user, id } => (user, memory.get(user.as_deref(), id).into_iter().collect()),
            MemoryEdit::ForgetEpisode { user, episode } => {
                let all = memory.records_of(user.as_deref());
                (user, all.filter(|record| record.episode.as_ref() == Some(episode)).collect())
            }
            MemoryEdit::ForgetUser(user) => (user, memory.records_of(user.as_deref()).collect()),
            _ => return Ok(None),
        };
        let texts = records.iter().map(|record| spaced_words(&record.text));
        Ok((!records.is_empty()).then(|| Doomed {
            user: user.clone(),
            ids: records.iter().map(|record| record.id.clone()).collect(),
            texts: texts.filter(|words| !words.trim().is_empty()).collect(),
        }))
    }

    /// Erases the user's questions that hold a forgotten text, and the tasks that may have been shown one.
    pub(super) fn erase_traces(&mut self, doomed: &Doomed) -> Result<()> {
        let questions = self.shared.library.open().questions_of(&doomed.user);
        let prints =
            crate::order::set(questions.filter(|text| doomed.is_in(text)).map(|text| fingerprint_of(text)));
        if !prints.is_empty() {
            self.enter(Entry::ForgotQuestions(doomed.user.clone(), prints))?;
        }
        self.forget_lessons(doomed.user.as_deref(), Some(&|text| doomed.is_in(text)));
        self.release_where(|Resumable { task, outcome, .. }| {
            let was_shown = outcome.as_ref().map_or(task.user.is_some(), |outcome| {
                outcome
                    .knowledge
                    .iter()
                    .flat_map(|it| &it.memories)
                    .any(|cited| doomed.ids.contains(&cited.id))
            });
            let mut turns = task.messages.iter().map(|turn| &turn.content).chain([&task.text]);
            task.user == doomed.user && (was_shown || turns.any(|turn| doomed.is_in(turn)))
        });
        Ok(())
    }

    fn release_where(&mut self, is_meant: impl Fn(&Resumable) -> bool) -> usize {
        let kept = self.shared.resumable.iter().filter(|(_, kept)| is_meant(kept));
        let keys: Vec<Text> = kept.map(|(key, _)| key.clone()).collect();
        keys.iter().for_each(|key| self.release(key));
        keys.len()
    }
}
