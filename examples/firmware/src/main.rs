//! A sensor node learns which of three detectors to run on each of two kinds of signal, and learns again
//! when one of them breaks. The detectors are simulated. QEMU's exit status says whether it learned.

#![no_std]
#![no_main]

mod board;

use cortex_m_semihosting::hprintln;
use holobiont_core::Rng;
use holobiont_core::competition::{FixedRouter, Goal, Refusal};

const DETECTORS: [&str; 3] = ["threshold", "filter", "network"];
const SIGNALS: [&str; 2] = ["clean", "noisy"];
const MILLIJOULES: [f32; 3] = [1.0, 3.0, 10.0];
const ROUNDS: usize = 500;
/// The last rounds of a phase, in which it should have settled.
const COUNTED: usize = 100;

type Router = FixedRouter<{ DETECTORS.len() }, { SIGNALS.len() }>;

/// The world, which the router never sees.
struct Phase {
    name: &'static str,
    /// How often each detector is right, for each kind of signal.
    accuracy: [[f32; 3]; 2],
    /// The detector that serves the goal best, for each kind of signal.
    best: [usize; 2],
}

const PHASES: [Phase; 2] = [
    Phase { name: "at first", accuracy: [[0.95, 0.6, 0.95], [0.2, 0.9, 0.9]], best: [0, 1] },
    Phase { name: "filter broken", accuracy: [[0.95, 0.1, 0.95], [0.2, 0.1, 0.9]], best: [0, 2] },
];

/// Returns how often the best detector was chosen once the router had settled, for each kind of signal.
fn live_through(phase: &Phase, router: &mut Router, world: &mut Rng) -> Result<[usize; 2], Refusal> {
    let mut hits = [0; 2];
    for round in 0..ROUNDS {
        for (signal, hits) in hits.iter_mut().enumerate() {
            let pick = router.choose(signal)?;
            let detector = pick.arm();
            let was_right = (world.unit() as f32) < phase.accuracy[signal][detector];
            router.feedback(pick, f32::from(was_right), MILLIJOULES[detector], None)?;
            *hits += usize::from(round >= ROUNDS - COUNTED && detector == phase.best[signal]);
        }
    }
    Ok(hits)
}

fn learns(router: &mut Router) -> Result<bool, Refusal> {
    let (mut world, mut learned) = (Rng::new(1), true);
    for phase in &PHASES {
        let hits = live_through(phase, router, &mut world)?;
        for ((signal, best), hits) in SIGNALS.iter().zip(phase.best).zip(hits) {
            hprintln!("{}, {}: {} in {} of the last {}", phase.name, signal, DETECTORS[best], hits, COUNTED);
            learned &= hits >= COUNTED * 8 / 10;
        }
    }
    Ok(learned)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let learned = Router::new(Goal::weighted(0.3), 0).as_mut().is_ok_and(|router| learns(router) == Ok(true));
    let (used, free) = board::ram();
    hprintln!("RAM: {} bytes at the peak, of which the router is {}", used, size_of::<Router>());
    board::exit(learned && free > 0)
}
