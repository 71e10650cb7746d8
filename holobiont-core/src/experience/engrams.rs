//! The fast half of the dual trace. The slow half is the router's trails.

use alloc::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Episode;
use crate::Text;
use crate::competition::Lesson;

const KEPT_FAILURES: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Engrams {
    /// Episodes past the queen's checkpoint: she has yet to consolidate them into the trails.
    pub unconsolidated: VecDeque<Episode>,
    /// Tasks that a model has lately failed. If it is deterministic, one such episode is proof, where a trail needs many.
    failures: VecDeque<(u32, Text)>,
}

impl Engrams {
    /// Notes how the swarm did or, of a cascade, how each of its models did.
    pub fn note(&mut self, fingerprint: u32, lesson: &Lesson, quality: f64, pass_mark: f64) {
        if lesson.rungs.is_empty() {
            self.mark(fingerprint, &lesson.ticket.arm, quality < pass_mark);
        }
        for rung in &lesson.rungs {
            if let Some(quality) = if rung.given { Some(quality) } else { rung.checked } {
                self.mark(fingerprint, &rung.model, quality < pass_mark);
            }
        }
    }

    fn mark(&mut self, fingerprint: u32, swarm: &Text, failed: bool) {
        self.failures.retain(|failure| (failure.0, &failure.1) != (fingerprint, swarm));
        if failed {
            self.failures.push_front((fingerprint, swarm.clone()));
            self.failures.truncate(KEPT_FAILURES);
        }
    }

    pub fn failed_by(&self, fingerprint: u32) -> impl Iterator<Item = &Text> {
        self.failures.iter().filter(move |failure| failure.0 == fingerprint).map(|failure| &failure.1)
    }
}
