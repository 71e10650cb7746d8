use holobiont_core::*;
use serde_json::json;

use super::world::World;
use super::{plain, settings, typed};
use crate::sim::*;

fn calls(cap: u64) -> Config {
    settings(json!({"budget": {"calls": cap}}))
}

fn use_up(world: &mut World, at: usize, task: &Task) -> Error {
    loop {
        let ids = [(); 8].map(|()| world.submit(at, task.clone()));
        while !ids.iter().all(|id| world.nodes[at].sim.outcomes.contains_key(id)) {
            world.pass(100);
        }
        if let Some(error) = ids.iter().find_map(|id| world.nodes[at].sim.outcomes[id].stopped.clone()) {
            return error;
        }
    }
}

#[test]
fn no_call_waits_for_the_store_while_the_budget_is_ample() {
    let config = settings(
        json!({"budget": {"tokens": 1_000_000_000, "per": "day"}, "accounts": {"ana": {"calls": 100_000}}}),
    );
    let mut world = World::new(&config, 3, 0);
    for n in 0..300 {
        let (at, started) = (n % 3, world.elapsed);
        world.submit(at, Task { account: Some("ana".into()), ..typed() });
        assert_eq!(world.nodes[at].sim.calls.last().map(|call| call.at), Some(started));
        world.pass(20);
    }
}

#[test]
fn one_replica_can_spend_all_of_a_budget_and_no_more() {
    let mut world = World::new(&calls(100), 3, 0);
    assert_eq!((use_up(&mut world, 1, &typed()).code, world.calls()), (Code::BudgetExhausted, 100));
    world.pass(1000);
    assert!(
        (0..3)
            .map(|at| world.status(at))
            .all(|status| (status.spent.calls, status.reserved.calls) == (100, 0))
    );
}

#[test]
fn an_account_has_one_budget_in_the_whole_fleet() {
    let mut world = World::new(&settings(json!({"accounts": {"*": {"calls": 10}}})), 3, 0);
    let of = |account: &str| Task { account: Some(account.into()), ..typed() };
    (0..30).for_each(|n| _ = world.submit(n % 3, of("ana")));
    world.pass(12_000);
    assert_eq!((world.calls(), world.status(0).accounts["ana"].spent.calls), (10, 10));
    assert_eq!(world.run(0, of("bo")).stopped, None);
}

#[test]
fn with_the_store_down_a_replica_answers_within_its_slice() {
    let mut world = World::new(&calls(10_000), 2, 0);
    world.down_until = u64::MAX;
    assert!(use_up(&mut world, 0, &typed()).message.contains("it can get no more"));
    assert_eq!(world.calls(), 32);
    world.down_until = 0;
    world.pass(1000);
    assert_eq!((world.run(0, typed()).stopped, world.status(1).spent.calls), (None, 32));
}

#[test]
fn a_dead_replicas_slice_is_never_lent_again_and_a_leavers_is() {
    for (is_killed, usable) in [(true, 368), (false, 400)] {
        let mut world = World::new(&calls(400), 2, 0);
        world.nodes[0].is_alive = !is_killed;
        world.nodes[0].envoy.set_leaving(true);
        use_up(&mut world, 1, &typed());
        assert_eq!(world.calls(), usable);
    }
}

#[test]
fn the_budget_holds_when_the_store_loses_everything_and_the_queen_dies_with_it() {
    let mut world = World::new(&calls(200), 3, 0);
    for n in 0..120 {
        world.submit(n % 3, typed());
        world.pass(20);
    }
    let queen = world.queen();
    world.nodes[queen].is_alive = false;
    world.lose_everything();
    use_up(&mut world, (queen + 1) % 3, &typed());
    assert!((170..=200).contains(&world.calls()), "{}", world.calls());
}

#[test]
fn the_next_days_slice_is_there_before_midnight() {
    let mut world = World::new(&settings(json!({"budget": {"calls": 1000, "per": "day"}})), 1, 0);
    world.elapsed = DAY / 2 - 2000;
    world.pass(1000);
    world.down_until = u64::MAX;
    world.pass(3000);
    assert_eq!(world.run(0, typed()).stopped, None);
}

#[test]
fn a_replica_that_states_no_budget_keeps_to_the_fleets() {
    let mut world = World::new(&calls(5), 1, 0);
    let forgetful = world.add(&plain());
    use_up(&mut world, forgetful, &typed());
    assert_eq!(world.calls(), 5);
}

#[test]
fn a_replica_that_has_never_reached_the_store_starts_no_task() {
    let mut world = World::new(&calls(5), 1, 0);
    world.down_until = u64::MAX;
    let newcomer = world.add(&plain());
    assert_eq!((code(&world.run(newcomer, typed())), world.calls()), (Some(Code::Storage), 0));
}
