//! CPU time of the default policy's choice and feedback. `vw.py speed` runs it beside Vowpal Wabbit.

use std::hint::black_box;

use anyhow::Result;
use cpu_time::ProcessTime;
use holobiont_core::Rng;
use holobiont_core::competition::{Arm, FixedRouter, Goal, Lesson, Query, Router, Routing, Shape, Sketch};
use holobiont_core::trace::Trace;

const ROUNDS: usize = 9;
const STEPS: usize = 20_000;
const TYPES: [&str; 4] = ["code", "data", "design", "security"];

/// Prints the median over several rounds of the time that one `step` takes.
fn time(what: &str, mut step: impl FnMut(usize, &mut Rng) -> Result<()>) -> Result<()> {
    let (mut rounds, mut rng) = (Vec::new(), Rng::new(0));
    for round in 0..ROUNDS {
        let start = ProcessTime::now();
        (round * STEPS..(round + 1) * STEPS).try_for_each(|at| step(at, &mut rng))?;
        rounds.push(start.elapsed().as_secs_f64() * 1e9 / STEPS as f64);
    }
    rounds.sort_by(f64::total_cmp);
    println!("{:7.0} ns  {what}", rounds[ROUNDS / 2]);
    Ok(())
}

fn quality(arm: usize, rng: &mut Rng) -> f64 {
    f64::from(rng.unit() < [0.2, 0.4, 0.6, 0.7, 0.5][arm % 5])
}

fn swarm(at: u16) -> Arm {
    let (species, model) = (at / 10, at % 10);
    Arm {
        name: format!("{species}:{model}").into(),
        species: Some(species.to_string().into()),
        models: vec![model.to_string().into()],
        shape: if species == 0 { Shape::Single } else { Shape::Graph(species + 1) },
        cost_hint: Some(f64::from((species + 1) * (model + 1))),
        ..Arm::default()
    }
}

fn main() -> Result<()> {
    let mut rng = Rng::new(1);
    let mut text = || (0..30).map(|_| format!("w{} ", rng.below(2000))).collect::<String>();
    let texts: Vec<String> = (0..2000).map(|_| text()).collect();
    let query = |at: usize| Query { task_type: TYPES[at % 4], text: &texts[at % 2000], ..Query::default() };
    let many: Vec<String> = (0..100_000).map(|at| format!("type {at}")).collect();

    for (what, types) in [("router, 5 arms, 30 words", None), ("the same with 100,000 types", Some(&many))] {
        let arms = ["0", "1", "2", "3", "4"].map(Arm::from).into();
        let mut router = Router::new(arms, Goal::weighted(0.3).into(), 0, 1)?;
        time(what, |at, rng| {
            let task_type = types.map_or(TYPES[at % 4], |types| &types[at % types.len()]);
            let choice = router.choose(&Query { task_type, ..query(at) })?;
            router.feedback(choice.id, quality(choice.arm.parse()?, rng), Some(1.0 + rng.unit()), None)?;
            Ok(())
        })?;
    }

    let mut router = Router::new((0..80).map(swarm).collect(), Routing::default(), 0, 1)?;
    time("router, 8 species × 10 models, 30 words", |at, rng| {
        let decision = router.decide(&query(at), &mut Trace::default())?;
        let cost = router.arms()[decision.arm].cost_hint.map(|hint| hint * (1.0 + rng.unit()));
        let quality = Some(quality(decision.arm, rng));
        router.learn(
            &Lesson { ticket: decision.ticket, quality, cost, ..Lesson::default() },
            &mut Trace::default(),
        )?;
        Ok(())
    })?;

    let mut router = FixedRouter::<5, 4>::new(Goal::weighted(0.3), 0)?;
    time(&format!("no allocator, 5 arms, 4 types, {} bytes", size_of_val(&router)), |at, rng| {
        let pick = router.choose(at % 4)?;
        let quality = quality(pick.arm(), rng) as f32;
        router.feedback(pick, quality, 1.0 + rng.unit() as f32, None)?;
        Ok(())
    })?;

    let long = texts.concat();
    time("a sketch of a long text", |at, _| {
        black_box(Sketch::new(&long[at % 9973..long.len() - at % 997], None));
        Ok(())
    })
}
