use holobiont_core::trace::Kind;
use holobiont_core::*;

use crate::sim::*;

fn only(model: &str) -> Task {
    checked(Task { allow: Some(vec![model.into()]), ..solo("q") })
}

fn kill(sim: &mut Sim) {
    sim.colony.kill_queen(sim.now());
    sim.drain();
}

#[test]
fn after_four_missed_beats_waiting_tasks_start_and_running_ones_never_stopped() {
    let mut sim = Sim::new(config(&["m"]), |_| say("ok"));
    let running = sim.submit(Task::new("q").by("dbo"));
    kill(&mut sim);
    let waiting = sim.submit("q");
    sim.pass(19_999);
    assert_eq!(
        (sim.ended_at.get(&running), sim.colony.status().queued, sim.colony.status().queen),
        (Some(&500), 1, None)
    );
    sim.finish();
    assert_eq!((sim.ended_at[&waiting], sim.calls.len()), (20_100, 6));
    assert_eq!(sim.colony.status().queen.as_deref(), Some("queen-emeritus"));
}

#[test]
fn time_spent_idle_or_suspended_misses_no_beats() {
    let mut sim = Sim::new(config(&["m"]), |_| say("ok").taking(12_000));
    sim.run("q");
    sim.pass(DAY);
    assert_eq!((sim.colony.status().heartbeats, sim.colony.deadline()), (2, None));
    kill(&mut sim);
    sim.submit("q");
    sim.elapsed += DAY;
    sim.tell(Input::Tick);
    assert_eq!(sim.colony.status().successions, 0);
}

#[test]
fn the_live_agent_with_the_highest_sum_of_quality_succeeds_her() {
    let run = |config| {
        let mut sim =
            Sim::new(
                config,
                |call| if call.prompt() == "x" { fail(FailureKind::Quota) } else { say("right") },
            );
        ["a", "b", "b", "c", "c", "c"].into_iter().for_each(|model| drop(sim.run(only(model))));
        sim.run(Task { text: "x".into(), ..only("c") });
        [(); 2].map(|()| {
            kill(&mut sim);
            sim.run(Task { check: false, ..only("a") });
            sim.colony.status().queen.unwrap().to_string()
        })
    };
    let (with, without) = with_and_without(|on| &mut on.election, config(&["a", "b", "c"]), run);
    assert_eq!((with, without), (["b", "a"].map(String::from), ["queen-emeritus"; 2].map(String::from)));
}

#[test]
fn her_heir_goes_on_from_her_checkpoint() {
    let run = |config| {
        let mut sim = Sim::new(config, |_| say("right"));
        (0..35).for_each(|_| drop(sim.run(only("m"))));
        (0..5).for_each(|_| _ = sim.submit(only("m")));
        kill(&mut sim);
        sim.finish();
        assert_eq!(sim.colony.status().fossil_count, 35, "nothing is consolidated without a queen");
        sim.run(only("m"));
        assert_eq!(sim.payloads(Kind::SuccessionEvent).len(), 1);
        (sim.colony.status().fossil_count, sim.colony.status().phase)
    };
    let results = with_and_without(|on| &mut on.checkpoints, config(&["m"]), run);
    assert_eq!(results, ((41, Phase::Statary), (36, Phase::Nomadic)));
}
