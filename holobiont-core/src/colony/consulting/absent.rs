//! A build without the `knowledge` feature consults nothing. It carries saved cards and memories along
//! unread, so that passing state through such a build does not lose them.

use alloc::boxed::Box;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Colony;
use super::job::Job;
use super::shared::Record;
use crate::error::{Result, ensure};
use crate::step::{Errand, Fact, Step};
use crate::{Config, Id, Outcome, Task, Text};

pub(super) type Consultation = core::convert::Infallible;
pub(super) type Entry = Box<RawValue>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Library {
    holdings: Option<Box<RawValue>>,
    unapplied: Vec<Entry>,
}

#[derive(Debug)]
pub(super) struct Declared;

impl Declared {
    pub fn of(_: &mut Config) -> Self {
        Self
    }
}

pub(super) fn erases(_: &Entry) -> bool {
    false
}

pub(super) fn is_edit(_: &Entry) -> bool {
    true
}

pub(super) fn forgotten_user(_: &Entry) -> Option<&Text> {
    None
}

pub(super) fn declares(_: &Record) -> bool {
    false
}

impl Library {
    pub fn apply(&mut self, entry: Entry) -> Result<()> {
        self.unapplied.push(entry);
        Ok(())
    }

    pub fn catch_up(&mut self) {}

    pub fn holds_already(&self, _: &Entry) -> bool {
        false
    }

    pub fn awaits(&self, _: Id) -> bool {
        false
    }

    pub fn rate(&mut self, _: Id, _: bool) {}
}

impl Job {
    pub(super) fn is_with_card(&self) -> bool {
        let _ = &self.consultation;
        false
    }

    pub(super) fn tell_card(&mut self, _: Fact) {}

    pub(super) fn voice_answer(&mut self) {}

    pub(super) fn voice_chunk(&mut self, _: &str, chunk: Text) -> Text {
        chunk
    }
}

impl Colony {
    pub(super) fn validate_persona(&self, task: &Task) -> Result<()> {
        ensure!(task.persona.is_none(), InvalidTask, "personas are not part of this build");
        Ok(())
    }

    pub(super) fn declare(&mut self) -> Result<()> {
        let Declared = self.declared;
        Ok(())
    }

    pub(super) fn declare_to_all(&mut self) -> Result<()> {
        Ok(())
    }

    pub(super) fn declare_again(&mut self) {}

    pub(super) fn reopen_library(&mut self) {}

    pub(super) fn needs_no_model(&self, _: &Task) -> bool {
        false
    }

    pub(super) fn consult(&mut self, _: &mut Job) -> Result<()> {
        Ok(())
    }

    pub(super) fn progress_card(&mut self, job: Box<Job>) {
        self.jobs.give_back(job.key, job);
    }

    pub(super) fn run_errand(&mut self, _: &mut Job, _: Step, _: Errand) {}

    pub(super) fn finish_stream(&mut self, _: &mut Job, _: &str) {}

    pub(super) fn ground(&self, _: &mut Job, _: &mut Outcome) {}

    pub(super) fn keep_consultation(&mut self, _: &Job, _: &Outcome) {}
}
