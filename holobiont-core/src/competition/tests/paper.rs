use std::collections::BTreeSet;

use crate::competition::{Arm, Lesson, Query, Reason, Router, Routing, Shape};
use crate::trace::{Kind, Trace};

use super::{bare, decide, learn, of_type, outcome};

const NICHES: [(&str, [&str; 2]); 5] = [
    ("aco", ["code", "security"]),
    ("abc", ["data", "code"]),
    ("fa", ["design", "data"]),
    ("sso", ["security", "code"]),
    ("dbo", ["data", "design"]),
];

fn colony(models: &[&str], routing: Routing, seed: u64) -> Router {
    let swarm = |(species, niche): (&str, [&str; 2]), model: &str| Arm {
        name: format!("{species}:{model}").into(),
        species: Some(species.into()),
        models: vec![model.into()],
        shape: Shape::Graph(4),
        niche: niche.map(Into::into).into(),
        roles: vec!["draft".into(), "finish".into()],
        cost_hint: None,
    };
    let arms = NICHES.into_iter().flat_map(|species| models.iter().map(move |model| swarm(species, model)));
    Router::new(arms.collect(), routing, seed, 1).unwrap()
}

fn on_code(router: &Router, species: &str) -> f64 {
    (router.trails().meta["code"][species] * 1e9).round() / 1e9
}

#[test]
fn a_three_way_tie_ends_as_worked_by_hand() {
    let mut drawn = BTreeSet::new();
    for seed in 0..20 {
        let mut router = colony(&["m"], Routing::paper(), seed);
        let first = decide(&mut router, &of_type("code"));
        assert_eq!((first.why.reason, first.why.probability), (Reason::Tie, 1.0 / 3.0));
        learn(&mut router, &outcome(&first, 0.8, 1.0));
        let winner = NICHES[first.arm].0;
        for (species, niche) in NICHES {
            let loser = if niche.contains(&"code") { 0.27 } else { 0.09 };
            assert_eq!(on_code(&router, species), if species == winner { 0.39 } else { loser });
        }
        let second = decide(&mut router, &of_type("code"));
        assert_eq!((second.arm, second.why.reason), (first.arm, Reason::StrongestTrail));
        learn(&mut router, &outcome(&second, 0.5, 1.0));
        assert_eq!(on_code(&router, winner), 0.501);
        drawn.insert(winner);
    }
    assert_eq!(drawn, ["abc", "aco", "sso"].into());
}

#[test]
fn it_keeps_the_first_species_that_scores_however_poorly() {
    let mut router = bare(&["a", "b", "c"], Routing::paper(), 0);
    let first = decide(&mut router, &of_type("code"));
    learn(&mut router, &outcome(&first, 0.01, 1.0));
    for _ in 0..5000 {
        let next = decide(&mut router, &of_type("code"));
        assert_eq!(next.arm, first.arm);
        learn(&mut router, &outcome(&next, 0.01, 1.0));
    }
}

#[test]
fn an_unscored_task_teaches_nothing_and_a_correction_amends_its_deposit() {
    let run = |first_quality: f64| {
        let mut router = colony(&["m"], Routing::paper(), 0);
        let first = decide(&mut router, &of_type("code"));
        learn(&mut router, &Lesson { quality: None, ..outcome(&first, 0.0, 1.0) });
        assert!(router.trails().meta.is_empty());
        learn(&mut router, &outcome(&first, first_quality, 1.0));
        let second = decide(&mut router, &of_type("code"));
        learn(&mut router, &outcome(&second, 1.0, 1.0));
        learn(
            &mut router,
            &Lesson { replaces: Some(first_quality), cost: None, ..outcome(&first, 0.2, 0.0) },
        );
        on_code(&router, NICHES[first.arm].0)
    };
    assert_eq!((run(0.9), run(0.2)), (0.57, 0.57));
}

#[test]
fn only_eligible_species_and_models_are_cast() {
    let mut router = colony(&["small", "large"], Routing::paper(), 0);
    let eligible: Vec<_> = router.arms().iter().map(|arm| arm.name.starts_with("fa")).collect();
    let query = Query { eligible: Some(&eligible), models: Some(&["large".into()]), ..of_type("code") };
    let ticket = decide(&mut router, &query).ticket;
    assert_eq!((&*ticket.arm, ticket.cast), ("fa:large", vec!["large".into(); 2]));
}

#[test]
fn equation_4_lets_a_strong_swarm_lend_its_model_to_a_role() {
    // The swarms' trails differ, and nothing else does: no lesson has a cast, so the agent scale is flat.
    let lent = |lessons: usize| {
        let mut router = colony(&["small", "large"], Routing::paper(), 0);
        let pair = Arm {
            name: "pair".into(),
            models: vec!["small".into(), "large".into()],
            ..router.arms()[0].clone()
        };
        router.add_arm(pair).unwrap();
        let mut lesson = outcome(&decide(&mut router, &of_type("code")), 1.0, 1.0);
        lesson.ticket.cast.clear();
        for arm in std::iter::repeat_n("aco:small", lessons).chain(["pair"]) {
            lesson.ticket.arm = arm.into();
            learn(
                &mut router,
                &Lesson { quality: Some(if arm == "pair" { 0.0 } else { 1.0 }), ..lesson.clone() },
            );
        }
        let casts = (0..40).map(|_| decide(&mut router, &of_type("code")).ticket.cast);
        casts.filter(|cast| &*cast[0] == "small").count()
    };
    assert!(lent(0) < 35);
    assert_eq!(lent(3), 40);
}

#[test]
fn all_three_scales_learn_and_trace_unless_it_is_meta_only() {
    let run = |meta_only| {
        let mut router = colony(&["small", "large"], Routing { meta_only, ..Routing::paper() }, 0);
        let mut trace = Trace::default();
        trace.listen(true);
        let decision = router.decide(&of_type("code"), &mut trace).unwrap();
        router.learn(&outcome(&decision, 1.0, 1.0), &mut trace).unwrap();
        let trails = router.trails();
        let kinds: BTreeSet<_> = std::iter::from_fn(|| trace.pop()).map(|event| event.kind).collect();
        (decision.ticket.cast.len(), trails.app.len(), trails.agent.len(), kinds)
    };
    let (meta, coupled) =
        ([Kind::SignalDeposit, Kind::Eq1Evaporation], [Kind::Eq3Aggregation, Kind::Eq4Bias]);
    assert_eq!(run(false), (2, 1, 2, meta.into_iter().chain(coupled).collect()));
    assert_eq!(run(true), (0, 0, 0, meta.into()));
}

#[test]
fn rows_are_bounded_and_the_busy_ones_stay() {
    let mut router = bare(&["a", "b"], Routing::paper(), 0);
    for task in 0..1500 {
        let name = if task % 100 == 0 { "busy".into() } else { format!("rare {task}") };
        let decision = decide(&mut router, &of_type(&name));
        learn(&mut router, &outcome(&decision, 1.0, 1.0));
    }
    let meta = router.trails().meta;
    assert_eq!(meta.len(), 1024);
    assert!(meta["busy"].values().any(|&tau| tau > 2.0));
}
