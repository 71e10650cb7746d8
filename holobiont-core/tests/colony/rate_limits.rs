//! Against each way that providers limit calls, the colony gets most of what is allowed and is rarely refused.

use holobiont_core::*;

use crate::sim::*;

const TASKS: usize = 4000;

#[derive(Clone, Copy, Debug)]
enum Limit {
    Bucket { per_second: f64, burst: f64 },
    Window { calls: usize, ms: u64 },
    AtOnce(usize),
}

/// The share of the allowed throughput that is reached, and the share of calls refused.
fn against(limit: Limit, latency: u64, says_when: bool) -> (f64, f64) {
    let (mut rng, mut level, mut last, mut ends) = (Rng::new(7), 0.0, 0, Vec::new());
    let config = Config { compete: Some(vec!["solo".into()]), ..config(&["m"]) };
    let mut sim = Sim::new(config, move |call| {
        let latency = latency / 2 + rng.below(latency as usize) as u64;
        let wait = match limit {
            Limit::Bucket { per_second, burst } => {
                level = f64::max(0.0, level - (call.at - last) as f64 * per_second / 1000.0);
                (level + 1.0 > burst).then(|| ((level + 1.0 - burst) / per_second * 1000.0) as u64)
            }
            Limit::Window { calls, ms } => {
                level = if call.at / ms == last / ms { level } else { 0.0 };
                (level >= calls as f64).then_some(ms - call.at % ms)
            }
            Limit::AtOnce(calls) => {
                ends.retain(|end| *end > call.at);
                (ends.len() >= calls).then_some(1)
            }
        };
        last = call.at;
        if let Some(wait) = wait {
            // The header counts whole seconds.
            return throttle(says_when.then_some(wait.div_ceil(1000).max(1) * 1000));
        }
        level += 1.0;
        ends.extend(matches!(limit, Limit::AtOnce(_)).then_some(call.at + latency));
        say("ok").taking(latency)
    });
    sim.colony.listen(false);
    assert!(sim.run_all(vec![solo("q"); TASKS]).iter().all(|outcome| outcome.stopped.is_none()), "{limit:?}");
    let tasks = TASKS as f64;
    let fastest = match limit {
        Limit::Bucket { per_second, burst } => (tasks - burst) / per_second * 1000.0,
        Limit::Window { calls, ms } => (TASKS.div_ceil(calls) - 1) as f64 * ms as f64,
        Limit::AtOnce(calls) => tasks / calls as f64 * latency as f64,
    };
    ((fastest + latency as f64) / sim.elapsed as f64, 1.0 - tasks / sim.calls.len() as f64)
}

const LIMITS: [(Limit, u64); 11] = [
    (Limit::Bucket { per_second: 50.0, burst: 50.0 }, 20),
    (Limit::Bucket { per_second: 50.0, burst: 50.0 }, 1000),
    (Limit::Bucket { per_second: 100.0, burst: 10.0 }, 50),
    (Limit::Bucket { per_second: 10.0, burst: 2.0 }, 300),
    (Limit::Bucket { per_second: 8.0, burst: 480.0 }, 3000),
    (Limit::Window { calls: 20, ms: 1000 }, 10),
    (Limit::Window { calls: 100, ms: 1000 }, 200),
    (Limit::Window { calls: 300, ms: 60_000 }, 2000),
    (Limit::AtOnce(4), 100),
    (Limit::AtOnce(10), 2000),
    (Limit::AtOnce(40), 500),
];

fn survey(says_when: bool) -> Vec<(f64, f64)> {
    let measure = |(limit, latency)| {
        let (throughput, refused) = against(limit, latency, says_when);
        println!(
            "{limit:?}, replies in {latency} ms: {throughput:.3} of what is allowed, {refused:.4} refused"
        );
        (throughput, refused)
    };
    LIMITS.map(measure).into()
}

#[test]
fn it_gets_nine_tenths_of_what_is_allowed_with_under_one_call_in_fifty_refused() {
    let results = survey(true);
    // Finding the limit takes a few cool-downs, which weigh on the runs that last only 40 seconds.
    assert!(results.iter().filter(|(throughput, _)| *throughput >= 0.9).count() >= 9);
    assert!(results.iter().all(|&(throughput, refused)| throughput >= 0.85 && refused < 0.02));
}

#[test]
fn it_does_nearly_as_well_where_the_provider_does_not_say_how_long_to_wait() {
    let results = survey(false);
    assert!(results.iter().filter(|(_, refused)| *refused < 0.02).count() >= 10);
    assert!(results.iter().all(|&(throughput, refused)| throughput >= 0.85 && refused < 0.06));
}

#[test]
fn refusals_that_have_nothing_to_do_with_the_pace_do_not_wear_it_down() {
    let mut rng = Rng::new(1);
    let mut sim =
        Sim::new(config(&["m"]), move |_| if rng.below(50) == 0 { throttle(Some(200)) } else { say("ok") });
    sim.run_all(vec![solo("q"); 3000]);
    assert!(sim.elapsed < 120_000, "{}", sim.elapsed);
}
