//! Cascades and votes learn whom to ask, and when to stop.

mod ladder;
mod menu;
mod skills;
mod steps;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use self::menu::Menu;
use self::skills::{Attempt, Skills};
pub use self::steps::{Plan, Rung};
use super::{Arm, Estimate, Goal, Lesson, Query, Shape, Ticket};
use crate::Text;
use crate::limits::FAN_OUT;

/// Unless the user sets a cost weight, the dearest choice must buy at least this much quality.
const LEAST_PRICE: f64 = 0.05;
/// Stands for a cost of zero in a divisor.
const NEXT_TO_NOTHING: f64 = 1e-30;

/// Until this many runs of its sort have been scored, a plan is the plain one.
const PLAIN_RUNS: u8 = 8;

/// What a plan has to work with.
pub(super) struct Brief {
    /// The models that may be asked, the lowest priced first, each with what the policy expects of one call to it.
    /// A cascade has at least one.
    pub singles: Vec<(Text, Estimate)>,
    /// Whether the first of `singles` is on trial, and so comes first whatever its price or its record.
    pub trial: bool,
    /// Present if the task has a check.
    pub pass_mark: Option<f64>,
    pub goal: Goal,
    /// The quality that the goal gives up to save a unit of cost.
    pub price: f64,
    pub explore: bool,
}

/// Makes plans, and learns from how they went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Planner {
    skills: Skills,
    menu: Menu,
    /// The scored runs of each [`Sort`], up to [`PLAIN_RUNS`].
    runs: [u8; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Vote,
    CheckedCascade,
    UncheckedCascade,
}

impl Sort {
    fn of(arm: &Arm, ticket: &Ticket) -> Option<Self> {
        match (arm.shape, ticket.pass_mark) {
            (Shape::Vote(_), _) => Some(Self::Vote),
            (Shape::Cascade, Some(_)) => Some(Self::CheckedCascade),
            (Shape::Cascade, None) => Some(Self::UncheckedCascade),
            _ => None,
        }
    }
}

/// A vote that may use all its samples, or a cascade through every model from the cheapest up.
fn plain(arm: &Arm, brief: &Brief) -> Plan {
    let (models, pass_mark) = match arm.shape {
        Shape::Vote(most) => (alloc::vec![voter(arm).clone(); samples(most)], None),
        _ => (brief.singles.iter().map(|(model, _)| model.clone()).take(FAN_OUT).collect(), brief.pass_mark),
    };
    Plan { models, quorum: 2, pass_mark, trust: Vec::new() }
}

fn voter(arm: &Arm) -> &Text {
    arm.models.last().unwrap_or(&arm.name)
}

fn samples(most: u16) -> usize {
    usize::from(most).clamp(1, FAN_OUT)
}

fn is_known(arms: &[Arm], model: &Text) -> bool {
    arms.iter().any(|arm| arm.single_call() == Some(model))
}

impl Planner {
    /// The plan for a vote or a cascade.
    pub fn plan(&self, arm: &Arm, brief: &Brief, ticket: &mut Ticket) -> Option<Plan> {
        let sort = Sort::of(arm, ticket)?;
        let offers = match (sort, arm.shape) {
            _ if self.runs[sort as usize] < PLAIN_RUNS => return Some(plain(arm, brief)),
            (Sort::CheckedCascade, _) => return Some(ladder::plan(&self.skills, &ticket.task_type, brief)),
            (_, Shape::Vote(most)) => menu::votes(voter(arm), samples(most), brief),
            _ => menu::cascades(brief),
        };
        let (plan, key) = self.menu.pick(offers, &ticket.task_type, brief)?;
        ticket.plan = Some(key);
        Some(plan)
    }

    /// Learns from an outcome of the arm at `position`. Single calls show a model's skill too.
    pub fn learn(&mut self, arms: &[Arm], position: usize, lesson: &Lesson) {
        let Lesson { ticket, quality, replaces, .. } = lesson;
        let sort = Sort::of(&arms[position], ticket);
        if let (Some(sort), Some(_), None) = (sort, quality, replaces) {
            self.runs[sort as usize] = self.runs[sort as usize].min(PLAIN_RUNS - 1) + 1;
        }
        if let Some(key) = ticket.plan {
            return self.menu.learn(key, lesson);
        }
        let good = |score: f64| score >= ticket.pass_mark.unwrap_or(Query::PASS_MARK);
        let (checked, truth) = match (ticket.pass_mark, replaces) {
            (Some(_), None) => (*quality, None),
            (Some(_), Some(_)) => (*replaces, *quality),
            (None, None) => (None, *quality),
            (None, Some(_)) => return,
        };
        let mut attempts = Vec::new();
        let mut note = |model, cost: f64, checked: Option<f64>, truth: Option<f64>| {
            if lesson.cost.is_some() {
                self.skills.note_cost(&ticket.task_type, model, cost);
            }
            if checked.or(truth).is_some() {
                attempts.push(Attempt { model, passed: checked.map(good), right: truth.map(good) });
            }
        };
        let mut observed = replaces.is_some();
        if let Some(model) = arms[position].single_call() {
            note(model, lesson.cost.unwrap_or(0.0), checked, truth);
        } else if sort == Some(Sort::CheckedCascade) {
            // Its rungs were learned when they came with the cost; any later quality is feedback.
            observed = lesson.cost.is_none();
            for rung in lesson.rungs.iter().filter(|rung| is_known(arms, &rung.model)) {
                note(&rung.model, rung.cost, rung.checked, quality.filter(|_| observed && rung.given));
            }
        }
        match observed {
            false if !attempts.is_empty() => self.skills.observe(&ticket.task_type, &attempts),
            true if quality.is_some() => self.skills.correct(&ticket.task_type, &attempts),
            _ => {}
        }
    }

    /// Forgets the models that no longer have a single-call arm.
    pub fn keep_only(&mut self, arms: &[Arm]) {
        self.skills.keep_only(|model| is_known(arms, model));
    }
}
