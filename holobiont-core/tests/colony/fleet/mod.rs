//! Fleets, on a store that fails in every way that a real one does.

mod budgets;
mod chaos;
#[cfg(all(feature = "knowledge", feature = "intuition"))]
mod library;
mod store;
mod world;

use holobiont_core::*;
use serde_json::{Value, json};

use self::world::World;
use crate::sim::*;

fn settings(mut more: Value) -> Config {
    (more["models"], more["compete"]) = (json!([{"name": "bad"}, {"name": "good"}]), json!(["solo"]));
    parse(more)
}

fn plain() -> Config {
    settings(json!({}))
}

fn typed() -> Task {
    Task::new("q").of_type("t")
}

#[test]
fn replicas_learn_as_one_and_count_each_lesson_once() {
    let mut world = World::new(&plain(), 3, 0);
    (0..60).for_each(|n| drop(world.run(n % 2, checked(typed()))));
    world.pass(1000);
    let report = world.colony(0).report();
    assert!((0..3).all(|at| world.status(at).fossil_count == 60 && world.colony(at).report() == report));
    let late = world.add(&plain());
    assert!([2, late].iter().all(|&at| world.run(at, typed()).model.as_deref() == Some("good")));
    assert_eq!(world.status(0).fleet.unwrap().replicas, 4);
}

#[test]
fn a_replica_learns_its_own_lessons_at_once_and_merges_them_after_an_outage() {
    let mut world = World::new(&plain(), 2, 0);
    world.down_until = u64::MAX;
    let outcomes: Vec<_> = (0..40).map(|_| world.run(0, checked(typed()))).collect();
    assert!(outcomes.iter().all(|outcome| outcome.latency_ms == 100) && mean_quality(&outcomes[20..]) > 0.9);
    let fleet = world.status(0).fleet.unwrap();
    assert!(!fleet.connected && fleet.unsent_bytes > 0 && world.status(1).fossil_count == 0);
    world.down_until = 0;
    world.pass(2000);
    assert_eq!([0, 1].map(|at| world.status(at).fossil_count), [40, 40]);
}

#[test]
fn feedback_may_overtake_its_task_and_counts_once_for_the_right_account() {
    let mut world = World::new(&settings(json!({"accounts": {"*": {}}})), 3, 0);
    let origin = (world.queen() + 1) % 3;
    let (second, third) = ((origin + 1) % 3, (origin + 2) % 3);
    world.nodes[origin].cut_until = u64::MAX;
    let id = world.run(origin, Task { account: Some("ana".into()), ..typed() }).id;
    for (at, account, quality) in [(second, "bo", 0.0), (second, "ana", 0.25), (third, "ana", 1.0)] {
        assert_eq!(world.colony(at).feedback_from(START, account, id, quality), Ok(true));
        world.pass(400);
    }
    assert_eq!(world.colony(third).feedback_from(START, "ana", id, 1.0), Ok(false));
    world.nodes[origin].cut_until = 0;
    world.pass(1000);
    assert!(
        (0..3)
            .all(|at| (world.status(at).fossil_count, world.colony(at).report().quality) == (1, Some(0.25)))
    );
    let strangers =
        [Id { instance: id.instance ^ 1, ..id }, Id { instance: world.colony(second).instance(), serial: 9 }];
    assert_eq!(strangers.map(|id| world.rate(second, id, 1.0).unwrap_err().code), [Code::UnknownId; 2]);
}

#[test]
fn the_replica_with_the_highest_sum_of_quality_succeeds_a_dead_queen() {
    for seed in 0..3 {
        let mut world = World::new(&plain(), 4, seed);
        let queen = world.queen();
        let heir = (queen + 1 + seed as usize) % 4;
        for at in 0..4 {
            let ids: Vec<_> = (0..3).map(|_| world.run(at, typed()).id).collect();
            ids.iter().for_each(|id| drop(world.rate(queen, *id, if at == heir { 0.9 } else { 0.5 })));
        }
        let waiting = world.run(queen, typed()).id;
        world.pass(1000);
        world.nodes[queen].is_alive = false;
        assert_eq!(world.run(heir, typed()).latency_ms, 100, "no task waits for a queen");
        world.rate(heir, waiting, 1.0).unwrap();
        world.pass(6000);
        let status = world.status(heir);
        assert_eq!((world.queen(), status.fossil_count, status.fleet.unwrap().term), (heir, 13, 2));
    }
}

#[test]
fn a_queen_who_was_cut_off_comes_back_as_a_follower() {
    let mut world = World::new(&plain(), 2, 0);
    let (old, heir) = (world.queen(), 1 - world.queen());
    world.nodes[old].cut_until = world.elapsed + 7000;
    (0..2).for_each(|at| drop(world.run(at, checked(typed()))));
    world.pass(8000);
    assert_eq!((world.queen(), world.status(old).fleet.unwrap().is_queen), (heir, false));
    assert_eq!([0, 1].map(|at| world.status(at).fossil_count), [2, 2]);
}

#[test]
fn a_queen_who_leaves_hands_over_at_once_and_the_last_leaves_everything_in_the_store() {
    let mut world = World::new(&plain(), 2, 0);
    let (first, second) = (world.queen(), 1 - world.queen());
    let id = world.run(first, typed()).id;
    for at in [first, second] {
        assert_eq!(world.queen(), at);
        world.nodes[at].envoy.set_leaving(true);
        world.pass(300);
        assert!(world.nodes[at].envoy.has_left());
    }
    let next = world.add(&plain());
    world.rate(next, id, 1.0).unwrap();
    world.pass(400);
    assert_eq!((world.queen(), world.status(next).fossil_count), (next, 1));
}

#[test]
fn what_was_learned_outlives_the_store_and_its_queen_together() {
    let mut world = World::new(&plain(), 3, 0);
    (0..30).for_each(|n| drop(world.run(n % 3, checked(typed()))));
    world.pass(1000);
    let queen = world.queen();
    world.nodes[queen].is_alive = false;
    world.lose_everything();
    // A newcomer founds a colony that knows nothing before the others find their way back.
    world.nodes.iter_mut().for_each(|node| node.cut_until = world.elapsed + 3000);
    let newcomer = world.add(&plain());
    world.pass(6000);
    assert!(
        world.living().into_iter().all(|at| world.status(at).fossil_count == 30) && world.queen() != newcomer
    );
}

#[test]
fn the_queen_learns_of_a_model_that_only_another_replica_has() {
    let mut world = World::new(&Config { models: vec![Model::new("bad")], ..plain() }, 1, 0);
    let newer = world.add(&plain());
    (0..30).for_each(|_| drop(world.run(newer, checked(typed()))));
    let another = world.add(&plain());
    world.pass(500);
    assert_eq!(world.run(another, typed()).model.as_deref(), Some("good"));
}

#[test]
fn what_a_replica_reads_does_not_grow_with_the_traffic() {
    let [light, heavy] = [1, 12].map(|tasks| {
        let mut world = World::new(&plain(), 3, 0);
        let (busy, idle) = ((world.queen() + 1) % 3, (world.queen() + 2) % 3);
        // Until the latest fossils are all there, the state itself grows.
        (0..260).for_each(|_| _ = world.submit(busy, checked(typed())));
        world.pass(2000);
        world.nodes[idle].bytes_read = 0;
        for _ in 0..20 {
            (0..tasks).for_each(|_| _ = world.submit(busy, checked(typed())));
            world.pass(100);
        }
        world.nodes[idle].bytes_read as f64
    });
    assert!(light > 0.0 && heavy < 1.2 * light, "{light} {heavy}");
}

#[test]
fn one_key_runs_once_and_its_outcome_is_for_any_replica() {
    let mut world = World::new(&plain(), 3, 0);
    let task = Task { key: Some("k".into()), ..typed() };
    let ids = [0, 1].map(|at| world.submit(at, task.clone()));
    world.pass(2000);
    let mut codes = [0, 1].map(|at| code(&world.nodes[at].sim.outcomes[&ids[at]]));
    codes.sort();
    assert_eq!((codes, world.calls()), ([None, Some(Code::InvalidTask)], 1));
    assert!(world.run(2, task).answer.is_some() && world.calls() == 1);
}

#[test]
fn with_the_store_down_what_waits_for_it_is_bounded() {
    let mut world = World::new(&plain(), 1, 0);
    let id = world.run(0, typed()).id;
    world.down_until = u64::MAX;
    for n in 0..20 {
        let task =
            Task { key: Some(n.to_string().into()), system: Some("x".repeat(2 << 20).into()), ..typed() };
        assert!(world.run(0, task).answer.is_some());
        world.pass(200);
    }
    let fleet = world.status(0).fleet.unwrap();
    assert!(fleet.dropped_records > 0 && fleet.unsent_bytes < 35 << 20, "{fleet:?}");
    assert_eq!(world.rate(0, id, 1.0).unwrap_err().code, Code::Storage);
}
