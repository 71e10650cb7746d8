//! CPU time of the paper's choose-and-update with no allocator, and of the whole router.

use std::hint::black_box;

use anyhow::Result;
use cpu_time::ProcessTime;
use holobiont_core::Rng;
use holobiont_core::competition::{Query, Router, Routing};
use holobiont_core::pheromone::{Bus, Exponents, Fixed, Matrix, reward};

const ROUNDS: u32 = 9;

/// The median over several rounds of the nanoseconds that one `step` takes.
fn nanoseconds(steps: u32, mut step: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let start = ProcessTime::now();
        (0..steps).try_for_each(|_| step())?;
        rounds.push(start.elapsed().as_secs_f64() * 1e9 / f64::from(steps));
    }
    rounds.sort_by(f64::total_cmp);
    Ok(rounds[rounds.len() / 2])
}

fn main() -> Result<()> {
    let mut rng = Rng::new(0);
    let (mut trails, mut bus) = (Matrix::<Fixed<20>>::new(5, 0.1)?, Bus::<Fixed<5>>::new(0.1)?);
    for _ in 0..4 {
        trails.push_row(&[0.3, 0.3, 0.1, 0.3, 0.1])?;
    }
    let bare = nanoseconds(1_000_000, || {
        let (row, eta) = (rng.below(4), black_box([1.0, 1.0, 0.5, 1.0, 0.5]));
        let winner = bus.compete(trails.row(row)?, &eta, black_box(Exponents::default()), &mut rng)?;
        Ok(trails.reinforce(row, winner.column, reward(rng.unit(), winner.tie(), 0.3)?)?)
    })?;
    println!("algorithm 1, 5 species, no allocator: {bare:.0} ns to choose and update");

    let text = "which of these five arms should answer a short question of about thirty words, \
                given all that the router has learned so far about tasks like this one and their costs";
    let shadowed = Routing { baseline: Some("a".into()), ..Routing::default() };
    for (name, routing) in
        [("adaptive", Routing::default()), ("with a baseline", shadowed), ("paper", Routing::paper())]
    {
        let mut router = Router::new(["a", "b", "c", "d", "e"].map(Into::into).into(), routing, 0, 1)?;
        let whole = nanoseconds(50_000, || {
            let task_type = ["code", "data", "design", "security"][rng.below(4)];
            let choice = router.choose(&Query { task_type, text: black_box(text), ..Query::default() })?;
            router.feedback(choice.id, rng.unit(), Some(1.0 + rng.unit()), None)?;
            Ok(())
        })?;
        println!("router, 5 arms, {name}: {whole:.0} ns to choose and take feedback");
    }
    Ok(())
}
