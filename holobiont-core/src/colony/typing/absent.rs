//! A build without the `intuition` feature leaves untyped tasks as they are. It carries a saved network
//! along unread, so that passing state through such a build does not lose it.

use alloc::boxed::Box;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Colony;
use super::job::Job;
use crate::error::{Result, ensure};
use crate::step::Fact;
use crate::{Config, Recognition};

pub(super) type Pondering = core::convert::Infallible;
pub(super) type Insight = Box<RawValue>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Typist {
    network: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    authors: Option<Box<RawValue>>,
    unapplied: Vec<Insight>,
}

pub(super) fn erases(_: &Insight) -> bool {
    false
}

pub(super) fn consolidates(_: &Insight) -> bool {
    false
}

impl Typist {
    pub fn configure(&mut self, config: &Config) -> Result<()> {
        ensure!(
            config.intuition == Recognition::default(),
            InvalidConfig,
            "`intuition` is not part of this build"
        );
        Ok(())
    }

    /// Observations are many, and types emerge as well without some of them. Lessons and erasures are kept.
    pub fn apply(&mut self, insight: Insight, _: &Config) -> Result<u64> {
        if !insight.get().starts_with(r#"{"observed":"#) {
            self.unapplied.push(insight);
        }
        Ok(0)
    }
}

impl Colony {
    #[cfg(feature = "knowledge")]
    pub(super) fn forget_lessons(&mut self, _: Option<&str>, _: Option<&dyn Fn(&str) -> bool>) -> usize {
        0
    }

    pub(super) fn recognise(&mut self, _: &mut Job) {}

    pub(super) fn hear_teacher(&mut self, _: &mut Job, thought: Pondering, _: Fact) {
        match thought {}
    }
}
