//! The router, on simulated arms.

mod adaptive;
mod baseline;
mod churn;
mod paper;
mod plans;
mod standalone;

use crate::Rng;
use crate::competition::{Arm, Decision, Lesson, Query, Router, Routing};
use crate::trace::Trace;

fn bare(names: &[&str], routing: Routing, seed: u64) -> Router {
    Router::new(names.iter().map(|&name| name.into()).collect(), routing, seed, 1).unwrap()
}

fn solo(model: &str) -> Arm {
    Arm { species: Some("solo".into()), models: vec![model.into()], ..model.into() }
}

fn of_type(task_type: &str) -> Query<'_> {
    Query { task_type, ..Query::default() }
}

fn decide(router: &mut Router, query: &Query<'_>) -> Decision {
    router.decide(query, &mut Trace::default()).unwrap()
}

fn outcome(decision: &Decision, quality: f64, cost: f64) -> Lesson {
    Lesson { ticket: decision.ticket.clone(), quality: Some(quality), cost: Some(cost), ..Lesson::default() }
}

fn learn(router: &mut Router, lesson: &Lesson) {
    router.learn(lesson, &mut Trace::default()).unwrap();
}

/// 1 with this chance, and else 0.
fn flip(rng: &mut Rng, chance: f64) -> f64 {
    f64::from(rng.unit() < chance)
}
