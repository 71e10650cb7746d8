//! Comparisons on outcomes drawn from worlds whose truth is known.

use holobiont_core::Rng;
use holobiont_core::competition::Interval;
use holobiont_core::eval::{
    Advice, CompareSettings, Contender, Evaluation, Outcome, Outcomes, Task, compare,
};

/// An arm's name, its chance of being right on each of two types, and its mean cost.
type Arm<'a> = (&'a str, [f64; 2], f64);

fn draw(arms: &[Arm], tasks: usize, seed: u64) -> Outcomes {
    let mut rng = Rng::new(seed);
    let task = |_| {
        let (task_type, length) = (rng.below(2), 0.5 + rng.unit());
        let outcome = |&(_, chances, cost): &Arm| Outcome {
            quality: f64::from(rng.unit() < chances[task_type]),
            cost: Some(cost * length * (0.5 + rng.unit())),
            tokens: Some(100.0 * length),
            answer: None,
        };
        Task { task_type, outcomes: arms.iter().map(outcome).enumerate().collect(), ..Task::default() }
    };
    let tasks = (0..tasks).map(task).collect();
    Outcomes {
        arms: arms.iter().map(|arm| arm.0.into()).collect(),
        types: vec!["x".into(), "y".into()],
        tasks,
    }
}

fn quick() -> CompareSettings {
    CompareSettings { seeds: Some(2), policies: Vec::new(), ..CompareSettings::default() }
}

fn against(baseline: &str) -> CompareSettings {
    CompareSettings { baseline: Some(baseline.into()), ..quick() }
}

fn row<'a>(evaluation: &'a Evaluation, name: &str) -> &'a Contender {
    evaluation.contenders.iter().find(|contender| *contender.name == *name).unwrap()
}

#[track_caller]
fn assert_advises(evaluation: &Evaluation, advice: Advice, arm: Option<&str>) {
    let given = &evaluation.recommendation;
    assert_eq!((given.advice, given.arm.as_deref()), (advice, arm), "{evaluation}");
}

const SPECIALISTS: [Arm; 2] = [("large", [0.99, 0.99], 10.0), ("small", [0.99, 0.2], 1.0)];

#[test]
fn routing_is_advised_where_a_cheap_arm_suits_one_type() {
    let evaluation = compare(&draw(&SPECIALISTS, 1500, 0), &quick()).unwrap();
    assert_advises(&evaluation, Advice::Route, None);
    let routing = row(&evaluation, "adaptive_warm");
    assert!((0.35..0.55).contains(&routing.saving.unwrap().estimate), "{evaluation}");
    assert!(routing.at_equal_cost.unwrap().low > 0.1, "{evaluation}");
}

#[test]
fn the_same_world_with_few_tasks_proves_nothing() {
    let evaluation = compare(&draw(&SPECIALISTS, 30, 0), &quick()).unwrap();
    assert_advises(&evaluation, Advice::TooFewTasks, Some("large"));
    assert!(evaluation.recommendation.tasks_needed > Some(30), "{evaluation}");
}

#[test]
fn one_arm_is_advised_where_it_is_best_everywhere() {
    let data = draw(&[("large", [0.7, 0.7], 10.0), ("small", [0.9, 0.9], 1.0)], 300, 0);
    for settings in
        [quick(), against("large"), CompareSettings { cost_weight: Some(0.3), ..against("large") }]
    {
        assert_advises(&compare(&data, &settings).unwrap(), Advice::OneArm, Some("small"));
    }
    let data = draw(&[("large", [0.9, 0.9], 10.0), ("small", [0.1, 0.1], 9.0)], 300, 0);
    assert_advises(&compare(&data, &against("large")).unwrap(), Advice::OneArm, Some("large"));
}

#[test]
fn arms_that_never_differ_on_ten_tasks_are_not_called_equal() {
    let data = draw(&[("large", [1.0; 2], 10.0), ("small", [1.0; 2], 1.0)], 10, 0);
    assert_advises(&compare(&data, &against("large")).unwrap(), Advice::TooFewTasks, Some("large"));
}

#[test]
fn the_luckiest_of_many_equal_arms_is_not_credited_with_its_luck() {
    let names: Vec<String> = (0..12).map(|arm| format!("arm{arm}")).collect();
    let arms: Vec<Arm> = names.iter().map(|name| (&**name, [0.5; 2], 1.0)).collect();
    let (mut held_out, mut hindsight) = (0.0, 0.0);
    for seed in 0..30 {
        let evaluation = compare(&draw(&arms, 40, seed), &quick()).unwrap();
        held_out += row(&evaluation, "best_fixed").quality.estimate / 30.0;
        hindsight +=
            names.iter().map(|name| row(&evaluation, name).quality.estimate).fold(0.0, f64::max) / 30.0;
    }
    assert!((held_out - 0.5).abs() < 0.04 && hindsight > 0.6, "{held_out}, {hindsight}");
}

#[test]
fn intervals_cover_the_truth_and_a_worse_arm_is_seldom_advised() {
    // `small` loses just more than the tolerance.
    let arms = [("large", [0.8, 0.8], 10.0), ("small", [0.74, 0.74], 4.0)];
    let covers = |interval: Interval, truth| usize::from((interval.low..=interval.high).contains(&truth));
    let (mut gains, mut savings, mut misled) = (0, 0, 0);
    for seed in 0..200 {
        let evaluation = compare(&draw(&arms, 60, seed), &against("large")).unwrap();
        gains += covers(row(&evaluation, "small").gain, -0.06);
        savings += covers(row(&evaluation, "small").saving.unwrap(), 0.6);
        misled += usize::from(evaluation.recommendation.arm.as_deref() != Some("large"));
    }
    assert!((182..200).contains(&gains) && (182..200).contains(&savings), "{gains}, {savings}");
    assert!(misled <= 10, "{misled}");
}

#[test]
fn more_seeds_do_not_stand_in_for_more_tasks() {
    let width = |tasks, seeds| {
        let settings = CompareSettings { seeds: Some(seeds), ..against("large") };
        let evaluation = compare(&draw(&SPECIALISTS, tasks, 0), &settings).unwrap();
        let gain = row(&evaluation, "small").gain;
        gain.high - gain.low
    };
    assert!((width(50, 40) - width(50, 2)).abs() < 1e-6 && width(800, 2) < width(50, 2) / 3.0);
}

#[test]
fn an_arm_gains_nothing_by_leaving_tasks_unscored() {
    let mut data = draw(&[("large", [1.0; 2], 10.0), ("small", [1.0; 2], 1.0)], 400, 0);
    assert_advises(&compare(&data, &against("large")).unwrap(), Advice::OneArm, Some("small"));
    for task in &mut data.tasks[..100] {
        task.outcomes.pop();
        task.unscored.push(1);
    }
    let evaluation = compare(&data, &against("large")).unwrap();
    assert_eq!((evaluation.tasks, evaluation.left_out, row(&evaluation, "small").unscored), (300, 100, 0.25));
    assert_eq!(evaluation.recommendation.arm.as_deref(), Some("large"));
    assert!(evaluation.to_string().contains("small: 300 scored, 100 unscored"), "{evaluation}");
}

#[test]
fn an_arm_that_was_barely_recorded_takes_no_tasks_from_the_others() {
    let mut data = draw(&[SPECIALISTS[0], SPECIALISTS[1], ("new", [1.0; 2], 1.0)], 50, 0);
    data.tasks[3..].iter_mut().for_each(|task| drop(task.outcomes.pop()));
    let evaluation = compare(&data, &quick()).unwrap();
    assert_eq!((evaluation.tasks, evaluation.coverage[2].compared), (50, false));
}

#[test]
fn tokens_can_stand_for_the_cost() {
    let evaluation =
        compare(&draw(&SPECIALISTS, 50, 0), &CompareSettings { by_tokens: true, ..quick() }).unwrap();
    assert!(row(&evaluation, "small").saving.unwrap().estimate.abs() < 1e-9);
}

#[test]
fn a_comparison_that_would_mislead_is_refused() {
    let mut data = draw(&SPECIALISTS, 20, 0);
    let refusal = |data: &Outcomes, settings| compare(data, &settings).unwrap_err().message;
    assert!(refusal(&data, against("huge")).contains("there are: large, small"));
    assert!(refusal(&data, CompareSettings { tolerance: 5.0, ..quick() }).contains("`tolerance`"));
    assert!(
        refusal(&data, CompareSettings { arms: Some(vec!["small".into()]), ..quick() }).contains("two arms")
    );
    data.tasks.iter_mut().for_each(|task| task.outcomes[0].1.cost = None);
    assert!(refusal(&data, quick()).contains("\"large\" has no recorded cost"));
}
