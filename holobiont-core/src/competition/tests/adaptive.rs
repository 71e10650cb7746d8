//! The default policy: what it learns, and what each of its mechanisms is worth.

use std::collections::VecDeque;

use crate::Rng;
use crate::competition::{
    Arm, FixedRouter, Goal, Lesson, Mechanisms, Query, Reason, Router, Routing, Shape, Sketch,
};
use crate::trace::{Event, Kind, Trace};

use super::{bare, decide, flip, learn, of_type, outcome, solo};

fn quality_only(mechanisms: Mechanisms) -> Routing {
    Routing { mechanisms, ..Goal::weighted(0.0).into() }
}

fn without(switch: fn(&mut Mechanisms) -> &mut bool) -> Routing {
    let mut mechanisms = Mechanisms::default();
    *switch(&mut mechanisms) = false;
    quality_only(mechanisms)
}

fn all_on() -> Routing {
    quality_only(Mechanisms::default())
}

/// A router with the arms that it chose and the events that it told of.
struct Run {
    router: Router,
    rng: Rng,
    picks: Vec<usize>,
    events: Vec<Event>,
}

impl Run {
    fn new(arms: Vec<Arm>, routing: Routing, seed: u64) -> Self {
        let router = Router::new(arms, routing, seed, 1).unwrap();
        Self { router, rng: Rng::new(seed).fork(1), picks: Vec::new(), events: Vec::new() }
    }

    fn bare(arms: usize, routing: Routing, seed: u64) -> Self {
        Self::new((0..arms).map(|arm| arm.to_string().as_str().into()).collect(), routing, seed)
    }

    /// Plays arms that each have a chance of success and a cost. Returns the chance that was missed.
    fn play(&mut self, query: &Query<'_>, arms: &[(f64, f64)]) -> f64 {
        let mut trace = Trace::default();
        trace.listen(self.picks.len() < 600);
        let decision = self.router.decide(query, &mut trace).unwrap();
        let (chance, cost) = arms[decision.arm];
        self.router.learn(&outcome(&decision, flip(&mut self.rng, chance), cost), &mut trace).unwrap();
        self.picks.push(decision.arm);
        self.events.extend(std::iter::from_fn(|| trace.pop()));
        arms.iter().map(|arm| arm.0).fold(0.0, f64::max) - chance
    }

    fn repeat(&mut self, tasks: usize, task_type: &str, arms: &[(f64, f64)]) -> f64 {
        (0..tasks).map(|_| self.play(&of_type(task_type), arms)).sum()
    }

    fn share(&self, latest: usize, arm: usize) -> f64 {
        self.picks.iter().rev().take(latest).filter(|&&pick| pick == arm).count() as f64 / latest as f64
    }

    fn told(&self, kind: Kind, pattern: Option<&str>) -> bool {
        self.events.iter().any(|event| event.kind == kind && event.payload["pattern"].as_str() == pattern)
    }
}

fn free<const N: usize>(chances: [f64; N]) -> [(f64, f64); N] {
    chances.map(|chance| (chance, 1.0))
}

/// Asserts that, over several seeds, a mechanism leaves less than `ratio` of what is lost without it.
#[track_caller]
fn helps(switch: fn(&mut Mechanisms) -> &mut bool, ratio: f64, loss: impl Fn(Routing, u64) -> f64) {
    let total = |routing: Routing| (0..6).map(|seed| loss(routing.clone(), seed)).sum::<f64>();
    let (on, off) = (total(all_on()), total(without(switch)));
    assert!(on < ratio * off, "lost {on:.1} with it and {off:.1} without");
}

fn swarm(species: &str, model: &str, calls: u16) -> Arm {
    let (name, species) = (format!("{species}:{model}").into(), Some(species.into()));
    Arm { name, species, shape: Shape::Graph(calls), cost_hint: Some(calls.into()), ..solo(model) }
}

fn with_swarm(routing: Routing, seed: u64) -> Run {
    Run::new(vec![Arm { cost_hint: Some(1.0), ..solo("m") }, swarm("aco", "m", 4)], routing, seed)
}

#[test]
fn a_new_type_starts_from_what_other_types_showed() {
    helps(
        |m| &mut m.downward,
        0.4,
        |routing, seed| {
            let mut run = Run::bare(4, routing, seed);
            (0..30).map(|n| run.repeat(10, &n.to_string(), &free([0.3, 0.8, 0.4, 0.3]))).sum()
        },
    );
}

#[test]
fn a_model_is_known_across_species() {
    let gap = |routing| {
        let mut arms = vec![solo("good"), solo("poor"), swarm("aco", "good", 4), swarm("aco", "poor", 4)];
        arms.iter_mut().for_each(|arm| arm.cost_hint = None);
        let mut run = Run::new(arms, routing, 0);
        for mask in [[true, false, false, false], [false, true, false, false]].iter().cycle().take(100) {
            run.play(&Query { eligible: Some(mask), ..of_type("t") }, &free([0.9, 0.2, 0.9, 0.2]));
        }
        let swarms = Query { eligible: Some(&[false, false, true, true]), ..of_type("t") };
        let seen = decide(&mut run.router, &swarms).why.candidates;
        let quality = |name: &str| seen.iter().find(|one| *one.arm == *name).unwrap().quality;
        quality("aco:good") - quality("aco:poor")
    };
    assert!(gap(all_on()) > 0.3);
    assert!(gap(without(|m| &mut m.upward)).abs() < 0.01);
}

#[test]
fn types_keep_their_own_trails() {
    helps(
        |m| &mut m.neutralism,
        0.25,
        |routing, seed| {
            let (apart, mut run) = (routing.mechanisms.neutralism, Run::bare(2, routing, seed));
            let both =
                |_| run.repeat(2, "code", &free([0.9, 0.3])) + run.repeat(1, "prose", &free([0.3, 0.9]));
            let lost = (0..200).map(both).sum();
            assert_eq!(run.told(Kind::Ecology, Some("neutralism")), apart);
            lost
        },
    );
}

#[test]
fn a_new_type_is_seeded_from_similar_ones() {
    let topics = [
        ("fix the failing rust function so that tests compile", free([0.9, 0.2])),
        ("write a warm poem about autumn leaves for my mother", free([0.2, 0.9])),
    ];
    helps(
        |m| &mut m.cold_start,
        0.7,
        |mut routing, seed| {
            routing.mechanisms.neighbourhoods = false;
            let (seeded, mut run) = (routing.mechanisms.cold_start, Run::bare(2, routing, seed));
            let mut play = |task_type: usize| {
                let (text, arms) = &topics[task_type % 2];
                run.play(&Query { text, ..of_type(&task_type.to_string()) }, arms)
            };
            (0..200).for_each(|n| _ = play(n % 2));
            let lost = (0..120).map(|n| play(2 + n / 4)).sum();
            assert_eq!(run.told(Kind::ColdStart, None), seeded);
            lost
        },
    );
}

/// Tasks of one type in four clusters, of which `best` says which arm suits which.
fn on_embeddings(routing: Routing, seed: u64, best: fn(usize) -> usize) -> f64 {
    let (mut run, mut rng) = (Run::bare(3, routing, seed), Rng::new(seed).fork(2));
    let centres: Vec<Vec<f64>> = (0..4).map(|_| (0..96).map(|_| rng.unit()).collect()).collect();
    let task = |_| {
        let cluster = rng.below(4);
        let embedding: Vec<f32> = centres[cluster].iter().map(|x| (x + rng.unit()) as f32).collect();
        let arms = free(std::array::from_fn::<_, 3, _>(|arm| if arm == best(cluster) { 0.85 } else { 0.45 }));
        run.play(&Query { embedding: Some(&embedding), ..Query::default() }, &arms)
    };
    (0..1500).map(task).sum()
}

#[test]
fn an_embedding_helps_when_it_tells_something_and_else_does_no_harm() {
    helps(
        |m| &mut m.neighbourhoods,
        0.5,
        |routing, seed| on_embeddings(routing, seed, |cluster| cluster % 3),
    );
    helps(|m| &mut m.neighbourhoods, 1.2, |routing, seed| on_embeddings(routing, seed, |_| 1));
}

#[test]
fn an_arm_that_breaks_is_left() {
    helps(
        |m| &mut m.change_detection,
        0.3,
        |routing, seed| {
            let mut run = Run::bare(3, routing, seed);
            run.repeat(1000, "t", &free([0.9, 0.65, 0.3]));
            run.repeat(400, "t", &free([0.2, 0.65, 0.3]))
        },
    );
}

#[test]
fn an_idle_arm_that_improves_is_found() {
    helps(
        |m| &mut m.evaporation,
        0.8,
        |routing, seed| {
            let mut run = Run::bare(3, routing, seed);
            run.repeat(1500, "t", &free([0.7, 0.1, 0.4]));
            run.repeat(4000, "t", &free([0.7, 0.95, 0.4]))
        },
    );
}

#[test]
fn a_swarm_that_adds_nothing_is_benched() {
    helps(
        |m| &mut m.parasitism,
        0.6,
        |routing, seed| {
            let (benches, mut run) = (routing.mechanisms.parasitism, with_swarm(routing, seed));
            run.repeat(3000, "t", &[(0.8, 1.0), (0.8, 4.0)]);
            assert!(benches || !run.told(Kind::Ecology, Some("parasitism")));
            run.share(2000, 1)
        },
    );
    let mut run = with_swarm(all_on(), 0);
    for _ in 0..30 {
        run.play(&Query { eligible: Some(&[false, true]), ..of_type("t") }, &[(0.0, 1.0), (0.5, 4.0)]);
        run.play(&Query { eligible: Some(&[true, false]), ..of_type("t") }, &[(0.8, 1.0), (0.0, 4.0)]);
    }
    assert!(run.told(Kind::Ecology, Some("parasitism")));
}

#[test]
fn swarms_are_tried_only_where_single_calls_fall_short_and_within_a_share_of_spend() {
    let mut run = with_swarm(Routing::default(), 0);
    run.repeat(300, "easy", &[(1.0, 1.0), (1.0, 4.0)]);
    assert_eq!(run.share(300, 1), 0.0);
    run.repeat(600, "hard", &[(0.3, 1.0), (0.9, 4.0)]);
    assert!(run.share(200, 1) > 0.85, "{}", run.share(200, 1));

    let mut run = with_swarm(Routing::default(), 0);
    run.repeat(500, "hard", &[(0.5, 1.0), (0.0, 4.0)]);
    let spent = 4.0 * run.share(500, 1);
    assert!(spent > 0.0 && spent < 0.15 * (spent + run.share(500, 0)), "{spent}");
}

#[test]
fn the_default_goal_takes_the_cheapest_arm_that_is_about_as_good() {
    let mut run = Run::bare(3, Routing::default(), 0);
    run.repeat(3000, "t", &[(0.9, 10.0), (0.89, 1.0), (0.5, 0.1)]);
    assert!(run.share(1000, 1) > 0.9, "{}", run.share(1000, 1));
}

#[test]
fn a_cheap_arm_that_fails_one_type_is_still_tried_on_another() {
    for seed in 0..8 {
        let mut run = Run::bare(2, Routing::default(), seed);
        for _ in 0..150 {
            run.repeat(1, "hard", &[(1.0, 10.0), (0.0, 1.0)]);
            run.repeat(1, "easy", &[(1.0, 10.0), (1.0, 1.0)]);
        }
        assert!((0.45..=0.52).contains(&run.share(100, 1)), "seed {seed}: {}", run.share(100, 1));
    }
}

#[test]
fn a_tolerance_is_spent_and_not_exceeded() {
    let mut run = Run::bare(2, Goal::within(0.05).into(), 0);
    let lost = run.repeat(6000, "t", &[(0.9, 10.0), (0.78, 1.0)]) / 6000.0 / 0.9;
    assert!((0.03..0.06).contains(&lost), "{lost}");
}

#[test]
fn caps_on_mean_cost_and_latency_are_kept_and_used() {
    let caps = [
        Goal { mean_cost: Some(4.0), ..Goal::default() },
        Goal { mean_latency_ms: Some(4.0), ..Goal::default() },
    ];
    for goal in caps {
        let (mut router, mut rng, mut spent) = (bare(&["a", "b"], goal.into(), 0), Rng::new(1), 0.0);
        for _ in 0..2000 {
            let decision = decide(&mut router, &of_type("t"));
            let (chance, amount) = [(0.9, 10.0), (0.5, 1.0)][decision.arm];
            let lesson = outcome(&decision, flip(&mut rng, chance), amount);
            learn(&mut router, &Lesson { latency_ms: Some(amount), ..lesson });
            spent += amount / 2000.0;
        }
        assert!((3.7..=4.0).contains(&spent), "{goal:?}: {spent}");
    }
}

#[test]
fn a_burst_does_not_pile_onto_an_untried_arm() {
    let tried = |seed| {
        let mut run = Run::bare(2, all_on(), seed);
        run.repeat(200, "t", &free([0.7, 0.6]));
        run.router.add_arm("new".into()).unwrap();
        let burst = (0..100).map(|_| decide(&mut run.router, &of_type("t")));
        burst.filter(|decision| decision.arm == 2).map(|decision| decision.why.reason).collect::<Vec<_>>()
    };
    let reasons: Vec<_> = (0..10).flat_map(tried).collect();
    assert!((10..400).contains(&reasons.len()), "{}", reasons.len());
    assert!(reasons.contains(&Reason::Exploring));
}

#[test]
fn feedback_that_is_overdue_is_not_waited_for() {
    let score = |unanswered| {
        let mut router = bare(&["a"], all_on(), 0);
        for _ in 0..5 {
            (0..unanswered).for_each(|_| _ = decide(&mut router, &of_type("t")));
            let decision = decide(&mut router, &of_type("t"));
            learn(&mut router, &outcome(&decision, 0.7, 1.0));
        }
        decide(&mut router, &of_type("t")).why.candidates[0].score
    };
    assert_eq!(score(9), score(0));
}

#[test]
fn the_larger_model_of_a_family_is_tried_first() {
    let firsts = |names: [&str; 2]| {
        let first = |seed| decide(&mut bare(&names, all_on(), seed), &of_type("t")).arm;
        (0..16).map(first).sum::<usize>()
    };
    for names in
        [["Llama-3.1-8B", "meta/llama-3-70b-chat"], ["smol2:360m", "smol2:1.7b"], ["q-1.5B", "q-1.8B"]]
    {
        assert_eq!(firsts(names), 16, "{names:?}");
    }
    for names in [["llama-8b", "qwen-70b"], ["glm-1m", "glm-9b"], ["x-0b", "x-.b"], ["x-8x7b", "x-99999b"]] {
        assert!((1..16).contains(&firsts(names)), "{names:?}");
    }
}

#[test]
fn late_feedback_from_before_a_change_is_not_held_against_the_arm() {
    let (mut router, mut late) = (bare(&["a"], all_on(), 0), VecDeque::new());
    for _ in 0..300 {
        let decision = decide(&mut router, &of_type("t"));
        learn(&mut router, &outcome(&decision, 0.9, 1.0));
    }
    late.extend((0..30).map(|_| decide(&mut router, &of_type("t"))));
    for _ in 0..30 {
        let decision = decide(&mut router, &of_type("t"));
        learn(&mut router, &outcome(&decision, 0.1, 1.0));
    }
    late.iter().for_each(|decision| learn(&mut router, &outcome(decision, 0.9, 1.0)));
    assert!(decide(&mut router, &of_type("t")).why.candidates[0].quality < 0.3);
}

#[test]
fn a_correction_replaces_the_first_quality() {
    let mut router = bare(&["a"], all_on(), 0);
    for _ in 0..40 {
        let decision = decide(&mut router, &of_type("t"));
        learn(&mut router, &outcome(&decision, 1.0, 1.0));
        learn(&mut router, &Lesson { replaces: Some(1.0), cost: None, ..outcome(&decision, 0.2, 0.0) });
    }
    let seen = &decide(&mut router, &of_type("t")).why.candidates[0];
    assert!((seen.quality - 0.2).abs() < 0.05 && (seen.trials - 40.0).abs() < 1.0, "{seen:?}");
}

#[test]
fn any_valid_input_leaves_finite_forecasts_and_a_state_that_loads() {
    let extreme = Goal { cost_scale: Some(1e-300), ..Goal::weighted(1e300) };
    let capped = Goal { mean_cost: Some(1e-300), mean_latency_ms: Some(1e300), ..Goal::within(0.0) };
    for (seed, goal) in (0..12).zip([Goal::default(), extreme, capped].into_iter().cycle()) {
        let arms = vec![solo("m"), swarm("aco", "m", 4), "x-1".into(), "x-2".into()];
        let (mut router, mut rng) = (Router::new(arms, goal.into(), seed, 1).unwrap(), Rng::new(seed));
        for _ in 0..800 {
            let embedding = [0; 3].map(|_| [0.0, f32::MAX, -1e-40, 1.0][rng.below(4)]);
            let task_type = rng.below(if seed % 2 == 0 { 3 } else { 5000 }).to_string();
            let decision = decide(&mut router, &Query { embedding: Some(&embedding), ..of_type(&task_type) });
            let finite =
                |one: &crate::competition::Candidate| (one.score + one.cost + one.uncertainty).is_finite();
            assert!(decision.why.candidates.iter().all(finite), "seed {seed}: {:?}", decision.why);
            let mut maybe = |values: [f64; 4]| values.get(rng.below(5)).copied();
            let (quality, cost) =
                (maybe([0.0, 1.0, 1.0, 0.5]), maybe([0.0, 1e-300, 1.0, [1e15, 0.0][seed as usize / 6]]));
            let replaces = quality.and(maybe([0.0; 4]).xor(Some(1.0)));
            learn(
                &mut router,
                &Lesson {
                    ticket: decision.ticket,
                    quality,
                    cost,
                    replaces,
                    latency_ms: cost,
                    ..Lesson::default()
                },
            );
        }
        let mut loaded = Router::load(&router.save(), 2).unwrap();
        assert_eq!(decide(&mut loaded, &of_type("0")), decide(&mut router, &of_type("0")), "seed {seed}");
    }
}

#[test]
fn the_fixed_router_is_small_learns_by_type_and_refuses_bad_numbers() {
    assert!(size_of::<FixedRouter<5, 8>>() < 4096);
    let (mut router, mut rng, mut right) =
        (FixedRouter::<5, 8>::new(Goal::weighted(0.0), 0).unwrap(), Rng::new(1), 0);
    for task in 0..2000 {
        let pick = router.choose(task % 2).unwrap();
        let best = pick.arm() == task % 2;
        router.feedback(pick, flip(&mut rng, if best { 0.9 } else { 0.5 }) as f32, 1.0, None).unwrap();
        right += usize::from(best);
    }
    assert!(right > 1800, "{right}");
    assert!(router.choose(8).is_err());
    let pick = router.choose(0).unwrap();
    assert!(router.feedback(pick, f32::NAN, 1.0, None).unwrap_err().to_string().contains("quality"));
    assert!(FixedRouter::<1, 1>::new(Goal::within(5.0), 0).is_err());
}

#[test]
fn sketches_of_like_texts_are_close_in_any_script() {
    let cosine = |a, b| {
        let [a, b] = [a, b].map(|text| Sketch::new(text, None).direction());
        a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>()
    };
    for [text, like, unlike] in [
        [
            "Sort this list of words by length",
            "sort THIS list of names by length!",
            "why do cats purr at night",
        ],
        ["请把这段文字翻译成英文", "请把那段文字翻译成法文", "猫为什么夜里会叫"],
        [
            "переведи этот короткий текст с русского на английский",
            "переведи этот короткий текст с русского на немецкий",
            "почему кошки так громко мурлычут по ночам",
        ],
    ] {
        assert!(cosine(text, like) > 0.65 && cosine(text, unlike) < 0.45, "{text}");
        let sketch = Sketch::new(&text.repeat(99), None);
        assert_eq!(serde_json::from_value::<Sketch>(serde_json::json!(sketch)).unwrap(), sketch);
    }
}
