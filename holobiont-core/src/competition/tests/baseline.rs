use crate::competition::{Goal, Interval, Lesson, Query, Reason, Router, Routing, Versus};
use crate::{Code, Rng};

use super::{bare, decide, flip, learn, of_type, outcome};

const COSTS: [f64; 3] = [10.0, 1.0, 2.0];

fn guarded() -> Routing {
    Routing { baseline: Some("today".into()), ..Routing::default() }
}

/// Tasks whose outcome on every arm is known, so that the report can be held against the truth.
struct World {
    router: Router,
    rng: Rng,
    /// Whether answers can be scored, or only compared.
    scored: bool,
    lessons: Vec<Lesson>,
    spent: f64,
    baseline_cost: f64,
    gain: f64,
}

impl World {
    fn new(routing: Routing, seed: u64) -> Self {
        let router = bare(&["today", "cheap", "middling"], routing, seed);
        Self {
            router,
            rng: Rng::new(seed + 1000),
            scored: true,
            lessons: Vec::new(),
            spent: 0.0,
            baseline_cost: 0.0,
            gain: 0.0,
        }
    }

    /// Returns how many tasks each arm served.
    fn run(&mut self, task_type: &str, qualities: [f64; 3], tasks: usize) -> [usize; 3] {
        let mut served = [0; 3];
        for _ in 0..tasks {
            // Most tasks are easy or hard for all arms alike, and costs have a long tail.
            let (shared, size) = (self.rng.unit(), -(1.0 - self.rng.unit()).ln());
            let quality = qualities.map(|mean| {
                if self.rng.unit() < 0.9 { f64::from(shared < mean) } else { flip(&mut self.rng, mean) }
            });
            let decision = decide(&mut self.router, &of_type(task_type));
            let (at, from) = (decision.arm, self.lessons.len());
            let lesson = outcome(&decision, quality[at], COSTS[at] * size);
            self.lessons.push(Lesson { quality: lesson.quality.filter(|_| self.scored), ..lesson });
            if let Some(shadow) = &decision.shadow {
                let (score, versus) = match self.scored {
                    true => (quality[shadow.arm], Versus::Scored(quality[at])),
                    false => (f64::from(quality[shadow.arm] == quality[at]), Versus::Agreement),
                };
                self.lessons.push(Lesson {
                    versus: Some(versus),
                    ..outcome(shadow, score, COSTS[shadow.arm] * size)
                });
            }
            for lesson in &self.lessons[from..] {
                learn(&mut self.router, lesson);
                self.spent += lesson.cost.unwrap();
            }
            served[at] += 1;
            self.baseline_cost += COSTS[0] * size;
            self.gain += quality[at] - quality[0];
        }
        served
    }
}

#[test]
fn customers_never_get_a_worse_arm_as_they_do_without_a_baseline() {
    let mut world = World::new(guarded(), 0);
    assert_eq!(world.run("math", [0.9, 0.4, 0.6], 1000), [1000, 0, 0]);
    let shadow_spend = world.spent - world.baseline_cost;
    assert!(shadow_spend > 0.0 && shadow_spend < 0.03 * world.baseline_cost, "{shadow_spend}");
    assert!(World::new(Routing::default(), 0).run("math", [0.9, 0.4, 0.6], 1000)[0] < 1000);
}

#[test]
fn a_challenger_takes_over_only_the_types_on_which_it_is_as_good() {
    let mut world = World::new(guarded(), 1);
    for _ in 0..100 {
        world.run("easy", [0.9, 0.9, 0.5], 10);
        assert_eq!(world.run("hard", [0.9, 0.6, 0.5], 10), [10, 0, 0]);
    }
    assert_eq!(world.run("easy", [0.9, 0.9, 0.5], 50), [0, 50, 0]);
    assert_eq!(decide(&mut world.router, &of_type("easy")).why.reason, Reason::Proven);
    let down = Query { eligible: Some(&[true, false, true]), ..of_type("easy") };
    assert_eq!(decide(&mut world.router, &down).arm, 0);

    let mut other = World::new(guarded(), 2).router;
    world.lessons.iter().for_each(|lesson| learn(&mut other, lesson));
    assert_eq!(other.report(), world.router.report());
    assert!(other.report().to_string().contains("taken over by cheap"), "{}", other.report());
}

#[test]
fn looking_after_every_task_does_not_let_a_worse_challenger_through() {
    let taken = |seed: &u64| {
        let mut world = World::new(Routing { shadow_share: 1.0, ..guarded() }, *seed);
        world.run("math", [0.8, 0.75, 0.75], 600)[0] < 600
    };
    // Both lie right on the edge, where the promised 5% is 10 of 200, give or take 3.
    let wrongly = (0..200).filter(taken).count();
    assert!(wrongly <= 16, "{wrongly}");
}

#[test]
fn shadow_runs_keep_to_their_budget() {
    let mut world = World::new(Routing { shadow_share: 0.02, tolerance: 0.001, ..guarded() }, 3);
    world.run("math", [0.8, 0.8, 0.8], 2000);
    let share = world.router.report().against_baseline.unwrap().shadow_cost / world.baseline_cost;
    assert!((0.005..0.022).contains(&share), "{share}");

    let mut shadows = |query: Query<'_>, frozen| {
        world.router.freeze(frozen);
        (0..200).filter(|_| decide(&mut world.router, &query).shadow.is_some()).count()
    };
    assert_eq!(shadows(of_type("math"), true), 0);
    assert_eq!(shadows(Query { unrepeatable: true, ..of_type("math") }, false), 0);
    assert_eq!(shadows(Query { eligible: Some(&[true, false, false]), ..of_type("math") }, false), 0);
}

#[test]
fn a_champion_that_gets_worse_is_demoted() {
    for (scored, frozen, patience) in [(true, false, 100), (true, true, 100), (false, false, 1200)] {
        let mut world = World { scored, ..World::new(guarded(), 4) };
        world.run("math", [0.97, 0.97, 0.2], 1000);
        assert_eq!(world.run("math", [0.97, 0.97, 0.2], 500), [0, 500, 0]);
        assert_eq!(world.router.has_signal(), scored);
        world.router.freeze(frozen);
        world.run("math", [0.97, 0.5, 0.2], patience);
        assert_eq!(world.run("math", [0.97, 0.5, 0.2], 100), [100, 0, 0], "scored {scored}, frozen {frozen}");
    }
}

#[test]
fn the_reports_intervals_cover_the_truth() {
    let free = Routing { shadow: false, baseline: Some("today".into()), ..Goal::weighted(0.5).into() };
    for (routing, tasks) in [(Routing { tolerance: 0.15, ..guarded() }, 500), (free.clone(), 500), (free, 60)]
    {
        let (runs, mut covered, mut widths) = (100, [0; 2], [0.0; 2]);
        for seed in 0..runs {
            let mut world = World::new(routing.clone(), seed);
            world.run("math", [0.85, 0.8, 0.3], tasks);
            let Some((report, saving)) = world
                .router
                .report()
                .against_baseline
                .and_then(|report| report.saving.map(|saving| (report, saving)))
            else {
                covered = covered.map(|count| count + 1);
                continue;
            };

            let truths = [1.0 - world.spent / world.baseline_cost, world.gain / tasks as f64];
            for (at, Interval { low, high, .. }) in [saving, report.quality].into_iter().enumerate() {
                covered[at] += u64::from((low - 1e-9..=high + 1e-9).contains(&truths[at]));
                widths[at] += (high - low) / runs as f64;
            }
        }
        assert!(covered.iter().all(|&count| count >= runs * 92 / 100), "{covered:?} of {runs}");
        assert!(tasks < 500 || widths.iter().all(|&width| width < 0.4), "{widths:?}");
    }
}

#[test]
fn on_its_own_the_router_pairs_feedback_in_either_order() {
    for shadow_first in [false, true] {
        let mut router = bare(&["today", "cheap"], guarded(), 0);
        for _ in 0..300 {
            let choice = router.choose(&of_type("math")).unwrap();
            let mut runs: Vec<_> = [(choice.id, choice.arm)]
                .into_iter()
                .chain(choice.shadow.map(|run| (run.id, run.arm)))
                .collect();
            if shadow_first {
                runs.reverse();
            }
            for (id, arm) in runs {
                assert_eq!(
                    router.feedback(id, 0.9, Some(if &*arm == "today" { 10.0 } else { 1.0 }), None),
                    Ok(true)
                );
            }
        }
        let report = router.report();
        assert_eq!((report.tasks, report.types[0].champion.as_deref()), (300, Some("cheap")));
    }
}

#[test]
fn the_baseline_must_be_an_arm() {
    assert_eq!(Router::new(vec!["a".into()], guarded(), 0, 0).unwrap_err().code, Code::UnknownName);
    let mut router = bare(&["today", "cheap"], guarded(), 0);
    assert!(router.remove_arm("today").unwrap_err().message.contains("`baseline`"));
    router.reopen(Routing { baseline: Some("new".into()), ..guarded() }, 1).unwrap();
    assert_eq!(router.choose(&of_type("math")).unwrap_err().code, Code::UnknownName);
    router.add_arm("new".into()).unwrap();
    assert_eq!(&*router.choose(&of_type("math")).unwrap().arm, "new");
}
