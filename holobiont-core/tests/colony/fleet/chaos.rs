//! Every fault at once, from a seed. `HOLOBIONT_SIMULATIONS` sets how many runs there are.

use holobiont_core::*;
use serde_json::json;

use super::world::World;
use super::{settings, typed};

const CALLS: usize = 240;
const ANAS_CALLS: usize = 40;

/// Returns how many tasks were answered, and how many were rated.
fn run(seed: u64) -> (usize, usize) {
    let config =
        settings(json!({"budget": {"calls": CALLS}, "accounts": {"ana": {"calls": ANAS_CALLS}, "bo": {}}}));
    let (mut world, mut rng) = (World::new(&config, 3, seed), Rng::new(seed).fork(1));
    let (mut tasks, mut rated, mut calm_from) = (Vec::new(), Vec::new(), 0);
    world.loss = 0.03;
    while world.elapsed < 30_000 {
        let living = world.living();
        let [at, other] = [(); 2].map(|()| living[rng.below(living.len())]);
        let account = ["ana", "bo", "bo"][rng.below(3)];
        tasks.push((at, world.submit(at, Task { account: Some(account.into()), ..typed() }), account));
        let (origin, id, _) = tasks[rng.below(tasks.len())];
        let is_answered =
            world.nodes[origin].sim.outcomes.get(&id).is_some_and(|outcome| outcome.stopped.is_none());
        if is_answered && world.rate(other, id, 1.0).is_ok() {
            rated.push((id, origin, other));
        }
        // Nobody can count a loan that the store has lost, once all who knew of it are dead or out of reach.
        let may_strike = world.elapsed >= calm_from;
        match rng.below(150) {
            0 => world.down_until = world.elapsed + rng.below(6000) as u64,
            1 if may_strike => world.nodes[at].cut_until = world.elapsed + rng.below(8000) as u64,
            2 if may_strike && seed.is_multiple_of(2) => {
                let victim =
                    living.iter().find(|&&at| world.nodes[at].envoy.status().is_queen).unwrap_or(&at);
                world.nodes[*victim].is_alive = false;
                world.add(&config);
                calm_from = world.elapsed + 2000;
            }
            3 | 4 if may_strike && living.iter().all(|&at| world.nodes[at].cut_until <= world.elapsed) => {
                [World::lose_last_second, World::lose_everything][rng.below(2)](&mut world);
                calm_from = world.elapsed.max(world.down_until) + 4000;
            }
            _ => {}
        }
        world.pass(60);
    }
    (world.loss, world.down_until) = (0.0, 0);
    world.pass(25_000);

    let outcome = |&(at, id, _): &(usize, Id, &str)| world.nodes[at].sim.outcomes.get(&id);
    let anas = tasks.iter().filter(|task| task.2 == "ana").filter_map(outcome).map(|outcome| outcome.calls);
    assert!(world.calls() <= CALLS && anas.sum::<u64>() as usize <= ANAS_CALLS, "seed {seed}: overspent");
    assert!(
        tasks.iter().all(|task| outcome(task).is_some() || !world.nodes[task.0].is_alive),
        "seed {seed}: a task is stuck"
    );
    let distinct = |keep: &dyn Fn(usize) -> bool| {
        let kept = rated.iter().filter(|(_, origin, rater)| keep(*origin) && keep(*rater));
        kept.map(|(id, ..)| id).collect::<std::collections::BTreeSet<_>>().len()
    };
    let expected = distinct(&|at| world.nodes[at].is_alive)..=distinct(&|_| true);
    let living = world.living();
    let statuses: Vec<_> = living.iter().map(|&at| world.status(at)).collect();
    let (counted, spent) = (statuses[0].fossil_count as usize, statuses[0].spent.calls as usize);
    assert!(expected.contains(&counted), "seed {seed}: {counted} ratings count, not {expected:?}");
    assert!(
        spent == world.calls() || spent < world.calls() && living.len() < world.nodes.len(),
        "seed {seed}: {spent} calls are booked"
    );
    assert!(
        statuses
            .iter()
            .all(|status| (status.fossil_count, status.spent) == (counted as u64, statuses[0].spent)),
        "seed {seed}"
    );
    assert_eq!(
        statuses.iter().filter(|status| status.fleet.as_ref().unwrap().is_queen).count(),
        1,
        "seed {seed}"
    );
    (world.calls(), counted)
}

#[test]
fn no_budget_is_passed_and_no_feedback_is_lost_or_doubled() {
    let runs = std::env::var("HOLOBIONT_SIMULATIONS").map_or(4, |runs| runs.parse().unwrap());
    let (calls, ratings) = (0..runs).map(run).fold((0, 0), |sum, run| (sum.0 + run.0, sum.1 + run.1));
    println!("{runs} fleets made {calls} calls and counted {ratings} ratings");
    assert!(calls as u64 > runs * CALLS as u64 * 3 / 4, "the budget was hardly used");
}
