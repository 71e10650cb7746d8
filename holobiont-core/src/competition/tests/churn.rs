//! Everything at once, at random: arms that come and go, extreme costs, and lessons that are late.

use crate::Rng;
use crate::competition::{Arm, Decision, Goal, Lesson, Query, Router, Routing, Rung, Shape, Versus};
use crate::trace::Trace;

use super::{learn, outcome, solo};

fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.below(options.len())].clone()
}

fn some_arms(rng: &mut Rng) -> Vec<Arm> {
    let of = |species: &str, shape, models: &[&str]| Arm {
        species: Some(species.into()),
        shape,
        models: models.iter().map(|&model| model.into()).collect(),
        roles: vec!["first".into(), "last".into()],
        ..species.into()
    };
    let others = [
        solo("b"),
        solo("c"),
        of("cascade", Shape::Cascade, &[]),
        of("vote", Shape::Vote(5), &["b"]),
        of("pair", Shape::Graph(4), &["a", "c"]),
    ];
    let mut arms: Vec<_> = others.into_iter().filter(|_| rng.unit() < 0.8).collect();
    arms.insert(rng.below(arms.len() + 1), solo("a"));
    arms
}

fn some_routing(rng: &mut Rng) -> Routing {
    let capped = Goal { mean_cost: Some(0.5), mean_latency_ms: Some(1.0), ..Goal::default() };
    let routing =
        pick(rng, &[Routing::default(), Routing::paper(), Goal::weighted(0.0).into(), capped.into()]);
    Routing {
        baseline: pick(rng, &[None, Some("a".into())]),
        shadow: rng.unit() < 0.7,
        shadow_share: 1.0,
        ..routing
    }
}

fn some_lesson(rng: &mut Rng, decision: &Decision, costs: &[f64]) -> Lesson {
    let models = decision.plan.iter().flat_map(|plan| plan.models.clone()).take(1 + rng.below(4));
    let rung = |model| Rung {
        model,
        cost: pick(rng, costs),
        checked: pick(rng, &[None, Some(0.0), Some(1.0)]),
        same_as: 0,
        given: rng.unit() < 0.5,
    };
    let rungs = models.map(rung).collect();
    Lesson {
        rungs,
        latency_ms: Some(pick(rng, costs)),
        ..outcome(decision, pick(rng, &[0.0, 0.5, 1.0]), pick(rng, costs))
    }
}

#[test]
fn decisions_keep_to_the_query_and_whatever_saves_also_loads() {
    for seed in 0..24 {
        let mut rng = Rng::new(seed);
        let costs = pick(&mut rng, &[&[0.0][..], &[0.0, 1e-300, 1.0, 1e15], &[0.001, 0.01]]);
        let mut router = Router::new(some_arms(&mut rng), some_routing(&mut rng), seed, 1).unwrap();
        let mut late = Vec::new();
        for step in 1..=300 {
            let eligible: Vec<_> =
                router.arms().iter().map(|arm| &*arm.name == "a" || rng.unit() < 0.7).collect();
            let allowed = ["a".into(), pick(&mut rng, &["b", "c"]).into()];
            let query = Query {
                task_type: pick(&mut rng, &["", "x", "y"]),
                conversation: pick(&mut rng, &[None, None, Some("ana")]),
                eligible: Some(&eligible),
                models: Some(&allowed),
                checked: rng.unit() < 0.5,
                ..Query::default()
            };
            let served = router.decide(&query, &mut Trace::default()).unwrap();
            router.worth_judging(&served);
            for decision in [&served].into_iter().chain(served.shadow.as_deref()) {
                let arm = &router.arms()[decision.arm];
                let planned = decision.plan.iter().flat_map(|plan| &plan.models);
                assert!(eligible[decision.arm] && arm.name == decision.ticket.arm, "seed {seed}");
                assert!(
                    planned
                        .chain(&arm.models)
                        .chain(&decision.ticket.cast)
                        .all(|model| allowed.contains(model))
                );
                let has_plan = decision.plan.as_ref().is_some_and(|plan| !plan.models.is_empty());
                assert_eq!(has_plan, matches!(arm.shape, Shape::Cascade | Shape::Vote(_)), "seed {seed}");
                let versus = pick(&mut rng, &[Versus::Agreement, Versus::Scored(1.0)]);
                late.push(Lesson {
                    versus: (decision != &served).then_some(versus),
                    ..some_lesson(&mut rng, decision, costs)
                });
            }
            while !late.is_empty() && rng.unit() < 0.6 {
                let lesson = late.swap_remove(rng.below(late.len()));
                learn(&mut router, &lesson);
                if lesson.cost.is_some() && rng.unit() < 0.3 {
                    late.push(Lesson {
                        quality: Some(rng.unit()),
                        replaces: lesson.quality,
                        cost: None,
                        latency_ms: None,
                        ..lesson
                    });
                }
            }
            if step % 50 == 0 {
                let report = router.report();
                assert!(!report.to_string().contains("NaN"), "seed {seed}: {report}");
                router =
                    Router::load(&router.save(), 1).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                assert_eq!(router.report(), report);
                _ = router.remove_arm(pick(&mut rng, &["b", "c", "cascade"]));
                router.reopen(some_routing(&mut rng), 1).unwrap();
                router.set_arms(some_arms(&mut rng)).unwrap();
            }
        }
    }
}
