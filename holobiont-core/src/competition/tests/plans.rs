use crate::competition::{Arm, Goal, Lesson, Plan, Query, Router, Routing, Rung, Shape};
use crate::{Rng, Text};

use super::{decide, flip, learn, of_type, outcome, solo};

const MODELS: [(&str, f64); 4] = [("tiny", 1.0), ("small", 2.0), ("medium", 5.0), ("large", 30.0)];

fn position(model: &str) -> usize {
    MODELS.iter().position(|(name, _)| *name == model).unwrap()
}

struct World {
    router: Router,
    rng: Rng,
    /// How often the check passes a wrong answer, if there is a check.
    check: Option<f64>,
    feedback: bool,
    /// Followed in place of the router's plan.
    fixed: Option<Plan>,
    latest: Plan,
}

impl World {
    /// The last arm has this shape, and takes every task.
    fn new(shape: Shape, routing: Routing, check: Option<f64>) -> Self {
        let single = |(model, cost): (&str, f64)| Arm { cost_hint: Some(cost), ..solo(model) };
        let models = if shape == Shape::Cascade { vec![] } else { vec!["small".into()] };
        let arms = MODELS.map(single).into_iter().chain([Arm { shape, models, ..Arm::from("planned") }]);
        let router = Router::new(arms.collect(), routing, 0, 1).unwrap();
        Self {
            router,
            rng: Rng::new(5),
            check,
            feedback: check.is_none(),
            fixed: None,
            latest: Plan::default(),
        }
    }

    fn query<'a>(&self, task_type: &'a str) -> Query<'a> {
        let eligible = Some(&[false, false, false, false, true][..]);
        Query { eligible, forced: true, checked: self.check.is_some(), ..of_type(task_type) }
    }

    /// The mean true quality and cost. Half of the answers follow the task's hardness, and the rest are luck.
    fn run(&mut self, task_type: &str, qualities: [f64; 4], tasks: usize) -> (f64, f64) {
        let mut totals = (0.0, 0.0);
        for _ in 0..tasks {
            let query = self.query(task_type);
            let decision = decide(&mut self.router, &query);
            self.latest = self.fixed.clone().or(decision.plan.clone()).unwrap();
            let (hardness, mut rungs, mut truths) = (self.rng.unit(), Vec::<Rung>::new(), Vec::new());
            let given = loop {
                let model = self.latest.models[rungs.len()].clone();
                let draw = if self.rng.unit() < 0.5 { hardness } else { self.rng.unit() };
                let right = draw < qualities[position(&model)];
                let same_as = truths.iter().position(|&other| other && right).unwrap_or(rungs.len()) as u8;
                let checked =
                    self.check.map(|lenient| if right { 1.0 } else { flip(&mut self.rng, lenient) });
                rungs.push(Rung { cost: MODELS[position(&model)].1, model, checked, same_as, given: false });
                truths.push(right);
                if let Some(given) = self.latest.settle(&rungs) {
                    break given;
                }
            };
            let (answer, checked) = (rungs[given].same_as, rungs[given].checked);
            rungs.iter_mut().for_each(|rung| rung.given = rung.same_as == answer);
            let (truth, cost) = (f64::from(truths[given]), rungs.iter().map(|rung| rung.cost).sum());
            let lesson = Lesson { quality: checked, rungs, ..outcome(&decision, truth, cost) };
            learn(&mut self.router, &lesson);
            if self.feedback {
                learn(
                    &mut self.router,
                    &Lesson { quality: Some(truth), replaces: checked, cost: None, ..lesson },
                );
            }
            totals = (totals.0 + truth / tasks as f64, totals.1 + cost / tasks as f64);
        }
        totals
    }

    fn order(&mut self, task_type: &str) -> Vec<String> {
        let (mut router, query) = (self.router.clone(), self.query(task_type));
        router.freeze(true);
        decide(&mut router, &query).plan.unwrap().models.iter().map(ToString::to_string).collect()
    }
}

fn fixed(models: &[&str], quorum: u8, pass_mark: Option<f64>) -> Option<Plan> {
    Some(Plan {
        models: models.iter().map(|&model| model.into()).collect(),
        quorum,
        pass_mark,
        trust: vec![],
    })
}

fn checked_cascade(lenient: f64) -> World {
    World::new(Shape::Cascade, Routing::default(), Some(lenient))
}

#[test]
fn a_plan_stops_at_a_pass_or_a_quorum_and_else_gives_the_most_trusted_answer() {
    let rung = |model: &str, checked, same_as| Rung {
        model: model.into(),
        cost: 1.0,
        checked,
        same_as,
        given: false,
    };
    let plan = Plan { trust: vec![3.0, 1.0, 1.0], ..fixed(&["a", "b", "c"], 2, Some(0.7)).unwrap() };
    assert_eq!(plan.settle(&[]), None);
    assert_eq!(plan.settle(&[rung("a", Some(0.6), 0), rung("b", Some(0.6), 0)]), None);
    assert_eq!(plan.settle(&[rung("a", Some(0.6), 0), rung("b", Some(0.7), 1)]), Some(1));
    let failed = |last| [rung("a", Some(0.0), 0), rung("b", Some(0.0), 1), rung("c", Some(last), 1)];
    assert_eq!((plan.settle(&failed(0.0)), plan.settle(&failed(0.1))), (Some(0), Some(2)));
    let plan = Plan { pass_mark: None, ..plan };
    assert_eq!(plan.settle(&[rung("a", None, 0), rung("b", None, 1)]), None);
    assert_eq!(plan.settle(&[rung("a", None, 0), rung("b", None, 0)]), Some(1));
}

#[test]
fn a_cold_cascade_starts_cheap_and_can_climb() {
    let mut world = checked_cascade(0.0);
    let (models, query): ([Text; 2], _) = (["large".into(), "tiny".into()], world.query("math"));
    let plan = decide(&mut world.router, &Query { models: Some(&models), ..query }).plan.unwrap();
    assert_eq!(plan.models, ["tiny".into(), "large".into()]);
}

#[test]
fn a_checked_cascade_learns_its_order_and_end_for_each_type() {
    let types = [("prose", [0.05, 0.1, 0.9, 0.85]), ("sums", [0.85, 0.5, 0.5, 0.85]), ("riddles", [0.02; 4])];
    let run = |world: &mut World| {
        let rounds = (0..60).flat_map(|_| types).map(|(name, qualities)| world.run(name, qualities, 10));
        rounds.fold((0.0, 0.0), |sum, (quality, cost)| (sum.0 + quality / 180.0, sum.1 + cost / 180.0))
    };
    let mut world = checked_cascade(0.0);
    let (quality, cost) = run(&mut world);
    let cheapest_first = fixed(&["tiny", "small", "medium", "large"], 2, Some(0.7));
    let (_, fixed_cost) = run(&mut World { fixed: cheapest_first, ..checked_cascade(0.0) });
    let on_large_alone = (0.85 + 0.85 + 0.02) / 3.0;
    assert!(
        quality > on_large_alone && cost < 0.6 * fixed_cost,
        "{quality} for {cost}, against {fixed_cost}"
    );
    assert_eq!((&*world.order("prose")[0], &*world.order("sums")[0]), ("medium", "tiny"));
    assert!(!world.order("riddles").contains(&"large".into()));
}

#[test]
fn a_new_type_starts_from_the_order_that_others_learned() {
    let mut world = checked_cascade(0.0);
    assert_eq!(world.order("new")[0], "tiny");
    for name in ["a", "b", "c", "d"] {
        world.run(name, [0.02, 0.05, 0.9, 0.9], 100);
    }
    assert_eq!(world.order("new")[0], "medium");
}

#[test]
fn feedback_corrects_for_a_check_that_passes_wrong_answers() {
    let quality = |feedback| {
        let mut world = World { feedback, ..checked_cascade(0.6) };
        world.run("math", [0.3, 0.4, 0.5, 0.9], 1000);
        world.run("math", [0.3, 0.4, 0.5, 0.9], 500).0
    };
    let (trusting, corrected) = (quality(false), quality(true));
    assert!(trusting < 0.7 && corrected > 0.85, "{trusting}, then {corrected}");
}

#[test]
fn the_first_rung_teaches_its_single_call_arm_and_later_rungs_do_not() {
    let mut world = World { fixed: fixed(&["tiny", "large"], 2, Some(0.7)), ..checked_cascade(0.0) };
    world.run("math", [0.3, 0.0, 0.0, 0.9], 200);
    let mut seen = |eligible: [bool; 5]| {
        decide(&mut world.router, &Query { eligible: Some(&eligible), ..of_type("math") })
            .why
            .candidates
            .remove(0)
    };
    let (tiny, large) = (seen([true, false, false, false, false]), seen([false, false, false, true, false]));
    assert!(
        tiny.trials > 50.0 && (tiny.quality - 0.3).abs() < 0.1 && large.trials == 0.0,
        "{tiny:?} {large:?}"
    );
}

#[test]
fn with_no_check_a_cascade_learns_which_pair_to_ask() {
    let (qualities, routing) = ([0.05, 0.9, 0.5, 0.95], Routing::from(Goal::weighted(0.3)));
    let run = |fixed| {
        let mut world = World { fixed, ..World::new(Shape::Cascade, routing.clone(), None) };
        world.run("math", qualities, 800)
    };
    let (learned, cheapest_first) = (run(None), run(fixed(&["tiny", "small", "medium", "large"], 2, None)));
    assert!(learned.0 > 0.9 && learned.1 < 0.6 * cheapest_first.1, "{learned:?} against {cheapest_first:?}");
}

#[test]
fn a_vote_goes_on_only_where_more_samples_help() {
    let goal = Goal { cost_scale: Some(2.0), ..Goal::weighted(0.04) };
    let mut world = World::new(Shape::Vote(5), goal.into(), None);
    let (mut unsure, mut hopeless) = (0.0, 0.0);
    for _ in 0..100 {
        unsure += world.run("unsure", [0.55; 4], 20).0 / 100.0;
        hopeless += world.run("hopeless", [0.0; 4], 20).1 / 100.0;
    }
    assert_eq!((world.order("unsure").len(), world.order("hopeless").len()), (5, 3));
    world.fixed = fixed(&["small"; 3], 2, None);
    assert!(unsure > world.run("unsure", [0.55; 4], 2000).0 + 0.03);
    world.fixed = fixed(&["small"; 5], 2, None);
    assert!(hopeless < 0.7 * world.run("hopeless", [0.0; 4], 10).1);
}

#[test]
fn the_default_goal_does_not_serve_a_failed_answer_that_a_cascade_would_repair() {
    let cascades = |routing| {
        let mut world = World::new(Shape::Cascade, routing, Some(0.0));
        world.run("math", [0.7, 0.3, 0.3, 0.8], 400);
        let query = Query { checked: true, ..of_type("math") };
        world.router.freeze(true);
        decide(&mut world.router, &query).plan.is_some()
    };
    assert!(cascades(Routing::default()) && !cascades(Goal::within(0.4).into()));
}

#[test]
fn a_model_that_seldom_fails_has_another_behind_it() {
    let mut world = checked_cascade(0.0);
    world.run("math", [0.96, 0.5, 0.5, 0.99], 600);
    world.router.freeze(true);
    let plan = decide(&mut world.router, &Query { checked: true, ..of_type("math") }).plan.unwrap();
    assert!(&*plan.models[0] == "tiny" && plan.models.len() > 1, "{plan:?}");
}

#[test]
fn a_model_that_is_being_tried_on_a_checked_task_leads_a_cascade() {
    let mut world = checked_cascade(0.0);
    world.run("math", [0.8, 0.5, 0.5, 0.9], 200);
    let mut firsts = Vec::new();
    for _ in 0..60 {
        let plan = decide(&mut world.router, &Query { checked: true, ..of_type("math") }).plan.unwrap();
        assert!(plan.models.len() > 1, "{plan:?}");
        firsts.push(position(&plan.models[0]));
    }
    assert!(firsts.iter().any(|&first| first > 0), "{firsts:?}");
}
